package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
)

// target is the partition that stands for a path. It has its own client, which writes with acks=all, because a broker
// takes one request at a time from a connection, and one path must not wait for another.
type target struct {
	pathEvidence
	partition topics.Partition
	client    *kgo.Client
}

// createTopics makes the targets, or says why there are none.
func (p *probe) createTopics(ctx context.Context) {
	step, cancel := p.step(ctx, createTimeout, createdBy)
	defer cancel()

	var ids []int32
	for _, b := range p.helpers {
		ids = append(ids, b.id)
	}
	slices.Sort(ids)

	stem := topics.Name("", false) + topics.ProbeSuffix
	err := p.checkRights(step, stem)
	if err == nil {
		err = p.tryLayouts(step, stem, ids)
	}

	switch paths := p.paths(); {
	case ctx.Err() != nil:
	case len(paths) == 0:
		p.result.incomplete("Only round trips were timed, so a slow disk or a slow follower would not show. The probe needs to "+
			"create, write and delete topics whose names start with kperf-, and could not (%s).", failureText(err))
	case !tellApart(paths, ids):
		p.result.incomplete("The cluster placed the replicas itself. Some broker leads nothing, follows nobody, or follows " +
			"only one leader, so a fault in replication may be missed or put down to its partner.")
	case len(ids) > 2 && inEveryPath(paths, ids):
		p.result.incomplete("The cluster allowed no partition that leaves a broker out. A broker that is slow both to copy " +
			"and to be copied from slows all writes with acks=all alike, and would not be named.")
	}
}

func (p *probe) paths() (paths []path) {
	for _, t := range p.targets {
		paths = append(paths, t.path)
	}
	return paths
}

// checkRights makes sure that a topic could be written to and deleted, before there is one to leave behind.
func (p *probe) checkRights(ctx context.Context, name string) error {
	described, err := p.metadata(ctx, []string{name})
	if err != nil {
		return err
	}

	for _, topic := range described {
		may := func(operation kmsg.ACLOperation) bool { return topic.AuthorizedOperations&(1<<operation) != 0 }

		// A cluster that does not report rights sets none, not even the one that it has just granted.
		lacking := may(kmsg.ACLOperationDescribe) && (!may(kmsg.ACLOperationWrite) || !may(kmsg.ACLOperationDelete))
		if lacking || client.Denied(kerr.ErrorForCode(topic.ErrorCode)) {
			return kerr.TopicAuthorizationFailed
		}
	}

	// Deleting a topic that does not exist shows that deletion is enabled, and that the controller answers.
	return p.delete(ctx, []string{name})
}

// tryLayouts creates topics until their paths tell the brokers apart. A cluster may refuse a layout, or ignore its
// assignment. The error is the first refusal, or whatever ended the attempts.
func (p *probe) tryLayouts(ctx context.Context, stem string, brokers []int32) error {
	var firstRefusal error
	for i, l := range layoutsFor(len(brokers)) {
		if tellApart(p.paths(), brokers) || ctx.Err() != nil {
			break
		}

		name := fmt.Sprintf("%s-%d", stem, i+1)
		err := p.create(ctx, l.topic(name, brokers))
		if err == nil {
			err = p.addTargets(ctx, name)
		}

		if err != nil && (!refused(err) || client.Denied(err)) {
			return err
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	return cmp.Or(firstRefusal, ctx.Err())
}

// create waits for its answer even after Ctrl-C, because a deletion that overtook it would leave the topic behind.
func (p *probe) create(ctx context.Context, topic kmsg.CreateTopicsRequestTopic) error {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()

	mayExist := false
	err := p.ask(ctx, createTimeout, func(ctx context.Context, to kmsg.Requestor) error {
		creation := kmsg.NewPtrCreateTopicsRequest()
		creation.Topics = []kmsg.CreateTopicsRequestTopic{topic}
		creation.TimeoutMillis = millisLeft(ctx)

		response, err := creation.RequestWith(ctx, to)
		if err == nil && len(response.Topics) > 0 {
			err = refusal.Of(kmsg.CreateTopics, response.Topics[0].ErrorCode, response.Topics[0].ErrorMessage)
		}
		mayExist = mayExist || !refused(err)
		return err
	})

	if mayExist {
		p.topics = append(p.topics, topic.Topic)
	}
	return err
}

func millisLeft(ctx context.Context) int32 {
	deadline, _ := ctx.Deadline()
	return int32(max(time.Until(deadline).Milliseconds(), 1))
}

// addTargets waits until a new topic's partitions have leaders, and takes one for each path that has none yet.
func (p *probe) addTargets(ctx context.Context, name string) error {
	leaderless := func(partition kmsg.MetadataResponseTopicPartition) bool { return partition.Leader < 0 }
	for {
		described, err := p.metadata(ctx, []string{name})
		if err != nil {
			return err
		}

		if len(described) == 1 && len(described[0].Partitions) > 0 && !slices.ContainsFunc(described[0].Partitions, leaderless) {
			for _, partition := range described[0].Partitions {
				place := topics.Partition{Topic: name, TopicID: described[0].TopicID, ID: partition.Partition}
				err = cmp.Or(err, p.addTarget(place, partition))
			}
			return err
		}

		if !wait.For(ctx, 50*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func (p *probe) addTarget(partition topics.Partition, placed kmsg.MetadataResponseTopicPartition) (err error) {
	t := &target{partition: partition}
	t.leader = placed.Leader
	t.followers = slices.DeleteFunc(slices.Sorted(slices.Values(placed.ISR)), func(id int32) bool { return id == t.leader })

	leader := slices.IndexFunc(p.brokers, func(b *broker) bool { return b.id == t.leader })
	if leader < 0 || slices.ContainsFunc(p.paths(), t.equal) {
		return nil
	}

	t.client, err = p.config.New(kgo.SeedBrokers(p.brokers[leader].address), client.ProduceByName())
	if err == nil {
		p.targets = append(p.targets, t)
	}
	return err
}

func (p *probe) deleteTopics(ctx context.Context) {
	if len(p.topics) == 0 {
		return
	}

	ctx, cancel := p.step(context.WithoutCancel(ctx), doneBy, doneBy)
	defer cancel()

	if err := p.delete(ctx, p.topics); err != nil {
		p.warn(warning.CleanupFailed, "The temporary topic %s could not be deleted (%s). Run `kperf cleanup` to list what is left.",
			strings.Join(p.topics, " and "), failureText(err))
	}
}

// delete removes topics. One that is not there is no error.
func (p *probe) delete(ctx context.Context, names []string) error {
	return p.ask(ctx, requestTimeout, func(ctx context.Context, to kmsg.Requestor) error {
		deletion := kmsg.NewPtrDeleteTopicsRequest()
		deletion.TimeoutMillis = millisLeft(ctx)
		deletion.TopicNames = names
		for _, name := range names {
			deletion.Topics = append(deletion.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
		}

		response, err := deletion.RequestWith(ctx, to)
		if err != nil {
			return err
		}

		for _, topic := range response.Topics {
			err := refusal.Of(kmsg.DeleteTopics, topic.ErrorCode, topic.ErrorMessage)
			if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
				return err
			}
		}
		return nil
	})
}
