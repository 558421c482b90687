package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

const mostMultiples = 6

func (v sweepView) charts() (panels []chart.Panel) {
	for _, e := range v.experiments() {
		for _, panel := range caveat(drawable(e.charts()), e.anyRun().Cluster.Kind) {
			panel.Title = e.Name + ": " + panel.Title
			panels = append(panels, panel)
		}
	}
	return panels
}

func (e experimentView) charts() (panels []chart.Panel) {
	if e.Mode == perf.ModeRebalance {
		panels = e.timelines()
	}

	measured := e.measured()
	if len(measured) == 0 {
		return panels
	}

	anchor := cmp.Or(e.best(), measured[0]) // It fixes the axes that a panel does not show.
	goals := e.chartGoals()
	figures := e.chartFigures(anchor, goals)

	axes := slices.DeleteFunc(slices.Clone(e.Vary), func(a sweep.Axis) bool { return len(a.Values) < 2 })
	if len(axes) == 0 {
		panels = append(panels, e.eachRun(anchor, figures, goals)...)
	}

	for i, x := range axes {
		others := slices.Concat(axes[:i], axes[i+1:])
		if i == 0 && len(others) >= 2 {
			panels = append(panels, e.multiples(x, others, anchor, figures, goals)...)
		} else {
			panels = append(panels, e.against(x, others, anchor.Settings, figures, goals)...)
		}

		if e.isMix() {
			panels = append(panels, e.workloadsAgainst(x, others, anchor)...)
		}
	}

	if e.Mode == perf.ModeRebalance {
		return panels
	}
	if len(measured) > chart.MostSeries {
		measured = []*sweep.Cell{anchor}
	}
	return append(panels, e.spectrum(measured, goals))
}

func (e experimentView) timelines() (panels []chart.Panel) {
	for i := range e.Cells[:min(len(e.Cells), 2*mostMultiples)] {
		if cell := &e.Cells[i]; len(cell.Runs) > 0 {
			run := runView{cell.Runs[0]}
			panels = append(panels, run.timeline(cmp.Or(e.Label(cell), "who owned each partition")))
			run.drill().mark(panels[len(panels)-1:])
		}
	}
	return panels
}

// multiples repeats the panels of an axis for each value of the second of the others.
func (e experimentView) multiples(
	x sweep.Axis, others []sweep.Axis, anchor *sweep.Cell, figures []chartFigure, goals chartGoals,
) (panels []chart.Panel) {
	for _, value := range thin(others[1].Values, mostMultiples) {
		fixed := perf.Settings{}
		maps.Copy(fixed, anchor.Settings)
		fixed[others[1].Name] = value

		panels = append(panels, e.against(x, others, fixed, figures, goals)...)
	}
	return shareScales(panels)
}

// thin keeps at most so many values, evenly spread and with both ends.
func thin(values []string, most int) []string {
	if len(values) <= most {
		return values
	}
	kept := make([]string, most)
	for i := range kept {
		kept[i] = values[i*(len(values)-1)/(most-1)]
	}
	return kept
}

func shareScales(panels []chart.Panel) []chart.Panel {
	reach := map[string]float64{}
	for _, panel := range panels {
		for _, series := range panel.Series {
			for _, p := range series.Points {
				reach[panel.Y.Label] = max(reach[panel.Y.Label], p.Y, p.High)
			}
		}
	}

	for i := range panels {
		panels[i].Y.Reach = reach[panels[i].Y.Label]
	}
	return panels
}

// against has a panel for each figure along one axis, with a series for each value of the first of the others.
// The rest of the others are held at the fixed values.
func (e experimentView) against(
	x sweep.Axis, others []sweep.Axis, fixed perf.Settings, figures []chartFigure, goals chartGoals,
) (panels []chart.Panel) {
	lines := sweep.Axis{Values: []string{""}}
	if len(others) > 0 {
		lines = sweep.Axis{Name: others[0].Name, Values: thin(others[0].Values, chart.MostSeries)}
		others = others[1:]
	}

	var cells []*sweep.Cell
	var absent int
	for i := range e.Cells {
		cell := &e.Cells[i]
		switch {
		case !slices.Contains(lines.Values, cell.Settings[lines.Name]) || !agrees(cell, others, fixed):
		case cell.Summary == nil:
			absent++
		default:
			cells = append(cells, cell)
		}
	}

	for _, figure := range figures {
		panel := e.figureAgainst(figure, x, lines, cells)
		panel.Note = e.heldAt(others, fixed) + when(absent > 0, units.Plural(absent, "cell")+" failed or did not run. ") + panel.Note
		drawCellGoals(&panel, goals.of(e.Focus).on(figure).beside(""))
		panels = append(panels, panel)
	}
	return panels
}

