package produce

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/client"
	"github.com/kperf/kperf/internal/pace"
	"github.com/kperf/kperf/internal/payload"
	"github.com/kperf/kperf/internal/verify"
)

// yieldEvery is how many records a sender hands over before it lets franz-go's goroutines run. With few cores they
// otherwise wait behind it, and a run can cost half as much CPU again.
const yieldEvery = 512

// clientEngine is a producer as an application would use one.
type clientEngine struct {
	spec    *Spec
	number  int
	cl      *kgo.Client
	source  *payload.Source
	account *verify.Account    // nil unless records are stamped
	headers []kgo.RecordHeader // the user's

	// The sender and the promises each write their part for every record, from different cores.
	_     cacheLine
	spare []*envelope
	_     cacheLine

	mu       sync.Mutex
	returned []*envelope // by promises; franz-go owns a record until its promise runs
	open     transaction
}

// envelope is a record with its times. Envelopes are reused, so a record costs no allocation.
type envelope struct {
	kgo.Record
	sending   *Sending
	due, sent time.Duration
	promise   func(*kgo.Record, error)
	scratch   []byte
}

func (e *clientEngine) send(s *Sending) {
	schedule, allTopics := s.Load.Schedule, e.spec.Layout.Topics
	var sinceOrigin time.Duration
	if e.account != nil {
		sinceOrigin = s.Start.Sub(e.spec.Ledger.Origin)
	}
	commitAt, topic := e.nextCommit(0), 0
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
		r, index := e.nextEnvelope(), schedule.Overall(s.first+i)
		r.sending, r.due, r.sent, r.scratch = s, due, now, r.scratch[:0]
		r.Topic, r.Partition, r.Timestamp = allTopics[topic].Name, 0, s.Start.Add(now)
		if topic++; topic == len(allTopics) {
			topic = 0
		}
		r.Value = e.source.Value(index, &r.scratch)
		r.Key = e.source.Key(index, &r.scratch)
		if e.account != nil {
			verify.StampOf(&r.Record).Set(e.spec.Ledger.Run, s.Load.Purpose, e.number, sinceOrigin+due)
		}
		s.sent[e.number].Add(1)
		e.cl.Produce(context.Background(), &r.Record, r.promise)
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

func (e *clientEngine) nextEnvelope() *envelope {
	if len(e.spare) == 0 {
		e.mu.Lock()
		e.spare, e.returned = e.returned, e.spare
		e.mu.Unlock()
		slices.Reverse(e.spare) // so that they are used in the order they were made, which the CPU prefetches
	}
	if len(e.spare) == 0 {
		block := make([]envelope, 256)
		for i := range slices.Backward(block) {
			r := &block[i]
			r.Headers, r.promise = e.newHeaders(), func(_ *kgo.Record, err error) { e.answer(r, err) }
			e.spare = append(e.spare, r)
		}
	}
	r := e.spare[len(e.spare)-1]
	e.spare = e.spare[:len(e.spare)-1]
	return r
}

func (e *clientEngine) newHeaders() []kgo.RecordHeader {
	if e.account == nil {
		return e.headers
	}
	return slices.Concat([]kgo.RecordHeader{{Key: verify.HeaderKey, Value: new(verify.Stamp)[:]}}, e.headers)
}

func (e *clientEngine) answer(r *envelope, err error) {
	s, size := r.sending, int64(len(r.Key)+len(r.Value))
	if err != nil {
		s.tally(e.number).fail(1, err, false, s.elapsed())
	} else {
		s.tally(e.number).acknowledge(1, size, int64(len(r.Key)), r.due, r.sent, s.elapsed())
		if e.account != nil {
			if e.spec.Client.Producer.Acks == client.AcksNone {
				r.Offset = -1 // franz-go makes one up
			}
			e.account.Acknowledge(e.spec.Layout.Slot(r.Topic, r.Partition), verify.StampOf(&r.Record), r.Offset)
		}
	}
	e.mu.Lock()
	e.open.add(size, int64(len(r.Key)), err)
	e.returned = append(e.returned, r)
	e.mu.Unlock()
}
