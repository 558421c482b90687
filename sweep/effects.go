package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// effect says what an axis did to the figure of a contest. It reports false if no two cells can be compared.
func (e *ExperimentResult) effect(axis Axis, in contest) (Effect, bool) {
	c := e.contrast(axis.Name, in)
	if len(c.ratios) == 0 {
		return Effect{}, false
	}

	// Some findings are about the setting itself, and so hold only for a workload that has it.
	own := ""
	t := e.targetOf(axis)
	if !e.isMix() || in.workload != "" && (t.workload == "" || t.workload == in.workload) {
		own = t.setting
	}

	finding, message := c.hidden(t.setting, own, in)
	if finding == "" {
		finding, message = c.judge(in)
	}
	return Effect{Axis: axis.Name, Workload: in.workload, Finding: finding, Ratio: c.median(), Message: message}, true
}

const largeRatio = 1.25

func (c contrast) median() float64 { return spreadOf(c.ratios).Median }

// mattered allows for chance, which among many combinations makes one in twenty differ.
func (c contrast) mattered() bool { return c.significant > 0 && 5*c.significant >= c.tested }

func (in contest) allLimitedBy(limiter perf.Limiter) bool {
	otherwise := func(c *Cell) bool { return c.Summary.Limiter != limiter }
	return in.goal == BestThroughput && !slices.ContainsFunc(in.cells, otherwise)
}

// hidden returns a finding if the runs gave a setting no chance to show its effect.
func (c contrast) hidden(name, own string, in contest) (Finding, string) {
	const sameBatches = 1.15
	setsRate := name == "throughput" || name == "record-size"

	switch first := in.cells[0]; {
	case own == "batch-size" && c.batchRatio < sameBatches:
		remedy := "Raise linger or the rate, so that they fill."
		if cmp.Or(first.Runs[0].Settings["engine"], first.Settings["engine"]) == string(perf.BatchEngine) { // Its batches are always full.
			remedy = "A batch holds at least one record, and at most max.request.size."
		}
		return NoEffect, fmt.Sprintf("had no effect: batches stayed at about %s whatever it was. %s",
			units.Size(first.Summary.BatchBytes), remedy)

	case in.allLimitedBy(perf.ByThrottle) && !setsRate:
		return HiddenByThrottle, "was hidden by the throttle, which every run reached. Run unthrottled, or compare latency with --best p99."

	case in.allLimitedBy(perf.ByGenerator) && !c.mattered() && c.median() < largeRatio:
		return HiddenByGenerator, "was hidden by the generator, which limited every run. Use more producers, cores or the batch engine."
	}
	return "", ""
}

func (c contrast) judge(in contest) (Finding, string) {
	size := c.size(in.goal)

	switch {
	case c.tested == 0 && in.rivals > 1:
		return TooFewRuns, fmt.Sprintf("showed %s, but so few runs cannot tell that from chance among %s.", size,
			units.Plural(in.rivals, "workload"))
	case c.tested == 0:
		return TooFewRuns, fmt.Sprintf("showed %s, but under %d runs a cell cannot tell that from chance.", size, leastRuns)
	case !c.mattered() && c.median() >= largeRatio:
		return TooFewRuns, fmt.Sprintf("showed %s, but the runs vary too much to tell that from chance. Add runs: --resume takes a "+
			"higher --runs.", size)
	case !c.mattered():
		return NoDifference, "made no difference that these runs can tell from chance."
	case c.restarts && slices.Max(c.ratios) < largeRatio: // All runs on a cluster share its luck, so the test is blind to it.
		return TooFewRuns, fmt.Sprintf("showed %s, but each value ran on a cluster of its own, and two starts of one cluster can differ "+
			"by that much. Repeat the sweep.", size)
	}

	if len(c.winners) == 1 {
		size += "; " + slices.Collect(maps.Keys(c.winners))[0] + " was best"
	}
	if in.allLimitedBy(perf.ByGenerator) {
		size += ". The generator limited every run, so that is its effect on the client"
	}
	return Mattered, "mattered: " + size + "."
}

func (c contrast) size(goal Goal) string {
	low, high := slices.Min(c.ratios), slices.Max(c.ratios)
	if high > 1.1*low {
		return fmt.Sprintf("%s× to %s× in %s, depending on the other axes", units.Grouped(low, 2), units.Grouped(high, 2), goal)
	}
	return fmt.Sprintf("%s× in %s", units.Grouped(c.median(), 2), goal)
}
