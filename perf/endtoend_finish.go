package perf

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
)

// finish lets the consumers read to the end, and settles the check.
func (l *loop) finish(ctx context.Context) {
	// After Ctrl-C the consumers get a moment more.
	draining, stop := outlasting(ctx, 2*time.Second)
	defer stop()
	l.drain(draining)
	if l.monitor.stop(); l.hurriedAt.IsZero() {
		l.describeConsumers(l.consumers)
	}
	l.failIfStopped(l.consumers)
	// Only the end offsets as they are now tell a record that the log lacks from one that was not reached.
	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	ends, err := topics.Offsets(asking, l.admin, l.layout, topics.LogEnd)
	if err != nil {
		ends = slices.Repeat([]int64{math.MaxInt64}, len(l.start))
	}
	l.settle(ends, l.consumers.Totals().Start)
	if first, err := topics.Offsets(asking, l.admin, l.layout, topics.Earliest); l.checked.Lost > 0 && !l.keepsAll && err == nil {
		for slot := range first {
			if first[slot] > l.start[slot] {
				l.result.warn(warning.RetentionOvertook,
					"Retention deleted records during the run, perhaps before they were read, which counts as loss. Lengthen it.")
				break
			}
		}
	}
}

// drain returns when every group has passed the last acknowledged record, or nothing has come for the timeout.
func (l *loop) drain(ctx context.Context) {
	edge := topics.Latest
	if l.config.Client.Producer.Acks == client.AcksNone {
		edge = topics.LogEnd
	}
	targets, err := topics.Offsets(ctx, l.admin, l.layout, edge)
	if err != nil {
		targets = slices.Clone(l.start)
	}
	l.ledger.ExtendToAcknowledged(targets)
	began, moved, left := time.Now(), time.Now(), int64(math.MaxInt64)
	for left > 0 && time.Since(moved) < l.config.Timeout+l.config.Processing && l.consumers.Err() == nil &&
		wait.For(ctx, 2*time.Millisecond) {
		var behind int64
		for _, checker := range l.checkers {
			for slot, position := range checker.Positions() {
				behind += max(0, targets[slot]-position)
			}
		}
		if behind < left {
			left, moved = behind, time.Now()
		}
		if l.config.Processing > 0 && l.hurriedAt.IsZero() && left > 0 && time.Since(began) > l.config.Timeout {
			l.hurry()
		}
	}
	l.consumers.Stop()
}

// hurry drops the processing time. The consumers' figures end here: what follows is only for the check.
func (l *loop) hurry() {
	l.describeConsumers(l.consumers)
	l.hurriedAt = time.Now()
	l.consumers.Hurry()
	l.result.warn(warning.DrainHurried, "The consumers were still behind %v after the producers ended, so kperf read the rest at full "+
		"speed to check it. Their figures leave that out, but end-to-end latency is too low. Raise --timeout to wait longer.",
		l.config.Timeout)
}

func (l *loop) settle(ends []int64, released time.Time) {
	e := l.checked
	drained, drainedAt := true, released
	for _, checker := range l.checkers {
		lost, unread := checker.Missing(ends)
		found := checker.Findings()
		e.Lost, e.Unread, e.Negative = e.Lost+lost, e.Unread+unread, e.Negative+found.Negative
		e.Duplicated, e.Reordered = e.Duplicated+found.Duplicated, e.Reordered+found.Reordered
		if drained = drained && e.Backlog != nil && found.Seen[verify.Backlog] >= e.Backlog.Records; found.BacklogDrained.After(drainedAt) {
			drainedAt = found.BacklogDrained
		}
	}
	if drained && (l.hurriedAt.IsZero() || !drainedAt.After(l.hurriedAt)) {
		if e.Backlog.DrainSeconds = drainedAt.Sub(released).Seconds(); e.Backlog.DrainSeconds > l.result.Produce.Seconds {
			l.result.warn(warning.BacklogOutlasted,
				"The producers ended before the backlog was drained, so part of the drain had no load beside it. Use a longer --duration.")
		}
	}
	e.Latency, e.MaxLag = l.monitor.endToEnd()
	l.result.EndToEnd = e
	if e.Lost > 0 {
		l.result.Failure = "" // loss is the worst news
		l.result.fail("The log lacks %s that the brokers acknowledged.", units.Plural(e.Lost, "record"))
	}
	if e.Unread > 0 {
		l.result.fail("The consumers never reached %s.", units.Plural(e.Unread, "acknowledged record"))
	}
}
