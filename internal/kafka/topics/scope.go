package topics

import "slices"

// Scope is what one producer or consumer group uses of a layout: all its topics, or one of them.
type Scope struct {
	Topics   []Topic
	From, To int // its slots, from the first up to but not including To
}

// Deal returns the scope of a producer or group, and its place among those that have the same scope. Without perTopic
// all have the whole layout. With it, the topics take them in turn.
func (l *Layout) Deal(number int, perTopic bool) (scope Scope, place int) {
	if !perTopic {
		return Scope{Topics: l.Topics, To: len(l.Partitions)}, number
	}

	topic := number % len(l.Topics)
	scope = Scope{Topics: l.Topics[topic : topic+1], From: l.bounds[topic], To: l.bounds[topic+1]}
	return scope, number / len(l.Topics)
}

// Names lists the topics.
func (s Scope) Names() []string {
	names := make([]string, len(s.Topics))
	for i, topic := range s.Topics {
		names[i] = topic.Name
	}
	return names
}

// BrokersOf returns a new list of the brokers that lead something in a scope, in order.
func (l *Leadership) BrokersOf(scope Scope) []int32 {
	leaders := l.Of[scope.From:scope.To]
	return slices.DeleteFunc(slices.Clone(l.Brokers), func(broker int32) bool { return !slices.Contains(leaders, broker) })
}
