package cli

import (
	"cmp"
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

var completeScenario = cobra.FixedCompletions(scenarios.Names(), cobra.ShellCompDirectiveDefault)

// readScenario reads a file, or else the bundled scenario of that name.
func readScenario(name string) (*sweep.Scenario, error) {
	data, err := scenarioText(name)
	if err != nil {
		return nil, err
	}
	return sweep.Parse(name, data)
}

func scenarioText(name string) ([]byte, error) {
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

// ofScenario reports whether a scenario's experiments can have a setting.
func ofScenario(name string) bool { return appliesTo(settings.Modes...)(name) }

// scenarioOfFlags returns a scenario that says nothing, for flags to be laid over.
func scenarioOfFlags(command *cobra.Command) *sweep.Scenario {
	return &sweep.Scenario{Name: command.Name(), Experiments: []sweep.Experiment{{Name: command.Name()}}}
}

// override lays the flags over every experiment.
func (a *app) override(scenario *sweep.Scenario, overrides sweep.Overrides, problems *problem.List) {
	notes, err := scenario.Override(overrides)
	problems.Merge("", err)
	a.attemptScenario(scenario, overrides.Settings)

	for _, note := range notes {
		a.status.say(note)
	}
}

// readOverrides takes what the command has of the flags that change a scenario.
func readOverrides(command *cobra.Command, given settings.Given, problems *problem.List) sweep.Overrides {
	refuseLists(given, problems)
	overrides := sweep.Overrides{Settings: given.Texts(), Expect: repeated(command, "expect")}

	if text, ok := changed(command, "mode"); ok {
		mode, err := units.Choice(text, settings.Modes...)
		problems.Merge("--mode", err)
		overrides.Mode = perf.Mode(mode)
	}

	if text, ok := changed(command, "runs"); ok {
		runs, err := units.Count(text)
		problems.Merge("--runs", err)
		overrides.Runs = int(cmp.Or(runs, -1)) // Zero would mean the default.
	}

	for _, text := range repeated(command, "vary") {
		name, values, ok := strings.Cut(text, "=")
		if !ok {
			problems.Add("--vary", "needs NAME=VALUES, as in acks=0,1,all")
			continue
		}
		overrides.Vary = append(overrides.Vary, sweep.Axis{Name: name, Values: strings.Split(values, ",")})
	}
	return overrides
}

// refuseLists takes out the flags that were given several values, as if they were axes.
func refuseLists(given settings.Given, problems *problem.List) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value := given[name]
		if settings.TakesList(name) || settings.Repeats(name) || !strings.Contains(value.Text, ",") {
			continue
		}

		if _, err := settings.Tidy(name, value.Text); err != nil {
			problems.Add(value.Where, "takes one value; for several, write --vary %s=A,B after `kperf sweep`", name)
			delete(given, name)
		}
	}
}
