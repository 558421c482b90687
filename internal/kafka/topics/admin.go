package topics

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// Metadata asks a broker about topics, and never takes the answer from the client's cache.
// With no names it asks for every topic.
func Metadata(ctx context.Context, cl kmsg.Requestor, names []string) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}

	response, err := request.RequestWith(ctx, cl)
	if err != nil {
		return nil, fmt.Errorf("cannot get the cluster's metadata: %w", refusal.In(kmsg.Metadata, err))
	}

	// A broker leaves out a topic's name only where it was asked by id.
	response.Topics = slices.DeleteFunc(response.Topics, func(t kmsg.MetadataResponseTopic) bool { return t.Topic == nil })
	return response, nil
}

// Describe returns the named topics that exist, sorted by name, and the names that do not.
func Describe(
	ctx context.Context, cl *kgo.Client, names []string,
) (found []Topic, missing []string, err error) {
	response, err := Metadata(ctx, cl, names)
	if err != nil {
		return nil, nil, err
	}

	for _, topic := range response.Topics {
		name := *topic.Topic
		absent := topic.ErrorCode == 0 || topic.ErrorCode == kerr.UnknownTopicOrPartition.Code

		refused := refusal.Of(kmsg.Metadata, topic.ErrorCode, nil)
		switch {
		case refusal.Final(refused) || len(topic.Partitions) == 0 && !absent:
			return nil, nil, fmt.Errorf("topic %s: %w", name, refused)
		case len(topic.Partitions) == 0:
			missing = append(missing, name)
		default:
			found = append(found, Topic{
				Name:        name,
				ID:          topic.TopicID,
				Partitions:  len(topic.Partitions),
				Replication: len(topic.Partitions[0].Replicas),
			})
		}
	}

	slices.SortFunc(found, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	return found, missing, nil
}

// Matching lists the topics, other than Kafka's own, whose names match.
func Matching(ctx context.Context, cl *kgo.Client, pattern *regexp.Regexp) ([]string, error) {
	response, err := Metadata(ctx, cl, nil)
	if err != nil {
		return nil, err
	}

	var names []string
	for _, topic := range response.Topics {
		if !topic.IsInternal && pattern.MatchString(*topic.Topic) {
			names = append(names, *topic.Topic)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Await returns the topics once every partition's leader answers. A new topic is in Metadata before that,
// and the wait would otherwise become the run's p99.
func Await(ctx context.Context, cl *kgo.Client, names []string) ([]Topic, error) {
	var found []Topic
	err := refusal.Retry(ctx, func() (err error) {
		found, err = askLeaders(ctx, cl, names)
		return err
	})

	if err != nil && !refusal.Final(err) {
		return nil, fmt.Errorf("the topic's leaders did not answer: %w", err)
	}
	return found, err
}

// askLeaders describes the topics, and fails unless all exist and every partition's leader answers.
func askLeaders(ctx context.Context, cl *kgo.Client, names []string) ([]Topic, error) {
	found, missing, err := Describe(ctx, cl, names)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return found, fmt.Errorf("topic %s: %w", missing[0], refusal.In(kmsg.Metadata, kerr.UnknownTopicOrPartition))
	}

	_, err = Offsets(ctx, cl, NewLayout(found, 0, 1), Latest)
	return found, err
}
