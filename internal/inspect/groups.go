package inspect

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

const offsetsTopic = "__consumer_offsets"

// describeGroups lists the groups, or only those that have to do with the topics inspected.
func (in *inspection) describeGroups(ctx context.Context, onlyReaders bool) {
	listed, err := in.admin.ListGroups(ctx)
	in.note(OfGroups, "Consumer groups", err)

	for names := range slices.Chunk(listed.Groups(), namesInRequest) {
		members := in.members(ctx, names)
		committed := in.admin.FetchManyOffsets(ctx, names...)

		for _, name := range names {
			in.note(OfGroups, "Some groups' offsets", committed[name].Err)
			group := in.describeGroup(listed[name], members[name], committed[name].Fetched)
			if len(group.Topics)+len(group.Reading) > 0 || !onlyReaders {
				in.Groups = append(in.Groups, group)
			}
		}
	}
}

// member is the topics of which a consumer has partitions.
type member []string

// members returns those of each group, under either protocol.
func (in *inspection) members(ctx context.Context, groups []string) map[string][]member {
	members := map[string][]member{}

	newer, _ := in.admin.DescribeConsumerGroups(ctx, groups...) // Older brokers have no such groups.
	for name, group := range newer {
		for _, m := range group.Members {
			members[name] = append(members[name], m.Assignment.Topics())
		}
	}

	classic, err := in.admin.DescribeGroups(ctx, groups...)
	in.note(OfGroups, "The groups' members", err)
	for name, group := range classic {
		if len(newer[name].Members) > 0 {
			continue
		}
		if !errors.Is(group.Err, kerr.GroupIDNotFound) { // That is the answer for any group that is not classic.
			in.note(OfGroups, "The groups' members", group.Err)
		}

		for _, m := range group.Members {
			var topics member
			if assignment, ok := m.Assigned.AsConsumer(); ok {
				for _, topic := range assignment.Topics {
					topics = append(topics, topic.Topic)
				}
			}
			members[name] = append(members[name], topics)
		}
	}
	return members
}

func (in *inspection) describeGroup(listed kadm.ListedGroup, members []member, committed kadm.OffsetResponses) Group {
	group := Group{
		Name: listed.Group, State: listed.State, Coordinator: listed.Coordinator, Members: len(members),
		Topics: []string{}, Reading: map[string]int{},
	}
	if partitions := len(in.metadata.Topics[offsetsTopic].Partitions); partitions > 0 {
		group.OffsetsPartition = new(offsetsPartition(group.Name, int32(partitions)))
	}

	for _, name := range slices.Concat(members...) {
		if in.topic(name) != nil {
			group.Reading[name]++
		}
	}

	before, after := in.progressBefore[group.Name], progressOf(committed)

	// In a rebalance no member has partitions, and only the offsets say what the group reads.
	rebalancing := len(members) > 0 && len(slices.Concat(members...)) == 0
	for _, name := range slices.Sorted(maps.Keys(committed)) {
		topic := in.topic(name)
		if topic == nil || !hasOffset(committed[name]) {
			continue
		}

		group.Topics = append(group.Topics, name)
		group.Lag += lag(topic, committed)
		if rebalancing {
			group.Reading[name] = min(len(members), len(topic.Partitions))
		} else if group.Reading[name] == 0 && after[name] > before[name] {
			group.Reading[name] = 1
		}
	}
	return group
}

// topic returns nil for one that is not inspected.
func (in *inspection) topic(name string) *Topic {
	if i, found := slices.BinarySearch(in.names, name); found {
		return &in.Topics[i]
	}
	return nil
}

func hasOffset(committed map[int32]kadm.OffsetResponse) bool {
	for _, offset := range committed {
		if offset.Err == nil && offset.At >= 0 {
			return true
		}
	}
	return false
}

// progress is the sum of a group's committed offsets in each topic.
type progress map[string]int64

func progressOf(committed kadm.OffsetResponses) progress {
	sums := progress{}
	committed.Each(func(offset kadm.OffsetResponse) { sums[offset.Topic] += max(0, offset.At) })
	return sums
}

// noteProgress is called before the window. Offsets that advance are the only sign of readers that assign themselves
// partitions, as Flink's do.
func (in *inspection) noteProgress(ctx context.Context) {
	listed, err := in.admin.ListGroups(ctx)
	in.note(OfGroups, "Consumer groups", err)

	in.progressBefore = map[string]progress{}
	for names := range slices.Chunk(listed.Groups(), namesInRequest) {
		for name, committed := range in.admin.FetchManyOffsets(ctx, names...) {
			in.note(OfGroups, "Some groups' offsets", committed.Err)
			in.progressBefore[name] = progressOf(committed.Fetched)
		}
	}
}

// lag counts all of a partition that the group has not yet committed in.
func lag(topic *Topic, committed kadm.OffsetResponses) (records int64) {
	for _, p := range topic.Partitions {
		offset, _ := committed.Lookup(topic.Name, p.ID)
		records += max(0, p.EndOffset-max(offset.At, p.StartOffset))
	}
	return records
}

// offsetsPartition is Kafka's choice: the size of Java's hash of the name, modulo the partitions.
func offsetsPartition(group string, partitions int32) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(group)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % partitions
}
