package report

import (
	"testing"

	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

func TestACellShowsARecoveryOnlyIfEveryRunHadOne(t *testing.T) {
	for want, summary := range map[string]sweep.Summary{
		"":           {Runs: 6},
		"0.0":        {Runs: 6, Recovery: &sweep.Spread{}},
		"12.5":       {Runs: 6, Recovery: &sweep.Spread{Median: 12.5}},
		"not in 2/6": {Runs: 6, Recovery: &sweep.Spread{Median: 1}, Unrecovered: 2},
	} {
		if got := medianRecovery(&summary); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAThrottledSweepOfDrillsIsAnsweredByItsRecoveries(t *testing.T) {
	cell := func(fault string, seconds float64, limiter perf.Limiter) sweep.Cell {
		summary := &sweep.Summary{Limiter: limiter, Recovery: &sweep.Spread{Median: seconds}}
		return sweep.Cell{Settings: perf.Settings{"fault": fault}, Summary: summary}
	}

	for limiter, want := range map[perf.Limiter]string{
		perf.ByThrottle: "Every measured cell kept its rate. The median recovery ranged from 1.0 s (fault stop) to 10.0 s (fault kill).",
		perf.ByOutage:   "",
	} {
		view := experimentView{ExperimentResult: new(sweep.ExperimentResult)}
		view.Vary = []sweep.Axis{{Name: "fault"}}
		view.Cells = []sweep.Cell{cell("kill", 10, limiter), cell("stop", 1, perf.ByThrottle)}

		if got := view.recoveries(); got != want {
			t.Errorf("%s: got %q, want %q", limiter, got, want)
		}
	}
}
