package production

import (
	"math"
	"strconv"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// A run has all its clients in one process, so a workload gets no more than these.
const mostProducers, mostConsumers, mostGroups = 16, 32, 100

// stampBytes is the header that an e2e run adds to each record, with a byte for the length of each of its parts.
const stampBytes = len(verify.HeaderKey) + len(verify.Stamp{}) + 2

// traffic is what is written to a topic and read from it, or the sum of several.
type traffic struct {
	records      float64 // a second
	size         float64 // of a record's key, value and headers, before compression
	stored       float64 // of a record in the log
	batchRecords float64 // 0 if unknown
	codec        client.Codec
	keys         keys
	producers    int // 0 if unknown

	partitions, replication int
	groups                  int
	members, mostMembers    int // of all groups, and of the largest
}

// keys is how a run draws them. Its count is 0 if records have none.
type keys struct {
	distribution payload.Keys
	count        int64
	remark       string
}

func (t *traffic) plainPerSec() float64  { return t.records * t.size }
func (t *traffic) storedPerSec() float64 { return t.records * t.stored }

// planSize is a record's size for the planner, which adds nothing for the log's format and has no ratio below 1.
func (t *traffic) planSize() float64 { return math.Round(max(t.size, t.stored)) }

// valueBytes leaves room for the run's keys, which are decimal numbers.
func (t *traffic) valueBytes() int {
	size := int(math.Round(t.size))
	if t.keys.count > 0 {
		size -= len(strconv.FormatInt(t.keys.count-1, 10))
	}
	return max(1, size)
}

func (t *traffic) describe(w *workload) {
	w.settings.Add("throughput", figure(t.records), "records a second; "+units.Size(t.plainPerSec())+"/s before compression")
	w.settings.Add("record-size", whole(t.valueBytes()), "")
	if t.keys.count > 0 {
		w.settings.Add("key-distribution", string(t.keys.distribution), "")
		w.settings.Add("record-key-range", whole(t.keys.count), t.keys.remark)
	}
	t.allowLargeRecords(w)

	w.settings.Add("partitions", whole(t.partitions), "")
	w.settings.Add("replication-factor", whole(t.replication), "")
	w.plan.Add("record-size", whole(t.planSize()), units.Size(t.stored)+" as stored")

	t.describeCompression(w)
	t.describeBatches(w)
	t.describeReaders(w)
}

func (t *traffic) allowLargeRecords(w *workload) {
	const byDefault, buffer = 1_000_000, 32 * units.MiB

	room := 2 * t.valueBytes()
	if t.valueBytes() > byDefault {
		w.settings.Add(settings.CommandProperty+".max.request.size", whole(room), "")
		w.settings.Add(settings.TopicConfig+".max.message.bytes", whole(room), "")
	}
	if room > buffer {
		w.settings.Add(settings.CommandProperty+".buffer.memory", whole(room), "")
	}
}

func (t *traffic) describeCompression(w *workload) {
	const mostRatio, closeEnough = 1000, 1.25

	if ratio := t.planSize() / t.stored; ratio >= 1.005 {
		w.plan.Add("compression-ratio", figure(min(ratio, mostRatio)), "")
	}
	if t.codec == client.Uncompressed {
		return
	}

	kind, stored := t.closestPayload()
	w.settings.Add("compression", string(t.codec), "")
	w.settings.Add("payload", string(kind), "the kind that compresses most like the original")
	if times := stored / t.stored; times > closeEnough || times < 1/closeEnough {
		w.remark("No made-up payload compresses as its records do: a run stores about %s times their bytes. "+
			"For the same load, give a records-file from inspect --capture in place of payload, record-size and the keys.",
			units.Short(times))
	}
}

func (t *traffic) describeReaders(w *workload) {
	const mostPlanned = 10_000

	if t.groups == 0 {
		w.mode = settings.Produce
		return
	}

	groups := min(t.groups, mostGroups)
	mean := int(math.Round(units.Ratio(t.members, t.groups)))
	consumers := max(1, min(mean, t.partitions, mostConsumers/groups))

	w.mode = settings.EndToEnd
	w.settings.Add("consumer-groups", whole(groups), "")
	w.settings.Add("consumers", whole(consumers), "")
	if groups < t.groups {
		w.plan.Add("consumer-groups", whole(min(t.groups, mostPlanned)), "")
		w.remark("%s read it, and a run has only %d.", units.Plural(t.groups, "group"), groups)
	}
	if t.mostMembers > consumers {
		w.plan.Add("consumers", whole(t.mostMembers), "of the largest group")
	}

	if float64(stampBytes) > 0.1*t.size {
		w.remark("A run adds %d bytes to each record, to check that it arrives.", stampBytes)
	}
}
