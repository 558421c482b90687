package production

import (
	"fmt"
	"math"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
)

// basis is how a topic's records are known.
type basis int

const (
	bySample basis = iota
	bySize
	byNothing
)

const guessedRecordBytes = 1000

// topic is an inspected topic, with its readers and its mean record.
type topic struct {
	*inspect.Topic
	traffic
	basis basis
}

func readTopics(cluster *inspect.Result) (all []*topic) {
	byName := map[string]*topic{}
	for i := range cluster.Topics {
		t := newTopic(&cluster.Topics[i])
		byName[t.Name] = t
		all = append(all, t)
	}

	for _, group := range cluster.Groups {
		for name, members := range group.Reading {
			if t := byName[name]; t != nil {
				t.groups++
				t.members += members
				t.mostMembers = max(t.mostMembers, members)
			}
		}
	}
	return all
}

func newTopic(inspected *inspect.Topic) *topic {
	t := &topic{Topic: inspected}
	t.traffic = traffic{
		records: t.RecordsPerSec, codec: client.Uncompressed,
		partitions: max(1, len(t.Partitions)), replication: max(1, t.Replication),
	}

	var grownByRecord float64
	if t.BytesPerSec != nil {
		grownByRecord = units.Ratio(*t.BytesPerSec, t.RecordsPerSec)
	}

	switch {
	case t.Sample != nil:
		t.takeSample(grownByRecord)
	case grownByRecord > 0:
		t.basis = bySize
		t.size, t.stored = grownByRecord, grownByRecord
	default:
		t.basis = byNothing
		t.size, t.stored = guessedRecordBytes, guessedRecordBytes
	}
	return t
}

// takeSample trusts the log's growth over a sample that was a small part of the window and disagrees with it,
// as where a few records are far larger than the rest.
func (t *topic) takeSample(grownByRecord float64) {
	const agreement = 0.1

	s := t.Sample
	scale := units.Ratio(grownByRecord, s.StoredBytes)
	if scale == 0 || math.Abs(scale-1) < agreement || t.written() < 2*s.Records {
		scale = 1
	}

	t.size = max(1, scale*(s.RecordBytes+s.HeaderBytes))
	t.stored = scale * s.StoredBytes
	t.batchRecords = s.BatchRecords
	t.codec = s.Codec
	t.producers = s.Producers
}

// written is the offsets gained in the window.
func (t *topic) written() (offsets int64) {
	for _, p := range t.Partitions {
		offsets += p.Written
	}
	return offsets
}

// busiestShare is the part of the records that went to one partition.
func (t *topic) busiestShare() float64 {
	var most int64
	for _, p := range t.Partitions {
		most = max(most, p.Written)
	}
	return units.Ratio(most, t.written())
}

// hasHotPartition needs many batches for each partition, because a few are uneven by chance.
func (t *topic) hasHotPartition() bool {
	const manyBatches, timesItsShare = 50, 2

	partitions := float64(t.partitions)
	batches := float64(t.written()) / max(1, t.batchRecords)
	return batches >= manyBatches*partitions && t.busiestShare()*partitions > timesItsShare
}

// isSparse reports whether one batch more or less would change the rate by over a tenth.
func (t *topic) isSparse() bool { return float64(t.written()) < 10*max(1, t.batchRecords) }

func (t *topic) workload() *workload {
	w := &workload{name: t.Name}
	if t.Sample != nil && t.Sample.Keys != nil {
		t.keys = t.drawnKeys(w)
	}

	t.describe(w)
	t.describeTransactions(w)
	t.describeStorage(w)
	t.describeBusiestPartition(w)
	return w
}

// drawnKeys returns keys that are about as many, and as uneven, as those sampled.
func (t *topic) drawnKeys(w *workload) keys {
	// The hottest key of kperf's zipf has about a tenth to a fifth of the records.
	const hotShare, timesTheMean, leastRecords = 0.08, 5, 100

	seen := t.Sample.Keys
	drawn := keys{distribution: payload.RandomKeys, count: max(1, int64(seen.Estimate))}
	drawn.remark = fmt.Sprintf("estimated from %s in %s", units.Plural(seen.Seen, "key"), units.Plural(t.Sample.Records, "record"))
	if seen.Repeated == 0 {
		w.remark("No key came twice in the sample, so there may be any number above %s.", units.Whole(seen.Seen))
	}

	if t.Sample.Records >= leastRecords && seen.HottestShare >= max(hotShare, timesTheMean/seen.Estimate) {
		drawn.distribution = payload.ZipfKeys
		w.remark("The hottest key had %s of the records. zipf is uneven too, but not in just that way.", units.Percent(seen.HottestShare))
	}
	return drawn
}

// describeTransactions commits about as often as gives the markers seen. A commit leaves one in each partition.
func (t *topic) describeTransactions(w *workload) {
	const shortest, longest = 0.1, 10.0 // seconds

	if t.Sample == nil || t.Sample.MarkerShare == 0 {
		return
	}

	markers := t.records * t.Sample.MarkerShare / (1 - t.Sample.MarkerShare)
	seconds := float64(t.runProducers()*t.partitions) / markers
	w.settings.Add("transaction-duration", span(min(max(seconds, shortest), longest)), units.Short(markers)+" markers a second")
	if seconds < shortest {
		w.remark("Its producers commit more often than a run's do, so a run loads the transaction coordinators less.")
	}
}

// describeBusiestPartition keeps a plan from adding partitions for a rate that one is seen to carry.
func (t *topic) describeBusiestPartition(w *workload) {
	mbps := t.records * t.planSize() / units.MB * t.busiestShare()
	if mbps > planinput.Defaults.Producer {
		w.plan.Add("producer-mbps", figure(mbps), "what the busiest partition carried")
	}
	if mbps > planinput.Defaults.Consumer {
		w.plan.Add("consumer-mbps", figure(mbps), "if its consumers keep up")
	}
}
