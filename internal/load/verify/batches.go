package verify

import (
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/ranges"
)

// Arrival is a batch that a group has fetched.
type Arrival struct {
	Slot  int
	Batch recordbatch.View
	From  int64 // the fetch offset, which may lie inside the batch
	At    time.Time
}

// Counted is what a batch adds to a group's figures.
type Counted struct {
	Records, Bytes int64 // that belong to the measurement, as with Read
	PlainBytes     int64 // the whole batch's size without compression
}

// standing is how much the ledger can say of a batch.
type standing uint8

const (
	foreign    standing = iota // it is not of this run
	altered                    // its header is of this run, but it is not the batch that was sent
	identical                  // it is the batch that was sent
	rewritten                  // a broker has recompressed or compacted it, so only its sizes can be compared
	summarized                 // its entry has given way to a summary
	spent                      // every group has seen its records, and its entry is gone
)

// recognized is a batch with what the ledger says of it.
type recognized struct {
	Arrival
	standing standing
	account  *Account
	particulars
}

// piece is records of a batch whose offsets follow each other.
type piece struct{ offset, records, bytes int64 }

// ReadBatch checks a batch as Read checks records. It opens the batch only if the ledger lacks some of its sizes or
// offsets, and its error is that of a batch which then proves corrupt.
func (c *Checker) ReadBatch(arrival Arrival, decompressor kgo.Decompressor) (Counted, error) {
	batch := arrival.Batch
	if batch.Control() {
		c.passBatch(arrival, func() {})
		return Counted{}, nil
	}

	found := c.recognize(arrival)
	if found.standing == identical && arrival.From <= batch.FirstOffset() {
		return c.admit(&found, []piece{{offset: batch.FirstOffset(), records: found.records, bytes: found.payloadBytes}}), nil
	}

	records, err := batch.Records(0, decompressor)
	if err != nil {
		return Counted{}, err
	}
	pieces, err := found.open(records)
	if err != nil {
		return Counted{}, err
	}

	switch found.standing {
	case foreign:
		c.passBatch(arrival, func() { c.noteForeign(arrival.Slot, batch.Count()) })
	case altered:
		c.passBatch(arrival, func() { c.oddities[arrival.Slot].altered.AddSpan(batch.FirstOffset(), batch.NextOffset()) })
	default:
		return c.admit(&found, pieces), nil
	}
	return Counted{PlainBytes: records.PlainBytes}, nil
}

// passBatch moves past a batch that has no records to count, and takes a note under the checker's lock.
func (c *Checker) passBatch(arrival Arrival, note func()) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.reach(arrival.Slot, arrival.Batch.FirstOffset(), arrival.Batch.NextOffset())
	note()
}

// recognize looks a batch up in the ledger, and compares the two.
func (c *Checker) recognize(arrival Arrival) recognized {
	batch := arrival.Batch
	sender, _ := c.ledger.senders.Load(batch.Producer())
	account, ours := sender.(*Account)
	if !ours {
		return recognized{Arrival: arrival, standing: foreign}
	}

	c.mu.Lock()
	found := account.recall(arrival, &c.seen[arrival.Slot][account.number])
	c.mu.Unlock()

	if found.standing != identical {
		return found
	}

	// Only compaction leaves holes among a batch's offsets.
	offsets := batch.NextOffset() - batch.FirstOffset()
	compacted := batch.Count() < offsets || c.ledger.Compacted[arrival.Slot]
	whole := batch.Count() == found.records && offsets == found.records

	body := batch.Body()
	switch {
	case whole && body == found.body:
	case whole && body.Codec != found.body.Codec, compacted && offsets <= found.records:
		found.standing = rewritten
	default:
		found.standing = altered
	}
	return found
}

