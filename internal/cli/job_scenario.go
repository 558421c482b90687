package cli

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/kubernetes"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/yamlfile"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// emitScenarioJob prints the Job of run, limit or sweep. Its scenario is the file that the arguments name, if they do,
// and check lays the flags over it as the command would.
func (a *app) emitScenarioJob(
	command *cobra.Command, arguments []string, check func(*sweep.Scenario, sweep.Overrides, *problem.List),
) error {
	var problems problem.List
	given := givenSettings(command, &problems)
	parseOutput(command, &problems)
	for _, name := range []string{"resume", "dry-run"} {
		if _, set := changed(command, name); set {
			problems.Add("--"+name, "cannot go with --emit")
		}
	}

	scenario, text, err := scenarioForJob(command, arguments)
	if err != nil {
		problems.Merge("", err)
		return problems
	}
	if text != "" {
		arguments = []string{kubernetes.ScenarioPath(arguments[0])}
	}

	job := newJob(command, arguments, given, &problems)
	job.Arguments = append(job.Arguments, "--output", kubernetes.ResultPath)
	job.Saves = true
	if text != "" {
		job.Scenario = kubernetes.Scenario{Path: arguments[0], Text: text}
	}

	// The manifest holds the whole file, even what a flag overrides.
	overrides := readOverrides(command, asWorkerZero(given), &problems)
	for _, e := range scenario.Experiments {
		checkFileForJob(&job, e, overrides, &problems)
	}
	checkAxesForJob(&job, overrides.Vary, func(axis sweep.Axis) string { return "--vary " + axis.Name }, &problems)

	lengthKnown := !countsRecordsOfOtherSizes(scenario, overrides)
	trustAbsentFiles(scenario, &overrides)
	check(scenario, overrides, &problems)
	if len(problems) > 0 {
		return problems
	}

	planned, err := sweep.Prepare(scenario)
	if err != nil {
		return err
	}
	if err := fitJob(&job, planned); err != nil {
		return err
	}
	if !lengthKnown {
		job.Deadline = 0
	}
	return job.Write(a.Out)
}

// scenarioForJob also returns the scenario's text, without its comments, in which a password may have been left.
func scenarioForJob(command *cobra.Command, arguments []string) (_ *sweep.Scenario, text string, err error) {
	switch {
	case len(arguments) == 0:
		return scenarioOfFlags(command), "", nil
	case len(arguments) > 1:
		return nil, "", between(0, 1)(command, arguments)
	}

	data, err := scenarioText(arguments[0])
	if err != nil {
		return nil, "", err
	}
	scenario, err := sweep.Parse(arguments[0], data)
	if err != nil {
		return nil, "", err
	}

	text, err = yamlfile.WithoutComments(data)
	return scenario, text, err
}

// checkFileForJob holds an experiment's settings to the rules for a Job's flags.
func checkFileForJob(job *kubernetes.Job, e sweep.Experiment, overrides sweep.Overrides, problems *problem.List) {
	for _, w := range slices.Concat([]perf.Workload{{Settings: e.Settings}}, e.Workloads) {
		for _, name := range slices.Sorted(maps.Keys(w.Settings)) {
			if _, replaced := overrides.Settings[name]; replaced && settings.NamesFile(name) {
				continue
			}

			where := cmp.Or(w.Origins[name], settings.ShortName(name)+" in "+e.Name)
			checkWrittenForJob(job, name, settings.Value{Text: w.Settings[name], Where: where}, problems)
		}
	}
	checkAxesForJob(job, e.Vary, func(axis sweep.Axis) string { return "the axis " + axis.Name + " in " + e.Name }, problems)
}

func checkAxesForJob(job *kubernetes.Job, axes []sweep.Axis, where func(sweep.Axis) string, problems *problem.List) {
	for _, axis := range axes {
		name, err := settings.Canonical(axis.Name)
		if err != nil { // It may begin with a workload's name.
			name, _ = settings.Canonical(settings.ShortName(axis.Name))
		}

		for _, text := range axis.Values {
			checkWrittenForJob(job, name, settings.Value{Text: text, Where: where(axis)}, problems)
		}
	}
}

