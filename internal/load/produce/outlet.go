package produce

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/verify"
)

// These are the bytes to allow for the fields of a Produce request, beside its batches.
const (
	requestOverhead   = 400 // once for each request
	partitionOverhead = 10  // once for each batch
)

var errNoLeader = errors.New("the partition has no leader")

// outlet is a batch engine's way to one broker. It sends as Java's Sender does: when any of the broker's partitions has a
// batch ready and the connection has room, one request takes the first batch of them all.
type outlet struct {
	broker int32
	wake   chan struct{}

	waiting    []*queue      // those that it leads and that have parcels, with the longest unserved first
	readyAt    time.Duration // when the first of them is ready
	offered    bool          // one of them has a parcel that only lingers
	quietUntil time.Duration // when a quota's pause ends

	link     *client.ProduceLink // nil while it is not connected
	writing  bool                // a request is being encoded or written
	out      []*request          // those in flight, oldest first
	spare    []*request
	hungUp   error // why the last link ended
	failures int   // connections in a row that could not be made

	// These two belong to the goroutine that writes.
	batches []client.ProduceBatch
	served  []*queue
}

// request is the parcels of one Produce request, in order of slot.
type request struct {
	parcels []*parcel
	sent    time.Duration
}

func (o *outlet) emptyRequest() *request {
	last := len(o.spare) - 1
	if last < 0 {
		return new(request)
	}

	r := o.spare[last]
	o.spare = o.spare[:last]
	r.parcels = r.parcels[:0]
	return r
}

// sendsAt returns when an outlet has a request to send, as things stand.
func (e *batchEngine) sendsAt(o *outlet) time.Duration {
	busy := len(o.out) >= e.spec.Client.Producer.MaxInFlight || len(o.out) > 0 && o.link != nil && o.link.Expiring()
	if o.writing || busy {
		return endless
	}

	// Nothing lingers while a record waits for memory, or after the last one.
	if o.offered && (e.intake.blocked || e.intake.ended) {
		return o.quietUntil
	}
	return max(o.readyAt, o.quietUntil)
}

// write sends an outlet's requests until the load ends.
func (e *batchEngine) write(o *outlet) {
	e.mu.Lock()
	defer e.mu.Unlock()

	for during := e.during; during.Err() == nil; {
		now := e.s.elapsed()
		e.advance(now)

		if e.sendsAt(o) > now {
			e.mu.Unlock()
			select {
			case <-o.wake:
			case <-during.Done():
			}
			e.mu.Lock()
			continue
		}

		o.writing = true
		if r := e.drain(o, now); len(r.parcels) > 0 {
			e.dispatch(o, r)
		}
		o.writing = false
	}
}

// drain takes the next parcel of each of an outlet's queues, for as long as they fit one request.
func (e *batchEngine) drain(o *outlet, now time.Duration) *request {
	r := o.emptyRequest()

	room := e.spec.Client.Producer.MaxRequestSize - requestOverhead
	visited := 0
	for _, q := range o.waiting {
		if p := e.next(q); p != nil && p.retryAt <= now {
			room -= p.wireBytes() + partitionOverhead
			if room < 0 && len(r.parcels) > 0 {
				break
			}

			if p == q.open {
				e.closeEarly(q)
			}
			e.count(p, now)
			q.out++
			q.via = o
			r.parcels = append(r.parcels, p)
		}
		visited++
	}

	// Those that did not fit come first next time.
	o.served = append(append(o.served[:0], o.waiting[visited:]...), o.waiting[:visited]...)
	o.waiting, o.readyAt, o.offered = o.waiting[:0], endless, false
	for _, q := range o.served {
		q.listed = false
		if len(q.parcels) > q.out {
			e.offer(q)
		}
	}

	slices.SortFunc(r.parcels, func(a, b *parcel) int { return a.queue.slot - b.queue.slot })
	return r
}

