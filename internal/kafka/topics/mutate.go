package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

const (
	// controllerTimeout is how long the controller may work on one request.
	controllerTimeout = 15 * time.Second
	// quotaPatience is twice the five minutes over which managed services count new and deleted partitions.
	quotaPatience = 10 * time.Minute
)

// Shape is how to create a topic. A replication of -1 is the cluster's default.
type Shape struct {
	Partitions  int
	Replication int
	Configs     map[string]string
}

// ShapeRefused reports whether the cluster's rules allow no topic of the shape that was asked for.
func ShapeRefused(err error) bool {
	refused, ok := errors.AsType[*refusal.Error](err)
	rules := []*kerr.Error{kerr.PolicyViolation, kerr.InvalidReplicationFactor, kerr.InvalidPartitions}
	return ok && refused.Request == kmsg.CreateTopics && slices.Contains(rules, refused.Code)
}

// Create makes topics. One that someone else made first is no error.
func Create(ctx context.Context, cl *kgo.Client, names []string, shape Shape) error {
	_, err := CreateMissing(ctx, cl, names, shape)
	return err
}

// CreateMissing is [Create] that also returns, sorted, the names that this very call certainly created.
// It returns them even beside an error, because a cluster can create some topics and refuse others.
//
// A name counts only if the cluster confirmed it. One whose creation timed out, or whose confirmation was
// lost, is left out although its topic may exist, because someone else may have made that topic.
func CreateMissing(
	ctx context.Context, cl *kgo.Client, names []string, shape Shape,
) (created []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}

	response, err := creation(names, shape).RequestWith(ctx, cl)
	if err != nil {
		return nil, fmt.Errorf("cannot create topic %s: %w", names[0], err)
	}

	refusals := map[string]error{}
	for _, topic := range response.Topics {
		switch topic.ErrorCode {
		case 0:
			created = append(created, topic.Topic)
		case kerr.TopicAlreadyExists.Code:
			// The topic is there, which is all that the caller asked for.
		default:
			refusals[topic.Topic] = refusal.Of(kmsg.CreateTopics, topic.ErrorCode, topic.ErrorMessage)
		}
	}

	slices.Sort(created)
	return created, firstRefusal("create", refusals, response.ThrottleMillis)
}

func creation(names []string, shape Shape) *kmsg.CreateTopicsRequest {
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.NumPartitions = int32(shape.Partitions)
	topic.ReplicationFactor = int16(shape.Replication)
	for name, value := range shape.Configs {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}

	request := kmsg.NewPtrCreateTopicsRequest()
	request.TimeoutMillis = int32(controllerTimeout.Milliseconds())
	for _, name := range names {
		topic.Topic = name
		request.Topics = append(request.Topics, topic)
	}
	return request
}

// Delete removes topics. One that is not there is no error.
func Delete(ctx context.Context, cl *kgo.Client, names []string) error {
	if len(names) == 0 {
		return nil
	}

	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TimeoutMillis = int32(controllerTimeout.Milliseconds())
	request.TopicNames = names
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}

	response, err := request.RequestWith(ctx, cl)
	if err != nil {
		return fmt.Errorf("cannot delete topic %s: %w", names[0], err)
	}

	refusals := map[string]error{}
	for _, topic := range response.Topics {
		if topic.ErrorCode != 0 && topic.ErrorCode != kerr.UnknownTopicOrPartition.Code {
			name := cmp.Or(topic.Topic, &names[0])
			refusals[*name] = refusal.Of(kmsg.DeleteTopics, topic.ErrorCode, topic.ErrorMessage)
		}
	}
	return firstRefusal("delete", refusals, response.ThrottleMillis)
}

// throttledError is a refusal by the controller's quota (KIP-599), which passes after a pause.
type throttledError struct {
	error
	pause time.Duration
}

func (e throttledError) Unwrap() error { return e.error }

// firstRefusal returns the refusal of the first topic by name. One that waiting cures comes after all others.
func firstRefusal(verb string, refusals map[string]error, throttleMillis int32) error {
	var throttled error
	for _, name := range slices.Sorted(maps.Keys(refusals)) {
		err := fmt.Errorf("cannot %s topic %s: %w", verb, name, refusals[name])
		if !errors.Is(err, kerr.ThrottlingQuotaExceeded) {
			return err
		}
		if throttled == nil {
			throttled = throttledError{err, time.Duration(throttleMillis) * time.Millisecond}
		}
	}
	return throttled
}

// OutwaitQuota repeats a creation or deletion for as long as the controller's quota turns it down, and says so once.
// The end of ctx ends only the pauses, so each attempt must bound its own time.
func OutwaitQuota(ctx context.Context, notify func(message string), attempt func() error) error {
	const leastPause = time.Second // Some services give no throttle time.

	deadline := time.Now().Add(quotaPatience)
	for told := false; ; told = true {
		err := attempt()
		throttled, isThrottled := errors.AsType[throttledError](err)
		pause := cmp.Or(throttled.pause, leastPause)
		if !isThrottled || ctx.Err() != nil || time.Until(deadline) < pause {
			return err
		}

		if !told {
			notify(fmt.Sprintf("Waiting %s, and up to %s in all, because the cluster limits how fast partitions are created "+
				"and deleted (THROTTLING_QUOTA_EXCEEDED).", units.Seconds(pause.Seconds()), units.DurationText(quotaPatience)))
		}
		if !wait.For(ctx, pause) {
			return err
		}
	}
}
