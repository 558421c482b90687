package perf

import (
	"cmp"
	"math"
	"slices"
)

// sameMoment is how far apart two observers may see one thing happen, in seconds.
const sameMoment = 2.0

// addChanges takes in the events and disruptions of a part that began so many seconds after the whole.
// What an earlier part has seen already is not listed again.
func (r *Result) addChanges(part *Result, offset float64) {
	var events []Event
	for _, event := range part.Events {
		event.At += offset
		if !slices.ContainsFunc(r.Events, event.sameAs) {
			events = append(events, event)
		}
	}
	r.Events = append(r.Events, events...)
	slices.SortStableFunc(r.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })

	unmatched := r.Disruptions
	r.Disruptions = nil
	for _, d := range part.Disruptions {
		d.shift(offset)
		if same := slices.IndexFunc(unmatched, d.sameAs); same >= 0 {
			d = unmatched[same].plus(d)
			unmatched = slices.Delete(unmatched, same, same+1)
		}
		r.Disruptions = append(r.Disruptions, d)
	}
	r.Disruptions = append(r.Disruptions, unmatched...)
	slices.SortStableFunc(r.Disruptions, func(a, b Disruption) int { return cmp.Compare(a.At, b.At) })
}

func (e Event) sameAs(other Event) bool {
	sameBroker := e.Broker == nil && other.Broker == nil || e.Broker != nil && other.Broker != nil && *e.Broker == *other.Broker
	return e.Kind == other.Kind && sameBroker && math.Abs(e.At-other.At) <= sameMoment
}

func (d Disruption) sameAs(other Disruption) bool { return math.Abs(d.At-other.At) <= sameMoment }

func (d *Disruption) shift(seconds float64) {
	d.At += seconds
	for _, phase := range []*Phase{&d.Before, &d.During, &d.After} {
		if phase.Seconds > 0 {
			phase.At += seconds
		}
	}
}

// plus returns one disruption as two loads met it together. Of the times the worse stands.
func (d Disruption) plus(other Disruption) Disruption {
	d.Planned = d.Planned || other.Planned
	d.RecoverySeconds = longerOrNever(d.RecoverySeconds, other.RecoverySeconds)
	d.Unrecovered = cmp.Or(d.Unrecovered, other.Unrecovered)
	d.ResyncSeconds = longerOrNever(d.ResyncSeconds, other.ResyncSeconds)
	d.WriteGapSeconds = cmp.Or(longerOrNever(d.WriteGapSeconds, other.WriteGapSeconds), d.WriteGapSeconds, other.WriteGapSeconds)

	d.Before = d.Before.plus(other.Before)
	d.During = d.During.plus(other.During)
	if d.After.Seconds > 0 && other.After.Seconds > 0 {
		d.After = d.After.plus(other.After)
	} else {
		d.After = Phase{} // The rate of one load would pass for that of both.
	}
	return d
}

func longerOrNever(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(max(*a, *b))
}

// plus adds up rates and counts. Percentiles cannot be added, so the worse one stands.
func (p Phase) plus(other Phase) Phase {
	if other.Seconds > p.Seconds {
		p.At, p.Seconds = other.At, other.Seconds
	}

	p.RecordsPerSec += other.RecordsPerSec
	p.BytesPerSec += other.BytesPerSec
	p.MaxLag += other.MaxLag
	p.Errors += other.Errors
	p.Refusals += other.Refusals

	p.P99 = max(p.P99, other.P99)
	p.EndToEndP99 = max(p.EndToEndP99, other.EndToEndP99)
	return p
}
