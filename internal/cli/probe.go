package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/settings"
)

func (a *app) probe() *cobra.Command {
	command := &cobra.Command{
		Use: "probe", Short: "Find a sick broker in under 20 s, with a trickle of load", Args: between(0, 0),
		Example: `kperf probe                             # on the embedded cluster
kperf probe --bootstrap-server localhost:9092
kperf probe --command-config client.properties -o probe.json -o probe.png`,
		Long: "It times each broker's round trip, its writes as a leader and its part in replication, on a temporary topic " +
			"and at up to 1 MB/s. It exits 3 if a broker is slow, down or out of the ISR.",
		RunE: a.runProbe,
	}
	addSettings(command, func(name string) bool {
		return slices.Contains(connectionFlags, name) || name == settings.BrokerConfig || settings.ScopeOf(name) == settings.OfCluster
	})
	command.Flags().Lookup("cluster-warmup").DefValue = "0s"
	addOutput(command)
	addLabels(command)
	return command
}

func (a *app) runProbe(command *cobra.Command, _ []string) error {
	var problems problem.List
	ctx := command.Context()
	given := givenSettings(command, &problems)
	out := readOutput(command, &problems)
	labels := readLabels(command, &problems)
	a.attempt(draftOf(command, settings.Limit, given))

	config, err := probeSettings(given)
	problems.Merge("", err)
	if len(problems) > 0 {
		return problems
	}

	keeper := new(cluster.Keeper)
	defer keeper.Close()
	env := run.Env{Keeper: keeper, Executable: a.Executable, Notify: a.status.say}
	config.Client.Bootstrap, err = run.StartCluster(ctx, config, env)
	if err != nil {
		return err
	}

	a.status.show("Probing the brokers, which takes 10 to 20 s.")
	result, err := probe.Run(ctx, &config.Client)
	if err != nil {
		return err
	}

	result.Labels = labels
	result.Command = repeatCommand(command, nil, given)
	result.Warnings = append(result.Warnings, config.Notes...)
	return a.finish(out, result, outcome(result.Interrupted, false, len(result.Suspects) > 0))
}

// probeSettings resolves the settings as those of a search, which takes every client property and needs no duration.
func probeSettings(given settings.Given) (*settings.Config, error) {
	config, err := settings.Resolve(settings.Limit, given)
	if err != nil {
		return nil, err
	}

	// Brokers are compared only with each other, so they may all be cold.
	if !config.Has("cluster-warmup") {
		config.ClusterWarmup = 0
	}
	return config, config.Load()
}
