package sweep

import "github.com/kperf/kperf/perf"

// analyze summarises the cells that lack a summary, and works out the standings and effects anew.
func (e *ExperimentResult) analyze(goal Goal) {
	var measured []*Cell
	for i := range e.Cells {
		cell := &e.Cells[i]
		if cell.Summary == nil {
			cell.Summary = summarize(cell.sound())
		}
		if cell.Summary != nil && cell.Summary.Score(goal) > 0 {
			measured = append(measured, cell)
		}
	}
	rank(measured, goal)
	e.Effects = nil
	for _, axis := range e.Vary {
		if effect, ok := e.effect(axis.Name, measured, goal); ok && (e.Mode != perf.ModeRebalance || goal == BestP99) { // its rate is fixed
			e.Effects = append(e.Effects, effect)
		}
	}
	e.gatherWarnings()
}

func summarize(runs []*perf.Result) *Summary {
	if len(runs) == 0 {
		return nil
	}
	spread := func(f figure) Spread { return spreadOf(f.of(runs)) }
	s := &Summary{
		Runs: len(runs), RecordsPerSec: spread(recordsPerSec), BytesPerSec: spread(bytesPerSec), WireShare: spread(wireShare),
		P99: spread(headlineP99), BatchBytes: spread(batchBytes).Median,
		Latency: produceLatency.pooled(runs), EndToEnd: endToEndLatency.pooled(runs),
	}
	limiters := map[perf.Limiter]int{}
	for _, run := range runs {
		if limiters[run.Verdict.Limiter]++; limiters[run.Verdict.Limiter] > limiters[s.Limiter] || s.Limiter == "" {
			s.Limiter = run.Verdict.Limiter
		}
		if run.Met() {
			s.Met++
		}
	}
	return s
}

// rank names the best of the cells in which every run succeeded and met the expectations.
func rank(cells []*Cell, goal Goal) {
	var best *Cell
	eligible := func(c *Cell) bool { return c.Summary.Met == len(c.Runs) }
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
		switch _, significant, enough := differ(bestValues, goal.figure().of(cell.sound())); {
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
