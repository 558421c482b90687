package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
)

func (a *app) cleanup() *cobra.Command {
	command := &cobra.Command{
		Use: "cleanup", Short: "List, or delete, the topics and groups that a crashed kperf left", Args: between(0, 0),
		Example: "kperf cleanup --bootstrap-server localhost:9092\nkperf cleanup --bootstrap-server localhost:9092 --yes",
		Long: "It knows kperf's temporary names by a checksum in them, and spares those that are in use, named with --topic, " +
			"or kept with --keep-topic.",
		RunE: a.runCleanup,
	}
	addSettings(command, oneOf(connectionFlags...))
	rowFlag(command, "yes", "Cleanup", "", "", "delete them")
	return command
}

func (a *app) runCleanup(command *cobra.Command, _ []string) error {
	var problems problem.List
	given := givenSettings(command, &problems)
	ctx, cancel := context.WithTimeout(command.Context(), 2*time.Minute)
	defer cancel()

	cl, err := a.connect(ctx, given, problems)
	if err != nil {
		return err
	}
	defer cl.Close()

	found, err := topics.FindLeftovers(ctx, cl, 2*time.Second)
	if err != nil {
		return err
	}

	for _, name := range found.InUse {
		a.status.say("In use, so left alone: " + name)
	}

	for _, name := range found.Topics {
		fmt.Fprintln(a.Out, "topic", name)
	}

	for _, name := range found.Groups {
		fmt.Fprintln(a.Out, "group", name)
	}

	switch {
	case len(found.Topics)+len(found.Groups) == 0:
		a.status.say("Nothing was left behind.")
	case !switchedOn(command, "yes"):
		a.status.say("Add --yes to delete these.")
	default:
		err = found.Delete(ctx, cl)
		if err == nil {
			a.status.say("Deleted.")
		}
	}
	return err
}
