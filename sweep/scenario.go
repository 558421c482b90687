// Package sweep runs every combination of settings several times, and says which differences are real.
// It also searches for the highest rate that a cluster sustains, and compares two results.
package sweep

import (
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// Scenario is one or more experiments.
type Scenario struct {
	Name        string
	Experiments []Experiment
}

// Experiment is a workload and the settings to vary.
type Experiment struct {
	Name     string        `json:"name"`
	Mode     perf.Mode     `json:"mode"`     // produce if empty
	Runs     int           `json:"runs"`     // of each cell; 6 if 0, the fewest that give a 95% interval for a median
	Settings perf.Settings `json:"settings"` // an axis wins over these
	Vary     []Axis        `json:"vary"`
	Expect   []string      `json:"expect,omitempty"`
	// Workloads, if there are any, run together as a [perf.Mix] that shares Settings and Expect. Mode is then
	// their default, or limit. An axis such as "orders.linger" varies one of them.
	Workloads []perf.Workload `json:"workloads,omitempty"`

	places map[setting]string // file:line
}

// Axis is a setting and the values that it takes.
type Axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

type setting struct{ name, text string }

func (e *Experiment) lastAxis() string {
	if len(e.Vary) == 0 {
		return "vary"
	}
	return e.Vary[len(e.Vary)-1].Name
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

func (e *Experiment) varies(name string) bool {
	return slices.ContainsFunc(e.Vary, func(axis Axis) bool { return axis.Name == name })
}
