package produce

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/wait"
)

// lane has one request out at a time. Concurrent requests reach a broker in any order,
// so each lane is an idempotent producer of its own, with its own id and sequences.
type lane struct {
	engine    *batchEngine
	producer  recordbatch.Producer
	sequences []int32  // by slot
	parcels   []parcel // sorted by slot, at most one for each
	inRequest []*parcel
	request   kmsg.ProduceRequest
}

var errLeftOut = errors.New("the broker's answer left out a partition")

func (l *lane) ensureProducerID(ctx context.Context) error {
	if !l.engine.spec.Client.Producer.Idempotent || l.producer != recordbatch.NoProducer {
		return nil
	}
	response, err := kmsg.NewPtrInitProducerIDRequest().RequestWith(ctx, l.engine.cl)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err == nil {
		l.producer = recordbatch.Producer{ID: response.ProducerID, Epoch: response.ProducerEpoch}
		l.sequences = make([]int32, len(l.engine.spec.Layout.Partitions))
	}
	return err
}

// deliver settles every parcel. Latency counts from the first attempt, and a retry sends the same bytes.
func (l *lane) deliver(s *Sending) {
	e, life := l.engine, l.engine.cl.Context()
	settings, sent := &e.spec.Client.Producer, s.elapsed()
	for attempt := 1; ; attempt++ {
		l.attempt(s, sent)
		if !slices.ContainsFunc(l.parcels, func(p parcel) bool { return !p.settled }) {
			return
		}
		pause := e.spec.Client.Backoff(attempt)
		if attempt > settings.Retries || s.elapsed()+pause-sent > settings.DeliveryTimeout || !wait.For(life, pause) {
			break
		}
		e.spec.Leaders.Refresh(life, e.cl, e.spec.Client.RetryBackoff)
	}
	for i := range l.parcels {
		if p := &l.parcels[i]; !p.settled {
			l.abandon(s, p)
		}
	}
}

// attempt sends the unsettled parcels once, in one request for each of their present leaders.
func (l *lane) attempt(s *Sending, sent time.Duration) {
	leaderOf := l.engine.spec.Leaders.Current().Of
	idErr := l.ensureProducerID(l.engine.cl.Context())
	tried := make([]int32, 0, 4)
	for first := range l.parcels {
		broker := leaderOf[l.parcels[first].slot]
		if l.parcels[first].settled || slices.Contains(tried, broker) {
			continue
		}
		tried, l.inRequest = append(tried, broker), l.inRequest[:0]
		for i := first; i < len(l.parcels); i++ {
			if p := &l.parcels[i]; !p.settled && leaderOf[p.slot] == broker {
				p.err, l.inRequest = idErr, append(l.inRequest, p)
			}
		}
		if idErr == nil {
			l.exchange(broker, s.Start.Add(sent))
		}
		now := s.elapsed()
		for _, p := range l.inRequest {
			l.settle(s, p, broker, sent, now)
		}
	}
}

// exchange sends one request, and leaves each parcel's answer in its err.
func (l *lane) exchange(broker int32, timestamp time.Time) {
	e, layout := l.engine, l.engine.spec.Layout
	l.request.TimeoutMillis = int32(e.spec.Client.RequestTimeout.Milliseconds())
	l.request.Topics = l.request.Topics[:0]
	for _, p := range l.inRequest {
		if !p.stamped {
			var sequence int32
			if l.sequences != nil {
				sequence = l.sequences[p.slot]
			}
			p.Stamp(timestamp.UnixMilli(), l.producer, sequence)
			p.producer, p.stamped = l.producer, true
		}
		partition, n := &layout.Partitions[p.slot], len(l.request.Topics)
		if n == 0 || l.request.Topics[n-1].Topic != partition.Topic {
			l.request.Topics, n = slices.Grow(l.request.Topics, 1)[:n+1], n+1 // keeps the old entry's memory
			topic := &l.request.Topics[n-1]
			topic.Topic, topic.TopicID, topic.Partitions = partition.Topic, partition.TopicID, topic.Partitions[:0]
		}
		topic := &l.request.Topics[n-1]
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: partition.ID, Records: p.Bytes})
	}
	response, err := l.request.RequestWith(e.cl.Context(), e.cl.Broker(int(broker)))
	if err == nil && e.spec.Client.Producer.Acks != client.AcksNone {
		err = errLeftOut
	}
	for _, p := range l.inRequest {
		p.err = err
	}
	if response == nil {
		return
	}
	for _, topic := range response.Topics {
		name := layout.Name(topic.Topic, topic.TopicID)
		for _, answer := range topic.Partitions {
			slot := layout.Slot(name, answer.Partition)
			if i, ok := slices.BinarySearchFunc(l.inRequest, slot, func(p *parcel, slot int) int { return p.slot - slot }); ok {
				l.inRequest[i].err = kerr.ErrorForCode(answer.ErrorCode)
			}
		}
	}
}

// settle acts on a parcel's answer. It stays unsettled if another attempt may help.
func (l *lane) settle(s *Sending, p *parcel, broker int32, sent, now time.Duration) {
	switch {
	case p.err == nil || errors.Is(p.err, kerr.DuplicateSequenceNumber):
		p.settled = true
		if l.sequences != nil && p.producer == l.producer {
			l.sequences[p.slot] = recordbatch.NextSequence(l.sequences[p.slot], p.Records)
		}
		l.engine.traffic.Batch(broker, p.slot, p.Records, p.PlainBytes, int64(len(p.Bytes)))
		s.tally(l.engine.number).acknowledge(p.Records, p.ValueBytes, 0, p.due, sent, now)
	case !p.mayBeStored && (errors.Is(p.err, kerr.OutOfOrderSequenceNumber) || errors.Is(p.err, kerr.UnknownProducerID)):
		// The broker has forgotten this producer. The batch is not stored, so it can go again under a new id.
		l.producer, p.stamped = recordbatch.NoProducer, false
	default:
		if _, refused := classify(p.err); !refused && p.stamped {
			p.mayBeStored = true
		}
		if !mayPass(p.err) {
			l.abandon(s, p)
		}
	}
}

// abandon gives a parcel up. If it may be stored, the partition's next sequence is unknown, which retires the id.
func (l *lane) abandon(s *Sending, p *parcel) {
	p.settled = true
	s.tally(l.engine.number).fail(p.Records, p.err, p.mayBeStored, s.elapsed())
	if p.mayBeStored {
		l.producer = recordbatch.NoProducer
	}
}
