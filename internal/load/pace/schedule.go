// Package pace says when each record is due, and sleeps until then.
//
// A [Schedule] is arithmetic and holds no clock, so rounding never adds up and a stalled sender cannot move
// it. That makes the load open-loop: latency that counts from a record's due time includes the stall, and is
// free of coordinated omission.
//
// A schedule's rate is constant, or follows a linear ramp and then stays. Several senders can share one
// schedule. Each is then a part, and the parts take the records in turn.
package pace

import (
	"math"
	"time"
)

// never is later than any run, and leaves room to add to it.
const never = time.Duration(1 << 62)

// Schedule maps a record's index to its due time. The zero value is unthrottled.
type Schedule struct {
	From, To    float64       // records a second at the start, and from the end of Ramp on
	Ramp        time.Duration // 0 for a constant rate
	Part, Parts int64         // this sender has every Parts-th record, from Part on; 0 parts is all
}

// Paced reports whether there is a target rate.
func (s Schedule) Paced() bool { return s.From > 0 }

// Peak returns the highest rate of this sender, or 0 if it is unthrottled.
func (s Schedule) Peak() float64 { return max(s.From, s.To) / float64(max(s.Parts, 1)) }

// Overall converts this sender's index of a record to its index among all parts.
func (s Schedule) Overall(index int64) int64 { return index*max(s.Parts, 1) + s.Part }

// Due returns how long after the start a record is due.
func (s Schedule) Due(index int64) time.Duration {
	if !s.Paced() {
		return 0
	}

	// n is the record's index among all parts, as in Overall, but in floating point so that it cannot overflow.
	n := float64(index)*float64(max(s.Parts, 1)) + float64(s.Part)
	seconds := n / s.From

	if ramp := s.Ramp.Seconds(); ramp > 0 {
		inRamp := (s.From + s.To) / 2 * ramp // records that are due during the ramp
		if n > inRamp {
			seconds = ramp + (n-inRamp)/s.To
		} else {
			// This is the root of From·t + slope·t²/2 = n, in the form that is stable for a slope near 0.
			slope := (s.To - s.From) / ramp
			discriminant := max(0, s.From*s.From+2*slope*n)
			seconds = 2 * n / (s.From + math.Sqrt(discriminant))
		}
	}

	nanoseconds := math.Round(seconds * 1e9)
	return time.Duration(min(nanoseconds, float64(never)))
}

// DueBefore counts the records of a paced schedule that are due before the given time.
// It is a binary search over Due, so the two always agree.
func (s Schedule) DueBefore(elapsed time.Duration) int64 {
	low, high := int64(0), int64(1<<62)
	for low < high {
		middle := low + (high-low)/2
		if s.Due(middle) < elapsed {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// Share returns how many of total records fall to one of parts senders. The shares add up to the total.
func Share(total, part, parts int64) int64 {
	share := total / parts
	if part < total%parts {
		share++
	}
	return share
}
