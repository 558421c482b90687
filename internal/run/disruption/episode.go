package disruption

import (
	"slices"
	"time"
)

// aftermath is how long after an episode's last event another still counts as part of it.
const aftermath = 30 * time.Second

// Episode is a step of a drill or a change that nobody planned, with the events that followed from it.
type Episode struct {
	Cause   string
	Planned bool

	step   *Step       // nil if an event began it
	stages []time.Time // in order; the first is its start
	events []Event

	down, outOfSync map[int32]bool // the brokers that have not come back yet
}

// At returns when the episode began.
func (e *Episode) At() time.Time { return e.stages[0] }

// OverBy reports whether nothing of the episode happened after a time.
func (e *Episode) OverBy(at time.Time) bool { return !slices.ContainsFunc(e.moments(), at.Before) }

// Episodes groups the steps and the events of the cluster by their cause. Both must be in order of time, and so is the result.
func Episodes(steps []Step, events []Event) []*Episode {
	var episodes []*Episode
	for i := range steps {
		step := &steps[i]
		episode := newEpisode(step.At, step.Text)
		episode.Planned = true
		episode.step = step
		if !step.Undoing.IsZero() {
			episode.stages = append(episode.stages, step.Undoing)
		}
		episodes = append(episodes, episode)
	}

	for _, event := range events {
		if event.Kind == Fault || event.Kind == WorkloadStart {
			continue
		}

		begun, _ := slices.BinarySearchFunc(episodes, event.At.Add(1), func(e *Episode, at time.Time) int { return e.At().Compare(at) })
		owner := ownerOf(event, episodes[:begun])
		if owner == nil {
			owner = newEpisode(event.At, event.Text)
			owner.Planned = event.ToPreferred && begun > 0 && episodes[begun-1].Planned
			episodes = slices.Insert(episodes, begun, owner)
		}
		owner.add(event)
	}
	return episodes
}

func newEpisode(at time.Time, cause string) *Episode {
	return &Episode{Cause: cause, stages: []time.Time{at}, down: map[int32]bool{}, outOfSync: map[int32]bool{}}
}

// ownerOf prefers the latest episode that is about the event's broker to the latest that is merely recent.
func ownerOf(event Event, begun []*Episode) *Episode {
	for _, claims := range []func(*Episode, Event) bool{(*Episode).concerns, (*Episode).explains} {
		for _, episode := range slices.Backward(begun) {
			if claims(episode, event) {
				return episode
			}
		}
	}
	return nil
}

func (e *Episode) concerns(event Event) bool {
	struck := e.step != nil && slices.Contains(e.step.Brokers, event.Broker)
	return e.down[event.Broker] || e.outOfSync[event.Broker] || struck && (e.inForce(event.At) || e.recent(event.At))
}

// explains is for an event about some other broker. A fault moves leaders and replicas elsewhere, but takes no other broker down.
func (e *Episode) explains(event Event) bool {
	if e.aimed() {
		return event.Kind != BrokerDown && e.recent(event.At)
	}
	return e.inForce(event.At) || e.recent(event.At)
}

// aimed reports whether it is known which brokers the episode struck, and when they were brought back.
func (e *Episode) aimed() bool { return e.step != nil && e.step.Brokers != nil }

func (e *Episode) inForce(at time.Time) bool {
	return e.step != nil && (e.step.Ended.IsZero() || at.Before(e.step.Ended))
}

func (e *Episode) recent(at time.Time) bool {
	moments := e.moments()
	if e.step != nil {
		moments = append(moments, e.step.Ended)
	}
	return slices.ContainsFunc(moments, func(moment time.Time) bool { return !moment.After(at) && at.Sub(moment) <= aftermath })
}

// moments returns the times at which the episode may have disturbed the load.
func (e *Episode) moments() []time.Time {
	moments := slices.Clone(e.stages)
	for _, event := range e.events {
		moments = append(moments, event.At)
	}
	return moments
}

func (e *Episode) add(event Event) {
	// A broker may take minutes to start, and it is its arrival that disturbs the load.
	anotherGoes := event.Kind == BrokerDown && len(e.events) > 0 && !e.aimed()
	if anotherGoes || event.Kind == BrokerUp {
		e.stages = append(e.stages, event.At)
		slices.SortFunc(e.stages, time.Time.Compare)
	}
	e.events = append(e.events, event)

	switch event.Kind {
	case BrokerDown:
		e.down[event.Broker] = true
	case BrokerUp:
		delete(e.down, event.Broker)
	case OutOfSync:
		e.outOfSync[event.Broker] = true
	case InSync:
		delete(e.outOfSync, event.Broker)
	default:
	}
}

// resync returns the time until the replicas were back in sync, or nil if some never were.
func (e *Episode) resync() *time.Duration {
	if len(e.down)+len(e.outOfSync) > 0 {
		return nil
	}

	var took time.Duration
	for _, event := range e.events {
		if event.Kind == InSync {
			took = event.At.Sub(e.At())
		}
	}
	return &took
}
