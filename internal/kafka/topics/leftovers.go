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
	Topics, Groups []string
	InUse          []string // still written to, read or joined, so some run is going on
}

// FindLeftovers watches the cluster for a moment, to tell what a crash left from what a run is using.
func FindLeftovers(ctx context.Context, cl *kgo.Client, watch time.Duration) (Leftovers, error) {
	var found Leftovers
	admin := kadm.NewClient(cl)
	busy := map[string]bool{}
	listed, err := admin.ListGroups(ctx)
	if err != nil {
		return found, err
	}
	for _, group := range listed.Sorted() {
		switch {
		case !TemporaryGroup(group.Group):
		case group.State == "Empty" || group.State == "Dead":
			found.Groups = append(found.Groups, group.Group)
		default:
			found.InUse, busy[stem(group.Group)] = append(found.InUse, "group "+group.Group), true
		}
	}
	names, err := Matching(ctx, cl, temporary)
	if names = slices.DeleteFunc(names, func(name string) bool { return !Temporary(name) }); err != nil || len(names) == 0 {
		return found, err
	}
	before, firstErr := admin.ListEndOffsets(ctx, names...)
	wait.For(ctx, watch)
	after, err := admin.ListEndOffsets(ctx, names...)
	after.Each(func(now kadm.ListedOffset) {
		if then, _ := before.Lookup(now.Topic, now.Partition); then.Offset != now.Offset {
			busy[stem(now.Topic)] = true
		}
	})
	for _, name := range names {
		if busy[stem(name)] {
			found.InUse = append(found.InUse, "topic "+name)
		} else {
			found.Topics = append(found.Topics, name)
		}
	}
	return found, cmp.Or(firstErr, err)
}

// stem returns the part of a temporary name that the topics and groups of one run share.
func stem(name string) string { return temporary.FindStringSubmatch(unprefixed(name))[1] }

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
	return cmp.Or(Delete(ctx, cl, l.Topics), groupErr)
}
