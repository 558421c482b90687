// Package fair picks the runs whose figures can be used, so that a sweep's statistics and its charts rest on the same ones.
package fair

import (
	"slices"

	"github.com/kperf/kperf/perf"
)

// IsSample reports whether a run reached its end, on an undisturbed cluster, and moved records.
func IsSample(run *perf.Result) bool {
	return run.Failure == "" && !run.Interrupted && run.Disturbance() == "" && run.Flow().Records > 0
}

// Samples returns the runs of which [IsSample] holds.
func Samples(runs []*perf.Result) []*perf.Result {
	return slices.DeleteFunc(slices.Clone(runs), func(run *perf.Result) bool { return !IsSample(run) })
}

// RunsOf returns one workload's runs. It leaves out the mixes that were cut short or disturbed, and those in which any
// workload failed, because the others then had less to contend with.
func RunsOf(workload string, mixes []*perf.MixResult) (runs []*perf.Result) {
	for _, mix := range mixes {
		if run := mix.Run(workload); run != nil && mix.Failure == "" && !mix.Interrupted && mix.Disturbance() == "" {
			runs = append(runs, run)
		}
	}
	return runs
}
