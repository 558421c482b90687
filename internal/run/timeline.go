package run

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/run/disruption"
)

// mostEvents bounds what a run keeps of a cluster that never comes to rest.
const mostEvents = 1000

// timeline is what has happened in a run so far.
type timeline struct {
	run *run

	mu        sync.Mutex
	origin    time.Time // the start of the measurement; zero before it
	noted     []disruption.Event
	steps     []*disruption.Step
	announced map[disruption.Event]bool
}

// Happened is an event on a time axis.
type Happened struct {
	disruption.Event
	After time.Duration // from the start of the measurement
}

func (t *timeline) beginMeasuring(at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.origin = at
}

// note adds events, and announces all that are new. That includes the brokers that have fallen silent or come back.
func (t *timeline) note(events ...disruption.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()

	room := max(0, mostEvents-len(t.noted))
	t.noted = append(t.noted, events[:min(room, len(events))]...)

	for _, event := range t.events() {
		if !t.announced[event] {
			t.announce(event)
		}
	}
}

func (t *timeline) announce(event disruption.Event) {
	if t.announced == nil {
		t.announced = map[disruption.Event]bool{}
	}
	t.announced[event] = true

	now := time.Now()
	for _, w := range t.run.workloads {
		w.recorder.markEvent(now)
	}

	// In the warm-up the measurement's start is unknown, except that it is still to come.
	origin := t.origin
	if origin.IsZero() {
		origin = now.Add(tickLength)
	}
	if tell := t.run.env.OnEvent; tell != nil && event.Kind != disruption.WorkloadStart {
		tell(Happened{Event: event, After: event.At.Sub(origin)})
	}
}

// events needs the lock, or a run whose clock has stopped.
func (t *timeline) events() []disruption.Event {
	var silences []disruption.Silence
	for _, p := range t.run.pingers {
		silences = append(silences, p.silences()...)
	}
	slices.SortFunc(silences, func(a, b disruption.Silence) int {
		return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.Broker, b.Broker))
	})

	events := disruption.WithSilences(t.noted, silences)
	return events[:min(len(events), mostEvents)]
}

// changedSince reports whether the cluster has changed after a time.
func (t *timeline) changedSince(at time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.events(), func(e disruption.Event) bool { return e.Kind != disruption.WorkloadStart && e.At.After(at) })
}

// begin records a step of the drill. Its caller may go on to fill in the step's later times.
func (t *timeline) begin(text string, brokers []int32) *disruption.Step {
	t.mu.Lock()
	defer t.mu.Unlock()

	step := &disruption.Step{Text: text, Brokers: brokers, At: time.Now()}
	t.steps = append(t.steps, step)
	return step
}

// describe gives the run and each of its workloads their events and disruptions. It is for after the clock has stopped.
func (t *timeline) describe(measured *Measured) {
	events := t.events()
	measured.Events = countFrom(cmp.Or(t.origin, t.run.ended.at), events)

	var steps []disruption.Step
	for _, step := range t.steps {
		steps = append(steps, *step)
	}
	steps = disruption.Joined(steps)
	episodes := disruption.Episodes(steps, events)

	for _, w := range t.run.workloads {
		w.describeDisruptions(events, episodes)
	}

	for i := range steps {
		if !measured.Interrupted && !slices.ContainsFunc(measured.Outcomes, func(o *Outcome) bool { return o.met(&steps[i]) }) {
			t.run.drill.fail(steps[i].Text, errors.New("it came when no load was running"))
		}
	}
}

func countFrom(origin time.Time, events []disruption.Event) (happened []Happened) {
	for _, event := range events {
		happened = append(happened, Happened{Event: event, After: event.At.Sub(origin)})
	}
	return happened
}
