package report

import (
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// chartGoal is an expectation that a chart can draw.
type chartGoal struct {
	text     string
	figure   chartFigure
	bound    float64 // in the figure's unit
	workload string  // It is empty unless the goal is of a mix.

	judged, met bool // Only the goal of a single run has an outcome.
	drawn       bool
}

type chartGoals []*chartGoal

// parseChartGoals skips what it cannot read, such as the expectations of a later release.
func parseChartGoals(workload string, texts ...string) (goals chartGoals) {
	for _, text := range texts {
		e, err := expect.Parse(text)
		figure := chartFigure{e.Source, e.Figure, e.InBytes}
		if err == nil && figure.isCharted() {
			_, size := figure.unit()
			goals = append(goals, &chartGoal{text: e.Text, figure: figure, bound: e.Bound / size, workload: workload})
		}
	}
	return goals
}

// judgedChartGoals returns the goals of a run with their outcomes.
func judgedChartGoals(workload string, run *perf.Result) (goals chartGoals) {
	for _, e := range run.Expectations {
		for _, goal := range parseChartGoals(workload, e.Expression) {
			goal.judged, goal.met = true, e.Met
			if run.Produce == nil && goal.figure.source == expect.ConsumeThroughput { // It has no other throughput.
				goal.figure.source = expect.Throughput
			}
			goals = append(goals, goal)
		}
	}
	return goals
}

// chartGoalsOfMix returns the goals that a mix's workloads were held to, for a chart of many runs of it.
func chartGoalsOfMix(mix *perf.MixResult) (goals chartGoals) {
	for _, w := range mix.Workloads {
		for _, e := range w.Run.Expectations {
			goals = append(goals, parseChartGoals(w.Name, e.Expression)...)
		}
	}
	return goals
}

func (goals chartGoals) of(workload string) chartGoals {
	return only(goals, func(g *chartGoal) bool { return g.workload == workload })
}

func (goals chartGoals) on(figure chartFigure) chartGoals {
	return only(goals, func(g *chartGoal) bool { return g.figure == figure })
}

// undrawnFigures returns the figures whose goals no panel has yet, each once.
func (goals chartGoals) undrawnFigures() (figures []chartFigure) {
	for _, g := range goals {
		if !g.drawn && !slices.Contains(figures, g.figure) {
			figures = append(figures, g.figure)
		}
	}
	return figures
}

// placedGoal is a goal with its place on a panel.
type placedGoal struct {
	*chartGoal
	line chart.Goal

	converted string // It is the bound in the panel's unit, if it was given in another.
	wholeRun  bool   // The panel shows each second, and the goal is not about each second.
}

// beside places goals at their bounds, in the colour of the series with the given name.
func (goals chartGoals) beside(series string) (placed []placedGoal) {
	for _, g := range goals {
		placed = append(placed, placedGoal{chartGoal: g, line: chart.Goal{Of: series, Value: g.bound}})
	}
	return placed
}

// overTime places the goals on a figure beside a series that shows it for each second of a run.
func (goals chartGoals) overTime(series chart.Series, figure chartFigure, run *perf.Result) []placedGoal {
	if len(series.Points) == 0 {
		return nil
	}
	placed := goals.on(figure).beside(series.Name)

	if size := meanRecordMB(figure.flowOf(run)); size > 0 {
		for _, g := range goals.on(chartFigure{source: figure.source}).beside(series.Name) {
			g.line.Value *= size
			g.converted = " records/s (" + units.Short(g.line.Value) + " MB/s)"
			placed = append(placed, g)
		}
	}

	for i := range placed {
		placed[i].wholeRun = figure != chartedMax && figure != chartedLag // One second can miss a goal on these.
	}
	return placed
}

func meanRecordMB(flow perf.Flow) float64 { return units.Ratio(flow.Bytes, flow.Records) / units.MB }

// onSpectrum places each goal on a percentile of the given kind of latency at that percentile.
func (goals chartGoals) onSpectrum(series string, source expect.Source) (placed []placedGoal) {
	oneIn := map[string]float64{"p50": 2, "p95": 20, "p99": 100, "p999": 1000}

	for _, g := range goals.beside(series) {
		if at, isPercentile := oneIn[g.figure.name]; isPercentile && g.figure.source == source {
			g.line.Only = &chart.Span{From: at, To: at}
			placed = append(placed, g)
		}
	}
	return placed
}

// drawGoals gives a panel its goals. Workloads that have the same goal share its line and its entry in the legend.
func drawGoals(panel *chart.Panel, placed []placedGoal) {
	for _, group := range groupBy(placed, func(g placedGoal) string { return g.text + g.converted }) {
		label := goalLegend(group)

		for _, same := range groupBy(group, func(g placedGoal) chart.Span { return spanOrZero(g.line.Only) }) {
			line := same[0].line
			line.Label = label
			line.Tag = when(same[0].wholeRun, "whole run: ") + same[0].text
			if len(group) > 1 {
				line.Of = ""
			}
			panel.Goals = append(panel.Goals, line)
		}
	}

	for _, g := range placed {
		g.drawn = true
	}
	if slices.ContainsFunc(placed, func(g placedGoal) bool { return g.wholeRun }) {
		addChartNote(panel, "A single second may cross a whole-run goal without missing it.")
	}
}

func spanOrZero(span *chart.Span) chart.Span {
	if span == nil {
		return chart.Span{}
	}
	return *span
}

// goalLegend names a goal and the workloads that have it, and gives its outcome.
func goalLegend(group []placedGoal) string {
	var owners, missers []string
	for _, g := range group {
		owners = append(owners, legendName(g.workload))
		if !g.met {
			missers = append(missers, legendName(g.workload))
		}
	}

	first := group[0]
	whose := either(len(owners) > 2, units.Plural(len(owners), "workload"), units.Some(owners, 2))
	label := when(first.wholeRun, "whole-run ") + "goal " + first.text + first.converted + when(first.workload != "", " of "+whose)

	switch {
	case !first.judged:
		return label
	case len(missers) == 0:
		return label + ": met"
	case len(missers) == len(group):
		return label + ": missed"
	}
	return label + ": missed by " + units.Some(missers, 1)
}

func addChartNote(panel *chart.Panel, sentence string) { panel.Note += " " + sentence }

// neverRecovered explains the arrow that stands for a recovery time with no end.
const neverRecovered = "no recovery was seen"

// wholeRunPanels has a panel for each goal that no other chart shows, with a bar for each workload that has it.
func wholeRunPanels(goals chartGoals, workloads []perf.WorkloadResult) (panels []chart.Panel) {
	const farthest = 1e9 // Up to this the axis reaches a goal even if that flattens a bar, whose name has its value.

	for _, figure := range goals.undrawnFigures() {
		panel := chart.Panel{
			Title:        "The whole run's " + figure.title(),
			Y:            chart.Axis{Label: figure.axisLabel(), Integers: figure == chartedLag},
			EndlessLabel: neverRecovered,
		}

		bars := chart.Series{Style: chart.Bars}
		var placed []placedGoal
		for _, w := range workloads {
			own := goals.of(w.Name).on(figure).beside("")
			value, measured := figure.of(w.Run)
			endless := figure == chartedRecovery && runView{w.Run}.drill().unrecovered()
			if len(own) == 0 || !measured && !endless {
				continue
			}

			at := float64(len(bars.Points))
			unit, _ := figure.unit()
			name := when(w.Name != "", legendName(w.Name)+": ") + either(endless, "none seen", units.Figure(value)+" "+unit)
			panel.X.Names = append(panel.X.Names, name)
			bars.Points = append(bars.Points, chart.Point{X: at, Y: value, Endless: endless})
			for _, g := range own {
				g.line.Only = &chart.Span{From: at - 0.45, To: at + 0.45}
				panel.Y.Reach = max(panel.Y.Reach, min(g.bound, farthest))
				placed = append(placed, g)
			}
		}

		panel.Series = []chart.Series{bars}
		drawGoals(&panel, placed)
		panels = append(panels, panel)
	}
	return drawable(panels)
}
