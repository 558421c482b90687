package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

// resumeOutput is the value of a bare --resume.
const resumeOutput = "the JSON output"

func isJSON(path string) bool { return formatOf(path) == report.JSON }

// resumed opens the result to go on from, and makes it an output if there is none. It returns the other arguments.
func resumed(path string, arguments []string, out *output) (*sweep.Result, []string, error) {
	if path == resumeOutput {
		path, arguments = findResumed(arguments, out.paths)
	}
	if path == "" {
		return nil, nil, problem.New("--resume", "needs the saved result, as in --resume kperf-NAME.json")
	}

	saved, err := readResult(path)
	if err != nil {
		return nil, nil, err
	}

	earlier, ok := saved.(*sweep.Result)
	if !ok {
		return nil, nil, problem.New("--resume", "%s is not the result of a sweep", path)
	}

	if len(out.paths) == 0 {
		out.paths = []string{files.FreeStem(strings.TrimSuffix(path, filepath.Ext(path)), ".svg") + ".svg"}
	}
	if !slices.ContainsFunc(out.paths, isJSON) {
		out.paths = append([]string{path}, out.paths...)
	}
	return earlier, arguments, nil
}

// findResumed looks among the arguments first, because that is where `--resume FILE` with a space leaves the file.
func findResumed(arguments, outputs []string) (path string, others []string) {
	last := len(arguments) - 1
	saved := slices.IndexFunc(outputs, isJSON)

	switch {
	case last >= 0 && isJSON(arguments[last]):
		return arguments[last], arguments[:last]
	case last == 1 && isJSON(arguments[0]):
		return arguments[0], arguments[1:]
	case saved >= 0:
		return outputs[saved], arguments
	}
	return "", arguments
}

// scenarioOf returns the scenario that a result was run from.
func scenarioOf(result *sweep.Result) *sweep.Scenario {
	scenario := &sweep.Scenario{Name: result.Name}
	for _, e := range result.Experiments {
		scenario.Experiments = append(scenario.Experiments, e.Experiment)
	}
	return scenario
}
