package produce

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/wait"
)

// This file is the part of the batch engine that acts on answers, and on the lack of them.

var errLeftOut = errors.New("the broker's answer left out a partition")

// hear takes the answer to the oldest request on a link.
func (e *batchEngine) hear(o *outlet, link *client.ProduceLink, response *kmsg.ProduceResponse) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if o.link != link || len(o.out) == 0 {
		return
	}

	// From Kafka 2.0, a broker answers at once and leaves the pause to the client (KIP-219).
	if millis, clientPauses := response.Throttle(); millis > 0 {
		pause := time.Duration(millis) * time.Millisecond
		e.traffic.Throttle(o.broker, pause)
		if clientPauses {
			o.quietUntil = max(o.quietUntil, e.s.elapsed()+pause)
		}
	}
	e.advance(e.conclude(o, response))
}

// conclude settles an outlet's oldest request, and returns the time. At acks=0 there is no response.
func (e *batchEngine) conclude(o *outlet, response *kmsg.ProduceResponse) time.Duration {
	now := e.s.elapsed()
	r := o.out[0]
	o.out = slices.Delete(o.out, 0, 1)
	e.traffic.Request(o.broker, now-r.sent)

	for _, p := range r.parcels {
		p.err, p.offset = nil, -1
	}
	if response != nil {
		e.readAnswers(r, response)
	}

	for _, p := range r.parcels {
		e.settle(o, p, true, now)
	}
	o.spare = append(o.spare, r)
	return now
}

// readAnswers leaves each parcel's answer in its err and offset.
func (e *batchEngine) readAnswers(r *request, response *kmsg.ProduceResponse) {
	for _, p := range r.parcels {
		p.err = errLeftOut
	}

	layout := e.spec.Layout
	bySlot := func(p *parcel, slot int) int { return p.queue.slot - slot }
	for _, topic := range response.Topics {
		name := layout.Name(topic.Topic, topic.TopicID)
		for i := range topic.Partitions {
			answer := &topic.Partitions[i]
			if at, found := slices.BinarySearchFunc(r.parcels, layout.Slot(name, answer.Partition), bySlot); found {
				r.parcels[at].err = kerr.ErrorForCode(answer.ErrorCode)
				r.parcels[at].offset = answer.BaseOffset
			}
		}
	}
}

// hangUp notes that a link has ended.
func (e *batchEngine) hangUp(o *outlet, link *client.ProduceLink, cause error) {
	if o.link != link {
		return
	}
	o.link, o.hungUp = nil, cause

	// At acks=0, that is how a broker says that it no longer leads a partition.
	if e.s != nil && e.spec.Client.Producer.Acks == client.AcksNone {
		e.refreshLeaders(0)
	}
}

// failOut fails the requests that were in flight on an outlet's link, if that has ended.
func (e *batchEngine) failOut(o *outlet) {
	if o.link != nil {
		return
	}

	for _, r := range o.out {
		e.traffic.Request(o.broker, e.s.elapsed()-r.sent)
		e.failRequest(o, r, o.hungUp, true)
	}
	o.out = nil
}

func (e *batchEngine) failRequest(o *outlet, r *request, err error, written bool) {
	now := e.s.elapsed()
	for _, p := range r.parcels {
		p.err = err
		e.settle(o, p, written, now)
	}
}

// settle acts on the end of a parcel's attempt. The parcel stays in its queue if another attempt may help.
func (e *batchEngine) settle(o *outlet, p *parcel, written bool, now time.Duration) {
	q := p.queue
	q.out--
	p.attempts++
	if written {
		p.writes++
	}

	if errors.Is(p.err, kerr.DuplicateSequenceNumber) {
		p.err, p.offset = nil, -1
	}
	if p.err == nil {
		e.acknowledge(o, p, now)
	} else {
		q.careful = true
		e.retry(p, written, now)
	}
	e.offer(q)
}

