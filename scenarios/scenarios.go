// Package scenarios holds the scenarios that come with kperf. The first line of each is a comment that sums it up.
package scenarios

import (
	"embed"
	"strings"

	"github.com/kperf/kperf/internal/problem"
)

//go:embed *.yaml
var files embed.FS

// Names lists the scenarios.
func Names() (names []string) {
	entries, _ := files.ReadDir(".") // The root of an embedded folder is always there.
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// Read returns a scenario's YAML, for sweep.Parse.
func Read(name string) ([]byte, error) {
	data, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return nil, problem.New("", "no bundled scenario is named %q%s", name, problem.Suggest(name, Names()))
	}
	return data, nil
}
