package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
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

	steps := []func(*workload, context.Context) error{
		(*workload).findTopics, (*workload).findSchema, (*workload).createTopics, (*workload).awaitTopics,
	}
	for _, step := range steps {
		if err := r.each(ctx, preparingAtOnce, step); err != nil {
			return err
		}
	}

	if err := r.takeLease(ctx); err != nil {
		return err
	}

	// Workloads that share a topic share its subject, so they take turns.
	return r.each(ctx, 1, (*workload).registerSchema)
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

func (w *workload) createTopics(ctx context.Context) error {
	set := w.topics
	if w != set.creator {
		return nil
	}

	if w.KeepTopic && w.Topic == "" && w.run.own == nil && !w.run.follows() {
		w.run.env.notify("Keeping topic %s.", set.base)
	}

	isRead := w.Mode.Reads() || w.ReadByOthers
	set.keepsAll = isRead && w.outcome.Cluster.Kind == Embedded && (set.temporary || w.run.own != nil)
	shape := w.topicShape(isRead)
	if len(set.missing) == 0 || w.run.follows() {
		set.mayExist = true
		return nil
	}

	err := settings.CheckReplication(w.Where("replication-factor"), shape.Replication, w.outcome.Cluster.Brokers)
	if err != nil {
		return err
	}

	// The cluster's policy may object to nothing but the retention that kperf added.
	err = w.create(ctx, shape)
	if errors.Is(err, kerr.PolicyViolation) && len(shape.Configs) > len(w.TopicConfigs) {
		shape.Configs = w.TopicConfigs
		err = w.create(ctx, shape)
	}

	refused := refusal.Final(err) || errors.Is(err, kerr.ThrottlingQuotaExceeded)
	set.mayExist = !refused || len(set.created) > 0 || errors.Is(err, kerr.UnknownServerError)
	return err
}

func (w *workload) create(ctx context.Context, shape topics.Shape) error {
	return topics.OutwaitQuota(ctx, w.run.env.say, func() error {
		// The answer is awaited even if another workload fails meanwhile, because it says what there is to delete.
		attempt, cancel := context.WithTimeout(ctx, setupTimeout)
		defer cancel()
		patient, stop := outlasting(attempt, cleanupTimeout)
		defer stop()

		created, err := topics.CreateMissing(patient, w.admin, w.topics.missing, shape)
		w.topics.created = append(w.topics.created, created...)
		w.run.env.Created.add(w.outcome.Cluster.ID, created)
		return err
	})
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
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()

	found, err := topics.Await(ctx, w.admin, w.topics.names)
	if err != nil {
		return err
	}
	w.warnIfReshaped(found)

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

	if uneven := slices.IndexFunc(found, func(t topics.Topic) bool { return t.Partitions%parts != 0 }); uneven >= 0 {
		w.warn(warning.SettingAdjusted, "Each of the %d workers has an equal share of the load, on partitions of its own, so the %d "+
			"partitions are not loaded evenly. Make their number a multiple of the workers'.", parts, found[uneven].Partitions)
	}

	if parts > 1 {
		w.warnIfKeysAreSpread(found[0].Partitions)
	}

	w.layout = topics.NewLayout(found, part, parts)
	w.outcome.Layout = w.layout
	w.leaders, err = topics.FollowLeaders(ctx, w.admin, w.layout)
	return err
}

// warnIfKeysAreSpread is for workers that each hash all keys over partitions of their own. That changes nothing if the
// keys load all partitions alike.
func (w *workload) warnIfKeysAreSpread(partitions int) {
	const plenty = 100 // keys for each partition

	if !w.Mode.Writes() || !w.Pool.Keyed() || w.Client.Producer.IgnoreKeys {
		return
	}

	few := w.Payload.KeySize > 0 || w.Payload.KeyRange < plenty*int64(partitions)
	if few || w.Payload.RecordsFile != "" || w.Payload.Keys == payload.ZipfKeys {
		w.warn(warning.PayloadShape, "Each of the %d workers hashes the keys over partitions of its own, so each key goes to %[1]d "+
			"partitions, and the keys' skew is smaller than an application's. To measure what it does, use one process, or workers "+
			"that only produce.", w.Workers)
	}
}

// warnIfReshaped says so if a service gave a new topic another shape than was asked for, as some do without an error.
func (w *workload) warnIfReshaped(found []topics.Topic) {
	if w != w.topics.creator {
		return
	}

	asked := w.topicShape(false)
	for _, topic := range found {
		reshaped := topic.Partitions != asked.Partitions || topic.Replication != asked.Replication
		if reshaped && slices.Contains(w.topics.created, topic.Name) {
			w.warn(warning.SettingAdjusted, "The cluster gave topic %s %s at replication %d, although kperf asked for %d at "+
				"replication %d. The figures are for what it gave.",
				topic.Name, units.Plural(topic.Partitions, "partition"), topic.Replication, asked.Partitions, asked.Replication)
			return
		}
	}
}
