package produce

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/load/verify"
)

// yieldEvery is how many records a sender hands over before it lets franz-go's goroutines run. With few cores they
// otherwise wait behind it, and a run costs about a tenth more CPU.
const yieldEvery = 512

// clientEngine is a producer as an application would use one.
type clientEngine struct {
	spec    *Spec
	number  int
	cl      *kgo.Client
	source  *payload.Source
	account *verify.Account    // nil unless records are stamped
	headers []kgo.RecordHeader // the user's

	mu   sync.Mutex
	open transaction

	_         cacheLine // the sender writes the rest for every record, while promises read the above from another core
	envelopes envelopes
}

func (e *clientEngine) send(s *Sending) {
	schedule, allTopics := s.Load.Schedule, e.spec.Layout.Topics
	var sinceOrigin time.Duration
	if e.account != nil {
		sinceOrigin = s.Start.Sub(e.spec.Ledger.Origin)
	}
	commitAt, topic := e.nextCommit(0), 0
	var timestamp time.Time // Kafka keeps milliseconds, so one serves many records
	var timestampEnds time.Duration
	tally := s.tally(e.number)
	promise := func(r *kgo.Record, err error) { e.answer(s, tally, envelopeOf(r), err) }
	for i, count := int64(e.number), int64(0); i < s.limit; i, count = i+int64(e.spec.Producers), count+1 {
		now := s.elapsed()
		due := s.dueAt(i, now)
		if max(now, due) >= commitAt {
			pace.SleepUntil(s.running, s.Start.Add(commitAt))
			e.commit(s)
			now = s.elapsed()
			commitAt = e.nextCommit(max(now, due))
		}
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
		r, index := e.envelopes.take(), schedule.Overall(s.first+i)
		r.due, r.sent = due, now
		r.Topic, r.Partition, r.Timestamp = allTopics[topic].Name, 0, timestamp
		if topic++; topic == len(allTopics) {
			topic = 0
		}
		r.Value, r.Key = e.source.Value(index, r.Value), e.source.Key(index, r.Key)
		if e.account != nil {
			verify.StampOf(&r.Record).Set(e.spec.Ledger.Run, s.Load.Purpose, e.number, sinceOrigin+due)
		}
		s.sent[e.number].Add(1)
		e.cl.Produce(context.Background(), &r.Record, promise)
		if count%yieldEvery == 0 {
			runtime.Gosched()
		}
		if s.Load.AfterEach != nil && !s.Load.AfterEach(s.running) {
			s.stop(errors.New("a record was not read in time"))
			break
		}
	}
	e.commit(s)
}

func (e *clientEngine) newHeaders() []kgo.RecordHeader {
	if e.account == nil {
		return e.headers
	}
	return slices.Concat([]kgo.RecordHeader{{Key: verify.HeaderKey, Value: new(verify.Stamp)[:]}}, e.headers)
}

func (e *clientEngine) answer(s *Sending, tally *tally, r *envelope, err error) {
	size := int64(len(r.Key) + len(r.Value))
	if err != nil {
		tally.fail(1, err, false, s.elapsed())
	} else {
		tally.acknowledge(1, size, int64(len(r.Key)), r.due, r.sent, s.elapsed())
		if e.account != nil {
			if e.spec.Client.Producer.Acks == client.AcksNone {
				r.Offset = -1 // franz-go makes one up
			}
			e.account.Acknowledge(e.spec.Layout.Slot(r.Topic, r.Partition), verify.StampOf(&r.Record), r.Offset)
		}
	}
	if e.transactional() {
		e.mu.Lock()
		e.open.add(size, int64(len(r.Key)), err)
		e.mu.Unlock()
	}
	r.giveBack()
}
