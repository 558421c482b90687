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
	var goals chartGoals
	var results []perf.WorkloadResult
	for _, w := range shown {
		goals = append(goals, judgedChartGoals(w.Name, w.Run)...)
		results = append(results, w.WorkloadResult)
	}

	produces := func(run *perf.Result) bool { return run.Produce != nil }
	checks := func(run *perf.Result) bool { return run.EndToEnd != nil }
	panels := drawable([]chart.Panel{
		throughputPanel(shown, goals),
		workloadsOverTime("p99 from schedule over time", chart.Axis{Label: "p99 (ms)", Log: true}, shown, goals,
			mixCurve{chartedP99, produces, func(_ *perf.Result, p perf.Point) float64 { return p.P99 }}),
		workloadsOverTime("End-to-end p99 over time", chart.Axis{Label: "end-to-end p99 (ms)", Log: true}, shown, goals,
			mixCurve{chartedEndToEndP99, checks, func(_ *perf.Result, p perf.Point) float64 { return p.EndToEndP99 }}),
		workloadsOverTime("Consumer lag of e2e workloads over time", chart.Axis{Label: "lag (records)", Integers: true}, shown, goals,
			mixCurve{chartedLag, checks, func(_ *perf.Result, p perf.Point) float64 { return float64(p.Lag) }}),
	})
	panels = append(panels, wholeRunPanels(goals, results)...)
	for i := range panels {
		panels[i].Note = v.chartNote(shown) + panels[i].Note
	}

	panels = append(panels, drawable(brokerMetricsCharts(v.Total()))...)
	for i := range panels {
		if panel := &panels[i]; panel.X.Label == timeLabel {
			panel.X.Reach = math.Floor(v.Seconds)
			panel.Shade = warmupOf(shown)
			panel.Moments = v.starts(shown)
		}
	}

	v.drill().mark(panels)
	return caveat(panels, v.Cluster.Kind)
}

func (v mixView) chartNote(shown []workload) string {
	return when(len(shown) < len(v.workloads), subsetNote(len(shown), len(v.workloads))+" ")
}

// mixCurve is a figure for each second of the workloads that have it.
type mixCurve struct {
	figure chartFigure
	has    func(*perf.Result) bool
	value  func(*perf.Result, perf.Point) float64
}

// workloadsOverTime draws one figure of the workloads that have it. The others get an empty series, because a series
// takes its colour from its place, and a workload should have one colour in every panel.
func workloadsOverTime(title string, y chart.Axis, shown []workload, goals chartGoals, c mixCurve) chart.Panel {
	panel := chart.Panel{Title: title, X: chart.Axis{Label: timeLabel}, Y: y, Series: make([]chart.Series, len(shown))}

	var placed []placedGoal
	for i, w := range shown {
		points := pointsOf(w.Run.Series, w.StartSeconds, y, func(p perf.Point) float64 { return c.value(w.Run, p) })
		if c.has(w.Run) && len(points) > 0 {
			panel.Series[i] = chart.Series{Name: legendName(w.Name) + when(w.Run.Produce == nil, " (read)"), Points: points}
			placed = append(placed, goals.of(w.Name).overTime(panel.Series[i], c.figure, w.Run)...)
		}
	}

	drawGoals(&panel, placed)
	return panel
}

func throughputPanel(shown []workload, goals chartGoals) chart.Panel {
	rate := func(run *perf.Result, p perf.Point) float64 {
		if run.Produce == nil {
			return pointRate(p.ConsumedBytes, p)
		}
		return pointRate(p.ProducedBytes, p)
	}
	ran := func(run *perf.Result) bool { return run.Flow().Seconds > 0 }
	panel := workloadsOverTime("Throughput over time", chart.Axis{Label: "MB/s written"}, shown, goals, mixCurve{chartedMBps, ran, rate})

	var peaks []float64
	for i, w := range shown {
		series := &panel.Series[i]
		if len(series.Points) == 0 {
			continue
		}
		if w.Run.Produce == nil {
			panel.Y.Label = "MB/s written or read"
		}
		if pace, ok := paceLine(w.Run, w.StartSeconds); ok {
			pace.Tag = when(pace.Tag != "", legendName(w.Name)+": "+pace.Tag)
			panel.Goals = append(panel.Goals, pace)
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
