package perf

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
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
	l.result.warn(warning.BacklogCached, "A backlog smaller than the brokers' memory is read from cache. If theirs is above %s, "+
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
	for wait.For(ctx, time.Second) {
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
