package run

import (
	"slices"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafka/vitals"
)

// copyingOf follows one partition through the sizes that its leader and its follower give, a second apart.
func copyingOf(sizes ...[2]int64) *copying {
	c := newCopying([]topics.Partition{{Topic: "t"}}, []vitals.Replicas{{1, 2}})
	for i, pair := range sizes {
		c.note(time.Unix(int64(i), 0), map[int32]vitals.Sizes{1: {"t": {0: pair[0]}}, 2: {"t": {0: pair[1]}}})
	}
	return c
}

func TestFollowerLagIsADifferenceOfGrowth(t *testing.T) {
	for name, c := range map[string]struct {
		sizes [][2]int64
		want  []int64
	}{
		"keeping up":             {[][2]int64{{0, 0}, {100, 100}, {200, 200}}, []int64{0, 0, 0}},
		"falling behind":         {[][2]int64{{0, 0}, {100, 60}, {200, 120}}, []int64{0, 40, 80}},
		"unlike from the start":  {[][2]int64{{9000, 500}, {9100, 600}}, []int64{0, 0}},
		"each deletes in turn":   {[][2]int64{{5000, 5000}, {5100, 1100}, {1200, 1200}, {1300, 1300}}, []int64{0, 0, 0, 0}},
		"both delete, one lags":  {[][2]int64{{5000, 5000}, {1100, 1060}}, []int64{0, 40}},
		"the leader has changed": {[][2]int64{{0, 0}, {60, 100}}, []int64{0, 40}},
	} {
		var got []int64
		for _, reading := range copyingOf(c.sizes...).readings {
			got = append(got, reading.Lag)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got the lags %v, want %v", name, got, c.want)
		}
	}
}

func TestReadingsOfALongRunAreBoundedAndSpread(t *testing.T) {
	const seconds = 10_000
	readings := copyingOf(make([][2]int64, seconds)...).readings

	middle := readings[len(readings)/2].At.Unix()
	if len(readings) > mostReadings || middle < 0.45*seconds || middle > 0.55*seconds {
		t.Errorf("got %d readings with the middle one at %d s, want at most %d, spread evenly", len(readings), middle, mostReadings)
	}
}

func TestOnlyAnUnusualSilenceInTheMeasurementIsAnOutage(t *testing.T) {
	from := time.Unix(100, 0)
	at := func(second, seconds int) silence {
		return silence{from: from.Add(time.Duration(second) * time.Second), length: time.Duration(seconds) * time.Second}
	}

	for name, c := range map[string]struct {
		pinger *pinger
		want   time.Duration
	}{
		"none":             {&pinger{}, 0},
		"in the middle":    {&pinger{outages: []silence{at(2, 3)}}, 3 * time.Second},
		"in the warm-up":   {&pinger{outages: []silence{at(-5, 3)}}, 0},
		"until the end":    {&pinger{silent: at(8, 30)}, 2 * time.Second},
		"under heavy load": {&pinger{outages: []silence{at(2, 3)}, latest: slices.Repeat([]time.Duration{time.Second}, 9)}, 0},
	} {
		if got := c.pinger.describe(from, from.Add(10*time.Second)).Down; got != c.want {
			t.Errorf("%s: got %v down, want %v", name, got, c.want)
		}
	}
}
