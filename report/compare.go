package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/sweep"
)

type compareView struct {
	*sweep.Comparison
	severalExperiments bool
	hasWorkloads       bool
}

func newCompareView(comparison *sweep.Comparison) compareView {
	v := compareView{Comparison: comparison}
	for _, c := range comparison.Changes {
		v.severalExperiments = v.severalExperiments || c.Experiment != comparison.Changes[0].Experiment
		v.hasWorkloads = v.hasWorkloads || c.Workload != ""
	}
	return v
}

// cellName is empty for a lone mix, whose workloads say enough.
func (v compareView) cellName(c sweep.Change) string {
	if v.severalExperiments {
		return c.Experiment + when(c.Cell != "", ": "+c.Cell)
	}
	return cmp.Or(c.Cell, when(c.Workload == "", c.Experiment))
}

func (v compareView) byFigure() [][]sweep.Change {
	return groupBy(v.Changes, func(c sweep.Change) string { return c.Figure })
}

func figureName(c sweep.Change) string { return c.Figure + " (" + c.Unit + ")" }

func (v compareView) document() *document.Document {
	d := &document.Document{Title: "Comparison", Command: v.Command}
	for _, changes := range v.byFigure() {
		d.Add(document.Section{Heading: figureName(changes[0]), Table: v.changeTable(changes)})
	}
	d.Add(document.Section{Lines: v.key()})

	d.Add(document.Section{Heading: "Settings that differ", Table: differenceTable("setting", v.Differences)})
	d.Add(document.Section{Heading: "Labels and versions that differ", Table: differenceTable("what", v.Circumstances)})

	d.Warnings = obstacleWarnings(v.Obstacles)
	d.Answer = []string{v.answer()}
	d.Bad = slices.ContainsFunc(v.Changes, func(c sweep.Change) bool { return c.Regression })
	d.Next = nextForObstacles(v.Obstacles)
	if d.Bad {
		d.Next = []string{"Undo what differs between the two results, one thing at a time, and compare again."}
	}
	if isGate(v.Comparison) {
		setGate(d, v.Tolerance, v.gatedFigures(), v.Obstacles)
	}
	return d
}

// isGate also goes by the tolerance, which is all that a program or an earlier release sets.
func isGate(c *sweep.Comparison) bool { return c.Gated || c.Tolerance > 0 }

func differenceTable(title string, differences []sweep.Difference) *document.Table {
	t := &document.Table{Columns: []document.Column{{Title: title}, {Title: "old"}, {Title: "new"}}}
	for _, d := range differences {
		t.Add(d.Name, orNone(d.Old), orNone(d.New))
	}
	return t
}

func (v compareView) gatedFigures() (figures []gatedFigure) {
	for _, c := range only(v.Changes, func(c sweep.Change) bool { return c.P > 0 }) {
		moved := fmt.Sprintf("%s, from %s to %s %s", signedPercent(c.Change), units.Figure(c.Old), units.Figure(c.New), c.Unit)
		figures = append(figures, gatedFigure{
			subject:    joinNames(v.cellName(c), c.Workload),
			name:       c.Figure,
			regression: when(c.Regression, moved),
		})
	}
	return figures
}

func (v compareView) changeTable(changes []sweep.Change) *document.Table {
	t := &document.Table{Columns: slices.Concat(
		[]document.Column{{Title: "cell"}, workloadColumn},
		numbers("old", "new", "change", "p"),
		[]document.Column{{Title: "finding"}},
	)}

	for _, c := range changes {
		t.Add(
			v.cellName(c),
			c.Workload,
			units.Figure(c.Old),
			units.Figure(c.New),
			signedPercent(c.Change),
			pText(c.P),
			finding(c),
		)
	}
	return t
}

func pText(p float64) string {
	switch {
	case p == 0:
		return ""
	case p < 0.001:
		return "<0.001"
	}
	return units.Grouped(p, 3)
}

// key says what the p-values mean, and points out a large change that the runs could not confirm.
func (v compareView) key() (lines []string) {
	const large = 0.1

	tested, doubtful := 0, 0
	for _, c := range v.Changes {
		if c.P == 0 {
			continue
		}

		tested++
		harm := c.Change
		if c.Figure == "throughput" {
			harm = -harm
		}
		if !c.Significant && harm > max(large, v.Tolerance) {
			doubtful++
		}
	}
	if v.Level == 0 || tested == 0 {
		return nil
	}

	lines = append(lines, fmt.Sprintf("p allows for the %s tested, and is significant below %s.",
		units.Plural(tested, "figure"), units.Plain(v.Level)))
	if doubtful > 0 {
		lines = append(lines, fmt.Sprintf("%s looked over %s%% worse, but the runs vary too much to tell that from chance. Add runs.",
			units.Plural(doubtful, "figure"), units.Short(100*max(large, v.Tolerance))))
	}
	return lines
}

func finding(c sweep.Change) string {
	switch {
	case c.Regression:
		return "regression"
	case c.Significant:
		return "real"
	case c.P > 0:
		return "~"
	}
	return "too few runs"
}

func (v compareView) answer() string {
	var regressions, significant int
	var harmed []string
	for _, c := range v.Changes {
		if c.Regression {
			regressions++
			harmed = append(harmed, c.Workload)
		} else if c.Significant {
			significant++
		}
	}

	slices.Sort(harmed)
	harmed = slices.DeleteFunc(slices.Compact(harmed), func(name string) bool { return name == "" })

	switch {
	case regressions > 0:
		return units.Plural(regressions, "figure") + " got significantly worse" +
			when(v.Tolerance > 0, ", by more than "+units.Short(100*v.Tolerance)+"%") +
			when(len(harmed) > 0, ", in "+units.Some(harmed, mostNames)) + "."
	case len(v.Obstacles) > 0:
		return cannotRuleOut
	}
	return fmt.Sprintf("No regression. %d of %s changed significantly; ~ cannot be told from chance.",
		significant, units.Plural(len(v.Changes), "figure"))
}

func (v compareView) sheet() *sheet {
	s := new(sheet)
	for _, c := range v.Changes {
		s.newRow()
		s.text("experiment", c.Experiment)
		s.text("cell", c.Cell)
		if v.hasWorkloads {
			s.text("workload", c.Workload)
		}

		s.text("figure", c.Figure)
		s.text("unit", c.Unit)
		s.number("old", c.Old)
		s.number("new", c.New)
		s.number("change_percent", 100*c.Change)
		s.put("p", when(c.P > 0, units.Plain(c.P)))
		s.flag("significant", c.Significant)
		s.flag("regression", c.Regression)
	}
	return s
}
