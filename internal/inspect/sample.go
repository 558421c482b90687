package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
)

// depth is how much of a topic is sampled. A batch that is larger than the bytes is still read whole.
type depth struct {
	partitions int
	records    int64 // of each partition
	bytes      int32 // likewise
}

var (
	glance   = depth{partitions: 1, records: 200, bytes: 32 << 10}
	deep     = depth{partitions: 12, records: 2000, bytes: 256 << 10}
	thorough = depth{partitions: 12, records: 1000, bytes: 2 * units.MiB}
)

const (
	deepTopics = 50
	// bytesAtOnce is what one round of fetches asks for, and so about what is held in memory.
	bytesAtOnce = 8 * units.MiB
)

// sampleBusy glances at every busy topic, which shows its true rates, and then looks deeper at the busiest.
func (in *inspection) sampleBusy(ctx context.Context) {
	var busy []*Topic
	for i := range in.Topics {
		topic := &in.Topics[i]
		if topic.RecordsPerSec > 0 && !topic.Internal && !topics.Temporary(topic.Name) {
			busy = append(busy, topic)
		}
	}
	in.sampleTopics(ctx, busy, glance)

	busy = slices.DeleteFunc(busy, func(t *Topic) bool { return t.Sample == nil })
	plainBytes := func(t *Topic) float64 { return t.RecordsPerSec * t.Sample.StoredBytes * t.Sample.CompressionRatio }

	var records, bytes float64
	for _, topic := range busy {
		records += topic.RecordsPerSec
		bytes += plainBytes(topic)
	}

	share := func(t *Topic) float64 { return max(t.RecordsPerSec/records, plainBytes(t)/bytes) }
	slices.SortStableFunc(busy, func(a, b *Topic) int { return cmp.Compare(share(b), share(a)) })
	in.sampleTopics(ctx, busy[:min(len(busy), deepTopics)], deep)
}

// sampleTopics reads as a plain reader with no group. A topic that is empty or may not be read gets no sample.
func (in *inspection) sampleTopics(ctx context.Context, all []*Topic, d depth) {
	topicsAtOnce := max(1, bytesAtOnce/(d.partitions*int(d.bytes)))

	for some := range slices.Chunk(all, topicsAtOnce) {
		for topic, sample := range in.takeSamples(ctx, some, d, d.latest) {
			topic.Sample = sample
			in.takeRates(topic)
		}

		compacted := slices.DeleteFunc(slices.Clone(some), func(t *Topic) bool { return t.Config == nil || !t.Config.Compacts })
		for topic, sample := range in.takeSamples(ctx, compacted, d, oldest) {
			topic.Oldest = sample
		}
	}
}

// starts returns the partitions of a topic that are worth sampling, the best first, and the offset to read each from.
type starts func(*Topic) []*excerpt

// latest keeps to what was written in the window, if anything was, because older records may be of another kind.
func (d depth) latest(topic *Topic) (excerpts []*excerpt) {
	partitions := slices.Clone(topic.Partitions)
	slices.SortStableFunc(partitions, func(a, b Partition) int { return cmp.Compare(b.Written, a.Written) })

	for _, p := range partitions {
		offsets := p.EndOffset - p.StartOffset
		if partitions[0].Written > 0 {
			offsets = p.Written
		}
		records := min(d.records, offsets)

		// The offset before may be the only record that the window's one marker ended.
		if from := max(p.StartOffset, p.EndOffset-max(records, 2)); records > 0 && from < p.EndOffset {
			excerpts = append(excerpts, &excerpt{topic: topic, partition: p, from: from, standsFor: offsets})
		}
	}
	return excerpts
}

func oldest(topic *Topic) (excerpts []*excerpt) {
	for _, p := range topic.Partitions {
		if p.StartOffset >= 0 && p.StartOffset < p.EndOffset {
			excerpts = append(excerpts, &excerpt{topic: topic, partition: p, from: p.StartOffset, standsFor: p.EndOffset - p.StartOffset})
		}
	}
	return excerpts
}

func (in *inspection) takeSamples(ctx context.Context, some []*Topic, d depth, startsOf starts) map[*Topic]*Sample {
	var excerpts []*excerpt
	tallies := map[*Topic]*tally{}
	for _, topic := range some {
		worthwhile := startsOf(topic)
		chosen := worthwhile[:min(len(worthwhile), d.partitions)]
		excerpts = append(excerpts, chosen...)
		tallies[topic] = newTally(chosen, worthwhile[len(chosen):])
	}

	in.fetchAll(ctx, excerpts, d.bytes, func(e *excerpt, answer kmsg.FetchResponseTopicPartition, err error) {
		if err == nil {
			err = tallies[e.topic].add(e, answer.RecordBatches, in.decompressor)
		}
		in.note(OfRecords, "Some topics' records", err)
	})

	samples := map[*Topic]*Sample{}
	for topic, tally := range tallies {
		if tally.records > 0 {
			samples[topic] = tally.sample()
		}
	}
	return samples
}
