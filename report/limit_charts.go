package report

import (
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

const failedStepNote = "A step can also fail on its rate, its errors or a growing lag."

func (v limitView) charts() []chart.Panel {
	if len(v.Steps) == 0 {
		return nil
	}

	goals := parseChartGoals("", v.Expect...)
	endToEnd := slices.ContainsFunc(v.Steps, func(run *perf.Result) bool { return run.EndToEndLatency() != nil })
	panels := []chart.Panel{v.latencyAgainstRate(leadingP99(endToEnd), goals)}
	for _, figure := range goals.undrawnFigures() {
		panels = append(panels, v.againstRate(figure, goals))
	}
	panels = caveat(drawable(panels), v.Steps[0].Cluster.Kind)

	answer := v.Answer()
	if answer == nil {
		return panels
	}

	v.markAnswer(panels, v.RecordsPerSec, units.Short(v.RecordsPerSec)+" records/s")
	return append(panels, atTheAnswer(runView{answer}.charts())...)
}

// latencyAgainstRate draws a p99 with its median.
func (v limitView) latencyAgainstRate(p99 chartFigure, goals chartGoals) chart.Panel {
	panel := v.againstRate(p99, goals)
	panel.Title = "Latency against rate"
	panel.Y.Label = either(p99 == chartedP99, "latency from schedule (ms)", "end-to-end latency (ms)")

	p50 := chartFigure{source: p99.source, name: "p50"}
	passed, _ := v.stepSeries(p50)
	panel.Series = append(panel.Series, passed)
	drawGoals(&panel, goals.on(p50).beside(passed.Name))
	return panel
}

func (v limitView) againstRate(figure chartFigure, goals chartGoals) chart.Panel {
	passed, failed := v.stepSeries(figure)
	panel := chart.Panel{
		Title:  "Each step's " + figure.title() + " against rate",
		Note:   when(len(failed.Points) > 0, failedStepNote),
		X:      chart.Axis{Label: "rate asked for (records/s)"},
		Y:      stepAxis(figure),
		Series: []chart.Series{passed, failed},
	}

	drawGoals(&panel, goals.on(figure).beside(passed.Name))
	return panel
}

// stepAxis has a log scale for a latency, which soars past the limit.
func stepAxis(figure chartFigure) chart.Axis {
	return chart.Axis{Label: figure.axisLabel(), Log: figure.isLatency(), Integers: figure == chartedLag}
}

// stepSeries returns a figure of the steps that passed and of those that failed. One with no step has no name.
func (v limitView) stepSeries(figure chartFigure) (passed, failed chart.Series) {
	failed.Style = chart.Dots
	for i, run := range v.Steps {
		trial := v.Trials[i]
		value, measured := figure.of(run)
		if !measured || trial.Purpose == sweep.Probe {
			continue
		}

		series := &failed
		if trial.Passed {
			series = &passed
		}
		series.Name = figure.title() + when(!trial.Passed, " of a step that failed")
		insertPoint(series, chart.Point{X: trial.TargetPerSec, Y: value})
	}
	return passed, failed
}

func (v limitView) markAnswer(panels []chart.Panel, at float64, text string) {
	for i := range panels {
		panels[i].Moments = chart.Moments{Label: "the answer: " + either(v.AtLeast, "at least this much", text), At: []float64{at}}
	}
}

func atTheAnswer(panels []chart.Panel) []chart.Panel {
	for i := range panels {
		addChartNote(&panels[i], "This is the run at the answer's rate.")
	}
	return panels
}
