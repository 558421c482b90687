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

// Room for the fields of a produce request around its batches, and around each of them.
const requestOverhead, partitionOverhead = 400, 10

// batchEngine is a producer that sends encoded batches. It keeps max.in.flight requests out to each leader,
// each with a batch for every partition that the leader has, which is what Java's producer does under load.
type batchEngine struct {
	spec    *Spec
	number  int
	cl      *kgo.Client
	traffic *traffic.Meter
	stock   *stock
	lanes   []*lane

	turn sync.Mutex // held by the lane that is being loaded, so only one waits for the schedule

	mu      sync.Mutex
	freed   sync.Cond
	leaders map[int32]*leader
	rounds  float64 // of the leader that was picked last
}

// leader is the engine's view of one broker.
type leader struct {
	inFlight int
	cursor   int     // its partition that gets the next batch
	rounds   float64 // batches sent for each of its partitions
}

func (p *Producers) openBatchEngine(ctx context.Context, number int, stock *stock) (engine, error) {
	cl, err := p.connect(ctx, number)
	if err != nil {
		return nil, err
	}
	e := &batchEngine{spec: &p.spec, number: number, cl: cl, traffic: p.traffic, stock: stock, leaders: map[int32]*leader{}}
	e.freed.L = &e.mu
	for range p.spec.Client.Producer.MaxInFlight * len(p.spec.Leaders.Current().Brokers) {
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
		lanes.Go(func() {
			for to := e.load(l, s); to != nil; to = e.load(l, s) {
				l.deliver(s)
				e.stock.giveBack(l.parcels...)
				e.release(to)
				if e.spec.Client.Producer.Acks == client.AcksNone { // no error will ever tell of a new leader
					e.spec.Leaders.Refresh(s.running, e.cl, time.Second)
				}
			}
		})
	}
	lanes.Wait()
}

// load fills a lane with the batches that are due, for one leader. It returns nil when the load is over.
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
	if s.Load.Schedule.Paced() {
		pace.SleepUntil(s.running, s.Start.Add(next.due))
	}
	to, slots := e.reserve()
	if now = s.elapsed(); now < next.due || s.over(now) {
		e.stock.giveBack(next)
		e.release(to)
		return nil
	}
	l.parcels = l.parcels[:0]
	for room := e.spec.Client.Producer.MaxRequestSize - requestOverhead; ok; {
		next.slot = slots[to.cursor%len(slots)]
		to.cursor = to.cursor%len(slots) + 1
		l.parcels, room = append(l.parcels, next), room-len(next.Bytes)-partitionOverhead
		s.sent[e.number].Add(next.Records)
		if ok = len(l.parcels) < len(slots); ok {
			next, ok = e.stock.borrow(s, now, room)
		}
	}
	to.rounds += float64(len(l.parcels)) / float64(len(slots))
	slices.SortFunc(l.parcels, func(a, b parcel) int { return a.slot - b.slot })
	return to
}

// reserve takes a place at the leader whose partitions have had the least, among those with room.
// Partitions get equal shares while the brokers keep up, and a slow broker gets less, as with Java's partitioner.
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
			candidate.rounds = max(candidate.rounds, e.rounds-1) // one that was stalled is owed nothing
			if candidate.inFlight < e.spec.Client.Producer.MaxInFlight && (best == nil || candidate.rounds < best.rounds) {
				best, slots = candidate, leadership.Slots[id]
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

func (e *batchEngine) release(to *leader) {
	e.mu.Lock()
	to.inFlight--
	e.mu.Unlock()
	e.freed.Signal()
}
