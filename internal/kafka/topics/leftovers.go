package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/wait"
)

const (
	// LeftoverWatch is how long a lease must stand still. It outlasts a slow commit, and the election of a coordinator.
	LeftoverWatch = 10 * time.Second

	// quietPeriod is how long a topic with no lease must have gone without a record to count as abandoned.
	quietPeriod = time.Hour

	// ProbeSuffix follows the stem in the name of a probe's topic.
	ProbeSuffix = "-probe"
	// ProbeLife is the longest that a probe lasts. It takes no lease, because a topic that outlasts this is abandoned.
	ProbeLife = 20 * time.Second
)

// Leftovers are temporary topics and groups that outlived their run.
type Leftovers struct {
	Topics []string
	Groups []string
	Leases []string // the groups that were those topics' leases

	// InUse names those of a run that is alive.
	InUse []string
	// Doubtful holds the topics whose run may be alive, each with the reason why that cannot be told.
	Doubtful map[string]error
}

var errNoLease = errors.New("it is empty or was written to recently, and no lease of its run can be seen. " +
	"For that, the run's account needs the ACL Read on groups that start with kperf-, and this one needs Describe")

// signs is what the temporary topics and groups show of their runs at one moment.
type signs struct {
	joined map[string]bool              // by group
	leases map[string]map[string]string // by group and topic
	ends   kadm.ListedOffsets
}

// FindLeftovers watches the cluster for a moment, to tell what a crash left from what a run is using.
func FindLeftovers(ctx context.Context, cl *kgo.Client, watch time.Duration) (Leftovers, error) {
	names, err := temporaryTopics(ctx, cl)
	if err != nil {
		return Leftovers{}, err
	}

	before, err := readSigns(ctx, cl, names)
	if err != nil || len(names)+len(before.joined) == 0 {
		return Leftovers{}, err
	}

	if slices.ContainsFunc(names, isProbes) {
		watch = max(watch, ProbeLife)
	}
	wait.For(ctx, watch)

	// A run may have ended meanwhile, and cleaned up.
	remaining, err := temporaryTopics(ctx, cl)
	if err != nil {
		return Leftovers{}, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(remaining, name) })

	after, err := readSigns(ctx, cl, names)
	if err != nil {
		return Leftovers{}, err
	}

	live := liveStems(before, after)
	found := Leftovers{Doubtful: map[string]error{}}
	for _, group := range slices.Sorted(maps.Keys(before.joined)) {
		_, remains := after.joined[group]
		switch inUse := live[stem(group)]; {
		case !remains:
		case inUse && !isLease(group):
			found.InUse = append(found.InUse, "group "+group)
		case inUse:
		case isLease(group):
			found.Leases = append(found.Leases, group)
		default:
			found.Groups = append(found.Groups, group)
		}
	}

	for _, name := range names {
		if live[stem(name)] {
			found.InUse = append(found.InUse, "topic "+name)
		} else if doubt := after.doubt(ctx, cl, name); doubt != nil {
			found.Doubtful[name] = doubt
		} else {
			found.Topics = append(found.Topics, name)
		}
	}
	return found, ctx.Err()
}

func temporaryTopics(ctx context.Context, cl *kgo.Client) ([]string, error) {
	// The pattern finds the names of the right form, and Temporary checks their checksums.
	names, err := Matching(ctx, cl, temporary)
	return slices.DeleteFunc(names, func(name string) bool { return !Temporary(name) }), err
}

func isProbes(topic string) bool { return strings.Contains(topic, ProbeSuffix) }