// dispatch encodes a request and writes it. The caller holds the lock, which is free during the slow steps.
func (e *batchEngine) dispatch(o *outlet, r *request) {
	e.mu.Unlock()
	for _, p := range r.parcels {
		e.encode(p)
	}
	e.mu.Lock()

	link, err := e.linkFor(o)
	if err != nil {
		e.failRequest(o, r, err, false)
		return
	}

	o.batches = o.batches[:0]
	for _, p := range r.parcels {
		e.stamp(p)
		partition := &e.spec.Layout.Partitions[p.queue.slot]
		o.batches = append(o.batches, client.ProduceBatch{
			Topic: partition.Topic, TopicID: partition.TopicID, Partition: partition.ID, Header: p.header[:], Body: p.body,
		})
	}

	r.sent = e.s.elapsed()
	o.out = append(o.out, r)

	// The request may be answered, and its parcels reused, before the write returns. By then their bytes have been read.
	e.mu.Unlock()
	err = link.Send(o.batches)
	e.mu.Lock()

	switch {
	case err != nil:
		e.hangUp(o, link, err)
	case e.spec.Client.Producer.Acks == client.AcksNone:
		e.conclude(o, nil)
	}
	e.failOut(o)
}

// linkFor returns an outlet's link, which it first replaces if need be. The caller holds the lock, which is free meanwhile.
func (e *batchEngine) linkFor(o *outlet) (*client.ProduceLink, error) {
	old := o.link
	switch {
	case old == nil && len(o.out) > 0: // The requests that were lost have to go first.
		e.failOut(o)
		return nil, o.hungUp
	case old != nil && (len(o.out) > 0 || !old.Expiring()):
		return old, nil
	}

	o.link = nil
	e.mu.Unlock()
	if old != nil {
		old.Retire()
	}
	link, err := e.connect(e.during, o)
	e.mu.Lock()

	if err == nil && o.link == link {
		o.failures = 0
		return link, nil
	}
	o.failures++
	o.quietUntil = max(o.quietUntil, e.s.elapsed()+e.spec.Client.Backoff(o.failures))
	return nil, cmp.Or(err, o.hungUp)
}

// connect opens a link to an outlet's broker. The caller does not hold the lock.
func (e *batchEngine) connect(ctx context.Context, o *outlet) (*client.ProduceLink, error) {
	address, known := e.spec.Leaders.Current().Addresses[o.broker]
	if !known {
		return nil, errNoLeader
	}

	link, err := e.tap.OpenLink(ctx, address, e.byName)
	if err != nil {
		return nil, err
	}

	e.mu.Lock()
	o.link = link
	e.mu.Unlock()

	go func() {
		err := link.Listen(func(response *kmsg.ProduceResponse) { e.hear(o, link, response) })

		e.mu.Lock()
		defer e.mu.Unlock()
		e.hangUp(o, link, err)
		if e.s != nil && !o.writing {
			e.failOut(o)
			e.advance(e.s.elapsed())
		}
	}()
	return link, nil
}

// encode gives a parcel its bytes, unless it has them. The caller does not hold the lock.
func (e *batchEngine) encode(p *parcel) {
	if p.body != nil {
		return
	}

	var batch *recordbatch.Batch
	switch x := (excerpt{p.shelf, p.start, p.records}); {
	case p.shelf == nil:
		batch = p.builder.Seal(e.packing.compressor)
	case p.fresh:
		batch = e.stock.encode(p.build(), x)
	default:
		batch = e.stock.batch(p.build, x)
	}

	// A builder stays as large as its records were before compression.
	const wasteful = 4
	if p.builder != nil && batch.PlainBytes > wasteful*int64(len(batch.Bytes)) {
		batch = batch.Clone()
		p.dropBuilder()
	}
	p.head, p.body = batch.Split(&p.header)
}

// stamp numbers a parcel, unless it is to go again as it was.
func (e *batchEngine) stamp(p *parcel) {
	if p.stamped {
		return
	}

	s, q := e.s, p.queue
	if e.packing.compressor != nil && e.intake.paced {
		q.topic.ratio = nextRatio(q.topic.ratio, float64(len(p.body))/float64(p.plain))
	}
	if e.account != nil && p.entry == nil {
		p.entry = e.account.Enter(verify.Shipment{
			Slot:         q.slot,
			Purpose:      s.Load.Purpose,
			Records:      p.head.Records,
			PayloadBytes: p.head.KeyBytes + p.head.ValueBytes,
			PlainBytes:   p.head.PlainBytes,
			Start:        s.Start,
			Dues:         p.dues,
		})
	}

	millis := s.Start.Add(p.arrivals[0]).UnixMilli()
	if p.entry != nil {
		p.entry.Stamp(&p.head, millis, q.producer, q.sequence)
	} else {
		p.head.Stamp(millis, q.producer, q.sequence)
	}
	q.sequence = recordbatch.NextSequence(q.sequence, p.head.Records)
	p.stamped = true
}
