package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
)

// Created remembers the topics that runs have created, so that the later runs of a sweep know them for kperf's own.
// Its zero value is ready to use, and a nil one remembers nothing.
type Created struct{ topics sync.Map }

type topicOnCluster struct{ cluster, topic string }

func (c *Created) add(cluster string, names []string) {
	if c == nil {
		return
	}
	for _, name := range names {
		c.topics.Store(topicOnCluster{cluster, name}, true)
	}
}

func (c *Created) has(cluster, name string) bool {
	if c == nil {
		return false
	}
	_, created := c.topics.Load(topicOnCluster{cluster, name})
	return created
}

// checkExisting refuses to run under settings that an existing topic does not have, or that would harm its records.
func (w *workload) checkExisting(ctx context.Context, existing []topics.Topic) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()

	var configs map[string]topics.Config
	if len(w.TopicConfigs) > 0 || w.writesKeys() {
		configs = topics.Configs(ctx, w.admin, topics.NewLayout(existing, 0, 1).Names())
	}

	var problems problem.List
	for _, topic := range existing {
		config := configs[topic.Name]
		if config.Err != nil && len(w.TopicConfigs) > 0 {
			return fmt.Errorf("cannot compare topic-config with topic %s: %w", topic.Name, config.Err)
		}

		w.checkShape(topic, config, &problems)
		w.guardCompacted(ctx, topic, config, &problems)
	}
	return problems.Err()
}

func (w *workload) checkShape(topic topics.Topic, config topics.Config, problems *problem.List) {
	const unaltered = "topic %s exists with %s, and kperf never alters a topic"

	if w.Has("partitions") && topic.Partitions != w.Partitions {
		problems.Add(w.Where("partitions"), unaltered, topic.Name, fmt.Sprint(topic.Partitions, " partitions"))
	}
	if w.Has("replication-factor") && topic.Replication != w.Replication {
		problems.Add(w.Where("replication-factor"), unaltered, topic.Name, fmt.Sprint("replication ", topic.Replication))
	}

	for _, key := range slices.Sorted(maps.Keys(w.TopicConfigs)) {
		if config.Values[key] != w.TopicConfigs[key] {
			problems.Add(w.Where(settings.TopicConfig+"."+key), unaltered, topic.Name, "another "+key)
		}
	}
}

func (w *workload) writesKeys() bool {
	return w.Pool.Keyed() && (w.Mode.Writes() || w.Fills())
}

var errNoPolicy = errors.New("the cluster does not give it")

// guardCompacted refuses to write keys to someone's compacted topic, where each record would replace a value for good.
func (w *workload) guardCompacted(ctx context.Context, topic topics.Topic, config topics.Config, problems *problem.List) {
	own := w.run.own != nil || w.Topic == "" || w.run.env.Created.has(w.outcome.Cluster.ID, topic.Name)
	if own || w.Force || !w.writesKeys() {
		return
	}

	cleanup, known := config.Cleanup()
	switch {
	case !known:
		problems.Add(w.Where("topic"), "records with keys would replace values in topic %s if it is compacted, and its "+
			"cleanup.policy cannot be read (%v); --force goes on without the check", topic.Name, cmp.Or(config.Err, errNoPolicy))

	case cleanup.Compacts && !w.isReadyMade(ctx, topic):
		problems.Add(w.Where("topic"), "topic %s is compacted, so kperf's records would replace for good the values that "+
			"have the same keys; leave out --topic to use a temporary one, or give --force", topic.Name)
	}
}

// isReadyMade reports whether a topic is as this run would have created it, and has never held a record.
// Another worker may have been quicker to create it.
func (w *workload) isReadyMade(ctx context.Context, topic topics.Topic) bool {
	if w.TopicConfigs["cleanup.policy"] == "" {
		return false
	}
	if _, err := topics.Await(ctx, w.admin, []string{topic.Name}); err != nil {
		return false
	}

	ends, err := topics.Offsets(ctx, w.admin, topics.NewLayout([]topics.Topic{topic}, 0, 1), topics.Latest)
	return err == nil && slices.Max(ends) == 0
}
