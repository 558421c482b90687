package topics

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/wait"
)

// Leftovers are temporary topics and groups that outlived their run.
type Leftovers struct {
	Topics []string
	Groups []string

	// InUse names those that are still written to, read or joined, which means that some run is going on.
	InUse []string
}

// FindLeftovers watches the cluster for a moment, to tell what a crash left from what a run is using.
func FindLeftovers(ctx context.Context, cl *kgo.Client, watch time.Duration) (Leftovers, error) {
	var found Leftovers
	admin := kadm.NewClient(cl)
	busyStems := map[string]bool{}

	listed, err := admin.ListGroups(ctx)
	if err != nil {
		return found, err
	}

	for _, group := range listed.Sorted() {
		if !TemporaryGroup(group.Group) {
			continue
		}

		if group.State == "Empty" || group.State == "Dead" {
			found.Groups = append(found.Groups, group.Group)
		} else {
			found.InUse = append(found.InUse, "group "+group.Group)
			busyStems[stem(group.Group)] = true
		}
	}

	// The pattern finds the names of the right form, and Temporary checks their checksums.
	names, err := Matching(ctx, cl, temporary)
	names = slices.DeleteFunc(names, func(name string) bool { return !Temporary(name) })
	if err != nil || len(names) == 0 {
		return found, err
	}

	before, beforeErr := admin.ListEndOffsets(ctx, names...)
	wait.For(ctx, watch)
	after, afterErr := admin.ListEndOffsets(ctx, names...)

	after.Each(func(now kadm.ListedOffset) {
		then, _ := before.Lookup(now.Topic, now.Partition)
		if then.Offset != now.Offset {
			busyStems[stem(now.Topic)] = true
		}
	})

	for _, name := range names {
		if busyStems[stem(name)] {
			found.InUse = append(found.InUse, "topic "+name)
		} else {
			found.Topics = append(found.Topics, name)
		}
	}
	return found, cmp.Or(beforeErr, afterErr)
}

// stem returns the part of a temporary name that the topics and groups of one run share.
func stem(name string) string {
	parts := temporary.FindStringSubmatch(unprefixed(name))
	return parts[1]
}

// Delete removes the leftovers.
func (l Leftovers) Delete(ctx context.Context, cl *kgo.Client) error {
	var groupErr error
	if len(l.Groups) > 0 {
		responses, err := kadm.NewClient(cl).DeleteGroups(ctx, l.Groups...)
		groupErr = cmp.Or(err, responses.Error())
	}

	if len(l.Topics) == 0 {
		return groupErr
	}

	topicErr := Delete(ctx, cl, l.Topics)
	return cmp.Or(topicErr, groupErr)
}
