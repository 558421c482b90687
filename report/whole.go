package report

import (
	"slices"

	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

// whole reports whether a result has the parts that the others depend on.
func whole(result Result) bool {
	switch r := result.(type) {
	case *perf.Result:
		return wholeRun(r)
	case *perf.MixResult:
		return wholeMix(r)
	case *sweep.Limit:
		return wholeLimit(r)
	case *sweep.Result:
		return len(r.Experiments) > 0 && every(r.Experiments, wholeExperiment)
	case *trend.Result:
		return r.Whole()
	case *planner.Plan:
		return r.Brokers > 0 && len(r.Limits) > 0
	case *probe.Result:
		return len(r.Brokers) > 0 && len(r.Findings) == len(r.Suspects)
	}
	return true
}

func every[T any](all []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(all, func(element T) bool { return !holds(element) })
}

func wholeRun(r *perf.Result) bool {
	switch {
	case r == nil || r.Settings == nil:
		return false
	case r.EndToEnd != nil && (r.Produce == nil || r.Consume == nil):
		return false
	}
	return r.Consume == nil || len(r.Consume.Members) > 0
}

// hasRuns reports whether a mix has workloads, each with a run. No view of it can do with less.
func hasRuns(m *perf.MixResult) bool {
	return m != nil && len(m.Workloads) > 0 && every(m.Workloads, func(w perf.WorkloadResult) bool { return w.Run != nil })
}

func wholeMix(m *perf.MixResult) bool {
	return hasRuns(m) && every(m.Workloads, func(w perf.WorkloadResult) bool { return wholeRun(w.Run) })
}

func wholeLimit(l *sweep.Limit) bool {
	switch {
	case l == nil || len(l.Trials) != len(l.Steps):
		return false
	case len(l.Mixes) > 0 && len(l.Mixes) != len(l.Steps):
		return false
	}
	return every(l.Steps, wholeRun) && every(l.Mixes, wholeMix)
}

func wholeExperiment(e sweep.ExperimentResult) bool {
	hasValues := func(axis sweep.Axis) bool { return len(axis.Values) > 0 }
	return len(e.Cells) > 0 && every(e.Cells, wholeCell) && every(e.Vary, hasValues)
}

func wholeCell(cell sweep.Cell) bool {
	return every(cell.Runs, wholeRun) && every(cell.Limits, wholeLimit) && every(cell.Mixes, wholeMix)
}
