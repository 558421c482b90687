package sweep

import (
	"cmp"
	"context"
	"errors"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/perf"
)

// Once is the result of an experiment that ran one time. Exactly one field is set.
type Once struct {
	Run   *perf.Result    // of one workload
	Mix   *perf.MixResult // of an experiment with workloads
	Limit *Limit          // of the mode limit, with or without workloads
}

// CheckOnce returns every mistake that would keep the scenario's experiments from running one time each, or nil.
// It connects to no broker.
func CheckOnce(scenario *Scenario) error {
	_, err := prepareOnce(scenario)
	return err
}

func prepareOnce(scenario *Scenario) (*Result, error) {
	var problems problem.List
	for _, e := range scenario.Experiments {
		if len(e.Vary) > 0 {
			problems.Add(e.where(e.Vary[0].Name, ""), "the scenario varies %s, so it is a sweep; use `kperf sweep`", e.Vary[0].Name)
			return nil, problems
		}
	}
	return Prepare(scenario)
}

// RunOnce runs an experiment that has no axes, as [Run] would run its only cell. In the mode limit, it searches for
// how many times the rates of the workloads hold. If ctx ends, it returns what has been measured so far.
func RunOnce(ctx context.Context, runner *perf.Runner, experiment Experiment) (Once, error) {
	scenario := &Scenario{Name: experiment.Name, Experiments: []Experiment{experiment}}
	prepared, err := prepareOnce(scenario)
	if err != nil {
		return Once{}, err
	}
	if err := checkCommands(runner, scenario); err != nil {
		return Once{}, err
	}
	return prepared.Experiments[0].Cells[0].load.runShared(ctx, runner)
}

// runShared runs a load that is all there is to do, on whichever worker this process is.
func (l load) runShared(ctx context.Context, runner *perf.Runner) (once Once, err error) {
	l.runs = 1

	ending := share(ctx, runner, []load{l}, func(ctx context.Context) error {
		once, err = l.run(ctx, runner)
		return cmp.Or(err, once.ending())
	})
	if once == (Once{}) {
		return once, ending
	}
	return once, err
}

// ending returns the failure of a run, or what ended a search early, for the other workers to hear.
func (o Once) ending() error {
	var failure string
	switch {
	case o.Run != nil:
		failure = o.Run.Failure
	case o.Mix != nil:
		failure = o.Mix.Failure
	case o.Limit != nil:
		failure = o.Limit.Failure
	}

	if failure == "" {
		return nil
	}
	return errors.New(failure)
}
