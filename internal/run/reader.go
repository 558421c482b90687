package run

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
)

// reader drives a workload that only reads.
type reader struct {
	*workload
	limits   consume.Limits
	released bool
}

func (r *reader) open(ctx context.Context) error {
	r.limits = consume.Limits{
		WarmupRecords: r.share(r.WarmupRecords),
		Duration:      r.Duration,
		Warmup:        r.Warmup,
		Rates:         r.groupRates(r.Throughput, r.MaxThroughput),
	}
	if r.Records > 0 {
		r.limits.Records = r.share(r.Records-r.WarmupRecords) + r.limits.WarmupRecords
	}

	r.keepFetchesUnderCap()

	// On a cluster that kperf started, older records are those of an earlier run.
	if r.FromLatest || r.Fills() || !r.Remote() {
		return r.planReading(ctx, topics.Latest)
	}
	return r.planReading(ctx, topics.Earliest)
}

// keepFetchesUnderCap lets all the consumers' fetches together hold about a second of max-throughput. The cap paces only
// how fast they go through what they have fetched, so full fetches would still hit the brokers in bursts.
func (r *reader) keepFetchesUnderCap() {
	const leastBytes = 16 << 10

	if r.MaxThroughput.PerSecond == 0 || r.Has(settings.CommandProperty+".fetch.max.bytes") {
		return
	}

	bytesPerSec := r.MaxThroughput.Records(r.Pool.MeanSize) * r.Pool.MeanSize
	fetches := r.Workers * r.Groups * r.Consumers * len(r.leaders.Current().Brokers)
	consumer := &r.client.Consumer
	consumer.FetchMaxBytes = int(min(max(bytesPerSec/float64(fetches), leastBytes), float64(consumer.FetchMaxBytes)))
}

// fill writes what the run will read, and waits until it is replicated, which must not count as reading time.
func (r *reader) fill(ctx context.Context) error {
	if !r.Fills() {
		return nil
	}

	total := cmp.Or(r.Records, int64(math.Ceil(r.FillBytes()/(r.Pool.MeanSize+r.Pool.HeaderBytes))))
	if err := r.checkSpace(float64(total) * (r.Pool.MeanSize + r.Pool.HeaderBytes)); err != nil {
		return err
	}

	r.spreadFill()
	load := r.fullSpeed(verify.Warmup)
	load.Records = r.share(max(0, total-r.WarmupRecords)) + r.share(r.WarmupRecords)
	if err := r.openProducers(ctx, r.BatchByDefault(), nil, []produce.Load{load}); err != nil {
		return err
	}
	if _, err := r.sendFill(ctx, load); err != nil {
		return err
	}
	r.producers.Close()
	r.producers = nil

	written, err := r.awaitReplication(ctx)
	r.reading.SkipOlder = true
	if r.Records == 0 || r.Warmup > 0 {
		r.reading.RereadFrom = written
	}
	return err
}

// spreadFill gives each partition the same part of a count for slow consumers. They read so few records that whole batches
// would leave some partitions empty, and the rate would show the idle members. Keys and a chosen partitioner hold.
func (r *reader) spreadFill() {
	producer := &r.client.Producer
	if r.Processing > 0 && r.Records > 0 && !r.Pool.Keyed() && producer.Partitioner == client.BuiltIn {
		producer.Partitioner = client.RoundRobinPartitioner
	}
}

// awaitReplication returns the log end offsets, once the high watermarks have reached them.
func (r *reader) awaitReplication(ctx context.Context) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*setupTimeout)
	defer cancel()

	written, err := r.offsets(ctx, topics.LogEnd)
	for err == nil {
		var readable []int64
		readable, err = r.offsets(ctx, topics.Latest)
		if err == nil && topics.Between(readable, written) <= 0 {
			return written, nil
		}
		wait.For(ctx, 10*time.Millisecond)
	}
	return nil, err
}

// warmUp returns at the end of a warm-up by count, at which the groups begin to measure by themselves. After a warm-up
// by time they read on, uncounted, until the run begins its measurement.
func (r *reader) warmUp(ctx context.Context) error {
	warming, warmedUp := context.WithCancel(ctx)
	defer warmedUp()

	limits := r.limits
	if r.Warmup > 0 {
		limits.Warmup = math.MaxInt64
		defer time.AfterFunc(r.Warmup, warmedUp).Stop()
	}

	r.release(limits, warmedUp)
	r.consumers.Wait(warming)
	return nil
}

func (r *reader) release(limits consume.Limits, measuring func()) {
	r.released = true
	r.recorder.watchConsumers(r.consumers, r.limits, nil)
	r.consumers.Release(limits, func() {
		r.recorder.noteMeasuring()
		measuring()
	})
	r.watchForHoldups()
}

func (r *reader) measure(ctx context.Context) error {
	began, err := r.beginFollowing(ctx)

	switch {
	case !r.released:
		r.release(r.limits, func() {})
	case r.Warmup > 0:
		r.recorder.beginMeasuring()
		r.consumers.Restart()
	}

	// A silence is no end while more may come.
	idled := r.consumers.Wait(ctx)
	for idled && r.isBeingFed() && wait.For(ctx, tickLength) {
		idled = r.consumers.Wait(ctx)
	}
	r.consumers.Stop()
	ended := time.Now()
	r.recorder.stop()

	r.failIfReadingStopped()
	r.describe()
	r.explainEnd(ctx, began, ending{idled: idled, silence: ended.Sub(r.outcome.Read.LastRecord)})
	return err
}

func (r *reader) isBeingFed() bool {
	return slices.ContainsFunc(r.topics.users, func(w *workload) bool { return w.Mode.Writes() && !w.finished.Load() })
}

func (r *reader) describe() {
	r.describeReading()
	read := r.outcome.Read

	for _, rate := range r.limits.Rates {
		target := rate.Records(units.Ratio(read.Bytes, read.Records)) * float64(r.Groups)
		read.Target = min(target, cmp.Or(read.Target, target))
	}

	r.warnOfRunningOut(read)
	r.warnOfSurplus()
	if read.Reread {
		r.warn(warning.TopicReread, "The run reread the records that kperf wrote for it, so the brokers served them from cache. "+
			"To read from disk, give a --num-records larger than their memory, and no duration.")
	}
}