// checkWrittenForJob is checkForJob for a value that reaches the pods as it was written.
func checkWrittenForJob(job *kubernetes.Job, name string, value settings.Value, problems *problem.List) {
	checkForJob(job, name, value, problems)

	folder := path.Dir(value.Text)
	if settings.NamesFile(name) && folder != "." && folder != kubernetes.SecretFolder {
		problems.Add(value.Where, "the pods have the Secret's files in their working folder, so write just %s", path.Base(value.Text))
	}
}

// settingsIn returns the settings of the flags, and then those of each experiment and workload.
func settingsIn(scenario *sweep.Scenario, overrides sweep.Overrides) []perf.Settings {
	all := []perf.Settings{overrides.Settings}
	for _, e := range scenario.Experiments {
		all = append(all, e.Settings)
		for _, w := range e.Workloads {
			all = append(all, w.Settings)
		}
	}
	return all
}

// trustAbsentFiles takes out of the settings to check the files that exist only in the Secret, and the schema registry.
func trustAbsentFiles(scenario *sweep.Scenario, overrides *sweep.Overrides) {
	all := settingsIn(scenario, *overrides)

	propertiesAbsent, hasAddress, mayHaveRegistry := false, false, false
	for _, given := range all {
		file, named := given["command-config"]
		propertiesAbsent = propertiesAbsent || named && isAbsent(file)
		hasAddress = hasAddress || given["bootstrap-server"] != ""
		mayHaveRegistry = mayHaveRegistry || named || given[settings.SchemaRegistry] != ""
		maps.DeleteFunc(given, func(name, text string) bool { return settings.NamesFile(name) && isAbsent(text) })
	}
	if mayHaveRegistry {
		overrides.Settings[settings.SchemaRegistry] = settings.RegistryOfPods
	}
	if !propertiesAbsent {
		return
	}

	for _, given := range all {
		maps.DeleteFunc(given, needsProperties)
	}
	if !hasAddress {
		overrides.Settings["bootstrap-server"] = addressInSecret
	}
}

// countsRecordsOfOtherSizes reports whether a run may end by a count of records whose size no setting gives. At a rate
// in bytes, its length is then unknown.
func countsRecordsOfOtherSizes(scenario *sweep.Scenario, overrides sweep.Overrides) bool {
	axes := slices.Clone(overrides.Vary)
	for _, e := range scenario.Experiments {
		axes = append(axes, e.Vary...)
	}

	has := func(name string) bool {
		sets := func(given perf.Settings) bool { return given[name] != "" }
		varies := func(axis sweep.Axis) bool { return settings.ShortName(axis.Name) == name }
		return slices.ContainsFunc(settingsIn(scenario, overrides), sets) || slices.ContainsFunc(axes, varies)
	}
	return has("num-records") && slices.ContainsFunc([]string{"payload-file", settings.RecordsFile, settings.Schema, settings.Subject}, has)
}

// fitJob gives a Job the workers that the cells have, and a deadline if the length of every run is known.
func fitJob(job *kubernetes.Job, planned *sweep.Result) error {
	const (
		perRun   = time.Minute      // to create topics, join groups, drain and clean up
		toGather = 30 * time.Minute // to be scheduled, and to wait out the others or an outage
		margin   = 2
	)

	deadline := toGather
	for _, e := range planned.Experiments {
		for _, cell := range e.Cells {
			config := settings.Saved(cell.Settings)
			if !config.Remote() {
				return problem.New("--bootstrap-server", needsAddress)
			}
			job.Workers = config.Workers

			length := time.Duration(cell.Estimate.Seconds * float64(time.Second))
			if length == 0 || deadline == 0 {
				deadline = 0
			} else {
				deadline += time.Duration(e.Runs) * (margin*length + perRun)
			}
		}
	}

	job.Deadline = deadline
	return nil
}
