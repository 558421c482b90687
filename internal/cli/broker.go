package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

func (a *app) broker() *cobra.Command {
	command := &cobra.Command{
		Use: "broker", Short: "Run a cluster on loopback until Ctrl-C", Args: between(0, 0),
		Example: `kperf broker --port 9092
kperf broker --sink --brokers 1         # to measure a client alone
kperf broker --broker-network 5MB/s --round-trip 20ms
kperf broker --cluster kafka --kafka-home ~/kafka`,
		Long: "It prints the bootstrap address, and nothing else, on standard output. The cluster's data goes when it stops.",
		RunE: a.runBroker,
	}
	addSettings(command, oneOf(
		"cluster", "brokers", "broker-network", "round-trip", "zones", "kafka-home", "max-disk", settings.BrokerConfig,
	))
	rowFlag(command, "port", "Cluster", "PORT", "", "of the first broker, the others following it (default: any free ports)")
	rowFlag(command, "sink", "Cluster", "", "", "acknowledge everything and store nothing")
	command.Flags().Bool(cluster.ChildFlag, false, "")
	command.Flags().Lookup(cluster.ChildFlag).Hidden = true
	return command
}

func (a *app) runBroker(command *cobra.Command, _ []string) error {
	ctx := command.Context()
	if switchedOn(command, cluster.ChildFlag) {
		return cluster.Serve(ctx, a.In, a.Out)
	}

	spec, err := readClusterSpec(command)
	if err != nil {
		return err
	}

	// Under a child here too, so that the cluster and its folder go even after kill -9 of this process.
	running, err := cluster.StartChild(ctx, a.Executable, spec)
	if err != nil {
		return err
	}
	defer running.Stop()

	fmt.Fprintln(a.Out, strings.Join(running.Addresses, ","))
	if err := a.stdout.failure(); err != nil {
		return err
	}

	a.status.say(fmt.Sprintf("Serving %s (%s) until Ctrl-C.", units.Plural(spec.Brokers, "broker"), spec.Kind))
	select {
	case <-ctx.Done():
		return nil
	case <-running.Exited:
		return errors.New("the cluster's process ended")
	}
}

func readClusterSpec(command *cobra.Command) (cluster.Spec, error) {
	var problems problem.List
	config, err := settings.Resolve(settings.Produce, givenSettings(command, &problems))
	if err == nil {
		err = config.Load()
	}

	problems.Merge("", err)
	if err != nil {
		return cluster.Spec{}, problems
	}

	spec := config.Cluster
	spec.Sink = switchedOn(command, "sink")
	if spec.Sink && spec.Kind == cluster.Kafka {
		problems.Add("--sink", "only the embedded cluster can be a sink")
	}

	if text, ok := changed(command, "port"); ok {
		port, err := units.Count(text)
		spec.Port = int(port)
		if err != nil || port < 0 || spec.Port+spec.Brokers > 1<<16 {
			problems.Add("--port", "%q is not a port with room for %s", text, units.Plural(spec.Brokers, "broker"))
		}
	}
	return spec, problems.Err()
}
