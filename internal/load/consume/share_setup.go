package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
)

var errNoShareGroups = errors.New("the cluster does not offer share groups (KIP-932), which need Kafka 4.2 with the feature " +
	"share.version=1; use --group-type classic or consumer")

const stateTopicAdvice = "Share groups keep their state in the topic __share_group_state. With fewer than three brokers, " +
	"that needs the broker settings share.coordinator.state.topic.replication.factor=1 and share.coordinator.state.topic.min.isr=1"

// prepareShares gives each share group its start. A client cannot choose that, and a group that has none starts at the
// end of the log as it is at the first fetch.
func (c *Consumers) prepareShares(ctx context.Context) (err error) {
	// With retries of its own, franz-go would answer with a timeout in place of the cluster's reason.
	c.admin, err = c.spec.Client.New(kgo.RequestRetries(0))
	if err != nil {
		return err
	}

	var preparing errgroup.Group
	preparing.SetLimit(surveysAtOnce)
	bounded, giveUp := context.WithCancel(ctx)
	defer giveUp()

	for _, g := range c.Groups {
		preparing.Go(func() error {
			if bounded.Err() != nil {
				return nil
			}

			err := g.prepareShare(bounded)
			if err == nil || bounded.Err() != nil {
				return nil
			}
			giveUp()
			return fmt.Errorf("the consumers never joined share group %s: %w", g.Name, err)
		})
	}
	return cmp.Or(preparing.Wait(), ctx.Err())
}

func (g *Group) prepareShare(ctx context.Context) error {
	spec := &g.consumers.spec
	ctx, cancel := context.WithTimeout(ctx, spec.Timeout+joinAllowance+serverHeartbeat)
	defer cancel()

	look := survey{config: spec.Client, cl: g.consumers.admin, group: g.Name}
	var existed bool
	err := look.retry(ctx, func() (err error) {
		existed, err = look.findShareGroup(ctx)
		return err
	})
	if err == nil {
		err = g.isolate(ctx, existed)
	}
	if err != nil {
		return err
	}

	err = look.retry(ctx, func() error { return g.setStart(ctx, existed) })
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w. %s", err, stateTopicAdvice)
	}
	return err
}

// findShareGroup reports whether the share group exists. It fails on a cluster that can have none.
func (s survey) findShareGroup(ctx context.Context) (bool, error) {
	offered, err := s.coordinatorRequests(ctx)
	if err != nil {
		return false, err
	}
	if !offered[kmsg.ShareGroupHeartbeat] || !offered[kmsg.AlterShareGroupOffsets] {
		return false, errNoShareGroups
	}

	request := kmsg.NewPtrShareGroupDescribeRequest()
	request.GroupIDs = []string{s.group}

	response, err := request.RequestWith(ctx, s.cl)
	if err == nil && len(response.Groups) > 0 {
		err = kerr.ErrorForCode(response.Groups[0].ErrorCode)
	}
	if errors.Is(err, kerr.UnsupportedVersion) {
		return false, errNoShareGroups
	}
	return err == nil, refusal.In(kmsg.ShareGroupDescribe, unlessAbsent(err))
}

// isolate applies isolation.level, but only to a group that this run makes.
func (g *Group) isolate(ctx context.Context, existed bool) error {
	level := g.consumers.spec.Client.Consumer.Isolation
	if level != client.ReadCommitted {
		return nil
	}
	if existed {
		return errors.New("isolation.level=read_committed is a setting of the whole group, and kperf changes none of a group " +
			"that exists; use another --group")
	}

	g.shares.isolated = true
	if err := topics.SetShareIsolation(ctx, g.consumers.admin, g.Name, string(level)); err != nil {
		return fmt.Errorf("isolation.level=read_committed needs the ACL AlterConfigs on the group: %w", err)
	}
	return nil
}

