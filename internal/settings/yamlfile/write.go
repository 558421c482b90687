package yamlfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const commentColumns = 110

// Block is a mapping on its way to a file, in the order written.
type Block []Entry

// Entry is a key, its value and a comment for the same line. Each may be any text.
type Entry struct{ Key, Value, Remark string }

// Add appends an entry.
func (b *Block) Add(key, value, remark string) { *b = append(*b, Entry{key, value, remark}) }

// WriteBlock writes entries under a name.
func WriteBlock(text *strings.Builder, indent, name string, entries Block) {
	fmt.Fprintf(text, "%s%s:\n", indent, name)
	for _, e := range entries {
		fmt.Fprintf(text, "%s  %s: %s", indent, scalar(e.Key), scalar(e.Value))
		if e.Remark != "" {
			text.WriteString(" # " + printable(e.Remark))
		}
		text.WriteString("\n")
	}
}

// WriteRemarks starts each as a comment on a line of its own, and wraps it.
func WriteRemarks(text *strings.Builder, indent string, remarks []string) {
	for _, remark := range remarks {
		line := indent + "#"
		for word := range strings.FieldsSeq(printable(remark)) {
			if len(line)+len(word) >= commentColumns {
				text.WriteString(line + "\n")
				line = indent + "#  "
			}
			line += " " + word
		}
		text.WriteString(line + "\n")
	}
}

// printable puts a space in place of whatever would end a comment, or is not allowed in one.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

var number = regexp.MustCompile(`^-?[\d.]+$`)

// scalar is Quoted, but leaves numbers and booleans as they are.
func scalar(text string) string {
	if number.MatchString(text) || text == "true" || text == "false" {
		return text
	}
	return Quoted(text)
}

// Quoted returns one line that YAML reads as the given text. It has quotes only if it needs them.
func Quoted(text string) string {
	encoded, _ := yaml.Marshal(text) // A string always has a form in YAML.
	if string(encoded) == text+"\n" && printable(text) == text {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes.
}
