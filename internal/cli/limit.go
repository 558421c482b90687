package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

func (a *app) limit() *cobra.Command {
	command := &cobra.Command{
		Use:   "limit [SCENARIO]",
		Short: "Find the highest rate that the cluster sustains",
		Example: `kperf limit --expect 'p99<50ms'
kperf limit --bootstrap-server localhost:9092 --expect 'e2e.p99<1s' \
    --consumers 3 --max-throughput 200MB/s --confirm 30m -o limit.json
kperf limit --brokers 4 --fault 'before stop broker 2'
kperf limit shop.yaml                   # how many times this load holds`,
		Long: "It starts with one unthrottled step, so cap a shared cluster with --max-throughput. A step passes if it reaches its rate " +
			"with no error, throttle or growing lag, and meets every --expect. Consumers run too if a flag or an expectation is " +
			"about them. With a SCENARIO, it starts at the file's rates instead, scales them all together, and says which workload " +
			"breaks first. The result is always saved as JSON, under a new name unless -o gives one. It exits 3 if no rate holds.",
		Args:              between(0, 1),
		ValidArgsFunction: completeScenario,
		RunE:              a.runLimit,
	}

	addSettings(command, appliesTo(settings.Limit))
	addJobFlags(command)
	addOutput(command)
	addLabels(command)
	addExpect(command, "what each step must meet")
	return command
}

func (a *app) runLimit(command *cobra.Command, arguments []string) error {
	if wantsJob(command) {
		return a.emitScenarioJob(command, arguments, func(scenario *sweep.Scenario, overrides sweep.Overrides, problems *problem.List) {
			refuseDrill(command, givenSettings(command, problems), problems)
			a.checkSearch(scenario, overrides, problems)
		})
	}

	var problems problem.List
	given := givenSettings(command, &problems)
	out := readOutput(command, &problems)
	labels := readLabels(command, &problems)
	commandLine := repeatCommand(command, arguments, given, "expect")
	refuseDrill(command, given, &problems)

	runner := a.runner()
	defer runner.Close()
	runner.Labels = labels
	runner.Progress = a.status.watchRun(10 * time.Second)
	runner.OnEvent = a.status.sayMajorEvent

	if len(arguments) == 1 {
		scenario := a.scenarioToSearch(arguments[0], readOverrides(command, given, &problems), &problems)
		if len(problems) > 0 {
			return problems
		}
		return a.runOnce(command.Context(), runner, scenario, out, commandLine)
	}

	draft := draftOf(command, settings.Limit, given)
	a.attempt(draft)

	_, err := draft.Resolve()
	problems.Merge("", err)
	if len(problems) > 0 {
		return problems
	}

	limit, err := sweep.FindLimit(command.Context(), runner, workloadOf(draft))
	if err != nil {
		return err
	}

	limit.Command = commandLine
	return a.finishLimit(out, limit)
}

// refuseDrill refuses the flags that a search would leave out. A file may have them, because it serves `kperf run` too.
func refuseDrill(command *cobra.Command, given settings.Given, problems *problem.List) {
	for _, f := range fault.Read(given[settings.Fault].Text) {
		if !f.Lasting() {
			problems.Add("--fault", "'%s' passes, and the steps of a search are too short for that; write a fault that lasts, "+
				"such as 'before stop broker 2', or give this one to `kperf e2e`", f)
		}
	}

	for _, text := range repeated(command, "expect") {
		if e, err := expect.Parse(text); err == nil && e.Source == expect.Recovery {
			problems.Add("--expect", "%q: a search has no disruption to recover from; give it to `kperf e2e` with a --fault", text)
		}
	}
}

// scenarioToSearch reads a scenario and checks it.
func (a *app) scenarioToSearch(name string, overrides sweep.Overrides, problems *problem.List) *sweep.Scenario {
	scenario, err := readScenario(name)
	if err != nil {
		problems.Merge("", err)
		return nil
	}

	a.checkSearch(scenario, overrides, problems)
	return scenario
}

// checkSearch lays the flags over a scenario, as searches.
func (a *app) checkSearch(scenario *sweep.Scenario, overrides sweep.Overrides, problems *problem.List) {
	for i := range scenario.Experiments {
		makeScalable(&scenario.Experiments[i])
	}

	overrides.Mode = perf.ModeLimit
	a.checkRun(scenario, overrides, problems)
}

// makeScalable turns a lone workload into a mix of one, so that the search keeps its mode and scales its rate.
// A producer with no rate needs neither, and gets the plain search.
func makeScalable(e *sweep.Experiment) {
	mode := cmp.Or(e.Mode, perf.ModeProduce)
	unthrottled := settings.Saved(e.Settings).Throughput.PerSecond == 0
	if len(e.Workloads) > 0 || mode == perf.ModeLimit || mode == perf.ModeProduce && unthrottled {
		return
	}

	e.Workloads = []perf.Workload{{Name: e.Name, Mode: mode}}
}

func (a *app) finishLimit(out output, limit *sweep.Limit) error {
	out = a.withJSON(out, limit.ResultKind())
	return a.finish(out, limit, outcome(limit.Interrupted, limit.Failure != "", limit.Answer() == nil))
}
