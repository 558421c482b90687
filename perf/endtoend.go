package perf

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/client"
	"github.com/kperf/kperf/internal/consume"
	"github.com/kperf/kperf/internal/pace"
	"github.com/kperf/kperf/internal/produce"
	"github.com/kperf/kperf/internal/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/verify"
)

// loop is producers and consumer groups on one topic, with a checker for each group.
type loop struct {
	*session
	ledger    *verify.Ledger
	checkers  []*verify.Checker
	start     []int64
	producers *produce.Producers
	consumers *consume.Consumers
	arrived   chan struct{} // signalled after each read
	checked   *EndToEnd
	hurriedAt time.Time // when the processing time was dropped, if it was
}

func (s *session) endToEnd(ctx context.Context) error {
	l := &loop{session: s, arrived: make(chan struct{}, 1), checked: new(EndToEnd)}
	l.ledger = verify.NewLedger(s.config.Producers, len(s.layout.Partitions))
	spec, err := s.consumerSpec(ctx, topics.Latest)
	if err != nil {
		return err
	}
	for range spec.Groups {
		l.checkers = append(l.checkers, verify.NewChecker(l.ledger, spec.Start))
	}
	l.start, spec.SkipOlder, spec.Inspect = spec.Start, true, l.inspect
	if l.producers, err = s.openProducers(ctx, false, l.ledger); err != nil {
		return err
	}
	defer l.producers.Close()
	if err := l.writeBacklog(ctx); err != nil {
		return err
	}
	if s.result.Mode == ModeRebalance {
		spec.Members = 1
	}
	if l.consumers, err = consume.Join(ctx, spec); err != nil {
		return err
	}
	defer l.consumers.Close()
	if err := s.startTogether(ctx); err != nil {
		return err
	}
	return l.measure(ctx)
}

func (l *loop) inspect(group, slot int, records []*kgo.Record, at time.Time) (count, bytes int64) {
	count, bytes = l.checkers[group].Read(slot, records, at)
	select {
	case l.arrived <- struct{}{}:
	default:
	}
	return count, bytes
}

func (l *loop) writeBacklog(ctx context.Context) error {
	if l.config.Backlog == 0 {
		return nil
	}
	if err := l.checkSpace(float64(l.config.Backlog)); err != nil {
		return err
	}
	load := l.fullSpeed(verify.Backlog)
	load.Records = max(1, l.share(int64(math.Ceil(float64(l.config.Backlog)/l.pool.MeanSize))))
	written, err := l.send(ctx, l.producers, load, StageFill, nil)
	if err != nil {
		return err
	}
	l.checked.Backlog = &Backlog{Records: written.Records, Bytes: written.Bytes}
	l.result.warn("backlog-cached", "A backlog smaller than the brokers' memory is read from cache. If theirs is above %s, "+
		"this drain says nothing of their disks; use a larger --backlog.", units.Size(float64(l.config.Backlog)))
	return ctx.Err()
}

func (l *loop) measure(ctx context.Context) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helping, stopHelpers := context.WithCancel(ctx)
	defer stopHelpers()
	if l.keepsAll {
		helpers.Go(func() { l.trimWhatWasRead(helping) })
	}
	load := l.measuredLoad()
	if l.config.OneAtATime {
		load.AfterEach = l.awaitEach()
	}
	l.monitor.watchConsumers(l.consumers, consume.Limits{}, l.checkers)
	var limits consume.Limits
	if l.checked.Backlog != nil { // otherwise they can read no faster than the producers write
		limits.Rates = l.groupRates(l.config.MaxThroughput)
	}
	l.consumers.Release(limits, func() {})
	measuring := func() {
		l.monitor.beginMeasuring()
		if l.checked.Backlog == nil { // the drain began with the release
			l.consumers.Restart()
		}
	}
	var err error
	if l.result.Mode == ModeRebalance {
		err = l.rebalance(ctx, load, measuring)
	} else {
		err = l.warmAndMeasure(ctx, l.producers, load, measuring)
	}
	if err != nil {
		return err
	}
	l.checked.FinalLag = l.monitor.lag()
	l.finish(ctx)
	return nil
}

