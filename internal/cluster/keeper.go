package cluster

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/units"
)

// CompilingCores is the CPU of the JIT compilers above which brokers count as cold. Warm ones use under 0.1 cores.
const CompilingCores = 0.25

// Keeper starts a cluster when a run needs one, and keeps it for the next run that needs the same.
// The zero value holds none.
type Keeper struct{ held *Held }

// Held is a cluster that a Keeper started.
type Held struct {
	*Running
	InProcess bool
	Compilers kafka.Compilers
	Cold      bool // it was still getting faster when the warm-up ended, or there was none

	spec Spec
}

// Order asks a Keeper for a cluster.
type Order struct {
	Spec       Spec
	Executable string // the kperf binary that holds the cluster; "" for this process
	Notify     func(format string, args ...any)
	Idle       []int32 // brokers that the run takes down before it begins, and that need no warming

	// New JVMs are warmed with Exercise, for at most WarmAtMost. It loads brokers for about a time, and returns their rate.
	WarmAtMost time.Duration
	Exercise   func(ctx context.Context, addresses []string, each time.Duration) (float64, error)
}

// Ensure returns the cluster that is held if it fits the order and is alive, and otherwise replaces it.
// It first mends what a drill did to that cluster, so that no run inherits the faults of the one before.
func (k *Keeper) Ensure(ctx context.Context, order Order) (held *Held, err error) {
	order.Spec.Relayed = order.Spec.Linked() // Links that are there in any case make no other cluster.
	kept := k.held != nil && reflect.DeepEqual(k.held.spec, order.Spec) && k.held.Alive() && order.mend(ctx, k.held)
	if !kept {
		k.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}

		k.held, err = order.start(ctx)
		if err != nil {
			return nil, err
		}
	}

	held = k.held
	if order.Spec.Kind == Kafka && (!kept || held.damage.takeRestarted(order.Idle)) {
		held.Compilers = kafka.FindCompilers(held.Dir)
		held.Cold, err = order.warm(ctx, held)
		if err != nil {
			k.Close()
			return nil, fmt.Errorf("warming the new brokers: %w", err)
		}
	}
	return held, nil
}

// Close stops the cluster that is held, if any, and removes its data.
func (k *Keeper) Close() {
	if k.held != nil {
		k.held.Stop()
		k.held = nil
	}
}

// Alive reports whether the process that holds the cluster is still there.
func (h *Held) Alive() bool {
	select {
	case <-h.Exited:
		return false
	default:
		return true
	}
}

func (o Order) start(ctx context.Context) (*Held, error) {
	brokers := units.Plural(o.Spec.Brokers, "broker")
	if o.Spec.Kind == Kafka {
		o.Notify("Starting Apache Kafka with %s.", brokers)
	} else {
		o.Notify("No broker address given: starting the embedded cluster with %s.", brokers)
	}

	held := &Held{spec: o.Spec, InProcess: o.Executable == ""}
	var err error
	if held.InProcess {
		held.Running, err = Start(ctx, o.Spec)
	} else {
		held.Running, err = StartChild(ctx, o.Executable, o.Spec)
	}
	if err != nil {
		return nil, err
	}
	return held, nil
}

// mend reports whether a cluster is whole, or could be made so.
func (o Order) mend(ctx context.Context, held *Held) bool {
	if len(held.damage.touched()) == 0 {
		return true
	}

	o.Notify("Mending the cluster after the last run's faults.")
	err := held.mend(ctx)
	if err != nil && ctx.Err() == nil {
		o.Notify("The cluster could not be mended, so a new one takes its place: %v", err)
	}
	return err == nil
}

// warm loads new JVMs until their rate stops rising and their compilers rest: a cold broker can be twenty times slower
// than a warm one. The rate alone would not do, because on few cores it can stand still for a minute.
func (o Order) warm(ctx context.Context, held *Held) (cold bool, err error) {
	const rise = 1.05
	if o.WarmAtMost == 0 {
		return true, nil
	}

	// Behind slow links the rate stands still because they are full, and the JVMs have no second compiler to wait for.
	flatRounds, each := 6, 2*time.Second
	if o.Spec.Link.Slow() {
		flatRounds, each = 1, time.Second
	}
	o.Notify("Warming the new JVMs until they stop getting faster, for at most %v (--cluster-warmup).", o.WarmAtMost)

	began := time.Now()
	best := 0.0
	flat := 0
	compiling := true
	for flat < flatRounds || compiling {
		if time.Since(began) >= o.WarmAtMost {
			return true, nil
		}

		roundBegan := time.Now()
		usedBefore := held.Compilers.CPU()
		rate, err := o.Exercise(ctx, held.Addresses, min(each, o.WarmAtMost))
		if err != nil {
			return true, err
		}

		flat++
		if rate > rise*best {
			flat = 0
		}
		best = max(best, rate)

		used := held.Compilers.CPU() - usedBefore
		compiling = used.Seconds() > CompilingCores/2*time.Since(roundBegan).Seconds()
	}
	return false, nil
}
