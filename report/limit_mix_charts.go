package report

import (
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/perf"
)

func (v scaleView) charts() []chart.Panel {
	shown := namesOf(newMixView(v.Mixes[0]).notable(chart.MostSeries, v.BreaksFirst))
	goals := chartGoals(only(chartGoalsOfMix(v.Mixes[0]), func(g *chartGoal) bool { return slices.Contains(shown, g.workload) }))

	p99 := v.againstScale(chartedP99, shown, goals, func(run *perf.Result) chartFigure { return leadingP99(run.EndToEnd != nil) })
	p99.Note = "End to end for an e2e workload. " + p99.Note

	panels := []chart.Panel{p99}
	for _, figure := range goals.undrawnFigures() {
		panel := v.againstScale(figure, shown, goals, func(*perf.Result) chartFigure { return figure })
		panel.Note = when(figure == chartedP99, "From schedule to the acknowledgement. ") + panel.Note
		panels = append(panels, panel)
	}
	panels = caveat(drawable(panels), v.Mixes[0].Cluster.Kind)

	step := v.answerStep()
	if step < 0 {
		return panels
	}
	v.markAnswer(panels, v.Scale, scaleText(v.Scale))

	answer := newMixView(v.Mixes[step])
	workloads := slices.DeleteFunc(slices.Clone(answer.workloads), func(w workload) bool { return !slices.Contains(shown, w.Name) })
	return append(panels, atTheAnswer(answer.chartsOf(workloads))...)
}

// againstScale has the title and the axis of one figure, and draws for each workload the figure that pick chooses.
func (v scaleView) againstScale(titled chartFigure, names []string, goals chartGoals, pick func(*perf.Result) chartFigure) chart.Panel {
	failed := chart.Events{Label: "step that failed", Sign: chart.Down}
	for _, trial := range v.Trials {
		if !trial.Passed {
			failed.At = append(failed.At, trial.Scale)
		}
	}

	panel := chart.Panel{
		Title:  "Each workload's " + titled.title() + " against scale",
		Note:   when(len(failed.At) > 0, failedStepNote),
		X:      chart.Axis{Label: "multiple of the file's rates"},
		Y:      stepAxis(titled),
		Series: make([]chart.Series, len(names)),
		Events: []chart.Events{failed},
	}

	var placed []placedGoal
	for i, name := range names {
		series := &panel.Series[i]
		figure := pick(v.Mixes[0].Run(name))
		for step, mix := range v.Mixes {
			run := mix.Run(name)
			if run == nil {
				continue
			}

			if value, measured := figure.of(run); measured {
				series.Name = legendName(name)
				insertPoint(series, chart.Point{X: v.Trials[step].Scale, Y: value})
			}
		}

		if len(series.Points) > 0 {
			placed = append(placed, goals.of(name).on(figure).beside(series.Name)...)
		}
	}

	drawGoals(&panel, placed)
	return panel
}
