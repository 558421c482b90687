package verify

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/load/ranges"
)

// Findings is what one group's checker has seen.
type Findings struct {
	Seen           [Backlog + 1]int64 // distinct records, by purpose
	Redelivered    int64              // read again at one offset, as after a rebalance; no fault of the cluster
	Vanished       int64              // acknowledged, and passed by later records that took their offsets
	LastLatency    time.Duration      // end-to-end latency of the latest measured record
	BacklogDrained time.Time          // when the latest backlog record was read

	Foreign int64 // records that are not of this run

	// These count records of the batch engine that were seen, and whose bytes could not be compared with those sent.
	Rewritten  int64 // a broker had recompressed or compacted their batch
	Summarized int64 // the group was too far behind, so their due times are estimates too
}

// oddities is what is out of the ordinary in one partition. It goes by offset, so that the findings of several groups
// can be joined without counting a record twice.
type oddities struct {
	duplicated, reordered, negative ranges.Set
	skipped                         ranges.Set // offsets that the reading passed without getting a record
	altered                         ranges.Set // offsets of batches that have this run's header and other contents
	foreign                         bool       // it holds records that are not of this run
}

func (o *oddities) add(other *oddities) {
	o.duplicated.AddAll(other.duplicated)
	o.reordered.AddAll(other.reordered)
	o.negative.AddAll(other.negative)
	o.skipped.AddAll(other.skipped)
	o.altered.AddAll(other.altered)
	o.foreign = o.foreign || other.foreign
}

// Checker is one consumer group's side of the check.
type Checker struct {
	ledger *Ledger

	mu         sync.Mutex
	findings   Findings
	positions  []int64        // by slot: the offset after the furthest read
	seen       [][]ranges.Set // by slot and producer
	oddities   []oddities     // by slot
	histories  []history      // by slot; nil without KeepHistory
	deliveries []deliveries   // by slot; nil without ExpectSharing
	latency    latency.Histogram
	longest    []time.Duration // latency, by slot
}

// NewChecker returns a checker for a group that starts at the given offsets. All are made before anything is sent.
func NewChecker(ledger *Ledger, start []int64) *Checker {
	ledger.groups++

	c := &Checker{
		ledger:    ledger,
		positions: slices.Clone(start),
		seen:      make([][]ranges.Set, len(start)),
		oddities:  make([]oddities, len(start)),
		longest:   make([]time.Duration, len(start)),
	}
	for slot := range c.seen {
		c.seen[slot] = make([]ranges.Set, len(ledger.Accounts))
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
		stamp := StampOf(record)
		ours := stamp != nil &&
			stamp.run() == c.ledger.Run &&
			stamp.producer() < len(c.seen[slot]) &&
			stamp.purpose() <= Backlog
		if !ours {
			c.reach(slot, record.Offset, record.Offset+1)
			if !record.Attrs.IsControl() {
				c.noteForeign(slot, 1)
			}
			continue
		}

		if isNew := c.takeRecord(slot, record, stamp); !isNew {
			continue
		}

		c.see(stamp.purpose(), now, now-stamp.due(), slot, record.Offset, 1)
		if stamp.purpose() != Warmup {
			count++
			bytes += int64(len(record.Key) + len(record.Value))
		}
	}
	return count, bytes
}

func (c *Checker) takeRecord(slot int, record *kgo.Record, stamp *Stamp) (isNew bool) {
	if c.deliveries != nil {
		return c.takeShared(slot, record, stamp)
	}

	one := stretch{offset: record.Offset, sequence: stamp.sequence(), count: 1, producer: stamp.producer()}
	return c.take(slot, &one)
}

// reach moves the group's position past some offsets that it has read.
func (c *Checker) reach(slot int, from, to int64) {
	if c.deliveries != nil {
		c.deliveries[slot].all.AddSpan(from, to)
		return
	}

	if from > c.positions[slot] {
		c.oddities[slot].skipped.AddSpan(c.positions[slot], from)
	}
	c.positions[slot] = max(c.positions[slot], to)
}

func (c *Checker) noteForeign(slot int, records int64) {
	c.oddities[slot].foreign = true
	c.findings.Foreign += records
}

// take checks the order of records that were read, and reports whether they are new to the group. It first shortens the
// stretch to those of its first records of which the same is true.
func (c *Checker) take(slot int, s *stretch) (isNew bool) {
	position := c.positions[slot]
	offsetReadBefore := s.offset < position
	if offsetReadBefore {
		s.count = min(s.count, position-s.offset)
	}

	seen := &c.seen[slot][s.producer]
	seenBefore, until := seen.Holds(s.sequence)
	s.count = min(s.count, until-s.sequence)

	c.reach(slot, s.offset, s.offset+s.count)
	if c.histories != nil && !offsetReadBefore {
		c.histories[slot].note(*s)
	}

	odd := &c.oddities[slot]
	switch expected := seen.End(); {
	case seenBefore && offsetReadBefore:
		c.findings.Redelivered += s.count
		return false
	case seenBefore:
		odd.duplicated.AddSpan(s.offset, s.offset+s.count)
		return false
	case s.sequence < expected:
		odd.reordered.AddSpan(s.offset, s.offset+s.count)
		c.findings.Vanished = max(0, c.findings.Vanished-s.count)
	case s.sequence > expected && s.offset == position:
		c.findings.Vanished += c.ledger.Accounts[s.producer].countAcknowledged(slot, expected, s.sequence)
	}

	seen.AddSpan(s.sequence, s.sequence+s.count)
	return true
}

// see counts new records from an offset on, which took the same time to arrive. A negative latency is counted apart, and
// is never a sample.
func (c *Checker) see(purpose Purpose, now, took time.Duration, slot int, offset, count int64) {
	c.findings.Seen[purpose] += count

	switch {
	case purpose == Warmup:
	case purpose == Backlog:
		c.findings.BacklogDrained = c.ledger.Origin.Add(now)
	case took < 0:
		c.oddities[slot].negative.AddSpan(offset, offset+count)
	default:
		c.latency.Add(took, count)
		c.findings.LastLatency = took
		c.longest[slot] = max(c.longest[slot], took)
	}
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

// CutLongest returns the longest latency of each slot since the last call.
func (c *Checker) CutLongest() []time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	longest := slices.Clone(c.longest)
	clear(c.longest)
	return longest
}

// SkipTo moves the start of a checker that has read nothing yet.
func (c *Checker) SkipTo(offsets []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	copy(c.positions, offsets)
	if c.deliveries != nil {
		c.ExpectSharing()
	}
}
