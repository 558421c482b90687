package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/kafka/brokermetrics"
	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// metricsUnit is how a figure's values are shown.
type metricsUnit struct {
	scale float64
	axis  chart.Axis
	text  func(float64) string

	isShare bool // Its limit is 100%.
}

var (
	asShare = metricsUnit{100, chart.Axis{Label: "busy (%)", Reach: 100}, units.Percent, true}
	asCores = metricsUnit{1, chart.Axis{Label: "cores", Reach: 1}, tenths, false}
	asMBps  = metricsUnit{1 / float64(units.MB), chart.Axis{Label: "MB/s"}, tenthsOfMB, false}
)

func asCount(label string) metricsUnit {
	return metricsUnit{1, chart.Axis{Label: label, Reach: 1, Integers: true}, units.Short, false}
}

func tenths(value float64) string { return units.Grouped(value, 1) }

func tenthsOfMB(bytes float64) string { return tenths(bytes / units.MB) }

// shownMetrics are the columns of the table, and the charts. A terminal drops the spare columns with the highest numbers first.
var shownMetrics = []struct {
	figure        brokermetrics.Figure
	column, chart string
	unit          metricsUnit
	spare         int
	onlyIfAny     bool // it is 0 on a healthy cluster, and then has no column
}{
	{brokermetrics.RequestThreads, "request threads", "Request threads", asShare, 1, false},
	{brokermetrics.NetworkThreads, "network threads", "Network threads", asShare, 7, false},
	{brokermetrics.CPU, "CPU", "CPU", asShare, 1, false},
	{brokermetrics.Cores, "cores", "CPU of the process", asCores, 6, false},
	{brokermetrics.Disk, "disk", "Busiest disk", asShare, 2, false},
	{brokermetrics.Link, "link", "Busiest link", asShare, 2, false},
	{brokermetrics.Received, "MB/s in", "Bytes received", asMBps, 4, false},
	{brokermetrics.Sent, "MB/s out", "Bytes sent", asMBps, 4, false},
	{brokermetrics.RequestQueue, "queued requests", "", asCount("requests"), 8, false},
	{brokermetrics.GCPauses, "GC pauses", "", asShare, 9, true},
	{brokermetrics.DiskQueue, "disk queue", "", asCount("requests"), 8, false},
	{brokermetrics.DiskRead, "disk MB/s read", "", asMBps, 9, true},
	{brokermetrics.UnderReplicated, "under-replicated", "Under-replicated partitions", asCount("partitions"), 5, true},
	{brokermetrics.FollowerLag, "follower lag", "Follower lag", asCount("lag (records)"), 3, true},
}

// scrapedBroker is the endpoints of one broker, or one endpoint whose broker is not known.
type scrapedBroker struct {
	name      string
	id        *int32
	endpoints []perf.BrokerMetrics
}

func scrapedBrokers(r *perf.Result) (brokers []scrapedBroker) {
	for _, m := range r.BrokerMetrics {
		if len(m.Figures) == 0 {
			continue
		}

		name := brokermetrics.Endpoint(m.URL).Short()
		if m.Broker != nil {
			name = fmt.Sprint("broker ", *m.Broker)
		}

		index := slices.IndexFunc(brokers, func(b scrapedBroker) bool { return b.name == name })
		if index < 0 {
			index = len(brokers)
			brokers = append(brokers, scrapedBroker{name: name, id: m.Broker})
		}
		brokers[index].endpoints = append(brokers[index].endpoints, m)
	}

	slices.SortStableFunc(brokers, func(a, b scrapedBroker) int { return cmp.Compare(a.place(), b.place()) })
	return brokers
}

// place puts the brokers in the order of their ids, and the nameless ones last.
func (b scrapedBroker) place() int64 {
	if b.id == nil {
		return 1 << 32
	}
	return int64(*b.id)
}

// figure takes the higher where both the broker and its machine give one, because that is nearer to a limit.
func (b scrapedBroker) figure(name brokermetrics.Figure) (highest *perf.MetricFigure) {
	for _, m := range b.endpoints {
		figure := m.Figure(perf.MetricName(name))
		if figure != nil && (highest == nil || figure.Mean > highest.Mean) {
			highest = figure
		}
	}
	return highest
}

