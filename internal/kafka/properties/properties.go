// Package properties reads the two syntaxes of a Kafka client's configuration:
// Java's properties files, and JAAS. Its errors never quote the input, which holds secrets.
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

// Parse returns the entries in file order; of two with one key, the later counts. The name is used in messages.
func Parse(name, text string) ([]Entry, error) {
	var entries []Entry
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for next := 0; next < len(lines); {
		first := next + 1
		var logical strings.Builder
		for continued := true; continued && next < len(lines); next++ {
			line := strings.TrimLeft(lines[next], blanks)
			if logical.Len() == 0 && (strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!")) {
				line = ""
			}
			if continued = (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1; continued {
				line = line[:len(line)-1]
			}
			logical.WriteString(line)
		}
		if logical.Len() == 0 {
			continue
		}
		rawKey, rawValue := separate(logical.String())
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			return nil, problem.New(fmt.Sprintf("%s:%d", name, first), `\u needs four hex digits; write a backslash in a path as \\ or /`)
		}
		entries = append(entries, Entry{key, value, first})
	}
	return entries, nil
}

// separate splits a line at its first unescaped blank, = or colon.
func separate(line string) (key, value string) {
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
		} else if strings.IndexByte("=:"+blanks, line[i]) >= 0 {
			value = strings.TrimLeft(line[i:], blanks)
			if value != "" && (value[0] == '=' || value[0] == ':') {
				value = strings.TrimLeft(value[1:], blanks)
			}
			return line[:i], value
		}
	}
	return line, ""
}

var escapes = map[uint16]uint16{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f'}

// unescape works in UTF-16, as Java does, so that two \u escapes can form one character.
func unescape(text string) (string, bool) {
	in := utf16.Encode([]rune(text))
	out := make([]uint16, 0, len(in))
	for i := 0; i < len(in); i++ {
		unit := in[i]
		if unit == '\\' && i+1 < len(in) {
			i++
			unit = in[i]
			if control, ok := escapes[unit]; ok {
				unit = control
			} else if unit == 'u' {
				if i+4 >= len(in) {
					return "", false
				}
				code, err := strconv.ParseUint(string(utf16.Decode(in[i+1:i+5])), 16, 16)
				if err != nil {
					return "", false
				}
				unit, i = uint16(code), i+4
			}
		}
		out = append(out, unit)
	}
	return string(utf16.Decode(out)), true
}
