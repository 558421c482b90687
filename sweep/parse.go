package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/settings/yamlfile"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/scenarios"
)

// Parse reads a scenario in YAML. Its errors give the file's name and the line.
func Parse(filename string, data []byte) (*Scenario, error) {
	root, err := yamlfile.Parse(filename, data)
	if err != nil {
		return nil, err
	}

	top := Experiment{
		Name:     strings.TrimSuffix(filepath.Base(filename), filepath.Ext(filename)),
		Settings: perf.Settings{},
		places:   map[setting]string{},
	}
	var r scenarioReader
	list := r.readBlock(root, &top, true)

	scenario := &Scenario{Name: top.Name}
	switch {
	case list == nil:
		scenario.Experiments = []Experiment{top}
	case len(list.Items()) == 0:
		r.problems.Add(list.Where, "experiments is empty")
	default:
		for i, item := range list.Items() {
			scenario.Experiments = append(scenario.Experiments, r.readExperiments(item, top, i+1)...)
		}
	}
	return scenario, r.problems.Err()
}

type scenarioReader struct {
	problems problem.List
	values   int // held by all experiments, which each get a copy of the top level
}

// readExperiments reads one item of a list: a block, or the name of a bundled scenario.
func (r *scenarioReader) readExperiments(item *yamlfile.Node, top Experiment, number int) []Experiment {
	const mostValues, ofBlock = 200_000, 20

	r.values += ofBlock*(1+len(top.Workloads)) + len(top.places)
	if r.values > mostValues {
		r.problems.Add(item.Where, "too many experiments")
		return nil
	}
	if item.Kind == yamlfile.Scalar {
		return r.include(item, top)
	}

	e := top
	e.Name = fmt.Sprintf("%s-%d", top.Name, number)
	e.Settings = maps.Clone(top.Settings)
	e.places = maps.Clone(top.places)
	r.readBlock(item, &e, false)
	return []Experiment{e}
}

// include reads a bundled scenario. The top level overrides its experiments, as flags would.
func (r *scenarioReader) include(item *yamlfile.Node, top Experiment) []Experiment {
	const ofBundled = 500

	data, err := scenarios.Read(item.Text)
	if err != nil {
		r.problems.Add(item.Where, "%v", err)
		return nil
	}

	bundled, err := Parse(item.Text+".yaml", data)
	if err != nil {
		r.problems.Merge(item.Where, err)
		return nil
	}

	for i := range bundled.Experiments {
		e := &bundled.Experiments[i]
		maps.Copy(e.Settings, top.Settings)
		maps.Copy(e.places, top.places)
		for name := range top.Settings {
			dropOwn(e.Workloads, name)
		}

		kept := slices.DeleteFunc(slices.Clone(e.Vary), func(axis Axis) bool { return top.varies(axis.Name) })
		e.Vary = slices.Concat(kept, top.Vary)
		e.Runs = cmp.Or(top.Runs, e.Runs)
		if top.Expect != nil {
			e.Expect = top.Expect
		}
		r.values += ofBundled
	}
	return bundled.Experiments
}

var blockKeys = []string{"name", "mode", "runs", "settings", "vary", "expect", "faults", "workloads", "plan", "experiments"}

