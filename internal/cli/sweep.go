package cli

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

func (a *app) sweep() *cobra.Command {
	command := &cobra.Command{
		Use:   "sweep [SCENARIO]",
		Short: "Run every combination of settings, and say which to use",
		Example: `kperf sweep quickstart
kperf sweep --vary acks=0,1,all --vary record-size=100,1000 --duration 2s
kperf sweep --vary batch-size=16KiB,64KiB,256KiB -o best.properties
kperf sweep orders.yaml --bootstrap-server localhost:9092 -o orders.html
kperf sweep shop --vary orders.linger=0,20ms    # one workload among the rest
kperf sweep --resume kperf-orders.json`,
		Long: "SCENARIO is a YAML file, or a name from `kperf scenarios`. Flags override its settings, and --vary its axes. " +
			"The result is always saved as JSON, under a new name unless -o gives one. With no -o, so is a chart.",
		Annotations:       map[string]string{recommending: "yes"},
		Args:              between(0, 2),
		ValidArgsFunction: completeScenario,
		RunE:              a.runSweep,
	}

	command.Flags().StringArray("vary", nil, "an axis, such as linger=0,5ms, or orders.linger=0,5ms for one workload; may repeat")
	describe(command, "vary", "Sweep", "NAME=VALUES")
	rowFlag(command, "mode", "Sweep", "MODE", "produce", "produce, consume, e2e, limit or rebalance")
	rowFlag(command, "runs", "Sweep", "N", "6", "of each cell")
	rowFlag(command, "best", "Sweep", "GOAL", "",
		"what makes a cell the best: throughput, p99 or wire-bytes (default throughput, or p99 for workloads with set rates)")
	rowFlag(command, "dry-run", "Sweep", "", "", "check the cells and list them, with the time and data they need")
	rowFlag(command, "resume", "Sweep", "[FILE.json]", "", "go on from this result, or the one that -o names; redoes failed runs")
	command.Flags().Lookup("resume").NoOptDefVal = resumeOutput

	addSettings(command, ofScenario)
	addJobFlags(command)
	addAllowCommands(command)
	addOutput(command)
	addLabels(command)
	addExpect(command, "what the best cell must meet; any run that misses it exits 3")
	return command
}

func (a *app) runSweep(command *cobra.Command, arguments []string) (err error) {
	if wantsJob(command) {
		return a.emitScenarioJob(command, arguments, func(scenario *sweep.Scenario, overrides sweep.Overrides, problems *problem.List) {
			readGoal(command, problems)
			a.override(scenario, overrides, problems)
		})
	}

	var problems problem.List
	given := givenSettings(command, &problems)
	out := parseOutput(command, &problems)
	labels := readLabels(command, &problems)
	options := sweep.Options{Goal: readGoal(command, &problems)}

	if path, resume := changed(command, "resume"); resume {
		options.Resume, arguments, err = a.resumed(path, arguments, &out)
		if err != nil {
			return err
		}
		options.Goal = cmp.Or(options.Goal, options.Resume.Goal)
	}
	out.reserve()

	scenario, err := scenarioToSweep(command, arguments, options.Resume)
	if err != nil {
		problems.Merge("", err)
		return problems
	}

	checked := given
	if _, shared := given["workers"]; shared && switchedOn(command, "dry-run") {
		checked = asWorkerZero(given)
	}

	a.override(scenario, readOverrides(command, checked, &problems), &problems)
	planned, err := sweep.Prepare(scenario)
	problems.Merge("", err)
	if len(problems) > 0 {
		return problems
	}

	planned.Goal = cmp.Or(options.Goal, planned.Goal)
	if slices.ContainsFunc(out.paths, isProperties) && len(planned.Recommend()) == 0 {
		return problem.New("--output", "this sweep has no setting to recommend in a properties file; %s", whatToVary(planned))
	}

	planned.Command = repeatCommand(command, arguments, given, "vary", "mode", "runs", "best", "expect")
	if options.Resume != nil && len(arguments) == 0 {
		planned.Command = options.Resume.Command
	}
	if switchedOn(command, "dry-run") {
		return report.Write(a.Out, out.format, planned)
	}

	if len(out.paths) == 0 {
		out.paths, err = defaultPaths(scenario.Name)
		if err != nil {
			return err
		}
	}

	runner := a.runner()
	defer runner.Close()
	runner.Labels = labels

	watch := sweepWatch{status: a.status}
	options.Before = watch.before
	runner.Progress = watch.progress
	runner.OnEvent = watch.event
	return a.measureSweep(command.Context(), runner, scenario, options, out, planned.Command)
}

