package produce

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/load/latency"
)

// transaction is what was answered since the last commit.
type transaction struct {
	records, bytes, keyBytes int64
	latency                  Latencies
	err                      error
}

// Latencies are those of transactions that committed.
type Latencies struct {
	FromSchedule, FromSend latency.Histogram // These have a sample for each record.
	// Commit has a sample for each transaction. Like Java's commitTransaction, it includes the wait for the last records.
	Commit latency.Histogram
}

// add notes the answer to one record.
func (t *transaction) add(r *envelope, now time.Duration, err error) {
	if err != nil {
		t.err = err
		return
	}

	t.records++
	t.bytes += int64(len(r.Key) + len(r.Value))
	t.keyBytes += int64(len(r.Key))
	t.latency.FromSchedule.Add(now-r.due, 1)
	t.latency.FromSend.Add(now-r.sent, 1)
}

// keep adds the latencies of a transaction that committed. An empty one costs no request, so it is not timed.
func (s *Sending) keep(committed *transaction, commitTime time.Duration) {
	if committed.records == 0 {
		return
	}

	s.committing.Lock()
	defer s.committing.Unlock()

	s.committed.FromSchedule.Merge(&committed.latency.FromSchedule)
	s.committed.FromSend.Merge(&committed.latency.FromSend)
	s.committed.Commit.Add(commitTime, 1)
}

func (e *clientEngine) transactional() bool { return e.spec.Client.Producer.TransactionDuration > 0 }

// nextCommit returns when a transaction that begins at from is to be committed.
func (e *clientEngine) nextCommit(from time.Duration) time.Duration {
	if !e.transactional() {
		return endless
	}
	return from + e.spec.Client.Producer.TransactionDuration
}

// begin opens a transaction if the producer is transactional. That costs no request, because the broker
// hears of a transaction with its first record.
func (e *clientEngine) begin() error {
	if !e.transactional() {
		return nil
	}
	return e.cl.BeginTransaction()
}

// commit waits for every answer. If there is a transaction, it ends that and begins the next.
// Acknowledged records of a transaction that does not commit count as failed or unconfirmed.
func (e *clientEngine) commit(s *Sending) {
	began := s.elapsed()
	flushErr := e.cl.Flush(e.cl.Context())
	if !e.transactional() {
		return
	}

	e.mu.Lock()
	ended := e.open
	e.open = transaction{}
	e.mu.Unlock()

	// The transaction commits if all of its records were acknowledged, and aborts otherwise.
	err := cmp.Or(flushErr, ended.err)
	endErr := e.end(kgo.TransactionEndTry(err == nil))
	commitTime := s.elapsed() - began

	mayHaveCommitted := err == nil && !refusal.Final(endErr)
	err = cmp.Or(refusal.In(kmsg.Produce, err), refusal.In(kmsg.EndTxn, endErr))
	committed := err == nil

	if e.account != nil {
		e.account.EndTransaction(e.scope.From, e.scope.To, committed)
	}

	tally := s.tally(e.number)
	if committed {
		tally.revise(transaction{}, s.elapsed())
		s.keep(&ended, commitTime)
		err = e.begin()
	} else {
		tally.revise(ended, s.elapsed())
		tally.fail(ended.records, err, mayHaveCommitted, s.elapsed())
	}

	if err != nil {
		s.stopped.Store(true)
		s.stop(fmt.Errorf("a transaction failed: %w", err))
	}
}

// end commits or aborts within max.block.ms, as Java does. franz-go would ask a coordinator that refuses for ever.
func (e *clientEngine) end(how kgo.TransactionEndTry) error {
	settings := &e.spec.Client.Producer
	ctx, cancel := context.WithTimeout(e.cl.Context(), min(settings.MaxBlock, settings.DeliveryTimeout))
	defer cancel()

	return e.cl.EndTransaction(ctx, how)
}