// figureAgainst draws a figure of measured cells along one axis, with a series for each value of another.
func (e experimentView) figureAgainst(figure chartFigure, x, lines sweep.Axis, cells []*sweep.Cell) chart.Panel {
	axis, style, places := e.layOutAxis(x)
	panel := cellPanel(figure, axis)
	panel.Title = figure.title() + when(e.isMix(), " of "+e.shortWhose()) + " by " + e.chartAxisName(x)
	for _, value := range lines.Values {
		panel.Series = append(panel.Series, chart.Series{Name: when(lines.Name != "", e.AxisLabel(lines.Name)+" "+value), Style: style})
	}

	var whiskers whiskerKinds
	for _, cell := range cells {
		sample, at := sampleOfCell(cell), places[cell.Settings[x.Name]]
		whiskers.plot(&panel.Series[slices.Index(lines.Values, cell.Settings[lines.Name])], at, sample, figure)
	}
	panel.Note = whiskers.note()

	if figure == chartedMBps {
		panel.Goals = e.paceLines(cells, func(cell *sweep.Cell) float64 { return places[cell.Settings[x.Name]] })
		if slices.ContainsFunc(cells, func(c *sweep.Cell) bool { return c.Summary.FollowersBehind > 0 }) {
			addChartNote(&panel, "Followers fell behind in some cells; see the table.")
		}
	}
	return panel
}

// cellPanel is an empty panel for a figure of cells.
func cellPanel(figure chartFigure, x chart.Axis) chart.Panel {
	return chart.Panel{
		X:            x,
		Y:            chart.Axis{Label: figure.axisLabel(), Integers: figure == chartedLag},
		EndlessLabel: neverRecovered + " in at least one run",
	}
}

// drawCellGoals warns that a median on the right side of a goal's line is not enough.
func drawCellGoals(panel *chart.Panel, placed []placedGoal) {
	drawGoals(panel, placed)
	if len(placed) > 0 {
		addChartNote(panel, "A cell meets a goal only if all its runs do.")
	}
}

// shortWhose says in a chart's title whose figures a mix's cells have.
func (e experimentView) shortWhose() string { return cmp.Or(legendName(e.Focus), "all") }

// agrees reports whether a cell has the fixed values on the given axes.
func agrees(cell *sweep.Cell, axes []sweep.Axis, fixed perf.Settings) bool {
	return every(axes, func(a sweep.Axis) bool { return cell.Settings[a.Name] == fixed[a.Name] })
}

func (e experimentView) heldAt(axes []sweep.Axis, fixed perf.Settings) string {
	var held []string
	for _, axis := range axes {
		held = append(held, e.AxisLabel(axis.Name)+" "+fixed[axis.Name])
	}
	return when(held != nil, "At "+strings.Join(held, ", ")+". ")
}

// eachRun has a panel for each figure of a lone cell, with a bar for each run.
func (e experimentView) eachRun(cell *sweep.Cell, figures []chartFigure, goals chartGoals) (panels []chart.Panel) {
	for _, figure := range figures {
		panel := cellPanel(figure, chart.Axis{Label: "run"})
		panel.Title = figure.title() + when(e.isMix(), " of "+e.shortWhose()) + " in each run"
		panel.EndlessLabel = neverRecovered

		bars := chart.Series{Style: chart.Bars}
		for i, run := range cell.Runs {
			panel.X.Names = append(panel.X.Names, fmt.Sprint(i+1))
			value, measured := figure.of(run)
			endless := figure == chartedRecovery && runView{run}.drill().unrecovered()

			switch {
			case run.Failure != "":
				panel.Note = "A run with no bar failed."
			case measured || endless:
				bars.Points = append(bars.Points, chart.Point{X: float64(i), Y: value, Endless: endless})
			}
		}
		panel.Series = []chart.Series{bars}

		if figure == chartedMBps {
			panel.Goals = e.paceLines([]*sweep.Cell{cell}, func(*sweep.Cell) float64 { return 0 })
		}
		drawGoals(&panel, goals.of(e.Focus).on(figure).beside(""))
		panels = append(panels, panel)
	}
	return panels
}

func (e experimentView) spectrum(cells []*sweep.Cell, goals chartGoals) chart.Panel {
	endToEnd := slices.ContainsFunc(cells, func(c *sweep.Cell) bool { return c.Summary.EndToEnd != nil })

	var latencies []namedLatency
	for _, cell := range cells {
		if l := cmp.Or(cell.Summary.EndToEnd, cell.Summary.Latency); l != nil {
			latencies = append(latencies, namedLatency{e.Label(cell), l})
		}
	}

	panel := spectrum(when(endToEnd, "end-to-end ")+"latency spectrum"+when(e.isMix(), " of "+e.shortWhose()), latencies)
	if len(cells) == 1 && len(panel.Series) == 1 && len(e.Cells) > 1 {
		panel.Note = "At " + panel.Series[0].Name + "."
		panel.Series[0].Name = ""
	}
	if e.Runs > 1 {
		addChartNote(&panel, "A line pools the records of all a cell's runs.")
	}

	drawCellGoals(&panel, goals.of(e.Focus).onSpectrum("", leadingP99(endToEnd).source))
	return panel
}
