package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

const timeLabel = "time (s)"

func (v runView) charts() (panels []chart.Panel) {
	if v.Flow().Records == 0 {
		return nil
	}

	if v.Rebalance != nil {
		panels = append(panels, v.timeline("Who owned each partition"))
	}

	goals := judgedChartGoals("", v.Result)
	panels = append(panels,
		v.throughputOverTime(goals),
		v.overTime("Latency over time", chart.Axis{Label: "latency (ms)", Log: true}, goals,
			curve{"p99 from schedule", v.Produce != nil, chartedP99, func(p perf.Point) float64 { return p.P99 }},
			curve{"max from schedule", v.Produce != nil, chartedMax, func(p perf.Point) float64 { return p.Max }},
			curve{"p99 end to end", v.EndToEnd != nil, chartedEndToEndP99, func(p perf.Point) float64 { return p.EndToEndP99 }}),
		v.overTime("Consumer lag over time", chart.Axis{Label: "lag (records)", Integers: true}, goals,
			curve{"", v.EndToEnd != nil, chartedLag, func(p perf.Point) float64 { return float64(p.Lag) }}),
		followerLagChart(v.Result),
		v.spectrum(goals))
	panels = append(panels, wholeRunPanels(goals, []perf.WorkloadResult{{Run: v.Result}})...)
	panels = append(panels, brokerMetricsCharts(v.Result)...)

	v.drill().mark(panels)
	return caveat(drawable(panels), v.Cluster.Kind)
}

func (v runView) throughputOverTime(goals chartGoals) chart.Panel {
	consumed := chartedConsumedMBps
	if v.Produce == nil {
		consumed = chartedMBps
	}

	panel := v.overTime("Throughput over time", chart.Axis{Label: chartedMBps.axisLabel()}, goals,
		curve{"produced", v.Produce != nil, chartedMBps, func(p perf.Point) float64 { return pointRate(p.ProducedBytes, p) }},
		curve{"consumed", v.Consume != nil, consumed, func(p perf.Point) float64 { return pointRate(p.ConsumedBytes, p) }})
	if v.Produce != nil && v.Consume != nil { // The records of the warm-up are read, but not counted.
		read := &panel.Series[1]
		read.Points = slices.DeleteFunc(read.Points, func(p chart.Point) bool { return p.X < 0 && p.Y == 0 })
	}
	if pace, ok := paceLine(v.Result, 0); ok {
		panel.Goals = append(panel.Goals, pace)
	}
	if groups := v.saved().Groups; v.Consume != nil && groups > 1 {
		addChartNote(&panel, "Consumed is the sum of "+units.Plural(groups, "group")+".")
	}
	return panel
}

func (v runView) spectrum(goals chartGoals) chart.Panel {
	latencies := v.latencies()
	panel := spectrum("Latency spectrum of the whole run", latencies)

	var placed []placedGoal
	for _, l := range latencies {
		for _, source := range []expect.Source{expect.ScheduleLatency, expect.SendLatency, expect.EndToEndLatency} {
			if (chartFigure{source: source}).latencyOf(v.Result) == l.Latency && hasPoints(panel, l.name) {
				placed = append(placed, goals.onSpectrum(l.name, source)...)
			}
		}
	}

	drawGoals(&panel, placed)
	return panel
}

// hasPoints reports whether a panel's series with the given name has anything to draw.
func hasPoints(panel chart.Panel, name string) bool {
	return slices.ContainsFunc(panel.Series, func(s chart.Series) bool { return s.Name == name && len(s.Points) > 0 })
}

// caveat marks charts of a cluster that kperf started, because a chart gets sent on without its report.
func caveat(panels []chart.Panel, kind perf.ClusterKind) []chart.Panel {
	note := map[perf.ClusterKind]string{
		perf.Embedded: "Embedded cluster: not Kafka's figures. ",
		perf.Kafka:    "Kafka and kperf on one machine. ",
	}[kind]

	for i := range panels {
		panels[i].Note = note + panels[i].Note
	}
	return panels
}

// drawable leaves out the panels that have no point.
func drawable(panels []chart.Panel) []chart.Panel {
	return slices.DeleteFunc(panels, func(p chart.Panel) bool {
		return !slices.ContainsFunc(p.Series, func(s chart.Series) bool { return len(s.Points) > 0 })
	})
}

// insertPoint keeps the points of a series in order from left to right.
func insertPoint(series *chart.Series, p chart.Point) {
	place := sort.Search(len(series.Points), func(i int) bool { return series.Points[i].X > p.X })
	series.Points = slices.Insert(series.Points, place, p)
}

// curve is a figure for each second of a run.
type curve struct {
	name   string
	shown  bool
	figure chartFigure
	value  func(perf.Point) float64
}

