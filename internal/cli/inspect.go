package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/production"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/report"
)

// scenarioWindow is longer than a glance needs, because a plan rests on its rates.
const scenarioWindow = 10 * time.Second

func (a *app) inspect() *cobra.Command {
	command := &cobra.Command{
		Use: "inspect", Short: "Describe a running cluster and its load, changing nothing", Args: between(0, 0),
		Example: `kperf inspect --bootstrap-server localhost:9092
kperf inspect --command-config client.properties --topic orders --watch
kperf inspect --bootstrap-server localhost:9092 --window 1m -o inspect.json
kperf inspect --command-config client.properties --emit-scenario shop.yaml
kperf inspect --command-config client.properties --topic orders --capture orders.jsonl`,
		RunE: a.runInspect,
	}
	addSettings(command, oneOf(connectionFlags...))
	rowFlag(command, "topic", "Inspection", "NAME", "", "only this topic, with its partitions and a sample of its batches")
	rowFlag(command, "window", "Inspection", "TIME", "3s", "to take rates over; "+scenarioWindow.String()+" with --emit-scenario")
	rowFlag(command, "watch", "Inspection", "", "", "repeat until interrupted")
	rowFlag(command, "broker-cpus", "Inspection", "N", "", "cores of one broker, for its limit on replicas (default 16)")
	rowFlag(command, "broker-replicas", "Inspection", "N", "", "the most replicas on one broker, whatever its cores")
	rowFlag(command, "emit-scenario", "Inspection", "FILE", "", "write the busy topics as workloads, for plan and run")
	addCaptureFlags(command)
	addOutput(command)
	addLabels(command)
	return command
}

func (a *app) runInspect(command *cobra.Command, _ []string) error {
	var problems problem.List
	ctx := command.Context()
	given := givenSettings(command, &problems)
	out := readOutput(command, &problems)
	labels := readLabels(command, &problems)
	options := readInspection(command, out, &problems)
	capture := readCapture(command, out, &problems)

	config, err := a.resolveClient(given, problems)
	if err != nil {
		return err
	}

	cl, err := connectWith(ctx, config)
	if err != nil {
		return err
	}
	defer cl.Close()

	watch := switchedOn(command, "watch")
	for first := true; ; first = false {
		result, err := inspect.Read(ctx, cl, options)
		if err != nil {
			return err
		}
		if result.Interrupted && !first { // The last whole window stands.
			return ctx.Err()
		}

		result.Labels = labels
		result.Command = repeatCommand(command, nil, given, "window", "broker-cpus", "broker-replicas")
		if watch && out.format == report.Text && terminalWidth(a.stdout.to) > 0 {
			fmt.Fprint(a.Out, "\x1b[H\x1b[2J") // This clears the screen.
		}

		err = a.finish(out, result, outcome(result.Interrupted, false, false))
		if out.scenario != "" {
			err = errors.Join(err, a.saveProduction(out.scenario, result, config.Client.Credentials.TLS != nil))
		}
		if capture.path != "" && !result.Interrupted {
			err = errors.Join(err, a.saveCapture(ctx, cl, &result.Topics[0], capture))
		}
		if err != nil || !watch {
			return err
		}
	}
}

func readInspection(command *cobra.Command, out output, problems *problem.List) inspect.Options {
	options := inspect.Options{
		Topic:      flagText(command, "topic"),
		Window:     positiveTime(command, "window", 0, problems),
		SampleBusy: out.scenario != "",
	}

	if _, stated := changed(command, "window"); options.SampleBusy && !stated {
		options.Window = scenarioWindow
	}
	if options.SampleBusy && switchedOn(command, "watch") {
		problems.Add("--emit-scenario", "describes one window, so it cannot go with --watch; use a longer --window")
	}

	var broker planinput.Values
	for _, name := range []string{"broker-cpus", "broker-replicas"} {
		if text, stated := changed(command, name); stated {
			_, err := broker.Set(name, text)
			problems.Merge("--"+name, err)
		}
	}

	options.BrokerCPUs = broker.CPUs
	options.MostReplicas = broker.MostReplicas
	return options
}

func (a *app) saveProduction(path string, cluster *inspect.Result, encrypted bool) error {
	name := stemOf(filepath.Base(path))
	if cluster.Interrupted { // Part of a window must not replace a file that someone may have edited.
		path = freeName(path)
	}

	scenario, err := production.Describe(cluster, production.Options{Name: name, TLS: encrypted})
	if err != nil {
		return err
	}
	if err := files.Write(path, []byte(scenario.Text)); err != nil {
		return err
	}

	for _, gap := range scenario.Gaps {
		a.warn(gap)
	}
	a.status.say("Saved " + path + ": " + scenario.Summary + ". Next: " + settings.CommandLine("kperf", "plan", path))
	return nil
}
