package verify

import (
	"slices"
	"sort"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	// roomBytes is how much memory a ledger's entries may take before the oldest are summarized. That is about 140,000
	// batches of an unthrottled load.
	roomBytes = 16 << 20
	// summariesKept bounds the summaries of all streams together.
	summariesKept = 1 << 16
	// leastKept is how many entries and summaries a stream may have in any case. It covers the batches in flight.
	leastKept = 8
)

// room is the memory that the shelves of a ledger share.
type room struct {
	used      atomic.Int64
	limit     int64
	streams   int64
	summaries int // that one stream may have
}

// shelf holds the entries of a stream until every group has seen their records. If a group falls so far behind that the
// ledger has no room, the oldest entries give way to summaries, of which there is a fixed number.
type shelf struct {
	entries []*Entry // by sequence
	bytes   int64
	sweepAt int // how many entries there are when those that are done with are next removed from among the others

	summaries []summary // by sequence, and all before the entries
	grain     int64     // how many sequences a summary may span before the next begins
}

// summary stands for several entries. It knows neither where their batches begin nor what they hold.
type summary struct {
	from, to    int64         // sequences
	first, last time.Duration // when those were due
	unseen      int64
	purpose     Purpose
}

func (e *Entry) size() int64 {
	return int64(unsafe.Sizeof(*e)+unsafe.Sizeof(e)) + int64(len(e.dues))*int64(unsafe.Sizeof(due{}))
}

func (s *shelf) add(e *Entry, r *room) {
	// An entry that is never seen, such as a lost batch's, must not keep those behind it.
	if len(s.entries) >= s.sweepAt {
		s.entries = slices.DeleteFunc(s.entries, func(e *Entry) bool { return e.unseen <= 0 })
		s.sweepAt = 2*len(s.entries) + leastKept
	}

	s.entries = append(s.entries, e)
	s.charge(e.size(), r)

	// Only a stream with more than its share gives way.
	for r.used.Load() > r.limit && s.bytes > r.limit/r.streams && len(s.entries) > leastKept {
		oldest := s.entries[0]
		s.summarize(oldest, r.summaries)
		s.release(oldest, r)
	}
}

func (s *shelf) charge(bytes int64, r *room) {
	s.bytes += bytes
	r.used.Add(bytes)
}

// release is done with an entry, and drops the oldest entries up to one that is still needed.
func (s *shelf) release(e *Entry, r *room) {
	s.charge(-e.size(), r)
	e.unseen = 0
	e.dues = nil

	for len(s.entries) > 0 && s.entries[0].unseen <= 0 {
		s.entries[0] = nil
		s.entries = s.entries[1:]
	}
}

func (s *shelf) summarize(e *Entry, most int) {
	if len(s.summaries) == 0 {
		s.grain = 1
	}

	next := summary{from: e.sequence, to: e.sequence + e.records, unseen: e.unseen, purpose: e.purpose}
	next.first, next.last = e.dues[0].at, e.dues[len(e.dues)-1].at
	s.summaries = joined(s.summaries, next, s.grain)

	// A stream has at most three purposes, one after the other, so this ends.
	for len(s.summaries) > most {
		s.grain *= 2
		finer := s.summaries
		s.summaries = finer[:0]
		for _, each := range finer {
			s.summaries = joined(s.summaries, each, s.grain)
		}
	}
}

// joined adds a summary to others, as a part of the last if the two fit in the grain.
func joined(summaries []summary, next summary, grain int64) []summary {
	if n := len(summaries); n > 0 {
		last := &summaries[n-1]
		if last.purpose == next.purpose && next.to-last.from <= grain {
			last.to, last.last = next.to, next.last
			last.unseen += next.unseen
			return summaries
		}
	}
	return append(summaries, next)
}

// entryOf returns the entry that holds a sequence and is still needed, or nil.
func (s *shelf) entryOf(sequence int64) *Entry {
	i := sort.Search(len(s.entries), func(i int) bool { return s.entries[i].sequence > sequence }) - 1
	if i < 0 || s.entries[i].unseen <= 0 || sequence >= s.entries[i].sequence+s.entries[i].records {
		return nil
	}
	return s.entries[i]
}

// summaryOf returns the summary that spans a sequence, or nil.
func (s *shelf) summaryOf(sequence int64) *summary {
	i := sort.Search(len(s.summaries), func(i int) bool { return s.summaries[i].to > sequence })
	if i == len(s.summaries) || s.summaries[i].from > sequence {
		return nil
	}
	return &s.summaries[i]
}

// markSeen notes that a group has seen so many more records of the batch at a sequence.
func (s *shelf) markSeen(sequence, records int64, r *room) {
	if e := s.entryOf(sequence); e != nil {
		e.unseen -= records
		if e.unseen <= 0 {
			s.release(e, r)
		}
		return
	}

	if summarized := s.summaryOf(sequence); summarized != nil {
		summarized.unseen -= records
	}
	for len(s.summaries) > 0 && s.summaries[0].unseen <= 0 {
		s.summaries = s.summaries[1:]
	}
}

// dueOf estimates when a record was due, as if the summary's records were evenly spread in time.
func (s *summary) dueOf(sequence int64) time.Duration {
	share := float64(sequence-s.from) / float64(max(1, s.to-1-s.from))
	return s.first + time.Duration(share*float64(s.last-s.first))
}
