package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
)

// topicSet is the topics of one workload, or of several that share them.
type topicSet struct {
	base    string // the name, or the stem of the numbered names; "" for those that include matches
	users   []*workload
	creator *workload // the first user that writes, if there is one

	temporary bool
	keepsAll  bool     // the embedded cluster drops nothing from them, so the run minds the disk
	names     []string // set by the first user
	missing   []string // those that were not there before the run
	created   []string // those that this run certainly created
	mayExist  bool     // creating them was tried, and not refused
}

// existed reports whether a topic was there before the run, so that others may write to it.
func (t *topicSet) existed() bool { return len(t.missing) < len(t.names) }

// prepareTopics checks all existing topics before it creates any, and then waits for the leaders.
func (r *run) prepareTopics(ctx context.Context) error {
	r.assignTopics()

	steps := []func(*workload, context.Context) error{(*workload).findTopics, (*workload).createTopics, (*workload).awaitTopics}
	for _, step := range steps {
		err := r.each(ctx, preparingAtOnce, func(w *workload, ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, setupTimeout)
			defer cancel()
			return step(w, ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) assignTopics() {
	stems := map[string]string{}
	for _, w := range r.workloads {
		stems[w.Name] = w.stem
	}

	sets := map[string]*topicSet{}
	for _, w := range r.workloads {
		set := newTopicSet(w.Config, stems[cmp.Or(w.TopicOf, w.Name)])
		if shared := sets[set.base]; shared != nil && set.base != "" {
			set = shared
		}
		sets[set.base] = set

		w.topics = set
		set.users = append(set.users, w)
		if set.creator == nil && (w.Mode.Writes() || w.Fills()) {
			set.creator = w
		}
	}
}

func newTopicSet(c *settings.Config, stem string) *topicSet {
	switch {
	case c.Include != nil:
		return new(topicSet)
	case c.Topic != "":
		return &topicSet{base: c.Topic}
	case c.KeepTopic:
		return &topicSet{base: topics.Name(stem, true)}
	}
	return &topicSet{base: stem, temporary: true}
}

func (w *workload) findTopics(ctx context.Context) error {
	names, err := w.topicNames(ctx)
	if err != nil {
		return err
	}

	existing, missing, err := topics.Describe(ctx, w.admin, names)
	if err != nil {
		return err
	}
	if err := w.checkExisting(ctx, existing); err != nil {
		return err
	}
	if len(missing) > 0 && w.topics.creator == nil {
		return fmt.Errorf("topic %s does not exist", missing[0])
	}

	if w == w.topics.users[0] {
		w.topics.names = names
		w.topics.missing = missing
	}
	return nil
}

func (w *workload) topicNames(ctx context.Context) ([]string, error) {
	if w.Include == nil {
		return topics.Numbered(w.topics.base, w.Topics), nil
	}

	names, err := topics.Matching(ctx, w.admin, w.Include)
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("no topic matches %s", w.Effective["include"])
	}
	return names, err
}

// checkExisting refuses to run under settings that an existing topic does not have. kperf never alters one.
func (w *workload) checkExisting(ctx context.Context, existing []topics.Topic) error {
	const unaltered = "topic %s exists with %s, and kperf never alters a topic"

	var problems problem.List
	for _, topic := range existing {
		if w.Has("partitions") && topic.Partitions != w.Partitions {
			problems.Add(w.Where("partitions"), unaltered, topic.Name, fmt.Sprint(topic.Partitions, " partitions"))
		}
		if w.Has("replication-factor") && topic.Replication != w.Replication {
			problems.Add(w.Where("replication-factor"), unaltered, topic.Name, fmt.Sprint("replication ", topic.Replication))
		}

		differing, err := w.differingConfigs(ctx, topic.Name)
		if err != nil {
			return fmt.Errorf("cannot compare topic-config with topic %s: %w", topic.Name, err)
		}
		for _, key := range differing {
			problems.Add(w.Where(settings.TopicConfig+"."+key), unaltered, topic.Name, "another "+key)
		}
	}
	return problems.Err()
}

// differingConfigs lists the keys of topic-config that an existing topic has with another value.
func (w *workload) differingConfigs(ctx context.Context, topic string) ([]string, error) {
	if len(w.TopicConfigs) == 0 {
		return nil, nil
	}

	described, err := kadm.NewClient(w.admin).DescribeTopicConfigs(ctx, topic)
	if err != nil {
		return nil, err
	}

	differing := maps.Clone(w.TopicConfigs)
	for _, resource := range described {
		for _, config := range resource.Configs {
			if differing[config.Key] == config.MaybeValue() {
				delete(differing, config.Key)
			}
		}
	}
	return slices.Sorted(maps.Keys(differing)), nil
}

func (w *workload) createTopics(ctx context.Context) (err error) {
	set := w.topics
	if w != set.creator {
		return nil
	}

	if w.KeepTopic && w.Topic == "" && w.run.own == nil {
		w.run.env.notify("Keeping topic %s.", set.base)
	}

	isRead := w.Mode.Reads() || w.ReadByOthers
	set.keepsAll = isRead && w.outcome.Cluster.Kind == Embedded && (set.temporary || w.run.own != nil)
	shape := w.topicShape(isRead)

	if len(set.missing) > 0 {
		err = settings.CheckReplication(w.Where("replication-factor"), shape.Replication, w.outcome.Cluster.Brokers)
		if err != nil {
			return err
		}

		// The answer is awaited even if another workload fails meanwhile, because it says what there is to delete.
		patient, stop := outlasting(ctx, cleanupTimeout)
		defer stop()
		set.created, err = topics.CreateMissing(patient, w.admin, set.missing, shape)
	}

	set.mayExist = !client.Denied(err)
	return err
}

func (w *workload) topicShape(isRead bool) topics.Shape {
	shape := topics.Shape{
		Partitions:  w.Partitions,
		Replication: cmp.Or(w.Replication, settings.DefaultReplication(w.outcome.Cluster.Brokers)),
		Configs:     map[string]string{},
	}

	// What a crash leaves frees its disk soon. A run of unknown length that reads its records back gets a day.
	if w.topics.temporary && w.outcome.Cluster.Kind == Remote {
		timing := w.run.Timing
		retention := time.Hour + 2*(timing.Duration+timing.Warmup)
		if isRead && (timing.Duration == 0 || w.Backlog > 0) {
			retention += 23 * time.Hour
		}
		shape.Configs["retention.ms"] = strconv.FormatInt(retention.Milliseconds(), 10)
	}

	if w.topics.keepsAll {
		shape.Configs["retention.bytes"] = "-1"
	}
	maps.Copy(shape.Configs, w.TopicConfigs)
	return shape
}

func (w *workload) awaitTopics(ctx context.Context) error {
	found, err := topics.Await(ctx, w.admin, w.topics.names)
	if err != nil {
		return err
	}

	// Workers that read each take their own partitions, so each checks and times its own records on its own clock.
	part, parts := 0, 1
	if w.Mode.Reads() {
		part, parts = w.Worker, w.Workers
	}
	for _, topic := range found {
		if topic.Partitions < parts {
			return problem.New(w.Where("workers"), "each worker reads partitions of its own, and %s has only %d",
				topic.Name, topic.Partitions)
		}
	}

	w.layout = topics.NewLayout(found, part, parts)
	w.outcome.Layout = w.layout
	w.leaders, err = topics.FollowLeaders(ctx, w.admin, w.layout)
	return err
}
