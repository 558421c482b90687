// Package sweep runs every combination of settings several times, and says which differences are real.
// It also runs a scenario once, searches for the highest load that a cluster sustains, and compares two results.
//
// An axis is a setting with several values, and a cell is one combination of the axes' values.
package sweep

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// Scenario is one or more experiments.
type Scenario struct {
	Name        string
	Experiments []Experiment
}

// Experiment is a workload, or a mix of them, and the settings to vary.
type Experiment struct {
	Name     string        `json:"name"`
	Mode     perf.Mode     `json:"mode"`     // produce if empty, or e2e with Workloads
	Runs     int           `json:"runs"`     // of each cell; 6 if 0, the fewest that give a 95% interval for a median
	Settings perf.Settings `json:"settings"` // an axis wins over these
	Vary     []Axis        `json:"vary"`
	Expect   []string      `json:"expect,omitempty"`
	// Workloads, if there are any, run together as a [perf.Mix] that shares Settings and Expect. Mode is then
	// their default, or limit. An axis such as "orders.linger" varies one of them.
	Workloads []perf.Workload `json:"workloads,omitempty"`

	// places holds file:line by key and value, so a value that was replaced has no place in the file.
	// The place of a key as a whole is under an empty text.
	places map[setting]string
}

// Axis is a setting and the values that it takes.
type Axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

type setting struct{ name, text string }

func (e *Experiment) isMix() bool { return len(e.Workloads) > 0 }

func (e *Experiment) mode() perf.Mode {
	if e.isMix() {
		return cmp.Or(e.Mode, perf.ModeEndToEnd)
	}
	return cmp.Or(e.Mode, perf.ModeProduce)
}

// modeOf returns the mode in which one of the experiment's workloads runs.
func (e *Experiment) modeOf(workload perf.Workload) perf.Mode {
	if e.Mode == perf.ModeLimit {
		return cmp.Or(workload.Mode, perf.ModeEndToEnd)
	}
	return cmp.Or(workload.Mode, e.mode())
}

// uses reports whether a setting can change any part of the experiment.
func (e *Experiment) uses(name string) bool {
	if !e.isMix() || settings.ScopeOf(name) == settings.OfSearch {
		return settings.Applies(name, settings.Mode(e.mode()))
	}

	return slices.ContainsFunc(e.Workloads, func(w perf.Workload) bool {
		return settings.Applies(name, settings.Mode(e.modeOf(w)))
	})
}

// where returns the line that a value came from, or else its flag.
func (e *Experiment) where(name, text string) string {
	if place, ok := e.places[setting{name, text}]; ok {
		return place
	}
	if e.varies(name) {
		return "--vary " + name
	}
	return settings.Flag(name)
}