func readSigns(ctx context.Context, cl *kgo.Client, names []string) (s signs, err error) {
	admin := kadm.NewClient(cl)
	s.joined, err = temporaryGroups(ctx, admin)
	if err != nil {
		return s, err
	}

	s.leases = map[string]map[string]string{}
	for group := range s.joined {
		if isLease(group) {
			s.leases[group], err = readLease(ctx, cl, group)
		}
		if err != nil && !errors.Is(err, kerr.GroupIDNotFound) { // Its run may just have ended.
			return s, err
		}
	}

	if len(names) > 0 {
		s.ends, _ = admin.ListEndOffsets(ctx, names...) // A topic that lacks an answer is in doubt.
	}
	return s, nil
}

// temporaryGroups returns whether each temporary group has members.
func temporaryGroups(ctx context.Context, admin *kadm.Client) (map[string]bool, error) {
	listed, err := admin.ListGroups(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the groups: %w", refusal.In(kmsg.ListGroups, err))
	}

	joined := map[string]bool{}
	for name, group := range listed {
		if !TemporaryGroup(name) {
			continue
		}

		// ListGroups gives the state only from Kafka 2.6. A group whose state cannot be read may have members.
		state := group.State
		if state == "" {
			described, _ := admin.DescribeGroups(ctx, name)
			state = described[name].State
		}
		joined[name] = state != "Empty" && state != "Dead"
	}
	return joined, nil
}

// liveStems finds the runs that have a member in a group, renewed their lease, or wrote a record.
func liveStems(before, after signs) map[string]bool {
	live := map[string]bool{}
	for group, joined := range after.joined {
		renewed := !maps.Equal(before.leases[group], after.leases[group])
		if joined || before.joined[group] || renewed {
			live[stem(group)] = true
			for name := range after.leases[group] {
				live[stem(name)] = true
			}
		}
	}

	after.ends.Each(func(now kadm.ListedOffset) {
		then, _ := before.ends.Lookup(now.Topic, now.Partition)
		if now.Err == nil && then.Offset != now.Offset {
			live[stem(now.Topic)] = true
		}
	})
	return live
}

// doubt is for a topic whose run showed no sign of life. It says why that proves nothing, or returns nil if it does.
func (s signs) doubt(ctx context.Context, cl *kgo.Client, name string) error {
	if isProbes(name) {
		return nil
	}
	for _, lease := range s.leases {
		if _, covered := lease[name]; covered {
			return nil
		}
	}

	since := time.Now().Add(-quietPeriod)
	recent, err := kadm.NewClient(cl).ListOffsetsAfterMilli(ctx, since.UnixMilli(), name)
	err = cmp.Or(err, recent.Error())
	if err == nil && len(s.ends[name]) == 0 {
		err = errLeftOut
	}
	if err != nil {
		return fmt.Errorf("its offsets cannot be read: %w", refusal.In(kmsg.ListOffsets, err))
	}

	// A topic that has never held a record may be one whose run has yet to begin.
	written := false
	for partition, first := range recent[name] {
		end := s.ends[name][partition].Offset
		if first.Offset >= 0 && first.Offset < end {
			return errNoLease
		}
		written = written || end > 0
	}

	if !written {
		return errNoLease
	}
	return nil
}

// stem returns the part of a temporary name that the topics and groups of one workload share, and "" for any other name.
func stem(name string) string {
	parts := temporary.FindStringSubmatch(unprefixed(name))
	if parts == nil {
		return ""
	}
	return parts[1]
}

// DeleteGroups removes groups that have no members. One that is not there is no error.
func DeleteGroups(ctx context.Context, cl *kgo.Client, names []string) error {
	if len(names) == 0 {
		return nil
	}

	responses, err := kadm.NewClient(cl).DeleteGroups(ctx, names...)
	if err != nil {
		return fmt.Errorf("cannot delete group %s: %w", names[0], refusal.In(kmsg.DeleteGroups, err))
	}

	for _, response := range responses.Sorted() {
		if response.Err != nil && !errors.Is(response.Err, kerr.GroupIDNotFound) {
			return fmt.Errorf("cannot delete group %s: %w", response.Group, refusal.In(kmsg.DeleteGroups, response.Err))
		}
	}
	return nil
}
