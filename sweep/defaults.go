package sweep

import (
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// chosenDefaults holds the values that kperf chose, in all cells, for settings whose default depends on others.
type chosenDefaults map[target][]string

func (chosen chosenDefaults) add(l load, config *settings.Config) {
	for _, name := range []string{"engine", "replication-factor", settings.Idempotence} {
		t := target{config.Name, name}
		leftToKperf := !config.Has(name) || name == "engine" && strings.EqualFold(l.text(t), string(settings.Auto))

		if value := config.Effective[name]; leftToKperf && !slices.Contains(chosen[t], value) {
			chosen[t] = append(chosen[t], value)
		}
	}
}

// pin gives all cells one value for each default that came out differently among them, because an axis must change
// one thing. It reports whether there was any.
func (chosen chosenDefaults) pin(e *ExperimentResult) (pinned bool) {
	for t, values := range chosen {
		text := suitsAll(&e.Experiment, t, values)
		if text == "" {
			continue
		}

		pinned = true
		for _, cell := range e.Cells {
			cell.load.set(t, text, settings.Flag(t.setting))
		}
	}
	return pinned
}

// suitsAll returns the value that every cell can have, or "" if the cells are best left as they are.
func suitsAll(e *Experiment, t target, values []string) string {
	switch t.setting {
	case "engine":
		// The batch engine has no linger.
		lingers := e.changes(t.workload, "linger") && e.producesOnly(t.workload)
		if !e.changes(t.workload, "engine") && (len(values) > 1 || lingers) {
			return string(settings.ClientEngine)
		}
	case "replication-factor":
		if len(values) > 1 && !slices.Contains(values, "") {
			return slices.Min(values) // Defaults have one digit, so they compare as text.
		}
	case settings.Idempotence:
		if len(values) > 1 {
			return "false"
		}
	}
	return ""
}

func (e *Experiment) producesOnly(workload string) bool {
	for _, w := range e.Workloads {
		if w.Name == workload {
			return e.modeOf(w) == perf.ModeProduce
		}
	}
	return e.Mode == perf.ModeProduce
}
