package production

import (
	"bytes"
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

const (
	// recordFraming is about what the log's format adds to a record.
	recordFraming = 10

	usualLinger, longestLinger = 0.005, 1.0 // seconds
	usualBatch, largestBatch   = 16 << 10, 1_000_000
)

// runProducers is as many as were seen, and enough for the rate.
func (t *traffic) runProducers() int {
	const bytesWithEase, recordsWithEase = 50 * units.MB, 200_000

	needed := math.Ceil(max(t.plainPerSec()/bytesWithEase, t.records/recordsWithEase))
	return max(1, min(max(t.producers, int(needed)), mostProducers))
}

// describeBatches makes a run's batches hold about as many records as the original's. Where they would fill within
// the usual linger, batch-size closes them. Elsewhere linger does, and batch-size keeps out of its way.
func (t *traffic) describeBatches(w *workload) {
	producers := t.runProducers()
	var remark string
	if t.producers > producers {
		remark = "at least " + units.Whole(t.producers) + " were seen"
	}
	w.settings.Add("producers", whole(producers), remark)

	if t.batchRecords == 0 {
		return
	}
	w.plan.Add("mean-batch", whole(max(1, t.batchRecords*t.stored)), "as stored; records in one: "+units.Short(t.batchRecords))

	// With keys, each producer fills a batch for every partition.
	filling := float64(producers)
	if t.keys.count > 0 {
		filling *= float64(min(int64(t.partitions), t.keys.count))
	}
	linger := (t.batchRecords - 0.5) * filling / t.records

	recordBytes := t.size + recordFraming
	if t.groups > 0 {
		recordBytes += float64(stampBytes)
	}
	batch := recordbatch.HeaderBytes + (math.Round(t.batchRecords)+0.5)*recordBytes

	switch {
	case math.Round(t.batchRecords) <= 1:
		linger = 0
	case linger < usualLinger:
		linger = usualLinger
	default:
		batch = max(usualBatch, 4*batch)
	}

	if linger > longestLinger {
		linger = longestLinger
		w.remark("Its records come in bursts. A run sends them evenly, so in smaller batches.")
	}
	w.settings.Add("linger", span(linger), "")
	w.settings.Add("batch-size", whole(min(batch, largestBatch)), "")
}

// closestPayload returns the kind whose batches compress most like the original's, and what a record of it stores.
func (t *traffic) closestPayload() (closest payload.Kind, stored float64) {
	// These levels are the defaults of a run, and of Java.
	producer := client.Producer{Codec: t.codec, GzipLevel: -1, LZ4Level: 9, ZstdLevel: 3}
	compressor := producer.Compressor()
	distance := func(bytes float64) float64 { return math.Abs(math.Log(bytes / t.stored)) }

	// A part of a large batch compresses about as the whole does.
	const mostTried = 128 << 10
	size := min(t.valueBytes(), mostTried)
	count := max(1, min(int(math.Round(t.batchRecords)), mostTried/size))
	parts := float64(t.valueBytes()) / float64(size)

	for _, kind := range []payload.Kind{payload.JSON, payload.Random, payload.Letters, payload.Zeros} {
		plain := t.plainBatch(kind, size, count)
		compressed, _ := compressor.Compress(new(bytes.Buffer), plain)

		body := min(len(compressed), len(plain))
		perRecord := parts*float64(body)/float64(count) + recordbatch.HeaderBytes/max(1, t.batchRecords)
		if closest == "" || distance(perRecord) < distance(stored) {
			closest, stored = kind, perRecord
		}
	}
	return closest, stored
}

// plainBatch returns the records of one batch of a run, before compression.
func (t *traffic) plainBatch(kind payload.Kind, size, count int) (batch []byte) {
	spec := payload.Spec{Kind: kind, MinSize: size, MaxSize: size, Keys: payload.NoKeys}
	if t.keys.count > 0 {
		spec.Keys, spec.KeyRange = t.keys.distribution, t.keys.count
	}

	pool, _ := payload.Store{}.NewPool(spec, 0) // Only a payload file can fail.
	source := pool.Source(0)
	for i := range int64(count) {
		record := kmsg.Record{Length: int32(size), OffsetDelta: int32(i), Key: source.Key(i, nil), Value: source.Value(i, nil)}
		batch = record.AppendTo(batch)
	}
	return batch
}
