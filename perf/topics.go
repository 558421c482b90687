package perf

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

// prepareTopics finds or creates the run's topics, and waits for their leaders.
func (s *session) prepareTopics(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	c := s.config
	names, err := s.topicNames(ctx)
	if err != nil {
		return err
	}
	existing, missing, err := topics.Describe(ctx, s.admin, names)
	if err != nil {
		return err
	}
	if s.shared = len(existing) > 0; s.shared {
		if err := s.checkExisting(ctx, existing); err != nil {
			return err
		}
	}
	if len(missing) > 0 && c.Mode == settings.Consume && !c.Fills() {
		return fmt.Errorf("topic %s does not exist", missing[0])
	}
	if err := s.create(ctx, names, missing); err != nil {
		return err
	}
	found, err := topics.Await(ctx, s.admin, names)
	if err != nil {
		return err
	}
	// Workers that read each take their own partitions, so each checks and times its own records on its own clock.
	if s.layout = topics.NewLayout(found, c.Worker, c.Workers); c.Mode == settings.Produce {
		s.layout = topics.NewLayout(found, 0, 1)
	} else if i := slices.IndexFunc(found, func(t topics.Topic) bool { return t.Partitions < c.Workers }); i >= 0 {
		return problem.New(c.Where("workers"), "each worker reads partitions of its own, and %s has only %d", found[i].Name,
			found[i].Partitions)
	}
	s.result.Topics = s.layout.Names()
	s.result.Settings["partitions"] = strconv.Itoa(found[0].Partitions)
	s.result.Settings["replication-factor"] = strconv.Itoa(found[0].Replication)
	s.leaders, err = topics.FollowLeaders(ctx, s.admin, s.layout)
	return err
}

func (s *session) topicNames(ctx context.Context) ([]string, error) {
	c := s.config
	switch {
	case c.Include != nil:
		names, err := topics.Matching(ctx, s.admin, c.Include)
		if err == nil && len(names) == 0 {
			err = fmt.Errorf("no topic matches %s", c.Effective["include"])
		}
		return names, err
	case c.Topic != "":
		return topics.Numbered(c.Topic, c.Topics), nil
	case c.KeepTopic:
		name := topics.Name(s.name, true)
		if s.own == nil {
			s.runner.notify("Keeping topic %s.", name)
		}
		return topics.Numbered(name, c.Topics), nil
	}
	return topics.Numbered(s.name, c.Topics), nil
}

// checkExisting refuses to run under settings that an existing topic does not have. kperf never alters one.
func (s *session) checkExisting(ctx context.Context, existing []topics.Topic) error {
	c := s.config
	var problems problem.List
	for _, topic := range existing {
		if c.Has("partitions") && topic.Partitions != c.Partitions {
			problems.Add(c.Where("partitions"), "topic %s exists with %d partitions, and kperf never alters a topic", topic.Name,
				topic.Partitions)
		}
		if c.Has("replication-factor") && topic.Replication != c.Replication {
			problems.Add(c.Where("replication-factor"), "topic %s exists with replication %d, and kperf never alters a topic", topic.Name,
				topic.Replication)
		}
		if len(c.TopicConfigs) == 0 {
			continue
		}
		described, err := kadm.NewClient(s.admin).DescribeTopicConfigs(ctx, topic.Name)
		if err != nil {
			return fmt.Errorf("cannot compare topic-config with topic %s: %w", topic.Name, err)
		}
		for _, key := range slices.Sorted(maps.Keys(c.TopicConfigs)) {
			same := func(have kadm.Config) bool { return have.Key == key && have.MaybeValue() == c.TopicConfigs[key] }
			if !slices.ContainsFunc(described, func(d kadm.ResourceConfig) bool { return slices.ContainsFunc(d.Configs, same) }) {
				problems.Add(c.Where(settings.TopicConfig+"."+key), "topic %s exists with another %s, and kperf never alters a topic",
					topic.Name, key)
			}
		}
	}
	return problems.Err()
}

func (s *session) create(ctx context.Context, all, missing []string) error {
	c, brokers := s.config, s.result.Cluster.Brokers
	shape := topics.Shape{Partitions: c.Partitions, Replication: cmp.Or(c.Replication, settings.DefaultReplication(brokers)),
		Configs: map[string]string{}}
	temporary := c.Topic == "" && c.Include == nil && !c.KeepTopic
	if temporary && s.result.Cluster.Kind == Remote {
		// What a crash leaves frees its disk soon. A run of unknown length that reads its records back gets a day.
		retention := time.Hour + 2*(c.Duration+c.Warmup)
		if c.Mode != settings.Produce && (c.Duration == 0 || c.Backlog > 0) {
			retention += 23 * time.Hour
		}
		shape.Configs["retention.ms"] = strconv.FormatInt(retention.Milliseconds(), 10)
	}
	if s.keepsAll = s.result.Cluster.Kind == Embedded && c.Mode != settings.Produce && (temporary || s.own != nil); s.keepsAll {
		shape.Configs["retention.bytes"] = "-1"
	}
	maps.Copy(shape.Configs, c.TopicConfigs)
	var err error
	if len(missing) > 0 {
		if err = settings.CheckReplication(c.Where("replication-factor"), shape.Replication, brokers); err != nil {
			return err
		}
		err = topics.Create(ctx, s.admin, missing, shape)
	}
	if temporary && !client.Denied(err) { // after any other error some of them may exist
		s.temporaryTopics = append(s.temporaryTopics, all...)
	}
	return err
}
