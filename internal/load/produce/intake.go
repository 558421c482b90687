package produce

import (
	"time"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

const (
	// dueResolution is the time within which a producer's records share the due time of the first. Up to 50,000 records
	// a second, each has its own.
	dueResolution = 20 * time.Microsecond

	// heldBytes bounds the memory that the queues of all producers really take, unless the user gave buffer.memory.
	heldBytes = 40 * units.MiB
)

// intake is the part of a batch engine that puts one load's records into parcels, as Java's RecordAccumulator does.
type intake struct {
	stock *stock // nil if each record is drawn and encoded

	// paced says that records come at a rate, and count as sent once they are in a parcel. Otherwise none is due before
	// it is written, and the queues only serve to shape the batches.
	paced bool

	index     int64         // of the next record in the load
	turn      int           // its place on the stock's tape, or else its topic
	drawn     bool          // it is in record, and waits for room
	place     place         // where that record goes
	fields    int           // its size
	tolerance time.Duration // how long after its time a record may be taken in, because no batch is sent later for that
	record    payload.Record

	parcels          int // that are not settled
	buffer, bufferOf int // the part of buffer.memory that Java would have in use for them, and the whole
	held, heldOf     int // the memory that they take here, and its limit
	freshBytes       int // of the stock's records that were encoded anew

	blocked bool // the next record is due, and there is no room for it
	ended   bool // no more records come
}

func (e *batchEngine) newIntake(s *Sending) intake {
	spec := &e.spec
	settings := &spec.Client.Producer
	schedule := s.Load.Schedule

	in := intake{
		stock:    s.stock(),
		paced:    schedule.Paced(),
		index:    int64(e.number),
		bufferOf: settings.BufferMemory,
		heldOf:   heldBytes / spec.Producers,
	}
	if settings.BufferMemoryGiven {
		in.heldOf = max(in.heldOf, settings.BufferMemory)
	}
	if !s.Load.timed() {
		// A longer queue would not change the batches.
		const waitingBatches = 3
		batches := len(e.queues) * (settings.MaxInFlight + waitingBatches)
		in.bufferOf = min(in.bufferOf, batches*e.packing.bufferFor(spec.Pool.Largest+int(spec.Pool.HeaderBytes)))
	}

	if in.stock != nil {
		in.turn = e.number * len(e.stock.tape) / spec.Producers
	}

	// Waking for each record would cost more than the record does.
	if in.paced {
		gap := float64(spec.Producers) / schedule.Peak() * float64(time.Second)
		eighthOfBatch := float64(settings.BatchSize/8) / (spec.Pool.MeanSize + spec.Pool.HeaderBytes + 1)
		in.tolerance = time.Duration(min(gap*max(0, eighthOfBatch-1), float64(settings.Linger/4), float64(time.Millisecond)))
	}
	return in
}

// admit takes in the records that are due, for as long as there is room. It returns when to come back.
func (e *batchEngine) admit(now time.Duration) time.Duration {
	s, in := e.s, &e.intake
	in.blocked = false

	if s.over(now) {
		in.ended = true
		if !in.paced {
			e.discardUnsent()
		}
	}

	// The producers take the load's records in turn.
	stride := int64(e.spec.Producers)
	for !in.ended {
		if in.index >= s.limit {
			in.ended = true
			break
		}

		due := s.dueAt(in.index, now)
		if due > now {
			return due + in.tolerance
		}

		count := (s.limit - in.index + stride - 1) / stride
		if in.paced {
			gap := s.Load.Schedule.Due(in.index+stride) - s.Load.Schedule.Due(in.index)
			count = min(count, int64(min(now-due, dueResolution-1)/max(gap, 1))+1)
		}
		if !s.Load.timed() {
			due = now
		}

		arrival := max(due, now-in.tolerance)
		var added int64
		for added < count {
			records := e.add(count-added, due, arrival)
			if records == 0 {
				break
			}
			added += records
			in.index += records * stride
		}

		if in.paced {
			s.sent[e.number].Add(added)
		}
		if added < count {
			in.blocked = true
			break
		}
	}
	return endless
}

// add puts the next record into its partition's open parcel, or up to so many if they make a whole batch. It returns how many it
// put, which is 0 if there is no room.
func (e *batchEngine) add(most int64, due, arrival time.Duration) int64 {
	in := &e.intake
	where := e.nextPlace()

	for {
		slot := int(where)
		if where.sticky() {
			if slot = e.stick(e.topics[where.topic()], arrival); slot < 0 {
				return 0
			}
		}

		q := &e.queues[slot]
		if q.open == nil && in.parcels > 0 && (in.buffer+e.packing.batchSize > in.bufferOf || in.held > in.heldOf) {
			return 0
		}
		if records := e.putWhole(q, most, due); records > 0 {
			return records
		}

		if grown, fits := e.put(q, due, arrival); fits {
			if where.sticky() {
				q.topic.stuckBytes += grown
			}
			break
		}
	}

	turns := len(e.topics)
	if in.stock != nil {
		turns = len(in.stock.tape)
	}
	if in.turn++; in.turn == turns {
		in.turn = 0
	}
	return 1
}

// nextPlace returns where the next record goes. Without a stock, it draws the record.
func (e *batchEngine) nextPlace() place {
	in := &e.intake
	if in.stock != nil {
		return in.stock.tape[in.turn]
	}

	if !in.drawn {
		r := &in.record
		e.source.Draw(e.s.Load.Schedule.Overall(e.s.first+in.index), r)
		in.place = e.topics[in.turn].place(r.Key)
		in.fields = recordbatch.FieldBytes(r.Key, r.Value, r.Headers)
		in.drawn = true
	}
	return in.place
}

// discardUnsent forgets the parcels that do not count as sent yet.
func (e *batchEngine) discardUnsent() {
	for _, o := range e.outlets {
		for _, q := range o.waiting {
			for len(q.parcels) > 0 && !q.parcels[len(q.parcels)-1].counted {
				e.release(q.parcels[len(q.parcels)-1])
			}
		}
	}
}
