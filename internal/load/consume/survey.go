package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/wait"
)

// surveysAtOnce bounds the groups that are looked at together.
const surveysAtOnce = 16

// Usage is what a group was used for before a run.
type Usage struct {
	Used    bool   // it has members or offsets, or is not for consumers
	Idle    bool   // it is a share group without members, which counts as foreign only for lack of a sign
	Foreign string // what shows that it is not kperf's, as the rest of a sentence about the group; or empty
	Err     error  // why that cannot be told
}

// Survey finds out whose each of the groups is, and changes nothing. Its requests need only Describe on the group.
func Survey(ctx context.Context, spec *Spec) ([]Usage, error) {
	// With retries of its own, franz-go would answer with a timeout in place of the cluster's reason.
	cl, err := spec.Client.New(kgo.RequestRetries(0))
	if err != nil {
		return nil, err
	}
	defer cl.Close()

	ctx, cancel := context.WithTimeout(ctx, spec.Timeout+joinAllowance)
	defer cancel()

	usages := make([]Usage, len(spec.Groups))
	var surveys errgroup.Group
	surveys.SetLimit(surveysAtOnce)
	for i, name := range spec.Groups {
		surveys.Go(func() error {
			usages[i] = survey{config: spec.Client, cl: cl, group: name}.persist(ctx)
			return nil
		})
	}
	return usages, surveys.Wait()
}

// survey is a look at one group.
type survey struct {
	config *client.Config
	cl     *kgo.Client
	group  string
}

// persist looks until it has an answer, or an error that no retry cures.
func (s survey) persist(ctx context.Context) (usage Usage) {
	err := s.retry(ctx, func() (err error) {
		usage, err = s.look(ctx)
		return err
	})
	if err != nil {
		return Usage{Err: err}
	}
	return usage
}

// retry takes a step until it succeeds, or meets an error that no retry cures. A new cluster has no coordinator at first.
func (s survey) retry(ctx context.Context, step func() error) error {
	var reason error
	for failures := 1; ; failures++ {
		err := step()
		if err == nil || errors.Is(err, errNoShareGroups) {
			return err
		}

		refused, isRefusal := errors.AsType[*refusal.Error](err)
		if isRefusal || ctx.Err() == nil {
			reason = err
		}

		final := isRefusal && !refused.Code.Retriable
		if final || !wait.For(ctx, s.config.Backoff(failures)) {
			return cmp.Or(reason, errNoAnswer)
		}
	}
}

func (s survey) look(ctx context.Context) (usage Usage, err error) {
	offered, err := s.coordinatorRequests(ctx)
	if err != nil {
		return usage, err
	}

	for _, describer := range describers {
		if describer.request != kmsg.DescribeGroups && !offered[describer.request] {
			continue
		}

		found, err := describer.describe(ctx, s.cl, s.group)
		if err != nil {
			return usage, refusal.In(describer.request, err)
		}
		if found.kind == shareKind && s.config.Consumer.Protocol == client.Share {
			return found.shareUsage(), nil
		}
		if sign := found.foreignSign(); sign != "" {
			return Usage{Used: true, Foreign: sign}, nil
		}
		usage.Used = usage.Used || len(found.members) > 0
	}

	// This covers every topic that the account may describe.
	committed, err := kadm.NewClient(s.cl).FetchOffsets(ctx, s.group)
	if err := cmp.Or(unlessAbsent(err), committed.Error()); err != nil {
		return usage, refusal.In(kmsg.OffsetFetch, err)
	}

	for _, offset := range committed.Sorted() {
		if offset.At < 0 {
			continue
		}

		usage.Used = true
		if !ownCommit(offset.Metadata, s.config.ID) {
			usage.Foreign = fmt.Sprintf("has offsets that kperf did not commit (%d in topic %s, partition %d), and an "+
				"application that goes on from them would skip what kperf reads", offset.At, offset.Topic, offset.Partition)
			break
		}
	}
	return usage, nil
}

// coordinatorRequests returns the requests that the group's coordinator knows.
func (s survey) coordinatorRequests(ctx context.Context) (map[kmsg.Key]bool, error) {
	coordinator := kadm.NewClient(s.cl).FindGroupCoordinators(ctx, s.group)[s.group]
	if coordinator.Err != nil {
		return nil, refusal.In(kmsg.FindCoordinator, coordinator.Err)
	}

	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName = "kperf"
	request.ClientSoftwareVersion = "1"

	response, err := request.RequestWith(ctx, s.cl.Broker(int(coordinator.NodeID)))
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		return nil, refusal.In(kmsg.ApiVersions, err)
	}

	offered := map[kmsg.Key]bool{}
	for _, key := range response.ApiKeys {
		offered[kmsg.Key(key.ApiKey)] = true
	}
	return offered, nil
}

// shareUsage is for a run that would join a share group. Only its members can show that it is kperf's.
func (d description) shareUsage() Usage {
	if len(d.members) == 0 {
		return Usage{Used: true, Idle: true, Foreign: "is a share group that exists already. Nothing shows whose it is, and " +
			"an application would never get the records that kperf accepts"}
	}

	d.kind = consumerKind
	return Usage{Used: true, Foreign: d.foreignSign()}
}

func (d description) foreignSign() string {
	// A group that has only ever had offsets committed to it has no kind.
	if d.kind != "" && d.kind != consumerKind {
		return fmt.Sprintf("is an application's %s group", d.kind)
	}

	i := slices.IndexFunc(d.members, func(m describedMember) bool { return !client.IsOwnMember(m.clientID) })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("has a member that is not kperf's (%q), and joining would take its partitions and move its offsets",
		d.members[i].clientID)
}

// classicMemberID is a client id and a UUID, which on the embedded cluster has no dashes.
var classicMemberID = regexp.MustCompile(`^(.*)-[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)

// ownCommit reports whether an offset's metadata shows that kperf committed it.
//
// Earlier releases left the member id there, as any application on franz-go does. That shows them only if it begins
// with a client.id that they chose, or with this run's own where that is named after kperf. Apache's tool has the same
// id as they had in its place, but leaves no metadata.
func ownCommit(metadata, clientID string) bool {
	if metadata == commitMark {
		return true
	}

	parts := classicMemberID.FindStringSubmatch(metadata)
	if parts == nil {
		return false
	}

	committer := parts[1]
	chosenByKperf := client.IsOwnMember(committer) || committer == "perf-consumer-client"
	return chosenByKperf || committer == clientID && strings.HasPrefix(committer, "kperf")
}
