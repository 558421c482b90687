package report

import (
	"slices"
	"strings"

	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

var headerSpelling = strings.NewReplacer("-", "_", ".", "_", "MB/s", "mb_per_sec", "/s", "_per_sec")

// sheet has a row for each run or, in a mix, for each workload of each run.
func (v sweepView) sheet() *sheet {
	s := new(sheet)
	for _, e := range v.experiments() {
		scales := make([]scale, len(e.Vary))
		for i, axis := range e.Vary {
			scales[i] = e.scaleOf(axis)
		}

		for _, cell := range e.Cells {
			for number, run := range cell.Runs {
				for _, w := range workloadsOf(&cell, run) {
					s.newRow()
					s.text("experiment", e.Name)
					for i, axis := range e.Vary {
						s.axisValue(axis, scales[i], cell.Settings[axis.Name])
					}

					s.count("run", int64(number+1))
					if w.Name != "" {
						s.workload(w)
					}
					s.run(w.Run)
				}
			}
		}
	}
	return s
}

// workloadsOf returns the workloads of the mix that a run stands for, or else the run itself with no name.
func workloadsOf(cell *sweep.Cell, run *perf.Result) []perf.WorkloadResult {
	for _, mix := range cell.Mixes {
		isPart := func(w perf.WorkloadResult) bool { return w.Run.ID == run.ID }
		if mix.ID == run.ID || slices.ContainsFunc(mix.Workloads, isPart) {
			return mix.Workloads
		}
	}
	return []perf.WorkloadResult{{Run: run}}
}

func (s *sheet) axisValue(axis sweep.Axis, on scale, text string) {
	header := headerSpelling.Replace(axis.Name + when(on.unit != "", "_"+on.unit))
	if value, numeric := on.numbers[text]; numeric {
		s.number(header, value)
	} else {
		s.text(header, text)
	}
}
