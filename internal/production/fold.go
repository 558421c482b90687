package production

import (
	"math"
	"slices"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
)

const (
	// tailPartitions is what a run gives the long tail's one topic, so that it is created at once.
	tailPartitions = 48
	// readsTolerance is the share of the cluster's reads that rounding the tail's groups may add or drop.
	readsTolerance = 0.05

	mostPlannedPartitions = 1_000_000

	foldedSettings = "The settings that a plan gives for it are not those of any topic, so do not apply them."
)

// readsOf is the stored bytes that groups read from some topics each second.
func readsOf(some []*topic) (bytes float64) {
	for _, t := range some {
		bytes += t.storedPerSec() * float64(t.groups)
	}
	return bytes
}

// tail is the sum of the small busy topics.
type tail struct {
	traffic
	topics   []*topic
	replicas float64
	kept     float64 // on the disks of all replicas
	copies   float64 // the mean replication, by bytes written
}

// foldTail returns one workload. Groups come whole, so where one number of them would misstate the cluster's reads,
// it returns two, with the numbers on either side of the mean.
func foldTail(some []*topic, allReads float64) []*workload {
	if len(some) == 0 {
		return nil
	}

	sum := sumOf(some)
	groups := readsOf(some) / sum.storedPerSec()
	if misread := math.Abs(math.Round(groups)-groups) * sum.storedPerSec(); misread <= readsTolerance*allReads {
		return []*workload{sum.part(1, int(math.Round(groups)))}
	}

	fewer, shareWithMore := math.Modf(groups)
	return []*workload{sum.part(shareWithMore, int(fewer)+1), sum.part(1-shareWithMore, int(fewer))}
}

func sumOf(some []*topic) tail {
	sum := tail{topics: some}
	saved := map[client.Codec]float64{}

	var plain, stored, replicated, batched, batches float64
	for _, t := range some {
		sum.records += t.records
		sum.replicas += float64(t.partitions * t.replication)
		sum.kept += t.keptInAll()

		plain += t.plainPerSec()
		stored += t.storedPerSec()
		replicated += t.storedPerSec() * float64(t.replication)
		saved[t.codec] += max(0, t.plainPerSec()-t.storedPerSec())
		if t.batchRecords > 0 {
			batched += t.records
			batches += t.records / t.batchRecords
		}
	}

	sum.size = plain / sum.records
	sum.stored = stored / sum.records
	sum.batchRecords = units.Ratio(batched, batches)
	sum.copies = replicated / stored
	sum.replication = int(math.Round(sum.copies))

	sum.codec = client.Uncompressed
	for _, codec := range client.Codecs {
		if plain > stored && saved[codec] > saved[sum.codec] {
			sum.codec = codec
		}
	}
	return sum
}

// part returns the workload for a share of the tail.
func (sum tail) part(share float64, groups int) *workload {
	w := &workload{name: "long-tail"}
	if share == 1 {
		w.remark("%s, folded into one with their records, bytes, batches, replicas and storage.",
			units.Plural(len(sum.topics), "small topic"))
	} else {
		w.remark("%s of %s. They are folded into two workloads, to keep their reads as well as their writes and storage.",
			units.Percent(share), units.Plural(len(sum.topics), "small topic"))
	}
	sum.remarkOnMeans(w)
	w.remark(foldedSettings)

	partitions := partitionsFor(share*sum.replicas, sum.replication)
	part := sum.traffic
	part.records *= share
	part.partitions = min(partitions, tailPartitions)
	part.groups = groups
	part.describe(w)
	w.plan.Add("partitions", whole(partitions), "of all the topics")

	seconds := sum.kept / float64(sum.replication) / sum.storedPerSec()
	if seconds <= longestRetention {
		w.plan.Add("retention", span(max(1, seconds)), "what gives their storage")
	} else {
		w.plan.Add("retention", planinput.Unlimited, "")
		w.plan.Add("already-stored", whole(share*sum.kept/float64(sum.replication)), "")
	}
	return w
}

func (sum tail) remarkOnMeans(w *workload) {
	w.remark("By bytes, their mean replication is %s, and the mean of their groups %s.",
		units.Short(sum.copies), units.Short(readsOf(sum.topics)/sum.storedPerSec()))

	growsForEver := func(t *topic) bool {
		return math.IsInf(t.retention(), 1) && !t.compacts() && t.Config.RetentionBytes == 0
	}
	if slices.ContainsFunc(sum.topics, growsForEver) {
		w.remark("Those that are kept for ever count with what they will hold in %s.", units.Seconds(planinput.Defaults.Horizon.Seconds()))
	}
	if slices.ContainsFunc(sum.topics, (*topic).tiered) {
		w.remark("What they keep in tiered storage is not counted.")
	}
}

func partitionsFor(replicas float64, replication int) int {
	return int(min(max(1, math.Round(replicas/float64(replication))), mostPlannedPartitions))
}

// foldIdle returns a workload that sends next to nothing, since a plan has no other place for what idle topics hold.
func foldIdle(idle []*topic) *workload {
	var partitions, replicas, bytes float64
	for _, t := range idle {
		partitions += float64(t.partitions)
		replicas += float64(t.partitions * t.replication)
		bytes += t.onDisk() * float64(t.replication)
	}
	replication := int(math.Round(replicas / partitions))

	w := &workload{name: "idle-topics", mode: settings.Produce}
	w.remark("%s got no record in the window. This workload keeps the replicas and the bytes in the plan. "+foldedSettings,
		units.Plural(len(idle), "topic"))
	w.settings.Add("throughput", "1", "next to nothing")
	w.settings.Add("record-size", "10", "")
	w.settings.Add("partitions", "1", "")
	w.settings.Add("replication-factor", whole(replication), "")

	w.plan.Add("partitions", whole(partitionsFor(replicas, replication)), "of all the topics")
	w.plan.Add("retention", planinput.Unlimited, "")
	if idle[0].Bytes == nil {
		w.remark("Their sizes could not be read: add already-stored to the plan block.")
	} else {
		oneCopy := bytes / float64(replication)
		w.plan.Add("already-stored", whole(oneCopy), units.Size(oneCopy))
	}
	return w
}
