package apache

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// DefaultDate is the pattern of Apache's consumer tool.
const DefaultDate = "yyyy-MM-dd HH:mm:ss:SSS"

// DateFormat is a pattern of Java's SimpleDateFormat.
type DateFormat []func(time.Time) string

// Format prints a time.
func (f DateFormat) Format(t time.Time) string {
	var text strings.Builder
	for _, part := range f {
		text.WriteString(part(t))
	}
	return text.String()
}

// ParseDateFormat reads a pattern.
func ParseDateFormat(pattern string) (DateFormat, error) {
	var format DateFormat
	quoted := false
	for pattern != "" {
		c, length := pattern[0], 1
		literal := pattern[:1]
		switch {
		case strings.HasPrefix(pattern, "''"):
			length = 2
		case c == '\'':
			quoted, literal = !quoted, ""
		case !quoted && ('a' <= c|0x20 && c|0x20 <= 'z'):
			length = len(pattern) - len(strings.TrimLeft(pattern, literal))
			field := dateField(c, length)
			if field == nil {
				return nil, fmt.Errorf("the pattern letter %q is not supported", c)
			}
			format, literal = append(format, field), ""
		}

		format = append(format, func(time.Time) string { return literal })
		pattern = pattern[length:]
	}

	if quoted {
		return nil, errors.New("a quote in the pattern is never closed")
	}
	return format, nil
}

var numericFields = map[byte]func(time.Time) int{
	'y': time.Time.Year, 'd': time.Time.Day, 'D': time.Time.YearDay, 'H': time.Time.Hour, 'm': time.Time.Minute, 's': time.Time.Second,
	'Y': func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	'M': func(t time.Time) int { return int(t.Month()) },
	'h': func(t time.Time) int { return (t.Hour()+11)%12 + 1 },
	'k': func(t time.Time) int { return (t.Hour()+23)%24 + 1 },
	'K': func(t time.Time) int { return t.Hour() % 12 },
	'S': func(t time.Time) int { return t.Nanosecond() / 1e6 },
}

// textFields holds Go's layout for one, two, three, and four or more letters; "" is a number.
var textFields = map[byte][4]string{
	'y': {"", "06", "", ""}, 'M': {"", "", "Jan", "January"}, 'E': {"Mon", "Mon", "Mon", "Monday"}, 'a': {"PM", "PM", "PM", "PM"},
	'z': {"MST", "MST", "MST", "MST"}, 'Z': {"-0700", "-0700", "-0700", "-0700"}, 'X': {"Z07", "Z0700", "Z07:00", "Z07:00"},
}

func dateField(letter byte, count int) func(time.Time) string {
	if layout := textFields[letter][min(count, 4)-1]; layout != "" {
		return func(t time.Time) string { return t.Format(layout) }
	}
	if number := numericFields[letter]; number != nil {
		return func(t time.Time) string { return fmt.Sprintf("%0*d", count, number(t)) }
	}
	return nil
}
