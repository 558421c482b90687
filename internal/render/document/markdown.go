package document

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var (
	markup     = regexp.MustCompile("[\\\\`*_\\[\\]|#!~$]")
	blockStart = regexp.MustCompile(`^(\d*)([-+=.)])(\s|$|[-=])`)
	entities   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// escape keeps Markdown from reading a user's text as markup, as HTML, or as the start of a list or a rule.
func escape(text string) string {
	text = strings.TrimSpace(Printable(text))
	text = markup.ReplaceAllString(text, `\$0`)
	text = entities.Replace(text)
	return blockStart.ReplaceAllString(text, `$1\$2$3`)
}

// WriteMarkdown lays the report out in GitHub's Markdown.
func (d *Document) WriteMarkdown(w io.Writer) error {
	out := bufio.NewWriter(w)
	paragraph := func(format, text string) {
		if text != "" {
			fmt.Fprintf(out, format+"\n\n", escape(text))
		}
	}

	paragraph("# %s", d.Title)
	paragraph("%s", d.Context)
	for _, line := range d.Answer {
		paragraph("**%s**", line)
	}

	for _, s := range d.closingSections() {
		paragraph("## %s", s.Heading)
		for _, fact := range s.Facts {
			fmt.Fprintf(out, "- **%s**: %s\n", escape(fact.Name), escape(fact.Value))
		}
		if len(s.Facts) > 0 {
			fmt.Fprintln(out)
		}

		if s.Table != nil {
			if err := s.Table.filled().markdown(out); err != nil {
				return err
			}
			fmt.Fprintln(out)
		}

		for _, line := range s.Lines {
			paragraph("%s", line)
		}
	}

	if d.Command != "" {
		// An indented block has no fence for the command to break out of.
		fmt.Fprintf(out, "## To repeat it\n\n    %s\n", Printable(d.Command))
	}
	return out.Flush()
}
