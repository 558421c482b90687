package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/registry"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
)

// cleanupStepTimeout bounds the search for leftovers, and each deletion.
const cleanupStepTimeout = 2 * time.Minute

func (a *app) cleanup() *cobra.Command {
	command := &cobra.Command{
		Use: "cleanup", Short: "List, or delete, the topics and groups that a crashed kperf left", Args: between(0, 0),
		Example: "kperf cleanup --bootstrap-server localhost:9092\nkperf cleanup --bootstrap-server localhost:9092 --yes",
		Long: "It knows kperf's temporary names by a checksum in them, and spares those whose run is alive, and " +
			"topics that were named with --topic or kept with --keep-topic.",
		RunE: a.runCleanup,
	}
	addSettings(command, oneOf(connectionFlags...))
	rowFlag(command, settings.SchemaRegistry, "Cleanup", "URL", "", "include the subjects of those topics in this registry")
	rowFlag(command, "yes", "Cleanup", "", "", "delete them")
	rowFlag(command, "force", "Cleanup", "", "", "include the topics whose run may be alive, where that cannot be checked")
	return command
}

func (a *app) runCleanup(command *cobra.Command, _ []string) error {
	var problems problem.List
	given := givenSettings(command, &problems)
	ctx, cancel := context.WithTimeout(command.Context(), cleanupStepTimeout)
	defer cancel()

	config, err := a.resolveClient(given, problems)
	if err != nil {
		return err
	}

	schemas, err := config.LoadRegistry()
	if err != nil {
		return err
	}

	cl, err := connectWith(ctx, config)
	if err != nil {
		return err
	}
	defer cl.Close()

	found, err := topics.FindLeftovers(ctx, cl, topics.LeftoverWatch)
	if err != nil {
		return err
	}

	for _, name := range found.InUse {
		a.status.say("In use, so left alone: " + name)
	}

	for _, name := range slices.Sorted(maps.Keys(found.Doubtful)) {
		if switchedOn(command, "force") {
			found.Topics = append(found.Topics, name)
			delete(found.Doubtful, name)
			continue
		}
		a.status.say(fmt.Sprintf("Topic %s is left alone, because its run may be alive: %v. --force includes it.",
			name, found.Doubtful[name]))
	}

	subjects, err := subjectsOf(ctx, schemas, found.Topics)
	if err != nil {
		a.warn(fmt.Sprintf("Subjects are left out: %v.", err))
	}

	for _, name := range subjects {
		fmt.Fprintln(a.Out, "subject", name)
	}
	for _, name := range found.Topics {
		fmt.Fprintln(a.Out, "topic", name)
	}
	for _, name := range found.Groups {
		fmt.Fprintln(a.Out, "group", name)
	}

	switch {
	case len(found.Topics)+len(found.Groups) > 0 && switchedOn(command, "yes"):
		// The subjects go first, because only their topics lead to them.
		for _, name := range subjects {
			if err := schemas.Delete(command.Context(), name); err != nil {
				return err
			}
		}
		return a.deleteLeftovers(command.Context(), cl, found)
	case len(found.Topics)+len(found.Groups) > 0:
		a.status.say("Add --yes to delete these.")
	case len(found.InUse) > 0:
		a.status.say("Nothing else was left behind. A run that has just died keeps its group's members until session.timeout.ms " +
			"has passed, which is 45 s by default; if there was one, try again then.")
	case len(found.Doubtful) == 0:
		a.status.say("Nothing was left behind.")
	}
	return nil
}

// subjectsOf lists the subjects that leftover topics have. Any other may be that of a live run on another cluster.
func subjectsOf(ctx context.Context, schemas *registry.Client, names []string) (subjects []string, err error) {
	if schemas == nil {
		return nil, nil
	}

	for _, name := range names {
		exists, err := schemas.Exists(ctx, registry.SubjectOf(name))
		if err != nil {
			return nil, err
		}
		if exists {
			subjects = append(subjects, registry.SubjectOf(name))
		}
	}
	return subjects, nil
}

func (a *app) deleteLeftovers(ctx context.Context, cl *kgo.Client, found topics.Leftovers) error {
	bounded := func(remove func(context.Context, *kgo.Client, []string) error, names []string) error {
		ctx, cancel := context.WithTimeout(ctx, cleanupStepTimeout)
		defer cancel()
		return remove(ctx, cl, names)
	}

	topicErr := topics.OutwaitQuota(ctx, a.status.say, func() error { return bounded(topics.Delete, found.Topics) })
	if topicErr == nil {
		_ = bounded(topics.DeleteGroups, found.Leases) // The broker drops a lease whose topics are gone in any case.
	}

	err := errors.Join(topicErr, bounded(topics.DeleteLeftoverGroups, found.Groups))
	if err == nil {
		a.status.say("Deleted.")
	}
	return err
}
