// Package topics creates, describes and deletes the topics of a run, and follows their leaders.
//
// A [Layout] numbers the partitions that a run uses, across all its topics. A partition's number is its
// slot, and whatever is kept for each partition is a slice indexed by slot. A [Leadership] says which broker
// leads each slot, and an [Edge] is an end of a partition, whose offset [Offsets] finds.
//
// A topic or group that kperf makes for one run has a temporary name, which carries a checksum so that it
// cannot be mistaken for a user's own. The names of one run share a stem. A temporary topic or group that
// outlives its run, as after a crash, is a leftover, and [FindLeftovers] finds it. A [Lease] shows that a run is alive.
package topics

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic is a topic as the cluster has it.
type Topic struct {
	Name        string
	ID          [16]byte
	Partitions  int
	Replication int
}

// Partition is one partition of a topic.
type Partition struct {
	Topic   string
	TopicID [16]byte
	ID      int32
}

// AddTo makes a fetch ask for the partition, from an offset. It returns the entry that it added.
func (p Partition) AddTo(request *kmsg.FetchRequest, offset int64, maxBytes int32) *kmsg.FetchRequestTopicPartition {
	last := len(request.Topics) - 1
	if last < 0 || request.Topics[last].Topic != p.Topic {
		request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: p.Topic, TopicID: p.TopicID})
	}

	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition = p.ID
	wanted.FetchOffset = offset
	wanted.PartitionMaxBytes = maxBytes

	topic := &request.Topics[len(request.Topics)-1]
	topic.Partitions = append(topic.Partitions, wanted)
	return &topic.Partitions[len(topic.Partitions)-1]
}

// Layout numbers the partitions that a run uses from 0, topic by topic.
// That number, a partition's slot, indexes everything that is kept for each partition.
type Layout struct {
	Topics     []Topic
	Partitions []Partition

	slots  map[string][]int
	names  map[[16]byte]string
	bounds []int // the first slot of each topic, and then the number of slots
}

// NewLayout takes every parts-th partition of each topic, starting with the partition whose number is part.
// With one part, that is all of them.
func NewLayout(topics []Topic, part, parts int) *Layout {
	l := &Layout{
		Topics: topics,
		slots:  map[string][]int{},
		names:  map[[16]byte]string{},
		bounds: []int{0},
	}

	for _, topic := range topics {
		slots := slices.Repeat([]int{-1}, topic.Partitions)
		for id := part; id < topic.Partitions; id += parts {
			slots[id] = len(l.Partitions)
			partition := Partition{Topic: topic.Name, TopicID: topic.ID, ID: int32(id)}
			l.Partitions = append(l.Partitions, partition)
		}

		l.slots[topic.Name] = slots
		l.names[topic.ID] = topic.Name
		l.bounds = append(l.bounds, len(l.Partitions))
	}
	return l
}

// Slot returns a partition's slot, or -1 if the run does not use it.
func (l *Layout) Slot(topic string, partition int32) int {
	slots := l.slots[topic]
	if partition >= 0 && int(partition) < len(slots) {
		return slots[partition]
	}
	return -1
}

// Name returns the topic that a response means: newer versions of the protocol give only its id.
func (l *Layout) Name(name string, id [16]byte) string {
	if name == "" {
		return l.names[id]
	}
	return name
}

// Names lists the topics.
func (l *Layout) Names() []string { return Scope{Topics: l.Topics}.Names() }
