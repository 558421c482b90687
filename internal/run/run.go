package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
)

const (
	// preparingAtOnce bounds the workloads that connect or create topics at the same time.
	preparingAtOnce = 32
	// joiningAtOnce is higher, because a new group spends most of its time waiting for its coordinator.
	joiningAtOnce = 256
)

// Env is what a run gets from its caller. Each function may be nil, except that workers need Summarize.
type Env struct {
	Keeper     *cluster.Keeper // holds a cluster that kperf starts
	Created    *Created        // may be nil
	Executable string          // the kperf binary for that cluster; "" for this process
	Notify     func(message string)
	Progress   func(Progress)
	OnEvent    func(Happened)
	// Summarize returns what a worker hands in to worker 0, for each workload.
	Summarize func(*Measured) ([]json.RawMessage, error)
}

func (e Env) notify(format string, args ...any) { e.say(fmt.Sprintf(format, args...)) }

func (e Env) say(message string) {
	if e.Notify != nil {
		e.Notify(message)
	}
}

// run is one Spec under way.
type run struct {
	Spec
	env       Env
	own       *cluster.Held // nil for a cluster that is reached by address
	workloads []*workload
	clock     *clock
	pingers   map[int32]*pinger // by broker
	watcher   *clusterWatcher
	timeline  timeline
	drill     drill
	scraper   *scraper // nil without --broker-metrics
	team      *team    // nil unless several workers share the run
	crew      *Crew    // nil unless they stay together for more runs

	// These are nil unless it has temporary topics on someone else's cluster.
	lease       *topics.Lease
	leaseClient *kgo.Client

	started      bool // every workload was ready, so load may have been sent
	began, ended moment
}

// Execute carries out a run. An error means that it could not start, and then no workload has been measured.
// If ctx ends later, the workloads drain briefly and the outcomes are partial.
func Execute(ctx context.Context, spec Spec, env Env) (*Measured, error) {
	r := &run{Spec: spec, env: env, crew: CrewOf(ctx)}
	r.timeline.run = r
	r.drill.run = r

	if err := r.ensureCluster(ctx); err != nil {
		return nil, err
	}

	for _, planned := range spec.Workloads {
		r.workloads = append(r.workloads, newWorkload(r, planned))
	}
	defer r.cleanUp(ctx)

	if err := r.carryOutWatched(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}

	measured := r.describe(ctx.Err() != nil)
	if r.team != nil {
		if err := r.team.finish(ctx, measured); err != nil {
			return nil, err
		}
	}
	return measured, nil
}

// carryOutWatched ends a crew's run early if a worker is lost, as an interrupt would.
func (r *run) carryOutWatched(ctx context.Context) error {
	if r.crew == nil {
		return r.carryOut(ctx)
	}

	r.team = &team{run: r, link: r.crew.link}
	watched, stop := r.crew.link.Watch(ctx)
	defer stop()

	err := r.carryOut(watched)
	if err == nil || watched.Err() == nil {
		return err
	}

	r.team.owesEnd = r.team.owesEnd || r.follows()
	return cmp.Or(r.crew.Lost(), ErrCalledOff)
}

// mixed reports whether the workloads are those of a mix, even of one.
func (r *run) mixed() bool { return r.Workloads[0].Name != "" }

// carryOut takes the workloads through their phases, while the clock drives the probes.
func (r *run) carryOut(ctx context.Context) error {
	running, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	// halted returns why the run itself stopped, as against being interrupted.
	halted := func() error {
		if ctx.Err() != nil {
			return nil
		}
		return context.Cause(running)
	}

	defer r.drill.release(ctx)

	r.clock = startClock(running)
	defer r.clock.stop()
	r.clock.plugIn(&recording{run: r})
	if r.own != nil {
		r.clock.plugIn(guard{cluster: r.own, halt: halt})
	}

	err := r.prepare(running)
	if err == nil {
		err = r.perform(running, halted)
	}
	if r.ended.at.IsZero() {
		r.ended = r.now()
	}

	if err != nil {
		return r.explainRefusal(cmp.Or(halted(), err))
	}
	return nil
}

