package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// Options adjust a sweep. The zero value is ready to use.
type Options struct {
	Goal Goal // If empty, it is p99 for mixes whose rates are set, and otherwise throughput.
	// Resume is an unfinished result of the same scenario. Its good runs are kept, and its failed ones are made again.
	Resume *Result
	// Before, if set, is called before each run.
	Before func(experiment *ExperimentResult, cell *Cell, counts Counts)
	// After, if set, is called after each run with the result so far. Its error ends the sweep.
	// That takes an analysis of the whole result each time, so use Checkpoint to save a sweep of many short runs.
	After func(*Result) error
	// Checkpoint, if set, is called like After, but leaves out runs that end within 5 ms of its last call for each run
	// that the result holds. So its share of the sweep's time does not grow. The last runs are in what Run returns.
	Checkpoint func(*Result) error
}

// Run checks every cell and then runs them in shuffled rounds, so that a drift of the machine or the cluster
// does not pass for the effect of an axis. A run that fails is recorded, and the rest go on.
//
// If the cluster stops answering, or no longer has the brokers of the first run, Run waits two minutes for it. It then
// returns an error, together with the result so far. If ctx ends, it returns the whole runs so far.
// The loss of a worker ends the sweep at once, with an error and the result so far.
func Run(ctx context.Context, runner *perf.Runner, scenario *Scenario, options Options) (*Result, error) {
	if err := checkCommands(runner, scenario); err != nil {
		return nil, err
	}

	s := sweeper{options: options, notify: runner.Notify}
	if err := s.prepare(scenario); err != nil {
		return nil, err
	}

	s.result.inherit(options.Resume, runner.Labels)

	var result *Result
	err := share(ctx, runner, s.result.loads(), func(ctx context.Context) (err error) {
		s.measure = func(l load) (Once, error) {
			once, err := l.run(ctx, runner)
			if err != nil {
				return Once{}, err
			}
			return once, checkWhole(ctx, once.parts()...)
		}

		result, err = s.sweep(ctx)
		return err
	})
	return result, err
}

type sweeper struct {
	options Options
	measure func(load) (Once, error)
	notify  func(string) // may be nil

	result     *Result
	counts     Counts
	baseline   baseline
	reached    bool            // Some run has reached the cluster.
	routes     map[string]bool // those that have served a run, in a resumed result too
	impossible error

	analyzed     int       // the runs that the result's analysis covers
	saved        int       // the runs that the last checkpoint held
	checkpointed time.Time // when it ended
	unsaved      error     // of the checkpoint before a wait
}

// sweep makes the runs that a prepared result lacks.
func (s *sweeper) sweep(ctx context.Context) (*Result, error) {
	err := s.runAll(ctx)
	if err == nil && s.counts.Total == 0 {
		return nil, s.impossible
	}

	s.analyze()
	return s.result, err
}

func (s *sweeper) prepare(scenario *Scenario) (err error) {
	s.baseline = newBaseline()
	s.result, err = Prepare(scenario)
	if err == nil && s.options.Resume != nil {
		err = s.result.adopt(s.options.Resume, s.baseline)
	}
	if err != nil {
		return err
	}

	s.result.Goal = cmp.Or(s.options.Goal, s.result.Goal)
	if s.result.Goal.figure() == nil {
		return fmt.Errorf("unknown goal %q", s.options.Goal)
	}

	s.routes = s.result.routes()
	s.result.analyze()
	s.counts = s.result.Count()
	s.analyzed = s.counts.Done
	s.saved = s.counts.Done
	return nil
}

func (s *sweeper) runAll(ctx context.Context) error {
	for i := range s.result.Experiments {
		e := &s.result.Experiments[i]
		for _, cell := range e.order() {
			if err := s.runCell(ctx, e, cell); err != nil || s.result.Interrupted {
				return err
			}
		}
	}
	return nil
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
		s.options.Before(e, cell, s.counts)
	}

	once, err := s.measurePatiently(ctx, cell)
	impossible, skip := errors.AsType[settings.ImpossibleError](err)
	var stop error
	switch {
	case s.unsaved != nil:
		return s.unsaved
	case ctx.Err() != nil: // A run that was cut off would skew its cell.
		s.result.Interrupted = true
		return nil
	case skip:
		cell.Skipped = impossible.List[0].Message
		s.impossible = impossible.List
		s.counts.Total -= max(e.Runs, len(cell.Runs))
		return nil
	case topics.ShapeRefused(err) && len(cell.Runs) == 0:
		cell.Skipped = err.Error()
		s.impossible = err
		s.counts.Total -= e.Runs
		return nil
	case s.cannotStart(cell, err):
		return err
	case lostWorker(err):
		e.addFailure(cell, err.Error())
		stop = fmt.Errorf("the sweep stopped: %w; go on with --resume on worker 0", err)
	case s.isOutage(cell, err):
		e.addFailure(cell, err.Error())
		stop = fmt.Errorf("the sweep stopped: %w; when the cluster is as it was, go on with --resume", err)
	case err != nil:
		e.addFailure(cell, err.Error())
	default:
		s.result.absorb(once)
		e.add(cell, once)
		s.routes[cell.route()] = true
	}

	s.reached = true
	s.counts.add(cell.Runs[len(cell.Runs)-1])
	return errors.Join(stop, s.tell(e))
}
