package run

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
)

const (
	// interruptedDrain is how long the consumers may read on after Ctrl-C.
	interruptedDrain = 2 * time.Second

	// replicationPatience outlasts the 45 s after which Kafka, by default, has dropped any stalled follower from the ISR.
	replicationPatience = 50 * time.Second
)

// finish lets the consumers read to the end, and settles the check.
func (l *loop) finish(ctx context.Context) {
	draining, stop := outlasting(ctx, interruptedDrain)
	defer stop()

	slow := l.announceIfSlow("The producers have ended. Waiting for the consumers to read the rest, so that it can be checked.")
	defer slow.Stop()

	targets, known := l.drainTargets(draining)
	if l.Shares() {
		l.drainShares(draining, targets)
	} else {
		l.drain(draining, targets)
	}
	obstacle := l.consumers.Obstacle()
	l.consumers.Stop()
	l.recorder.stop()
	l.consumers.AwaitAcknowledgements()

	if l.hurriedAt.IsZero() {
		l.describeReading()
	}
	l.failIfReadingStopped()

	if !known {
		targets = nil
	}
	l.settle(ctx, targets, obstacle)
}

// drainTargets returns the offsets that lie past every acknowledged record, and whether the brokers confirmed them.
func (l *loop) drainTargets(ctx context.Context) (targets []int64, known bool) {
	edge := topics.Latest
	if l.client.Producer.Acks == client.AcksNone {
		edge = topics.LogEnd
	}

	targets, err := l.offsets(ctx, edge)
	if err != nil {
		targets = slices.Clone(l.start)
	}
	l.ledger.ExtendToAcknowledged(targets)
	return targets, err == nil
}

// drain returns when every group has reached the targets, or nothing has come for the timeout. That does not count
// while the records wait for their followers, as they do at acks=1 until a broker that has died leaves the ISR.
func (l *loop) drain(ctx context.Context, targets []int64) {
	began := time.Now()
	moved, asked := began, began
	left := int64(math.MaxInt64)

	for time.Since(moved) < l.Timeout+l.Processing {
		if l.consumers.Err() != nil || !wait.For(ctx, 2*time.Millisecond) {
			return
		}

		if behind := l.behind(targets); behind != left {
			left = behind
			moved = time.Now()
			l.unreplicated = false
		}
		if left == 0 && !l.readPastTheLog(ctx, targets) {
			return
		}

		if min(time.Since(moved), time.Since(asked)) > min(time.Second, l.Timeout/2) {
			l.unreplicated = l.awaitsFollowers(ctx, targets)
			asked = time.Now()
			if l.unreplicated && time.Since(began) < replicationPatience {
				moved = asked
			}
		}

		overdue := left > 0 && time.Since(began) > l.Timeout
		if overdue && l.Processing > 0 && l.hurriedAt.IsZero() {
			l.hurry()
		}
	}
}

// awaitsFollowers reports whether a leader holds records below the targets that consumers may not read yet.
func (l *loop) awaitsFollowers(ctx context.Context, targets []int64) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()

	written := l.offsetsIfKnown(ctx, topics.LogEnd)
	readable := l.offsetsIfKnown(ctx, topics.Latest)
	for slot := range min(len(written), len(readable)) {
		if readable[slot] < min(written[slot], targets[slot]) {
			return true
		}
	}
	return false
}

// readPastTheLog reports whether a group stands beyond a log's end. It has then yet to learn of a truncation, and to read
// what was written since.
func (l *loop) readPastTheLog(ctx context.Context, targets []int64) bool {
	furthest := slices.Clone(targets)
	for _, checker := range l.checkers {
		for slot, position := range checker.Positions() {
			furthest[slot] = max(furthest[slot], position)
		}
	}
	if slices.Equal(furthest, targets) {
		return false
	}

	for slot, end := range l.offsetsIfKnown(ctx, topics.LogEnd) {
		if furthest[slot] > max(end, targets[slot]) {
			return wait.For(ctx, 100*time.Millisecond)
		}
	}
	return false
}

func (l *loop) behind(targets []int64) (count int64) {
	for _, checker := range l.checkers {
		for slot, position := range checker.Positions() {
			count += max(0, targets[slot]-position)
		}
	}
	return count
}

// hurry drops the processing time. The consumers' figures end here: what follows is only for the check.
func (l *loop) hurry() {
	l.describeReading()
	l.hurriedAt = time.Now()
	l.consumers.Hurry()

	l.warn(warning.DrainHurried, "The consumers were still behind %v after the producers ended, so kperf read the rest at full "+
		"speed to check it. Their figures leave that out, but end-to-end latency is too low. Raise --timeout to wait longer.",
		l.Timeout)
}

// timeBacklog notes how long the slowest group took, if all of them read the whole backlog at their own pace.
func (l *loop) timeBacklog() {
	backlog := l.checked.Backlog
	released := l.consumers.Totals().Start

	drainedAt := released
	for _, checker := range l.checkers {
		found := checker.Findings()
		if found.Seen[verify.Backlog] < backlog.Records {
			return
		}
		if found.BacklogDrained.After(drainedAt) {
			drainedAt = found.BacklogDrained
		}
	}
	if !l.hurriedAt.IsZero() && drainedAt.After(l.hurriedAt) {
		return
	}

	backlog.Drain = drainedAt.Sub(released)
	if backlog.Drain > l.outcome.Sent.Window {
		l.warn(warning.BacklogOutlasted,
			"The producers ended before the backlog was drained, so part of the drain had no load beside it. Use a longer --duration.")
	}
}
