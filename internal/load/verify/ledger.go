package verify

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/load/ranges"
)

// Ledger is the producers' side of the check: what was numbered, and what was acknowledged.
type Ledger struct {
	Run       uint32    // tells this run's records from all others in the topic
	Origin    time.Time // due times count from here, on the monotonic clock
	Accounts  []*Account
	Compacted []bool // by slot: compaction is known to rewrite the partition's batches

	// These serve the batch engine.
	groups        int64
	senders       sync.Map // from the recordbatch.Producer in a header to its *Account
	room          room
	firstEpoch    int32 // of the pseudonyms
	firstSequence int32
}

// NewLedger returns an empty ledger for so many producers and partitions.
func NewLedger(producers, slots int) *Ledger {
	l := &Ledger{
		Run:           rand.Uint32(),
		Origin:        time.Now(),
		Compacted:     make([]bool, slots),
		firstEpoch:    rand.Int32N(math.MaxInt16),
		firstSequence: rand.Int32(),
	}

	streams := max(1, producers*slots)
	l.room = room{limit: roomBytes, streams: int64(streams), summaries: max(leastKept, summariesKept/streams)}

	for number := range producers {
		l.Accounts = append(l.Accounts, &Account{ledger: l, number: number, streams: make([]stream, slots)})
	}
	return l
}

// Account is one producer's part of the ledger. Producers that have no partition in common may share one.
type Account struct {
	ledger *Ledger
	number int

	mu      sync.Mutex
	streams []stream // by slot
}

// stream is the records of one producer to one partition.
type stream struct {
	next         int64 // the sequence that the next record gets
	committed    int64 // the sequence at which the last transaction ended
	acknowledged ranges.Set
	endOffset    int64 // the offset after the latest acknowledged record, which a truncation can move back

	aliases aliases
	shelf   shelf
}

// Number gives a record the next sequence of its partition.
func (a *Account) Number(slot int, stamp *Stamp) {
	a.mu.Lock()
	defer a.mu.Unlock()

	stamp.setSequence(a.streams[slot].next)
	a.streams[slot].next++
}

// Acknowledge notes that consumers must see a record. Its offset is -1 where the broker gave none.
func (a *Account) Acknowledge(slot int, stamp *Stamp, offset int64) {
	a.acknowledge(slot, stamp.sequence(), 1, offset)
}

func (a *Account) acknowledge(slot int, sequence, records, offset int64) {
	a.mu.Lock()
	defer a.mu.Unlock()

	s := &a.streams[slot]
	s.acknowledged.AddSpan(sequence, sequence+records)
	if offset >= 0 {
		s.endOffset = offset + records
	}
}

// countAcknowledged counts the acknowledged sequences from one up to, but not including, another.
func (a *Account) countAcknowledged(slot int, from, to int64) int64 {
	a.mu.Lock()
	defer a.mu.Unlock()

	var asked ranges.Set
	asked.AddSpan(from, to)
	others := asked.Without(a.streams[slot].acknowledged)
	return asked.Count() - others.Count()
}

// EndTransaction closes the transaction that holds the records since the last call, in the slots from one up to but not
// including another. If it did not commit, consumers are no longer expected to see them.
func (a *Account) EndTransaction(from, to int, committed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()

	for slot := from; slot < to; slot++ {
		s := &a.streams[slot]
		if !committed {
			s.acknowledged.Cut(s.committed)
		}
		s.committed = s.next
	}
}

// ExtendToAcknowledged raises each partition's offset to the end of the records acknowledged there.
func (l *Ledger) ExtendToAcknowledged(offsets []int64) {
	for _, account := range l.Accounts {
		account.mu.Lock()
		for slot := range offsets {
			offsets[slot] = max(offsets[slot], account.streams[slot].endOffset)
		}
		account.mu.Unlock()
	}
}
