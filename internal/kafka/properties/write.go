package properties

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// Line returns an entry as a line of a file, without its end. It is all ASCII, so it reads the same in any encoding.
func Line(key, value string) string {
	escapedValue := escape(value, `\`)
	if strings.HasPrefix(value, " ") {
		escapedValue = `\` + escapedValue
	}
	return escape(key, `\=:#! `) + "=" + escapedValue
}

// Comment returns any text as one line of comment, without its end.
func Comment(text string) string { return strings.TrimRight("# "+escape(text, ""), " ") }

// escape puts a backslash before the special characters, and writes what is not printable ASCII as \u and four digits.
func escape(text, special string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch letter := rune(unit); {
		case letter < ' ' || letter > '~':
			fmt.Fprintf(&out, `\u%04X`, unit)
		case strings.ContainsRune(special, letter):
			out.WriteString(`\` + string(letter))
		default:
			out.WriteRune(letter)
		}
	}
	return out.String()
}
