package document

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	width  = 80
	indent = "  "
	gutter = "  "
)

// columns measures text the same way in every locale, so that a saved report does not depend on where it was made.
var columns = &runewidth.Condition{}

// WriteText lays the report out in 80 columns.
func (d *Document) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	write := func(text string) { _, _ = out.WriteString(text) } // Flush reports any error
	write(Wrap(d.Title, "", indent))
	write(Wrap(d.Context, indent, indent))
	for _, s := range d.Sections {
		if s.Detail {
			continue
		}
		write("\n" + Wrap(s.Heading, "", indent))
		var pieces []string
		if len(s.Facts) > 0 {
			pieces = append(pieces, factsText(s.Facts))
		}
		if s.Table != nil {
			pieces = append(pieces, s.Table.filled().text())
		}
		if len(s.Lines) > 0 {
			pieces = append(pieces, wrapAll(s.Lines, indent, indent+indent))
		}
		write(strings.Join(pieces, "\n"))
	}
	if len(d.Warnings) > 0 {
		write("\n")
	}
	for _, warning := range d.Warnings {
		write(Wrap(warning.Message+" ["+string(warning.Code)+"]", "! ", indent))
	}
	if len(d.Answer) > 0 {
		write("\n" + wrapAll(d.Answer, "", indent))
	}
	return out.Flush()
}

func wrapAll(lines []string, first, rest string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(Wrap(line, first, rest))
	}
	return text.String()
}

// Wrap breaks a paragraph at spaces into lines of 80 columns, with one prefix for the first and one for the rest.
func Wrap(paragraph, first, rest string) string {
	if paragraph == "" {
		return ""
	}
	lines := fold(strings.Split(Printable(paragraph), " "), " ", width-columns.StringWidth(first), width-columns.StringWidth(rest))
	return first + strings.Join(lines, "\n"+rest) + "\n"
}

// fold fills lines with words.
func fold(words []string, between string, firstWidth, restWidth int) []string {
	lines, room := []string{words[0]}, firstWidth
	for _, word := range words[1:] {
		last := &lines[len(lines)-1]
		if longer := *last + between + word; columns.StringWidth(strings.TrimSpace(longer)) <= room {
			*last = longer
		} else if word != "" {
			lines, room = append(lines, word), restWidth
		}
	}
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return lines
}

func factsText(facts []Fact) string {
	widest := 0
	for _, fact := range facts {
		widest = max(widest, columns.StringWidth(fact.Name))
	}
	var text strings.Builder
	for _, fact := range facts {
		name := indent + columns.FillRight(Printable(fact.Name), widest) + gutter + " "
		text.WriteString(Wrap(fact.Value, name, strings.Repeat(" ", columns.StringWidth(name))))
	}
	return text.String()
}

// text makes a table fit by breaking its titles over lines, and then by dropping spare columns.
func (t *Table) text() string {
	type laidOut struct {
		Column
		index, width int
		title        []string
	}
	var all []laidOut
	total := func() int {
		sum := len(indent) - len(gutter)
		for _, c := range all {
			sum += c.width + len(gutter)
		}
		return sum
	}
	for _, breakTitles := range []bool{false, true} {
		if all != nil && total() <= width {
			break
		}
		all = nil
		for i, column := range t.Columns {
			c := laidOut{Column: column, index: i, title: []string{column.Title}}
			for _, row := range t.Rows {
				c.width = max(c.width, columns.StringWidth(row[i]))
			}
			if breakTitles {
				c.title = fold(splitAfter(column.Title, " -."), "", max(c.width, 7), max(c.width, 7))
			}
			for _, line := range c.title {
				c.width = max(c.width, columns.StringWidth(line))
			}
			all = append(all, c)
		}
	}
	for total() > width {
		sparest := slices.MaxFunc(all, func(a, b laidOut) int { return a.Spare - b.Spare })
		if sparest.Spare == 0 {
			break
		}
		all = slices.DeleteFunc(all, func(c laidOut) bool { return c.index == sparest.index })
	}
	var text strings.Builder
	writeRow := func(cell func(laidOut) string) {
		cells := make([]string, len(all))
		for i, c := range all {
			if cells[i] = columns.FillRight(cell(c), c.width); c.Number {
				cells[i] = columns.FillLeft(cell(c), c.width)
			}
		}
		if line := strings.TrimRight(strings.Join(cells, gutter), " "); line != "" {
			text.WriteString(indent + line + "\n")
		}
	}
	const mostTitleLines = 6
	for fromEnd := mostTitleLines; fromEnd > 0; fromEnd-- {
		writeRow(func(c laidOut) string {
			if fromEnd > len(c.title) {
				return ""
			}
			return c.title[len(c.title)-fromEnd]
		})
	}
	for _, row := range t.Rows {
		writeRow(func(c laidOut) string { return row[c.index] })
	}
	return text.String()
}

func splitAfter(text, separators string) (parts []string) {
	for {
		i := strings.IndexAny(text, separators)
		if i < 0 {
			return append(parts, text)
		}
		parts, text = append(parts, text[:i+1]), text[i+1:]
	}
}
