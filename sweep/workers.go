package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/run/workers"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// ErrShareDone is what [Run], [RunOnce] and [FindLimit] return on a worker other than 0 that has done its share of every
// run. Only worker 0 has a result.
var ErrShareDone = errors.New("this worker has done its share, and worker 0 has the result")

// order is how worker 0 describes a run to the others, which have the same loads.
type order struct {
	Load    int // the index of a cell, among those of all experiments
	Brokers int // that the sweep began on; 0 before its first run

	// These are for a step of a search.
	Level  float64
	Length time.Duration
}

// errIncomplete is for a run that lacks a worker's result, although that worker is still there.
var errIncomplete = errors.New("a worker's result did not reach worker 0")

// share calls lead in a process that is alone or is worker 0, with a context in which the other workers take part in
// each run. Those others follow its orders, and return ErrShareDone. They learn the error that lead returns.
func share(ctx context.Context, runner *perf.Runner, loads []load, lead func(context.Context) error) error {
	first, _ := loads[0].resolve()
	if first == nil || first.configs[0].Workers == 1 {
		return lead(ctx) // It reports any mistake.
	}

	config := first.configs[0]
	if err := config.Load(); err != nil {
		return err
	}

	crew, err := run.Gather(ctx, config, agreementOn(loads), runner.Notify)
	if err != nil {
		return err
	}

	ctx = crew.Attach(ctx)
	if config.Worker == 0 {
		err = lead(ctx)
		crew.Disband(ctx, err)
		return err
	}

	err = follow(ctx, runner, crew, loads)
	crew.Disband(ctx, err)
	return cmp.Or(err, ErrShareDone)
}

// agreementOn returns what workers must have alike to share some loads.
func agreementOn(loads []load) map[string]string {
	var agreement run.Agreement
	for _, l := range loads {
		agreement.Add("runs", fmt.Sprint(l.runs))

		r, _ := l.resolve() // A cell that cannot exist on its cluster still has its settings.
		if r == nil {
			continue
		}

		for _, config := range r.configs {
			agreement.AddLoad(config)
			for _, e := range config.Expectations {
				agreement.Add("expect", config.Name+" "+e.Text)
			}
		}
		if l.mode == perf.ModeLimit {
			agreement.Add("confirm", r.effective["confirm"])
			agreement.Add("max-time", r.effective["max-time"])
		}
	}
	return agreement.Texts()
}

// follow does this worker's share of each run that worker 0 orders.
func follow(ctx context.Context, runner *perf.Runner, crew *run.Crew, loads []load) error {
	for number := 1; ; number++ {
		text, err := crew.Follow(ctx)
		if errors.Is(err, workers.ErrDismissed) {
			return nil
		}
		if err != nil {
			return err
		}

		own, err := obey(ctx, runner, loads, text)
		switch {
		case errors.Is(err, run.ErrCalledOff):
		case err != nil || ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err)
		case runner.Notify != nil:
			runner.Notify(fmt.Sprintf("Run %d: this worker's share was %s, at %s records/s.",
				number, units.Plural(own.Flow().Records, "record"), units.Figure(own.Flow().RecordsPerSec)))
		}
	}
}

// obey carries out one order, and returns this worker's share as one run.
func obey(ctx context.Context, runner *perf.Runner, loads []load, text json.RawMessage) (*perf.Result, error) {
	var o order
	if err := json.Unmarshal(text, &o); err != nil || o.Load < 0 || o.Load >= len(loads) {
		return nil, errors.New("worker 0's order is not for this scenario; do all workers have the same release of kperf?")
	}

	l := loads[o.Load].pinnedTo(o.Brokers)
	if l.mode != perf.ModeLimit {
		once, err := l.measure(ctx, runner)
		if once.Mix != nil {
			return once.Mix.Total(), err
		}
		return once.Run, err
	}

	s, err := l.search(ctx, runner)
	if err != nil {
		return nil, err
	}

	tried, err := s.run(o.Level, o.Length)
	return tried.whole, err
}

// give tells the other workers, if there are any, what the next run in ctx is.
func (o order) give(ctx context.Context) error {
	crew := run.CrewOf(ctx)
	if crew == nil {
		return nil
	}

	text, err := json.Marshal(o)
	crew.Lead(text)
	return cmp.Or(err, crew.Lost())
}

// checkWhole returns an error if a run lacked some worker's share, and so says nothing of its load.
func checkWhole(ctx context.Context, runs ...*perf.Result) error {
	crew := run.CrewOf(ctx)
	if crew == nil || ctx.Err() != nil {
		return nil
	}

	if err := crew.Lost(); err != nil {
		return err
	}
	for _, r := range runs {
		if len(r.Workers.Missing) > 0 {
			return fmt.Errorf("%w: that of worker %d", errIncomplete, r.Workers.Missing[0])
		}
	}
	return nil
}

// lostWorker reports whether an error means that the workers cannot go on together.
func lostWorker(err error) bool {
	_, lost := errors.AsType[*workers.LostError](err)
	return lost || errors.Is(err, errIncomplete)
}

// loads returns those of all cells, each at the index that its order has.
func (r *Result) loads() (loads []load) {
	for _, e := range r.Experiments {
		for _, cell := range e.Cells {
			loads = append(loads, cell.load)
		}
	}
	return loads
}

// checkWorkers refuses a cell that the workers of the first cell would not share.
func (p *preparer) checkWorkers(e *Experiment, c *settings.Config) {
	first := cmp.Or(p.first, c)
	p.first = first

	if c.Workers != first.Workers || c.Worker != first.Worker || c.RunID != first.RunID {
		where := first.Where("workers")
		if first.Workers == 1 {
			where = c.Where("workers")
		}
		p.problems.Add(where, "all experiments must have the same workers, and %s does not; rebalance can have none", e.Name)
	}
}

// withoutPlace leaves out the settings that only say where a process stood among the workers. So a sweep can be resumed
// under another run's id.
func withoutPlace(given perf.Settings) perf.Settings {
	given = maps.Clone(given)
	maps.DeleteFunc(given, func(name, _ string) bool {
		return slices.Contains([]string{"worker", "run-id", "worker-timeout"}, name)
	})
	return given
}
