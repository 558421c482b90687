package omb

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/yamlfile"
)

// scenario is the result on its way to YAML.
type scenario struct {
	name, source string
	mode         settings.Mode
	reads        bool
	settings     yamlfile.Block
	remarks      []string // what differs or was left out

	// checked holds the settings with the lines that they came from, for kperf's own rules to judge.
	checked  settings.Given
	problems problem.List
}

func newScenario(w *workload) *scenario {
	source := filepath.Base(w.path)
	s := &scenario{
		name:    cmp.Or(strings.TrimSpace(w.name.value), strings.TrimSuffix(source, filepath.Ext(source))),
		source:  source,
		mode:    settings.Produce,
		reads:   w.groups.value > 0,
		checked: settings.Given{},
	}

	switch {
	case w.rate.value == 0:
		s.mode = settings.Limit
	case s.reads:
		s.mode = settings.EndToEnd
	}
	return s
}

// set gives a setting its value. Where is the place to blame if kperf cannot take it.
func (s *scenario) set(name, value, where, remark string) {
	s.settings.Add(name, value, remark)
	s.checked[name] = settings.Value{Text: value, Where: where}
}

// setCount keeps a count that is past kperf's limit, and says so. A smaller one would be another workload.
func (s *scenario) setCount(name string, count field[int64], remark string) {
	value := strconv.FormatInt(count.value, 10)
	s.set(name, value, count.where, remark)

	if _, err := settings.Tidy(name, value); err != nil {
		s.remark("kperf refuses to run this file until you lower %s: %v.", name, err)
		s.checked[name] = settings.Value{Text: "2", Where: count.where}
	}
}

func (s *scenario) has(name string) bool {
	return slices.ContainsFunc(s.settings, func(e yamlfile.Entry) bool { return e.Key == name })
}

func (s *scenario) remark(format string, args ...any) {
	s.remarks = append(s.remarks, fmt.Sprintf(format, args...))
}

func (s *scenario) text() string {
	var text strings.Builder
	yamlfile.WriteRemarks(&text, "", []string{
		fmt.Sprintf("Imported from the OpenMessaging Benchmark (OMB): %s.", s.source),
		"`kperf run THIS-FILE` starts a cluster for it. To use your own, add --bootstrap-server HOST:PORT.",
		"",
		"What differs, or was left out:",
	})
	for _, remark := range s.remarks {
		yamlfile.WriteRemarks(&text, "", []string{"- " + remark})
	}

	fmt.Fprintf(&text, "name: %s\nmode: %s\nruns: 1\n", yamlfile.Quoted(s.name), s.mode)
	yamlfile.WriteBlock(&text, "", "settings", s.settings)
	return text.String()
}