// whatToVary says how a sweep with nothing to recommend would get something.
func whatToVary(planned *sweep.Result) string {
	if planned.Experiments[0].Mode == perf.ModeRebalance && planned.Goal != sweep.BestP99 {
		return "a rebalance has a fixed rate, so rank its cells with --best p99"
	}
	return "give an axis with two or more values of a client property or a topic config, such as --vary linger=5ms,50ms"
}

// readGoal leaves the choice to the sweep unless the flag is set.
func readGoal(command *cobra.Command, problems *problem.List) sweep.Goal {
	text, set := changed(command, "best")
	if !set {
		return ""
	}

	goal, err := units.Choice(text, sweep.BestThroughput, sweep.BestP99, sweep.BestWireBytes)
	problems.Merge("--best", err)
	return goal
}

func scenarioToSweep(command *cobra.Command, arguments []string, earlier *sweep.Result) (*sweep.Scenario, error) {
	switch {
	case len(arguments) > 1:
		return nil, between(0, 1)(command, arguments)
	case len(arguments) == 1:
		return readScenario(arguments[0])
	case earlier != nil:
		return scenarioOf(earlier), nil
	case command.Flags().NFlag() == 0:
		return nil, problem.New("", "name a scenario, or give --vary; try `kperf sweep quickstart`")
	}
	return scenarioOfFlags(command), nil
}

// measureSweep saves the JSON as it goes, so that a sweep that is cut off can be resumed.
func (a *app) measureSweep(
	ctx context.Context, runner *perf.Runner, scenario *sweep.Scenario, options sweep.Options, out output, commandLine string,
) error {
	out = a.withJSON(out, "sweep")
	options.Checkpoint = func(result *sweep.Result) error {
		result.Command = commandLine
		a.checkpoint(out, result)
		return nil
	}

	result, err := sweep.Run(ctx, runner, scenario, options)
	if result == nil || result.Count().Done == 0 {
		return cmp.Or(err, ctx.Err())
	}

	result.Command = commandLine
	counts := result.Count()
	ending := cmp.Or(err, outcome(result.Interrupted, counts.Failed > 0, counts.Missed > 0))

	// A sweep in which no cell passed keeps its own exit code.
	if lacking := out.checkProperties(result); lacking != nil && ending != nil {
		a.warn(lacking.Error() + ".")
		out.paths = slices.DeleteFunc(slices.Clone(out.paths), isProperties)
	}
	return a.finish(out, result, ending)
}

// checkpoint only warns of a file that cannot be written, because the other outputs can still take the whole sweep.
func (a *app) checkpoint(out output, result *sweep.Result) {
	for _, path := range out.paths {
		if !isJSON(path) {
			continue
		}

		if err := a.save(path, rendererOf(result), false); err != nil {
			a.warn("The sweep goes on, but its runs so far are not saved: " + err.Error() + ".")
		}
	}
}

var notInFileName = regexp.MustCompile(`[^\pL\pN]+`)

// defaultPaths returns names in the current folder that nothing has yet, for the result and its chart.
func defaultPaths(scenarioName string) ([]string, error) {
	const longest = 50

	letters := []rune(strings.Trim(notInFileName.ReplaceAllString(scenarioName, "-"), "-"))
	name := cmp.Or(string(letters[:min(len(letters), longest)]), "sweep")
	stem := files.FreeStem("kperf-"+name, ".json", ".svg")

	if err := files.CheckWritable(stem + ".json"); err != nil {
		return nil, problem.New("--output", "is needed, because this folder cannot take the result: %v", err)
	}
	return []string{stem + ".json", stem + ".svg"}, nil
}
