package topics

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// Edge is an end of a partition.
type Edge int

// The edges of a partition.
const (
	// Earliest is the start of what the partition still holds.
	Earliest Edge = iota
	// Latest is as far as a consumer may read.
	Latest
	// LogEnd is as far as the leader has written, replicated or not.
	LogEnd
	// Stable is as far as a read_committed consumer may read: the start of the oldest open transaction, or else Latest.
	Stable
)

// Offsets returns an edge of each partition, by slot.
func Offsets(ctx context.Context, cl *kgo.Client, layout *Layout, edge Edge) ([]int64, error) {
	response, err := OffsetsRequest(layout.Partitions, edge).RequestWith(ctx, cl)
	if err != nil {
		return nil, fmt.Errorf("cannot list offsets: %w", refusal.In(kmsg.ListOffsets, err))
	}

	const unanswered = -1
	offsets := slices.Repeat([]int64{unanswered}, len(layout.Partitions))
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if err := refusal.Of(kmsg.ListOffsets, partition.ErrorCode, nil); err != nil {
				return nil, fmt.Errorf("topic %s, partition %d: %w", topic.Topic, partition.Partition, err)
			}
			if slot := layout.Slot(topic.Topic, partition.Partition); slot >= 0 {
				offsets[slot] = partition.Offset
			}
		}
	}

	if slot := slices.Index(offsets, unanswered); slot >= 0 {
		partition := layout.Partitions[slot]
		return nil, fmt.Errorf("topic %s, partition %d: %w", partition.Topic, partition.ID, errLeftOut)
	}
	return offsets, nil
}

// OffsetsRequest returns the request for an edge of partitions, which come topic by topic.
func OffsetsRequest(partitions []Partition, edge Edge) *kmsg.ListOffsetsRequest {
	// The protocol gives these numbers a special meaning.
	const (
		latestTimestamp   = -1
		earliestTimestamp = -2
		debuggingReplica  = -2
		readCommitted     = 1
	)

	request := kmsg.NewPtrListOffsetsRequest()
	if edge == LogEnd {
		request.ReplicaID = debuggingReplica
	}
	if edge == Stable {
		request.IsolationLevel = readCommitted
	}

	for _, partition := range partitions {
		last := len(request.Topics) - 1
		if last < 0 || request.Topics[last].Topic != partition.Topic {
			request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: partition.Topic})
		}

		wanted := kmsg.NewListOffsetsRequestTopicPartition()
		wanted.Partition = partition.ID
		wanted.Timestamp = latestTimestamp
		if edge == Earliest {
			wanted.Timestamp = earliestTimestamp
		}

		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, wanted)
	}
	return request
}

// Between counts the offsets from one set of edges to another.
func Between(from, to []int64) (count int64) {
	for slot := range from {
		count += to[slot] - from[slot]
	}
	return count
}

// Trim deletes the records before the given offsets.
func Trim(ctx context.Context, cl *kgo.Client, layout *Layout, before []int64) error {
	const noLeaderEpoch = -1

	var offsets kadm.Offsets
	for slot, partition := range layout.Partitions {
		offsets.AddOffset(partition.Topic, partition.ID, before[slot], noLeaderEpoch)
	}

	responses, err := kadm.NewClient(cl).DeleteRecords(ctx, offsets)
	return cmp.Or(err, responses.Error())
}
