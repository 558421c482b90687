package disruption

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/units"
)

// Tracker compares each answer to Metadata with what it knew. The first sight of the brokers or of a partition is no event.
// The zero value is ready to use.
type Tracker struct {
	brokers    []int32
	partitions map[partitionID]kmsg.MetadataResponseTopicPartition
	lacking    map[int32]int // by broker: how many of its replicas are out of the ISR
	mostLacked map[int32]int // by broker: the most since they were last all in it
}

type partitionID struct {
	topic string
	id    int32
}

// handover is the partitions that one broker stopped leading, or that had no leader and got one.
type handover struct {
	from     int32
	orphaned bool // nobody took them over
}

// Observe returns what has changed. An answer need not have all the topics.
func (t *Tracker) Observe(at time.Time, answer *kmsg.MetadataResponse) []Event {
	if t.partitions == nil {
		t.partitions = map[partitionID]kmsg.MetadataResponseTopicPartition{}
		t.lacking = map[int32]int{}
		t.mostLacked = map[int32]int{}
	}

	events := t.observeBrokers(at, answer.Brokers)

	moves := map[handover]*Event{}
	lackedBefore := maps.Clone(t.lacking)
	for _, topic := range answer.Topics {
		if topic.Topic == nil {
			continue
		}

		for _, now := range topic.Partitions {
			id := partitionID{*topic.Topic, now.Partition}
			was, known := t.partitions[id]
			if known && now.LeaderEpoch >= 0 && now.LeaderEpoch < was.LeaderEpoch {
				continue // This broker has not heard the latest.
			}

			t.partitions[id] = now
			countLacking(t.lacking, now, 1)
			if !known {
				countLacking(lackedBefore, now, 1)
				continue
			}

			countLacking(t.lacking, was, -1)
			if now.Leader != was.Leader {
				noteMove(moves, was, now)
			}
		}
	}

	events = append(events, describeMoves(at, moves)...)
	return append(events, t.describeISR(at, lackedBefore)...)
}

func (t *Tracker) observeBrokers(at time.Time, listed []kmsg.MetadataResponseBroker) (events []Event) {
	var ids []int32
	for _, broker := range listed {
		ids = append(ids, broker.NodeID)
	}
	slices.Sort(ids)

	before := t.brokers
	if len(ids) > 0 { // A broker that is starting lists none.
		t.brokers = ids
	}
	if before == nil {
		return nil
	}

	for _, id := range before {
		if !slices.Contains(t.brokers, id) {
			events = append(events, Event{At: at, Kind: BrokerDown, Broker: id, Text: fmt.Sprintf("broker %d left the cluster", id)})
		}
	}
	for _, id := range t.brokers {
		if !slices.Contains(before, id) {
			events = append(events, cameBack(at, id))
		}
	}
	return events
}

func countLacking(lacking map[int32]int, partition kmsg.MetadataResponseTopicPartition, sign int) {
	for _, replica := range partition.Replicas {
		if !slices.Contains(partition.ISR, replica) {
			lacking[replica] += sign
		}
	}
}

func noteMove(moves map[handover]*Event, was, now kmsg.MetadataResponseTopicPartition) {
	key := handover{from: max(was.Leader, NoBroker), orphaned: now.Leader < 0}
	if moves[key] == nil {
		moves[key] = &Event{Kind: LeadersMoved, Broker: key.from, ToPreferred: true}
	}

	move := moves[key]
	move.Partitions++
	move.ToPreferred = move.ToPreferred && slices.Index(now.Replicas, now.Leader) == 0
}

func describeMoves(at time.Time, moves map[handover]*Event) (events []Event) {
	for key, move := range moves {
		partitions := units.Plural(move.Partitions, "partition")
		switch {
		case key.orphaned:
			move.Text = fmt.Sprintf("broker %d left %s without a leader", key.from, partitions)
		case key.from == NoBroker:
			move.Text = partitions + " got a leader again"
		case move.ToPreferred:
			move.Text = fmt.Sprintf("the lead of %s went from broker %d back to the preferred replica", partitions, key.from)
		default:
			move.Text = fmt.Sprintf("the lead of %s moved off broker %d", partitions, key.from)
		}

		move.At = at
		events = append(events, *move)
	}

	slices.SortFunc(events, func(a, b Event) int { return cmp.Or(cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Text, b.Text)) })
	return events
}

// describeISR has one event for the first of a broker's replicas to leave, and one for the last to return.
func (t *Tracker) describeISR(at time.Time, lackedBefore map[int32]int) (events []Event) {
	for _, broker := range slices.Sorted(maps.Keys(t.lacking)) {
		before, now := lackedBefore[broker], t.lacking[broker]
		most := max(t.mostLacked[broker], before, now)
		t.mostLacked[broker] = most

		switch {
		case before == 0 && now > 0:
			text := fmt.Sprintf("broker %d left the ISR of %s", broker, units.Plural(now, "partition"))
			events = append(events, Event{At: at, Kind: OutOfSync, Broker: broker, Partitions: now, Text: text})

		case before > 0 && now == 0:
			text := fmt.Sprintf("broker %d is back in the ISR of %s", broker, units.Plural(most, "partition"))
			events = append(events, Event{At: at, Kind: InSync, Broker: broker, Partitions: most, Text: text})
			t.mostLacked[broker] = 0
		}
	}
	return events
}
