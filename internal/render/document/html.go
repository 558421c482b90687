package document

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// pageHead is a format. It takes the digest of the page's script, and then the style sheet.
const pageHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="` + pagePolicy + `">
<link rel="icon" href="data:,">
<style>%s</style>
`

const pagePolicy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'"

// WriteHTML writes one page that needs no network: its policy allows no request, and no script but its own.
func (d *Document) WriteHTML(w io.Writer, panels []chart.Panel) error {
	out := bufio.NewWriter(w)

	digest := sha256.Sum256([]byte(pageScript))
	fmt.Fprintf(out, pageHead, base64.StdEncoding.EncodeToString(digest[:]), pageStyle)
	element(out, "title", "", strings.TrimPrefix(string(d.Outcome)+": "+d.Title, ": "))

	fmt.Fprint(out, "<main>\n")
	element(out, "h1", "", d.Title)
	element(out, "p", ` class="context"`, d.Context)
	d.leadHTML(out)
	chartsHTML(out, panels)
	d.detailsHTML(out)

	fmt.Fprintf(out, "</main>\n<script>%s</script>\n</html>\n", pageScript)
	return out.Flush()
}

func escapeHTML(text string) string { return html.EscapeString(Printable(text)) }

// element writes text between tags, unless there is no text.
func element(out io.Writer, tag, attributes, text string) {
	if text != "" {
		fmt.Fprintf(out, "<%s%s>%s</%s>\n", tag, attributes, escapeHTML(text), tag)
	}
}

func paragraphsHTML(out io.Writer, lines []string) {
	for _, line := range lines {
		element(out, "p", "", line)
	}
}

func chartsHTML(out io.Writer, panels []chart.Panel) {
	if len(panels) == 0 {
		return
	}

	fmt.Fprint(out, "<h2>Charts</h2>\n<div class=\"charts\">\n")
	for _, panel := range panels {
		label := escapeHTML(panel.Title)
		fmt.Fprintf(out, "<figure role=\"img\" aria-label=\"%s\">%s</figure>\n", label, chart.SVG(panel))
	}
	fmt.Fprint(out, "</div>\n")
}

func (d *Document) detailsHTML(out io.Writer) {
	sections := d.pageSections()
	if len(sections) > 0 {
		element(out, "h2", "", "Details")
	}

	for _, section := range sections {
		folded(out, section.Heading, func() { section.html(out) })
	}
	if d.Command != "" {
		folded(out, commandHeading, func() { element(out, "pre", "", d.Command) })
	}
}

// folded puts what a function writes under a heading that opens it. With no heading, it stays in sight.
func folded(out io.Writer, heading string, write func()) {
	if heading == "" {
		write()
		return
	}

	fmt.Fprint(out, "<details>\n")
	element(out, "summary", "", heading)
	write()
	fmt.Fprint(out, "</details>\n")
}

func (s Section) html(out io.Writer) {
	factsHTML(out, s.Facts)

	if len(s.Groups) > 0 {
		fmt.Fprint(out, "<div class=\"groups\">\n")
		for _, group := range s.Groups {
			fmt.Fprint(out, "<section>\n")
			element(out, "h3", "", group.Heading)
			factsHTML(out, group.Facts)
			fmt.Fprint(out, "</section>\n")
		}
		fmt.Fprint(out, "</div>\n")
	}

	if s.Table != nil {
		s.Table.filled().html(out)
	}
	paragraphsHTML(out, s.Lines)
}

func factsHTML(out io.Writer, facts []Fact) {
	if len(facts) == 0 {
		return
	}

	fmt.Fprint(out, "<dl>\n")
	for _, fact := range facts {
		fmt.Fprintf(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", escapeHTML(fact.Name), escapeHTML(fact.Value))
	}
	fmt.Fprint(out, "</dl>\n")
}

// longestWord is how many letters a word in a table may have before a page breaks it.
const longestWord = 24

func widestWord(text string) (widest int) {
	for word := range strings.FieldsSeq(text) {
		widest = max(widest, columns.StringWidth(word))
	}
	return widest
}

// leastLetters returns how narrow the table can be if its text wraps. Print chooses the size of its type by that.
func (t *Table) leastLetters() (letters int) {
	const padding = 2

	for i, column := range t.Columns {
		widest := widestWord(column.Title)
		for _, row := range t.Rows {
			widest = max(widest, min(widestWord(row[i]), longestWord))
		}
		if column.Number { // Numbers never wrap.
			widest = max(widest, t.widestCell(i))
		}
		letters += widest + padding
	}
	return letters
}

func (t *Table) html(out io.Writer) {
	class := func(column Column, text string) string {
		switch {
		case column.Number:
			return ` class="n"`
		case widestWord(text) > longestWord:
			return ` class="long"`
		}
		return ""
	}

	fmt.Fprintf(out, `<div class="scroll"><table style="--letters: %d"><thead><tr>`, t.leastLetters())
	for _, column := range t.Columns {
		title := html.EscapeString(column.Title)
		fmt.Fprintf(out, `<th scope="col"%s><button type="button">%s</button></th>`, class(column, ""), title)
	}
	fmt.Fprint(out, "</tr></thead><tbody>\n")

	for _, row := range t.Rows {
		fmt.Fprint(out, "<tr>")
		for i, cell := range row {
			fmt.Fprintf(out, "<td%s>%s</td>", class(t.Columns[i], cell), html.EscapeString(cell))
		}
		fmt.Fprint(out, "</tr>\n")
	}
	fmt.Fprint(out, "</tbody></table></div>\n")
}
