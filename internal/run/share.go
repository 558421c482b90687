package run

import (
	"context"
	"math"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
)

// checkSharing prepares the check for share groups.
func (l *loop) checkSharing() {
	for _, checker := range l.checkers {
		checker.ExpectSharing()
	}
	l.reading.Primed = l.Backlog == 0 && l.StartAfter == 0
	l.reading.Accepted = func(group, slot int, from, to int64, taken bool) { l.checkers[group].Accept(slot, from, to, taken) }
}

// drainShares returns when every record is delivered and acknowledged, or the brokers have no more to hand out. A record that
// a member left unacknowledged comes again only when its lock has run out, so a silence must outlast that too.
func (l *loop) drainShares(ctx context.Context, targets []int64) {
	const (
		askEvery     = time.Second
		lockSweeping = 6 * time.Second // A broker may notice late that a lock has run out.
	)

	began := time.Now()
	moved, asked := began, began
	left := int64(math.MaxInt64)

	for time.Since(moved) < l.Timeout+l.Processing+l.consumers.LockDuration()+lockSweeping {
		if l.consumers.Err() != nil || !wait.For(ctx, 5*time.Millisecond) {
			return
		}

		var outstanding int64
		for _, checker := range l.checkers {
			outstanding += checker.Outstanding(targets)
		}
		if outstanding == 0 {
			return
		}
		if outstanding != left {
			left = outstanding
			moved = time.Now()
			l.unreplicated = false
		}

		if min(time.Since(moved), time.Since(asked)) > askEvery {
			l.askProgress(ctx)
			l.unreplicated = l.awaitsFollowers(ctx, targets)
			asked = time.Now()
		}
		if time.Since(began) > l.Timeout && l.Processing > 0 && l.hurriedAt.IsZero() && l.recorder.lag() > 0 {
			l.hurry()
		}
	}
}

// askProgress tells the checkers how far the brokers are done with the share groups.
func (l *loop) askProgress(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()

	ends := l.offsetsIfKnown(ctx, topics.Latest)
	l.consumers.AskProgress(ctx, ends, func(group, slot int, offset int64) { l.checkers[group].Finish(slot, offset) })
}

// warnOfRunningOut is for a share group that has read all that kperf wrote for it before its time was up.
func (r *reader) warnOfRunningOut(read *Read) {
	switch {
	case !read.RanOut:
	case read.Records == 0:
		r.fail("The warm-up used up the records that kperf wrote for the run, and a share group cannot read them again. " +
			"Shorten it, or give --num-records and --warmup-records.")
	case r.Records == 0 && read.Window < r.Duration:
		r.warn(warning.SettingAdjusted, "The run ended after %v of its %v, when it had read all that kperf wrote for it: a share "+
			"group cannot read records again. For a longer run, give a --num-records.", read.Window.Round(time.Millisecond), r.Duration)
	}
}

// warnOfSurplus is for share groups that outlive the run, and get back what their members took beyond its end.
func (r *reader) warnOfSurplus() {
	var surplus int64
	for _, group := range r.consumers.Groups {
		surplus += group.Surplus()
	}
	if surplus == 0 || r.Group == "" {
		return
	}

	r.warn(warning.RecordsReleased, "The members took at least %s more than they read, which go back to the share group. That "+
		"counts as a delivery, and the brokers drop a record after group.share.delivery.count.limit of them, 5 by default. To take "+
		"fewer, set share.acquire.mode=record_limit and a low max.poll.records.", units.Plural(surplus, "record"))
}

// warnOfIdleSharers is for members of a share group that got no record. They never lack a partition.
func (w *workload) warnOfIdleSharers(members []consume.Member) {
	idle := 0
	for _, member := range members {
		if member.Records == 0 {
			idle++
		}
	}
	if idle == 0 || idle == len(members) || w.Scripted {
		return
	}

	w.warn(warning.IdleConsumers, "%s of a share group got no record: the others took all that there was, or the partitions "+
		"assigned were empty. To spread a partition's records more finely, set share.acquire.mode=record_limit and a lower "+
		"max.poll.records.", units.Plural(idle, "member"))
}
