package sweep

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

// contest is the cells of an experiment, as one figure of one workload sees them.
type contest struct {
	workload string // "" for an experiment's only workload, or for all of a mix together
	goal     Goal
	cells    []*Cell
	// rivals is the number of such contests. Each is a chance of a false finding, so p-values are multiplied by it.
	rivals int
}

// contrast is what an axis did in each combination of the other axes.
type contrast struct {
	ratios              []float64 // best over worst
	significant, tested int
	batchRatio          float64 // the largest, of achieved batch sizes
	winners             map[string]int
	restarts            bool // The cells that were compared ran on different clusters.
}

func (e *ExperimentResult) contrast(axis string, in contest) contrast {
	groups := map[string][]*Cell{}
	for _, cell := range in.cells {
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
		if len(group) > 1 {
			c.add(axis, group, in)
		}
	}
	return c
}

// add takes in cells that differ only in the axis.
func (c *contrast) add(axis string, group []*Cell, in contest) {
	const leastRatio = 1.01 // A real difference below 1% is none that matters.
	last := len(group) - 1

	slices.SortFunc(group, func(a, b *Cell) int { return cmp.Compare(a.Summary.BatchBytes, b.Summary.BatchBytes) })
	c.batchRatio = max(c.batchRatio, units.Ratio(group[last].Summary.BatchBytes, group[0].Summary.BatchBytes))

	slices.SortFunc(group, func(a, b *Cell) int { return cmp.Compare(a.Summary.Score(in.goal), b.Summary.Score(in.goal)) })
	low, high := group[0], group[last]
	ratio := high.Summary.Score(in.goal) / low.Summary.Score(in.goal)
	c.ratios = append(c.ratios, ratio)
	c.restarts = c.restarts || low.cluster != high.cluster

	winner := low
	if in.goal == BestThroughput {
		winner = high
	}
	c.winners[winner.Settings[axis]]++

	significant, enough := extremeStandsOut(group, in)
	if enough {
		c.tested++
	}
	if enough && significant && ratio >= leastRatio {
		c.significant++
	}
}

// extremeStandsOut tests the first and the last cell, each against the runs of all the others. Any cell could have come
// out there by chance, so the p-value is multiplied by their number. Two cells make only one test.
func extremeStandsOut(sorted []*Cell, in contest) (significant, enough bool) {
	runs := func(cells []*Cell) (values []float64) {
		for _, cell := range cells {
			values = append(values, in.goal.figure().of(cell.sound())...)
		}
		return values
	}

	lowest, higher := runs(sorted[:1]), runs(sorted[1:])
	p, _, enough := differ(lowest, higher)
	tests := float64(in.rivals)

	if last := len(sorted) - 1; last > 1 {
		pHigh, _, enoughHigh := differ(runs(sorted[last:]), runs(sorted[:last]))
		p = min(p, pHigh)
		enough = enough && enoughHigh
		tests *= float64(len(sorted))
	}

	reachable := in.rivals == 1 || leastP(len(lowest), len(higher))*tests < 1-confidence
	return p*tests < 1-confidence, enough && reachable
}
