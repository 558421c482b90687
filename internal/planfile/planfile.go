// Package planfile turns a file into a question for the planner. The file is a scenario, or a flat list of inputs.
//
// A scenario describes workloads, and the planner sizes topics. So each workload's settings are first carried over
// to the inputs that mean the same, and laid under its plan block and the flags. Then the workloads that share a
// topic are joined into one. Every input keeps its file and line, for the planner's errors to name.
package planfile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/yamlfile"
	"github.com/kperf/kperf/planner"
)

// Request is what the command line adds to a file.
type Request struct {
	Flags    planner.Inputs
	Measured bool // There are measurements, which may supply the rate of a file with no workloads.
}

// Load is a file in the planner's terms.
type Load struct {
	planner.Mix
	Warnings []planner.Warning // of what the plan could not take as it was written
}

func (l *Load) warn(code planner.WarningCode, format string, args ...any) {
	warning := planner.Warning{Code: code, Message: fmt.Sprintf(format, args...)}
	if !slices.Contains(l.Warnings, warning) {
		l.Warnings = append(l.Warnings, warning)
	}
}

// scenarioKeys tell a scenario from a list of inputs, none of which has such a name.
var scenarioKeys = []string{"name", "mode", "runs", "settings", "vary", "expect", "faults", "workloads", "plan", "experiments"}

// Read returns the load that a file describes, with the flags laid over it. It connects to nothing.
func Read(filename string, data []byte, request Request) (Load, error) {
	root, err := yamlfile.Parse(filename, data)
	if err != nil {
		return Load{}, err
	}

	if slices.ContainsFunc(scenarioKeys, func(key string) bool { return child(root, key) != nil }) {
		return readScenario(filename, data, root, request)
	}
	return readInputs(root, request.Flags)
}

// readInputs reads a file whose keys are the names of flags.
func readInputs(root *yamlfile.Node, flags planner.Inputs) (Load, error) {
	var problems problem.List
	all := inputs{}
	for _, entry := range root.Children {
		all[yamlfile.Name(entry.Key)] = input{text: entry.Text, where: entry.Where}
		if entry.Kind != yamlfile.Scalar {
			problems.Add(entry.Where, "%s needs one value", entry.Key)
		}
	}
	maps.Copy(all, ofFlags(flags))

	var load Load
	load.Inputs, load.Origins = all.split()
	return load, problems.Err()
}

// child returns the entry of a map that has a key, or nil.
func child(node *yamlfile.Node, key string) *yamlfile.Node {
	for _, entry := range node.Children {
		if yamlfile.Name(entry.Key) == key {
			return entry
		}
	}
	return nil
}
