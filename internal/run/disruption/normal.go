package disruption

import (
	"slices"
	"time"
)

// A second is normal within these margins of the seconds before the episode. They are wide, because one second's p99 is noisy.
const (
	marginFactor   = 2
	latencyMargin  = 25 * time.Millisecond
	lagMargin      = 0.25 // seconds of records
	leastStall     = 500 * time.Millisecond
	leastRateShare = 0.75
)

// normal is the bounds of a second in which nothing is wrong.
type normal struct {
	p99, endToEndP99 time.Duration
	writeGap         time.Duration
	lag, errors      int64
	recordsPerSec    float64 // the usual
	load             Load
}

// normalOf goes by quartiles, so that a blip in the seconds before does not widen the bounds.
func normalOf(before []Second, load Load) normal {
	latencyBound := func(figure func(Second) time.Duration) time.Duration {
		usual := quartile(before, upper, figure)
		return max(marginFactor*usual, usual+latencyMargin)
	}
	rate := func(s Second) float64 { return float64(s.Records) / s.length().Seconds() }
	usualLag := quartile(before, upper, func(s Second) int64 { return s.Lag })

	return normal{
		p99:           latencyBound(func(s Second) time.Duration { return s.P99 }),
		endToEndP99:   latencyBound(func(s Second) time.Duration { return s.EndToEndP99 }),
		writeGap:      max(leastStall, marginFactor*quartile(before, upper, func(s Second) time.Duration { return s.WriteGap })),
		lag:           marginFactor*usualLag + int64(lagMargin*quartile(before, upper, rate)) + load.NeverRead + 1,
		errors:        marginFactor * quartile(before, upper, func(s Second) int64 { return s.Errors }),
		recordsPerSec: quartile(before, lower, rate),
		load:          load,
	}
}

// The quartiles, in quarters.
const lower, upper = 1, 3

func quartile[T time.Duration | int64 | float64](seconds []Second, quarters int, figure func(Second) T) T {
	values := make([]T, len(seconds))
	for i, s := range seconds {
		values[i] = figure(s)
	}
	slices.Sort(values)
	return values[len(values)*quarters/4]
}

// troubleIn returns when the trouble that a second shows began. A wait shows only as it ends, so it reaches back.
func (n normal) troubleIn(s Second) (began time.Time, found bool) {
	began = s.From
	found = n.slowed(s) || n.offline(s) || s.Lag > n.lag || s.Errors > n.errors

	for _, wait := range []struct{ took, bound time.Duration }{{s.WriteGap, n.writeGap}, {s.P99, n.p99}, {s.EndToEndP99, n.endToEndP99}} {
		if wait.took > wait.bound {
			began = earlier(began, s.To.Add(-wait.took))
			found = true
		}
	}
	return began, found
}

// offline counts however well the load fared, because clients hide it: they turn to other partitions, or to what they
// have fetched.
func (n normal) offline(s Second) bool {
	return slices.ContainsFunc(n.load.Offline, func(span Span) bool { return s.To.After(span.From) && s.From.Before(span.To) })
}

// slowed looks at the rate. Under a schedule a shortfall shows as latency, unless next to nothing gets through.
func (n normal) slowed(s Second) bool {
	if !isWhole(s) || s.To.After(n.load.To) {
		return false
	}

	usual := n.recordsPerSec * s.length().Seconds()
	if n.load.Due == nil {
		return float64(s.Records) < leastRateShare*usual
	}
	return s.Records < min(int64(usual), n.load.Due(s.From, s.To))/2
}

// isWhole reports whether a second is long enough to have a rate of its own.
func isWhole(s Second) bool { return s.length() >= 800*time.Millisecond }

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
