package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

func (e *ExperimentResult) findEffects(contests []*contest) {
	contrasts := make([]map[string]*contrast, len(contests))
	for i, in := range contests {
		contrasts[i] = in.contrasts(e.Vary)
	}

	for _, axis := range e.Vary {
		for i, in := range contests {
			if c := contrasts[i][axis.Name]; len(c.ratios) > 0 {
				e.Effects = append(e.Effects, e.effect(axis, c, in))
			}
		}
	}
}

// effect says what an axis did to the figure of a contest.
func (e *ExperimentResult) effect(axis Axis, c *contrast, in *contest) Effect {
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
	return Effect{Axis: axis.Name, Workload: in.workload, Finding: finding, Ratio: c.median(), Message: message}
}

func (c *contest) allLimitedBy(limiter perf.Limiter) bool {
	otherwise := func(cell *Cell) bool { return cell.Summary.Limiter != limiter }
	return c.goal == BestThroughput && !slices.ContainsFunc(c.cells, otherwise)
}

// hidden returns a finding if the runs gave a setting no chance to show its effect.
func (c *contrast) hidden(name, own string, in *contest) (Finding, string) {
	const sameBatches = 1.15
	setsRate := name == "throughput" || name == "record-size"

	switch first := in.cells[0]; {
	case c.mattered() || c.suspect:

	case own == "batch-size" && c.batchRatio < sameBatches:
		remedy := "Raise linger or the rate, so that they fill."
		batchEngine := cmp.Or(first.Runs[0].Settings["engine"], first.Settings["engine"]) == string(perf.BatchEngine)
		if batchEngine && settings.Saved(first.Runs[0].Settings).Throughput.PerSecond == 0 { // Its batches are then full.
			remedy = "A batch holds at least one record, and at most max.request.size."
		}
		return NoEffect, fmt.Sprintf("had no effect: batches stayed at about %s whatever it was. %s",
			units.Size(first.Summary.BatchBytes), remedy)

	case in.allLimitedBy(perf.ByThrottle) && !setsRate:
		return HiddenByThrottle, "was hidden by the throttle, which every run reached. Run unthrottled, or compare latency with --best p99."

	case in.allLimitedBy(perf.ByGenerator) && c.median() < largeRatio:
		remedy := settings.LiftAdvice("Use more producers, cores or workers.", batchWouldLift(first.Runs[0]))
		return HiddenByGenerator, "was hidden by the generator, which limited every run. " + remedy

	case in.allLimitedBy(perf.ByRoundTrip) && c.median() < largeRatio:
		return HiddenByRoundTrip, "was hidden by the round trip, which limited every run. Use more clients or larger batches, " +
			"or run nearer to the brokers."
	}
	return "", ""
}

func (c *contrast) judge(in *contest) (Finding, string) {
	const addRuns = " Add runs: --resume takes a higher --runs."
	showed := "showed " + size(c.ratios, in.goal)

	switch {
	case c.mattered():
		return Mattered, "mattered: " + c.describe(in) + "."
	case !c.tested:
		return TooFewRuns, fmt.Sprintf("%s, but under %d runs a cell cannot tell that from chance.", showed, leastRuns)
	case c.restarts:
		return TooFewRuns, showed + ", but each value ran on a cluster of its own, and two starts of one cluster can differ " +
			"by that much. Repeat the sweep."
	case c.suspect:
		return TooFewRuns, showed + ". Some cells differ, but these runs cannot tell which axis did that." + addRuns
	case slices.Max(c.ratios) >= largeRatio:
		return TooFewRuns, showed + ", but the runs vary too much to tell that from chance." + addRuns
	}
	return NoDifference, "made no difference that these runs can tell from chance."
}

// describe gives only the ratios that are significant.
func (c *contrast) describe(in *contest) string {
	text, there := size(c.found, in.goal), ""
	if len(c.found) < len(c.ratios) {
		text = fmt.Sprintf("%s in %s, in %d of %d combinations of the other axes", span(c.found), in.goal, len(c.found), len(c.ratios))
		there = " there"
	}
	if len(c.winners) == 1 {
		text += "; " + slices.Collect(maps.Keys(c.winners))[0] + " was best" + there
	}

	if c.lagged {
		text += ". The followers fell behind in the better cell, so it cannot keep that up"
	}
	if in.allLimitedBy(perf.ByGenerator) {
		text += ". The generator limited every run, so that is its effect on the client"
	}
	if in.allLimitedBy(perf.ByRoundTrip) {
		text += ". The round trip limited every run, so that says nothing of what the brokers can carry"
	}
	return text
}

func size(ratios []float64, goal Goal) string {
	if farApart(ratios) {
		return fmt.Sprintf("%s in %s, depending on the other axes", span(ratios), goal)
	}
	return fmt.Sprintf("%s in %s", span(ratios), goal)
}

func span(ratios []float64) string {
	if farApart(ratios) {
		return units.Grouped(slices.Min(ratios), 2) + "× to " + units.Grouped(slices.Max(ratios), 2) + "×"
	}
	return units.Grouped(spreadOf(ratios).Median, 2) + "×"
}

func farApart(ratios []float64) bool { return slices.Max(ratios) > 1.1*slices.Min(ratios) }
