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

func escape(text string) string {
	text = entities.Replace(markup.ReplaceAllString(strings.TrimSpace(Printable(text)), `\$0`))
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
		fmt.Fprintf(out, "## To repeat it\n\n    %s\n", Printable(d.Command)) // an indented block has no fence to break out of
	}
	return out.Flush()
}

// closingSections returns the sections, followed by the warnings and the settings.
func (d *Document) closingSections() []Section {
	whole := Document{Sections: append([]Section(nil), d.Sections...)}
	warnings, settings := Section{Heading: "Warnings"}, &Table{Columns: []Column{{Title: "setting"}, {Title: "value"}}}
	for _, warning := range d.Warnings {
		warnings.Facts = append(warnings.Facts, Fact{string(warning.Code), warning.Message})
	}
	for _, setting := range d.Settings {
		settings.Add(setting.Name, setting.Value)
	}
	whole.Add(warnings)
	whole.Add(Section{Heading: "Effective settings", Table: settings})
	return whole.Sections
}
