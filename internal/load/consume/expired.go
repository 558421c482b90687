package consume

import (
	"slices"

	"github.com/kperf/kperf/internal/load/ranges"
)

// passOver moves the member up to a partition's log start offset, if retention has overtaken it, and notes the
// offsets that it never read.
func (m *member) passOver(slot int, logStart int64) {
	m.mu.Lock()
	defer m.mu.Unlock()

	c := m.cursors[slot]
	if c == nil || c.counted >= logStart {
		return
	}

	all := m.group.consumers
	all.expiring.Lock()
	all.expired[slot].AddSpan(c.counted, logStart)
	all.expiring.Unlock()

	c.counted = logStart
}

// PassOver is for groups that have stopped. A member learns that retention overtook it only from the next records that
// it gets, so this tells those that got none.
func (c *Consumers) PassOver(logStarts []int64) {
	for _, m := range c.members() {
		for slot, logStart := range logStarts {
			m.passOver(slot, logStart)
		}
	}

	for _, g := range c.Groups {
		for slot, offsets := range g.shares.expire(logStarts) {
			c.expiring.Lock()
			c.expired[slot].AddAll(offsets)
			c.expiring.Unlock()
		}
	}
}

// Expired returns the offsets of a slot that retention deleted before some group had read them.
func (c *Consumers) Expired(slot int) ranges.Set {
	c.expiring.Lock()
	defer c.expiring.Unlock()
	return slices.Clone(c.expired[slot])
}
