package sweep

import (
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/yamlfile"
	"github.com/kperf/kperf/perf"
)

// readSettings passes on each setting under its canonical name.
func (r *scenarioReader) readSettings(node *yamlfile.Node, set func(name, text, where string)) {
	r.eachSetting(r.flatten(node, ""), new(Experiment), func(name string, value *yamlfile.Node) {
		if name == settings.Header {
			set(name, r.headers(value), value.Where)
			return
		}

		items := value.Items()
		if len(items) > 1 && !settings.TakesList(name) && name != settings.Fault {
			r.problems.Add(value.Where, "%s has several values; move it under vary", name)
		} else if len(items) == 0 && !strings.HasPrefix(name, settings.CommandProperty) {
			r.problems.Add(value.Where, "%s has no value", name)
		}

		set(name, strings.Join(r.scalars(items), ","), value.Where)
	})
}

// readAxes takes a workload's axis as "orders.linger", or nested under the workload's name.
func (r *scenarioReader) readAxes(node *yamlfile.Node, e *Experiment) {
	var spelled []settings.Spelled
	for _, s := range r.flatten(node, "") {
		isWorkload := slices.ContainsFunc(e.Workloads, func(w perf.Workload) bool { return w.Name == s.Name })
		_, err := e.target(s.Name)
		misspelledWorkload := err != nil && e.isMix() && len(s.Value.Children) > 0

		if (isWorkload || misspelledWorkload) && s.Value.Kind == yamlfile.Map {
			spelled = append(spelled, r.flatten(s.Value, s.Name+".")...)
		} else {
			spelled = append(spelled, s)
		}
	}

	e.Vary = nil
	r.eachSetting(spelled, e, func(name string, values *yamlfile.Node) {
		e.places[setting{name, ""}] = values.Where
		if name == settings.Fault {
			e.Vary = append(e.Vary, r.faultAxis(values, e))
			return
		}

		if t, _ := e.target(name); t.setting == settings.Header { // The name is a canonical one.
			e.Vary = append(e.Vary, r.headerAxis(name, values, e))
			return
		}

		for _, item := range values.Items() {
			e.places[setting{name, item.Text}] = item.Where
		}

		e.Vary = append(e.Vary, r.axis(name, values))
	})
}

func (r *scenarioReader) axis(name string, values *yamlfile.Node) Axis {
	axis := Axis{name, r.scalars(values.Items())}

	// YAML reads [1,000, 2,000] as four values, and 000 is a valid linger.
	thousands := func(v string) bool { return len(v) == 3 && v[0] == '0' && strings.Trim(v, "0123456789") == "" }
	if i := slices.IndexFunc(axis.Values, thousands); i > 0 && !settings.Secret(name) {
		r.problems.Add(values.Where, "%s,%s is two values in a list; write a number without commas", axis.Values[i-1], axis.Values[i])
	}
	return axis
}

// eachSetting visits settings under their canonical names, which may begin with that of one of e's workloads.
func (r *scenarioReader) eachSetting(spelled []settings.Spelled, e *Experiment, visit func(name string, value *yamlfile.Node)) {
	seen := map[target]string{}
	for _, s := range spelled {
		t, err := e.target(s.Name)
		if err != nil {
			r.problems.Merge(s.Value.Where, err)
			continue
		}

		if first, repeated := seen[t]; repeated {
			r.problems.Add(s.Value.Where, "%s is repeated; keep this one or the one at %s", t, first)
		}
		seen[t] = s.Value.Where
		visit(t.String(), s.Value)
	}
}

func (r *scenarioReader) flatten(node *yamlfile.Node, prefix string) []settings.Spelled {
	return settings.Flatten(r.entries(node), prefix, &r.problems)
}

func (r *scenarioReader) scalars(items []*yamlfile.Node) (texts []string) {
	for _, item := range items {
		texts = append(texts, r.scalar(item))
	}
	return texts
}
