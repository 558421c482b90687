package client

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// eagerSticky is one member's sticky assignor. franz-go's forgets the member's partitions when it gives them up for an eager
// rebalance, and so moves most of them. Java's remembers them, and so does this.
type eagerSticky struct {
	kgo.GroupBalancer
	last map[string][]int32 // The member joins and syncs in turn, so this needs no lock.
}

func (s *eagerSticky) JoinGroupMetadata(topics []string, _ map[string][]int32, generation int32) []byte {
	return s.GroupBalancer.JoinGroupMetadata(topics, s.last, generation)
}

func (s *eagerSticky) ParseSyncAssignment(assignment []byte) (map[string][]int32, error) {
	assigned, err := s.GroupBalancer.ParseSyncAssignment(assignment)

	s.last = maps.Clone(assigned)
	for topic, partitions := range assigned {
		s.last[topic] = slices.Sorted(slices.Values(partitions))
	}
	return assigned, err
}
