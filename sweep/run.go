package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// Options adjust a sweep. The zero value is ready to use.
type Options struct {
	Goal   Goal    // throughput if empty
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
	if result.Goal = cmp.Or(options.Goal, BestThroughput); result.Goal.figure() == nil {
		return nil, fmt.Errorf("unknown goal %q", options.Goal)
	}
	s := sweeper{runner: runner, options: options, result: result}
	for i := range result.Experiments {
		result.Experiments[i].analyze(result.Goal)
	}
	for i := range result.Experiments {
		e := &result.Experiments[i]
		for _, cell := range e.order() {
			if err := s.runOnce(ctx, e, cell); err != nil {
				return result, err
			}
			if result.Interrupted {
				return result, nil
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

func (s *sweeper) runOnce(ctx context.Context, e *ExperimentResult, cell *Cell) error {
	if cell.Skipped != "" {
		return nil
	}
	if s.options.Before != nil {
		s.options.Before(e, cell, s.result.Count())
	}
	run, limit, err := s.measure(ctx, perf.Workload{Mode: e.Mode, Settings: withFreshGroup(cell.given.Texts()), Expect: e.Expect})
	_, unreachable := errors.AsType[client.ConnectError](err)
	impossible, skip := errors.AsType[settings.ImpossibleError](err)
	switch {
	case ctx.Err() != nil: // a cut-off run would skew its cell
		s.result.Interrupted = true
		return nil
	case skip:
		cell.Skipped = impossible.List[0].Message
		s.impossible = problem.New(cell.given["replication-factor"].Where, "%s", cell.Skipped)
		return nil
	case !s.reached && (unreachable || problem.Is(err)):
		return err
	case err != nil:
		run = &perf.Result{Kind: "run", Version: 1, Mode: e.Mode, Settings: cell.Settings, Warnings: []perf.Warning{}, Failure: err.Error()}
	}
	if s.reached, cell.Runs = true, append(cell.Runs, run); limit != nil {
		cell.Limits = append(cell.Limits, limit)
	}
	if run.Cluster.ID != "" { // a remote cluster decides these
		cell.Settings["partitions"], cell.Settings["replication-factor"] = run.Settings["partitions"], run.Settings["replication-factor"]
	}
	cell.Summary = nil
	e.analyze(s.result.Goal)
	if s.options.After == nil {
		return nil
	}
	return s.options.After(s.result)
}

func (s *sweeper) measure(ctx context.Context, workload perf.Workload) (*perf.Result, *Limit, error) {
	if workload.Mode != perf.ModeLimit {
		run, err := s.runner.Run(ctx, workload)
		return run, nil, err
	}
	limit, err := FindLimit(ctx, s.runner, workload)
	if err != nil {
		return nil, nil, err
	}
	if answer := limit.Answer(); answer != nil && limit.Confirmed {
		return answer, limit, nil
	}
	if last := limit.Steps[len(limit.Steps)-1]; limit.Answer() == nil && limit.Failure == "" && !last.Met() {
		return last, limit, nil // a miss, which is not a failure
	}
	return nil, limit, errors.New(cmp.Or(limit.Failure, limit.Conclusion))
}

// withFreshGroup makes a named group the prefix of a temporary one. Otherwise each run would start where the last one committed.
func withFreshGroup(given perf.Settings) perf.Settings {
	if group := given["group"]; group != "" {
		given = maps.Clone(given)
		given["group"] = group + "-" + topics.Name("", false)
	}
	return given
}
