package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/sweep"
)

// medianScale returns the median of the scales that a cell's searches confirmed, or 0 if it has none.
func medianScale(cell *sweep.Cell) float64 {
	var scales []float64
	for _, limit := range cell.Limits {
		if limit.Confirmed && limit.Scale > 0 {
			scales = append(scales, limit.Scale)
		}
	}

	if len(scales) == 0 {
		return 0
	}
	return units.Median(scales)
}

func summaryOf(cell *sweep.Cell, workload string) *sweep.Summary {
	for _, w := range cell.Workloads {
		if w.Name == workload {
			return w.Summary
		}
	}
	return nil
}

// addWorkloads shows each workload in each cell, and what the axes did to the workloads that are not in focus.
func (e experimentView) addWorkloads(d *document.Document) {
	const mostOnTerminal = 2 * mostRows

	t := &document.Table{Columns: slices.Concat(
		[]document.Column{workloadColumn},
		e.axisColumns(),
		[]document.Column{spare("records/s", 0), spare("MB/s", 1), spare("p99 (ms)", 0), spare("e2e p99 (ms)", 0), spare("met", 0)},
	)}

	measured := e.measured()
	expects := e.conditions() != ""
	for _, w := range e.Workloads {
		for _, cell := range measured {
			s := summaryOf(cell, w.Name)
			if s == nil {
				continue
			}

			row := e.row(cell,
				units.Figure(s.RecordsPerSec.Median),
				mbps(s.BytesPerSec.Median),
				p99Text(s.Latency),
				p99Text(s.EndToEnd),
				when(expects, fmt.Sprintf("%d/%d", s.Met, s.Runs)),
			)
			t.Add(slices.Insert(row, 0, w.Name)...)
		}
	}

	tooLong := len(t.Rows) > mostOnTerminal
	d.Add(document.Section{Heading: "Each workload", Table: t, Detail: tooLong})
	if tooLong {
		d.Add(document.Section{Lines: []string{"HTML, Markdown and CSV have the figures of each workload."}})
	}
	d.Add(document.Section{Lines: e.sideEffects()})
}

// sideEffects has a line for each workload that an axis affected, and one for all in which it made no difference.
func (e experimentView) sideEffects() (lines []string) {
	others := slices.DeleteFunc(slices.Clone(e.Effects), func(effect sweep.Effect) bool { return effect.Workload == e.Focus })
	alike := groupBy(others, func(effect sweep.Effect) [2]string { return [2]string{effect.Axis, effect.Message} })

	// What mattered comes first, so that a long list cannot hide it.
	rank := func(group []sweep.Effect) int {
		return slices.Index([]bool{group[0].Finding == sweep.Mattered, true}, true)
	}
	slices.SortStableFunc(alike, func(a, b []sweep.Effect) int { return rank(a) - rank(b) })

	for i, group := range alike {
		if i >= mostRows && group[0].Finding != sweep.Mattered {
			return append(lines, "Nothing else can be told from chance.")
		}

		var names []string
		for _, effect := range group {
			names = append(names, effect.Workload)
		}

		effect := group[0]
		effect.Workload = units.Some(names, mostNames)
		lines = append(lines, e.effectText(effect))
	}
	return lines
}

// workloadsAgainst draws each workload's p99 along one axis, and then each other figure on which a workload that is not
// in focus has a goal. The other axes are held at the anchor's values.
func (e experimentView) workloadsAgainst(x sweep.Axis, others []sweep.Axis, anchor *sweep.Cell) []chart.Panel {
	shown := e.mostAffected(chart.MostSeries)
	goals := chartGoals(only(e.chartGoals(), func(g *chartGoal) bool { return slices.Contains(shown, g.workload) }))
	cells := slices.DeleteFunc(e.measured(), func(cell *sweep.Cell) bool { return !agrees(cell, others, anchor.Settings) })
	axis, style, places := e.layOutAxis(x)

	panelOf := func(titled chartFigure, note string, pick func(cellSample) chartFigure) chart.Panel {
		panel := cellPanel(titled, axis)
		panel.Title = "each workload's " + titled.title() + " by " + e.chartAxisName(x)

		var whiskers whiskerKinds
		var placed []placedGoal
		for _, name := range shown {
			series := chart.Series{Name: legendName(name), Style: style}
			var figure chartFigure
			for _, cell := range cells {
				if sample := sampleOfWorkload(cell, name); sample.Summary != nil {
					figure = pick(sample)
					whiskers.plot(&series, places[cell.Settings[x.Name]], sample, figure)
				}
			}

			if len(series.Points) > 0 {
				panel.Series = append(panel.Series, series)
				placed = append(placed, goals.of(name).on(figure).beside(series.Name)...)
			}
		}

		panel.Note = e.heldAt(others, anchor.Settings) + note +
			when(len(shown) < len(e.Workloads), fmt.Sprintf("The %d most affected. ", len(shown))) + whiskers.note()
		drawCellGoals(&panel, placed)
		return panel
	}

	panels := []chart.Panel{panelOf(chartedP99, "End to end for an e2e workload. ", cellSample.leadingP99)}
	unfocused := chartGoals(only(goals, func(g *chartGoal) bool { return g.workload != e.Focus }))
	for _, figure := range unfocused.undrawnFigures() {
		note := when(figure == chartedP99, "From schedule to the acknowledgement. ")
		panels = append(panels, panelOf(figure, note, func(cellSample) chartFigure { return figure }))
	}
	return panels
}

func (e experimentView) mostAffected(most int) []string {
	ratios := map[string]float64{}
	for _, effect := range e.Effects {
		ratios[effect.Workload] = max(ratios[effect.Workload], effect.Ratio)
	}

	var names []string
	for _, w := range e.Workloads {
		names = append(names, w.Name)
	}
	return foremost(names, most, func(a, b string) int { return cmp.Compare(ratios[b], ratios[a]) })
}
