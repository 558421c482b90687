package produce

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/load/verify"
)

// patrolEvery is how often an engine looks for requests and parcels that have timed out.
const patrolEvery = 50 * time.Millisecond

// batchEngine is a producer that batches and sends as Java's does, without its work for each record. The goroutine that
// calls send keeps the time. Each outlet has one that writes, and each link one that reads.
type batchEngine struct {
	*Producers
	number  int
	cl      *kgo.Client
	account *verify.Account // nil unless records are checked
	byName  bool            // some topic has no id
	rouse   chan struct{}   // wakes the goroutine that keeps the time
	helpers sync.WaitGroup  // the goroutines that end with the load

	mu         sync.Mutex
	source     *payload.Source
	topics     []*topicState
	queues     []queue // by slot
	leadership *topics.Leadership
	outlets    []*outlet
	producer   recordbatch.Producer // the newest producer id
	renewing   bool                 // a newer one is being asked for
	refreshing bool                 // the leaders are being asked for

	// These belong to the present load. Between loads, s is nil.
	s        *Sending
	during   context.Context // ends with the load
	intake   intake
	alarm    time.Duration // when the goroutine that keeps the time wakes next
	patrolAt time.Duration
}

func (p *Producers) openBatchEngine(ctx context.Context, number int) (engine, error) {
	spec := &p.spec
	cl, err := p.newClient(number)
	if err != nil {
		return nil, err
	}

	overall := spec.overall(number)
	e := &batchEngine{
		Producers: p,
		number:    number,
		cl:        cl,
		byName:    slices.ContainsFunc(spec.Layout.Topics, func(topic topics.Topic) bool { return topic.ID == [16]byte{} }),
		rouse:     make(chan struct{}, 1),
		source:    spec.Pool.Source(int64(overall)),
		topics:    newTopicStates(spec, overall),
		queues:    make([]queue, len(spec.Layout.Partitions)),
		producer:  recordbatch.NoProducer,
	}
	if spec.Ledger != nil {
		e.account = spec.Ledger.Accounts[number]
	}

	if spec.Client.Producer.Idempotent {
		err := refusal.Retry(ctx, func() (err error) {
			e.producer, err = e.askForProducerID(ctx)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot get a producer id: %w", err)
		}
	}

	for _, topic := range e.topics {
		for _, slot := range topic.slots {
			e.queues[slot] = queue{slot: slot, topic: topic, producer: e.producer, careful: spec.Client.Producer.Idempotent}
		}
	}

	e.route()
	for _, o := range e.outlets {
		if o.broker < 0 {
			continue
		}
		if _, err := e.connect(ctx, o); err != nil {
			return nil, fmt.Errorf("cannot connect to broker %d: %w", o.broker, err)
		}
	}
	return e, nil
}

func (e *batchEngine) askForProducerID(ctx context.Context) (recordbatch.Producer, error) {
	response, err := kmsg.NewPtrInitProducerIDRequest().RequestWith(ctx, e.cl)
	if err != nil {
		return recordbatch.NoProducer, err
	}

	producer := recordbatch.Producer{ID: response.ProducerID, Epoch: response.ProducerEpoch}
	return producer, refusal.Of(kmsg.InitProducerID, response.ErrorCode, nil)
}

func (e *batchEngine) send(s *Sending) {
	during, end := context.WithCancel(e.life)
	for _, ctx := range []context.Context{s.running, e.life} {
		unhook := context.AfterFunc(ctx, func() { signal(e.rouse) })
		defer unhook()
	}

	e.mu.Lock()
	e.s, e.during = s, during
	e.intake = e.newIntake(s)
	e.patrolAt = 0
	for _, o := range e.outlets {
		o.quietUntil = 0
		e.helpers.Go(func() { e.write(o) })
	}

	for more := true; more && e.life.Err() == nil; {
		more = e.keepTime()
	}

	end()
	e.mu.Unlock()
	e.helpers.Wait()

	e.mu.Lock()
	defer e.mu.Unlock()
	e.abandonAll()
	e.s = nil
}

// keepTime does what is due, and sleeps until more is. It reports false when the load is over. The caller holds the lock.
func (e *batchEngine) keepTime() bool {
	s, in := e.s, &e.intake
	now := s.elapsed()
	if now >= e.patrolAt {
		e.patrolAt = now + patrolEvery
		e.patrol(now)
	}

	e.alarm = 0
	wake := e.advance(now)
	if in.parcels == 0 && in.ended {
		return false
	}

	e.alarm = wake
	e.mu.Unlock()
	if wake == e.patrolAt {
		pace.Doze(s.Start.Add(wake), e.rouse)
	} else {
		pace.SleepUntilRoused(s.Start.Add(wake), e.rouse)
	}
	e.mu.Lock()
	return true
}

// advance takes in the records that are due, and wakes the outlets that can send. It follows every event, and returns
// when it is next needed if none comes. The caller holds the lock.
func (e *batchEngine) advance(now time.Duration) time.Duration {
	if e.during.Err() != nil {
		return now
	}

	e.route()
	wake := min(e.admit(now), e.patrolAt)
	for _, o := range e.outlets {
		if at := e.sendsAt(o); at > now {
			wake = min(wake, at)
		} else {
			signal(o.wake)
		}
	}

	in := &e.intake
	if wake < e.alarm || e.alarm > 0 && in.parcels == 0 && in.ended {
		e.alarm = 0
		signal(e.rouse)
	}
	return wake
}

// signal wakes the goroutine that waits on a channel with room for one, now or when it next waits.
func signal(waiter chan<- struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

// route gives each queue to the outlet of its leader, if the leaders have changed.
func (e *batchEngine) route() {
	leadership := e.spec.Leaders.Current()
	if leadership == e.leadership {
		return
	}
	e.leadership = leadership

	outlets := map[int32]*outlet{}
	for _, o := range e.outlets {
		o.waiting, o.readyAt, o.offered = o.waiting[:0], endless, false
		outlets[o.broker] = o
	}

	for slot, broker := range leadership.Of {
		if outlets[broker] == nil {
			o := &outlet{broker: broker, wake: make(chan struct{}, 1), readyAt: endless}
			outlets[broker] = o
			e.outlets = append(e.outlets, o)
			if e.s != nil {
				e.helpers.Go(func() { e.write(o) })
			}
		}

		q := &e.queues[slot]
		q.leader, q.listed = outlets[broker], false
		e.offer(q)
	}
}

// refreshLeaders asks for the leaders in the background, unless what is known of them is younger than maxAge.
func (e *batchEngine) refreshLeaders(maxAge time.Duration) {
	if e.refreshing || e.during.Err() != nil {
		return
	}

	e.refreshing = true
	during := e.during
	e.helpers.Go(func() {
		e.spec.Leaders.Refresh(during, e.cl, maxAge)

		e.mu.Lock()
		defer e.mu.Unlock()
		e.refreshing = false
		e.advance(e.s.elapsed())
	})
}

// patrol gives up the connections and the parcels that have waited too long.
func (e *batchEngine) patrol(now time.Duration) {
	troubled := false
	for _, o := range e.outlets {
		if len(o.out) > 0 && o.link != nil && now-max(o.out[0].sent, o.quietUntil) > e.spec.Client.ProduceTimeout() {
			o.link.Break(kgo.ErrRecordTimeout)
		}
		for _, q := range o.waiting {
			e.expire(q, now)
			troubled = troubled || len(q.parcels) > 0 && q.parcels[0].err != nil
		}
	}

	switch {
	case troubled:
		e.refreshLeaders(e.spec.Client.RetryBackoffMax)
	case e.spec.Client.Producer.Acks == client.AcksNone:
		e.refreshLeaders(time.Second) // No NOT_LEADER_OR_FOLLOWER error ever tells of a new leader.
	}
}