// recall returns what the account has under a batch's header. If that is an entry, it takes the batch for identical.
func (a *Account) recall(arrival Arrival, seen *ranges.Set) recognized {
	batch := arrival.Batch
	found := recognized{Arrival: arrival, account: a}

	a.mu.Lock()
	defer a.mu.Unlock()

	s := &a.streams[arrival.Slot]
	sequence, known := s.aliases.resolve(batch.Producer(), batch.Sequence(), seen.End())
	if !known {
		return found
	}
	end := sequence + batch.NextOffset() - batch.FirstOffset()

	entry, summary := s.shelf.entryOf(sequence), s.shelf.summaryOf(sequence)
	switch {
	case entry != nil && entry.sequence == sequence:
		found.standing = identical
		found.particulars = entry.particulars
	case summary != nil && end <= summary.to:
		found.standing = summarized
		found.particulars = particulars{sequence: sequence, purpose: summary.purpose}
		found.dues = []due{{at: summary.dueOf((sequence + end - 1) / 2), end: end}}
	case entry == nil && summary == nil && seen.Covers(sequence, end):
		found.standing = spent
		found.sequence = sequence
	default:
		found.standing = altered
	}
	return found
}

// open returns the batch's records from the fetch offset on. A rewritten batch turns out to be altered if their sizes or
// offsets do not fit its entry.
func (r *recognized) open(records recordbatch.Records) (pieces []piece, err error) {
	r.plainBytes = records.PlainBytes
	if r.standing == foreign || r.standing == altered {
		return nil, nil
	}

	var payloadBytes int64
	reached := r.Batch.FirstOffset()
	for records.Left > 0 {
		bytes, next, err := records.Read(1)
		if err != nil {
			return nil, err
		}
		if next <= reached || next > r.Batch.NextOffset() {
			return nil, recordbatch.ErrCorrupt
		}

		switch last := len(pieces) - 1; {
		case next <= r.From:
		case last >= 0 && next == reached+1:
			pieces[last].records++
			pieces[last].bytes += bytes
		default:
			pieces = append(pieces, piece{offset: next - 1, records: 1, bytes: bytes})
		}
		payloadBytes += bytes
		reached = next
	}

	fits := payloadBytes == r.payloadBytes || payloadBytes < r.payloadBytes && r.Batch.Count() < r.records
	if r.standing == rewritten && !fits {
		r.standing = altered
	}
	return pieces, nil
}

// admit takes in the pieces of a batch of this run.
func (c *Checker) admit(batch *recognized, pieces []piece) Counted {
	counted := Counted{PlainBytes: batch.plainBytes}
	toSequence := batch.sequence - batch.Batch.FirstOffset()

	c.mu.Lock()
	defer c.mu.Unlock()

	var seen int64
	for _, p := range pieces {
		var fresh int64
		for offset, end := p.offset, p.offset+p.records; offset < end; {
			next := stretch{offset: offset, sequence: offset + toSequence, count: end - offset, producer: batch.account.number}
			isNew := c.take(batch.Slot, &next)
			if isNew {
				c.seeBatch(batch, next)
				fresh += next.count
			}
			offset += next.count
		}

		seen += fresh
		if batch.purpose != Warmup {
			counted.Records += fresh
			counted.Bytes += p.bytes * fresh / p.records
		}
	}

	if seen > 0 {
		batch.account.markSeen(batch.Slot, batch.sequence, seen)
	}
	return counted
}

// seeBatch counts records of a batch that the group has not seen before, each with its own due time.
func (c *Checker) seeBatch(batch *recognized, s stretch) {
	if batch.standing == rewritten {
		c.findings.Rewritten += s.count
	}
	if batch.standing == summarized {
		c.findings.Summarized += s.count
	}

	now := batch.At.Sub(c.ledger.Origin)
	first := sort.Search(len(batch.dues), func(i int) bool { return batch.dues[i].end > s.sequence })
	for _, d := range batch.dues[first:] {
		count := min(s.count, d.end-s.sequence)
		c.see(batch.purpose, now, now-d.at, batch.Slot, s.offset, count)

		s.offset += count
		s.sequence += count
		s.count -= count
		if s.count == 0 {
			return
		}
	}
}

func (a *Account) markSeen(slot int, sequence, records int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.streams[slot].shelf.markSeen(sequence, records, &a.ledger.room)
}
