package sweep

import (
	"cmp"
	"strings"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/yamlfile"
)

// faults reads a list as one value of the setting, and notes the place of each fault.
// It checks each, because the file is wrong even where a flag replaces them.
func (r *scenarioReader) faults(list *yamlfile.Node, e *Experiment) string {
	var lines []string
	for _, item := range list.Items() {
		line := strings.TrimSpace(item.Text)

		switch {
		case item.Kind == yamlfile.Map:
			r.problems.Add(item.Where, "a fault is one line, as in `- 30s kill broker 2 for 10s`; quote one that has a colon")
		case line == "" || strings.Contains(line, "\n"):
			r.problems.Add(item.Where, "a fault is one line, as in `- 30s kill broker 2 for 10s`")
		default:
			_, err := settings.Tidy(settings.Fault, line)
			r.problems.Merge(item.Where, err)
			lines = append(lines, line)
		}

		for _, text := range fault.Split(line) {
			e.places[setting{eachFault, text}] = item.Where
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), fault.None)
}

// faultAxis reads an axis whose values are each a fault, a list of them, or none.
func (r *scenarioReader) faultAxis(values *yamlfile.Node, e *Experiment) Axis {
	axis := Axis{Name: settings.Fault}
	for _, item := range values.Items() {
		list := r.faults(item, e)
		e.places[setting{axis.Name, list}] = item.Where
		axis.Values = append(axis.Values, list)
	}
	return axis
}

// eachFault is the name under which the place of a single fault is kept.
const eachFault = "faults"

// placeFaults adds the lines of the faults in a value of the setting, if the file has that value.
func (e *Experiment) placeFaults(list string, origins map[string]string) {
	if _, inFile := e.places[setting{settings.Fault, list}]; !inFile {
		return
	}

	for _, text := range fault.Split(list) {
		origins[text] = e.places[setting{eachFault, text}]
	}
}
