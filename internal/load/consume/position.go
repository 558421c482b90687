package consume

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
)

// offsetsByTopic holds offsets in the form that franz-go takes.
type offsetsByTopic map[string]map[int32]kgo.EpochOffset

func (o offsetsByTopic) set(partition topics.Partition, offset int64) {
	if o[partition.Topic] == nil {
		o[partition.Topic] = map[int32]kgo.EpochOffset{}
	}
	o[partition.Topic][partition.ID] = kgo.EpochOffset{Epoch: -1, Offset: offset}
}

// SkipTo moves the start of groups that have not been released, so that those that joined long before they read
// do not begin with what others wrote meanwhile. A group that goes on from committed offsets keeps them.
func (c *Consumers) SkipTo(offsets []int64) {
	if c.spec.Shares() {
		c.skipShares(offsets)
		return
	}
	members := c.members()

	// Any member may be given partitions at this moment, and would then read the start.
	for _, m := range members {
		m.mu.Lock()
	}
	seeks := make([]offsetsByTopic, len(members))
	for i, m := range members {
		seeks[i] = m.skipTo(offsets)
	}
	c.spec.Start = slices.Clone(offsets)
	for _, m := range members {
		m.mu.Unlock()
	}

	if !c.spec.Batch {
		for i, m := range members {
			m.cl.SetOffsets(seeks[i])
		}
	}
}

// skipTo moves the member's cursors under its lock, and returns the moves.
func (m *member) skipTo(offsets []int64) offsetsByTopic {
	seeks := offsetsByTopic{}
	for slot, c := range m.cursors {
		if c.counted != m.spec.Start[slot] {
			continue
		}
		c.fetchAt = offsets[slot]
		c.counted = offsets[slot]
		seeks.set(m.spec.Layout.Partitions[slot], offsets[slot])
	}
	return seeks
}

// Positions returns, by slot, the lowest offset that any group may still read. It is 0 where a group has no owner for
// the partition, or will read it again.
func (c *Consumers) Positions() []int64 {
	lowest := make([]int64, len(c.spec.Layout.Partitions))
	if c.spec.RereadFrom != nil {
		return lowest
	}

	for _, g := range c.Groups {
		from := g.scope.From
		reached := make([]int64, g.scope.To-from)
		for _, m := range g.present() {
			m.mu.Lock()
			for slot, cursor := range m.cursors {
				reached[slot-from] = cursor.counted
			}
			m.mu.Unlock()
		}

		for i, offset := range reached {
			if c.spec.Shares() {
				offset = g.shares.position(from + i)
			}
			if g.number == 0 || offset < lowest[from+i] {
				lowest[from+i] = offset
			}
		}
	}
	return lowest
}