// prepare does all that comes before the clock starts.
func (r *run) prepare(ctx context.Context) error {
	if err := r.each(ctx, preparingAtOnce, (*workload).connect); err != nil {
		return err
	}
	if err := r.checkConnections(); err != nil {
		return err
	}
	if err := r.joinTeam(ctx); err != nil {
		return err
	}
	if err := r.prepareTopics(ctx); err != nil {
		return err
	}
	if err := r.callCrew(ctx); err != nil {
		return err
	}
	if err := r.drill.stand(ctx); err != nil {
		return err
	}

	// Every workload notes where its topics end before any of them writes.
	if err := r.each(ctx, preparingAtOnce, (*workload).open); err != nil {
		return err
	}
	if r.team != nil {
		r.team.claimGroups()
	}
	if err := r.each(ctx, preparingAtOnce, (*workload).fill); err != nil {
		return err
	}
	for _, w := range r.workloads {
		w.recorder.forgetFill()
	}

	if err := r.each(ctx, joiningAtOnce, (*workload).join); err != nil {
		return err
	}

	r.startWatching(ctx)
	if r.team != nil {
		return r.team.start(ctx)
	}
	return nil
}

// each takes all workloads through a step of the preparation. The first error ends the step for all.
func (r *run) each(ctx context.Context, atOnce int, step func(*workload, context.Context) error) error {
	steps, ctx := errgroup.WithContext(ctx)
	steps.SetLimit(atOnce)

	for _, w := range r.workloads {
		steps.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}

			err := step(w, ctx)
			if err != nil && r.mixed() && !problem.Is(err) { // A problem names its line.
				return fmt.Errorf("workload %s cannot start: %w", w.Name, err)
			}
			return err
		})
	}
	return steps.Wait()
}

// perform warms the workloads up, and begins the measurement when the last of them has drained its warm-up.
func (r *run) perform(ctx context.Context, halted func() error) error {
	r.started = true
	for _, trimmer := range r.trimmers() {
		r.clock.plugIn(trimmer)
	}
	r.startScraping()

	r.clock.set()
	err := r.together(func(w *workload) error { return w.warmUp(ctx) })
	if err != nil {
		return err
	}

	// Warm-ups drain at different times. Measurements that began apart would add up to less than the rate.
	if r.crew != nil {
		if err := r.team.meet(ctx); err != nil {
			return err
		}
	}

	measuring, callOff := context.WithCancel(ctx)
	defer callOff()
	if r.failedToWarmUp() && r.mixed() {
		callOff()
	}

	r.began = r.now()
	r.clock.set()
	r.timeline.beginMeasuring(r.began.at)

	var script sync.WaitGroup
	script.Go(func() { r.play(measuring) })
	script.Go(func() { r.drill.play(ctx, measuring) })

	err = r.together(func(w *workload) error { return w.measure(measuring, halted) })
	callOff()
	r.ended = r.now() // A command may outlast the load.
	script.Wait()
	return err
}

// together runs a step for all workloads at once. In a mix an error is the failure of one workload, and the rest go on.
func (r *run) together(step func(*workload) error) error {
	var steps errgroup.Group
	for _, w := range r.workloads {
		steps.Go(func() error {
			err := step(w)
			if err != nil && r.mixed() {
				w.fail("It could not go on: %v.", err)
				return nil
			}
			return err
		})
	}
	return steps.Wait()
}

// failedToWarmUp reports whether a workload has failed already. Without its load, the others' figures would mislead,
// so they fail with it.
func (r *run) failedToWarmUp() bool {
	culprit := slices.IndexFunc(r.workloads, (*workload).failed)
	if culprit < 0 {
		return false
	}

	for _, w := range r.workloads {
		w.fail("It was not measured, because %s failed in the warm-up.", r.workloads[culprit].Name)
	}
	return true
}

func (r *run) describe(interrupted bool) *Measured {
	if r.own != nil {
		r.warnIfCold()
	}

	measured := &Measured{Usage: r.usage(r.began, r.ended), Interrupted: interrupted}
	for _, w := range r.workloads {
		w.recorder.stop()
		w.outcome.Usage = r.usage(w.recorder.window())
		w.outcome.Series = w.recorder.points()
		measured.Outcomes = append(measured.Outcomes, &w.outcome)
	}

	r.timeline.describe(measured)
	for _, w := range r.workloads {
		w.outcome.Watched = w.watched()
	}

	r.describeScraping()
	r.drill.describe()
	return measured
}
