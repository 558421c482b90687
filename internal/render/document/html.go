package document

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"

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
	element(out, "title", "", d.Title)

	fmt.Fprint(out, "<main>\n")
	element(out, "h1", "", d.Title)
	element(out, "p", ` class="context"`, d.Context)
	d.answerHTML(out)

	fmt.Fprint(out, "<div class=\"charts\">\n")
	for _, panel := range panels {
		label := escapeHTML(panel.Title)
		fmt.Fprintf(out, "<figure role=\"img\" aria-label=\"%s\">%s</figure>\n", label, chart.SVG(panel))
	}
	fmt.Fprint(out, "</div>\n")

	for _, section := range d.closingSections() {
		section.html(out)
	}
	if d.Command != "" {
		element(out, "h2", "", "To repeat it")
		element(out, "pre", "", d.Command)
	}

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

func (d *Document) answerHTML(out io.Writer) {
	class := "answer"
	if d.Bad {
		class += " bad"
	}

	fmt.Fprintf(out, "<div class=%q>\n", class)
	for _, line := range d.Answer {
		element(out, "p", "", line)
	}
	if len(d.Warnings) > 0 {
		const link = `<a href="#Warnings">warnings</a>`
		fmt.Fprintf(out, `<p class="context">Read the %s (%d) before you rely on this.</p>`,
			link, len(d.Warnings))
	}
	fmt.Fprint(out, "</div>\n")
}

func (s Section) html(out io.Writer) {
	element(out, "h2", ` id="`+escapeHTML(s.Heading)+`"`, s.Heading)

	if len(s.Facts) > 0 {
		fmt.Fprint(out, "<dl>\n")
		for _, fact := range s.Facts {
			// The spaces keep an empty name or value from losing its element.
			element(out, "dt", "", fact.Name+" ")
			element(out, "dd", "", fact.Value+" ")
		}
		fmt.Fprint(out, "</dl>\n")
	}

	if s.Table != nil {
		s.Table.filled().html(out)
	}
	for _, line := range s.Lines {
		element(out, "p", "", line)
	}
}

func (t *Table) html(out io.Writer) {
	class := func(column Column) string {
		if column.Number {
			return ` class="n"`
		}
		return ""
	}

	fmt.Fprint(out, `<div class="scroll"><table><thead><tr>`)
	for _, column := range t.Columns {
		title := html.EscapeString(column.Title)
		fmt.Fprintf(out, `<th scope="col"%s><button type="button">%s</button></th>`, class(column), title)
	}
	fmt.Fprint(out, "</tr></thead><tbody>\n")

	for _, row := range t.Rows {
		fmt.Fprint(out, "<tr>")
		for i, cell := range row {
			fmt.Fprintf(out, "<td%s>%s</td>", class(t.Columns[i]), html.EscapeString(cell))
		}
		fmt.Fprint(out, "</tr>\n")
	}
	fmt.Fprint(out, "</tbody></table></div>\n")
}
