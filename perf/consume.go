package perf

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
)

// quietEnd is how long before the end of a timed run its last record may come without a reason being sought.
const quietEnd = 100 * time.Millisecond

func (s *session) consume(ctx context.Context) error {
	c := s.config
	edge := topics.Earliest
	if c.FromLatest || c.Fills() {
		edge = topics.Latest
	}
	spec, err := s.consumerSpec(ctx, edge)
	if err == nil && c.Fills() {
		err = s.fill(ctx, &spec)
	}
	if err != nil {
		return err
	}
	consumers, err := consume.Join(ctx, spec)
	if err != nil {
		return err
	}
	defer consumers.Close()
	if err := s.startTogether(ctx); err != nil {
		return err
	}
	limits := consume.Limits{WarmupRecords: s.share(c.WarmupRecords), Duration: c.Duration, Warmup: c.Warmup}
	limits.Records = s.share(max(0, c.Records-c.WarmupRecords))
	if c.Records > 0 {
		limits.Records += limits.WarmupRecords
	}
	limits.Rates = s.groupRates(c.Throughput, c.MaxThroughput)
	s.monitor.watchConsumers(consumers, limits, nil)
	consumers.Release(limits, s.monitor.noteMeasuring)
	idled := consumers.Wait(ctx)
	consumers.Stop()
	ended := time.Now()
	s.monitor.stop()
	s.failIfStopped(consumers)
	totals := s.describeConsumers(consumers)
	for _, rate := range limits.Rates {
		target := rate.Records(units.Ratio(totals.Bytes, totals.Records)) * float64(c.Groups)
		s.result.Consume.TargetPerSec = min(target, cmp.Or(s.result.Consume.TargetPerSec, target))
	}
	if totals.Reread {
		s.result.warn(warning.TopicReread,
			"The run reread the records that kperf wrote for it, so the brokers served them from cache. To read from disk, "+
				"give a --num-records larger than their memory, and no duration.")
	}
	short := totals.SlowestGroup < limits.Records || limits.Records == 0
	if quiet := ended.Sub(totals.LastRecord); ctx.Err() == nil && consumers.Err() == nil && (idled || short && quiet > quietEnd) {
		s.explainQuietEnd(ctx, consumers, spec, limits, idled)
	}
	return nil
}

// groupRates returns one group's share of each rate that is set.
func (s *session) groupRates(totals ...units.Rate) (shares []units.Rate) {
	for _, rate := range totals {
		if rate.PerSecond /= float64(s.config.Groups * s.config.Workers); rate.PerSecond > 0 {
			shares = append(shares, rate)
		}
	}
	return shares
}

func (s *session) consumerSpec(ctx context.Context, start topics.Edge) (consume.Spec, error) {
	c := s.config
	spec := consume.Spec{
		Client: s.client, Layout: s.layout, Leaders: s.leaders, Members: c.Consumers,
		Batch: c.Engine == settings.BatchEngine, Timeout: c.Timeout, Processing: c.Processing,
	}
	var err error
	if spec.Groups, spec.Shared, err = s.groupNames(ctx); err == nil {
		spec.Start, err = topics.Offsets(ctx, s.admin, s.layout, start)
	}
	return spec, err
}

// fill writes what the run will read, and waits until it is replicated, which must not count as reading time.
func (s *session) fill(ctx context.Context, spec *consume.Spec) error {
	c, load := s.config, s.fullSpeed(verify.Warmup)
	total := cmp.Or(c.Records, int64(math.Ceil(settings.DefaultFillBytes/s.pool.MeanSize)))
	load.Records = s.share(total-min(total, c.WarmupRecords)) + s.share(c.WarmupRecords)
	if err := s.checkSpace(float64(total) * s.pool.MeanSize); err != nil {
		return err
	}
	producers, err := s.openProducers(ctx, c.BatchIsFaithful(), nil)
	if err != nil {
		return err
	}
	defer producers.Close()
	if _, err = s.send(ctx, producers, load, StageFill, nil); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*setupTimeout)
	defer cancel()
	written, err := topics.Offsets(ctx, s.admin, s.layout, topics.LogEnd)
	for readable := spec.Start; err == nil && topics.Between(readable, written) > 0; wait.For(ctx, 10*time.Millisecond) {
		readable, err = topics.Offsets(ctx, s.admin, s.layout, topics.Latest)
	}
	if spec.SkipOlder = true; c.Records == 0 || c.Warmup > 0 {
		spec.RereadFrom = written
	}
	return err
}

