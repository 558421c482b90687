package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/apache"
	"github.com/kperf/kperf/internal/metrics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/perf"
)

func (a *app) produce() *cobra.Command {
	return a.runCommand(settings.Produce, &cobra.Command{
		Use: "produce", Short: "Measure how fast records are written, and their latency", Args: between(0, 0),
		Example: `kperf produce                           # 5 s on the embedded cluster
kperf produce --bootstrap-server localhost:9092 --num-records 1M --acks 1
kperf produce --command-config client.properties --duration 1m \
    --throughput 50MB/s --expect 'p99<50ms' -o result.json`,
	})
}

func (a *app) consume() *cobra.Command {
	return a.runCommand(settings.Consume, &cobra.Command{
		Use: "consume", Short: "Measure how fast consumer groups read", Args: between(0, 0),
		Example: `kperf consume --consumers 3             # on the embedded cluster
kperf consume --bootstrap-server localhost:9092 --topic orders --num-records 1M`,
		Long: "Without --topic, or on a cluster that kperf starts, it first writes the records that it will read. The flags for " +
			"records and producers apply to that.",
	})
}

func (a *app) endToEnd() *cobra.Command {
	return a.runCommand(settings.EndToEnd, &cobra.Command{
		Use: "e2e", Short: "Produce and consume together, timing and checking every record",
		Example: `kperf e2e --throughput 20k              # on the embedded cluster
kperf e2e --bootstrap-server localhost:9092 --duration 1m --throughput 50MB/s \
    --consumers 3 --expect 'e2e.p99<1s'
kperf e2e --backlog 2GB --throughput 10k --duration 1m`,
		Long: "A record that was acknowledged and is not in the log exits 1.",
	})
}

func (a *app) runCommand(mode settings.Mode, command *cobra.Command) *cobra.Command {
	addSettings(command, appliesTo(mode))
	addJobFlags(command)
	addOutput(command, apacheFormat)
	addExpect(command, "exit 3 unless this holds")
	rowFlag(command, "reporting-interval", "Output", "TIME", "5s", "between lines of progress")
	rowFlag(command, "metrics-listen", "Output", "ADDRESS", "", "serve Prometheus metrics here, such as :9400")
	// These shape only Apache's lines, and are left out of the help.
	command.Flags().String("date-format", apache.DefaultDate, "")
	for _, name := range []string{"print-metrics", "show-detailed-stats", "hide-header"} {
		command.Flags().Bool(name, false, "")
	}
	command.RunE = func(command *cobra.Command, arguments []string) error {
		var problems problem.List
		given := givenSettings(command, &problems)
		if len(arguments) > 0 {
			positional, err := apache.Positional(arguments)
			problems.Merge("", err)
			for name, text := range positional {
				given[name] = settings.Value{Text: text, Where: "--" + name}
			}
		}
		_, err := expect.ParseAll("--expect", repeated(command, "expect"))
		problems.Merge("", err)
		if _, emit := changed(command, "emit"); emit {
			return a.emitJob(command, mode, given, problems)
		}
		return a.run(command, mode, given, problems)
	}
	return command
}

func (a *app) run(command *cobra.Command, mode settings.Mode, given settings.Given, problems problem.List) error {
	out := readOutput(command, &problems, apacheFormat)
	interval := positiveTime(command, "reporting-interval", time.Millisecond, &problems)
	dates, err := apache.ParseDateFormat(command.Flags().Lookup("date-format").Value.String())
	problems.Merge("--date-format", err)
	// Resolved here too, where each value still has its file and line.
	config, err := settings.Resolve(mode, given)
	if err == nil && apache.Linked(a.Arguments[0]) && !config.Remote() && !config.Has("cluster") {
		problems.Add("--bootstrap-server", "is needed, or bootstrap.servers among the properties") // a script would not see the warning
	}
	if problems.Merge("", err); len(problems) > 0 {
		return problems
	}
	runner := a.runner()
	defer runner.Close()
	runner.Progress = a.status.watchRun(interval)
	printer := &apache.Printer{
		Out: a.Out, Config: config, Interval: interval, Date: dates, Metrics: switchedOn(command, "print-metrics"),
		Detailed: switchedOn(command, "show-detailed-stats"), HideHeader: switchedOn(command, "hide-header"),
	}
	if out.format == apacheFormat {
		if err := printer.Begin(); err != nil {
			return err
		}
		if runner.Progress = printer.Progress; !config.Has(settings.ClientID) && mode != settings.EndToEnd { // quotas go by it
			given[settings.ClientID] = settings.Value{Text: "perf-" + string(mode) + "r-client"}
		}
	} else if printer.Metrics || printer.Detailed || printer.HideHeader {
		a.status.say("--print-metrics, --show-detailed-stats and --hide-header shape Apache's lines; add --format apache to get those.")
	}
	stopMetrics, err := a.serveMetrics(command, runner)
	if err != nil {
		return err
	}
	defer stopMetrics()
	result, err := runner.Run(command.Context(),
		perf.Workload{Mode: perf.Mode(mode), Settings: given.Texts(), Expect: repeated(command, "expect")})
	if err != nil {
		return err
	}
	if out.format == apacheFormat {
		printer.Finish(result)
		a.sayBesideApache(result)
	}
	if err := a.emit(out, result); err != nil {
		return err
	}
	return outcome(result.Interrupted, result.Failure != "", !result.Met())
}

// sayBesideApache puts on standard error what Apache's lines have no place for.
func (a *app) sayBesideApache(result *perf.Result) {
	for _, w := range result.Warnings {
		a.status.say("kperf: warning: " + w.Message)
	}
	if result.Produce != nil {
		if result.Produce.Engine == perf.BatchEngine && result.Produce.TargetPerSec == 0 {
			a.status.say("kperf: note: the batch engine has no queue, so its latencies are far below those of Apache's tool. " +
				"To include a client's queue, add --engine client.")
		}
		for _, e := range result.Produce.Errors {
			a.status.say("kperf: " + e.Kind + ": " + e.Message)
		}
	}
	if result.Failure != "" {
		a.status.say("kperf: " + result.Failure)
	}
	for _, e := range result.Expectations {
		if !e.Met {
			a.status.say("kperf: missed " + e.Expression + ": " + e.Observed)
		}
	}
}

func (a *app) serveMetrics(command *cobra.Command, runner *perf.Runner) (stop func(), err error) {
	address, wanted := changed(command, "metrics-listen")
	if !wanted {
		return func() {}, nil
	}
	if address == "" {
		return nil, problem.New("--metrics-listen", "is empty; is a shell variable unset?")
	}
	server, err := metrics.Serve(context.WithoutCancel(command.Context()), address)
	if err != nil {
		return nil, problem.New("--metrics-listen", "%v", err)
	}
	a.status.say("Serving metrics at http://" + server.Address + "/metrics")
	show := runner.Progress
	runner.Progress = func(progress perf.Progress) {
		server.Update(progress)
		show(progress)
	}
	return server.Close, nil
}
