package document

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

// leadHTML writes what a reader decides from. None of it is folded.
func (d *Document) leadHTML(out io.Writer) {
	if d.Outcome == "" { // Nothing was asked, so the figures are the answer.
		d.figuresHTML(out)
	}
	d.answerHTML(out)
	d.goalsHTML(out)
	if d.Outcome != "" {
		d.figuresHTML(out)
	}

	fmt.Fprint(out, "<div class=\"why\">\n")
	if d.Limiter != "" {
		reasonHTML(out, limiterHeading, d.Limiter)
	}
	if advice := d.advice(); len(advice) > 0 {
		reasonHTML(out, nextHeading, advice...)
	}
	fmt.Fprint(out, "</div>\n")

	d.warningsHTML(out)
}

func (d *Document) answerHTML(out io.Writer) {
	if d.Outcome == "" && len(d.Answer)+len(d.Warnings) == 0 {
		return
	}

	fmt.Fprintf(out, "<div class=%q>\n", strings.TrimSpace("answer "+d.tone()))
	if d.Outcome != "" {
		fmt.Fprintf(out, "<p class=\"outcome\"><strong>%s</strong> %s</p>\n", escapeHTML(string(d.Outcome)), d.tally())
	}
	paragraphsHTML(out, d.Answer)

	if count := len(d.Warnings); count > 0 {
		const note = "<p class=\"context\"><strong>%s</strong> Read the <a href=\"#warnings\">%s</a> before you rely on this.</p>\n"
		fmt.Fprintf(out, note, d.standIn(), strings.TrimPrefix(units.Plural(count, "warning"), "1 "))
	}
	fmt.Fprint(out, "</div>\n")
}

// tone is the class that colours the answer. Only a pass is green, and only a failure is red.
func (d *Document) tone() string {
	switch {
	case d.Outcome == Pass:
		return "pass"
	case d.Outcome == Fail:
		return "fail"
	case d.Outcome != "" || d.Bad:
		return "bad"
	}
	return ""
}

func (d *Document) goalsHTML(out io.Writer) {
	goals, rest := d.leadingGoals()
	if len(goals) == 0 {
		return
	}

	fmt.Fprint(out, "<table class=\"goals\"><thead><tr>")
	for _, title := range []string{"result", "goal", "measured"} {
		fmt.Fprintf(out, "<th scope=\"col\">%s</th>", title)
	}
	fmt.Fprint(out, "</tr></thead><tbody>\n")

	for _, goal := range goals {
		fmt.Fprintf(out, "<tr class=%q><td>%s</td><td>", goal.result(), goal.mark())
		element(out, "strong", "", goal.name())
		element(out, "small", "", goal.meaning())
		fmt.Fprintf(out, "</td><td>%s</td></tr>\n", escapeHTML(goal.Observed))
	}
	fmt.Fprint(out, "</tbody></table>\n")
	element(out, "p", ` class="context"`, rest)
}

func (d *Document) figuresHTML(out io.Writer) {
	if len(d.Figures) == 0 {
		return
	}

	fmt.Fprint(out, "<ul class=\"figures\">\n")
	for _, figure := range d.Figures {
		fmt.Fprint(out, "<li>")
		element(out, "span", "", figure.Name)
		element(out, "strong", "", figure.Value)
		element(out, "small", "", figure.Note)
		fmt.Fprint(out, "</li>\n")
	}
	fmt.Fprint(out, "</ul>\n")
}

var quotedCommand = regexp.MustCompile("`([^`]+)`")

func reasonHTML(out io.Writer, heading string, lines ...string) {
	fmt.Fprint(out, "<section>\n")
	element(out, "h2", "", heading)
	for _, line := range lines {
		fmt.Fprintf(out, "<p>%s</p>\n", quotedCommand.ReplaceAllString(escapeHTML(line), "<code>$1</code>"))
	}
	fmt.Fprint(out, "</section>\n")
}

func (d *Document) warningsHTML(out io.Writer) {
	if len(d.Warnings) == 0 {
		return
	}

	fmt.Fprint(out, "<section id=\"warnings\">\n<h2>Warnings</h2>\n<ul>\n")
	for _, warning := range d.Warnings {
		fmt.Fprintf(out, "<li>%s <small>[%s]</small></li>\n", escapeHTML(warning.Message), escapeHTML(string(warning.Code)))
	}
	fmt.Fprint(out, "</ul>\n</section>\n")
}
