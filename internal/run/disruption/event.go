package disruption

import (
	"fmt"
	"slices"
	"time"
)

// Kind is what happened. Its values are those of perf.EventKind.
type Kind string

// The kinds of event.
const (
	WorkloadStart Kind = "workload-start"
	Fault         Kind = "fault"
	BrokerDown    Kind = "broker-down"
	BrokerUp      Kind = "broker-up"
	LeadersMoved  Kind = "leaders-moved"
	OutOfSync     Kind = "out-of-sync"
	InSync        Kind = "in-sync"
)

// NoBroker stands for the broker of an event that is about none, and for the leader of a partition that has none.
const NoBroker = -1

// Event is something that happened during a run.
type Event struct {
	At         time.Time
	Kind       Kind
	Broker     int32
	Partitions int
	Workload   string
	Text       string

	// ToPreferred means that leaders moved to their preferred replicas, as Kafka has them do some minutes after a restart.
	ToPreferred bool
}

// Silence is a time in which a broker did not answer.
type Silence struct {
	Broker   int32
	From, To time.Time // To is zero while it lasts
}

// notBeforeItsFault returns when a silence began. It counts from a ping, which may have been under way when a fault struck.
func notBeforeItsFault(s Silence, events []Event) time.Time {
	const underWay = time.Second // Any less is no outage of its own.
	for _, e := range events {
		if e.Kind == Fault && e.Broker == s.Broker && e.At.After(s.From) && e.At.Sub(s.From) <= underWay {
			return e.At
		}
	}
	return s.From
}

// WithSilences returns the events and the silences in order of time. A broker is down from the moment that it is either
// silent or gone from Metadata, until it is neither.
func WithSilences(events []Event, silences []Silence) []Event {
	all := slices.Clone(events)
	for _, s := range silences {
		s.From = notBeforeItsFault(s, events)
		all = append(all, Event{At: s.From, Kind: BrokerDown, Broker: s.Broker, Text: fmt.Sprintf("broker %d stopped answering", s.Broker)})
		if !s.To.IsZero() {
			all = append(all, cameBack(s.To, s.Broker))
		}
	}
	slices.SortStableFunc(all, func(a, b Event) int { return a.At.Compare(b.At) })

	signsOfAbsence := map[int32]int{}
	return slices.DeleteFunc(all, func(e Event) bool {
		switch e.Kind {
		case BrokerDown:
			signsOfAbsence[e.Broker]++
			return signsOfAbsence[e.Broker] > 1
		case BrokerUp:
			signsOfAbsence[e.Broker] = max(0, signsOfAbsence[e.Broker]-1)
			return signsOfAbsence[e.Broker] > 0
		default:
			return false
		}
	})
}

func cameBack(at time.Time, broker int32) Event {
	return Event{At: at, Kind: BrokerUp, Broker: broker, Text: fmt.Sprintf("broker %d is up", broker)}
}