// describeConsumers fills in the result's Consume. The rate ends at the last record, not at the timeout after it.
func (s *session) describeConsumers(consumers *consume.Consumers) consume.Totals {
	totals := consumers.Totals()
	var window time.Duration
	if totals.Records > 0 {
		window = totals.LastRecord.Sub(totals.Start)
	}
	described := &Consume{
		Flow:        s.flow(totals.Records, totals.Bytes, window, consumers.Traffic()),
		JoinSeconds: consumers.JoinTime.Seconds(), MaxPartitionLag: totals.Lag,
	}
	idle := 0
	for _, group := range consumers.Groups {
		for _, member := range group.Members() {
			described.Members = append(described.Members, s.describeMember(member))
			if len(member.Partitions) == 0 {
				idle++
			}
		}
	}
	if idle > 0 && s.result.Mode != ModeRebalance {
		s.result.warn(warning.IdleConsumers,
			"%s had no partition to read: a partition has one reader in a group. Add partitions, or use fewer consumers.",
			units.Plural(idle, "consumer"))
	}
	s.result.Consume = described
	return totals
}

func (s *session) failIfStopped(consumers *consume.Consumers) {
	if err := consumers.Err(); err != nil {
		s.result.fail("The consumers stopped: %v", err)
	}
}

func (s *session) describeMember(member consume.Member) Member {
	described := Member{Group: member.Group, Number: member.Number, Partitions: []int32{}, Records: member.Records}
	for _, partition := range member.Partitions {
		described.Partitions = append(described.Partitions, partition.ID)
		if len(s.layout.Topics) > 1 {
			described.Topics = append(described.Topics, partition.Topic)
		}
	}
	return described
}

// explainQuietEnd tells an empty topic from a short one, and both from brokers that stopped serving.
func (s *session) explainQuietEnd(ctx context.Context, consumers *consume.Consumers, spec consume.Spec, limits consume.Limits, idled bool) {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	totals := consumers.Totals()
	ends, err := topics.Offsets(ctx, s.admin, s.layout, topics.Latest)
	stalled := err != nil || spec.RereadFrom != nil || consumers.Unread(ends) > 0
	cause := "the topic holds no more"
	switch {
	case stalled:
		cause = "the brokers stopped serving, although there was more to read"
	case s.config.FromLatest:
		cause = "no new record came, and --from-latest skips older ones"
	case topics.Between(spec.Start, ends) == 0:
		cause = "the topic is empty"
	case s.config.Group != "":
		cause += " after the offsets that the group had committed"
	}
	switch read := s.result.Consume; {
	case idled && limits.Records > 0:
		s.result.fail("Read %s of %s records: %s.", units.Whole(totals.SlowestGroup), units.Whole(limits.Records), cause)
	case totals.Records == 0 || stalled && idled:
		s.result.fail("Read %s: %s.", units.Plural(totals.Records, "record"), cause)
	case stalled: // time spent waiting for records that were there is part of the run
		quiet := limits.Duration.Seconds() - read.Seconds
		if read.setWindow(max(read.Seconds, limits.Duration.Seconds())); quiet > 0.5 {
			s.result.warn(warning.Stalled,
				"Nothing came in the last %s, although there was more to read. Check the brokers' health and quotas.", units.Seconds(quiet))
		}
	default:
		s.result.warn(warning.TopicExhausted, "The reading ended before the duration did: %s. The rate ends at the last record.", cause)
	}
}
