package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

func (a *app) run() *cobra.Command {
	command := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Run all of a file's workloads together, on one cluster and one clock",
		Example: `kperf run shop                          # bundled; on the embedded cluster
kperf run shop.yaml --bootstrap-server localhost:9092 -o shop.html
kperf run shop.yaml --duration 1m --expect 'lost==0'`,
		Long: "SCENARIO is a YAML file with no axes, or a name from `kperf scenarios`. Flags override its settings, in every " +
			"workload. It exits 3 if any workload misses an expectation.",
		Args:              between(1, 1),
		ValidArgsFunction: completeScenario,
		RunE:              a.runScenario,
	}

	addSettings(command, ofScenario)
	addJobFlags(command)
	addAllowCommands(command)
	addOutput(command)
	addLabels(command)
	addExpect(command, "exit 3 unless this holds for every workload")
	addProgress(command)
	return command
}

func (a *app) runScenario(command *cobra.Command, arguments []string) error {
	if wantsJob(command) {
		return a.emitScenarioJob(command, arguments, a.checkRun)
	}

	var problems problem.List
	given := givenSettings(command, &problems)
	out := readOutput(command, &problems)
	labels := readLabels(command, &problems)
	interval := positiveTime(command, "reporting-interval", time.Millisecond, &problems)

	scenario, err := readScenario(arguments[0])
	if err != nil {
		problems.Merge("", err)
		return problems
	}

	a.checkRun(scenario, readOverrides(command, given, &problems), &problems)
	if len(problems) > 0 {
		return problems
	}

	runner := a.runner()
	defer runner.Close()
	runner.Labels = labels
	runner.Progress = a.status.watchRun(interval)
	runner.OnEvent = a.status.sayEvent

	stopMetrics, err := a.serveMetrics(command, runner)
	if err != nil {
		return err
	}
	defer stopMetrics()

	return a.runOnce(command.Context(), runner, scenario, out, repeatCommand(command, arguments, given, "expect"))
}

// checkRun lays the flags over a scenario whose experiments are to run one time each.
func (a *app) checkRun(scenario *sweep.Scenario, overrides sweep.Overrides, problems *problem.List) {
	overrides.Runs = 1
	a.override(scenario, overrides, problems)
	problems.Merge("", sweep.CheckOnce(scenario))
}

// runOnce runs each experiment one time. The result of several is a sweep with one run in each cell.
func (a *app) runOnce(ctx context.Context, runner *perf.Runner, scenario *sweep.Scenario, out output, commandLine string) error {
	if len(scenario.Experiments) > 1 {
		announce := func(e *sweep.ExperimentResult, _ *sweep.Cell, _ sweep.Counts) {
			a.status.say("Running " + e.Name + ".")
		}
		return a.measureSweep(ctx, runner, scenario, sweep.Options{Before: announce}, out, commandLine)
	}

	once, err := sweep.RunOnce(ctx, runner, scenario.Experiments[0])
	switch {
	case err != nil:
		return err
	case once.Limit != nil:
		once.Limit.Command = commandLine
		return a.finishLimit(out, once.Limit)
	case once.Mix != nil:
		once.Mix.Command = commandLine
		return a.finish(out, once.Mix, outcome(once.Mix.Interrupted, once.Mix.Failure != "", !once.Mix.Met()))
	}
	return a.finishRun(out, once.Run)
}
