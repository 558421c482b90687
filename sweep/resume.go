package sweep

import (
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/problem"
)

// adopt takes over the runs of an earlier result. It refuses one whose cells it could not all keep.
func (r *Result) adopt(earlier *Result) error {
	for _, old := range earlier.Experiments {
		i := slices.IndexFunc(r.Experiments, func(e ExperimentResult) bool { return e.Name == old.Name })
		if i < 0 {
			return problem.New("--resume", "the result has an experiment %q, and the scenario does not", old.Name)
		}
		e := &r.Experiments[i]
		if old.Mode != e.Mode || !maps.Equal(old.Settings, e.Settings) || !slices.Equal(old.Expect, e.Expect) {
			return problem.New("--resume",
				"the mode, settings or expectations of %q have changed, so its runs cannot be mixed with new ones", old.Name)
		}
		cells := map[string]*Cell{}
		for j := range e.Cells {
			cells[e.Label(&e.Cells[j])] = &e.Cells[j]
		}
		for _, saved := range old.Cells {
			cell := cells[old.Label(&saved)]
			if len(saved.Runs) == 0 {
				continue
			}
			if cell == nil || differences(saved.Settings, cell.Settings, "partitions", "replication-factor") != nil {
				return problem.New("--resume", "the cell %q of %q has changed or gone, so its runs cannot be kept", old.Label(&saved),
					old.Name)
			}
			cell.Settings, cell.Runs, cell.Limits = saved.Settings, saved.Runs, saved.Limits
		}
	}
	return nil
}
