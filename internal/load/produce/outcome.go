package produce

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/load/traffic"
)

// Outcome is how a load ended. Acknowledged, Failed, Unconfirmed and Unsent add up to the records that were due.
type Outcome struct {
	Counts
	Unsent    int64
	Window    time.Duration // that the rate is taken over
	Scheduled time.Duration // that the schedule gave the due records; 0 if unthrottled
	Errors    []Error
	Traffic   traffic.Totals
	Stopped   error // why sending ended early, other than by the caller's context
}

// Counts returns the running totals.
func (s *Sending) Counts() Counts {
	var sum Counts
	for _, t := range s.tallies {
		t.mu.Lock()
		sum = sum.Plus(t.counts)
		t.mu.Unlock()
	}
	for i := range s.sent { // read last, so that it is never below the answers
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
		slowest, t.slowest = max(slowest, t.slowest), 0
		t.mu.Unlock()
	}
	return slowest
}

func (s *Sending) outcome(dog *watchdog) Outcome {
	var o Outcome
	kinds := map[string]Error{}
	for _, t := range s.tallies {
		t.mu.Lock()
		t.closed = true
		o.Window = max(o.Window, t.lastAnswer)
		for kind, e := range t.errors {
			kinds[kind] = Error{kind, e.Message, e.Records + kinds[kind].Records}
		}
		t.mu.Unlock()
	}
	o.Counts = s.Counts()
	if waiting := o.waiting(); waiting > 0 {
		o.Unconfirmed += waiting
		kinds[noAnswer.Kind] = Error{noAnswer.Kind, noAnswer.Message, waiting + kinds[noAnswer.Kind].Records}
	}
	o.Errors = slices.SortedFunc(maps.Values(kinds), func(a, b Error) int {
		return cmp.Or(cmp.Compare(b.Records, a.Records), cmp.Compare(a.Kind, b.Kind))
	})
	if !s.interrupted() {
		o.Stopped = context.Cause(s.running)
	}
	// Time spent waiting in vain is part of the run: leaving it out would flatter the rate.
	o.Window = max(o.Window, dog.gaveUpAt)

	due := s.due(o.Sent, cmp.Or(dog.stoppedAt, s.elapsed()))
	o.Unsent = due - o.Sent
	o.Scheduled = s.Load.Schedule.Due(due) - s.Load.Schedule.Due(0)
	if s.running.Err() == nil || o.Unsent == 0 {
		// The last record's slot belongs to the window too, or ten records at 1/s would read as 1.11/s.
		o.Window = max(o.Window, o.Scheduled)
	}
	if s.Load.Ceiling && o.Window > o.Scheduled+o.Scheduled/20 { // a ceiling that was not reached is no target
		o.Scheduled = 0
	}
	o.Traffic = s.settledTraffic(o.Acknowledged)
	s.producers.sent += o.Sent
	return o
}

// due counts the records that should have been sent.
func (s *Sending) due(sent int64, stoppedAt time.Duration) int64 {
	paced, early := s.Load.timed(), s.running.Err() != nil
	switch {
	case paced && s.interrupted():
		return max(sent, min(s.limit, s.Load.Schedule.DueBefore(stoppedAt-lateGrace)))
	case s.Load.Schedule.Paced() && !paced && (s.interrupted() || s.Load.Records == 0):
		return sent // a ceiling only holds records back
	case s.limit < endless && (paced || early):
		return s.limit
	}
	return sent
}

// settledTraffic waits for franz-go's batch hooks, which run detached and can lag its promises.
func (s *Sending) settledTraffic(acknowledged int64) traffic.Totals {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(time.Millisecond) {
		if totals := s.producers.traffic.Totals(); totals.Records >= acknowledged || time.Now().After(deadline) {
			return totals
		}
	}
}
