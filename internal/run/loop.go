package run

import (
	"context"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// loop drives producers and consumer groups on the same topics, with a checker for each group. With per-topic, the
// first producers of all topics share an account in the ledger, and their first groups a checker, and so on.
type loop struct {
	sender
	ledger    *verify.Ledger
	start     []int64       // by slot: where the groups began
	arrived   chan struct{} // signalled after each read
	released  bool
	hurriedAt time.Time // when the processing time was dropped, if it was
	checked   Checked

	unreplicated bool // when the drain last asked, acknowledged records lay above the high watermark
}

func (l *loop) open(ctx context.Context) error {
	if err := l.planReading(ctx, topics.Latest); err != nil {
		return err
	}
	l.start = l.reading.Start
	l.reading.SkipOlder = true
	l.reading.Inspect = l.inspect
	l.reading.InspectBatch = func(group int, arrival verify.Arrival, decompressor kgo.Decompressor) (verify.Counted, error) {
		return l.checkers[group].ReadBatch(arrival, decompressor)
	}
	l.reading.Truncated = func(group, slot int, offset int64) { l.checkers[group].Truncate(slot, offset) }

	l.ledger = verify.NewLedger(l.Producers, len(l.layout.Partitions))
	for range l.Groups {
		l.checkers = append(l.checkers, verify.NewChecker(l.ledger, l.start))
	}
	if l.Shares() {
		l.checkSharing()
	} else {
		l.checkers[0].KeepHistory()
	}

	if l.reading.Batch {
		for slot := range l.ledger.Compacted {
			cleanup, _ := l.cleanupOf(ctx, slot)
			l.ledger.Compacted[slot] = cleanup.Compacts
		}
	}

	l.load = l.measuredLoad()
	if l.OneAtATime {
		l.load.AfterEach = l.awaitEach()
	}

	loads := l.withWarmup(l.load)
	if l.Backlog > 0 {
		loads = append(loads, l.backlogLoad())
	}
	return l.openProducers(ctx, l.reading.Batch, l.ledger, loads)
}

func (l *loop) backlogLoad() produce.Load {
	load := l.fullSpeed(verify.Backlog)
	load.Records = max(1, l.share(int64(math.Ceil(float64(l.Backlog)/l.Pool.MeanSize))))
	return load
}

func (l *loop) inspect(group, slot int, records []*kgo.Record, at time.Time) (count, bytes int64) {
	count, bytes = l.checkers[group].Read(slot, records, at)

	select {
	case l.arrived <- struct{}{}:
	default:
	}
	return count, bytes
}

// fill writes the backlog.
func (l *loop) fill(ctx context.Context) error {
	if l.Backlog == 0 {
		return nil
	}

	size := float64(l.Backlog)
	if err := l.checkSpace(size); err != nil {
		return err
	}

	written, err := l.sendFill(ctx, l.backlogLoad())
	if err != nil {
		return err
	}

	l.checked.Backlog = &Backlog{Records: written.Acknowledged, Bytes: written.Bytes}
	l.warn(warning.BacklogCached, "A backlog smaller than the brokers' memory is read from cache. If theirs is above %s, "+
		"this drain says nothing of their disks; use a larger --backlog.", units.Size(size))
	return nil
}

func (l *loop) warmUp(ctx context.Context) error {
	l.release(ctx)
	return l.sender.warmUp(ctx)
}

// release lets the consumers read, if they do not already.
func (l *loop) release(ctx context.Context) {
	if l.released {
		return
	}
	l.released = true

	// Without a backlog they can read no faster than the producers write.
	var limits consume.Limits
	if l.Backlog > 0 {
		limits.Rates = l.groupRates(l.MaxThroughput)
	} else if l.Fed || l.topics.existed() && l.StartAfter > 0 || l.Shares() && l.Group != "" {
		l.skipOthersRecords(ctx)
	}

	l.recorder.watchConsumers(l.consumers, consume.Limits{}, l.checkers)
	l.consumers.Release(limits, func() {})
	l.watchForHoldups()
}

// skipOthersRecords passes over what others wrote since the groups formed. Reading that first would count as this
// workload's latency.
func (l *loop) skipOthersRecords(ctx context.Context) {
	ends, err := l.offsets(ctx, topics.Latest)
	if err != nil {
		if ctx.Err() == nil {
			l.fail("The end offsets cannot be read: %v.", err)
		}
		return
	}

	l.start = ends
	l.consumers.SkipTo(ends)
	for _, checker := range l.checkers {
		checker.SkipTo(ends)
	}
}

func (l *loop) measure(ctx context.Context) error {
	l.release(ctx)

	// An event may end the load. The consumers then still read to the end.
	producing, stopProducing := context.WithCancel(ctx)
	defer stopProducing()
	context.AfterFunc(l.loading, stopProducing)

	err := l.sendMeasured(producing, func() {
		l.recorder.beginMeasuring()
		if l.Backlog == 0 { // A backlog's drain began with the release.
			l.consumers.Restart()
		}
	})
	l.closeToEvents()

	l.checked.FinalLag = l.recorder.lag()
	l.finish(ctx)
	return err
}

// awaitEach returns a function that holds the producer until its last record has been read, and reports whether it was.
func (l *loop) awaitEach() func(context.Context) bool {
	const sampleEvery = 1000

	var sent int64
	timeout := time.NewTimer(0)
	return func(ctx context.Context) bool {
		sent++
		timeout.Reset(l.Timeout)

		for {
			found := l.checkers[0].Findings()
			if found.Seen[verify.Warmup]+found.Seen[verify.Measured] >= sent {
				if found.Seen[verify.Measured]%sampleEvery == 1 {
					l.checked.Samples = append(l.checked.Samples, found.LastLatency)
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
