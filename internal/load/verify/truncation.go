package verify

import "github.com/kperf/kperf/internal/load/ranges"

// stretchesKept bounds a history's memory, over all partitions. A lone producer needs one stretch for each partition,
// and several need one for each batch.
const stretchesKept = 1 << 19

// stretch is records of one stream that follow each other in both sequence and offset.
type stretch struct {
	offset, sequence, count int64 // the first two are those of its first record
	producer                int
}

// history knows which record a group read at each recent offset of one partition, and so which ones a truncation removes.
type history struct {
	stretches []stretch // by offset
	most      int
	forgotTo  int64 // the stretches before this offset were dropped

	retracted []ranges.Set // by producer: the sequences that were read, and that the log has since lost
	partly    bool         // a truncation went back further than the stretches did
}

// KeepHistory has the checker find the records that a log loses after they were read, as it can in an unclean leader
// election. One of a run's checkers is enough: a lost record that its group never read is missing in any case.
func (c *Checker) KeepHistory() {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.histories = make([]history, len(c.positions))
	for slot := range c.histories {
		c.histories[slot] = history{most: max(256, stretchesKept/len(c.histories)), retracted: make([]ranges.Set, len(c.ledger.Accounts))}
	}
}

// Truncate notes that a partition's log was cut back to an offset, from which the group will read again.
func (c *Checker) Truncate(slot int, offset int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.positions[slot] = min(c.positions[slot], offset)
	c.oddities[slot].skipped.Cut(offset)
	if c.histories != nil {
		c.histories[slot].truncate(offset)
	}
}

// note adds records that lie past all others. A producer's retry can bring back some that the log had lost.
func (h *history) note(s stretch) {
	if lost := &h.retracted[s.producer]; lost.End() > s.sequence {
		var again ranges.Set
		again.AddSpan(s.sequence, s.sequence+s.count)
		*lost = lost.Without(again)
	}

	if n := len(h.stretches); n > 0 {
		last := &h.stretches[n-1]
		if last.producer == s.producer && last.offset+last.count == s.offset && last.sequence+last.count == s.sequence {
			last.count += s.count
			return
		}
	}

	if len(h.stretches) == h.most {
		h.stretches = append(h.stretches[:0], h.stretches[h.most/2:]...)
		h.forgotTo = h.stretches[0].offset
	}
	h.stretches = append(h.stretches, s)
}

func (h *history) truncate(offset int64) {
	h.partly = h.partly || offset < h.forgotTo
	h.forgotTo = min(h.forgotTo, offset)

	for len(h.stretches) > 0 {
		last := &h.stretches[len(h.stretches)-1]
		kept := min(max(offset-last.offset, 0), last.count)
		h.retracted[last.producer].AddSpan(last.sequence+kept, last.sequence+last.count)

		if kept > 0 {
			last.count = kept
			return
		}
		h.stretches = h.stretches[:len(h.stretches)-1]
	}
}
