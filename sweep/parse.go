package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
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
	var r scenarioReader
	top := Experiment{Name: strings.TrimSuffix(filepath.Base(filename), filepath.Ext(filename)), Settings: perf.Settings{},
		places: map[setting]string{}}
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
	const mostValues = 200_000
	if r.values += 20 + len(top.places); r.values > mostValues {
		r.problems.Add(item.Where, "too many experiments")
		return nil
	}
	e := top
	e.Name, e.Settings, e.places = top.Name+"-"+units.Plain(float64(number)), maps.Clone(top.Settings), maps.Clone(top.places)
	if item.Kind != yamlfile.Scalar {
		r.readBlock(item, &e, false)
		return []Experiment{e}
	}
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
	for i := range bundled.Experiments { // the top level overrides them, as flags would
		included := &bundled.Experiments[i]
		maps.Copy(included.Settings, top.Settings)
		maps.Copy(included.places, top.places)
		included.Vary = slices.Concat(slices.DeleteFunc(slices.Clone(included.Vary), func(a Axis) bool { return top.varies(a.Name) }),
			top.Vary)
		if included.Runs = cmp.Or(top.Runs, included.Runs); top.Expect != nil {
			included.Expect = top.Expect
		}
		r.values += 500
	}
	return bundled.Experiments
}

var blockKeys = []string{"name", "mode", "runs", "settings", "vary", "expect", "experiments"}

// readBlock reads keys into e, and returns the list of experiments if there is one.
func (r *scenarioReader) readBlock(block *yamlfile.Node, e *Experiment, topLevel bool) (list *yamlfile.Node) {
	for _, entry := range r.entries(block) {
		var err error
		switch key := yamlfile.Name(entry.Key); {
		case key == "name":
			e.Name = cmp.Or(r.scalar(entry), e.Name)
		case key == "mode":
			var mode settings.Mode
			mode, err = units.Choice(r.scalar(entry), settings.Modes...)
			e.Mode = perf.Mode(mode)
		case key == "runs":
			var runs int64
			if runs, err = units.Count(r.scalar(entry)); err == nil && (runs < 1 || runs > mostRuns) {
				err = fmt.Errorf("runs must be from 1 to %d", mostRuns)
			}
			e.Runs = int(runs)
		case key == "settings":
			r.eachSetting(entry, e, func(name string, value *yamlfile.Node) { e.Settings[name] = r.settingText(name, value) })
		case key == "vary":
			e.Vary = nil
			r.eachSetting(entry, e, func(name string, values *yamlfile.Node) { e.Vary = append(e.Vary, r.axis(name, values)) })
		case key == "expect":
			e.Expect = nil
			for _, item := range entry.Items() {
				e.Expect = append(e.Expect, r.scalar(item))
				_, err := expect.Parse(item.Text)
				r.problems.Merge(item.Where, err)
			}
		case key == "experiments" && topLevel:
			list = entry
		default:
			hint := problem.Suggest(key, slices.DeleteFunc(slices.Clone(blockKeys), func(k string) bool { return k == key }))
			if _, err := settings.Canonical(entry.Key); err == nil {
				hint = "; it belongs under settings or vary"
			}
			r.problems.Add(entry.Where, "unknown key %q%s", entry.Key, hint)
		}
		r.problems.Merge(entry.Where, err)
	}
	return list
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

// eachSetting visits settings under their canonical names. Kafka's keys may be nested, as in topic-config: {retention.ms: 1}.
func (r *scenarioReader) eachSetting(node *yamlfile.Node, e *Experiment, visit func(name string, value *yamlfile.Node)) {
	seen := map[string]string{}
	one := func(spelled string, value *yamlfile.Node) {
		name, err := settings.Canonical(spelled)
		if r.problems.Merge(value.Where, err); err != nil {
			return
		}
		if first, repeated := seen[name]; repeated {
			r.problems.Add(value.Where, "%s is repeated; keep this one or the one at %s", name, first)
		}
		seen[name] = value.Where
		for _, item := range value.Items() {
			e.places[setting{name, item.Text}] = item.Where
		}
		e.places[setting{name, ""}] = value.Where
		visit(name, value)
	}
	for _, entry := range r.entries(node) {
		if family := yamlfile.Name(entry.Key); !slices.Contains(settings.Families, family) {
			one(entry.Key, entry)
		} else if entry.Kind == yamlfile.Map {
			for _, inner := range entry.Children {
				one(family+"."+inner.Key, inner)
			}
		} else {
			for _, item := range entry.Items() { // key=value, as the flag takes it
				key, text, ok := strings.Cut(item.Text, "=")
				if !ok {
					r.problems.Add(item.Where, "%s needs key=value, or a map", family)
					continue
				}
				one(family+"."+strings.TrimSpace(key),
					&yamlfile.Node{Kind: yamlfile.Scalar, Text: strings.TrimSpace(text), Where: item.Where})
			}
		}
	}
}

func (r *scenarioReader) settingText(name string, value *yamlfile.Node) string {
	items := value.Items()
	if len(items) > 1 && name != "bootstrap-server" {
		r.problems.Add(value.Where, "%s has several values; move it under vary", name)
	} else if len(items) == 0 && !strings.HasPrefix(name, settings.CommandProperty) {
		r.problems.Add(value.Where, "%s has no value", name)
	}
	return strings.Join(r.axisValues(items), ",")
}

func (r *scenarioReader) axis(name string, values *yamlfile.Node) Axis {
	axis := Axis{name, r.axisValues(values.Items())}
	// YAML reads [1,000, 2,000] as four values, and 000 is a valid linger.
	thousands := func(v string) bool { return len(v) == 3 && v[0] == '0' && strings.Trim(v, "0123456789") == "" }
	if i := slices.IndexFunc(axis.Values, thousands); i > 0 {
		r.problems.Add(values.Where, "%s,%s is two values in a list; write a number without commas", axis.Values[i-1], axis.Values[i])
	}
	return axis
}

func (r *scenarioReader) axisValues(items []*yamlfile.Node) (texts []string) {
	for _, item := range items {
		texts = append(texts, r.scalar(item))
	}
	return texts
}
