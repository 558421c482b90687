package perf

import (
	"context"
	"fmt"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/wait"
)

// rebalance produces without pause while the group grows from one member, and then its oldest members leave.
func (l *loop) rebalance(ctx context.Context, load produce.Load, measuring func()) error {
	producing, stopProducing := context.WithCancel(ctx)
	defer stopProducing()
	stepped := make(chan error, 1)
	load.Duration = 0
	err := l.warmAndMeasure(producing, l.producers, load, func() {
		measuring()
		go func() {
			defer stopProducing()
			stepped <- l.changeMembers(producing)
		}()
	})
	if err != nil {
		return err
	}
	stopProducing()
	if err := <-stepped; err != nil && ctx.Err() == nil {
		l.result.fail("The group did not settle: %v", err)
	}
	return nil
}

func (l *loop) changeMembers(ctx context.Context) error {
	group, peak, began := l.consumers.Groups[0], l.config.Consumers, time.Now()
	owners := map[topics.Partition]int{}
	for step := range 2*peak - 1 {
		changed, change := time.Now(), "member 1 starts"
		var err error
		switch {
		case step >= peak:
			change = fmt.Sprintf("member %d leaves", step-peak+1)
			group.RemoveOldest()
		case step > 0:
			change = fmt.Sprintf("member %d joins", step+1)
			err = group.Add(ctx)
		}
		if step > 0 && err == nil { // the first member formed the group before the load began
			err = group.AwaitFormed(ctx)
		}
		if err != nil {
			return err
		}
		described := RebalanceStep{Change: change, At: changed.Sub(began).Seconds(), SettleSeconds: time.Since(changed).Seconds()}
		if !wait.For(ctx, l.config.Duration) {
			return ctx.Err()
		}
		described.PauseSeconds = l.checkers[0].CutLongest().Seconds()
		l.describeOwners(&described, group.Members(), owners)
		l.result.Rebalance = append(l.result.Rebalance, described)
	}
	return nil
}

// describeOwners lists the present members, and brings owners up to date.
func (l *loop) describeOwners(step *RebalanceStep, members []consume.Member, owners map[topics.Partition]int) {
	for _, member := range members {
		if member.Left {
			continue
		}
		step.Members = append(step.Members, l.describeMember(member))
		for _, partition := range member.Partitions {
			if before, owned := owners[partition]; owned && before != member.Number {
				step.Moved++
			}
			owners[partition] = member.Number
		}
	}
}
