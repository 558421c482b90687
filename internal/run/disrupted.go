package run

import (
	"slices"
	"time"

	"github.com/kperf/kperf/internal/run/disruption"
)

// describeDisruptions keeps to the time in which the workload ran.
func (w *workload) describeDisruptions(events []disruption.Event, episodes []*disruption.Episode) {
	from, to := w.recorder.window()
	elsewhen := func(at time.Time) bool { return at.After(to.at) || w.StartAfter > 0 && at.Before(from.at) }

	load := w.disruptedLoad(from.at)
	load.Offline = disruption.Offline(w.placement, events)

	events = slices.DeleteFunc(slices.Clone(events), func(e disruption.Event) bool {
		return elsewhen(e.At) || e.Kind == disruption.WorkloadStart
	})
	w.outcome.Events = countFrom(from.at, events)

	// What happens while the last records are awaited disturbs no load.
	episodes = slices.DeleteFunc(slices.Clone(episodes), func(e *disruption.Episode) bool {
		return e.At().After(load.To) || w.StartAfter > 0 && e.OverBy(from.at)
	})

	w.outcome.Origin = from.at
	w.outcome.Disruptions = disruption.Analyze(episodes, load)
}

func (w *workload) disruptedLoad(from time.Time) disruption.Load {
	load := disruption.Load{Seconds: w.recorder.journal.Seconds(), From: from}

	var length time.Duration
	if sent := w.outcome.Sent; sent != nil {
		length = sent.Window
		load.Due = w.dueBetween(from)
	} else if read := w.outcome.Read; read != nil {
		length = read.Window
	}

	// A load with a duration ends then, however long its last answers take.
	if w.Duration > 0 && !w.Scripted {
		length = min(length, w.Duration)
	}
	load.To = from.Add(length)

	if checked := w.outcome.Checked; checked != nil {
		load.NeverRead = checked.StayedInLag
	}
	return load
}

// dueBetween returns nil unless the workload's records are due at set times.
func (w *workload) dueBetween(origin time.Time) func(from, to time.Time) int64 {
	if w.schedule == nil {
		return nil
	}

	// The warm-up has a schedule of its own, and a record may rightly be under way for a while.
	underWay := w.client.Producer.Linger + time.Second/2
	return func(from, to time.Time) int64 {
		return w.schedule.DueBefore(max(0, to.Sub(origin)-underWay)) - w.schedule.DueBefore(max(0, from.Sub(origin)))
	}
}

// met reports whether a step of the drill struck while the workload's load ran.
func (o *Outcome) met(step *disruption.Step) bool {
	return slices.ContainsFunc(o.Disruptions, func(d disruption.Disruption) bool { return d.Planned && d.At().Equal(step.At) })
}