func anyAboveZero(brokers []scrapedBroker, name brokermetrics.Figure) bool {
	return slices.ContainsFunc(brokers, func(b scrapedBroker) bool {
		figure := b.figure(name)
		return figure != nil && figure.Mean > 0
	})
}

func brokerMetricsSection(r *perf.Result) document.Section {
	brokers := scrapedBrokers(r)
	if len(brokers) == 0 {
		return document.Section{}
	}

	t := &document.Table{Columns: []document.Column{{Title: "Mean of", Names: true}}}
	for _, b := range brokers {
		t.Add(b.name)
	}

	for _, shown := range shownMetrics {
		if shown.onlyIfAny && !anyAboveZero(brokers, shown.figure) {
			continue
		}

		t.Columns = append(t.Columns, document.Column{Title: shown.column, Number: true, Spare: shown.spare})
		for i, b := range brokers {
			var cell string
			if figure := b.figure(shown.figure); figure != nil {
				cell = shown.unit.text(figure.Mean)
			}
			t.Rows[i] = append(t.Rows[i], cell)
		}
	}
	return document.Section{Heading: "Broker metrics", Table: t}
}

func brokerMetricsCharts(r *perf.Result) (panels []chart.Panel) {
	brokers := scrapedBrokers(r)
	panels = drawable([]chart.Panel{brokerLimitsPanel(brokers)})

	for _, shown := range shownMetrics {
		if shown.chart != "" && anyAboveZero(brokers, shown.figure) {
			panel := timePanel("Broker metrics: "+shown.chart, shown.unit.axis, r)
			panels = append(panels, withBrokers(panel, brokers, shown.figure, shown.unit))
		}
	}
	return panels
}

// brokerLimitsPanel shows each resource that has a known limit, on the broker that came nearest to it.
func brokerLimitsPanel(brokers []scrapedBroker) chart.Panel {
	panel := chart.Panel{
		Title:      "Broker metrics: each resource against its limit",
		X:          chart.Axis{Label: "busy (%)"},
		LimitLabel: "the limit",
	}

	gauges := chart.Series{Name: "mean of the busiest broker", Style: chart.Gauges}
	for _, shown := range slices.Backward(shownMetrics) {
		measured := only(brokers, func(b scrapedBroker) bool { return b.figure(shown.figure) != nil })
		if !shown.unit.isShare || shown.chart == "" || len(measured) == 0 {
			continue
		}

		mean := func(b scrapedBroker) float64 { return b.figure(shown.figure).Mean }
		busiest := slices.MaxFunc(measured, func(a, b scrapedBroker) int { return cmp.Compare(mean(a), mean(b)) })
		gauges.Points = append(gauges.Points, chart.Point{
			X: 100 * mean(busiest), Y: addLane(&panel, shown.column, ""), Limit: 100,
			Text: units.Percent(mean(busiest)) + ", " + busiest.name,
		})
		if shown.figure == brokermetrics.Disk {
			panel.Note = "An SSD that is always busy may still take more."
		}
	}

	panel.Series = []chart.Series{gauges}
	return panel
}

// withBrokers gives a panel a line of one figure for each broker.
func withBrokers(panel chart.Panel, brokers []scrapedBroker, name brokermetrics.Figure, unit metricsUnit) chart.Panel {
	drawn := slices.DeleteFunc(slices.Clone(brokers), func(b scrapedBroker) bool { return b.figure(name) == nil })
	if len(drawn) > chart.MostSeries {
		panel.Note = fmt.Sprintf("The highest %d of %d.", chart.MostSeries, len(drawn))
		slices.SortStableFunc(drawn, func(a, b scrapedBroker) int { return cmp.Compare(b.figure(name).Mean, a.figure(name).Mean) })
		drawn = drawn[:chart.MostSeries]
	}

	for _, b := range drawn {
		figure := b.figure(name)
		series := chart.Series{Name: b.name + when(figure.Part != "", ", "+figure.Part)}
		for _, p := range figure.Series {
			series.Points = append(series.Points, chart.Point{X: p.At + p.Seconds/2, Y: p.Value * unit.scale})
		}
		panel.Series = append(panel.Series, series)
	}
	return panel
}
