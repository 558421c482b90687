package disruption

import (
	"slices"
	"time"

	"github.com/kperf/kperf/internal/load/latency"
)

const (
	// phaseLength bounds the phases before and after.
	phaseLength = 30 * time.Second
	// noticeDelay is how long a change may have lasted when it is first seen.
	noticeDelay = time.Second
	// hair allows for a fault at a whole second, which comes just before or after that second is cut.
	hair = 50 * time.Millisecond
	// With fewer seconds than this in the measurement before an episode, those of the warm-up count as well.
	leastMeasured = 3
)

// Why a recovery was not seen.
const (
	noNormal      = "the load had not run long enough before it to show what is normal"
	alreadyBehind = "the load was short of its rate before it, so there was no normal to return to"
	endedTooSoon  = "the load ended too soon after it to tell"
	neverNormal   = "latency, lag or rate was still not back to normal when the load ended"
	stillOffline  = "a partition still had no replica that was up when the load ended"
	notFollowed   = "the load was not seen to recover in the time for which kperf follows a disruption"
)

// Load is one workload, as far as it bears on recovery.
type Load struct {
	Seconds   []Second
	From, To  time.Time                      // of the measured load, without the wait for its last records
	Due       func(from, to time.Time) int64 // counts the records that must be acknowledged between two times; nil without a schedule
	Offline   []Span                         // in which one of its partitions had no replica that was up
	NeverRead int64                          // records that stay in the lag for ever, such as lost ones
}

// Disruption is what an episode did to one workload.
type Disruption struct {
	*Episode

	Recovery    *time.Duration // nil if it was not seen
	Unrecovered string         // then why not
	Resync      *time.Duration // nil if some replica never came back
	WriteGap    time.Duration

	Before, During, After Phase
}

// Phase is some seconds taken together.
type Phase struct {
	From             time.Time
	Length           time.Duration
	Records, Bytes   int64
	P99, EndToEndP99 time.Duration
	MaxLag           int64
	Errors, Refusals int64
	writeGap         time.Duration
}

// Analyze returns one disruption for each of the episodes, which must be in order.
func Analyze(episodes []*Episode, load Load) (disruptions []Disruption) {
	var before []Second
	var settled time.Time // when the episodes so far were over

	var onsets []time.Time // of all stages
	for _, episode := range episodes {
		onsets = append(onsets, episode.onset())
		onsets = append(onsets, episode.stages[1:]...)
	}
	slices.SortFunc(onsets, time.Time.Compare)

	for _, episode := range episodes {
		// An episode that follows another closely is held to the same normal. Otherwise a roll could get worse at each
		// turn, and recover from every one.
		if len(before) == 0 || episode.onset().Sub(settled) >= phaseLength {
			before = load.before(episode.onset())
		}

		d := Disruption{Episode: episode, Resync: episode.resync(), Before: phaseOf(before)}
		over := d.findRecovery(before, load, onsets)
		d.describePhases(load, over, nextEpisode(episodes, episode))

		settled = later(settled, over)
		disruptions = append(disruptions, d)
	}
	return disruptions
}

// never is later than any run.
var never = time.Unix(1<<40, 0)

// firstAfter takes times that are in order.
func firstAfter(times []time.Time, at time.Time) time.Time {
	if i := slices.IndexFunc(times, at.Before); i >= 0 {
		return times[i]
	}
	return never
}

func nextEpisode(episodes []*Episode, episode *Episode) time.Time {
	if next := slices.Index(episodes, episode) + 1; next < len(episodes) {
		return episodes[next].onset()
	}
	return never
}

// onset is the earliest that the episode may have begun.
func (e *Episode) onset() time.Time {
	if e.step == nil {
		return e.At().Add(-noticeDelay)
	}
	return e.At()
}

// before returns the whole seconds that show what was normal until a time.
func (l Load) before(at time.Time) []Second {
	seconds := slices.Clone(between(l.Seconds, at.Add(-phaseLength), at))
	seconds = slices.DeleteFunc(seconds, func(s Second) bool { return !isWhole(s) || s.To.Sub(at) > hair })

	if measured := between(seconds, l.From, at); len(measured) >= leastMeasured {
		return measured
	}
	return seconds
}

