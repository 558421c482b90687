package sweep

import (
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// analyze brings the summaries up to date, and works out the standings and effects anew.
func (r *Result) analyze() {
	for i := range r.Experiments {
		r.Experiments[i].summarize()
	}

	for i, contests := range r.testAll() {
		e := &r.Experiments[i]
		contests[0].rank()

		e.Effects = nil
		if e.ranksBy(r.Goal) {
			e.findEffects(contests)
		}
		e.gatherWarnings()
	}
}

// ranksBy reports whether a goal can tell the cells apart. The rate of a rebalance is fixed.
func (e *ExperimentResult) ranksBy(goal Goal) bool {
	return e.Mode != perf.ModeRebalance || goal == BestP99
}

func (e *ExperimentResult) summarize() {
	for i := range e.Cells {
		cell := &e.Cells[i]
		cell.Summary = cell.Summary.extend(cell.sound())
		cell.summarizeWorkloads()
	}
}

// testAll returns the contests of each experiment, with their pairs tested.
// The tests of all experiments, axes and workloads are one family, because a reader takes them in as one report.
func (r *Result) testAll() [][]*contest {
	var tests family
	contests := make([][]*contest, len(r.Experiments))
	for i := range r.Experiments {
		e := &r.Experiments[i]
		contests[i] = e.contests(r.Goal)
		for _, c := range contests[i] {
			c.pairUp(e.Vary, &tests)
		}
	}

	tests.adjust()
	return contests
}

// contests returns the contest that ranks the cells, and then those of a mix's other workloads.
func (e *ExperimentResult) contests(goal Goal) []*contest {
	var cells []*Cell
	for i := range e.Cells {
		cells = append(cells, &e.Cells[i])
	}
	return append([]*contest{newContest(e.Focus, goal, cells)}, e.sideContests()...)
}

// extend returns the summary of runs, of which the first are those that s covers. With none of those, s is nil.
// Decoding histograms is most of the work, so each is pooled only once.
func (s *Summary) extend(runs []*perf.Result) *Summary {
	var earlier Summary
	if s != nil {
		earlier = *s
	}
	if len(runs) == earlier.Runs {
		return s
	}

	spread := func(f figure) Spread { return spreadOf(f.of(runs)) }
	whole := &Summary{
		Runs:          len(runs),
		RecordsPerSec: spread(recordsPerSec),
		BytesPerSec:   spread(bytesPerSec),
		WireShare:     spread(wireShare),
		P99:           spread(headlineP99),
		BatchBytes:    spread(batchBytes).Median,
		Latency:       produceLatency.pooled(earlier.Latency, runs, earlier.Runs),
		EndToEnd:      endToEndLatency.pooled(earlier.EndToEnd, runs, earlier.Runs),
		Recovery:      figure(recovery).spreadIfAny(runs),
		Unrecovered:   countUnrecovered(runs),
		WriteGap:      figure(writeGap).spreadIfAny(runs),
	}

	limiters := map[perf.Limiter]int{}
	for _, run := range runs {
		limiter := run.Verdict.Limiter
		limiters[limiter]++
		if limiters[limiter] > limiters[whole.Limiter] || whole.Limiter == "" {
			whole.Limiter = limiter
		}

		if run.Met() {
			whole.Met++
		}
		if run.Warned(warning.FollowersBehind) {
			whole.FollowersBehind++
		}
	}
	return whole
}
