package document

import (
	"io"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// By default tablewriter takes the width of characters such as ± and µ from the locale. The choice is global
// to the library, so it is made once, here.
func init() { twwidth.SetEastAsian(false) }

// write has tablewriter lay the table out. Titles and cells are printed as they are: nothing is
// capitalised, trimmed or wrapped.
func (t *Table) write(out io.Writer, style ...tablewriter.Option) error {
	titles := make([]string, len(t.Columns))
	alignment := make(tw.Alignment, len(t.Columns))
	for i, column := range t.Columns {
		titles[i] = column.Title
		alignment[i] = tw.AlignLeft
		if column.Number {
			alignment[i] = tw.AlignRight
		}
	}

	options := []tablewriter.Option{
		tablewriter.WithAlignment(alignment),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
	}
	table := tablewriter.NewTable(out, append(options, style...)...)
	table.Header(titles)
	if err := table.Bulk(t.Rows); err != nil {
		return err
	}
	return table.Render()
}

// markdown escapes the table's text in place, and writes it in GitHub's Markdown.
func (t *Table) markdown(out io.Writer) error {
	for i, column := range t.Columns {
		t.Columns[i].Title = escape(column.Title)
	}
	for _, row := range t.Rows {
		for i, cell := range row {
			row[i] = escape(cell)
		}
	}

	return t.write(out, tablewriter.WithRenderer(renderer.NewMarkdown()))
}

// text fits the table to a terminal in place, and lays it out with no rules.
func (t *Table) text() (string, error) {
	t.fit()

	// The left border is drawn with the gutter, which indents the table.
	plain := renderer.NewBlueprint(tw.Rendition{
		Symbols:  tw.NewSymbolCustom("plain").WithColumn(gutter),
		Borders:  tw.Border{Left: tw.On, Right: tw.Off, Top: tw.Off, Bottom: tw.Off},
		Settings: tw.Settings{Lines: tw.LinesNone},
	})
	var padded strings.Builder
	err := t.write(&padded, tablewriter.WithRenderer(plain), tablewriter.WithPadding(tw.PaddingNone))
	if err != nil {
		return "", err
	}

	// The library pads the last column too, and prints a line for titles even if all of them are empty.
	var text strings.Builder
	for line := range strings.Lines(padded.String()) {
		line = strings.TrimRight(line, " \n")
		if line != "" {
			text.WriteString(line + "\n")
		}
	}
	return text.String(), nil
}

// fit narrows a table that is too wide. It breaks the titles, shortens very long names, drops spare columns
// and shortens the names further, and stops as soon as the table fits.
func (t *Table) fit() {
	const longName, shortName = 24, 10

	if t.tooWide() {
		t.breakTitles()
	}
	t.shortenNames(longName)

	for t.tooWide() {
		sparest := slices.MaxFunc(t.Columns, func(a, b Column) int { return a.Spare - b.Spare })
		if sparest.Spare == 0 {
			break
		}
		t.dropColumn(slices.Index(t.Columns, sparest))
	}

	t.shortenNames(shortName)
	t.lowerTitles()
}

// shortenNames takes the table's excess width from its names, but leaves them at least so many columns.
func (t *Table) shortenNames(least int) {
	for i, column := range t.Columns {
		if !column.Names {
			continue
		}

		room := max(least, t.widestCell(i)-t.excess())
		for _, row := range t.Rows {
			row[i] = Shorten(row[i], room)
		}
	}
}

func (t *Table) tooWide() bool { return t.excess() > 0 }

// excess returns by how many columns the table is wider than a terminal. It is negative if there is room left.
func (t *Table) excess() int {
	total := 0
	for i, column := range t.Columns {
		widest := t.widestCell(i)
		for line := range strings.SplitSeq(column.Title, "\n") {
			widest = max(widest, twwidth.Width(line))
		}
		total += len(gutter) + widest
	}
	return total - width
}

func (t *Table) widestCell(column int) int {
	widest := 0
	for _, row := range t.Rows {
		widest = max(widest, twwidth.Width(row[column]))
	}
	return widest
}

func (t *Table) dropColumn(column int) {
	t.Columns = slices.Delete(t.Columns, column, column+1)
	for r, row := range t.Rows {
		t.Rows[r] = slices.Delete(row, column, column+1)
	}
}

// breakTitles folds each title to the width of its cells. The library wraps only at spaces, which leaves
// names such as batch-size and linger.ms too wide.
func (t *Table) breakTitles() {
	const narrowest = 7
	for i, column := range t.Columns {
		room := max(t.widestCell(i), narrowest)
		lines := fold(splitAfter(column.Title, " -."), "", room, room)
		t.Columns[i].Title = strings.Join(lines, "\n")
	}
}

// lowerTitles puts blank lines above the shorter titles, so that each one ends just above its cells.
func (t *Table) lowerTitles() {
	mostBreaks := 0
	for _, column := range t.Columns {
		mostBreaks = max(mostBreaks, strings.Count(column.Title, "\n"))
	}

	for i, column := range t.Columns {
		missing := mostBreaks - strings.Count(column.Title, "\n")
		t.Columns[i].Title = strings.Repeat("\n", missing) + column.Title
	}
}

// splitAfter cuts text after each of the separators, which are ASCII characters.
func splitAfter(text, separators string) []string {
	var parts []string
	for {
		i := strings.IndexAny(text, separators)
		if i < 0 {
			return append(parts, text)
		}
		parts = append(parts, text[:i+1])
		text = text[i+1:]
	}
}
