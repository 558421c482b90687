package produce

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/load/verify"
)

// yieldEvery is how many records a sender hands over before it lets franz-go's goroutines run. With few
// cores they otherwise wait behind it, and a run costs about a tenth more CPU.
const yieldEvery = 512

// clientEngine is a producer as an application would use one.
type clientEngine struct {
	spec    *Spec
	number  int
	scope   topics.Scope
	place   int // among the producers of its topics, which is its number in the ledger
	cl      *kgo.Client
	source  *payload.Source
	account *verify.Account // nil unless records are stamped

	mu   sync.Mutex
	open transaction

	// The sender writes to envelopes for every record, while promises read the fields above from another
	// core. The padding prevents false sharing.
	_         cacheLine
	envelopes envelopes
	drawn     payload.Record // the last, whose list of headers the next may be built in
}

func (e *clientEngine) send(s *Sending) {
	schedule := s.Load.Schedule
	ownTopics := e.scope.Topics
	tally := s.tally(e.number)
	promise := func(r *kgo.Record, err error) { e.answer(s, tally, envelopeOf(r), err) }

	var sinceOrigin time.Duration
	if e.account != nil {
		sinceOrigin = s.Start.Sub(e.spec.Ledger.Origin)
	}

	var (
		commitAt      = e.nextCommit(0)
		topic         int           // which topic gets the next record
		count         int64         // records handed to franz-go
		timestamp     time.Time     // Kafka keeps only milliseconds, so one timestamp serves many records
		timestampEnds time.Duration // when that millisecond is over
	)

	// The producers take the load's records in turn.
	for i := int64(e.number); i < s.limit; i += int64(e.spec.Producers) {
		now := s.elapsed()
		due := s.dueAt(i, now)

		// End the transaction first if its time is up before this record can go.
		if max(now, due) >= commitAt {
			pace.SleepUntil(s.running, s.Start.Add(commitAt))
			e.commit(s)
			now = s.elapsed()
			commitAt = e.nextCommit(max(now, due))
		}

		// Wait until the record is due. The sleep ends early only if the load is stopped.
		if now < due {
			pace.SleepUntil(s.running, s.Start.Add(due))
			now = s.elapsed()
		}
		if now < due || s.over(now) {
			break
		}
		if !s.Load.timed() {
			due = now
		}

		if now >= timestampEnds {
			timestamp = s.Start.Add(now).Truncate(time.Millisecond)
			timestampEnds = timestamp.Sub(s.Start) + time.Millisecond
		}

		r := e.envelopes.take()
		r.due, r.sent = due, now
		r.Topic = ownTopics[topic].Name
		r.Partition = 0
		r.Timestamp = timestamp

		e.draw(schedule.Overall(s.first+i), r)
		if e.account != nil {
			verify.StampOf(&r.Record).Set(e.spec.Ledger.Run, s.Load.Purpose, e.place, sinceOrigin+due)
		}

		s.sent[e.number].Add(1)
		e.cl.Produce(context.Background(), &r.Record, promise)

		if count%yieldEvery == 0 {
			runtime.Gosched()
		}
		count++

		topic++
		if topic == len(ownTopics) {
			topic = 0
		}

		if s.Load.AfterEach != nil && !s.Load.AfterEach(s.running) {
			s.stop(errors.New("a record was not read in time"))
			break
		}
	}

	e.commit(s)
	if due, found := e.envelopes.oldestOut(); found {
		s.gaps.noteStranded(due, s.elapsed())
	}
}

// draw puts the source's next record into an envelope, behind its stamp if it has one.
func (e *clientEngine) draw(index int64, r *envelope) {
	e.drawn.Key, e.drawn.Value = r.Key, r.Value
	e.source.Draw(index, &e.drawn)
	r.Key, r.Value = e.drawn.Key, e.drawn.Value

	stamps := 0
	if e.account != nil {
		stamps = 1
	}
	r.Headers = append(r.Headers[:stamps], e.drawn.Headers...)
}

// newHeaders returns the headers for a new envelope. If records are stamped, it gets a stamp of its own.
func (e *clientEngine) newHeaders() []kgo.RecordHeader {
	if e.account == nil {
		return nil
	}
	return []kgo.RecordHeader{{Key: verify.HeaderKey, Value: new(verify.Stamp)[:]}}
}

// answer is franz-go's promise for a record. It counts what became of the record, and frees its envelope.
func (e *clientEngine) answer(s *Sending, tally *tally, r *envelope, err error) {
	size := int64(len(r.Key) + len(r.Value))
	keySize := int64(len(r.Key))
	now := s.elapsed()

	slot := e.spec.Layout.Slot(r.Topic, r.Partition)
	s.gaps.note(slot, r.due, now, err == nil)

	if err != nil {
		tally.fail(1, err, false, now)
		if s.Load.AfterEach != nil { // The sender is waiting for this record to be read.
			cause := tally.reasons.name(err)
			s.stopped.Store(true)
			s.stop(fmt.Errorf("a record failed with %s: %s", cause.Kind, strings.TrimSuffix(cause.Message, ".")))
		}
	} else {
		tally.acknowledge(size, keySize, r.due, r.sent, now)
		if e.account != nil {
			if e.spec.Client.Producer.Acks == client.AcksNone {
				r.Offset = -1 // With acks=0 the broker gives no offset, and franz-go makes one up.
			}
			e.account.Acknowledge(slot, verify.StampOf(&r.Record), r.Offset)
		}
	}

	if e.transactional() {
		e.mu.Lock()
		e.open.add(r, now, err)
		e.mu.Unlock()
	}

	r.giveBack()
}
