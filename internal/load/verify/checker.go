package verify

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/latency"
)

// Findings is what one group's checker has seen.
type Findings struct {
	Seen           [Backlog + 1]int64 // distinct records, by purpose
	Duplicated     int64              // stored again at another offset
	Reordered      int64              // stored after a later record of the same producer and partition
	Redelivered    int64              // read again at one offset, as after a rebalance; no fault of the cluster
	Foreign        int64              // not of this run
	Negative       int64              // read before they were due
	LastLatency    time.Duration      // end-to-end latency of the latest measured record
	BacklogDrained time.Time          // when the latest backlog record was read
}

// Checker is one consumer group's side of the check.
type Checker struct {
	ledger *Ledger

	mu        sync.Mutex
	findings  Findings
	positions []int64    // by slot: the offset after the furthest read
	seen      [][]ranges // by slot and producer
	latency   latency.Histogram
	longest   time.Duration
}

// NewChecker returns a checker for a group that starts at the given offsets.
func NewChecker(ledger *Ledger, start []int64) *Checker {
	c := &Checker{ledger: ledger, positions: slices.Clone(start), seen: make([][]ranges, len(start))}
	for slot := range c.seen {
		c.seen[slot] = make([]ranges, len(ledger.Accounts))
	}
	return c
}

// Read checks records of one partition that arrived at a moment. It returns the count and size of
// those that belong to the measurement: this run's, seen for the first time, and not warm-up.
func (c *Checker) Read(slot int, records []*kgo.Record, at time.Time) (count, bytes int64) {
	now := at.Sub(c.ledger.Origin)

	c.mu.Lock()
	defer c.mu.Unlock()

	for _, record := range records {
		offsetReadBefore := record.Offset < c.positions[slot]
		c.positions[slot] = max(c.positions[slot], record.Offset+1)
		if record.Attrs.IsControl() {
			continue
		}

		stamp := StampOf(record)
		ours := stamp != nil &&
			stamp.run() == c.ledger.Run &&
			stamp.producer() < len(c.seen[slot]) &&
			stamp.purpose() <= Backlog
		if !ours {
			c.findings.Foreign++
			continue
		}

		seen := &c.seen[slot][stamp.producer()]
		if !c.admit(seen, stamp.sequence(), offsetReadBefore) {
			continue
		}

		c.findings.Seen[stamp.purpose()]++
		switch stamp.purpose() {
		case Warmup:
			continue
		case Backlog:
			c.findings.BacklogDrained = at
		case Measured:
			c.time(now - stamp.due())
		}

		count++
		bytes += int64(len(record.Key) + len(record.Value))
	}
	return count, bytes
}

// admit adds a sequence to those seen in its stream, counts any fault that it shows, and reports whether
// it is new.
func (c *Checker) admit(seen *ranges, sequence int64, offsetReadBefore bool) bool {
	late := sequence < seen.end()
	isNew := seen.add(sequence)

	switch {
	case isNew && late:
		c.findings.Reordered++
	case !isNew && offsetReadBefore:
		c.findings.Redelivered++
	case !isNew:
		c.findings.Duplicated++
	}
	return isNew
}

// time notes one record's end-to-end latency. A negative one is counted apart, and is never a sample.
func (c *Checker) time(took time.Duration) {
	if took < 0 {
		c.findings.Negative++
		return
	}

	c.latency.Add(took, 1)
	c.findings.LastLatency = took
	c.longest = max(c.longest, took)
}

// Findings returns the counts so far.
func (c *Checker) Findings() Findings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.findings
}

// Positions returns how far the group has read each partition.
func (c *Checker) Positions() []int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.positions)
}

// CutLatency moves the samples since the last call into a histogram.
func (c *Checker) CutLatency(into *latency.Histogram) {
	c.mu.Lock()
	defer c.mu.Unlock()
	into.Merge(&c.latency)
	c.latency.Reset()
}

// CutLongest returns the longest latency since the last call.
func (c *Checker) CutLongest() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	longest := c.longest
	c.longest = 0
	return longest
}

// Missing counts the acknowledged records that the group has not seen. They are lost if it has read
// their partition up to the given end, and otherwise only unread.
func (c *Checker) Missing(ends []int64) (lost, unread int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for producer, account := range c.ledger.Accounts {
		account.mu.Lock()
		for slot := range account.streams {
			missing := account.streams[slot].acknowledged.missingFrom(c.seen[slot][producer])
			if c.positions[slot] >= ends[slot] {
				lost += missing
			} else {
				unread += missing
			}
		}
		account.mu.Unlock()
	}
	return lost, unread
}
