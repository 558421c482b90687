package produce

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

// shelf is the records of a stock that may go to one partition, as a ring. Most batches start among its first few, which
// are in rotation, so that the same excerpts recur. Fresh batches go through them all, so that every key is sent.
type shelf struct {
	stock   *stock
	records []int32 // their positions in the sample
	fields  []int32 // their sizes

	full map[int]filling // the batches of an unthrottled load, by their starts

	rotation   int
	exactBelow int // after a batch of fewer records, the next begins exactly where that ended

	// These say where the next batch starts. Producers that race for one only repeat a batch.
	cursor, freshCursor atomic.Int32
}

// excerpt is so many records of a shelf, from a start on.
type excerpt struct {
	shelf        *shelf
	start, count int
}

func (h *shelf) add(records ...int32) {
	h.records = slices.Grow(h.records, len(records))
	h.fields = slices.Grow(h.fields, len(records))
	for _, record := range records {
		h.records = append(h.records, record)
		h.fields = append(h.fields, h.stock.fields[record])
	}
}

// at returns the records of the sample that give the key and the rest of the record at a position in a batch. They differ
// once the batch has been round the shelf, because repeated values would flatter the compression ratio.
func (h *shelf) at(start, position int) (key, rest int) {
	const prime = 7919

	key = int(h.records[(start+position)%len(h.records)])
	laps := position / len(h.records)
	return key, (key + laps*prime) % len(h.stock.sample)
}

// fieldBytes returns the size of the record at a position in a batch.
func (h *shelf) fieldBytes(start, position int) int {
	if start+position < len(h.fields) {
		return int(h.fields[start+position])
	}
	return h.wrappedFieldBytes(start, position)
}

func (h *shelf) wrappedFieldBytes(start, position int) int {
	key, rest := h.at(start, position)
	sample := h.stock.sample
	return recordbatch.FieldBytes(sample[key].Key, sample[rest].Value, sample[rest].Headers)
}

// fill returns the full batch of an unthrottled load that begins at a start.
func (h *shelf) fill(start int) filling {
	packing := h.stock.packing
	f := packing.start(packing.bufferFor(h.fieldBytes(start, 0)), packing.meanRatio)
	for room := true; room; {
		room = f.take(h.fieldBytes(start, f.records)) && !f.full()
	}
	return f
}

func (h *shelf) nextStart(fresh bool) int {
	if fresh {
		return int(h.freshCursor.Load())
	}
	return int(h.cursor.Load())
}

// moveOn notes that a batch has been filled.
func (h *shelf) moveOn(start, count int, fresh bool) {
	if fresh {
		h.freshCursor.Store(int32((start + count) % len(h.records)))
	} else {
		h.cursor.Store(int32(h.after(start, count)))
	}
}

// after returns the start that follows a batch. It is rounded, so that there are few. But the record that did not fit
// tends to be large, so skipping it after a batch of few records would favour the small ones.
func (h *shelf) after(start, count int) int {
	next := start + count
	if count >= h.exactBelow {
		step := 1 << (bits.Len(uint(count)) - 1)
		next = (next + step/2) / step * step
	}

	if next >= h.rotation {
		return 0
	}
	return next
}
