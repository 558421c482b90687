package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kperf/kperf/internal/problem"
)

// Label names the flag that labels a result. It is no setting, and so no row of the table.
const Label = "label"

const mostLabels, longestLabelKey, longestLabelValue = 32, 63, 256

var labelKey = regexp.MustCompile(`^[A-Za-z0-9][\w./-]*$`)

// ParseLabels reads pairs such as "commit=4f2a9c1".
func ParseLabels(pairs []string) (map[string]string, error) {
	var problems problem.List
	labels := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		_, repeated := labels[key]

		switch {
		case !ok: // The text is not repeated, because it may be a piece of a secret.
			problems.Add(Flag(Label), "needs KEY=VALUE; quote a value that has spaces")
		case repeated && checkLabelKey(key) == nil:
			problems.Add(Flag(Label), "%s is given twice", key)
		default:
			labels[key] = value
		}
	}

	problems.Merge("", CheckLabels(labels))
	return labels, problems.Err()
}

// CheckLabels returns every reason why labels cannot be saved with a result, or nil.
func CheckLabels(labels map[string]string) error {
	var problems problem.List
	if len(labels) > mostLabels {
		problems.Add(Flag(Label), "there are %d labels, and a result takes at most %d", len(labels), mostLabels)
	}

	for _, key := range slices.Sorted(maps.Keys(labels)) {
		problems.Merge(Flag(Label), checkLabel(key, labels[key]))
	}
	return problems.Err()
}

func checkLabel(key, value string) error {
	if err := checkLabelKey(key); err != nil {
		return err
	}

	switch {
	case secretKey.MatchString(key):
		return fmt.Errorf("%s sounds like a secret, and labels are saved and shown; if it is none, use another key", key)
	case value == "":
		return fmt.Errorf("%s has no value; is a variable unset?", key)
	case len(value) > longestLabelValue:
		return fmt.Errorf("the value of %s has %d bytes, and may have at most %d", key, len(value), longestLabelValue)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return fmt.Errorf("the value of %s must be one line of UTF-8 text", key)
	}
	return nil
}

// checkLabelKey does not repeat a bad key, which may be a secret that lost its own.
func checkLabelKey(key string) error {
	switch {
	case len(key) > longestLabelKey:
		return fmt.Errorf("a key has %d bytes, and may have at most %d", len(key), longestLabelKey)
	case !labelKey.MatchString(key):
		return errors.New("a key begins with an ASCII letter or digit, and has only those and . _ - /")
	}
	return nil
}