// readBlock reads keys into e, and returns the list of experiments if there is one.
func (r *scenarioReader) readBlock(block *yamlfile.Node, e *Experiment, topLevel bool) (list *yamlfile.Node) {
	var vary, plan *yamlfile.Node
	for _, entry := range r.entries(block) {
		switch key := yamlfile.Name(entry.Key); {
		case key == "name":
			e.Name = cmp.Or(r.scalar(entry), e.Name)
		case key == "mode":
			e.Mode = r.mode(entry, settings.Modes)
			e.places[setting{key, string(e.Mode)}] = entry.Where
		case key == "runs":
			e.Runs = r.runs(entry)
		case key == "settings":
			r.readSettings(entry, func(name, text, where string) {
				if name == settings.Fault {
					r.problems.Add(where, "faults are not among the settings; list them under faults, beside settings")
				}
				e.Settings[name] = text
				e.places[setting{name, text}] = where
			})
		case key == "vary":
			vary = entry
		case key == "expect":
			e.Expect = r.expectations(entry, func(text, where string) { e.places[setting{key, text}] = where })
		case key == "faults":
			faults := r.faults(entry, e)
			e.Settings[settings.Fault] = faults
			e.places[setting{settings.Fault, faults}] = entry.Where
		case key == "workloads":
			e.Workloads = r.workloads(entry)
			e.places[setting{key, ""}] = entry.Where
		case key == "plan" && topLevel:
			plan = entry
		case key == "plan":
			r.problems.Add(entry.Where, "plan belongs at the top of the file or in a workload, not in an experiment")
		case key == "experiments" && topLevel:
			list = entry
		default:
			r.refuseKey(entry, blockKeys, "settings or vary")
		}
	}

	// These are read last, because their meaning depends on the workloads.
	if vary != nil {
		r.readAxes(vary, e)
	}
	if plan != nil && e.isMix() {
		r.checkPlan(plan, planinput.AboveWorkloads)
	} else if plan != nil {
		r.checkPlan(plan, planinput.Alone)
	}
	return list
}

// checkPlan keeps nothing of a plan block, so that one can be edited without changing a run or its result.
func (r *scenarioReader) checkPlan(block *yamlfile.Node, position planinput.Position) {
	_, err := planinput.ReadBlock(block, position)
	r.problems.Merge(block.Where, err)
}

func (r *scenarioReader) refuseKey(entry *yamlfile.Node, known []string, homeOfSettings string) {
	key := yamlfile.Name(entry.Key)
	others := slices.DeleteFunc(slices.Clone(known), func(k string) bool { return k == key })

	hint := problem.Suggest(key, others)
	if name, err := settings.Canonical(entry.Key); name == settings.Fault {
		hint = "; faults are listed under faults, at the top of the file"
	} else if errors.Is(err, settings.ErrAllowCommands) {
		hint = "; " + err.Error()
	} else if err == nil {
		hint = "; it belongs under " + homeOfSettings
	} else if _, err := planinput.Find(key); err == nil {
		hint = "; it belongs under plan"
	}
	r.problems.Add(entry.Where, "unknown key %q%s", entry.Key, hint)
}

func (r *scenarioReader) mode(entry *yamlfile.Node, allowed []settings.Mode) perf.Mode {
	mode, err := units.Choice(r.scalar(entry), allowed...)
	r.problems.Merge(entry.Where, err)
	return perf.Mode(mode)
}

func (r *scenarioReader) runs(entry *yamlfile.Node) int {
	runs, err := units.Count(r.scalar(entry))
	if err == nil && (runs < 1 || runs > mostRuns) {
		err = fmt.Errorf("runs must be from 1 to %d", mostRuns)
	}

	r.problems.Merge(entry.Where, err)
	return int(runs)
}

func (r *scenarioReader) expectations(entry *yamlfile.Node, place func(text, where string)) (texts []string) {
	for _, item := range entry.Items() {
		texts = append(texts, r.scalar(item))
		place(item.Text, item.Where)

		_, err := expect.Parse(item.Text)
		r.problems.Merge(item.Where, err)
	}
	return texts
}

func (r *scenarioReader) entries(node *yamlfile.Node) []*yamlfile.Node {
	if node.Kind != yamlfile.Map && node.Kind != yamlfile.Empty {
		r.problems.Add(node.Where, "expected lines of the form `key: value` under %s", cmp.Or(node.Key, "an experiment"))
		return nil
	}
	return node.Children
}

func (r *scenarioReader) scalar(node *yamlfile.Node) string {
	if node.Kind != yamlfile.Scalar {
		r.problems.Add(node.Where, "%s needs one value", cmp.Or(node.Key, "each item"))
	}
	return node.Text
}
