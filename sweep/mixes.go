package sweep

import (
	"slices"

	"github.com/kperf/kperf/internal/fair"
	"github.com/kperf/kperf/perf"
)

// focusOn returns a mix as one run: the figures of one workload, or with no name of all together.
// The outcome is that of the whole mix, so that a cell cannot be the best at the cost of another workload.
func focusOn(workload string, mix *perf.MixResult) *perf.Result {
	total := mix.Total()
	if workload == "" {
		return total
	}

	run := *mix.Run(workload)
	run.Expectations = total.Expectations
	run.Warnings = total.Warnings
	run.Interrupted = total.Interrupted
	run.Failure = total.Failure
	return &run
}

// of returns the cell as if only the named workload had run in it.
func (c *Cell) of(workload string) *Cell {
	alone := &Cell{Settings: c.Settings, Runs: fair.RunsOf(workload, c.Mixes), cluster: c.cluster}

	i := slices.IndexFunc(c.Workloads, func(w WorkloadSummary) bool { return w.Name == workload })
	if i >= 0 {
		alone.Summary = c.Workloads[i].Summary
	}
	return alone
}

// workloadNames returns the names in the cell's mixes, in the order of the scenario.
func (c *Cell) workloadNames() (names []string) {
	if len(c.Mixes) == 0 {
		return nil
	}

	for _, w := range c.Mixes[0].Workloads {
		names = append(names, w.Name)
	}
	return names
}

func (c *Cell) summarizeWorkloads() {
	var summaries []WorkloadSummary
	for _, name := range c.workloadNames() {
		alone := c.of(name)
		if summary := alone.Summary.extend(alone.sound()); summary != nil {
			summaries = append(summaries, WorkloadSummary{name, summary})
		}
	}
	c.Workloads = summaries
}

// sideContests returns a contest for each workload that is not in focus. It is about the latency of one that
// has a rate to keep, and otherwise about its throughput.
func (e *ExperimentResult) sideContests() (contests []*contest) {
	if e.Mode == perf.ModeLimit { // All rates rise together, so each workload would repeat the headline.
		return nil
	}

	for _, w := range e.Workloads {
		if w.Name == e.Focus {
			continue
		}

		goal := BestP99
		var cells []*Cell
		for i := range e.Cells {
			cell := e.Cells[i].of(w.Name)
			if cell.Summary == nil || len(cell.Runs) == 0 { // A damaged file may have a summary and no runs.
				continue
			}

			if produce := cell.Runs[0].Produce; produce == nil || produce.TargetPerSec == 0 {
				goal = BestThroughput
			}
			cells = append(cells, cell)
		}
		contests = append(contests, newContest(w.Name, goal, cells))
	}
	return contests
}
