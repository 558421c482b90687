package cli

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/scenarios"
	"github.com/kperf/kperf/sweep"
)

func (a *app) sweep() *cobra.Command {
	command := &cobra.Command{
		Use: "sweep [SCENARIO]", Short: "Run every combination of settings, and say which matter", Args: between(0, 2),
		Example: `kperf sweep quickstart
kperf sweep --vary acks=0,1,all --vary record-size=100,1000 --duration 2s
kperf sweep orders.yaml --bootstrap-server localhost:9092 -o orders.html
kperf sweep --resume kperf-orders.json`,
		Long: "SCENARIO is a YAML file, or a name from `kperf scenarios`. Flags override its settings, and --vary its axes. " +
			"With no -o, the result and a chart are saved in the current folder under new names.",
		ValidArgsFunction: cobra.FixedCompletions(scenarios.Names(), cobra.ShellCompDirectiveDefault),
		RunE:              a.runSweep,
	}
	command.Flags().StringArray("vary", nil, "an axis, such as linger=0,5ms; may repeat")
	describe(command, "vary", "Sweep", "NAME=VALUES")
	rowFlag(command, "mode", "Sweep", "MODE", "produce", "produce, consume, e2e, limit or rebalance")
	rowFlag(command, "runs", "Sweep", "N", "6", "of each cell")
	rowFlag(command, "best", "Sweep", "GOAL", "throughput", "what makes a cell the best: throughput, p99 or wire-bytes")
	rowFlag(command, "dry-run", "Sweep", "", "", "check the cells and list them, with the time and data they need")
	rowFlag(command, "resume", "Sweep", "[FILE.json]", "", "go on from this result, or from the one that -o names")
	command.Flags().Lookup("resume").NoOptDefVal = resumeOutput
	addSettings(command, func(name string) bool {
		return appliesTo(settings.Modes...)(name) && !strings.HasPrefix(name, "worker") && name != "run-id"
	})
	addOutput(command)
	addExpect(command, "what the best cell must meet; any run that misses it exits 3")
	return command
}

// resumeOutput is the value of a bare --resume.
const resumeOutput = "the JSON output"

func (a *app) runSweep(command *cobra.Command, arguments []string) error {
	var problems problem.List
	given, out := givenSettings(command, &problems), readOutput(command, &problems)
	goal, err := units.Choice(command.Flags().Lookup("best").Value.String(), sweep.BestThroughput, sweep.BestP99, sweep.BestWireBytes)
	problems.Merge("--best", err)
	options := sweep.Options{Goal: goal}
	if path, resume := changed(command, "resume"); resume {
		if options.Resume, arguments, err = resumed(path, arguments, &out); err != nil {
			return err
		}
		if _, set := changed(command, "best"); !set {
			options.Goal = options.Resume.Goal
		}
	}
	scenario, err := loadScenario(command, arguments, options.Resume)
	if problems.Merge("", err); err != nil {
		return problems
	}
	a.override(command, scenario, given, &problems)
	planned, err := sweep.Prepare(scenario)
	if problems.Merge("", err); len(problems) > 0 {
		return problems
	}
	planned.Command = repeatCommand(command, arguments, given, "vary", "mode", "runs", "best", "expect")
	if options.Resume != nil && len(arguments) == 0 {
		planned.Command = options.Resume.Command
	}
	if switchedOn(command, "dry-run") {
		return report.Write(a.Out, out.format, planned)
	}
	if len(out.paths) == 0 {
		stem := files.FreeStem("kperf-"+fileName(scenario.Name), ".json", ".svg")
		out.paths = []string{stem + ".json", stem + ".svg"}
		if err := files.CheckWritable(out.paths[0]); err != nil {
			return problem.New("--output", "is needed, because this folder cannot take the result: %v", err)
		}
	}
	return a.measureSweep(command, scenario, options, out, planned.Command)
}

func (a *app) measureSweep(command *cobra.Command, scenario *sweep.Scenario, options sweep.Options, out output, commandLine string) error {
	runner := a.runner()
	defer runner.Close()
	watch := sweepWatch{status: a.status}
	options.Before, runner.Progress = watch.before, watch.progress
	options.After = func(result *sweep.Result) error {
		result.Command = commandLine
		return out.save(result, report.JSON)
	}
	result, err := sweep.Run(command.Context(), runner, scenario, options)
	if result == nil || result.Count().Done == 0 {
		return cmp.Or(err, command.Context().Err())
	}
	result.Command = commandLine
	if err = cmp.Or(err, a.emit(out, result)); err != nil {
		return err
	}
	counts := result.Count()
	return outcome(result.Interrupted, counts.Failed > 0, counts.Missed > 0)
}

var notInFileName = regexp.MustCompile(`[^\pL\pN]+`)

func fileName(name string) string {
	letters := []rune(strings.Trim(notInFileName.ReplaceAllString(name, "-"), "-"))
	return cmp.Or(string(letters[:min(len(letters), 50)]), "sweep")
}

// resumed opens the result to go on from, and makes it an output if there is none.
func resumed(path string, arguments []string, out *output) (*sweep.Result, []string, error) {
	isJSON := func(path string) bool { return formatOf(path) == report.JSON }
	if path == resumeOutput {
		if last := len(arguments) - 1; last >= 0 && isJSON(arguments[last]) { // --resume FILE, with a space
			path, arguments = arguments[last], arguments[:last]
		} else if len(arguments) == 2 && isJSON(arguments[0]) {
			path, arguments = arguments[0], arguments[1:]
		} else if i := slices.IndexFunc(out.paths, isJSON); i >= 0 {
			path = out.paths[i]
		} else {
			return nil, nil, problem.New("--resume", "needs the saved result, as in --resume kperf-NAME.json")
		}
	}
	saved, err := readResult(path)
	earlier, ok := saved.(*sweep.Result)
	if err != nil || !ok {
		return nil, nil, cmp.Or(err, problem.New("--resume", "%s is not the result of a sweep", path))
	}
	if len(out.paths) == 0 {
		out.paths = []string{files.FreeStem(strings.TrimSuffix(path, filepath.Ext(path)), ".svg") + ".svg"}
	}
	if !slices.ContainsFunc(out.paths, isJSON) {
		out.paths = append([]string{path}, out.paths...)
	}
	return earlier, arguments, nil
}
