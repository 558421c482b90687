package produce

import (
	"sync"
	"time"

	"github.com/kperf/kperf/internal/load/latency"
)

// Counts are numbers of records, by what became of them.
type Counts struct {
	Sent         int64
	Acknowledged int64
	Failed       int64   // certainly not stored
	Unconfirmed  int64   // perhaps stored
	Bytes        int64   // size of the acknowledged records' keys and values
	KeyBytes     int64   // size of their keys alone
	SendSeconds  float64 // sum of their latencies from send
}

// Plus returns the sum of two sets of counts.
func (c Counts) Plus(d Counts) Counts {
	return Counts{
		Sent:         c.Sent + d.Sent,
		Acknowledged: c.Acknowledged + d.Acknowledged,
		Failed:       c.Failed + d.Failed,
		Unconfirmed:  c.Unconfirmed + d.Unconfirmed,
		Bytes:        c.Bytes + d.Bytes,
		KeyBytes:     c.KeyBytes + d.KeyBytes,
		SendSeconds:  c.SendSeconds + d.SendSeconds,
	}
}

// waiting counts the records that are sent and have no answer yet.
func (c Counts) waiting() int64 { return c.Sent - c.Acknowledged - c.Failed - c.Unconfirmed }

// tally collects the answers of one or more producers. Times count from the start of the load.
type tally struct {
	reasons *reasons
	paced   bool // records are due at set times, so latency from schedule is kept as well

	mu                     sync.Mutex
	closed                 bool // the outcome is taken, and late answers no longer count
	counts                 Counts
	errors                 map[string]Error // by kind
	fromSchedule, fromSend latency.Histogram
	slowest, lastAnswer    time.Duration
}

func newTally(reasons *reasons, paced bool) *tally {
	return &tally{reasons: reasons, paced: paced, errors: map[string]Error{}}
}

// acknowledge counts a record that the broker took, with its latency.
func (t *tally) acknowledge(bytes, keyBytes int64, due, sent, now time.Duration) {
	t.mu.Lock()
	if !t.closed {
		t.counts.Bytes += bytes
		t.counts.KeyBytes += keyBytes
		t.time(1, due, sent, now)
	}
	t.mu.Unlock()
}

// acknowledgeParcel counts a batch that the broker took, with the latency of each of its records.
func (t *tally) acknowledgeParcel(p *parcel, now time.Duration) {
	t.mu.Lock()
	if !t.closed {
		t.counts.Bytes += p.head.KeyBytes + p.head.ValueBytes
		t.counts.KeyBytes += p.head.KeyBytes
		for i, due := range p.dues {
			t.time(due.Records, due.At, p.arrivals[i], now)
		}
	}
	t.mu.Unlock()
}

// time counts acknowledged records that share their times. The caller holds the lock.
func (t *tally) time(records int64, due, sent, now time.Duration) {
	took := now - sent
	t.counts.Acknowledged += records
	t.counts.SendSeconds += float64(took) * float64(records) * 1e-9

	t.fromSend.Add(took, records)
	if t.paced {
		t.fromSchedule.Add(now-due, records)
	}
	t.slowest = max(t.slowest, took)
	t.lastAnswer = max(t.lastAnswer, now)
}

// fail counts records that an error ended. They are unconfirmed if the error leaves open whether they were
// stored, or if an earlier attempt may have stored them.
func (t *tally) fail(records int64, err error, mayBeStored bool, now time.Duration) {
	e := t.reasons.name(err)

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed || records == 0 {
		return
	}

	if t.reasons.spec.provesNotStored(err) && !mayBeStored {
		t.counts.Failed += records
	} else {
		t.counts.Unconfirmed += records
	}

	e.Records = t.errors[e.Kind].Records + records
	t.errors[e.Kind] = e
	t.lastAnswer = max(t.lastAnswer, now)
}

// revise notes that a transaction ended now, and takes back acknowledgements that it did not commit.
func (t *tally) revise(undone transaction, now time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.counts.Acknowledged -= undone.records
	t.counts.Bytes -= undone.bytes
	t.counts.KeyBytes -= undone.keyBytes
	t.lastAnswer = max(t.lastAnswer, now)
}
