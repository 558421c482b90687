package disruption

import (
	"slices"
	"time"
)

// Span is the time between two moments.
type Span struct{ From, To time.Time }

// Offline returns the times in which all the replicas of some partition were down.
func Offline[Replicas ~[]int32](partitions []Replicas, events []Event) (spans []Span) {
	down := map[int32]bool{}
	isUp := func(broker int32) bool { return !down[broker] }
	isOffline := func(replicas Replicas) bool { return len(replicas) > 0 && !slices.ContainsFunc(replicas, isUp) }

	was := false
	for _, event := range events {
		if event.Kind != BrokerDown && event.Kind != BrokerUp {
			continue
		}
		down[event.Broker] = event.Kind == BrokerDown

		is := slices.ContainsFunc(partitions, isOffline)
		switch {
		case is && !was:
			spans = append(spans, Span{From: event.At, To: never})
		case was && !is:
			spans[len(spans)-1].To = event.At
		}
		was = is
	}
	return spans
}
