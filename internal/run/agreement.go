package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/settings"
)

// Agreement gathers what workers must have alike, over any number of workloads and runs. It has one text for each
// setting, so that a worker which differs can be told in what. Its zero value is ready to use.
type Agreement struct {
	loads int
	last  map[string]string
	texts map[string]*strings.Builder
}

// Add notes a value that is not a setting of a workload.
func (a *Agreement) Add(name, value string) {
	if a.texts == nil {
		a.texts = map[string]*strings.Builder{}
	}
	if a.texts[name] == nil {
		a.texts[name] = new(strings.Builder)
	}
	fmt.Fprintf(a.texts[name], "%q", value)
}

// AddLoad notes the settings in which a workload differs from the one before it. So a worker that has one more
// workload is not said to differ in everything.
func (a *Agreement) AddLoad(c *settings.Config) {
	load := shapeOfLoad(c)

	names := slices.Concat(slices.Collect(maps.Keys(load)), slices.Collect(maps.Keys(a.last)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if load[name] != a.last[name] {
			a.Add(name, fmt.Sprint(a.loads, "=", load[name]))
		}
	}

	a.last = load
	a.loads++
}

// Texts returns what has been noted, by name.
func (a *Agreement) Texts() map[string]string {
	texts := map[string]string{}
	for name, text := range a.texts {
		texts[name] = text.String()
	}
	return texts
}

// shapeOfLoad returns the settings that workers must agree on. Paths, addresses, credentials and the clients' names and
// racks may differ from machine to machine.
func shapeOfLoad(c *settings.Config) map[string]string {
	load := maps.Clone(c.Effective)
	load["mode"] = string(c.Mode)
	load["workloads"] = c.Name
	load["topic"] += c.TopicOf

	for _, name := range []string{"worker", "worker-timeout", "bootstrap-server", "broker-metrics"} {
		delete(load, name)
	}
	maps.DeleteFunc(load, func(name, _ string) bool { return settings.NamesFile(name) || settings.OfRegistry(name) })
	for _, name := range []string{settings.RecordsFile, settings.Schema} {
		if c.Effective[name] != "" {
			load[name] = "a file"
		}
	}
	for _, start := range []string{"security.", "ssl.", "sasl.", "enable.ssl.", "enable.sasl.", "https.", "client."} {
		maps.DeleteFunc(load, func(name, _ string) bool { return strings.HasPrefix(name, settings.CommandProperty+"."+start) })
	}
	return load
}
