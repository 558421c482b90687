package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/sweep"
)

type compareView struct{ *sweep.Comparison }

func (v compareView) label(c sweep.Change) string {
	if slices.ContainsFunc(v.Changes, func(other sweep.Change) bool { return other.Experiment != c.Experiment }) {
		return c.Experiment + when(c.Cell != "", ": "+c.Cell)
	}
	return cmp.Or(c.Cell, c.Experiment)
}

// figures lists the figures compared, each as its first change.
func (v compareView) figures() (figures []sweep.Change) {
	for _, c := range v.Changes {
		if !slices.ContainsFunc(figures, func(f sweep.Change) bool { return f.Figure == c.Figure }) {
			figures = append(figures, c)
		}
	}
	return figures
}

func (v compareView) document() *document.Document {
	d := &document.Document{Title: "Comparison", Command: v.Command}
	regressions, significant := 0, 0
	for _, figure := range v.figures() {
		t := table("cell", "old", "new", "change", "p")
		t.Columns = append(t.Columns, document.Column{Title: "finding"})
		for _, c := range v.Changes {
			if c.Figure != figure.Figure {
				continue
			}
			finding := cmp.Or(when(c.Regression, "regression"), when(c.Significant, "real"), when(c.P > 0, "~"), "too few runs")
			t.Add(v.label(c), units.Figure(c.Old), units.Figure(c.New), signedPercent(c.Change), when(c.P > 0, units.Grouped(c.P, 3)),
				finding)
			if c.Regression {
				regressions++
			} else if c.Significant {
				significant++
			}
		}
		d.Add(document.Section{Heading: figure.Figure + " (" + figure.Unit + ")", Table: t})
	}
	differing := &document.Table{Columns: []document.Column{{Title: "setting"}, {Title: "old"}, {Title: "new"}}}
	for _, difference := range v.Differences {
		differing.Add(difference.Name, cmp.Or(difference.Old, "(none)"), cmp.Or(difference.New, "(none)"))
	}
	d.Add(document.Section{Heading: "Settings that differ", Table: differing})
	for _, obstacle := range v.Obstacles[:min(len(v.Obstacles), 10)] {
		d.Warnings = append(d.Warnings, warning.Warning{Code: warning.NotComparable, Message: obstacle + "."})
	}
	switch d.Bad = regressions > 0; {
	case regressions > 0:
		d.Answer = []string{units.Plural(regressions, "figure") + " got significantly worse" +
			when(v.Tolerance > 0, ", by more than "+units.Short(100*v.Tolerance)+"%") + "."}
	case len(v.Obstacles) > 0:
		d.Answer = []string{"These results cannot rule out a regression; see the warnings."}
	default:
		d.Answer = []string{fmt.Sprintf("No regression. %d of %s changed significantly; ~ cannot be told from chance.", significant,
			units.Plural(len(v.Changes), "figure"))}
	}
	return d
}

func (v compareView) charts() (panels []chart.Panel) {
	for _, figure := range v.figures() {
		panel := chart.Panel{
			Title: "Old and new " + figure.Figure, Note: "* marks a significant change.",
			Y:      chart.Axis{Label: figure.Figure + " (" + figure.Unit + ")"},
			X:      chart.Axis{Label: "cell, in the order of the table"},
			Series: []chart.Series{{Name: "old", Style: chart.Bars}, {Name: "new", Style: chart.Bars}},
		}
		for _, c := range v.Changes {
			if at := float64(len(panel.X.Names)); c.Figure == figure.Figure {
				name := fmt.Sprint(at + 1)
				if len(v.Changes) <= 2*len(v.figures()) {
					name, panel.X.Label = v.label(c), "cell"
				}
				panel.X.Names = append(panel.X.Names, name+when(c.Significant, " *"))
				panel.Series[0].Points = append(panel.Series[0].Points, chart.Point{X: at, Y: c.Old})
				panel.Series[1].Points = append(panel.Series[1].Points, chart.Point{X: at, Y: c.New})
			}
		}
		panels = append(panels, panel)
	}
	return panels
}

func (v compareView) sheet() *sheet {
	s := new(sheet)
	for _, c := range v.Changes {
		s.newRow()
		s.text("experiment", c.Experiment)
		s.text("cell", c.Cell)
		s.text("figure", c.Figure)
		s.text("unit", c.Unit)
		s.number("old", c.Old)
		s.number("new", c.New)
		s.number("change_percent", 100*c.Change)
		s.put("p", when(c.P > 0, units.Plain(c.P)))
		s.text("significant", fmt.Sprint(c.Significant))
		s.text("regression", fmt.Sprint(c.Regression))
	}
	return s
}