// setStart gives the group a start in the partitions where it has none. That makes a group that does not exist.
func (g *Group) setStart(ctx context.Context, existed bool) (err error) {
	spec := &g.consumers.spec

	var standing map[int]shareOffset
	if existed {
		if standing, err = g.shareOffsets(ctx); err != nil {
			return err
		}
	}

	request := kmsg.NewPtrAlterShareGroupOffsetsRequest()
	request.GroupID = g.Name
	for slot := g.scope.From; slot < g.scope.To; slot++ {
		start := spec.Start[slot]
		at, stands := standing[slot]
		switch {
		case stands && spec.SkipOlder:
			g.shares.begin(slot, at.start, start)
		case stands:
			g.shares.begin(slot, at.start, at.start)
		default:
			g.shares.begin(slot, start, start)
			addStart(request, spec.Layout.Partitions[slot], start)
		}
	}
	if len(request.Topics) == 0 {
		return nil
	}

	response, err := request.RequestWith(ctx, g.consumers.admin)
	if err != nil {
		return refusal.In(kmsg.AlterShareGroupOffsets, err)
	}

	// A group that has members in another process got its start from that.
	if refused := refusalIn(response); refused != nil && refused.Code != kerr.NonEmptyGroup {
		return refused
	}
	return nil
}

func addStart(request *kmsg.AlterShareGroupOffsetsRequest, partition topics.Partition, offset int64) {
	if last := len(request.Topics) - 1; last < 0 || request.Topics[last].Topic != partition.Topic {
		request.Topics = append(request.Topics, kmsg.AlterShareGroupOffsetsRequestTopic{Topic: partition.Topic})
	}

	topic := &request.Topics[len(request.Topics)-1]
	topic.Partitions = append(topic.Partitions,
		kmsg.AlterShareGroupOffsetsRequestTopicPartition{Partition: partition.ID, StartOffset: offset})
}

// shareOffset is the brokers' view of a share group in one partition.
type shareOffset struct {
	start int64 // they hand out no record below it
	lag   int64 // the records that they have yet to see acknowledged, or to give up; negative if unknown
}

// shareOffsets returns, by slot, where the group stands in those of its partitions in which it has a start.
func (g *Group) shareOffsets(ctx context.Context) (map[int]shareOffset, error) {
	described, err := kadm.NewClient(g.consumers.admin).DescribeShareGroupOffsets(ctx, g.Name)
	if err := cmp.Or(err, described[g.Name].Err); err != nil {
		return nil, refusal.In(kmsg.DescribeShareGroupOffsets, err)
	}

	offsets := map[int]shareOffset{}
	for slot := g.scope.From; slot < g.scope.To; slot++ {
		partition := g.consumers.spec.Layout.Partitions[slot]
		at, listed := described[g.Name].Offsets[partition.Topic][partition.ID]
		if at.Err != nil {
			return nil, refusal.In(kmsg.DescribeShareGroupOffsets, at.Err)
		}
		if listed && at.StartOffset >= 0 {
			offsets[slot] = shareOffset{start: at.StartOffset, lag: at.Lag}
		}
	}
	return offsets, nil
}

// AskProgress tells, for each share group and slot, the offset below which the brokers will hand out no record again.
// The ends are the high watermarks, as read before the call. It says nothing where the brokers do not answer.
func (c *Consumers) AskProgress(ctx context.Context, ends []int64, tell func(group, slot int, offset int64)) {
	for _, g := range c.Groups {
		offsets, _ := g.shareOffsets(ctx)
		for slot, at := range offsets {
			if at.lag == 0 && ends != nil {
				at.start = max(at.start, ends[slot])
			}
			tell(g.number, slot, at.start)
		}
	}
}

// closeShares takes back the settings that prepareShares gave the groups.
func (c *Consumers) closeShares() {
	if c.admin == nil {
		return
	}
	defer c.admin.Close()

	isolated := slices.DeleteFunc(slices.Clone(c.Groups), func(g *Group) bool { return !g.shares.isolated })
	for _, g := range isolated {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.reading), partingTimeout)
		err := topics.SetShareIsolation(ctx, c.admin, g.Name, "")
		cancel()

		if err != nil && !errors.Is(err, kerr.GroupAuthorizationFailed) {
			c.spec.Notify(fmt.Sprintf("The setting share.isolation.level could not be taken from group %s: %v.", g.Name, err))
			return
		}
	}
}
