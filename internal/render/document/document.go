// Package document lays one report out as terminal text, Markdown or an HTML page.
// Each of them shows a user's text as text, whatever it holds.
package document

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kperf/kperf/internal/warning"
)

// Document is the content of a report, with no layout. A page has its parts in this order. A terminal has
// the sections first and the outcome last, where the eye ends up.
type Document struct {
	Title   string
	Context string // Context says what was run, and where.
	Outcome Outcome
	Answer  []string
	Bad     bool // Bad marks the answer as bad news, even if there is no outcome.
	Goals   []Goal
	// SubjectKind is what the goals' subjects are, such as "workload".
	SubjectKind string
	Figures     []Figure
	Limiter     string   // Limiter says in a sentence what held the run back, and on what evidence.
	Next        []string // Next says what to do about it.
	// Hints follow Next on a page. They are general advice, of which a terminal's user would tire.
	Hints    []string
	Warnings []warning.Warning
	Sections []Section
	// Settings go by their canonical names. One that holds for only a part of the result is named as in "orders: linger".
	Settings []Fact
	Command  string
	// CommandInText shows the command on a terminal too. A page always has it.
	CommandInText bool
}

// Figure is one of the few numbers that a page shows in large type. A terminal has them in its sections.
type Figure struct{ Name, Value, Note string }

// Section is a part of a report. Its pieces appear in this order. An HTML page folds it under its heading,
// so one with no heading is always in sight.
type Section struct {
	Heading string
	Facts   []Fact
	Groups  []Group // Only a page has these.
	Table   *Table
	Lines   []string
	// Detail is left out on a terminal.
	Detail bool
	// Brief is shown only on a terminal, where it stands in for a detail.
	Brief bool
}

// Fact is a name and its value.
type Fact struct{ Name, Value string }

// Group is some facts under a heading of their own.
type Group struct {
	Heading string
	Facts   []Fact
}

// Table has one unit in each column.
type Table struct {
	Columns []Column
	Rows    [][]string
}

// Column is a column of a table. One with no value in any row is left out.
type Column struct {
	Title  string
	Number bool // Numbers are aligned right, and sorted by value.
	// Spare columns are dropped on a terminal, highest first, until the table fits.
	Spare int
	// Names are a user's, and of any length. On a terminal, long ones lose their middle if the table is too wide.
	Names bool
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Add appends a section, unless it is only a table with no rows.
func (d *Document) Add(section Section) {
	if section.Table != nil && len(section.Table.Rows) == 0 {
		section.Table = nil
	}
	if section.Table != nil || len(section.Facts)+len(section.Groups)+len(section.Lines) > 0 {
		d.Sections = append(d.Sections, section)
	}
}

// filled returns a copy of the table without its empty columns, and with text that is safe to print.
func (t *Table) filled() *Table {
	out := &Table{Rows: make([][]string, len(t.Rows))}
	for i, column := range t.Columns {
		used := slices.ContainsFunc(t.Rows, func(row []string) bool { return cellAt(row, i) != "" })
		if !used {
			continue
		}

		column.Title = Printable(column.Title)
		out.Columns = append(out.Columns, column)
		for r, row := range t.Rows {
			out.Rows[r] = append(out.Rows[r], Printable(cellAt(row, i)))
		}
	}
	return out
}

// cellAt returns a cell of a row, which may be shorter than its table.
func cellAt(row []string, column int) string {
	if column >= len(row) {
		return ""
	}
	return row[column]
}

// pageSections returns the detail of a page: its sections, the goals that its top has no room for, and the settings.
func (d *Document) pageSections() []Section {
	isBrief := func(s Section) bool { return s.Brief }
	whole := Document{Sections: slices.DeleteFunc(slices.Clone(d.Sections), isBrief)}

	if len(d.Goals) > mostLeadingGoals {
		whole.Add(Section{Heading: everyGoal, Table: d.goalTable(d.missesFirst())})
	}
	whole.Add(Section{Heading: "Effective settings", Groups: groupSettings(d.Settings)})
	return whole.Sections
}

// The headings that HTML and Markdown share.
const (
	limiterHeading = "What limited it"
	nextHeading    = "What to do next"
	commandHeading = "To repeat it"
)

// advice is what a page says to do next.
func (d *Document) advice() []string { return slices.Concat(d.Next, d.Hints) }

// Printable replaces control characters, which could move a terminal's cursor or break a table's row.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}
