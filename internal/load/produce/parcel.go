package produce

import (
	"slices"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/verify"
)

// These are about what a parcel takes in memory, and each of its due times.
const parcelBytes, dueBytes = 512, 32

// parcel is a batch on its way to a partition.
type parcel struct {
	filling
	queue    *queue
	opened   time.Duration
	dues     []pace.Due
	arrivals []time.Duration // when the records of each due reached the producer
	held     int             // its part of the memory that the intake holds
	counted  bool            // its records count as sent

	// Its records are those of a shelf from a start on, or else they are in the builder.
	shelf   *shelf
	start   int
	fresh   bool                 // it is encoded for this one time
	builder *recordbatch.Builder // nil until it needs one

	// These are set when it is first sent. The body may be shared.
	header [recordbatch.HeaderBytes]byte
	head   recordbatch.Batch
	body   []byte
	entry  *verify.Entry // nil unless records are checked

	attempts    int
	writes      int // the attempts that got as far as a connection
	retryAt     time.Duration
	stamped     bool  // the header has its timestamp, producer and sequence number
	mayBeStored bool  // an attempt ended without proof that the broker did not store it
	err         error // the answer to the last attempt
	offset      int64 // where the broker put it, or -1
}

// Builders are reused apart from parcels, because they are large and most parcels need none.
var (
	spareParcels  = sync.Pool{New: func() any { return new(parcel) }}
	spareBuilders = sync.Pool{New: func() any { return new(recordbatch.Builder) }}
)

func newParcel() *parcel {
	p, _ := spareParcels.Get().(*parcel)
	*p = parcel{dues: p.dues[:0], arrivals: p.arrivals[:0]}
	return p
}

// build returns the parcel's builder, which is empty the first time.
func (p *parcel) build() *recordbatch.Builder {
	if p.builder == nil {
		p.builder, _ = spareBuilders.Get().(*recordbatch.Builder)
		p.builder.Reset()
	}
	return p.builder
}

func (p *parcel) dropBuilder() {
	if p.builder != nil {
		spareBuilders.Put(p.builder)
		p.builder = nil
	}
}

// wireBytes returns the parcel's size, which is an estimate until it is encoded.
func (p *parcel) wireBytes() int {
	if p.body == nil {
		return p.estimate
	}
	return recordbatch.HeaderBytes + len(p.body)
}

// queue holds one producer's parcels for one partition until they are settled.
type queue struct {
	slot    int
	topic   *topicState
	parcels []*parcel // oldest first
	open    *parcel   // the last of them, if it takes more records
	leader  *outlet
	listed  bool // it is among those that wait at its leader

	out int     // how many parcels are in flight
	via *outlet // where they went

	producer recordbatch.Producer
	sequence int32 // the next
	spent    bool  // the broker may expect another sequence number, so the queue needs a new producer id

	// careful holds the queue to one parcel in flight, from a failure until all that were sent by then are settled. It also
	// does so for a producer id's first, because a broker lets an unknown producer start at any sequence number.
	careful bool
}

// next returns the parcel that a queue would send next, or nil if it has none or has to wait for an answer.
func (e *batchEngine) next(q *queue) *parcel {
	if q.out == len(q.parcels) || q.out > 0 && (q.careful || q.via != q.leader) {
		return nil
	}

	// A parcel that may be stored has to keep its header, or it could become a duplicate.
	p := q.parcels[q.out]
	if !q.spent || p.stamped && p.mayBeStored {
		return p
	}

	if q.producer == e.producer {
		if p.records > 0 {
			e.count(p, e.s.elapsed()) // It can then time out, if no id comes.
		}
		e.renewProducerID()
		return nil
	}

	q.producer, q.sequence, q.spent = e.producer, 0, false
	for _, behind := range q.parcels {
		behind.stamped = false
	}
	return p
}

// offer tells a queue's leader when its next parcel is ready: once it is full, has lingered, or has paused after a failure.
func (e *batchEngine) offer(q *queue) {
	if len(q.parcels) == 0 {
		return
	}

	o := q.leader
	if !q.listed {
		q.listed = true
		o.waiting = append(o.waiting, q)
	}

	switch p := e.next(q); p {
	case nil:
	case q.open:
		o.readyAt = min(o.readyAt, p.opened+e.spec.Client.Producer.Linger)
		o.offered = true
	default:
		o.readyAt = min(o.readyAt, p.retryAt)
	}
}

// count makes a parcel's records count as sent, and as due now, unless they already do.
func (e *batchEngine) count(p *parcel, now time.Duration) {
	if p.counted {
		return
	}

	p.counted = true
	if p == p.queue.open {
		e.close(p.queue)
	}
	p.dues[0].At, p.arrivals[0] = now, now
	e.s.sent[e.number].Add(int64(p.records))
}

// release takes a parcel that is not in flight out of its queue, and frees its memory.
func (e *batchEngine) release(p *parcel) {
	q, in := p.queue, &e.intake
	if q.open == p {
		q.open = nil
	}

	if i := slices.Index(q.parcels, p); i == 0 && len(q.parcels) > 16 {
		q.parcels = q.parcels[1:]
	} else {
		q.parcels = slices.Delete(q.parcels, i, i+1)
	}

	in.parcels--
	in.buffer -= p.buffer
	in.held -= p.held

	p.dropBuilder()
	p.body = nil
	spareParcels.Put(p)
}
