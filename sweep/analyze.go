package sweep

import (
	"slices"

	"github.com/kperf/kperf/perf"
)

// analyze summarises the cells that lack a summary, and works out the standings and effects anew.
func (e *ExperimentResult) analyze(goal Goal) {
	var cells []*Cell
	for i := range e.Cells {
		cell := &e.Cells[i]
		if cell.Summary == nil {
			cell.Summary = summarize(cell.sound())
			cell.summarizeWorkloads()
		}
		cells = append(cells, cell)
	}

	headline := contest{workload: e.Focus, goal: goal, cells: scored(cells, goal), rivals: 1}
	rank(headline.cells, goal)

	e.Effects = nil
	if e.Mode != perf.ModeRebalance || goal == BestP99 { // The rate of a rebalance is fixed.
		e.findEffects(append([]contest{headline}, e.sideContests()...))
	}
	e.gatherWarnings()
}

func (e *ExperimentResult) findEffects(contests []contest) {
	for _, axis := range e.Vary {
		for _, c := range contests {
			if effect, ok := e.effect(axis, c); ok {
				e.Effects = append(e.Effects, effect)
			}
		}
	}
}

// scored returns the cells that have a figure for the goal.
func scored(cells []*Cell, goal Goal) []*Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c *Cell) bool { return c.Summary == nil || c.Summary.Score(goal) <= 0 })
}

func summarize(runs []*perf.Result) *Summary {
	if len(runs) == 0 {
		return nil
	}

	spread := func(f figure) Spread { return spreadOf(f.of(runs)) }
	s := &Summary{
		Runs:          len(runs),
		RecordsPerSec: spread(recordsPerSec),
		BytesPerSec:   spread(bytesPerSec),
		WireShare:     spread(wireShare),
		P99:           spread(headlineP99),
		BatchBytes:    spread(batchBytes).Median,
		Latency:       produceLatency.pooled(runs),
		EndToEnd:      endToEndLatency.pooled(runs),
	}

	limiters := map[perf.Limiter]int{}
	for _, run := range runs {
		limiter := run.Verdict.Limiter
		limiters[limiter]++
		if limiters[limiter] > limiters[s.Limiter] || s.Limiter == "" {
			s.Limiter = limiter
		}

		if run.Met() {
			s.Met++
		}
	}
	return s
}

// rank names the best of the cells in which every run succeeded and met the expectations.
func rank(cells []*Cell, goal Goal) {
	eligible := func(c *Cell) bool { return c.Summary.Met == len(c.Runs) }

	var best *Cell
	for _, cell := range cells {
		cell.Summary.Standing = ""
		if eligible(cell) && (best == nil || goal.better(cell.Summary.Score(goal), best.Summary.Score(goal))) {
			best = cell
		}
	}
	if best == nil {
		return
	}

	bestValues := goal.figure().of(best.sound())
	for _, cell := range cells {
		_, significant, enough := differ(bestValues, goal.figure().of(cell.sound()))

		switch {
		case cell == best:
			cell.Summary.Standing = Best
		case !eligible(cell) || !enough:
		case significant:
			cell.Summary.Standing = Worse
		default:
			cell.Summary.Standing = Tied
		}
	}
}
