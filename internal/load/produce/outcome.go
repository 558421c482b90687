package produce

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/load/traffic"
)

// Outcome is how a load ended. Acknowledged, Failed, Unconfirmed and Unsent add up to the records that
// were due.
type Outcome struct {
	Counts
	Unsent    int64
	Dropped   int64         // records that were queued and never sent; they are among Unsent if they were due
	Stranded  int64         // the part of Unconfirmed that never got an answer
	Window    time.Duration // the time that the rate is taken over
	Scheduled time.Duration // the time that the schedule gave the due records; 0 if unthrottled
	Errors    []Error       // the most frequent first
	Traffic   traffic.Totals
	Stopped   error // why sending ended early, other than by the caller's context

	// Committed is set if there were transactions. It replaces what CutLatency gave, which includes those that aborted.
	Committed *Latencies
}

// Counts returns the running totals.
func (s *Sending) Counts() Counts {
	var sum Counts
	for _, t := range s.tallies {
		t.mu.Lock()
		sum = sum.Plus(t.counts)
		t.mu.Unlock()
	}

	// Sent is read last, so that it is never below the number of answers.
	for i := range s.sent {
		sum.Sent += s.sent[i].Load()
	}
	return sum
}

// CutLatency moves the samples since the last call into two histograms.
// An unthrottled record is due when it is sent, so both then get the same.
func (s *Sending) CutLatency(fromSchedule, fromSend *latency.Histogram) {
	for _, t := range s.tallies {
		t.mu.Lock()
		fromSend.Merge(&t.fromSend)
		if t.paced {
			fromSchedule.Merge(&t.fromSchedule)
		} else {
			fromSchedule.Merge(&t.fromSend)
		}
		t.fromSend.Reset()
		t.fromSchedule.Reset()
		t.mu.Unlock()
	}
}

// CutSlowest returns the longest latency from send since the last call.
func (s *Sending) CutSlowest() (slowest time.Duration) {
	for _, t := range s.tallies {
		t.mu.Lock()
		slowest = max(slowest, t.slowest)
		t.slowest = 0
		t.mu.Unlock()
	}
	return slowest
}

// closeTallies makes later answers count for nothing.
func (s *Sending) closeTallies() {
	for _, t := range s.tallies {
		t.mu.Lock()
		t.closed = true
		t.mu.Unlock()
	}
}

// outcome sums the load up.
func (s *Sending) outcome(dog *watchdog) Outcome {
	s.closeTallies()
	s.producers.tap.Hold(false)

	var o Outcome
	kinds := map[string]Error{}
	for _, t := range s.tallies {
		t.mu.Lock()
		o.Window = max(o.Window, t.lastAnswer)
		for kind, e := range t.errors {
			e.Records += kinds[kind].Records
			kinds[kind] = e
		}
		t.mu.Unlock()
	}

	o.Counts = s.Counts()
	s.producers.sent += o.Sent
	if dog.overtime.dropped {
		o.Dropped = o.waiting()
		o.Sent -= o.Dropped
	}

	// A record that still has no answer may or may not be stored.
	if waiting := o.waiting(); waiting > 0 {
		o.Unconfirmed += waiting
		o.Stranded = waiting
		e := s.producers.reasons.name(kgo.ErrRecordTimeout)
		e.Records = kinds[e.Kind].Records + waiting
		kinds[e.Kind] = e
	}

	o.Errors = slices.SortedFunc(maps.Values(kinds), func(a, b Error) int {
		return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Kind, b.Kind))
	})
	if !s.interrupted() {
		o.Stopped = context.Cause(s.running)
	}

	stoppedAt := cmp.Or(dog.stoppedAt, s.elapsed())
	due := s.due(o.Sent, stoppedAt)
	o.Unsent = due - o.Sent
	o.Scheduled = s.Load.Schedule.Due(due) - s.Load.Schedule.Due(0)

	// Time spent waiting in vain is part of the run: leaving it out would flatter the rate.
	o.Window = max(o.Window, dog.gaveUpAt)
	if s.running.Err() == nil || o.Unsent == 0 {
		// The interval after the last record belongs to the window too, or ten records at 1/s would read
		// as 1.11/s.
		o.Window = max(o.Window, o.Scheduled)
	}

	// A ceiling is not a target, so a load that stayed well below one reports no schedule.
	if s.Load.Ceiling && o.Window > o.Scheduled+o.Scheduled/20 {
		o.Scheduled = 0
	}

	if s.producers.spec.Client.Producer.TransactionDuration > 0 {
		o.Committed = &s.committed
	}

	o.Traffic = s.settledTraffic(o.Acknowledged)
	if o.Failed > 0 && s.storedUnacknowledged(o.Traffic) {
		o.Unconfirmed += o.Failed
		o.Failed = 0
	}
	return o
}

// due counts the records that should have been sent.
func (s *Sending) due(sent int64, stoppedAt time.Duration) int64 {
	timed := s.Load.timed()
	underCeiling := s.Load.Schedule.Paced() && !timed
	stoppedEarly := s.running.Err() != nil

	switch {
	case timed && s.interrupted():
		dueByThen := s.Load.Schedule.DueBefore(stoppedAt - lateGrace)
		return max(sent, min(s.limit, dueByThen))
	case underCeiling && (s.interrupted() || s.Load.Records == 0):
		return sent // A ceiling only holds records back, and makes none of them due.
	case s.limit < endless && (timed || stoppedEarly):
		return s.limit
	}
	return sent
}

// settledTraffic returns the traffic once it includes every acknowledged record, or after two seconds.
// franz-go runs its batch hooks in goroutines of their own, so they can lag behind its promises.
func (s *Sending) settledTraffic(acknowledged int64) traffic.Totals {
	deadline := time.Now().Add(2 * time.Second)
	for {
		totals := s.producers.traffic.Totals()
		if totals.Records >= acknowledged || time.Now().After(deadline) {
			return totals
		}
		time.Sleep(time.Millisecond)
	}
}

// storedUnacknowledged reports whether the brokers took batches that were not acknowledged, or still may. When a batch
// fails, franz-go fails its partition's whole queue, and without idempotence the brokers store those that were in flight.
func (s *Sending) storedUnacknowledged(acknowledged traffic.Totals) bool {
	p := s.producers
	if p.spec.Batch || p.spec.Client.Producer.Idempotent {
		return false
	}

	unanswered, lost := p.tap.Unanswered()
	for deadline := time.Now().Add(interruptDrain); unanswered > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
		unanswered, lost = p.tap.Unanswered()
	}
	return unanswered > 0 || lost || p.reasons.accepted.Load() > acknowledged.Batches
}
