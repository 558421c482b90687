package report

import (
	"math"
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

func (v mixView) charts() []chart.Panel {
	return v.chartsOf(v.notable(chart.MostSeries))
}

// chartsOf puts the given workloads on the one clock of the mix.
func (v mixView) chartsOf(shown []workload) []chart.Panel {
	produces := func(run *perf.Result) bool { return run.Produce != nil }
	checks := func(run *perf.Result) bool { return run.EndToEnd != nil }

	panels := drawable([]chart.Panel{
		throughputPanel(shown),
		workloadsOverTime("p99 from schedule over time", chart.Axis{Label: "p99 (ms)", Log: true},
			shown, produces, func(_ *perf.Result, p perf.Point) float64 { return p.P99 }),
		workloadsOverTime("End-to-end p99 over time", chart.Axis{Label: "end-to-end p99 (ms)", Log: true},
			shown, checks, func(_ *perf.Result, p perf.Point) float64 { return p.EndToEndP99 }),
		workloadsOverTime("Consumer lag of e2e workloads over time", chart.Axis{Label: "lag (records)", Integers: true},
			shown, checks, func(_ *perf.Result, p perf.Point) float64 { return float64(p.Lag) }),
	})

	for i := range panels {
		panel := &panels[i]
		panel.X = chart.Axis{Label: timeLabel, Reach: math.Floor(v.Seconds)}
		panel.Shade = warmupOf(shown)
		panel.Moments = v.starts(shown)
		panel.Note = v.chartNote(shown)
	}

	panels = append(panels, drawable(brokerMetricsCharts(v.Total()))...)
	v.drill().mark(panels)
	return caveat(panels, v.Cluster.Kind)
}

func (v mixView) chartNote(shown []workload) string {
	return when(len(shown) < len(v.workloads), subsetNote(len(shown), len(v.workloads))+" ")
}

// workloadsOverTime draws one figure of the workloads that have it. The others get an empty series, because a series
// takes its colour from its place, and a workload should have one colour in every panel.
func workloadsOverTime(
	title string, y chart.Axis, shown []workload, has func(*perf.Result) bool, value func(*perf.Result, perf.Point) float64,
) chart.Panel {
	panel := chart.Panel{Title: title, Y: y, Series: make([]chart.Series, len(shown))}
	for i, w := range shown {
		if !has(w.Run) {
			continue
		}

		points := pointsOf(w.Run.Series, w.StartSeconds, y, func(p perf.Point) float64 { return value(w.Run, p) })
		if len(points) > 0 {
			panel.Series[i] = chart.Series{Name: legendName(w.Name), Points: points}
		}
	}
	return panel
}

func throughputPanel(shown []workload) chart.Panel {
	rate := func(run *perf.Result, p perf.Point) float64 {
		if run.Produce == nil {
			return pointRate(p.ConsumedBytes, p)
		}
		return pointRate(p.ProducedBytes, p)
	}
	ran := func(run *perf.Result) bool { return run.Flow().Seconds > 0 }
	panel := workloadsOverTime("Throughput over time", chart.Axis{Label: "MB/s written"}, shown, ran, rate)

	var peaks []float64
	for i, w := range shown {
		series := &panel.Series[i]
		if len(series.Points) == 0 {
			continue
		}
		if w.Run.Produce == nil {
			series.Name += " (read)"
			panel.Y.Label = "MB/s written or read"
		}

		peak := 0.0
		for _, p := range series.Points {
			peak = max(peak, p.Y)
		}
		if peak > 0 {
			peaks = append(peaks, peak)
		}
	}

	// On a linear scale, one fast workload would flatten the others. The scale is chosen after the points,
	// so that a second with no record stays in the line, at the axis.
	const widest = 30
	panel.Y.Log = len(peaks) > 0 && slices.Max(peaks) > widest*slices.Min(peaks)
	return panel
}

func legendName(name string) string {
	const columns = 28
	return document.Shorten(name, columns)
}

func warmupOf(shown []workload) chart.Span {
	span := chart.Span{Label: "warm-up"}
	for _, w := range shown {
		if len(w.Run.Series) > 0 && w.Run.Series[0].At < 0 {
			span.From = min(span.From, w.StartSeconds+w.Run.Series[0].At)
		}
	}
	return span
}

// starts marks when late workloads started. If there are many, it marks only those that are drawn.
func (v mixView) starts(shown []workload) (moments chart.Moments) {
	events := slices.DeleteFunc(slices.Clone(v.Events), func(e perf.Event) bool { return e.Kind != perf.EventWorkloadStart })
	if len(events) > chart.MostSeries {
		drawn := namesOf(shown)
		events = slices.DeleteFunc(events, func(e perf.Event) bool { return !slices.Contains(drawn, e.Workload) })
	}

	var names []string
	for _, e := range events {
		moments.At = append(moments.At, e.At)
		names = append(names, legendName(e.Workload))
	}

	moments.Label = "start of " + units.Some(names, 2)
	return moments
}
