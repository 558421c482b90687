package cli

import (
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/sweep"
)

// resumeOutput is the value of a bare --resume.
const resumeOutput = "the JSON output"

// resumed opens the result to go on from, and makes it an output if there is none. It returns the other arguments.
func (a *app) resumed(path string, arguments []string, out *output) (*sweep.Result, []string, error) {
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
		out.paths = []string{freeName(stemOf(path) + ".svg")}
	}

	same := out.nameOf(path)
	switch {
	case same != "" && !isJSON(same):
		return nil, nil, problem.New("--output", "%s would overwrite %s, which is being resumed", same, path)
	case !slices.ContainsFunc(out.paths, isJSON):
		same = path
		out.paths = append([]string{path}, out.paths...)
	}

	a.earlier[same] = "" // The new result holds the runs of the earlier one, so that needs no copy.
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

// scenarioOf returns the scenario that a result was run from. Anyone may have edited the result, so its commands are
// cut down to their programs again, which no run accepts.
func scenarioOf(result *sweep.Result) *sweep.Scenario {
	scenario := &sweep.Scenario{Name: result.Name}
	for _, e := range result.Experiments {
		e.Settings = maps.Clone(e.Settings)
		for spelled, text := range e.Settings {
			if name, _ := settings.Canonical(spelled); name == settings.Fault {
				e.Settings[spelled] = settings.ShownFaults(text)
			}
		}

		scenario.Experiments = append(scenario.Experiments, e.Experiment)
	}
	return scenario
}
