package sweep

import (
	"cmp"
	"strings"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/yamlfile"
)

// headers reads a list of key=value, or a map, as one value of the setting.
func (r *scenarioReader) headers(list *yamlfile.Node) string {
	var lines []string
	add := func(line, where string) {
		err := settings.CheckHeader(line)
		r.problems.Merge(where, err)
		if err == nil {
			lines = append(lines, line)
		}
	}

	for _, item := range list.Items() {
		if item.Kind != yamlfile.Map {
			add(strings.TrimSpace(r.scalar(item)), item.Where)
			continue
		}

		// Between braces, YAML takes what follows a comma for a key with no value, and that may be a piece of a secret.
		for _, entry := range item.Children {
			if entry.Kind != yamlfile.Scalar {
				r.problems.Add(entry.Where, `a header needs one value; write "" for an empty one, and quote one that has a comma`)
				continue
			}
			add(entry.Key+"="+entry.Text, entry.Where)
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), settings.NoHeaders)
}

// headerAxis reads an axis whose values are each a header, a list of them, or none.
func (r *scenarioReader) headerAxis(name string, values *yamlfile.Node, e *Experiment) Axis {
	axis := Axis{Name: name}
	for _, item := range values.Items() {
		list := r.headers(item)
		e.places[setting{name, list}] = item.Where
		axis.Values = append(axis.Values, list)
	}
	return axis
}
