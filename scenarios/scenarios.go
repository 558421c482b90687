// Package scenarios holds the scenarios that come with kperf. The first line of each is a comment that sums it up.
package scenarios

import (
	"embed"
	"strings"
)

// Files holds each scenario as NAME.yaml.
//
//go:embed *.yaml
var Files embed.FS

// Names lists the scenarios.
func Names() (names []string) {
	entries, _ := Files.ReadDir(".") // the root of an embedded folder is always there
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}
