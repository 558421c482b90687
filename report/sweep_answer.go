package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// conditions names what a cell must meet. It is empty if there is nothing.
func (e experimentView) conditions() string {
	all := slices.Clone(e.Expect)
	if slices.ContainsFunc(e.Workloads, func(w perf.Workload) bool { return len(w.Expect) > 0 }) {
		all = append(all, "each workload's own expectations")
	}
	return strings.Join(all, " and ")
}

func (e experimentView) answer() string {
	const leastRuns = 4 // Fewer cannot show a significant difference.

	best := e.best()
	conditions := e.conditions()
	switch {
	case best == nil && conditions != "":
		return "No cell met " + conditions + " in every run."
	case best == nil:
		return "No cell succeeded in every run with a " + string(e.goal) + " to compare."
	case e.Mode == perf.ModeRebalance:
		return e.pauses()
	case len(e.Cells) == 1:
		return e.figures(best) + when(e.isMix(), ", in all workloads together") + "." +
			when(conditions != "", " Every run met "+conditions+".") + e.reservations(best)
	}

	// Under a throttle every cell has the same throughput, and what a drill changes is the recovery.
	if recoveries := e.recoveries(); recoveries != "" && e.goal == sweep.BestThroughput && conditions == "" {
		return recoveries
	}

	text := fmt.Sprintf("Best %s%s%s: %s (%s).",
		e.goal, when(e.isMix(), " of "+e.whose(e.Focus)), when(conditions != "", " within "+conditions), e.Label(best), e.figures(best))
	if best.Summary.Runs < leastRuns {
		return text + " With so few runs, that may be chance." + e.reservations(best)
	}

	tied := len(e.withStanding(sweep.Tied))
	return text + when(tied > 0, " "+units.Plural(tied, "other cell")+" cannot be told from it.") + e.reservations(best)
}

// recoveries is empty unless every cell kept to its throttle, and at least two recovered from a drill in every run.
func (e experimentView) recoveries() string {
	cells := e.measured()
	if slices.ContainsFunc(cells, func(c *sweep.Cell) bool { return c.Summary.Limiter != perf.ByThrottle || c.Summary.Unrecovered > 0 }) {
		return ""
	}

	cells = slices.DeleteFunc(cells, func(c *sweep.Cell) bool { return c.Summary.Recovery == nil })
	if len(cells) < 2 {
		return ""
	}

	slices.SortStableFunc(cells, func(a, b *sweep.Cell) int { return cmp.Compare(a.Summary.Recovery.Median, b.Summary.Recovery.Median) })
	first, last := cells[0], cells[len(cells)-1]
	return fmt.Sprintf("Every measured cell kept its rate. The median recovery ranged from %s s (%s) to %s s (%s).",
		medianRecovery(first.Summary), e.Label(first), medianRecovery(last.Summary), e.Label(last))
}

// reservations says why the figures of the best cell are not what the cluster sustains.
func (e experimentView) reservations(best *sweep.Cell) string {
	s := best.Summary
	text := when(s.Limiter == perf.ByRoundTrip, " The round trip limited it, so the cluster may carry more.")
	if s.FollowersBehind == 0 {
		return text
	}

	text += fmt.Sprintf(" Its followers fell behind in %d of %s, so it cannot keep that up.",
		s.FollowersBehind, units.Plural(s.Runs, "run"))
	if sustained := e.bestSustained(); sustained != nil {
		text += fmt.Sprintf(" The best cell whose followers kept up is %s (%s).", e.Label(sustained), e.figures(sustained))
	}
	return text
}

// bestSustained returns the best cell in the race whose followers kept up, or nil.
func (e experimentView) bestSustained() *sweep.Cell {
	cells := slices.DeleteFunc(e.measured(), func(c *sweep.Cell) bool {
		return c.Summary.FollowersBehind > 0 || c.Summary.Met < len(c.Runs) || c.Summary.Score(e.goal) <= 0
	})
	if len(cells) == 0 {
		return nil
	}

	byScore := func(a, b *sweep.Cell) int { return cmp.Compare(a.Summary.Score(e.goal), b.Summary.Score(e.goal)) }
	if e.goal == sweep.BestThroughput {
		return slices.MaxFunc(cells, byScore)
	}
	return slices.MinFunc(cells, byScore)
}

// whose names a workload of a mix, or the sum of them all.
func (experimentView) whose(workload string) string {
	return cmp.Or(workload, "all workloads together")
}

func (e experimentView) figures(cell *sweep.Cell) string {
	s := cell.Summary
	text := fmt.Sprintf("%s MB/s, %s records/s", mbps(s.BytesPerSec.Median), units.Figure(s.RecordsPerSec.Median))

	if scale := medianScale(cell); scale > 0 {
		return scaleText(scale) + " the load, " + text
	}
	if l := cmp.Or(s.EndToEnd, s.Latency); l != nil {
		name := when(s.EndToEnd != nil, "e2e ") + "p99"
		if e.ranksByMedianP99(s) {
			text += fmt.Sprintf(", median %s %s ms", name, units.Figure(s.P99.Median))
		} else {
			text += fmt.Sprintf(", %s %s ms", name, units.Figure(l.P99))
		}
	}
	return text
}

func (e experimentView) pauses() string {
	var parts []string
	for i := range e.Cells {
		var longest, kept float64
		for _, run := range e.Cells[i].Runs {
			for _, step := range run.Rebalance {
				longest = max(longest, step.PauseSeconds)
				kept = max(kept, step.KeptPauseSeconds)
			}
		}

		if longest > 0 {
			ofKept := when(kept > 0, " ("+units.Seconds(kept)+" in partitions that kept their owner)")
			parts = append(parts, units.Seconds(longest)+ofKept+when(len(e.Vary) > 0, " with "+e.Label(&e.Cells[i])))
		}
	}
	return "The longest pause was " + strings.Join(parts, "; ") + "."
}
