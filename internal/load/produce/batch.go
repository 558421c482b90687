package produce

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/traffic"
)

// These are the bytes to allow for the fields of a Produce request, beside its batches.
const (
	requestOverhead   = 400 // once for each request
	partitionOverhead = 10  // once for each batch
)

// batchEngine is a producer that sends encoded batches. It keeps max.in.flight.requests.per.connection
// requests out to each leader, each with a batch for every partition that the broker leads. That is what
// Java's producer does under load.
type batchEngine struct {
	spec    *Spec
	number  int
	cl      *kgo.Client
	traffic *traffic.Meter
	stock   *stock
	lanes   []*lane

	turn sync.Mutex // held by the lane that is being loaded, so that only one waits for the schedule

	mu      sync.Mutex
	freed   sync.Cond // signalled when a request to a leader ends
	leaders map[int32]*leader
	rounds  float64 // the most rounds that any leader had when it was picked
}

// leader is the engine's view of one broker. A round is one batch for each partition that the broker leads.
type leader struct {
	inFlight int     // requests that are out
	cursor   int     // which of its partitions gets the next batch
	rounds   float64 // rounds sent so far
}

func (p *Producers) openBatchEngine(ctx context.Context, number int, stock *stock) (engine, error) {
	cl, err := p.connect(ctx, number)
	if err != nil {
		return nil, err
	}

	e := &batchEngine{
		spec:    &p.spec,
		number:  number,
		cl:      cl,
		traffic: p.traffic,
		stock:   stock,
		leaders: map[int32]*leader{},
	}
	e.freed.L = &e.mu

	brokers := p.spec.Leaders.Current().Brokers
	for range p.spec.Client.Producer.MaxInFlight * len(brokers) {
		l := &lane{engine: e, producer: recordbatch.NoProducer}
		if err := retry(ctx, func() error { return l.ensureProducerID(ctx) }); err != nil {
			return nil, fmt.Errorf("cannot get a producer id: %w", err)
		}
		e.lanes = append(e.lanes, l)
	}
	return e, nil
}

func (e *batchEngine) send(s *Sending) {
	var lanes sync.WaitGroup
	for _, l := range e.lanes {
		lanes.Go(func() { e.drive(l, s) })
	}
	lanes.Wait()
}

// drive sends one request after another through a lane, until the load is over.
func (e *batchEngine) drive(l *lane, s *Sending) {
	for {
		to := e.load(l, s)
		if to == nil {
			return
		}

		l.deliver(s)
		e.stock.giveBack(l.parcels...)
		e.release(to)

		// With acks=0 no NOT_LEADER_OR_FOLLOWER error ever tells of a new leader, so the engine has to ask.
		if e.spec.Client.Producer.Acks == client.AcksNone {
			e.spec.Leaders.Refresh(s.running, e.cl, time.Second)
		}
	}
}

// load fills a lane with the batches that are due, and returns the leader that they are for.
// It returns nil when the load is over.
func (e *batchEngine) load(l *lane, s *Sending) *leader {
	e.turn.Lock()
	defer e.turn.Unlock()

	now := s.elapsed()
	if s.over(now) {
		return nil
	}
	next, ok := e.stock.borrow(s, now, endless)
	if !ok {
		return nil
	}

	// Wait until the first batch is due and a leader has room. The load may end in the meantime.
	if s.Load.Schedule.Paced() {
		pace.SleepUntil(s.running, s.Start.Add(next.due))
	}
	to, slots := e.reserve()
	now = s.elapsed()
	if now < next.due || s.over(now) {
		e.stock.giveBack(next)
		e.release(to)
		return nil
	}

	// Give the leader's partitions a batch each, in turn, for as long as more are due and fit the request.
	l.parcels = l.parcels[:0]
	room := e.spec.Client.Producer.MaxRequestSize - requestOverhead
	for ok {
		position := to.cursor % len(slots)
		next.slot = slots[position]
		to.cursor = position + 1

		l.parcels = append(l.parcels, next)
		room -= len(next.Bytes) + partitionOverhead
		s.sent[e.number].Add(next.Records)

		if len(l.parcels) >= len(slots) {
			break
		}
		next, ok = e.stock.borrow(s, now, room)
	}

	to.rounds += float64(len(l.parcels)) / float64(len(slots))
	slices.SortFunc(l.parcels, func(a, b parcel) int { return a.slot - b.slot })
	return to
}

// reserve waits until a leader has room for another request, takes that place, and returns the leader with
// the slots that it leads. Of several with room, it picks the one that has had the fewest rounds. So
// partitions get equal shares while the brokers keep up, and a slow broker gets less, as with Java's
// adaptive partitioning (KIP-794).
func (e *batchEngine) reserve() (*leader, []int) {
	e.mu.Lock()
	defer e.mu.Unlock()

	for {
		var best *leader
		var slots []int
		leadership := e.spec.Leaders.Current()
		for _, id := range leadership.Brokers {
			candidate := e.leaders[id]
			if candidate == nil {
				candidate = new(leader)
				e.leaders[id] = candidate
			}

			// A leader that was stalled does not get to make up the rounds that it missed.
			candidate.rounds = max(candidate.rounds, e.rounds-1)

			hasRoom := candidate.inFlight < e.spec.Client.Producer.MaxInFlight
			if hasRoom && (best == nil || candidate.rounds < best.rounds) {
				best = candidate
				slots = leadership.Slots[id]
			}
		}

		if best != nil {
			best.inFlight++
			e.rounds = max(e.rounds, best.rounds)
			return best, slots
		}
		e.freed.Wait()
	}
}

// release gives up the place that reserve took.
func (e *batchEngine) release(to *leader) {
	e.mu.Lock()
	to.inFlight--
	e.mu.Unlock()
	e.freed.Signal()
}
