package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
)

// growAndShrink returns the events of a rebalance run. The group of the first workload grows from one member to
// its peak, and then its oldest members leave until one is left. Each size is watched for a while.
func growAndShrink(peak int, watchFor time.Duration) []Event {
	log := &groupLog{owners: map[topics.Partition][]int{}}

	changes := []memberChange{{log: log, number: 1, verb: starts}}
	for number := 2; number <= peak; number++ {
		changes = append(changes, memberChange{log: log, number: number, verb: joins})
	}
	for number := 1; number < peak; number++ {
		changes = append(changes, memberChange{log: log, number: number, verb: leaves})
	}

	var events []Event
	for _, change := range changes {
		events = append(events, Event{Action: change}, Event{After: watchFor, Action: log})
	}
	return append(events, Event{Action: endLoad{}})
}

type memberVerb string

const (
	starts memberVerb = "starts" // It formed the group before the load began.
	joins  memberVerb = "joins"
	leaves memberVerb = "leaves"
)

// memberChange changes a group, and waits until its partitions are shared out again.
type memberChange struct {
	log    *groupLog
	number int
	verb   memberVerb
}

func (c memberChange) happen(ctx context.Context, w *workload) error {
	group := w.consumers.Groups[0]
	changed := time.Now()

	var err error
	switch c.verb {
	case joins:
		err = group.Add(ctx)
	case leaves:
		group.RemoveOldest()
	case starts:
	}
	if err == nil && c.verb != starts {
		err = group.AwaitFormed(ctx)
	}
	if err != nil {
		return fmt.Errorf("the group did not settle: %w", err)
	}

	c.log.step = RebalanceStep{
		Change: fmt.Sprintf("member %d %s", c.number, c.verb),
		At:     changed.Sub(w.run.began.at),
		Settle: time.Since(changed),
	}
	return nil
}

// groupLog is the action that completes the latest change with what followed from it.
type groupLog struct {
	step   RebalanceStep
	owners map[topics.Partition][]int // member numbers, as of the step before
}

func (l *groupLog) happen(_ context.Context, w *workload) error {
	step := l.step
	pauses := w.checkers[0].CutLongest()
	step.Pause = slices.Max(pauses)
	step.Members = slices.DeleteFunc(w.consumers.Groups[0].Members(), func(m consume.Member) bool { return m.Left })

	owners := map[topics.Partition][]int{}
	for _, member := range step.Members {
		for _, partition := range member.Partitions {
			owners[partition] = append(owners[partition], member.Number)
		}
	}

	// In a share group a partition has several members, and it has moved if any of them is new to it.
	for partition, now := range owners {
		before, owned := l.owners[partition]
		if owned && slices.ContainsFunc(now, func(number int) bool { return !slices.Contains(before, number) }) {
			step.Moved++
		} else if owned {
			step.KeptPause = max(step.KeptPause, pauses[w.layout.Slot(partition.Topic, partition.ID)])
		}
		l.owners[partition] = now
	}

	w.outcome.Rebalance = append(w.outcome.Rebalance, step)
	return nil
}
