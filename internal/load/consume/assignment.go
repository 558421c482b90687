package consume

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// checkCommitted makes a member rejoin if a partition's committed offset was refused. franz-go would go on without
// ever reading that partition.
func checkCommitted(_ context.Context, _ *kgo.Client, response *kmsg.OffsetFetchResponse) error {
	if refusal := refusalIn(response); refusal != nil {
		return refusal
	}
	return nil
}

// assign takes new partitions with their committed offsets, and returns those that franz-go is to fetch.
// Under the batch engine, which fetches for itself, it returns none.
func (m *member) assign(
	_ context.Context, committed map[string]map[int32]kgo.Offset,
) (map[string]map[int32]kgo.Offset, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reassigned = time.Now()

	toFetch := map[string]map[int32]kgo.Offset{}
	for topic, partitions := range committed {
		for partition, offset := range partitions {
			m.owned[partitionKey{topic: topic, id: partition}] = true
			slot := m.spec.Layout.Slot(topic, partition)
			if slot < 0 {
				continue
			}

			// A partition that the member has already keeps its cursor, on which counting may be under way.
			c := m.cursors[slot]
			if c == nil {
				c = m.newCursor(slot, offset.EpochOffset().Offset)
				m.cursors[slot] = c
			}

			if !m.spec.Batch {
				if toFetch[topic] == nil {
					toFetch[topic] = map[int32]kgo.Offset{}
				}
				toFetch[topic][partition] = kgo.NewOffset().At(c.counted)
			}
		}
	}
	return toFetch, nil
}

// newCursor returns where to read a partition from. The committed offset is negative if the group has none.
// The caller holds the member's lock.
func (m *member) newCursor(slot int, committed int64) *cursor {
	start := m.spec.Start[slot]
	last, ownedBefore := m.group.places.get(slot)

	base := committed
	switch {
	case committed < 0 || m.spec.SkipOlder && !ownedBefore:
		base = start
	case m.spec.SkipOlder:
		base = max(committed, start)
	}

	// What the group counted and could not commit must not be counted again.
	at := place{offset: base, epoch: noEpoch}
	if ownedBefore && (last.offset >= base || m.spec.RereadFrom != nil) {
		at = last
	}

	m.group.places.set(slot, at)
	return &cursor{fetchAt: at.offset, counted: at.offset, committed: base, epoch: at.epoch, agreesWith: at.epoch}
}

// revoke gives up the partitions that a rebalance takes away, and commits all that was counted.
func (m *member) revoke(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	m.counting.Lock()
	last := m.uncommitted()
	m.forget(partitions)
	m.counting.Unlock()

	m.commit(last)
}

// lose gives up all partitions without a commit, because the member is no longer in its group.
func (m *member) lose(context.Context, *kgo.Client, map[string][]int32) {
	m.counting.Lock()
	defer m.counting.Unlock()

	all := map[string][]int32{}
	m.mu.Lock()
	for partition := range m.owned {
		all[partition.topic] = append(all[partition.topic], partition.id)
	}
	m.mu.Unlock()

	m.forget(all)
}

// forget drops partitions. The caller holds the write lock on counting.
func (m *member) forget(partitions map[string][]int32) {
	m.mu.Lock()
	defer m.mu.Unlock()

	for topic, ids := range partitions {
		for _, id := range ids {
			delete(m.owned, partitionKey{topic: topic, id: id})

			slot := m.spec.Layout.Slot(topic, id)
			if c := m.cursors[slot]; c != nil {
				c.givenUp = true
				m.group.places.set(slot, place{offset: c.counted, epoch: c.epoch})
				delete(m.cursors, slot)
			}
		}
	}
}

// places is how far a group had counted in each partition when that last changed hands within this run.
type places struct {
	mu     sync.Mutex
	bySlot map[int]place
}

type place struct {
	offset int64
	epoch  int32 // as a cursor's
}

func (p *places) get(slot int) (at place, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at, known = p.bySlot[slot]
	return at, known
}

func (p *places) set(slot int, at place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bySlot[slot] = at
}

// holding returns how many partitions the group's members in this run own, and when they were last given any.
func (g *Group) holding() (partitions int, reassigned time.Time) {
	owned := map[partitionKey]bool{} // In a share group, several members have the same partition.
	for _, m := range g.present() {
		m.mu.Lock()
		maps.Copy(owned, m.owned)
		if m.reassigned.After(reassigned) {
			reassigned = m.reassigned
		}
		m.mu.Unlock()
	}
	return len(owned), reassigned
}

// Ceded returns how many of the topics' partitions a shared group's members in this run do not own.
func (g *Group) Ceded() int {
	if !g.Shared() {
		return 0
	}

	all, _ := g.countPartitions()
	owned, _ := g.holding()
	return max(0, all-owned)
}

// Shareless reports whether outsiders own all partitions, in every group.
func (c *Consumers) Shareless() bool {
	return !slices.ContainsFunc(c.Groups, func(g *Group) bool {
		all, _ := g.countPartitions()
		return g.Ceded() < all
	})
}

// Rebalancing reports whether a group that has no outsiders has partitions without an owner.
func (c *Consumers) Rebalancing() bool {
	return slices.ContainsFunc(c.Groups, func(g *Group) bool {
		all, _ := g.countPartitions()
		owned, _ := g.holding()
		return owned < all && !g.Shared()
	})
}

// countPartitions returns the partitions of all the group's topics, and those of the topic that has the most.
func (g *Group) countPartitions() (all, widest int) {
	for _, topic := range g.scope.Topics {
		all += topic.Partitions
		widest = max(widest, topic.Partitions)
	}
	return all, widest
}
