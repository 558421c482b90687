package sweep

import (
	"slices"

	"github.com/kperf/kperf/perf"
)

// This file picks the figures of a drill from a run. Each is that of the run's worst disruption.

// recoveryResolution is the shortest recovery, in seconds, that a comparison tells from none.
const recoveryResolution = 1

func unrecovered(r *perf.Result) bool {
	return slices.ContainsFunc(r.Disruptions, func(d perf.Disruption) bool { return d.RecoverySeconds == nil })
}

func countUnrecovered(runs []*perf.Result) (count int) {
	for _, run := range runs {
		if unrecovered(run) {
			count++
		}
	}
	return count
}

func recovery(r *perf.Result) (seconds float64, ok bool) {
	if unrecovered(r) {
		return 0, false
	}

	for _, d := range r.Disruptions {
		seconds = max(seconds, *d.RecoverySeconds)
	}
	return seconds, len(r.Disruptions) > 0
}

func writeGap(r *perf.Result) (seconds float64, ok bool) {
	for _, d := range r.Disruptions {
		if d.WriteGapSeconds != nil {
			seconds = max(seconds, *d.WriteGapSeconds)
			ok = true
		}
	}
	return seconds, ok
}

// spreadIfAny is nil if no run has the figure, which differs from a figure of 0.
func (f figure) spreadIfAny(runs []*perf.Result) *Spread {
	values := f.of(runs)
	if len(values) == 0 {
		return nil
	}
	return new(spreadOf(values))
}
