package document

import (
	"bufio"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	width  = 80
	indent = "  "
	gutter = "  "
)

// columns measures text the same way in every locale, so that a saved report does not depend on where
// it was made.
var columns = &runewidth.Condition{}

// WriteText lays the report out in 80 columns. It uses colour only if w is a [ColourTerminal].
func (d *Document) WriteText(w io.Writer) error {
	paint := PainterFor(w)
	out := bufio.NewWriter(w)
	write := func(text string) { _, _ = out.WriteString(text) } // Flush reports any error.

	write(Wrap(d.Title, "", indent))
	write(Wrap(d.Context, indent, indent))

	for _, section := range d.Sections {
		if section.Detail {
			continue
		}
		text, err := section.text()
		if err != nil {
			return err
		}
		write("\n" + text)
	}

	if d.CommandInText && d.Command != "" {
		write("\n" + Wrap("To repeat it: "+d.Command, indent, indent+indent))
	}

	if len(d.Warnings) > 0 {
		write("\n")
	}
	for _, warning := range d.Warnings {
		write(paint(Yellow, Wrap(warning.Message+" ["+string(warning.Code)+"]", "! ", indent)))
	}

	if answer := d.answerText(paint); answer != "" {
		write("\n" + answer)
	}
	return out.Flush()
}

func (d *Document) answerText(paint Painter) string {
	var text strings.Builder
	text.WriteString(wrapAll(d.Answer, "", indent))
	text.WriteString(Wrap(d.Limiter, "", indent))
	text.WriteString(wrapAll(d.Next, "Next: ", indent))

	missed, met := d.goalLines()
	text.WriteString(paint(Red, wrapAll(missed, "", indent)))
	text.WriteString(paint(Green, wrapAll(met, "", indent)))

	text.WriteString(paint(d.Outcome.colour(), Wrap(d.outcomeLine(), "", indent)))
	return text.String()
}

// text returns the section's heading, and under it the section's pieces with a blank line between them.
func (s Section) text() (string, error) {
	var pieces []string
	if len(s.Facts) > 0 {
		pieces = append(pieces, factsText(s.Facts))
	}
	if s.Table != nil {
		table, err := s.Table.filled().text()
		if err != nil {
			return "", err
		}
		pieces = append(pieces, table)
	}
	if len(s.Lines) > 0 {
		pieces = append(pieces, wrapAll(s.Lines, indent, indent+indent))
	}

	return Wrap(s.Heading, "", indent) + strings.Join(pieces, "\n"), nil
}

func wrapAll(lines []string, first, rest string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(Wrap(line, first, rest))
	}
	return text.String()
}

// Wrap breaks a paragraph at spaces into lines of 80 columns. The first line has one prefix, and the
// rest have another.
func Wrap(paragraph, first, rest string) string {
	if paragraph == "" {
		return ""
	}

	words := strings.Split(Printable(paragraph), " ")
	lines := fold(words, " ", width-columns.StringWidth(first), width-columns.StringWidth(rest))
	return first + strings.Join(lines, "\n"+rest) + "\n"
}

// Shorten cuts a name to so many columns. It takes out the middle, because names tend to differ at one of their ends.
func Shorten(name string, most int) string {
	whole := columns.StringWidth(name)
	if whole <= most {
		return name
	}

	tail := (most - 1) / 2
	return columns.Truncate(name, most-1-tail, "") + "…" + columns.TruncateLeft(name, whole-tail, "")
}

// fold fills lines with words. A word that is wider than a line gets a line to itself.
func fold(words []string, between string, firstWidth, restWidth int) []string {
	lines := []string{words[0]}
	room := firstWidth
	for _, word := range words[1:] {
		last := len(lines) - 1
		longer := lines[last] + between + word
		if columns.StringWidth(strings.TrimSpace(longer)) <= room {
			lines[last] = longer
		} else if word != "" {
			lines = append(lines, word)
			room = restWidth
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
