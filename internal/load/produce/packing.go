package produce

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

// Java fills a batch by an estimate of its compressed size. The estimate of the ratio starts at 1, falls by a small step with
// each batch that does better, and rises by a large one with each that does worse.
const (
	ratioFall   = 0.005
	ratioRise   = 0.05
	javasMargin = 1.05 // Java overestimates the compressed size by this factor.
)

func nextRatio(estimate, observed float64) float64 {
	if observed > estimate {
		return max(estimate+ratioRise, observed)
	}
	return max(estimate-ratioFall, observed)
}

// packing says when the batch engine's batches are full.
type packing struct {
	compressor kgo.Compressor
	batchSize  int
	mostPlain  int     // no batch of several records is larger before compression
	meanRatio  float64 // of Java's estimate, once it has settled on full batches
}

func newPacking(spec *Spec, compressor kgo.Compressor) *packing {
	settings := &spec.Client.Producer
	room := settings.MaxRequestSize - requestOverhead
	k := &packing{compressor: compressor, batchSize: min(settings.BatchSize, room), meanRatio: 1}

	k.mostPlain, _ = holdToLimit(spec, max(room, 8*units.MiB))
	if 2*k.batchSize > room {
		k.mostPlain = min(k.mostPlain, room)
	}
	if compressor == nil {
		return k
	}

	// Larger batches compress better, so each sample is nearer the truth than the one before.
	topic := newTopicStates(spec, 0)[0]
	source := spec.Pool.Neighbours(func(key []byte) int { return int(topic.place(key)) })
	var record payload.Record
	var index int64
	for range 4 {
		var sample recordbatch.Builder
		for f := k.start(k.batchSize, k.meanRatio); ; index++ {
			source.Draw(index, &record)
			if !f.take(recordbatch.FieldBytes(record.Key, record.Value, record.Headers)) {
				break
			}
			sample.Add(record.Key, record.Value, record.Headers)
		}

		batch := sample.Seal(compressor)
		observed := units.Ratio(len(batch.Bytes)-recordbatch.HeaderBytes, batch.PlainBytes-recordbatch.HeaderBytes)
		k.meanRatio = observed + ratioRise/2
	}
	return k
}

// bufferFor returns what Java takes from buffer.memory for a batch, by the size of its first record.
func (k *packing) bufferFor(fieldBytes int) int {
	const mostFraming = 21
	return max(k.batchSize, recordbatch.HeaderBytes+mostFraming+fieldBytes)
}

// start begins a batch in a buffer of some size, with an estimate of the ratio.
func (k *packing) start(buffer int, ratio float64) filling {
	f := filling{buffer: buffer, mostPlain: k.mostPlain - recordbatch.HeaderBytes, factor: 1 << factorBits}
	if k.compressor != nil {
		f.factor = int(ratio * javasMargin * (1 << factorBits))
	}
	return f
}

// factorBits is how many bits of a filling's factor lie after the point.
const factorBits = 16

// filling follows the size of a batch as records are added.
type filling struct {
	buffer, mostPlain int
	factor            int // from plain bytes to estimated ones

	records  int
	plain    int // of the records
	estimate int // of the whole batch
}

// take adds a record, or reports false if it does not fit. The first always does.
func (f *filling) take(fieldBytes int) bool {
	size := recordbatch.FramedBytes(f.records, fieldBytes)
	if f.records > 0 && (f.estimate+size > f.buffer || f.plain+size > f.mostPlain) {
		return false
	}

	f.records++
	f.grow(size)
	return true
}

// giveBack removes the last record.
func (f *filling) giveBack(fieldBytes int) {
	f.records--
	f.grow(-recordbatch.FramedBytes(f.records, fieldBytes))
}

func (f *filling) grow(plainBytes int) {
	f.plain += plainBytes
	f.estimate = recordbatch.HeaderBytes + f.plain*f.factor>>factorBits
}

func (f *filling) full() bool { return f.estimate >= f.buffer }
