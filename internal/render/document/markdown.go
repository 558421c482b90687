package document

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var (
	markup         = regexp.MustCompile("[\\\\`*_\\[\\]|#!~$]")
	blockStart     = regexp.MustCompile(`^(\d*)([-+=.)])(\s|$|[-=])`)
	escapedCommand = regexp.MustCompile("\\\\`([[:alnum:] .=-]+)\\\\`")
	entities       = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// escape keeps Markdown from reading a user's text as markup, as HTML, or as the start of a list or a rule.
func escape(text string) string {
	text = strings.TrimSpace(Printable(text))
	text = markup.ReplaceAllString(text, `\$0`)
	text = entities.Replace(text)
	return blockStart.ReplaceAllString(text, `$1\$2$3`)
}

// markdownPage gathers the first error of a table. Flush reports that of any other write.
type markdownPage struct {
	out *bufio.Writer
	err error
}

// WriteMarkdown lays the report out in GitHub's Markdown, in the order of the HTML page.
func (d *Document) WriteMarkdown(w io.Writer) error {
	page := &markdownPage{out: bufio.NewWriter(w)}

	page.paragraphs("# %s", d.Title)
	page.paragraphs("%s", d.Context)
	page.paragraphs("## %s", d.outcomeLine())
	page.paragraphs("**%s**", d.Answer...)
	page.paragraphs("%s", d.standIn())

	goals, rest := d.leadingGoals()
	if len(goals) > 0 {
		page.table(d.goalTable(goals))
		page.paragraphs("%s", rest)
	}

	var figures []Fact
	for _, figure := range d.Figures {
		figures = append(figures, Fact{figure.Name, strings.TrimSuffix(figure.Value+"; "+figure.Note, "; ")})
	}
	page.facts(figures)

	page.reason(limiterHeading, d.Limiter)
	page.reason(nextHeading, d.advice()...)

	if len(d.Warnings) > 0 {
		var warnings []Fact
		for _, warning := range d.Warnings {
			warnings = append(warnings, Fact{string(warning.Code), warning.Message})
		}
		page.section(Section{Heading: "Warnings", Facts: warnings})
	}

	for i, section := range d.pageSections() {
		if i == 0 { // It would otherwise read as a part of the warnings.
			section.Heading = cmp.Or(section.Heading, "Details")
		}
		page.section(section)
	}

	if d.Command != "" {
		// An indented block has no fence for the command to break out of.
		fmt.Fprintf(page.out, "## %s\n\n    %s\n", commandHeading, Printable(d.Command))
	}
	return cmp.Or(page.err, page.out.Flush())
}

// reason writes advice under a heading, if there is any. The plain commands that it quotes become code.
func (p *markdownPage) reason(heading string, lines ...string) {
	if strings.Join(lines, "") == "" {
		return
	}

	p.paragraphs("## %s", heading)
	for _, line := range lines {
		fmt.Fprintf(p.out, "%s\n\n", escapedCommand.ReplaceAllString(escape(line), "`$1`"))
	}
}

func (p *markdownPage) section(s Section) {
	p.paragraphs("## %s", s.Heading)
	p.facts(s.Facts)

	for _, group := range s.Groups {
		p.paragraphs("### %s", group.Heading)
		p.facts(group.Facts)
	}

	if s.Table != nil {
		p.table(s.Table)
	}
	p.paragraphs("%s", s.Lines...)
}

func (p *markdownPage) paragraphs(format string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			fmt.Fprintf(p.out, format+"\n\n", escape(text))
		}
	}
}

func (p *markdownPage) facts(facts []Fact) {
	for _, fact := range facts {
		fmt.Fprintf(p.out, "- **%s**: %s\n", escape(fact.Name), escape(fact.Value))
	}
	if len(facts) > 0 {
		fmt.Fprintln(p.out)
	}
}

func (p *markdownPage) table(t *Table) {
	p.err = cmp.Or(p.err, t.filled().markdown(p.out))
	fmt.Fprintln(p.out)
}
