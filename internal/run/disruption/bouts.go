package disruption

import (
	"slices"
	"time"
)

const (
	// leastCalm is the calm that ends a bout. It stands for three seconds, which are never cut exactly.
	leastCalm = 2500 * time.Millisecond
	// longestBlip likewise stands for two seconds. Any run has such bouts, so one counts only beside an event.
	longestBlip = 2500 * time.Millisecond
	// eventReach is how far from an event a bout may lie, and still be its doing.
	eventReach = 1500 * time.Millisecond
	// After this much calm, a bout is a relapse only if it is long for the calm before it, or never ends.
	settledAfter = 10 * time.Second
	// leastDecline is how long a bout that never ends must be, if it begins after the load had settled.
	leastDecline = 5 * time.Second
	// Blips are no noise if there are this many, and they fill this share of the stage so far.
	leastRecurring, recurringShare = 3, 0.2
)

// bout is a stretch of seconds that were not normal, with less than leastCalm between them.
type bout struct {
	from, to time.Time
	errors   bool
}

// bouts joins the trouble in some seconds, as far as it began before a time.
func (n normal) bouts(seconds []Second, beganBefore time.Time) (bouts []bout) {
	for _, s := range seconds {
		began, troubled := n.troubleIn(s)
		if !troubled || !began.Before(beganBefore) {
			continue
		}

		// A stall may reach back over several bouts.
		next := bout{from: began, to: s.To, errors: s.Errors > n.errors}
		for len(bouts) > 0 && next.from.Sub(bouts[len(bouts)-1].to) < leastCalm {
			last := bouts[len(bouts)-1]
			next.from = earlier(next.from, last.from)
			next.errors = next.errors || last.errors
			bouts = bouts[:len(bouts)-1]
		}
		bouts = append(bouts, next)
	}
	return bouts
}

func (b bout) length() time.Duration { return b.to.Sub(b.from) }

func (b bout) beside(at time.Time) bool {
	return b.from.Sub(at) < eventReach && at.Sub(b.to) < eventReach
}

// stage is the time from one start or return to the next, of any episode.
type stage struct {
	from, to time.Time
	moments  []time.Time // of the episode's events
	watched  time.Time   // where the load or the journal ends
}

// disturbedUntil returns the end of the last bout that is the stage's doing, or its start if there is none.
func (s stage) disturbedUntil(bounds normal, seconds []Second) time.Time {
	// The second that holds the next stage's start begins before it, and an event is seen late.
	ownEnds := later(s.to.Add(-eventReach), s.from.Add(eventReach))

	until := s.from
	var passedOver []bout
	for _, b := range bounds.bouts(seconds, ownEnds) {
		if !s.caused(b, until) {
			passedOver = append(passedOver, b)
			if !s.recurring(passedOver) {
				continue
			}
		}
		until = later(until, b.to)
	}

	// Trouble that is not over when the next stage begins ends only with that stage's.
	if until.After(s.from) && s.to.Sub(until) < leastCalm {
		for _, b := range bounds.bouts(seconds, never) {
			if b.from.Before(until) {
				until = later(until, b.to)
			}
		}
	}
	return until
}

func (s stage) caused(b bout, calmSince time.Time) bool {
	if b.errors || slices.ContainsFunc(s.moments, b.beside) {
		return true
	}

	for _, moment := range s.moments {
		if moment.Before(b.from) {
			calmSince = later(calmSince, moment)
		}
	}

	relapse := b.length() > longestBlip && b.from.Sub(calmSince) < max(settledAfter, 2*b.length())
	decline := b.length() >= leastDecline && s.watched.Sub(b.to) < leastCalm
	return relapse || decline
}

func (s stage) recurring(bouts []bout) bool {
	var troubled time.Duration
	for _, b := range bouts {
		troubled += b.length()
	}

	span := bouts[len(bouts)-1].to.Sub(s.from)
	return len(bouts) >= leastRecurring && troubled.Seconds() > recurringShare*span.Seconds()
}
