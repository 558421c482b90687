package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/apache"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// addApacheFlags adds the flags that shape only Apache's lines. The help leaves them out.
func addApacheFlags(command *cobra.Command) {
	command.Flags().String("date-format", apache.DefaultDate, "")
	for _, name := range []string{"print-metrics", "show-detailed-stats", "hide-header"} {
		command.Flags().Bool(name, false, "")
	}
}

// addPositional takes the settings that Apache's end-to-end tool has as arguments.
func addPositional(given settings.Given, arguments []string, problems *problem.List) {
	if len(arguments) == 0 {
		return
	}

	positional, err := apache.Positional(arguments)
	problems.Merge("", err)
	for name, text := range positional {
		given[name] = settings.Value{Text: text, Where: "--" + name}
	}
}

func (a *app) apachePrinter(command *cobra.Command, interval time.Duration, problems *problem.List) *apache.Printer {
	dates, err := apache.ParseDateFormat(flagText(command, "date-format"))
	problems.Merge("--date-format", err)

	return &apache.Printer{
		Out:        a.Out,
		Interval:   interval,
		Date:       dates,
		Metrics:    switchedOn(command, "print-metrics"),
		Detailed:   switchedOn(command, "show-detailed-stats"),
		HideHeader: switchedOn(command, "hide-header"),
	}
}

// useApacheClientID gives a run the client ID of Apache's tool, because quotas go by it.
func useApacheClientID(draft settings.Draft, config *settings.Config) {
	if !config.Has(settings.ClientID) && draft.Mode != settings.EndToEnd {
		draft.Settings[settings.ClientID] = "perf-" + string(draft.Mode) + "r-client"
	}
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
