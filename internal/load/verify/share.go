package verify

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/ranges"
)

// deliveries is what a share group did in one partition, by offset.
type deliveries struct {
	start    int64
	all, own ranges.Set // delivered; own holds this run's records
	accepted ranges.Set // a broker confirmed the acknowledgement
	troubled ranges.Set // delivered more than once, or a broker refused the acknowledgement
}

// ExpectSharing makes this the checker of a share group, before it reads. Such a group gets a partition's records in any
// order, so its position is only what the brokers say through [Checker.Finish].
func (c *Checker) ExpectSharing() {
	c.deliveries = make([]deliveries, len(c.positions))
	for slot, start := range c.positions {
		c.deliveries[slot].start = start
	}
}

// takeShared is take for a record of a share group.
func (c *Checker) takeShared(slot int, record *kgo.Record, stamp *Stamp) (isNew bool) {
	d := &c.deliveries[slot]
	offset, sequence := record.Offset, stamp.sequence()

	deliveredBefore, _ := d.own.Holds(offset)
	if deliveredBefore || record.DeliveryCount() > 1 {
		c.findings.Redelivered++
		d.troubled.AddSpan(offset, offset+1)
	}
	d.own.AddSpan(offset, offset+1)
	d.all.AddSpan(offset, offset+1)

	seen := &c.seen[slot][stamp.producer()]
	seenBefore, _ := seen.Holds(sequence)
	if seenBefore && !deliveredBefore {
		c.oddities[slot].duplicated.AddSpan(offset, offset+1)
	}

	seen.AddSpan(sequence, sequence+1)
	return !seenBefore
}

// Accept notes a broker's answer when the share group accepted the offsets from one up to, but not including, another.
func (c *Checker) Accept(slot int, from, to int64, taken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if d := &c.deliveries[slot]; taken {
		d.accepted.AddSpan(from, to)
	} else {
		d.troubled.AddSpan(from, to)
	}
}

// Finish notes that the brokers will give the share group no record below an offset again.
func (c *Checker) Finish(slot int, offset int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.positions[slot] = max(c.positions[slot], offset)

	d := &c.deliveries[slot]
	if c.positions[slot] > d.start {
		var passed ranges.Set
		passed.AddSpan(d.start, c.positions[slot])
		c.oddities[slot].skipped = passed.Without(d.all)
	}
}

// Outstanding counts the records that the share group has yet to get, or to have its acknowledgement confirmed for.
// It leaves out the partitions that the brokers have finished up to their targets.
func (c *Checker) Outstanding(targets []int64) (count int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for slot, target := range targets {
		if c.positions[slot] >= target {
			continue
		}

		d := &c.deliveries[slot]
		unconfirmed := d.own.Without(d.accepted)
		count += unconfirmed.Count()

		for producer, account := range c.ledger.Accounts {
			account.mu.Lock()
			unseen := account.streams[slot].acknowledged.Without(c.seen[slot][producer])
			account.mu.Unlock()
			count += unseen.Count()
		}
	}
	return count
}

// unacknowledged returns the offsets that were delivered and never acknowledged. An answer can get lost, so a record that
// the brokers have finished counts only if it gave trouble: one that they did not get acknowledged would have come again.
func (c *Checker) unacknowledged(slot int) ranges.Set {
	if c.deliveries == nil {
		return nil
	}

	d := &c.deliveries[slot]
	unconfirmed := d.own.Without(d.accepted)
	calm := unconfirmed.Without(d.troubled)
	calm.Cut(c.positions[slot])
	return unconfirmed.Without(calm)
}
