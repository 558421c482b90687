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

// WriteHTML writes one page that needs no network: its policy allows no request, and no script but its own.
func (d *Document) WriteHTML(w io.Writer, panels []chart.Panel) error {
	out := bufio.NewWriter(w)
	element := func(tag, attributes, text string) {
		if text != "" {
			fmt.Fprintf(out, "<%s%s>%s</%s>\n", tag, attributes, html.EscapeString(Printable(text)), tag)
		}
	}
	digest := sha256.Sum256([]byte(pageScript))
	fmt.Fprintf(out, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<link rel="icon" href="data:,">
<style>%s</style>
`, base64.StdEncoding.EncodeToString(digest[:]), pageStyle)
	element("title", "", d.Title)
	fmt.Fprint(out, "<main>\n")
	element("h1", "", d.Title)
	element("p", ` class="context"`, d.Context)
	class := "answer"
	if d.Bad {
		class += " bad"
	}
	fmt.Fprintf(out, "<div class=%q>\n", class)
	for _, line := range d.Answer {
		element("p", "", line)
	}
	if len(d.Warnings) > 0 {
		fmt.Fprintf(out, `<p class="context">Read the <a href="#Warnings">warnings</a> (%d) before you rely on this.</p>`, len(d.Warnings))
	}
	fmt.Fprint(out, "</div>\n<div class=\"charts\">\n")
	for _, panel := range panels {
		fmt.Fprintf(out, "<figure role=\"img\" aria-label=\"%s\">%s</figure>\n", html.EscapeString(Printable(panel.Title)),
			chart.SVG(panel))
	}
	fmt.Fprint(out, "</div>\n")
	for _, s := range d.closingSections() {
		element("h2", ` id="`+html.EscapeString(Printable(s.Heading))+`"`, s.Heading)
		if len(s.Facts) > 0 {
			fmt.Fprint(out, "<dl>\n")
			for _, fact := range s.Facts {
				element("dt", "", fact.Name+" ")
				element("dd", "", fact.Value+" ")
			}
			fmt.Fprint(out, "</dl>\n")
		}
		if s.Table != nil {
			s.Table.filled().html(out)
		}
		for _, line := range s.Lines {
			element("p", "", line)
		}
	}
	if d.Command != "" {
		element("h2", "", "To repeat it")
		element("pre", "", d.Command)
	}
	fmt.Fprintf(out, "</main>\n<script>%s</script>\n</html>\n", pageScript)
	return out.Flush()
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
		fmt.Fprintf(out, `<th scope="col"%s><button type="button">%s</button></th>`, class(column), html.EscapeString(column.Title))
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
