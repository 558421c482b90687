package produce

import (
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
)

// place is where a record goes: a slot, or below 0 whichever partition its topic is stuck to.
type place int32

func stickyPlace(topic int) place { return place(-1 - topic) }

func (p place) sticky() bool { return p < 0 }
func (p place) topic() int   { return int(-1 - p) }

// topicState is what a batch engine keeps for each topic: its partitioner, and its estimate of the compression ratio.
type topicState struct {
	number    int
	slots     []int
	hash      kgo.PartitionerHasher // nil if keys are not hashed
	kind      client.Partitioner
	random    *rand.Rand
	ratio     float64
	deepest   int // the longest of its queues when they were last looked at
	lookAfter int // how many more turns go by that

	// Records with no key stick to one of the slots for a turn.
	stuck      int
	stuckBytes int
	stuckSince time.Duration
}

// newTopicStates returns those of the topics that have partitions in the layout.
func newTopicStates(spec *Spec, producer int) []*topicState {
	settings := &spec.Client.Producer
	hashed := settings.Partitioner
	if hashed == client.BuiltIn && !settings.IgnoreKeys {
		hashed = client.Murmur2Random
	}
	random := rand.New(rand.NewPCG(uint64(spec.Pool.Spec.Seed), ^uint64(producer)))

	var states []*topicState
	for slot, partition := range spec.Layout.Partitions {
		if slot == 0 || partition.Topic != spec.Layout.Partitions[slot-1].Topic {
			state := &topicState{number: len(states), hash: hasherOf(hashed), kind: settings.Partitioner, random: random, ratio: 1}
			states = append(states, state)
		}
		last := states[len(states)-1]
		last.slots = append(last.slots, slot)
	}

	for _, state := range states {
		state.stuck = producer % len(state.slots)
	}
	return states
}

// place chooses as the client engine does. A worker hashes keys over its own partitions.
func (t *topicState) place(key []byte) place {
	switch {
	case t.kind == client.RoundRobinPartitioner:
		t.stuck = (t.stuck + 1) % len(t.slots)
		return place(t.slots[t.stuck])
	case key == nil && t.kind.HashesNoKey():
		return place(t.slots[t.hash([]byte{}, len(t.slots))])
	case key != nil && t.hash != nil:
		return place(t.slots[t.hash(key, len(t.slots))])
	case key != nil && t.kind == client.Random:
		return place(t.slots[t.random.IntN(len(t.slots))])
	}
	return stickyPlace(t.number)
}

// stick returns the slot for a topic's next record with no key, or -1 if all its partitions have enough to send.
func (e *batchEngine) stick(t *topicState, now time.Duration) int {
	slot := t.slots[t.stuck]
	between := e.queues[slot].open == nil // The record would begin a batch.

	var over bool
	switch size := e.packing.batchSize; {
	case !e.intake.paced || t.kind == client.DefaultPartitioner || t.kind == client.UniformStickyPartitioner:
		over = between && t.stuckBytes > 0 // KIP-480
	case t.kind == client.BuiltIn:
		over = between && t.stuckBytes >= size || t.stuckBytes >= 2*size // KIP-794
	default:
		over = now-t.stuckSince > librdkafkaStay || now < t.stuckSince
	}
	if !over {
		return slot
	}

	if e.intake.paced {
		e.drawTurn(t)
	} else if !e.passTurn(t) {
		return -1
	}
	t.stuckBytes, t.stuckSince = 0, now
	return t.slots[t.stuck]
}

// drawTurn moves a topic to a partition at random. With adaptive partitioning, the odds of each fall with its queue.
func (e *batchEngine) drawTurn(t *topicState) {
	t.stuck = t.random.IntN(len(t.slots))
	if t.kind != client.BuiltIn || !e.spec.Client.Producer.Adaptive {
		return
	}

	if t.lookAfter--; t.lookAfter < 0 {
		t.deepest, t.lookAfter = 0, len(t.slots)/16
		for i := range t.slots {
			t.deepest = max(t.deepest, e.unsent(t, i))
		}
	}
	for min(e.unsent(t, t.stuck), t.deepest) > t.random.IntN(t.deepest+1) {
		t.stuck = t.random.IntN(len(t.slots))
	}
}

// passTurn moves an unthrottled topic to its next partition. With adaptive partitioning it passes over those that have
// enough to send, so a slow broker gets less, and it reports false if all have.
func (e *batchEngine) passTurn(t *topicState) bool {
	const enough = 2

	for step := range t.slots {
		next := (t.stuck + step + 1) % len(t.slots)
		if !e.spec.Client.Producer.Adaptive || e.unsent(t, next) < enough {
			t.stuck = next
			return true
		}
	}
	return false
}

// unsent counts the parcels that wait for one of a topic's partitions.
func (e *batchEngine) unsent(t *topicState, partition int) int {
	q := &e.queues[t.slots[partition]]
	return len(q.parcels) - q.out
}
