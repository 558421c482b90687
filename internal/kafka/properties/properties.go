// Package properties reads the two syntaxes of a Kafka client's configuration: Java's properties files,
// and JAAS.
//
// A properties file is a list of entries, each a key and a value. An entry takes one logical line, which
// goes on over the next line of the file wherever a line ends in an unescaped backslash.
//
// A value may hold references, such as ${file:path:key}, which a config provider replaces by what it reads.
//
// JAAS is the syntax of the property sasl.jaas.config, and of a JAAS file. It describes a login, which is
// the name of a Java login module and that module's options, such as a user name and a password.
//
// The errors of this package never quote the input, because it holds secrets.
package properties

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/kperf/kperf/internal/problem"
)

// Entry is one property. Its value is not trimmed at the end, as in java.util.Properties.
type Entry struct {
	Key, Value string
	Line       int
}

const blanks = " \t\f"

// Parse returns the entries in file order. Of two entries with one key, the later counts.
// The name of the file is used in messages.
func Parse(name, text string) ([]Entry, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(text, "\n")

	var entries []Entry
	for next := 0; next < len(lines); {
		lineNumber := next + 1
		logical, used := logicalLine(lines[next:])
		next += used
		if logical == "" {
			continue
		}

		rawKey, rawValue := separate(logical)
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			where := fmt.Sprintf("%s:%d", name, lineNumber)
			return nil, problem.New(where, `\u needs four hex digits; write a backslash in a path as \\ or /`)
		}

		entries = append(entries, Entry{Key: key, Value: value, Line: lineNumber})
	}
	return entries, nil
}

// logicalLine joins the first line with those that continue it, and says how many lines that took.
// A comment or a blank line gives an empty text.
func logicalLine(lines []string) (text string, used int) {
	var logical strings.Builder
	for _, line := range lines {
		used++
		line = strings.TrimLeft(line, blanks)

		hasCommentMark := strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!")
		if hasCommentMark && logical.Len() == 0 {
			break
		}

		// Two backslashes stand for one, so only an odd number of them continues the line.
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		if backslashes%2 == 0 {
			logical.WriteString(line)
			break
		}
		logical.WriteString(line[:len(line)-1])
	}
	return logical.String(), used
}

// separate splits a line at its first unescaped blank, equals sign or colon.
func separate(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++ // The escaped character belongs to the key.
			continue
		}
		if strings.IndexByte("=:"+blanks, line[i]) < 0 {
			continue
		}

		value = strings.TrimLeft(line[i:], blanks)
		if strings.HasPrefix(value, "=") || strings.HasPrefix(value, ":") {
			value = strings.TrimLeft(value[1:], blanks)
		}
		return line[:i], value
	}
	return line, ""
}

var escapes = map[uint16]uint16{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f'}

// unescape undoes the escapes in a key or a value, and reports false if a \u lacks its four hex digits.
// It works in UTF-16, as Java does, so that two \u escapes can form one character.
func unescape(text string) (string, bool) {
	in := utf16.Encode([]rune(text))
	out := make([]uint16, 0, len(in))

	for i := 0; i < len(in); i++ {
		unit := in[i]
		isEscape := unit == '\\' && i+1 < len(in)
		if !isEscape {
			out = append(out, unit)
			continue
		}

		i++
		unit = in[i]
		if control, ok := escapes[unit]; ok {
			unit = control
		} else if unit == 'u' {
			if i+4 >= len(in) {
				return "", false
			}

			digits := string(utf16.Decode(in[i+1 : i+5]))
			code, err := strconv.ParseUint(digits, 16, 16)
			if err != nil {
				return "", false
			}
			unit = uint16(code)
			i += 4
		}
		out = append(out, unit)
	}

	return string(utf16.Decode(out)), true
}
