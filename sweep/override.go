package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// Overrides are what the command's flags lay over a scenario. A zero field changes nothing.
type Overrides struct {
	Mode     perf.Mode
	Runs     int
	Settings perf.Settings // They beat the scenario's, and those of each workload.
	Vary     []Axis        // Each replaces the axis of its name, or is added.
	Expect   []string      // They replace the scenario's, and leave those of each workload.
}

// Override changes every experiment. The notes tell of settings that have no effect, because an axis wins over them.
func (s *Scenario) Override(overrides Overrides) (notes []string, err error) {
	var problems problem.List
	given, err := settings.FromMap(overrides.Settings)
	problems.Merge("", err)

	for i := range s.Experiments {
		e := &s.Experiments[i]
		e.Workloads = cloneWorkloads(e.Workloads, &problems)
		e.Settings = canonical(e.Settings, &problems)

		e.overrideMode(overrides.Mode)
		e.overrideAxes(overrides.Vary, &problems)
		e.overrideSettings(given)
		e.Runs = cmp.Or(overrides.Runs, e.Runs)
		if len(overrides.Expect) > 0 {
			e.Expect = overrides.Expect
		}

		e.refuseHidden(&problems)
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if e.varies(name) {
				notes = append(notes, fmt.Sprintf("%s has no effect on %s, which varies it. To fix its value, use --vary %s=VALUE.",
					given[name].Where, e.Name, name))
			}
		}
	}
	return notes, problems.Err()
}

func (e *Experiment) overrideMode(mode perf.Mode) {
	if mode == perf.ModeLimit && e.Mode != perf.ModeLimit && e.isMix() {
		for i, workload := range e.Workloads {
			e.Workloads[i].Mode = e.modeOf(workload)
		}

		// These times were written for one whole run, and a search makes a dozen.
		e.shorten("duration", defaultStep)
		e.shorten("warmup", time.Second)
	}

	e.Mode = cmp.Or(mode, e.Mode)
}

func (e *Experiment) shorten(name string, longest time.Duration) {
	if stated, err := units.Duration(e.Settings[name], 0); err == nil && stated > longest {
		e.Settings[name] = units.DurationText(longest)
	}
}

func (e *Experiment) overrideAxes(axes []Axis, problems *problem.List) {
	e.Vary = slices.Clone(e.Vary)
	seen := map[target]bool{}
	for _, axis := range axes {
		t, err := e.target(axis.Name)
		if err != nil {
			problems.Merge("--vary", err)
			continue
		}

		axis.Name = t.String()
		if seen[t] {
			problems.Add("--vary "+axis.Name, "is given twice; list its values once, separated by commas")
			continue
		}
		seen[t] = true

		if at := slices.IndexFunc(e.Vary, func(other Axis) bool { return other.Name == axis.Name }); at >= 0 {
			e.Vary[at] = axis
		} else {
			e.Vary = append(e.Vary, axis)
		}
	}
}

func (e *Experiment) overrideSettings(given settings.Given) {
	// Where to run is one choice, however it is made.
	if _, ok := given["bootstrap-server"]; ok {
		delete(e.Settings, "cluster")
		delete(e.Settings, "brokers")
	} else if _, ok := given["cluster"]; ok {
		delete(e.Settings, "bootstrap-server")
	}

	for name, value := range given {
		e.Settings[name] = value.Text
		dropOwn(e.Workloads, name)
	}
}

// refuseHidden is for a scenario that was taken from a saved result.
func (e *Experiment) refuseHidden(problems *problem.List) {
	for name, text := range e.Settings {
		if text == settings.Hidden {
			problems.Add(settings.Flag(name), "was not saved with the result, as it may be a secret; give it again")
		}
	}

	for _, workload := range e.Workloads {
		for name, text := range workload.Settings {
			if text == settings.Hidden {
				problems.Add("workload "+workload.Name, "%s was not saved with the result, as it may be a secret; "+
					"name the scenario's file too", name)
			}
		}
	}
}
