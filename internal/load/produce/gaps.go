package produce

import (
	"sync"
	"sync/atomic"
	"time"
)

// gapResolution spares most records the lock: an acknowledgement this soon after its partition's last is not looked at.
const gapResolution = 10 * time.Millisecond

// gaps finds the longest time for which records waited while their partition took none. A partition that is merely
// idle has no gap. Times count from the start of the load.
type gaps struct {
	taken []atomic.Int64 // by slot: when it last took records

	mu      sync.Mutex
	refused map[int]time.Duration // by slot: when the first record was due that has failed since then
	longest time.Duration
}

func newGaps(slots int) *gaps {
	return &gaps{taken: make([]atomic.Int64, slots), refused: map[int]time.Duration{}}
}

// note is told of every answer. A record that failed ends no gap, but shows how long that has lasted so far.
func (g *gaps) note(slot int, due, now time.Duration, stored bool) {
	if slot < 0 || stored && now-time.Duration(g.taken[slot].Load()) < gapResolution {
		return
	}

	g.mu.Lock()
	defer g.mu.Unlock()

	if first, found := g.refused[slot]; found {
		due = min(due, first)
	}
	waitingSince := max(due, time.Duration(g.taken[slot].Load()))
	g.longest = max(g.longest, now-waitingSince)

	if stored {
		g.taken[slot].Store(int64(now))
		delete(g.refused, slot)
	} else {
		g.refused[slot] = waitingSince
	}
}

// noteStranded is for records that were given up without an answer. Their partitions are not known, so it goes by the
// one that has taken nothing for longest.
func (g *gaps) noteStranded(due, now time.Duration) {
	var stalest int
	for slot := range g.taken {
		if g.taken[slot].Load() < g.taken[stalest].Load() {
			stalest = slot
		}
	}
	g.note(stalest, due, now, false)
}

// CutWriteGap returns the longest that records waited for a partition that took none, among the answers since its last call.
func (s *Sending) CutWriteGap() time.Duration {
	s.gaps.mu.Lock()
	defer s.gaps.mu.Unlock()

	longest := s.gaps.longest
	s.gaps.longest = 0
	return longest
}

// Refusals counts the batches that brokers have answered with an error since the load began.
func (s *Sending) Refusals() int64 { return s.producers.reasons.refused.Load() }
