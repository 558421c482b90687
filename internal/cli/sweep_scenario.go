package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/scenarios"
	"github.com/kperf/kperf/sweep"
)

func loadScenario(command *cobra.Command, arguments []string, earlier *sweep.Result) (*sweep.Scenario, error) {
	switch {
	case len(arguments) > 1:
		return nil, between(0, 1)(command, arguments)
	case len(arguments) == 1:
		data, err := scenarioFile(arguments[0])
		if err != nil {
			return nil, err
		}
		return sweep.Parse(arguments[0], data)
	case earlier != nil:
		scenario := &sweep.Scenario{Name: earlier.Name}
		for _, e := range earlier.Experiments {
			scenario.Experiments = append(scenario.Experiments, e.Experiment)
		}
		return scenario, nil
	case command.Flags().NFlag() == 0:
		return nil, problem.New("", "name a scenario, or give --vary; try `kperf sweep quickstart`")
	}
	return &sweep.Scenario{Name: "sweep", Experiments: []sweep.Experiment{{Name: "sweep"}}}, nil
}

// scenarioFile reads a file, or else the bundled scenario of that name.
func scenarioFile(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		if data, err := scenarios.Read(name); err == nil {
			return data, nil
		}
	}
	data, err := files.Read(name, files.MaxConfigBytes)
	if err != nil {
		return nil, problem.New("", "%v%s", err, problem.Suggest(strings.TrimSuffix(name, ".yaml"), scenarios.Names()))
	}
	return data, nil
}

// override lays the flags over every experiment.
func (a *app) override(command *cobra.Command, scenario *sweep.Scenario, given settings.Given, problems *problem.List) {
	axes := readAxes(command, problems)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, err := settings.Tidy(name, given[name].Text); err != nil && strings.Contains(given[name].Text, ",") &&
			name != "bootstrap-server" {
			problems.Add(given[name].Where, "takes one value; for several, write --vary %s=A,B", name)
			delete(given, name)
		}
	}
	for i := range scenario.Experiments {
		e := &scenario.Experiments[i]
		merged, err := settings.FromMap(e.Settings)
		problems.Merge("", err)
		// Where to run is one choice, however it is made.
		if _, ok := given["bootstrap-server"]; ok {
			delete(merged, "cluster")
			delete(merged, "brokers")
		} else if _, ok := given["cluster"]; ok {
			delete(merged, "bootstrap-server")
		}
		e.Settings, e.Vary = merged.Texts(), slices.Clone(e.Vary)
		for _, axis := range axes {
			if at := slices.IndexFunc(e.Vary, func(other sweep.Axis) bool { return other.Name == axis.Name }); at >= 0 {
				e.Vary[at] = axis
			} else {
				e.Vary = append(e.Vary, axis)
			}
		}
		for name, value := range given {
			if e.Settings[name] = value.Text; slices.ContainsFunc(e.Vary, func(axis sweep.Axis) bool { return axis.Name == name }) {
				a.status.say(fmt.Sprintf("%s has no effect on %s, which varies it. To fix its value, use --vary %s=VALUE.", value.Where,
					e.Name, name))
			}
		}
		for name, text := range e.Settings {
			if text == settings.Hidden {
				problems.Add(settings.Flag(name), "was not saved with the result, as it may be a secret; give it again")
			}
		}
		overrideRuns(command, e, problems)
	}
}

func overrideRuns(command *cobra.Command, e *sweep.Experiment, problems *problem.List) {
	if text, ok := changed(command, "mode"); ok {
		mode, err := units.Choice(text, settings.Modes...)
		problems.Merge("--mode", err)
		e.Mode = perf.Mode(mode)
	}
	if text, ok := changed(command, "runs"); ok {
		runs, err := units.Count(text)
		problems.Merge("--runs", err)
		e.Runs = int(cmp.Or(runs, -1)) // 0 would mean the default
	}
	if conditions := repeated(command, "expect"); len(conditions) > 0 {
		e.Expect = conditions
	}
}

func readAxes(command *cobra.Command, problems *problem.List) (axes []sweep.Axis) {
	for _, text := range repeated(command, "vary") {
		spelled, values, ok := strings.Cut(text, "=")
		name, err := settings.Canonical(spelled)
		switch {
		case !ok:
			problems.Add("--vary", "needs NAME=VALUES, as in acks=0,1,all")
		case err != nil:
			problems.Merge("--vary", err)
		case slices.ContainsFunc(axes, func(axis sweep.Axis) bool { return axis.Name == name }):
			problems.Add("--vary "+name, "is given twice; list its values once, separated by commas")
		default:
			axes = append(axes, sweep.Axis{Name: name, Values: strings.Split(values, ",")})
		}
	}
	return axes
}
