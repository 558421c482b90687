package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/wait"
)

// metadata asks a broker, never the client's cache. With no names it asks for every topic.
func metadata(ctx context.Context, cl *kgo.Client, names []string) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return request.RequestWith(ctx, cl)
}

// Describe returns the named topics that exist, sorted by name, and the names that do not.
func Describe(ctx context.Context, cl *kgo.Client, names []string) (found []Topic, missing []string, err error) {
	response, err := metadata(ctx, cl, names)
	if err != nil {
		return nil, nil, err
	}
	for _, topic := range response.Topics {
		if topic.Topic == nil {
			continue
		}
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case err != nil && !kerr.IsRetriable(err):
			return nil, nil, fmt.Errorf("topic %s: %w", *topic.Topic, err)
		case len(topic.Partitions) == 0:
			missing = append(missing, *topic.Topic)
		default:
			found = append(found, Topic{*topic.Topic, topic.TopicID, len(topic.Partitions), len(topic.Partitions[0].Replicas)})
		}
	}
	slices.SortFunc(found, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	return found, missing, nil
}

// Matching lists the topics, other than Kafka's own, whose names match.
func Matching(ctx context.Context, cl *kgo.Client, pattern *regexp.Regexp) ([]string, error) {
	all, err := kadm.NewClient(cl).ListTopics(ctx)
	return slices.DeleteFunc(all.Names(), func(name string) bool { return !pattern.MatchString(name) }), err
}

// Shape is how to create a topic. A replication of -1 is the cluster's default.
type Shape struct {
	Partitions, Replication int
	Configs                 map[string]string
}

// Create makes topics. One that someone else made first is no error.
func Create(ctx context.Context, cl *kgo.Client, names []string, shape Shape) error {
	configs := map[string]*string{}
	for name, value := range shape.Configs {
		configs[name] = &value
	}
	responses, err := kadm.NewClient(cl).CreateTopics(ctx, int32(shape.Partitions), int16(shape.Replication), configs, names...)
	for _, response := range responses.Sorted() {
		if response.Err != nil && !errors.Is(response.Err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("cannot create topic %s: %w %s", response.Topic, response.Err, response.ErrMessage)
		}
	}
	return err
}

// Delete removes topics. One that is not there is no error.
func Delete(ctx context.Context, cl *kgo.Client, names []string) error {
	responses, err := kadm.NewClient(cl).DeleteTopics(ctx, names...)
	for _, response := range responses.Sorted() {
		if response.Err != nil && !errors.Is(response.Err, kerr.UnknownTopicOrPartition) {
			return fmt.Errorf("cannot delete topic %s: %w", response.Topic, response.Err)
		}
	}
	return err
}

// Await returns the topics once every partition's leader answers. A new topic is in Metadata before that,
// and the wait would otherwise become the run's p99.
func Await(ctx context.Context, cl *kgo.Client, names []string) ([]Topic, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		found, missing, err := Describe(ctx, cl, names)
		if err == nil && len(missing) > 0 {
			err = fmt.Errorf("topic %s: %w", missing[0], kerr.UnknownTopicOrPartition)
		}
		if err == nil {
			_, err = Offsets(ctx, cl, NewLayout(found, 0, 1), Latest)
		}
		if refusal, ok := errors.AsType[*kerr.Error](err); err == nil || ok && !refusal.Retriable {
			return found, err
		}
		if !wait.For(ctx, pause) {
			return nil, fmt.Errorf("the topic's leaders did not answer: %w", err)
		}
	}
}
