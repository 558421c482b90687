package sweep

import (
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/perf"
)

// adopt takes over the runs of an earlier result. It refuses one whose cells it could not all keep.
func (r *Result) adopt(earlier *Result) error {
	for _, old := range earlier.Experiments {
		i := slices.IndexFunc(r.Experiments, func(e ExperimentResult) bool { return e.Name == old.Name })
		if i < 0 {
			return problem.New("--resume", "the result has an experiment %q, and the scenario does not", old.Name)
		}

		if err := r.Experiments[i].adopt(&old); err != nil {
			return err
		}
	}
	return nil
}

func (e *ExperimentResult) adopt(old *ExperimentResult) error {
	same := sameWorkload(
		perf.Workload{Mode: old.Mode, Settings: old.Settings, Expect: old.Expect},
		perf.Workload{Mode: e.Mode, Settings: e.Settings, Expect: e.Expect})
	if !same || !slices.EqualFunc(old.Workloads, e.Workloads, sameWorkload) {
		return problem.New("--resume",
			"the mode, settings or expectations of %q have changed, so its runs cannot be mixed with new ones", old.Name)
	}

	cells := map[string]*Cell{}
	for i := range e.Cells {
		cells[e.Label(&e.Cells[i])] = &e.Cells[i]
	}

	for _, saved := range old.Cells {
		if len(saved.Runs) == 0 {
			continue
		}

		label := old.Label(&saved)
		cell := cells[label]
		if cell == nil || differences(saved.Settings, cell.Settings, "partitions", "replication-factor") != nil {
			return problem.New("--resume", "the cell %q of %q has changed or gone, so its runs cannot be kept", label, old.Name)
		}

		cell.Settings = saved.Settings
		cell.Runs = saved.Runs
		cell.Mixes = saved.Mixes
		cell.Limits = saved.Limits
	}
	return nil
}

func sameWorkload(a, b perf.Workload) bool {
	return a.Name == b.Name && a.Mode == b.Mode && maps.Equal(a.Settings, b.Settings) && slices.Equal(a.Expect, b.Expect)
}
