package sweep

import (
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/perf"
)

// checkCommands refuses at once the commands that the runner would refuse only when their experiment's turn came.
func checkCommands(runner *perf.Runner, scenario *Scenario) error {
	if runner.AllowCommands {
		return nil
	}

	var problems problem.List
	p := preparer{scenario: scenario} // Prepare reports the other mistakes.
	for _, e := range scenario.Experiments {
		if e.Mode != perf.ModeLimit { // A search leaves commands out.
			problems.Merge("", draftOf(p.baseLoad(&e).alone()).RefuseCommands())
		}
	}
	return problems.Err()
}
