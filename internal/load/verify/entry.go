package verify

import (
	"time"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/pace"
)

// Shipment is what the batch engine knows of a batch that it is about to send.
type Shipment struct {
	Slot         int
	Purpose      Purpose
	Records      int64
	PayloadBytes int64      // of the keys and values
	PlainBytes   int64      // the batch's size without compression
	Start        time.Time  // of the load
	Dues         []pace.Due // of all its records, earliest first; Enter copies what it keeps
}

// Entry is a batch in a producer's account. It is guarded by the account's lock.
type Entry struct {
	account *Account
	slot    int32
	stamped bool
	particulars
	unseen int64 // records, summed over the groups, that have yet to be seen
}

// particulars are what a checker needs to know of a batch.
type particulars struct {
	sequence, records        int64
	payloadBytes, plainBytes int64
	dues                     []due
	body                     recordbatch.Body
	purpose                  Purpose
}

// due is when the records of a stream were due, from the end of the due before it up to a sequence.
type due struct {
	at  time.Duration // since the ledger's origin
	end int64
}

// Enter numbers a batch's records. A producer enters a partition's batches in the order in which it first sends them.
func (a *Account) Enter(shipment Shipment) *Entry {
	e := &Entry{account: a, slot: int32(shipment.Slot), unseen: shipment.Records * a.ledger.groups}
	e.particulars = particulars{
		records:      shipment.Records,
		payloadBytes: shipment.PayloadBytes,
		plainBytes:   shipment.PlainBytes,
		dues:         make([]due, len(shipment.Dues)),
		purpose:      shipment.Purpose,
	}
	start := shipment.Start.Sub(a.ledger.Origin)

	a.mu.Lock()
	defer a.mu.Unlock()

	s := &a.streams[shipment.Slot]
	e.sequence = s.next
	s.next += e.records

	end := e.sequence
	for i, next := range shipment.Dues {
		end += next.Records
		e.dues[i] = due{at: start + next.At, end: end}
	}

	s.shelf.add(e, &a.ledger.room)
	return e
}

// Stamp takes the place of the batch's own Stamp, and notes the header by which a checker will know the batch.
// It comes before the batch is written, and again if the batch gets another producer id or sequence number.
func (e *Entry) Stamp(batch *recordbatch.Batch, unixMillis int64, producer recordbatch.Producer, sequence int32) {
	a := e.account
	if producer == recordbatch.NoProducer {
		producer, sequence = a.pseudonym(e.sequence)
	}
	batch.Stamp(unixMillis, producer, sequence)

	a.mu.Lock()
	defer a.mu.Unlock()

	e.stamped = true
	e.body = batch.Body()
	if isNew := a.streams[e.slot].aliases.add(producer, sequence, e.sequence, e.records); isNew {
		a.ledger.senders.Store(producer, a)
	}
}

// Acknowledge notes that consumers must see the batch. Its first offset is -1 where the broker gave none.
func (e *Entry) Acknowledge(firstOffset int64) {
	e.account.acknowledge(int(e.slot), e.sequence, e.records, firstOffset)
}

// Abandon notes that the producer has given the batch up. The broker may have stored it all the same, so the entry
// stays unless the batch was never written.
func (e *Entry) Abandon() {
	a := e.account
	a.mu.Lock()
	defer a.mu.Unlock()

	if !e.stamped {
		a.streams[e.slot].shelf.markSeen(e.sequence, e.unseen, &a.ledger.room)
	}
}
