package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/render/chart"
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

	panels = append(panels,
		v.overTime("Throughput over time", chart.Axis{Label: "MB/s"},
			curve{"produced", v.Produce != nil, func(p perf.Point) float64 { return pointRate(p.ProducedBytes, p) }},
			curve{"consumed", v.Consume != nil, func(p perf.Point) float64 { return pointRate(p.ConsumedBytes, p) }}),
		v.overTime("Latency over time", chart.Axis{Label: "latency (ms)", Log: true},
			curve{"p99 from schedule", v.Produce != nil, func(p perf.Point) float64 { return p.P99 }},
			curve{"max", v.Produce != nil, func(p perf.Point) float64 { return p.Max }},
			curve{"p99 end to end", v.EndToEnd != nil, func(p perf.Point) float64 { return p.EndToEndP99 }}),
		v.overTime("Consumer lag over time", chart.Axis{Label: "lag (records)", Integers: true},
			curve{"", v.EndToEnd != nil, func(p perf.Point) float64 { return float64(p.Lag) }}),
		followerLagChart(v.Result),
		spectrum("Latency spectrum", v.latencies()))
	panels = append(panels, brokerMetricsCharts(v.Result)...)
	v.drill().mark(panels)
	return caveat(drawable(panels), v.Cluster.Kind)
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

type curve struct {
	name  string
	shown bool
	value func(perf.Point) float64
}

func (v runView) overTime(title string, y chart.Axis, curves ...curve) chart.Panel {
	panel := chart.Panel{Title: title, X: chart.Axis{Label: timeLabel}, Y: y}
	if len(v.Series) > 0 {
		panel.Shade = chart.Span{Label: "warm-up", From: v.Series[0].At}
	}

	for _, c := range curves {
		if c.shown {
			panel.Series = append(panel.Series, chart.Series{Name: c.name, Points: pointsOf(v.Series, 0, y, c.value)})
		}
	}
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
		{At: 2, Label: "50"}, {At: 10, Label: "90"}, {At: 100, Label: "99"}, {At: 1e3, Label: "99.9"}, {At: 1e4, Label: "99.99"},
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
		samples := float64(max(2, l.Count))
		step := (4 - math.Log10(2)) / 48
		for power := math.Log10(2); power < 4.05 && math.Pow(10, power) <= samples; power += step {
			oneIn := math.Pow(10, power)
			series.Points = append(series.Points, chart.Point{X: oneIn, Y: units.Milliseconds(histogram.Percentile(100 - 100/oneIn))})
		}
		panel.Series = append(panel.Series, series)
	}
	return panel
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
