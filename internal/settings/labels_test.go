package settings_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
)

func TestBadLabelsAreRefusedWithoutRepeatingTheirValues(t *testing.T) {
	var many []string
	for i := range 33 {
		many = append(many, fmt.Sprint("k", i, "=hunter2"))
	}

	for want, pairs := range map[string][]string{
		"needs KEY=VALUE":      {"hunter2"},
		"a key begins":         {"my hunter2=x"},
		"a key has 70 bytes":   {strings.Repeat("hunter2", 10) + "=x"},
		"a is given twice":     {"a=hunter2", "a=hunter2"},
		"a has no value":       {"a="},
		"a has 280 bytes":      {"a=" + strings.Repeat("hunter2", 40)},
		"must be one line":     {"a=hunter2\nb"},
		"sounds like a secret": {"db-password=hunter2"},
		"there are 33 labels":  many,
	} {
		_, err := settings.ParseLabels(pairs)
		if !errors.Is(err, problem.ErrBadInput) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want bad input that says only %q", err, want)
		}
	}
}

func FuzzLabelsAreKeptAsWritten(f *testing.F) {
	f.Add("commit=4f2a9c1", "example.com/note=a=b, <ü>")
	f.Add("=", "a\xff=\x00")

	f.Fuzz(func(t *testing.T, first, second string) {
		labels, err := settings.ParseLabels([]string{first, second})
		if err != nil {
			return
		}

		for _, pair := range []string{first, second} {
			key, _, _ := strings.Cut(pair, "=")
			if got := key + "=" + labels[key]; got != pair || len(labels) != 2 {
				t.Errorf("got %q among %d labels, want %q among 2", got, len(labels), pair)
			}
		}
	})
}
