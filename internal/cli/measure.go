package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

func (a *app) produce() *cobra.Command {
	return a.measureCommand(settings.Produce, &cobra.Command{
		Use:   "produce",
		Short: "Measure how fast records are written, and their latency",
		Example: `kperf produce                           # 5 s on the embedded cluster
kperf produce --bootstrap-server localhost:9092 --num-records 1M --acks 1
kperf produce --command-config client.properties --duration 1m \
    --throughput 50MB/s --expect 'p99<50ms' -o result.json`,
		Args: between(0, 0),
	})
}

func (a *app) consume() *cobra.Command {
	return a.measureCommand(settings.Consume, &cobra.Command{
		Use:   "consume",
		Short: "Measure how fast consumer groups read",
		Example: `kperf consume --consumers 3             # on the embedded cluster
kperf consume --bootstrap-server localhost:9092 --topic orders --num-records 1M`,
		Long: "Without --topic, or on a cluster that kperf starts, it first writes the records that it will read. The flags for " +
			"records and producers apply to that.",
		Args: between(0, 0),
	})
}

func (a *app) endToEnd() *cobra.Command {
	return a.measureCommand(settings.EndToEnd, &cobra.Command{
		Use:   "e2e",
		Short: "Produce and consume together, timing and checking every record",
		Example: `kperf e2e --throughput 20k              # on the embedded cluster
kperf e2e --bootstrap-server localhost:9092 --duration 1m --throughput 50MB/s \
    --consumers 3 --expect 'e2e.p99<1s'
kperf e2e --backlog 2GB --throughput 10k --duration 1m`,
		Long: "A record that was acknowledged and is not in the log exits 1.",
	})
}

// measureCommand completes a command that runs one workload, whose settings are all flags.
func (a *app) measureCommand(mode settings.Mode, command *cobra.Command) *cobra.Command {
	addSettings(command, appliesTo(mode))
	addJobFlags(command)
	addOutput(command, apacheFormat)
	addLabels(command)
	addExpect(command, "exit 3 unless this holds")
	addProgress(command)
	addApacheFlags(command)

	command.RunE = func(command *cobra.Command, arguments []string) error {
		var problems problem.List
		given := givenSettings(command, &problems)
		addPositional(given, arguments, &problems)
		moveShareFetchSize(mode, given)

		if wantsJob(command) {
			return a.emitJob(command, mode, given, problems)
		}
		return a.measure(command, draftOf(command, mode, given), problems)
	}
	return command
}

func (a *app) measure(command *cobra.Command, draft settings.Draft, problems problem.List) error {
	out := readOutput(command, &problems, apacheFormat)
	labels := readLabels(command, &problems)
	interval := positiveTime(command, "reporting-interval", time.Millisecond, &problems)
	printer := a.apachePrinter(command, interval, &problems)
	a.attempt(draft)

	config, err := draft.Resolve()
	problems.Merge("", err)
	if err == nil && a.linked && !config.Remote() && !config.Has("cluster") {
		// A script that was written for Apache's tool would not see the warning about the embedded cluster.
		problems.Add("--bootstrap-server", "is needed, or bootstrap.servers among the properties")
	}
	if len(problems) > 0 {
		return problems
	}

	runner := a.runner()
	defer runner.Close()
	runner.Labels = labels
	runner.Progress = a.status.watchRun(interval)
	if !a.linked { // A script that was written for Apache's tool may read standard error too.
		runner.OnEvent = a.status.sayEvent
	}

	if out.format == apacheFormat {
		if err := a.beginApache(printer, config); err != nil {
			return err
		}

		runner.Progress = printer.Progress
		useApacheClientID(draft, config)
	}
	a.sayUnusedApacheFlags(printer, config, out.format)

	if a.linked && config.Remote() {
		a.awaitBroker(command.Context(), config)
	}

	stopMetrics, err := a.serveMetrics(command, runner)
	if err != nil {
		return err
	}
	defer stopMetrics()

	result, err := runner.Run(command.Context(), workloadOf(draft))
	if err != nil {
		return err
	}

	out.printApache = func() { printer.Finish(result) }
	if out.format == apacheFormat || a.linked {
		a.sayBesideApache(result)
	}
	return a.finishRun(out, result)
}

func (a *app) finishRun(out output, run *perf.Result) error {
	return a.finish(out, run, outcome(run.Interrupted, run.Failure != "", !run.Met()))
}

// draftOf returns the workload that a command's flags describe.
func draftOf(command *cobra.Command, mode settings.Mode, given settings.Given) settings.Draft {
	return settings.Draft{Mode: mode, Settings: given.Texts(), Expect: repeated(command, "expect"), Origins: given.Origins()}
}

func workloadOf(draft settings.Draft) perf.Workload {
	return perf.Workload{Mode: perf.Mode(draft.Mode), Settings: draft.Settings, Expect: draft.Expect, Origins: draft.Origins}
}
