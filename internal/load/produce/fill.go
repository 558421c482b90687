package produce

import (
	"math/bits"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/load/pace"
)

// This file is the part of the batch engine that opens, fills and closes the last parcel of a queue.

// put gives a queue one record, and returns by how much its parcel's estimate grew. If the record does not fit, it
// closes the parcel instead.
func (e *batchEngine) put(q *queue, due, arrival time.Duration) (grown int, fits bool) {
	in := &e.intake
	if q.open == nil {
		e.open(q, arrival)
	}

	p := q.open
	fields := in.fields
	if p.shelf != nil {
		fields = p.shelf.fieldBytes(p.start, p.records)
	}

	before := p.estimate
	if !p.take(fields) {
		e.close(q)
		return 0, false
	}

	held := 0
	if p.shelf == nil {
		p.build().Add(in.record.Key, in.record.Value, in.record.Headers)
		held += fields
		in.drawn = false
	}

	if last := len(p.dues) - 1; last >= 0 && (!in.paced || p.dues[last].At == due) {
		p.dues[last].Records++
	} else {
		p.dues = append(p.dues, pace.Due{At: due, Records: 1})
		p.arrivals = append(p.arrivals, arrival)
		held += dueBytes
	}
	p.held += held
	in.held += held

	if p.full() {
		e.close(q)
	}
	return p.estimate - before, true
}

// putWhole gives a queue one of the stock's full batches, and returns its number of records. It does so only where they would
// all go there one by one, and if they are not more than most. Otherwise it returns 0.
func (e *batchEngine) putWhole(q *queue, most int64, due time.Duration) int64 {
	in := &e.intake
	if q.open != nil || in.paced || in.stock == nil || in.stock.keyed || len(e.topics) > 1 {
		return 0
	}

	shelf := in.stock.shelves[q.slot]
	start := shelf.nextStart(false)
	full, known := shelf.full[start]
	if !known || int64(full.records) > most {
		return 0
	}

	e.open(q, due)
	p := q.open
	in.buffer += full.buffer - p.buffer // Another producer may have moved the shelf on meanwhile.
	p.start, p.filling = start, full
	p.dues = append(p.dues, pace.Due{At: due, Records: int64(full.records)})
	p.arrivals = append(p.arrivals, due)

	q.topic.stuckBytes += full.estimate
	e.close(q)
	return int64(full.records)
}

// open starts a parcel at the end of a queue.
func (e *batchEngine) open(q *queue, arrival time.Duration) {
	in := &e.intake
	p := newParcel()
	p.queue, p.opened, p.counted = q, arrival, in.paced

	fields := in.fields
	if in.stock != nil {
		p.shelf = in.stock.shelves[q.slot]
		p.fresh = in.stock.keyed && float64(in.freshBytes*e.spec.Producers) < arrival.Seconds()*freshBytesPerSecond
		p.start = p.shelf.nextStart(p.fresh)
		fields = p.shelf.fieldBytes(p.start, 0)
	}

	// A load that is unthrottled goes by the estimate's mean, so that the stock's batches can be full.
	ratio := e.packing.meanRatio
	if in.paced {
		ratio = q.topic.ratio
	}
	p.filling = e.packing.start(e.packing.bufferFor(fields), ratio)
	p.held = parcelBytes

	in.parcels++
	in.buffer += p.buffer
	in.held += p.held

	q.open = p
	q.parcels = append(q.parcels, p)
	e.offer(q)
}

// close ends a queue's open parcel, which is then ready to go.
func (e *batchEngine) close(q *queue) {
	p := q.open
	q.open = nil
	if p.shelf != nil {
		p.shelf.moveOn(p.start, p.records, p.fresh)
	}
	if p.fresh {
		e.intake.freshBytes += p.plain
	}
	e.offer(q)
}

// closeEarly ends a parcel that goes before it is full. With keys most do, at any count, and the stock could not keep a
// batch for each. So a replayed one goes with a round count, and leaves its newest few records to the next.
func (e *batchEngine) closeEarly(q *queue) {
	significantBits := 4
	if e.intake.paced {
		significantBits = 5 // The records that are left behind wait longer, so they have to be few.
	}

	p := q.open
	surplus := 0
	if p.shelf != nil && e.stock.keyed && !p.fresh && !e.intake.ended {
		surplus = p.records % (1 << max(0, bits.Len(uint(p.records))-significantBits))
	}

	type times struct{ due, arrival time.Duration }
	left := make([]times, 0, 32)
	for range surplus {
		last := len(p.dues) - 1
		left = append(left, times{p.dues[last].At, p.arrivals[last]})
		p.giveBack(p.shelf.fieldBytes(p.start, p.records-1))
		if p.dues[last].Records--; p.dues[last].Records == 0 {
			p.dues, p.arrivals = p.dues[:last], p.arrivals[:last]
		}
	}
	e.close(q)

	for _, record := range slices.Backward(left) {
		for fits := false; !fits; {
			_, fits = e.put(q, record.due, record.arrival)
		}
	}
}
