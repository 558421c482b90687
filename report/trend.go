package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/internal/units"
)

type trendView struct {
	*trend.Result
	severalExperiments bool
}

func newTrendView(result *trend.Result) trendView {
	other := func(s trend.Series) bool { return s.Experiment != result.Series[0].Experiment }
	return trendView{result, slices.ContainsFunc(result.Series, other)}
}

// subject names a series' cell and workload. It is empty for a lone run.
func (v trendView) subject(s *trend.Series) string {
	return joinNames(when(v.severalExperiments, s.Experiment), s.Cell, s.Workload)
}

// name is that of a series in a sentence.
func (v trendView) name(s *trend.Series) string {
	subject := v.subject(s)
	return s.Figure + when(subject != "", " of "+subject)
}

func (v trendView) started(result int) string {
	started := v.Results[result].Started
	return when(!started.IsZero(), started.UTC().Format("2006-01-02 15:04"))
}

// trendFinding is a shift with its series.
type trendFinding struct {
	*trend.Series
	trend.Shift
}

// findings returns the shifts of some kinds, in time order.
func (v trendView) findings(kinds ...trend.ShiftKind) (found []trendFinding) {
	for i := range v.Series {
		for _, shift := range v.Series[i].Findings() {
			if slices.Contains(kinds, shift.Kind) {
				found = append(found, trendFinding{&v.Series[i], shift})
			}
		}
	}

	slices.SortStableFunc(found, func(a, b trendFinding) int { return cmp.Compare(a.Result, b.Result) })
	return found
}

func (v trendView) named() []trendFinding {
	return v.findings(trend.Step, trend.Drift, trend.Unconfirmed)
}

// byInterest returns the series that regressed, then those that shifted, and then the rest.
func (v trendView) byInterest() []trend.Series {
	rank := func(s trend.Series) int {
		return slices.Index([]bool{s.Regressed(), len(s.Findings()) > 0, true}, true)
	}
	return slices.SortedStableFunc(slices.Values(v.Series), func(a, b trend.Series) int { return rank(a) - rank(b) })
}

func (v trendView) document() *document.Document {
	regressed, _ := v.Gate()
	d := &document.Document{
		Title:    "Trend of " + units.Plural(len(v.Results), "result"),
		Context:  v.context(),
		Answer:   v.answer(),
		Bad:      regressed,
		Next:     v.next(),
		Warnings: obstacleWarnings(v.Obstacles),
		Command:  v.Command,
	}
	if v.Tolerance != nil {
		setGate(d, *v.Tolerance, v.gatedFigures(), v.Obstacles)
	}

	addTail(d, "Results", v.resultTable())
	d.Add(document.Section{Heading: "Left out", Lines: v.unfairLines()})
	d.Add(document.Section{Heading: "Figures", Table: v.seriesTable()})
	addTail(d, "Shifts", v.shiftTable())
	addTail(d, "What changed between results", v.changeTable())
	return d
}

// addTail adds a table in time order, of which a terminal shows only the end.
func addTail(d *document.Document, heading string, t *document.Table) {
	const mostRows = 31

	long := len(t.Rows) > mostRows
	d.Add(document.Section{Heading: heading, Table: t, Detail: long})
	if long {
		tail := &document.Table{Columns: t.Columns, Rows: t.Rows[len(t.Rows)-mostRows:]}
		heading = fmt.Sprintf("%s (the last %d of %s; the other formats have them all)", heading, mostRows, units.Whole(len(t.Rows)))
		d.Add(document.Section{Heading: heading, Table: tail, Brief: true})
	}
}

func (v trendView) context() string {
	first := slices.IndexFunc(v.Results, func(e trend.Entry) bool { return !e.Started.IsZero() })
	if first < 0 || len(v.Series) == 0 {
		return ""
	}
	return fmt.Sprintf("%s, from %s to %s UTC", v.Series[0].Experiment+when(v.severalExperiments, " and others"),
		v.started(first), v.started(len(v.Results)-1))
}

