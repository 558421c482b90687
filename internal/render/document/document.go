// Package document lays one report out as terminal text, Markdown or an HTML page.
// Each of them shows a user's text as text, whatever it holds.
package document

import (
	"strings"
	"unicode"

	"github.com/kperf/kperf/internal/warning"
)

// Document is a report.
type Document struct {
	Title    string
	Context  string   // what was run, and where
	Answer   []string // last on a terminal, where the eye ends up; first on a page
	Bad      bool     // the answer is bad news
	Sections []Section
	Warnings []warning.Warning
	Settings []Fact
	Command  string
}

// Section is a part of a report. Its pieces appear in this order.
type Section struct {
	Heading string
	Facts   []Fact
	Table   *Table
	Lines   []string
	// Detail is left out on a terminal.
	Detail bool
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
	Number bool // aligned right, and sorted by value
	// Spare columns are dropped on a terminal, highest first, until the table fits.
	Spare int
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

// filled returns the table without its empty columns, and with text that is safe to print.
func (t *Table) filled() *Table {
	out := &Table{Rows: make([][]string, len(t.Rows))}
	for i, column := range t.Columns {
		used := false
		for _, row := range t.Rows {
			used = used || i < len(row) && row[i] != ""
		}
		if !used {
			continue
		}
		column.Title = Printable(column.Title)
		out.Columns = append(out.Columns, column)
		for r, row := range t.Rows {
			cell := ""
			if i < len(row) {
				cell = Printable(row[i])
			}
			out.Rows[r] = append(out.Rows[r], cell)
		}
	}
	return out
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
