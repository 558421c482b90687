package consume

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/load/ranges"
	"github.com/kperf/kperf/internal/wait"
)

// shares is how far a share group has come. Its members read a partition together and in any order, so in place of a
// cursor for each member there is a set of offsets for the group.
type shares struct {
	mu       sync.Mutex
	finished map[int]*ranges.Set // by slot: the offsets that need no more reading
	acquired map[int]*ranges.Set // by slot: the offsets that the brokers have handed to a member
	floors   map[int]int64       // by slot: records below these are accepted and not counted
	lock     time.Duration       // how long the brokers leave a record with a member
	isolated bool                // the run gave the group an isolation level
}

// begin notes where the group stands in a partition, and from where its records count.
func (s *shares) begin(slot int, at, floor int64) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.finished[slot], s.acquired[slot] = new(ranges.Set), new(ranges.Set)
	if at > 0 {
		s.finished[slot].AddSpan(0, at)
	}
	s.floors[slot] = floor
}

func (s *shares) acquire(slot int, spans []kmsg.ShareFetchResponseTopicPartitionAcquiredRecord) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if acquired := s.acquired[slot]; acquired != nil {
		for _, span := range spans {
			acquired.AddSpan(span.FirstOffset, span.LastOffset+1)
		}
	}
}

// Surplus counts the records that the members of a share group have taken and not processed.
func (g *Group) Surplus() (count int64) {
	g.shares.mu.Lock()
	defer g.shares.mu.Unlock()

	for slot, acquired := range g.shares.acquired {
		surplus := acquired.Without(*g.shares.finished[slot])
		count += surplus.Count()
	}
	return count
}

func (s *shares) finish(slot int, records []*kgo.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()

	finished := s.finished[slot]
	for _, record := range records {
		finished.AddSpan(record.Offset, record.Offset+1)
	}
}

func (s *shares) finishSpan(slot int, from, to int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished[slot].AddSpan(from, to)
}

func (s *shares) noteLock(lock time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lock = max(s.lock, lock)
}

func (s *shares) lockDuration() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lock
}

// position returns the lowest offset of a partition that the group may still read.
func (s *shares) position(slot int) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()

	if held, until := s.finished[slot].Holds(0); held {
		return until
	}
	return 0
}

// unread counts the offsets between the furthest that the group has read and the given ends.
func (s *shares) unread(ends []int64) (count int64) {
	s.mu.Lock()
	defer s.mu.Unlock()

	for slot, finished := range s.finished {
		count += max(0, ends[slot]-finished.End())
	}
	return count
}

// covers reports whether the group has read everything up to the given ends.
func (s *shares) covers(ends []int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()

	for slot, finished := range s.finished {
		if ends[slot] > 0 && !finished.Covers(0, ends[slot]) {
			return false
		}
	}
	return true
}

// expire finishes what lies before the start of each log, and returns by slot the offsets of that which were not read.
func (s *shares) expire(logStarts []int64) map[int]ranges.Set {
	s.mu.Lock()
	defer s.mu.Unlock()

	expired := map[int]ranges.Set{}
	for slot, finished := range s.finished {
		if slot < len(logStarts) && logStarts[slot] > s.floors[slot] {
			var gone ranges.Set
			gone.AddSpan(s.floors[slot], logStarts[slot])
			expired[slot] = gone.Without(*finished)
			finished.AddAll(gone)
		}
	}
	return expired
}

// wanted returns the records that are to be processed. It leaves out those from before the run, and those that the group
// has counted already, unless Inspect is there to tell them apart. The next poll accepts them.
func (g *Group) wanted(slot int, records []*kgo.Record) []*kgo.Record {
	early := !g.consumers.isReleased()
	once := g.consumers.spec.Inspect == nil

	s := &g.shares
	s.mu.Lock()
	defer s.mu.Unlock()

	finished, floor := s.finished[slot], s.floors[slot]
	return slices.DeleteFunc(slices.Clone(records), func(record *kgo.Record) bool {
		if early || record.Offset < floor {
			finished.AddSpan(record.Offset, record.Offset+1)
			return true
		}

		counted, _ := finished.Holds(record.Offset)
		return once && counted
	})
}

func (c *Consumers) isReleased() bool {
	select {
	case <-c.released:
		return true
	default:
		return false
	}
}

// prime lets the members fetch until each has had an answer. A broker loads a share group's state for the first fetch, and
// that must not count as latency.
func (c *Consumers) prime(ctx context.Context) {
	const patience = 3 * time.Second

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	c.startReading()
	for _, m := range c.members() {
		for !m.served.Load() && len(m.slots()) > 0 {
			if !wait.For(ctx, 2*time.Millisecond) {
				return
			}
		}
	}
}

// skipShares is SkipTo for share groups. A group with members cannot be moved, so they read up to the offsets without counting.
func (c *Consumers) skipShares(offsets []int64) {
	const patience = 2 * time.Second // for a partition that ends in offsets which are never handed out

	for _, g := range c.Groups {
		g.shares.mu.Lock()
		for slot := range g.shares.floors {
			g.shares.floors[slot] = offsets[slot]
		}
		g.shares.mu.Unlock()
	}
	c.spec.Start = slices.Clone(offsets)

	left, moved := c.Unread(offsets), time.Now()
	for left > 0 && time.Since(moved) < patience {
		c.startReading()
		if !wait.For(c.reading, 2*time.Millisecond) {
			return
		}
		if now := c.Unread(offsets); now != left {
			left, moved = now, time.Now()
		}
	}
}

// LockDuration returns how long a share group's record may stay with a member that does not answer, or 0 if that is unknown.
func (c *Consumers) LockDuration() (longest time.Duration) {
	for _, g := range c.Groups {
		longest = max(longest, g.shares.lockDuration())
	}
	return longest
}

// ranOut reports whether a share group has read all that another type of group would now read again.
func (g *Group) ranOut() bool {
	spec := &g.consumers.spec
	return spec.Shares() && spec.RereadFrom != nil && g.shares.covers(spec.RereadFrom)
}
