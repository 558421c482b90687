package report

import "github.com/kperf/kperf/perf"

// sheet has no row for the total, which a sum over a column would count twice.
func (v mixView) sheet() *sheet {
	s := new(sheet)
	for _, w := range v.Workloads {
		s.newRow()
		s.workload(w)
		s.text("topic", w.Run.Settings["topic"])
		s.run(w.Run)
	}
	return s
}

// workload adds to the last row the columns that place a run in its mix.
func (s *sheet) workload(w perf.WorkloadResult) {
	s.text("workload", w.Name)
	s.number("start_seconds", w.StartSeconds)
}
