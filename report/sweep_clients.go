package report

import (
	"maps"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// tunedClient is the producers and consumers of one workload, as they ran in a recommended cell.
type tunedClient struct {
	workload  string // empty outside a mix
	effective perf.Settings
	settings  []tunedSetting // those on an axis, and then the others that are not at their default
}

type tunedSetting struct {
	name, value string
	source      source
	weak        bool
}

// source is why a cell had a value.
type source int

const (
	fromAxis     source = iota
	fromScenario        // or from a flag or a properties file
	fromOthers          // It follows from other settings.
)

// clients returns the workloads that the recommended values are for.
func (a advice) clients() (clients []tunedClient) {
	for _, w := range runsOf(a.Cell) {
		varied := only(a.Use, func(v sweep.AxisValue) bool {
			inherits := v.Workload == "" && !a.e.varies(w.Name+"."+v.Setting)
			return v.Workload == w.Name || inherits && settings.Applies(v.Setting, settings.Mode(w.Run.Mode))
		})
		if len(varied) > 0 {
			clients = append(clients, a.client(w, varied))
		}
	}
	return clients
}

// runsOf returns a run of each of a cell's workloads. A lone workload has no name.
func runsOf(cell *sweep.Cell) []perf.WorkloadResult {
	switch {
	case len(cell.Mixes) > 0:
		return cell.Mixes[0].Workloads
	case len(cell.Runs) > 0:
		return []perf.WorkloadResult{{Run: cell.Runs[0]}}
	}
	return nil
}

func (a advice) client(w perf.WorkloadResult, varied []sweep.AxisValue) tunedClient {
	c := tunedClient{workload: w.Name, effective: w.Run.Settings}
	mode := settings.Mode(w.Run.Mode)
	given := a.e.givenTo(w.Name)

	onAxis := map[string]bool{}
	for _, v := range varied {
		onAxis[v.Setting] = true
		c.settings = append(c.settings, tunedSetting{v.Setting, v.Value, fromAxis, v.Weakens})
	}

	for _, name := range settings.Departures(c.effective, given, mode) {
		s := tunedSetting{name: name, value: c.effective[name], source: fromScenario}
		s.weak = settings.GuaranteeOf(name).Weaker(s.value, settings.Stock(name, mode, 0))

		switch {
		case onAxis[name]:
			continue
		case settings.Follows(name, c.effective):
			s.source = fromOthers
		case name == settings.Idempotence && a.e.pinned[w.Name]:
			continue
		}
		c.settings = append(c.settings, s)
	}
	return c
}

// givenTo returns what the scenario and the flags set for a workload.
func (e experimentView) givenTo(workload string) perf.Settings {
	given := perf.Settings{}
	maps.Copy(given, e.Settings)
	for _, w := range e.Workloads {
		if w.Name == workload {
			maps.Copy(given, w.Settings)
		}
	}
	return given
}

// pinnedIdempotence returns the workloads that went without idempotence where they could have had it, only because some
// other cell could not.
func (e experimentView) pinnedIdempotence() map[string]bool {
	ruledOut, turnedOff := map[string]bool{}, map[string]bool{}
	for i := range e.Cells {
		for _, w := range runsOf(&e.Cells[i]) {
			switch {
			case w.Run.Settings[settings.Idempotence] != "false":
			case settings.Follows(settings.Idempotence, w.Run.Settings):
				ruledOut[w.Name] = true
			default:
				turnedOff[w.Name] = true
			}
		}
	}

	maps.DeleteFunc(turnedOff, func(workload string, _ bool) bool {
		varied := e.varies(settings.Idempotence) || e.varies(workload+"."+settings.Idempotence)
		return !ruledOut[workload] || varied || e.givenTo(workload)[settings.Idempotence] != ""
	})
	return turnedOff
}
