package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// contrast is what an axis did in each combination of the other axes.
type contrast struct {
	ratios              []float64 // best over worst
	significant, tested int
	batchRatio          float64 // the largest, of achieved batch sizes
	winners             map[string]int
	restarts            bool // the cells compared ran on different clusters
}

func (e *ExperimentResult) contrast(axis string, cells []*Cell, goal Goal) contrast {
	const leastRatio = 1.01 // a real difference below 1% is none that matters
	groups := map[string][]*Cell{}
	for _, cell := range cells {
		var others strings.Builder
		for _, other := range e.Vary {
			if other.Name != axis {
				others.WriteString(cell.Settings[other.Name] + "\x00")
			}
		}
		groups[others.String()] = append(groups[others.String()], cell)
	}
	c := contrast{winners: map[string]int{}}
	for _, group := range groups {
		if len(group) < 2 {
			continue
		}
		slices.SortFunc(group, func(a, b *Cell) int { return cmp.Compare(a.Summary.BatchBytes, b.Summary.BatchBytes) })
		c.batchRatio = max(c.batchRatio, units.Ratio(group[len(group)-1].Summary.BatchBytes, group[0].Summary.BatchBytes))
		slices.SortFunc(group, func(a, b *Cell) int { return cmp.Compare(a.Summary.Score(goal), b.Summary.Score(goal)) })
		low, high := group[0], group[len(group)-1]
		ratio := high.Summary.Score(goal) / low.Summary.Score(goal)
		c.ratios = append(c.ratios, ratio)
		if goal == BestThroughput {
			c.winners[high.Settings[axis]]++
		} else {
			c.winners[low.Settings[axis]]++
		}
		c.restarts = c.restarts || low.cluster != high.cluster
		if significant, enough := extremeStandsOut(group, goal.figure()); enough {
			if c.tested++; significant && ratio >= leastRatio {
				c.significant++
			}
		}
	}
	return c
}

// extremeStandsOut tests the first and the last cell, each against the runs of all the others. Any cell could have come
// out there by chance, so the p-value is multiplied by their number. Two cells make only one test.
func extremeStandsOut(sorted []*Cell, f figure) (significant, enough bool) {
	runs := func(cells []*Cell) (values []float64) {
		for _, cell := range cells {
			values = append(values, f.of(cell.sound())...)
		}
		return values
	}
	last := len(sorted) - 1
	pLow, significant, enough := differ(runs(sorted[:1]), runs(sorted[1:]))
	if len(sorted) == 2 {
		return significant, enough
	}
	pHigh, _, enoughHigh := differ(runs(sorted[last:]), runs(sorted[:last]))
	return min(pLow, pHigh)*float64(len(sorted)) < 1-confidence, enough && enoughHigh
}

func (e *ExperimentResult) effect(axis string, cells []*Cell, goal Goal) (Effect, bool) {
	const sameBatches, largeRatio = 1.15, 1.25
	c := e.contrast(axis, cells, goal)
	if len(c.ratios) == 0 {
		return Effect{}, false
	}
	ratios := spreadOf(c.ratios)
	all := func(limiter perf.Limiter) bool {
		return goal == BestThroughput && !slices.ContainsFunc(cells, func(c *Cell) bool { return c.Summary.Limiter != limiter })
	}
	size := fmt.Sprintf("%s× in %s", units.Grouped(ratios.Median, 2), goal)
	if low, high := slices.Min(c.ratios), slices.Max(c.ratios); high > 1.1*low {
		size = fmt.Sprintf("%s× to %s× in %s, depending on the other axes", units.Grouped(low, 2), units.Grouped(high, 2), goal)
	}
	// Among many combinations, one in twenty differs by chance.
	mattered := c.significant > 0 && 5*c.significant >= c.tested
	effect := func(finding Finding, format string, args ...any) (Effect, bool) {
		return Effect{Axis: axis, Finding: finding, Ratio: ratios.Median, Message: fmt.Sprintf(format, args...)}, true
	}
	switch {
	case axis == "batch-size" && c.batchRatio < sameBatches:
		remedy := "Raise linger or the rate, so that they fill."
		if cells[0].Settings["engine"] == string(perf.BatchEngine) { // whose batches are always full
			remedy = "A batch holds at least one record, and at most max.request.size."
		}
		return effect(NoEffect, "had no effect: batches stayed at about %s whatever it was. %s", units.Size(cells[0].Summary.BatchBytes),
			remedy)
	case all(perf.ByThrottle) && axis != "throughput" && axis != "record-size":
		return effect(HiddenByThrottle,
			"was hidden by the throttle, which every run reached. Run unthrottled, or compare latency with --best p99.")
	case all(perf.ByGenerator) && !mattered && ratios.Median < largeRatio:
		return effect(HiddenByGenerator,
			"was hidden by the generator, which limited every run. Use more producers, cores or the batch engine.")
	case c.tested == 0:
		return effect(TooFewRuns, "showed %s, but under %d runs a cell cannot tell that from chance.", size, leastRuns)
	case !mattered && ratios.Median >= largeRatio:
		return effect(TooFewRuns, "showed %s, but the runs vary too much to tell that from chance. Add runs: --resume takes a "+
			"higher --runs.", size)
	case mattered && c.restarts && slices.Max(c.ratios) < largeRatio: // all runs on a cluster share its luck, so the test is blind to it
		return effect(TooFewRuns, "showed %s, but each value ran on a cluster of its own, and two starts of one cluster can differ "+
			"by that much. Repeat the sweep.", size)
	case !mattered:
		return effect(NoDifference, "made no difference that these runs can tell from chance.")
	}
	if len(c.winners) == 1 {
		size += "; " + slices.Collect(maps.Keys(c.winners))[0] + " was best"
	}
	if all(perf.ByGenerator) {
		size += ". The generator limited every run, so that is its effect on the client"
	}
	return effect(Mattered, "mattered: %s.", size)
}
