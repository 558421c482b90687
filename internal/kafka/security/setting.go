package security

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/units"
)

// isProperty tells the name of a client property from that of a JAAS option.
func isProperty(name string) bool {
	family, _, _ := strings.Cut(name, ".")
	return family == "sasl" || family == "enable" || family == "https"
}

// setting is the value of one property or JAAS option.
type setting struct{ name, text string }

func (s setting) given() bool { return s.text != "" }

// mistake returns an error that names the setting.
func (s setting) mistake(format string, args ...any) error {
	if isProperty(s.name) {
		return errorIn(s.name, format, args...)
	}
	return errorIn(jaasProperty, "%s: %w", s.name, fmt.Errorf(format, args...))
}

// on reads a switch, which has the standard value if it is not given.
func (s setting) on(standard bool) (bool, error) {
	on, err := units.Switch(cmp.Or(s.text, strconv.FormatBool(standard)))
	if err != nil {
		return false, s.mistake("%w", err)
	}
	return on, nil
}

// seconds reads a whole number of seconds, which is the standard time if it is not given.
func (s setting) seconds(standard time.Duration) (time.Duration, error) {
	if !s.given() {
		return standard, nil
	}

	count, err := strconv.ParseInt(s.text, 10, 32)
	if err != nil {
		return 0, s.mistake("it is not a whole number of seconds")
	}
	return time.Duration(count) * time.Second, nil
}

// readFile returns the text of the file that the setting names, without the spaces around it.
func (s setting) readFile() (string, error) {
	text, err := files.ReadText(s.text)
	if err != nil {
		return "", s.mistake("%w", err)
	}

	text = strings.TrimSpace(text)
	if text == "" {
		return "", s.mistake("%s is empty", s.text)
	}
	return text, nil
}

// rotating is a secret that is given as text, or as a file that another program may replace at any time.
type rotating struct{ inline, file setting }

func (r rotating) given() bool { return r.inline.given() || r.file.given() }

func (r rotating) read() (string, error) {
	if r.file.given() {
		return r.file.readFile()
	}
	return r.inline.text, nil
}
