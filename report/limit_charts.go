package report

import (
	"cmp"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/sweep"
)

func (v limitView) charts() []chart.Panel {
	panel := v.latencyAgainstRate()
	answer := v.Answer()
	if answer == nil {
		return drawable([]chart.Panel{panel})
	}

	markAnswer(&panel, v.RecordsPerSec)
	return append(caveat([]chart.Panel{panel}, answer.Cluster.Kind), atTheAnswer(runView{answer}.charts())...)
}

func (v limitView) latencyAgainstRate() chart.Panel {
	panel := chart.Panel{
		Title: "Latency against rate",
		X:     chart.Axis{Label: "rate asked for (records/s)"},
		Y:     chart.Axis{Label: "latency from schedule (ms)", Log: true},
	}
	p50 := chart.Series{Name: "p50"}
	p99 := chart.Series{Name: "p99"}
	failed := chart.Series{Name: "p99 of a step that failed", Style: chart.Dots}

	for i, run := range v.Steps {
		trial := v.Trials[i]
		latency := cmp.Or(run.EndToEndLatency(), run.ProduceLatency())
		if latency == nil || trial.Purpose == sweep.Probe {
			continue
		}

		if run.EndToEndLatency() != nil {
			panel.Y.Label = "end-to-end latency (ms)"
		}
		if trial.Passed {
			insertPoint(&p50, chart.Point{X: trial.TargetPerSec, Y: latency.P50})
			insertPoint(&p99, chart.Point{X: trial.TargetPerSec, Y: latency.P99})
		} else {
			insertPoint(&failed, chart.Point{X: trial.TargetPerSec, Y: latency.P99})
		}
	}

	panel.Series = []chart.Series{p99, failed, p50}
	return panel
}

// markAnswer draws an upright line through the height of a panel's points.
func markAnswer(panel *chart.Panel, at float64) {
	var lowest, highest float64
	for _, series := range panel.Series {
		for _, p := range series.Points {
			lowest = min(cmp.Or(lowest, p.Y), p.Y)
			highest = max(highest, p.Y)
		}
	}

	line := []chart.Point{{X: at, Y: lowest}, {X: at, Y: highest}}
	panel.Series = append(panel.Series, chart.Series{Name: "the answer", Style: chart.Reference, Points: line})
}

func atTheAnswer(panels []chart.Panel) []chart.Panel {
	for i := range panels {
		panels[i].Note += "At the answer's rate."
	}
	return panels
}
