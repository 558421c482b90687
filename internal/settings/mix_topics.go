package settings

import (
	"maps"
	"slices"
	"strings"
)

// topicKey is equal for workloads that use the same topic: a named one, or the temporary one of a workload.
type topicKey struct {
	name      string
	temporary bool
}

// shareTopics finds the workloads that use one topic, tells each about the others, and gives them one shape for it.
// A topic that is named after a workload with no topic of its own means that workload's temporary topic.
func (m *mixer) shareTopics() {
	hasTemporary := map[string]bool{}
	for _, w := range m.members {
		_, named := w.given["topic"]
		_, matched := w.given["include"]
		hasTemporary[w.Name] = !named && !matched
	}

	var keys []topicKey
	users := map[topicKey][]*member{}
	for _, w := range m.members {
		key := topicKey{name: w.Name, temporary: true}
		if topic, named := w.given["topic"]; named {
			name := strings.TrimSpace(topic.Text)
			key = topicKey{name: name, temporary: hasTemporary[name]}
		}

		if key.temporary && key.name != w.Name {
			w.place.TopicOf = key.name
			delete(w.given, "topic")
		}
		if users[key] == nil {
			keys = append(keys, key)
		}
		users[key] = append(users[key], w)
	}

	for _, key := range keys {
		introduce(users[key])
		m.unifyShape(users[key])
	}
}

func introduce(users []*member) {
	for _, w := range users {
		for _, other := range users {
			if other != w {
				w.place.Fed = w.place.Fed || other.Mode.Writes()
				w.place.ReadByOthers = w.place.ReadByOthers || other.Mode.Reads()
			}
		}
	}
}

// unifyShape lets any one of a topic's users say how to create it, and refuses two that disagree.
func (m *mixer) unifyShape(users []*member) {
	shape := Given{}
	for _, w := range users {
		for _, name := range slices.Sorted(maps.Keys(w.given)) {
			value := w.given[name]
			if value.inherited || !ShapesTopic(name) {
				continue
			}

			if first, stated := shape[name]; !stated {
				shape[name] = value
			} else if !sameValue(name, first.Text, value.Text) {
				m.problems.Add(value.Where, "%s shares its topic, whose %s is %s at %s", w.Name, name, first.Text, first.Where)
			}
		}
	}

	for _, w := range users {
		maps.Copy(w.given, shape)
	}
}

// ShapesTopic reports whether a setting says how a topic is made, and so holds for all that use the topic.
func ShapesTopic(name string) bool {
	named := []string{"topics", "partitions", "replication-factor", "keep-topic"}
	return slices.Contains(named, name) || strings.HasPrefix(name, TopicConfig+".")
}

// sameValue takes text that cannot be read for equal, because Resolve has a better message for it.
func sameValue(name, a, b string) bool {
	tidyA, errA := Tidy(name, a)
	tidyB, errB := Tidy(name, b)
	return errA != nil || errB != nil || tidyA == tidyB
}
