package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// Options adjust a sweep. The zero value is ready to use.
type Options struct {
	Goal   Goal    // If empty, it is p99 for mixes whose rates are set, and otherwise throughput.
	Resume *Result // an unfinished result of the same scenario, whose runs are kept
	// Before, if set, is called before each run.
	Before func(experiment *ExperimentResult, cell *Cell, counts Counts)
	// After, if set, is called after each run with the result so far. Its error ends the sweep.
	After func(*Result) error
}

// Run checks every cell and then runs them in shuffled rounds, so that a drift of the machine or the cluster
// does not pass for the effect of an axis. A run that fails is recorded, and the rest go on.
// If ctx ends, Run returns the whole runs so far.
func Run(ctx context.Context, runner *perf.Runner, scenario *Scenario, options Options) (*Result, error) {
	result, err := Prepare(scenario)
	if err == nil && options.Resume != nil {
		err = result.adopt(options.Resume)
	}
	if err != nil {
		return nil, err
	}

	result.Goal = cmp.Or(options.Goal, result.Goal)
	if result.Goal.figure() == nil {
		return nil, fmt.Errorf("unknown goal %q", options.Goal)
	}
	for i := range result.Experiments {
		result.Experiments[i].analyze(result.Goal)
	}

	s := sweeper{runner: runner, options: options, result: result}
	for i := range result.Experiments {
		e := &result.Experiments[i]
		for _, cell := range e.order() {
			if err := s.runCell(ctx, e, cell); err != nil || result.Interrupted {
				return result, err
			}
		}
	}

	if result.Count().Total == 0 {
		return nil, s.impossible
	}
	return result, nil
}

type sweeper struct {
	runner     *perf.Runner
	options    Options
	result     *Result
	reached    bool // some run has reached the cluster
	impossible error
}

// order lists a cell once for each run that it lacks. Cells that need one cluster stay together, to spare restarts.
func (e *ExperimentResult) order() (order []*Cell) {
	var clusters []string
	byCluster := map[string][]*Cell{}
	for i := range e.Cells {
		cell := &e.Cells[i]
		if byCluster[cell.cluster] == nil {
			clusters = append(clusters, cell.cluster)
		}
		byCluster[cell.cluster] = append(byCluster[cell.cluster], cell)
	}

	random := rand.New(rand.NewPCG(1, 1))
	for _, cluster := range clusters {
		for round := range e.Runs {
			for _, i := range random.Perm(len(byCluster[cluster])) {
				if cell := byCluster[cluster][i]; len(cell.Runs) <= round {
					order = append(order, cell)
				}
			}
		}
	}
	return order
}

func (s *sweeper) runCell(ctx context.Context, e *ExperimentResult, cell *Cell) error {
	if cell.Skipped != "" {
		return nil
	}
	if s.options.Before != nil {
		s.options.Before(e, cell, s.result.Count())
	}

	once, err := cell.load.run(ctx, s.runner)
	impossible, skip := errors.AsType[settings.ImpossibleError](err)
	switch {
	case ctx.Err() != nil: // A run that was cut off would skew its cell.
		s.result.Interrupted = true
		return nil
	case skip:
		cell.Skipped = impossible.List[0].Message
		s.impossible = impossible.List
		return nil
	case !s.reached && (errors.Is(err, perf.ErrUnreachable) || errors.Is(err, perf.ErrBadInput)):
		return err
	case err != nil:
		e.addFailure(cell, err.Error())
	default:
		e.add(cell, once)
	}

	s.reached = true
	cell.Summary = nil
	e.analyze(s.result.Goal)

	if s.options.After == nil {
		return nil
	}
	return s.options.After(s.result)
}

func (e *ExperimentResult) add(cell *Cell, once Once) {
	switch {
	case once.Limit != nil:
		e.addLimit(cell, once.Limit)
	case once.Mix != nil:
		cell.Mixes = append(cell.Mixes, once.Mix)
		cell.Runs = append(cell.Runs, focusOn(e.Focus, once.Mix))
	default:
		cell.Runs = append(cell.Runs, once.Run)
		if once.Run.Cluster.ID != "" {
			takeTopicShape(cell.Settings, once.Run)
		}
	}
}

// addLimit takes the step that confirmed a search or, if every rate missed an expectation, the last one.
// A miss is not a failure, and an answer that was not confirmed is.
func (e *ExperimentResult) addLimit(cell *Cell, limit *Limit) {
	cell.Limits = append(cell.Limits, limit)

	step := len(limit.Steps) - 1
	allMissed := limit.Answer() == nil && limit.Failure == "" && !limit.Steps[step].Met()
	if limit.Confirmed {
		step = slices.Index(limit.Steps, limit.Answer())
	} else if !allMissed {
		e.addFailure(cell, cmp.Or(limit.Failure, limit.Conclusion))
		return
	}

	if e.isMix() {
		e.add(cell, Once{Mix: limit.Mixes[step]})
	} else {
		e.add(cell, Once{Run: limit.Steps[step]})
	}
}

func (e *ExperimentResult) addFailure(cell *Cell, reason string) {
	failed := &perf.Result{Kind: "run", Version: 1, Mode: e.Mode, Settings: cell.Settings, Warnings: []perf.Warning{}, Failure: reason}
	cell.Runs = append(cell.Runs, failed)
}

// takeTopicShape copies the settings that a running cluster decides.
func takeTopicShape(into perf.Settings, run *perf.Result) {
	into["partitions"] = run.Settings["partitions"]
	into["replication-factor"] = run.Settings["replication-factor"]
}