// timePanel is an empty panel on the time axis that all of a run's charts share.
func timePanel(title string, y chart.Axis, run *perf.Result) chart.Panel {
	panel := chart.Panel{Title: title, X: chart.Axis{Label: timeLabel}, Y: y}
	if len(run.Series) > 0 {
		last := run.Series[len(run.Series)-1]
		panel.Shade = chart.Span{Label: "warm-up", From: run.Series[0].At}
		panel.X.Reach = last.At + last.Seconds
	}
	return panel
}

func (v runView) overTime(title string, y chart.Axis, goals chartGoals, curves ...curve) chart.Panel {
	panel := timePanel(title, y, v.Result)

	var placed []placedGoal
	for _, c := range curves {
		if c.shown {
			series := chart.Series{Name: c.name, Points: pointsOf(v.Series, 0, y, c.value)}
			panel.Series = append(panel.Series, series)
			placed = append(placed, goals.overTime(series, c.figure, v.Result)...)
		}
	}

	drawGoals(&panel, placed)
	return panel
}

// pointsOf places each value at the middle of its second, in a series that began at the given time.
func pointsOf(series []perf.Point, start float64, y chart.Axis, value func(perf.Point) float64) (points []chart.Point) {
	var hole bool
	for _, p := range series {
		height := value(p)
		shown := height > 0 || !y.Log // A second with no record has no latency.
		if shown {
			points = append(points, chart.Point{X: start + p.At + p.Seconds/2, Y: height, AfterHole: hole})
		}
		hole = !shown
	}
	return points
}

// pointRate returns MB/s.
func pointRate(bytes int64, p perf.Point) float64 {
	return units.Ratio(float64(bytes)/units.MB, p.Seconds)
}

// spectrum plots each latency against 1/(1-q), which spreads the tail out.
func spectrum(title string, latencies []namedLatency) chart.Panel {
	ticks := []chart.Tick{
		{At: 2, Label: "50"}, {At: 10, Label: "90"}, {At: 20, Label: "95"},
		{At: 100, Label: "99"}, {At: 1e3, Label: "99.9"}, {At: 1e4, Label: "99.99"},
	}
	panel := chart.Panel{
		Title: title,
		X:     chart.Axis{Label: "percentile", Log: true, Ticks: ticks},
		Y:     chart.Axis{Label: "latency (ms)", Log: true},
	}

	for _, l := range latencies {
		histogram, err := latency.Decode(l.Histogram, l.Mean, l.Max)
		if err != nil {
			panel.Note = "A histogram is damaged, and is left out."
			continue
		}

		// A line ends where its samples do: a thousand of them say nothing of p99.99.
		series := chart.Series{Name: l.name}
		for _, oneIn := range spectrumPlaces(float64(max(2, l.Count))) {
			series.Points = append(series.Points, chart.Point{X: oneIn, Y: units.Milliseconds(histogram.Percentile(100 - 100/oneIn))})
		}
		panel.Series = append(panel.Series, series)
	}
	return panel
}

// spectrumPlaces steps from the median to p99.99, or to one in so many samples. It lands on each percentile that a
// goal can name, so that the line passes through the very figure.
func spectrumPlaces(samples float64) (places []float64) {
	for decade := 1.0; decade <= 1e4; decade *= 10 {
		for _, factor := range []float64{1, 1.2, 1.4, 1.7, 2, 2.4, 2.9, 3.5, 4.2, 5, 6, 7, 8.5} {
			if oneIn := factor * decade; oneIn >= 2 && oneIn <= min(samples, 1e4) {
				places = append(places, oneIn)
			}
		}
	}
	return places
}

// timeline shows each partition's owner. A gap is a group that had not yet settled.
func (v runView) timeline(title string) chart.Panel {
	type place struct {
		topic     string
		partition int32
	}
	panel := chart.Panel{
		Title: title,
		Note:  "A gap is a rebalance under way.",
		X:     chart.Axis{Label: timeLabel},
		Y:     chart.Axis{Label: "partition"},
	}

	lanes := map[place]int{}
	members := map[int]int{}
	for i, step := range v.Rebalance {
		end := v.Flow().Seconds
		if i+1 < len(v.Rebalance) {
			end = v.Rebalance[i+1].At
		}

		for _, m := range step.Members {
			if _, known := members[m.Number]; !known {
				members[m.Number] = len(panel.Series)
				panel.Series = append(panel.Series, chart.Series{Name: fmt.Sprint("member ", m.Number), Style: chart.Lanes})
			}

			for j, partition := range m.Partitions {
				at := place{partition: partition}
				if j < len(m.Topics) {
					at.topic = m.Topics[j]
				}
				if _, known := lanes[at]; !known {
					lanes[at] = len(lanes)
					panel.Y.Names = append(panel.Y.Names, fmt.Sprint(partition))
				}

				series := &panel.Series[members[m.Number]]
				series.Points = append(series.Points,
					chart.Point{Y: float64(lanes[at]), Low: step.At + step.SettleSeconds, High: cmp.Or(end, step.At)})
			}
		}
	}
	return panel
}