func (v trendView) resultTable() *document.Table {
	const mostSeries = 4

	shown := v.byInterest()
	shown = shown[:min(len(shown), mostSeries)]

	t := &document.Table{Columns: []document.Column{{Title: "started (UTC)"}, {Title: "file", Names: true}}}
	for i, s := range shown {
		t.Columns = append(t.Columns, spare(v.name(&s)+" ("+s.Unit+")", i))
	}
	t.Columns = append(t.Columns, document.Column{Title: "note"})

	notes := map[int]string{}
	for _, f := range v.named() {
		notes[f.Result] = cmp.Or(notes[f.Result], string(f.Kind))
	}

	for i, entry := range v.Results {
		row := []string{v.started(i), entry.File}
		for _, s := range shown {
			row = append(row, figureIfAny(valueOr0(s.Values[i])))
		}
		t.Add(append(row, either(entry.Unfair != "", "left out", notes[i]))...)
	}
	return t
}

func valueOr0(value *float64) float64 { return *cmp.Or(value, new(float64)) }

func (v trendView) unfairLines() (lines []string) {
	for _, entry := range v.Results {
		if entry.Unfair != "" {
			lines = append(lines, entry.File+": "+entry.Unfair)
		}
	}
	return lines
}

func (v trendView) seriesTable() *document.Table {
	t := &document.Table{Columns: []document.Column{
		{Title: "of", Names: true}, {Title: "figure"}, spare("results", 2), {Title: "level", Number: true}, spare("noise", 1),
		{Title: "latest", Number: true}, {Title: "finding"},
	}}

	for _, s := range v.Series {
		t.Add(
			v.subject(&s),
			s.Figure+" ("+s.Unit+")",
			units.Whole(len(only(s.Values, func(value *float64) bool { return value != nil }))),
			units.Figure(s.Level),
			when(s.Tested, "±"+units.Grouped(100*s.Noise, 1)+"%"),
			figureIfAny(valueOr0(s.Values[len(s.Values)-1])),
			seriesFinding(&s),
		)
	}
	return t
}

func seriesFinding(s *trend.Series) string {
	findings := s.Findings()
	switch {
	case !s.Tested:
		return "too few results"
	case s.Regressed():
		return "regression"
	case len(findings) == 0:
		return "steady"
	}
	return string(findings[0].Kind)
}

func (v trendView) shiftTable() *document.Table {
	t := &document.Table{Columns: []document.Column{
		{Title: "from", Names: true}, {Title: "of", Names: true}, {Title: "figure"}, spare("old", 1), spare("new", 2),
		{Title: "change", Number: true}, {Title: "kind"},
	}}

	for _, f := range v.named() {
		t.Add(v.Results[f.Result].File, v.subject(f.Series), f.Figure, units.Figure(f.Old), units.Figure(f.New),
			signedPercent(f.Change), string(f.Kind))
	}
	return t
}

// changeTable leaves out what changes in most results, and warnings, which come and go.
func (v trendView) changeTable() *document.Table {
	t := &document.Table{Columns: []document.Column{
		{Title: "in", Names: true}, {Title: "what", Names: true}, {Title: "old", Names: true}, {Title: "new", Names: true},
	}}

	for _, entry := range v.Results {
		for _, c := range entry.Changes {
			if !c.Routine && c.Name != trend.NewWarning {
				t.Add(entry.File, c.Name, orNone(c.Old), orNone(c.New))
			}
		}
	}
	return t
}

// sheet has a row for each figure of each result, and one for a result that gave none.
func (v trendView) sheet() *sheet {
	s := &sheet{rowsHaveProvenance: true}
	for i, entry := range v.Results {
		measured := only(v.Series, func(series trend.Series) bool { return series.Values[i] != nil })
		if len(measured) == 0 {
			measured = []trend.Series{{}}
		}

		for _, series := range measured {
			s.newRow()
			s.put("started", when(!entry.Started.IsZero(), entry.Started.UTC().Format("2006-01-02T15:04:05Z")))
			s.text("file", entry.File)
			s.seriesAt(&series, i)
			s.text("left_out", entry.Unfair)
			s.provenance(entry.Provenance)
		}
	}
	return s
}

// seriesAt adds to the last row a series' value in one result, and the shift that begins there.
func (s *sheet) seriesAt(series *trend.Series, result int) {
	s.text("experiment", series.Experiment)
	s.text("cell", series.Cell)
	s.text("workload", series.Workload)
	s.text("figure", series.Figure)
	s.text("unit", series.Unit)
	for _, header := range []string{"value", "shift", "change_percent", "regression"} {
		s.put(header, "")
	}

	if series.Values != nil {
		s.number("value", *series.Values[result])
	}
	for _, shift := range series.Findings() {
		if shift.Result == result {
			s.text("shift", string(shift.Kind))
			s.number("change_percent", 100*shift.Change)
			s.flag("regression", shift.Regression)
		}
	}
}
