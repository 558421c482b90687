package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/wait"
)

// mendTimeout is how long mending may take before a new cluster is the better way.
const mendTimeout = 2 * time.Minute

// harm is what requests may have left wrong with one broker.
type harm struct{ down, paused, slowed bool }

// damage is the record of what requests have done to a cluster. The zero value is that of an untouched one.
type damage struct {
	mu        sync.Mutex
	brokers   map[int32]harm // every broker that was touched since the last mending
	restarted []int32        // since they were last warmed
}

// note records a request. One that failed may have done its harm all the same, and has undone none.
func (d *damage) note(request Request, succeeded bool) {
	d.mu.Lock()
	defer d.mu.Unlock()

	h := d.brokers[request.Broker]
	switch request.Operation {
	case StopBroker, KillBroker:
		h.down, h.paused = true, false
	case StartBroker:
		h.down = !succeeded
		d.restarted = append(d.restarted, request.Broker)
	case PauseBroker:
		h.paused = true
	case ResumeBroker:
		h.paused = h.paused && !succeeded
	case SlowLink:
		h.slowed = true
	case RestoreLink:
		h.slowed = h.slowed && !succeeded
	case electPreferred: // It harms no broker.
	}

	if d.brokers == nil {
		d.brokers = map[int32]harm{}
	}
	d.brokers[request.Broker] = h
}

func (d *damage) touched() map[int32]harm {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.brokers)
}

// Lingering returns the requests that would resume the brokers that are paused, and restore the links that are slow.
func (r *Running) Lingering() (undoing []Request) {
	for broker, done := range r.damage.touched() {
		if done.paused {
			undoing = append(undoing, Request{Operation: ResumeBroker, Broker: broker})
		}
		if done.slowed {
			undoing = append(undoing, Request{Operation: RestoreLink, Broker: broker})
		}
	}
	return undoing
}

func (d *damage) mended() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.brokers = nil
}

// takeRestarted reports whether any broker but the idle ones has been restarted, and if so forgets all restarts.
func (d *damage) takeRestarted(idle []int32) bool {
	d.mu.Lock()
	defer d.mu.Unlock()

	found := slices.ContainsFunc(d.restarted, func(broker int32) bool { return !slices.Contains(idle, broker) })
	if found {
		d.restarted = nil
	}
	return found
}

// mend makes a drilled cluster what it was at its start: every broker serves, every ISR is whole, and each partition is
// led by its first replica.
func (h *Held) mend(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, mendTimeout)
	defer cancel()

	var healing errgroup.Group
	for broker, done := range h.damage.touched() {
		healing.Go(func() error { return h.heal(ctx, broker, done) })
	}
	if err := healing.Wait(); err != nil {
		return err
	}

	if err := h.awaitWhole(ctx); err != nil {
		return err
	}
	h.damage.mended()
	return nil
}

func (h *Held) heal(ctx context.Context, broker int32, done harm) error {
	var steps []Operation
	if done.slowed {
		steps = append(steps, RestoreLink)
	}

	switch {
	case done.down:
		// A stop or a start that was cut short may still be under way. If none is, there is nothing to kill.
		_ = h.Do(ctx, Request{Operation: KillBroker, Broker: broker})
		steps = append(steps, StartBroker)
	case done.paused:
		steps = append(steps, ResumeBroker)
	}

	for _, step := range steps {
		if err := h.Do(ctx, Request{Operation: step, Broker: broker}); err != nil {
			return err
		}
	}
	return nil
}

// awaitWhole returns when every broker sees nothing amiss. Each is asked, because one that has just returned knows old news.
func (h *Held) awaitWhole(ctx context.Context) error {
	cl, err := kgo.NewClient(kgo.SeedBrokers(h.Addresses...), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer cl.Close()

	for {
		amiss := h.inspect(ctx, cl)
		if amiss == nil {
			return nil
		}
		if !h.Alive() {
			return errChildEnded
		}
		if !wait.For(ctx, 100*time.Millisecond) {
			return amiss
		}
	}
}

// inspect returns the first thing that is amiss. Once every replica is in sync, it asks for an election.
func (h *Held) inspect(ctx context.Context, cl *kgo.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()

	var misled error
	for _, seed := range cl.SeedBrokers() {
		metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, seed)
		if err != nil {
			return err
		}
		if len(metadata.Brokers) < h.spec.Brokers {
			return fmt.Errorf("only %d of %d brokers are in the cluster", len(metadata.Brokers), h.spec.Brokers)
		}

		for _, topic := range metadata.Topics {
			for _, p := range topic.Partitions {
				if len(p.ISR) < len(p.Replicas) {
					return fmt.Errorf("a replica of %s is out of sync", *topic.Topic)
				}
				if len(p.Replicas) > 0 && p.Leader != p.Replicas[0] {
					misled = fmt.Errorf("a partition of %s lacks its preferred leader", *topic.Topic)
				}
			}
		}
	}

	// The embedded cluster's coordinators may have moved even if no leader has.
	return cmp.Or(h.carryOut(ctx, Request{Operation: electPreferred}), misled)
}
