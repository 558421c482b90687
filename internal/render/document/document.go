// Package document lays one report out as terminal text, Markdown or an HTML page.
// Each of them shows a user's text as text, whatever it holds.
package document

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kperf/kperf/internal/warning"
)

// Document is the content of a report, with no layout.
type Document struct {
	Title    string
	Context  string   // Context says what was run, and where.
	Answer   []string // Answer comes first on a page, and last on a terminal, where the eye ends up.
	Bad      bool     // Bad marks the answer as bad news.
	Outcome  Outcome
	Goals    []Goal
	Limiter  string   // Limiter says what held the run back, and on what evidence.
	Next     []string // Next says what to do about it.
	Sections []Section
	Warnings []warning.Warning
	Settings []Fact
	Command  string
	// CommandInText shows the command on a terminal too. A page always has it.
	CommandInText bool
}

// Outcome is whether a result did what was asked of it. It is empty if nothing was asked.
type Outcome string

// The outcomes.
const (
	Pass Outcome = "PASS"
	Fail Outcome = "FAIL"
)

// Goal is an expectation beside the figure that was measured.
type Goal struct {
	Subject  string // Subject names the workload or the cell, if the result has several.
	Wanted   string
	Observed string
	Met      bool
}

// Section is a part of a report. Its pieces appear in this order.
type Section struct {
	Heading string
	Facts   []Fact
	Table   *Table
	Lines   []string
	// Detail is left out on a terminal.
	Detail bool
	// Brief is shown only on a terminal, where it stands in for a detail.
	Brief bool
}

// Fact is a name and its value.
type Fact struct{ Name, Value string }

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
	if section.Table != nil || len(section.Facts)+len(section.Lines) > 0 {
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

// closingSections returns the sections of a page, followed by the warnings and the settings.
func (d *Document) closingSections() []Section {
	warnings := Section{Heading: "Warnings"}
	for _, warning := range d.Warnings {
		warnings.Facts = append(warnings.Facts, Fact{string(warning.Code), warning.Message})
	}

	settings := &Table{Columns: []Column{{Title: "setting"}, {Title: "value"}}}
	for _, setting := range d.Settings {
		settings.Add(setting.Name, setting.Value)
	}

	isBrief := func(s Section) bool { return s.Brief }
	whole := Document{Sections: slices.DeleteFunc(slices.Clone(d.Sections), isBrief)}
	whole.Add(warnings)
	whole.Add(Section{Heading: "Effective settings", Table: settings})
	return whole.Sections
}

// Printable replaces control characters, which could move a terminal's cursor or break a table's row.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}
