package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// target is what an axis changes: a setting of one workload or, with no workload, of the whole experiment.
type target struct{ workload, setting string }

// String returns the canonical name of the axis.
func (t target) String() string {
	if t.workload == "" {
		return t.setting
	}
	return t.workload + "." + t.setting
}

// target reads the name of an axis in any of its spellings. Names of workloads and of settings may both hold
// dots, so the longest name of a workload that leaves a setting wins.
func (e *Experiment) target(spelled string) (target, error) {
	var found target
	var ofWorkload error
	for _, w := range e.Workloads {
		rest, prefixed := strings.CutPrefix(strings.TrimSpace(spelled), w.Name+".")
		if !prefixed || len(w.Name) <= len(found.workload) {
			continue
		}

		name, err := settings.Canonical(rest)
		if err != nil {
			ofWorkload = err
			continue
		}
		found = target{w.Name, name}
	}
	if found.workload != "" {
		return found, nil
	}

	name, err := settings.Canonical(spelled)
	switch {
	case err == nil:
		return target{setting: name}, nil
	case ofWorkload != nil:
		return target{}, ofWorkload
	}
	return target{}, e.explainUnknown(spelled, err)
}

// explainUnknown blames the workload's name in an axis such as "order.linger", whose setting is fine.
func (e *Experiment) explainUnknown(spelled string, unknownSetting error) error {
	workload, found := beforeSetting(spelled)
	if !found || !e.isMix() {
		return unknownSetting
	}

	var names []string
	for _, w := range e.Workloads {
		names = append(names, w.Name)
	}
	return fmt.Errorf("there is no workload %q%s", workload, problem.Suggest(workload, names))
}

// beforeSetting returns what stands before the first dot that is followed by the name of a setting.
func beforeSetting(spelled string) (prefix string, found bool) {
	const mostDots = 20 // A name of garbage must not take long to refuse.

	parts := strings.SplitN(spelled, ".", mostDots)
	for i := 1; i < len(parts); i++ {
		if _, err := settings.Canonical(strings.Join(parts[i:], ".")); err == nil {
			return strings.Join(parts[:i], "."), true
		}
	}
	return "", false
}

// targetOf is target for an axis that has been checked.
func (e *Experiment) targetOf(axis Axis) target {
	t, _ := e.target(axis.Name)
	return t
}

// changes reports whether a setting of a workload is on an axis, as the workload's own or as a shared one.
func (e *Experiment) changes(workload, name string) bool {
	return e.varies(name) || e.varies(target{workload, name}.String())
}

func (e *Experiment) varies(name string) bool {
	return slices.ContainsFunc(e.Vary, func(axis Axis) bool { return axis.Name == name })
}

// focus returns the one workload that the axes vary, or "".
func (e *Experiment) focus() string {
	var workloads []string
	for _, axis := range e.Vary {
		workloads = append(workloads, e.targetOf(axis).workload)
	}

	// A search scales all workloads together, so its figure is their sum.
	if len(slices.Compact(workloads)) != 1 || e.Mode == perf.ModeLimit {
		return ""
	}
	return workloads[0]
}

func (e *Experiment) lastAxis() string {
	if len(e.Vary) == 0 {
		return "vary"
	}
	return e.Vary[len(e.Vary)-1].Name
}

// checkTarget refuses an axis that could show nothing, or would show a secret.
func (e *Experiment) checkTarget(t target) error {
	applies := e.uses(t.setting)
	subject := string(e.mode())
	if e.isMix() {
		subject = "these workloads"
	}

	if t.workload != "" {
		if err := settings.CheckOfWorkload(t.setting); err != nil {
			return fmt.Errorf("%s is not a setting of one workload; vary it without %q in front", t.setting, t.workload+".")
		}

		i := slices.IndexFunc(e.Workloads, func(w perf.Workload) bool { return w.Name == t.workload })
		mode := e.modeOf(e.Workloads[i])
		applies = settings.Applies(t.setting, settings.Mode(mode))
		subject = string(mode)
	}

	switch {
	case settings.ScopeOf(t.setting) == settings.OfWorkers:
		return fmt.Errorf("%s cannot be an axis, because the same workers make every run", t.setting)
	case !applies:
		return fmt.Errorf("%s has no effect on %s, so varying it would show nothing", t.setting, subject)
	case e.isMix() && e.Mode == perf.ModeLimit && unsteady(t):
		return fmt.Errorf("a search passes over %s, so varying it would show nothing", t)
	case settings.Secret(t.setting):
		return fmt.Errorf("%s may hold a secret, and the values of an axis are shown; vary command-config instead", t.setting)
	}
	return nil
}

// combinations lists the values of each cell. The last axis changes fastest.
func combinations(axes []Axis) [][]string {
	all := [][]string{nil}
	for _, axis := range axes {
		var longer [][]string
		for _, values := range all {
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clip(values), value))
			}
		}
		all = longer
	}
	return all
}