// fellShort reports whether a phase was well below its schedule. Its latency then only measures a growing queue.
func (l Load) fellShort(p Phase) bool {
	const leastShare, fewRecords = 0.8, 20
	return l.Due != nil && float64(p.Records+p.Errors+fewRecords) < leastShare*float64(l.Due(p.From, p.From.Add(p.Length)))
}

// findRecovery takes the longest recovery of any stage. It returns when the episode was over for the load.
func (d *Disruption) findRecovery(before []Second, load Load, onsets []time.Time) (over time.Time) {
	// What shows no recovery lasts for all the seconds that there are.
	unrecovered := func(reason string) time.Time {
		d.Unrecovered = reason
		if len(load.Seconds) == 0 {
			return load.To
		}
		return load.Seconds[len(load.Seconds)-1].To
	}
	if len(before) == 0 {
		return unrecovered(noNormal)
	}
	if load.fellShort(d.Before) {
		return unrecovered(alreadyBehind)
	}

	bounds := normalOf(before, load)
	var longest time.Duration

	for i, began := range d.stages {
		if i > 0 && load.To.Sub(began) < leastCalm {
			break // The load had recovered, and this return came as it ended.
		}

		onset := d.onset()
		if i > 0 {
			onset = began.Add(-eventReach)
		}

		seconds := unbrokenFrom(load.Seconds, onset)
		if len(seconds) == 0 {
			return unrecovered(notFollowed)
		}

		s := stage{from: began, to: firstAfter(onsets, began), moments: d.moments(), watched: earlier(load.To, seconds[len(seconds)-1].To)}
		calmSince := s.disturbedUntil(bounds, seconds)
		if s.watched.Sub(calmSince) < leastCalm {
			return unrecovered(whyUnrecovered(s, calmSince, load))
		}

		longest = max(longest, calmSince.Sub(began))
		over = later(over, calmSince)
	}

	d.Recovery = &longest
	return over
}

func whyUnrecovered(s stage, calmSince time.Time, load Load) string {
	switch {
	case len(load.Offline) > 0 && load.Offline[len(load.Offline)-1].To.After(load.To):
		return stillOffline
	case load.To.Sub(s.watched) > leastCalm:
		return notFollowed
	case load.To.Sub(calmSince) > time.Second/2, !calmSince.After(s.from):
		return endedTooSoon
	}
	return neverNormal
}

// describePhases counts in the phase during every second that the disruption touched, and at least one.
func (d *Disruption) describePhases(load Load, over, next time.Time) {
	const toMiddle = time.Second / 2 // Seconds are picked by their middles.

	from := d.onset().Add(hair - toMiddle)
	to := later(over, d.At().Add(time.Second))
	d.During = phaseOf(between(load.Seconds, from, to))
	d.WriteGap = d.During.writeGap

	if d.Recovery != nil {
		until := earlier(to.Add(phaseLength), earlier(next.Add(-toMiddle), load.To))
		d.After = phaseOf(between(load.Seconds, to, until))
	}
}

func phaseOf(seconds []Second) (p Phase) {
	if len(seconds) == 0 {
		return p
	}

	var fromSchedule, untilRead latency.Histogram
	for _, s := range seconds {
		p.Length += s.length()
		p.Records += s.Records
		p.Bytes += s.Bytes
		p.Errors += s.Errors
		p.Refusals += s.Refusals
		p.MaxLag = max(p.MaxLag, s.Lag)
		p.writeGap = max(p.writeGap, s.WriteGap)

		s.Latency.AddTo(&fromSchedule)
		s.UntilRead.AddTo(&untilRead)
	}

	p.From = seconds[0].From
	p.P99 = fromSchedule.Percentile(99)
	p.EndToEndP99 = untilRead.Percentile(99)
	return p
}
