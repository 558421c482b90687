package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/apache"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
)

// addApacheFlags adds the flags that shape only Apache's lines. The help leaves them out.
func addApacheFlags(command *cobra.Command) {
	command.Flags().String("date-format", apache.DefaultDate, "")
	for _, name := range []string{"print-metrics", "show-detailed-stats", "show-consumer-stats", "hide-header"} {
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

// moveShareFetchSize gives --fetch-size the meaning that it has in Apache's share consumer tool. A share fetch has a limit
// only for the whole response.
func moveShareFetchSize(mode settings.Mode, given settings.Given) {
	size := given["fetch-size"]
	if mode == settings.Consume && size.Where == "--fetch-size" && strings.EqualFold(given[settings.GroupType].Text, "share") {
		given[settings.CommandProperty+".fetch.max.bytes"] = size
		delete(given, "fetch-size")
	}
}

// sayUnusedApacheFlags names the flags that were given for lines that this run does not print.
func (a *app) sayUnusedApacheFlags(printer *apache.Printer, config *settings.Config, format report.Format) {
	if format != apacheFormat && (printer.Metrics || printer.Detailed || printer.HideHeader) {
		a.status.say("--print-metrics, --show-detailed-stats and --hide-header shape Apache's lines; add --format apache to get those.")
	}
	if printer.PerMember && (format != apacheFormat || !apache.ReadsShareGroup(config)) {
		a.status.say("--show-consumer-stats adds lines only to consume with --group-type share and --format apache.")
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
		PerMember:  switchedOn(command, "show-consumer-stats"),
		HideHeader: switchedOn(command, "hide-header"),
	}
}

// useApacheClientID gives a run the client ID of Apache's tool, because quotas go by it.
func useApacheClientID(draft settings.Draft, config *settings.Config) {
	switch {
	case config.Has(settings.ClientID), draft.Mode == settings.EndToEnd:
	case apache.ReadsShareGroup(config):
		draft.Settings[settings.ClientID] = "perf-share-consumer-client"
	default:
		draft.Settings[settings.ClientID] = "perf-" + string(draft.Mode) + "r-client"
	}
}

// beginApache prints what comes before a run. That includes the warnings about its input, as in Apache's tools.
func (a *app) beginApache(printer *apache.Printer, config *settings.Config) error {
	if err := config.Load(); err != nil {
		return err
	}
	for _, note := range config.Notes {
		a.warn(note.Message)
	}

	printer.Config = config
	printer.Begin()
	config.Pool = nil // The run makes its own, and a payload file can be large.
	return a.stdout.failure()
}

// awaitBroker waits as long as Apache's tool would, because scripts start that right after they start the broker.
func (a *app) awaitBroker(ctx context.Context, config *settings.Config) {
	patience, setting := config.Client.Producer.MaxBlock, "max.block.ms"
	if config.Mode == settings.Consume {
		patience, setting = config.Timeout, "--timeout"
	}

	config.Client.AwaitListener(ctx, patience, func() {
		a.status.say(fmt.Sprintf("Waiting up to %s (%s) for a broker to listen at %s.",
			units.DurationText(patience), setting, config.Client.Bootstrap[0]))
	})
}

// sayBesideApache puts on standard error what Apache's lines have no place for. Under the name of one of Apache's
// tools a script is reading, so a run that succeeds says nothing.
func (a *app) sayBesideApache(result *perf.Result) {
	if a.linked && !result.Interrupted && result.Failure == "" && result.Met() {
		return
	}

	for _, w := range result.Warnings {
		a.warn(w.Message)
	}

	if produce := result.Produce; produce != nil {
		if produce.Engine == perf.BatchEngine && produce.TargetPerSec == 0 && !a.linked {
			a.status.say("kperf: note: the batch engine has no queue, so its latencies are far below those of Apache's tool. " +
				"To include a client's queue, add --engine client.")
		}
		for _, e := range produce.Errors {
			a.fail(e.Kind + ": " + e.Message)
		}
	}

	if result.Failure != "" {
		a.fail(result.Failure)
	}
	if result.Interrupted {
		a.fail("interrupted, so the figures are of a part of the run")
	}
	for _, e := range result.Expectations {
		if !e.Met {
			a.fail("missed " + e.Expression + ": " + e.Observed)
		}
	}
}
