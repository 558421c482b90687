package produce

import (
	"fmt"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/traffic"
	"github.com/kperf/kperf/internal/units"
)

const (
	// announceAfter is how long after its duration a load says what it is waiting for.
	announceAfter = 3 * time.Second

	// settling is how long answers and throttles from before a stall may still be heard of.
	settling = time.Second

	// drainPatience is how long the brokers get to work off the producers' queue, before the rest is dropped.
	drainPatience = 5 * time.Second
)

// overtime follows a load that is still waiting for answers after its duration. Under a quota, a full buffer.memory can
// take minutes to drain.
//
// franz-go cannot give up the records that it has not sent while it has others in flight. So overtime has the tap hold
// back all further requests, and aborts the clients once the earlier ones are answered. What is left was never sent.
type overtime struct {
	acknowledged int64         // at the last check within the duration
	drainingFrom time.Duration // since when the brokers have been working off the queue; 0 while they are silent
	announced    bool
	holding      bool
	dropped      bool
}

func (o *overtime) check(s *Sending) {
	counts := s.Counts()
	now := s.elapsed()
	if now < s.cutoff {
		o.acknowledged = counts.Acknowledged
		return
	}
	if counts.waiting() == 0 || s.running.Err() != nil {
		return
	}

	// A stall is waited out, because dropping the records that it delayed would hide their latency.
	totals := s.producers.traffic.Totals()
	throttled := slices.ContainsFunc(totals.Brokers, func(b traffic.Broker) bool { return time.Since(b.ThrottledUntil) < settling })
	working := throttled || counts.Acknowledged > o.acknowledged
	if o.drainingFrom == 0 && working && now > s.cutoff+settling {
		o.drainingFrom = now
	}
	if o.drainingFrom == 0 {
		o.acknowledged = counts.Acknowledged
	}

	if !o.announced && now > s.cutoff+announceAfter {
		o.announced = true
		o.announce(s, counts.waiting(), throttled)
	}
	if o.drainingFrom > 0 && now > o.drainingFrom+drainPatience {
		o.drop(s, counts, totals)
	}
}

func (o *overtime) announce(s *Sending, waiting int64, throttled bool) {
	spec := &s.producers.spec
	if spec.Notify == nil {
		return
	}

	cause := "the brokers do not answer"
	switch standing := s.producers.reasons.standing(); {
	case standing != nil:
		cause = standing.Error()
	case throttled:
		cause = "a quota throttles the producers"
	case o.drainingFrom > 0:
		cause = "the brokers take records more slowly than the producers queued them"
	}

	plan := "Waiting for at most " + units.DurationText(spec.Client.Producer.DeliveryTimeout) + " (delivery.timeout.ms)."
	if o.drainingFrom > 0 && s.producers.canDrop() {
		plan = "In a few seconds kperf drops those that it has not sent, and waits only for the requests in flight."
	}
	spec.Notify(fmt.Sprintf("The duration is over, with %s still unanswered, because %s. %s",
		units.Plural(waiting, "record"), cause, plan))
}

// canDrop reports whether the records in the queue are known never to have been sent. After an error or a lost answer,
// one of them may have been.
func (p *Producers) canDrop() bool {
	settings := &p.spec.Client.Producer
	_, lost := p.tap.Unanswered()
	certain := !lost && p.reasons.refused.Load() == 0
	return certain && settings.Acks != client.AcksNone && settings.TransactionDuration == 0
}

// drop takes the next step towards ending the load without its queue.
func (o *overtime) drop(s *Sending, counts Counts, totals traffic.Totals) {
	p := s.producers
	if !p.canDrop() {
		p.tap.Hold(false)
		return
	}

	if !o.holding {
		o.holding = true
		p.tap.Hold(true)
		return
	}

	// franz-go tells of an answer some time after the tap has heard it.
	unanswered, _ := p.tap.Unanswered()
	allCounted := totals.Batches == p.reasons.accepted.Load() && totals.Records == counts.Acknowledged
	if unanswered == 0 && allCounted && p.canDrop() {
		o.dropped = true
		s.closeTallies()
		p.abort()
	}
}
