package verify

import "github.com/kperf/kperf/internal/load/ranges"

// Log is what is known of one partition when the reading has ended.
type Log struct {
	End       int64
	Expired   ranges.Set // the offsets that retention deleted before some group read them
	Compacted bool       // compaction may remove its records
}

// Settlement is what the groups found together. A record counts once, however many of them missed it or found fault with it.
type Settlement struct {
	// An acknowledged record that some group did not see is in one of these four counts.
	Unread     int64 // the group did not read its partition to the end
	Expired    int64 // retention deleted it
	Superseded int64 // compaction removed it
	Lost       int64

	Duplicated int64 // stored again at another offset
	Reordered  int64 // stored after a later record of the same producer and partition
	Negative   int64 // read before it was due
	Altered    int64 // read in a batch that was not the one sent under its header, and so not counted as seen

	// Unacknowledged is how many records a share group got, and did not acknowledge to a broker that took it.
	Unacknowledged int64

	// Doubtful is how many of the superseded records may have been lost instead, because compaction also had other
	// records to remove there.
	Doubtful int64
	// Gaps is how many of the lost records would be superseded, if their topic were a compacted one.
	Gaps int64
	// Retracted is how many of the lost records a group had read before the log was truncated.
	Retracted int64
	// MoreLost means that a truncation went too far back to tell all that it removed.
	MoreLost bool
}

// Settle checks what the groups saw against the ledger, given each slot's log.
//
// Retention and compaction leave a gap of one offset for each record that they remove. A log that loses records
// gives their offsets to later ones. So those two are blamed for no more records than there are offsets in their gaps.
func Settle(ledger *Ledger, checkers []*Checker, logs []Log) Settlement {
	for _, c := range checkers {
		c.mu.Lock()
		defer c.mu.Unlock()
	}

	var s Settlement
	for slot, log := range logs {
		var all oddities
		var unacknowledged ranges.Set
		for _, c := range checkers {
			all.add(&c.oddities[slot])
			unacknowledged.AddAll(c.unacknowledged(slot))
		}
		s.Unacknowledged += unacknowledged.Count()
		s.Duplicated += all.duplicated.Count()
		s.Reordered += all.reordered.Count()
		s.Negative += all.negative.Count()
		s.Altered += all.altered.Count()

		retracted := s.countRetracted(ledger, checkers, slot, log)
		absent, unread := missing(ledger, checkers, slot, log, retracted)
		s.Unread += unread
		s.explain(absent, log, &all)
	}
	return s
}

// countRetracted counts as lost a partition's acknowledged records that were read and then truncated away. It returns
// their sequences, by producer.
func (s *Settlement) countRetracted(ledger *Ledger, checkers []*Checker, slot int, log Log) []ranges.Set {
	retracted := make([]ranges.Set, len(ledger.Accounts))
	for _, c := range checkers {
		// What the group has not reached may hold them again.
		if c.histories == nil || !log.Expired.Covers(c.positions[slot], log.End) {
			continue
		}

		s.MoreLost = s.MoreLost || c.histories[slot].partly
		for producer := range retracted {
			retracted[producer].AddAll(c.histories[slot].retracted[producer])
		}
	}

	for producer, account := range ledger.Accounts {
		account.mu.Lock()
		unacknowledged := retracted[producer].Without(account.streams[slot].acknowledged)
		account.mu.Unlock()

		count := retracted[producer].Count() - unacknowledged.Count()
		s.Retracted += count
		s.Lost += count
	}
	return retracted
}

// missing counts a partition's acknowledged records that some group has not seen, other than those counted already.
// They are absent if that group read the partition to its end, and otherwise only unread.
func missing(ledger *Ledger, checkers []*Checker, slot int, log Log, counted []ranges.Set) (absent, unread int64) {
	for producer, account := range ledger.Accounts {
		var byAny, byFinished ranges.Set

		account.mu.Lock()
		for _, c := range checkers {
			held := c.seen[slot][producer]
			if c.histories != nil {
				held = held.Without(c.histories[slot].retracted[producer])
			}

			unseen := account.streams[slot].acknowledged.Without(held)
			unseen = unseen.Without(counted[producer])
			byAny.AddAll(unseen)
			if log.Expired.Covers(c.positions[slot], log.End) {
				byFinished.AddAll(unseen)
			}
		}
		account.mu.Unlock()

		absent += byFinished.Count()
		unread += byAny.Count() - byFinished.Count()
	}
	return absent, unread
}

// explain shares a partition's absent records out among their causes.
func (s *Settlement) explain(absent int64, log Log, found *oddities) {
	expired := min(absent, log.Expired.Count())
	s.Expired += expired
	absent -= expired

	gaps := found.skipped.Without(log.Expired)
	inGaps := min(absent, gaps.Count())
	if !log.Compacted {
		s.Gaps += inGaps
		s.Lost += absent
		return
	}

	s.Superseded += inGaps
	s.Lost += absent - inGaps
	if found.foreign || gaps.Count() > inGaps {
		s.Doubtful += inGaps
	}
}
