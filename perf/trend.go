package perf

import (
	"slices"

	"github.com/kperf/kperf/internal/units"
)

// sample is a value at a time in seconds.
type sample struct{ at, value float64 }

// trend compares the first third of a series with its last, by their medians, so that a spike does not count.
type trend struct {
	from, rise, seconds float64
	// steady means that it rose all the way, and by more than its noise. A single step up is not steady.
	steady bool
}

func (t trend) perSecond() float64 { return units.Ratio(t.rise, t.seconds) }

func trendOf(series []sample) trend {
	const (
		leastSamples = 3
		leastPart    = 0.125 // of the rise, that each half must have
	)
	if len(series) < leastSamples {
		return trend{}
	}

	third := (len(series) + 2) / 3
	margin := (len(series) - third) / 2
	firstAt, first := split(series[:third])
	_, middle := split(series[margin : len(series)-margin])
	lastAt, last := split(series[len(series)-third:])

	from := units.Median(first)
	t := trend{from: from, rise: units.Median(last) - from, seconds: units.Median(lastAt) - units.Median(firstAt)}

	early := units.Median(middle) - from
	throughout := min(early, t.rise-early) >= leastPart*t.rise
	trim := third / 4
	t.steady = throughout && first[third-1-trim] < last[trim]
	return t
}

// split returns the times and the values, each sorted.
func split(series []sample) (times, values []float64) {
	for _, s := range series {
		times = append(times, s.at)
		values = append(values, s.value)
	}

	slices.Sort(values)
	return times, values
}
