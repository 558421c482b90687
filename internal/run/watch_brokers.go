package run

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/vitals"
	"github.com/kperf/kperf/internal/run/disruption"
)

const (
	pingEvery = 500 * time.Millisecond
	// A silence is an outage if it lasts this long, and that many times what the broker usually takes under the load.
	leastOutage, outageFactor = 1200 * time.Millisecond, 10
	// These bound what a pinger keeps, however long the run is.
	mostPings, mostSilences = 120, 1000
)

// WatchedBroker is how one broker answered requests that need no work.
type WatchedBroker struct {
	ID        int32
	RoundTrip time.Duration // before the load; 0 if it did not answer
	Loaded    time.Duration // the median under the load; 0 if there were too few
	Down      time.Duration // in outages
	DownAt    time.Duration // when the first began, from the start of the measurement

	Versions *kmsg.ApiVersionsResponse // its answer before the load, or nil
}

// pinger is the probe that notices when a broker stops answering, whether it is dead, frozen or cut off.
type pinger struct {
	client   *kgo.Client
	broker   int32
	idle     time.Duration
	versions *kmsg.ApiVersionsResponse

	sent   time.Time
	answer chan pong // nil unless a ping is under way

	mu      sync.Mutex
	silent  silence // the present one; zero while the broker answers
	latest  []time.Duration
	outages []silence
}

type pong struct {
	took time.Duration
	err  error
}

// silence counts its length in ticks, so that a time in which kperf itself stood still is not held against a broker.
type silence struct {
	from, to time.Time // to is zero while it lasts
	length   time.Duration
}

// startPinging gives each broker one pinger, with the credentials of the first workload that uses it.
func (r *run) startPinging(ctx context.Context) {
	r.pingers = map[int32]*pinger{}
	for _, w := range r.workloads {
		for _, id := range brokersIn(w.placement) {
			if r.pingers[id] == nil {
				r.pingers[id] = &pinger{client: w.admin, broker: id}
			}
		}
	}

	var measuring sync.WaitGroup
	for _, p := range r.pingers {
		measuring.Go(func() {
			p.idle, p.versions = vitals.RoundTrip(ctx, p.client, p.broker)
			p.sent = time.Now()
			r.clock.plugIn(p)
		})
	}
	measuring.Wait()
}

func (p *pinger) sample(ctx context.Context, _ time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()

	select {
	case answer := <-p.answer:
		p.answer = nil
		if answer.err == nil {
			p.heard(answer.took)
		}
	default:
	}

	waiting := !p.silent.from.IsZero()
	if waiting {
		p.silent.length += tickLength
	}
	if p.answer == nil && (waiting || time.Since(p.sent) >= pingEvery) {
		p.ping(ctx)
	}
}

func (p *pinger) ping(ctx context.Context) {
	p.sent = time.Now()
	if p.silent.from.IsZero() {
		p.silent.from = p.sent
	}

	answer := make(chan pong, 1)
	p.answer = answer
	go func() {
		took, err := vitals.TimePing(ctx, p.client, p.broker)
		answer <- pong{took, err}
	}()
}

func (p *pinger) heard(took time.Duration) {
	if p.silent.length >= leastOutage && len(p.outages) < mostSilences {
		p.silent.to = time.Now()
		p.outages = append(p.outages, p.silent)
	}
	p.silent = silence{}

	p.latest = append(p.latest, took)
	p.latest = p.latest[max(0, len(p.latest)-mostPings):]
}

// loaded returns the median of the latest pings, or 0 if there are too few.
func (p *pinger) loaded() time.Duration {
	const leastPings = 4
	if len(p.latest) < leastPings {
		return 0
	}

	sorted := slices.Sorted(slices.Values(p.latest))
	return sorted[(len(sorted)-1)/2]
}

// longSilences returns those that count as outages, by what the broker's answers have taken so far.
func (p *pinger) longSilences() []silence {
	least := max(leastOutage, outageFactor*max(p.idle, p.loaded()))
	return slices.DeleteFunc(append(slices.Clone(p.outages), p.silent), func(s silence) bool { return s.length < least })
}

func (p *pinger) silences() (silences []disruption.Silence) {
	p.mu.Lock()
	defer p.mu.Unlock()

	for _, s := range p.longSilences() {
		silences = append(silences, disruption.Silence{Broker: p.broker, From: s.from, To: s.to})
	}
	return silences
}

// describe counts the outages between two times. It is for after the clock has stopped.
func (p *pinger) describe(from, to time.Time) WatchedBroker {
	broker := WatchedBroker{ID: p.broker, RoundTrip: p.idle, Loaded: p.loaded(), Versions: p.versions}

	for _, s := range p.longSilences() {
		begins := max(0, s.from.Sub(from))
		ends := min(s.from.Add(s.length).Sub(from), to.Sub(from))
		if ends <= begins {
			continue
		}

		if broker.Down == 0 {
			broker.DownAt = begins
		}
		broker.Down += ends - begins
	}
	return broker
}