// trimWhatWasRead bounds the embedded cluster's disk without losing a record that a group has yet to read.
func (l *loop) trimWhatWasRead(ctx context.Context) {
	for pace.Sleep(ctx, time.Second) {
		_ = topics.Trim(ctx, l.admin, l.layout, l.readByAll()) // the next try frees as much
	}
}

func (l *loop) readByAll() []int64 {
	least := l.checkers[0].Positions()
	for _, checker := range l.checkers[1:] {
		for slot, position := range checker.Positions() {
			least[slot] = min(least[slot], position)
		}
	}
	return least
}

// awaitEach returns a function that holds the producer until its last record has been read, and reports whether it was.
func (l *loop) awaitEach() func(context.Context) bool {
	var sent int64
	timeout := time.NewTimer(0)
	return func(ctx context.Context) bool {
		timeout.Reset(l.config.Timeout)
		for sent++; ; {
			if found := l.checkers[0].Findings(); found.Seen[verify.Warmup]+found.Seen[verify.Measured] >= sent {
				if found.Seen[verify.Measured]%1000 == 1 {
					l.checked.Samples = append(l.checked.Samples, units.Milliseconds(found.LastLatency))
				}
				return true
			}
			select {
			case <-l.arrived:
			case <-timeout.C:
				return false
			case <-ctx.Done():
				return true
			}
		}
	}
}

// finish lets the consumers read to the end, and settles the check.
func (l *loop) finish(ctx context.Context) {
	// After Ctrl-C the consumers get a moment more.
	draining, stop := outlasting(ctx, 2*time.Second)
	defer stop()
	atOwnPace := l.drain(draining)
	l.monitor.stop()
	totals := l.describeConsumers(l.consumers)
	if atOwnPace != nil {
		seconds := atOwnPace.LastRecord.Sub(atOwnPace.Start).Seconds()
		l.result.Consume.RecordsPerSec, l.result.Consume.BytesPerSec = units.Ratio(atOwnPace.Records, seconds), units.Ratio(atOwnPace.Bytes, seconds)
		l.result.warn("drain-hurried", "The consumers were still behind %v after the producers ended, so kperf read the rest at full speed to check it. "+
			"Their rate leaves that out, but end-to-end latency is too low. Raise --timeout to wait longer.", l.config.Timeout)
	}
	// Only the end offsets as they are now tell a record that the log lacks from one that was not reached.
	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	ends, err := topics.Offsets(asking, l.admin, l.layout, topics.LogEnd)
	if err != nil {
		ends = slices.Repeat([]int64{math.MaxInt64}, len(l.start))
	}
	l.settle(ends, totals.Start)
	if first, err := topics.Offsets(asking, l.admin, l.layout, topics.Earliest); l.checked.Lost > 0 && !l.keepsAll && err == nil {
		for slot := range first {
			if first[slot] > l.start[slot] {
				l.result.warn("retention-overtook", "Retention deleted records during the run, perhaps before they were read, which counts as loss. Lengthen it.")
				break
			}
		}
	}
}

// drain returns when every group has passed the last acknowledged record, or nothing has come for the timeout.
// If it had to drop the processing time to get there, it returns the totals at that moment.
func (l *loop) drain(ctx context.Context) (atOwnPace *consume.Totals) {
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
	for left > 0 && time.Since(moved) < l.config.Timeout+l.config.Processing && l.consumers.Err() == nil && pace.Sleep(ctx, 2*time.Millisecond) {
		var behind int64
		for _, checker := range l.checkers {
			for slot, position := range checker.Positions() {
				behind += max(0, targets[slot]-position)
			}
		}
		if behind < left {
			left, moved = behind, time.Now()
		}
		if l.config.Processing > 0 && atOwnPace == nil && left > 0 && time.Since(began) > l.config.Timeout {
			atOwnPace, l.hurriedAt = new(l.consumers.Totals()), time.Now()
			l.consumers.Hurry()
		}
	}
	l.consumers.Stop()
	return atOwnPace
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
			l.result.warn("backlog-outlasted", "The producers ended before the backlog was drained, so part of the drain had no load beside it. Use a longer --duration.")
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