func (e *batchEngine) acknowledge(o *outlet, p *parcel, now time.Duration) {
	s, q := e.s, p.queue
	e.traffic.Batch(o.broker, q.slot, p.head.Records, p.head.PlainBytes, int64(p.wireBytes()))
	s.tally(e.number).acknowledgeParcel(p, now)
	s.gaps.note(q.slot, p.dues[0].At, now, true)
	if p.entry != nil {
		p.entry.Acknowledge(p.offset)
	}

	e.release(p)
	if q.careful && q.out == 0 && !q.spent {
		q.careful = len(q.parcels) > 0 && q.parcels[0].attempts > 0
	}
}

// retry has a parcel go again after a pause, within the bounds of retries and delivery.timeout.ms.
func (e *batchEngine) retry(p *parcel, written bool, now time.Duration) {
	q := p.queue
	settings := &e.spec.Client.Producer
	outOfOrder := errors.Is(p.err, kerr.OutOfOrderSequenceNumber)
	forgotten := errors.Is(p.err, kerr.UnknownProducerID)
	final := false

	switch {
	case (outOfOrder || forgotten) && p != q.parcels[0]:
		// It was only refused for the gap that an earlier failure left.
		p.err = q.parcels[0].err
		return

	case settings.Idempotent && (outOfOrder || forgotten && !p.mayBeStored):
		// The leader does not have the batch, so it can go again under a new producer id without becoming a duplicate.
		q.spent, p.stamped = true, false

	default:
		p.mayBeStored = p.mayBeStored || written && !e.spec.provesNotStored(p.err)
		final = forgotten || refusal.Final(p.err)
	}

	p.retryAt = now + e.spec.Client.Backoff(p.attempts)
	if final || p.writes > settings.Retries || p.retryAt-p.arrivals[0] > settings.DeliveryTimeout {
		e.abandon(p, now)
	}
	e.refreshLeaders(e.spec.Client.RetryBackoff)
}

// expire gives up the parcels at the front of a queue that have waited for delivery.timeout.ms.
func (e *batchEngine) expire(q *queue, now time.Duration) {
	for q.out == 0 && len(q.parcels) > 0 {
		p := q.parcels[0]
		if !p.counted || now-p.arrivals[0] <= e.spec.Client.Producer.DeliveryTimeout {
			break
		}

		e.abandon(p, now)
		e.offer(q)
	}
}

// abandon gives a parcel up. If it had a sequence number, it leaves a gap.
func (e *batchEngine) abandon(p *parcel, now time.Duration) {
	s, q := e.s, p.queue
	err := cmp.Or(p.err, kgo.ErrRecordTimeout)
	s.tally(e.number).fail(int64(p.records), err, p.mayBeStored, now)
	s.gaps.note(q.slot, p.dues[0].At, now, false)
	if p.entry != nil {
		p.entry.Abandon()
	}

	if p.stamped && e.spec.Client.Producer.Idempotent {
		q.spent, q.careful = true, true
	}
	e.release(p)
}

// abandonAll gives up what is left when the producers are aborted.
func (e *batchEngine) abandonAll() {
	if e.intake.parcels == 0 {
		return
	}

	for _, o := range e.outlets {
		o.link, o.hungUp = nil, context.Canceled
		e.failOut(o)
	}

	now := e.s.elapsed()
	for slot := range e.queues {
		for _, p := range slices.Clone(e.queues[slot].parcels) {
			if p.counted {
				e.abandon(p, now)
			} else {
				e.release(p)
			}
		}
	}
}

// renewProducerID asks for a new producer id in the background, until it has one or the load ends.
func (e *batchEngine) renewProducerID() {
	if e.renewing || e.during.Err() != nil {
		return
	}

	e.renewing = true
	during := e.during
	e.helpers.Go(func() {
		producer, err := e.askForProducerID(during)
		for failures := 1; err != nil && wait.For(during, e.spec.Client.Backoff(failures)); failures++ {
			producer, err = e.askForProducerID(during)
		}

		e.mu.Lock()
		defer e.mu.Unlock()
		e.renewing = false
		if err == nil {
			e.producer = producer
			e.leadership = nil // Every queue is then offered again.
			e.advance(e.s.elapsed())
		}
	})
}
