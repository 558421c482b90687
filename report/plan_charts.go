package report

import (
	"math"
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

// mostPlanLanes leaves room for a name beside each lane.
const mostPlanLanes = 10

func (v planView) charts() (panels []chart.Panel) {
	if len(v.Options) > 1 && v.MonthlyCost.Total > 0 {
		panels = append(panels, v.optionsPanel())
	}
	if len(v.Workloads) > 1 {
		panels = append(panels, v.workloadsPanel())
	}
	if len(v.Runway) > 0 {
		panels = append(panels, v.runwayPanel())
	}
	return append(panels, v.usePanel(), v.curvePanel())
}

// addLane names a lane above those that a panel has, and returns its place. The mark is never cut off.
func addLane(panel *chart.Panel, name, mark string) float64 {
	panel.Y.Names = append(panel.Y.Names, document.Shorten(name, chart.NameColumns-len(mark))+mark)
	return float64(len(panel.Y.Names) - 1)
}

// addBlock draws a stretch of a lane, unless it is empty.
func addBlock(series *chart.Series, lane, from, to float64) {
	if to > from {
		series.Points = append(series.Points, chart.Point{Y: lane, Low: from, High: to})
	}
}

func withPoints(series ...chart.Series) []chart.Series {
	return slices.DeleteFunc(series, func(s chart.Series) bool { return s.Points == nil })
}

func (v planView) barMoneyText(amount float64, of planner.Cost) string {
	return v.moneyText(amount, of) + when(of.Partial, partialMark)
}

func (v planView) optionsPanel() chart.Panel {
	options := v.cheapestOptions(mostPlanLanes)
	panel := chart.Panel{
		Title: "Cost by machine type", X: chart.Axis{Label: v.costTitle()},
		Note: when(len(options) < len(v.Options), units.Whole(len(options))+" of the "+units.Whole(len(v.Options))+" types that fit."),
	}

	var series []chart.Series
	for _, part := range costParts(planner.Cost{}) {
		series = append(series, chart.Series{Name: part.name, Style: chart.Lanes})
	}

	totals := chart.Series{Style: chart.Lanes}
	for _, o := range slices.Backward(options) {
		lane := addLane(&panel, units.Whole(o.Brokers)+" × "+o.Hardware, when(o.MonthlyCost.Partial, partialMark))
		var sum float64
		for i, part := range costParts(o.MonthlyCost) {
			addBlock(&series[i], lane, sum, sum+part.amount)
			sum += part.amount
		}

		total := either(o.MonthlyCost.Total > 0, v.barMoneyText(o.MonthlyCost.Total, o.MonthlyCost), "no price")
		totals.Points = append(totals.Points, chart.Point{Y: lane, Text: total})
	}

	if slices.ContainsFunc(options, func(o planner.Option) bool { return o.MonthlyCost.Partial }) {
		addChartNote(&panel, "A partial cost leaves out something that has no price.")
	}
	panel.Series = withPoints(append(series, totals)...)
	return panel
}

func (v planView) workloadsPanel() chart.Panel {
	cost := v.MonthlyCost
	panel := chart.Panel{Title: "Load by workload", Note: v.shareNote(), X: chart.Axis{Label: "share (%)"}}
	whole := 100.0
	if cost.Total > 0 {
		panel.Title = "Cost by workload"
		panel.X.Label = v.costTitle() + when(cost.Partial, partialMark)
		whole = cost.Total
	}

	bars := chart.Series{Style: chart.Lanes}
	for _, w := range slices.Backward(v.foldedWorkloads(mostPlanLanes)) {
		amount := whole * w.CostShare
		text := either(cost.Total > 0, v.barMoneyText(amount, cost), shareText(w.CostShare))
		bars.Points = append(bars.Points, chart.Point{Y: addLane(&panel, w.Name, ""), High: amount, Text: text})
	}

	panel.Series = []chart.Series{bars}
	return panel
}

// runwayPanel ends some time after the first resource is full, as one that lasts for decades would dwarf the others.
func (v planView) runwayPanel() chart.Panel {
	_, firstFull := v.soonest(func(r planner.Runway) float64 { return r.MonthsUntilFull })
	end := min(12*max(1, math.Ceil(3*firstFull/12)), endlessRunway)

	panel := chart.Panel{
		Title: "Runway of the cluster as priced",
		Note:  v.growthText() + ". Past its margin, a resource has too little headroom.",
		X:     chart.Axis{Label: "months from today"},
	}
	const steps = 6
	for step := range steps + 1 {
		month := end * float64(step) / steps
		panel.X.Ticks = append(panel.X.Ticks, chart.Tick{At: month, Label: units.Short(month)})
	}

	within := chart.Series{Name: "within its margin", Style: chart.Lanes}
	past := chart.Series{Name: "past its margin", Style: chart.Lanes}
	enlarged := chart.Series{Name: "margin, on the largest disk", Style: chart.Dots}
	for _, r := range slices.Backward(v.Runway) {
		lane := addLane(&panel, v.resourceName(r.Resource), "")
		full := either(r.MonthsUntilFull >= endlessRunway, "lasts 100 years or more", "full "+monthText(r.MonthsUntilFull))
		within.Points = append(within.Points, chart.Point{Y: lane, High: min(r.Months, end), Text: full})
		addBlock(&past, lane, r.Months, min(r.MonthsUntilFull, end))
		if r.MonthsIfEnlarged > 0 && r.MonthsIfEnlarged <= end {
			enlarged.Points = append(enlarged.Points, chart.Point{X: r.MonthsIfEnlarged, Y: lane})
		}
	}

	panel.Series = append([]chart.Series{within, past}, withPoints(enlarged)...)
	return panel
}

func (v planView) usePanel() chart.Panel {
	panel := chart.Panel{
		Title:      "What the busiest of " + units.Plural(v.Brokers, "broker") + " uses",
		X:          chart.Axis{Label: "share of the capacity bought (%)", Reach: 100},
		Note:       when(v.largestDisk() != "", "The disk is bought to fit, so it may stand right at its limit."),
		LimitLabel: "limit, with the margin kept free",
	}
	normal := chart.Series{Name: "normally", Style: chart.Gauges}
	failure := chart.Series{Name: "after losing a " + v.Input("survive"), Style: chart.Gauges}

	for _, l := range slices.Backward(v.Limits) {
		lane := addLane(&panel, v.resourceName(l.Resource), "")
		normal.Points = append(normal.Points, v.gauge(lane, l, l.Normal))
		if l.Failure.Allowed > 0 {
			failure.Points = append(failure.Points, v.gauge(lane, l, l.Failure))
		}
	}

	panel.Series = withPoints(normal, failure)
	return panel
}

// gauge shows a use as a share of what was bought, and says both in the resource's own unit.
func (v planView) gauge(lane float64, l planner.Limit, use planner.Use) chart.Point {
	bought := v.bought(l)
	text := units.Short(units.Significant(use.Amount, 3)) + " of " + units.Short(bought) + " " + l.Unit
	if l.Resource == planner.Storage {
		text = units.Size(use.Amount) + " of " + units.Size(bought)
	}
	return chart.Point{X: 100 * units.Ratio(use.Amount, bought), Y: lane, Limit: 100 * use.Allowed, Text: text}
}

func (v planView) curvePanel() chart.Panel {
	panel := chart.Panel{
		Title: "Brokers needed, and what decides",
		Note:  when(v.Hardware != "", "All are "+v.Hardware+". ") + "A mark's shape shows what decides the number.",
		X:     chart.Axis{Label: "target throughput (MB/s)"}, Y: chart.Axis{Label: "brokers", Integers: true},
	}

	for _, points := range groupBy(v.Curve, func(p planner.CurvePoint) planner.Resource { return p.Binding }) {
		series := chart.Series{Name: v.resourceName(points[0].Binding), Style: chart.Dots}
		for _, p := range points {
			series.Points = append(series.Points, chart.Point{X: p.TargetMBps, Y: float64(p.Brokers)})
		}
		panel.Series = append(panel.Series, series)
	}

	needed := float64(v.BrokersNeeded)
	corner := []chart.Point{{X: v.TargetMBps}, {X: v.TargetMBps, Y: needed}, {Y: needed}}
	name := "this plan: " + units.Plural(v.BrokersNeeded, "broker") + " for " + units.Short(v.TargetMBps) + " MB/s"
	panel.Series = append(panel.Series, chart.Series{Name: name, Style: chart.Reference, Points: corner})
	return panel
}
