package report

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
)

func (v scaleView) charts() []chart.Panel {
	// Room is left for the line that marks the answer.
	shown := namesOf(newMixView(v.Mixes[0]).notable(chart.MostSeries-1, v.BreaksFirst))
	panels := caveat(drawable([]chart.Panel{v.latencyAgainstScale(shown)}), v.Mixes[0].Cluster.Kind)

	step := v.answerStep()
	if step < 0 {
		return panels
	}
	for i := range panels {
		markAnswer(&panels[i], v.Scale)
	}

	answer := newMixView(v.Mixes[step])
	workloads := slices.DeleteFunc(slices.Clone(answer.workloads), func(w workload) bool { return !slices.Contains(shown, w.Name) })
	return append(panels, atTheAnswer(answer.chartsOf(workloads))...)
}

func (v scaleView) latencyAgainstScale(names []string) chart.Panel {
	panel := chart.Panel{
		Title:  "p99 against scale",
		Note:   "End to end for an e2e workload.",
		X:      chart.Axis{Label: "multiple of the file's rates"},
		Y:      chart.Axis{Label: "p99 (ms)", Log: true},
		Series: make([]chart.Series, len(names)),
	}

	for i, name := range names {
		for step, mix := range v.Mixes {
			run := mix.Run(name)
			if run == nil {
				continue
			}

			if latency := cmp.Or(run.EndToEndLatency(), run.ProduceLatency()); latency != nil {
				panel.Series[i].Name = legendName(name)
				insertPoint(&panel.Series[i], chart.Point{X: v.Trials[step].Scale, Y: latency.P99})
			}
		}
	}
	return panel
}
