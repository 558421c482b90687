package disruption

import (
	"slices"
	"time"

	"github.com/kperf/kperf/internal/load/latency"
)

const (
	// followFor is how long after the latest event a journal goes on keeping seconds.
	followFor = 15 * time.Minute
	// recentSeconds covers the time before an event, and the time that it takes to notice one.
	recentSeconds = 45
	// mostSeconds bounds a journal, however long the run is.
	mostSeconds = 2 * 60 * 60
)

// Second is what a workload did in about one second.
type Second struct {
	From, To       time.Time
	Records, Bytes int64 // of the producers if there are any, and otherwise of the consumers

	P99, EndToEndP99   time.Duration
	Latency, UntilRead latency.Sketch
	Lag                int64

	Errors, Refusals int64
	WriteGap         time.Duration // the longest that ended in this second
}

func (s Second) length() time.Duration { return s.To.Sub(s.From) }

func (s Second) middle() time.Time { return s.From.Add(s.length() / 2) }

// Journal keeps a workload's latest seconds, and those around events. The zero value is empty.
type Journal struct {
	kept, recent []Second
	keepUntil    time.Time
}

// Add appends the next second.
func (j *Journal) Add(s Second) {
	j.recent = append(j.recent, s)
	if len(j.recent) <= recentSeconds {
		return
	}

	if oldest := j.recent[0]; oldest.From.Before(j.keepUntil) && len(j.kept) < mostSeconds {
		j.kept = append(j.kept, oldest)
	}
	j.recent = slices.Delete(j.recent, 0, 1)
}

// AddErrors counts some more against the latest second.
func (j *Journal) AddErrors(records int64) {
	if len(j.recent) > 0 {
		j.recent[len(j.recent)-1].Errors += records
	}
}

// Mark tells the journal of an event, so that it keeps the latest seconds and those to come.
func (j *Journal) Mark(now time.Time) { j.keepUntil = now.Add(followFor) }

// Seconds returns what it has, in order. There are holes where nothing had happened for a long time.
func (j *Journal) Seconds() []Second { return slices.Concat(j.kept, j.recent) }

// between returns the seconds that lie mostly between two times.
func between(seconds []Second, from, to time.Time) []Second {
	byMiddle := func(s Second, at time.Time) int { return s.middle().Compare(at) }
	first, _ := slices.BinarySearchFunc(seconds, from, byMiddle)
	end, _ := slices.BinarySearchFunc(seconds, to, byMiddle)
	return seconds[first:max(first, end)]
}

// unbrokenFrom returns the seconds from the one that holds a time up to the next hole. It returns none if the time is in a hole.
func unbrokenFrom(seconds []Second, at time.Time) []Second {
	first, _ := slices.BinarySearchFunc(seconds, at, func(s Second, at time.Time) int { return s.To.Compare(at) })
	if first == len(seconds) || seconds[first].From.Sub(at) > eventReach {
		return nil
	}

	end := first + 1
	for end < len(seconds) && seconds[end].From.Equal(seconds[end-1].To) {
		end++
	}
	return seconds[first:end]
}
