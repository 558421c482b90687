package perf

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// catchUpPatience is how long end offsets may stand still before records written with acks=0 count as not stored.
const catchUpPatience = 3 * time.Second

func (s *session) produce(ctx context.Context) error {
	producers, err := s.openProducers(ctx, s.config.Engine == settings.BatchEngine, nil)
	if err != nil {
		return err
	}
	defer producers.Close()
	if err := s.startTogether(ctx); err != nil {
		return err
	}
	return s.warmAndMeasure(ctx, producers, s.measuredLoad(), s.monitor.beginMeasuring)
}

func (s *session) openProducers(ctx context.Context, batch bool, ledger *verify.Ledger) (*produce.Producers, error) {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	c := s.config
	spec := produce.Spec{
		Client: s.client, Layout: s.layout, Leaders: s.leaders, Pool: s.pool, Producers: c.Producers,
		Batch: batch, Ledger: ledger, Worker: c.Worker, Workers: c.Workers,
	}
	if c.Warmup == 0 {
		spec.MostRecords = c.Records
	}
	perBatch := float64(c.Client.Producer.BatchSize-recordbatch.HeaderBytes) / s.pool.MeanSize
	if c.Client.Producer.Codec != client.Uncompressed && s.pool.RepeatsWithin(perBatch) {
		s.result.warn(warning.PayloadRepeats, "The payload file has only %s entries, so they repeat within a batch and the compression "+
			"ratio is too good. Use a file of at least %s.", units.Whole(s.pool.Entries()), units.Grouped(10*perBatch, 0))
	}
	return produce.Open(ctx, spec)
}

// fullSpeed returns a load that is as fast as max-throughput allows.
func (s *session) fullSpeed(purpose verify.Purpose) produce.Load {
	c := s.config
	ceiling := c.MaxThroughput.Records(s.pool.MeanSize + float64(c.Payload.Headers*(c.Payload.HeaderKeySize+c.Payload.HeaderSize)))
	return produce.Load{
		Schedule: pace.Schedule{From: ceiling, To: ceiling, Part: int64(c.Worker), Parts: int64(c.Workers)},
		Ceiling:  true, Purpose: purpose,
	}
}

func (s *session) measuredLoad() produce.Load {
	c, load := s.config, s.fullSpeed(verify.Measured)
	records := max(0, c.Records-c.WarmupRecords)
	load.Records, load.Duration = s.share(records), c.Duration
	if c.Throughput.PerSecond == 0 {
		return load
	}
	from, to := c.Throughput.Records(s.pool.MeanSize), c.RampTo.Records(s.pool.MeanSize)
	if ceiling := load.Schedule.From; ceiling > 0 {
		if max(from, to) > 1.001*ceiling { // a search rounds its rates
			s.result.warn(warning.ThroughputCapped, "The throughput asked for is above max-throughput, so the run was held to %s. "+
				"Its latency is not that of the load asked for.", c.MaxThroughput)
		}
		from, to = min(from, ceiling), min(to, ceiling)
	}
	load.Schedule.From, load.Schedule.To, load.Ceiling = from, to, false
	if from != to {
		load.Schedule.Ramp = c.Duration
		byCount := time.Duration(min(2*float64(records)/(from+to), 1e9) * 1e9)
		if records > 0 && (c.Duration == 0 || byCount < c.Duration) {
			load.Schedule.Ramp = byCount
		}
	}
	return load
}

// warmAndMeasure lets the warm-up drain before the clock starts. Records still queued from it
// would take measured time without counting, and so lower the rate.
func (s *session) warmAndMeasure(ctx context.Context, producers *produce.Producers, load produce.Load, measuring func()) error {
	c := s.config
	var warmup *Warmup
	if c.Warmup > 0 || s.share(c.WarmupRecords) > 0 {
		first := load
		first.Records, first.Duration, first.Purpose, first.Schedule.Ramp = s.share(c.WarmupRecords), c.Warmup, verify.Warmup, 0
		warm, err := s.send(ctx, producers, first, StageWarmup, nil)
		if err != nil {
			return err
		}
		warmup = &Warmup{warm.Records, warm.Bytes, warm.KeyBytes, warm.Seconds, warm.SendLatency}
		if s.result.Failure != "" || ctx.Err() != nil {
			// Only the troubles carry over: a warm-up's rate is no measurement.
			s.result.Produce = &Produce{Flow: Flow{Engine: warm.Engine}, Failed: warm.Failed, Unconfirmed: warm.Unconfirmed,
				Unsent: warm.Unsent + load.Records, Errors: warm.Errors, Warmup: warmup}
			return nil
		}
	}
	measured, err := s.send(ctx, producers, load, StageMeasure, measuring)
	if err == nil {
		s.result.Produce, measured.Warmup = measured, warmup
	}
	return err
}

// send runs one load to its end. Records that were not acknowledged set the result's failure.
func (s *session) send(
	ctx context.Context, producers *produce.Producers, load produce.Load, stage Stage, starting func(),
) (*Produce, error) {
	unacknowledged := s.config.Client.Producer.Acks == client.AcksNone
	var before []int64
	if unacknowledged {
		var err error
		if before, err = topics.Offsets(ctx, s.admin, s.layout, topics.LogEnd); err != nil {
			return nil, fmt.Errorf("acks=0 is checked against the end offsets, which cannot be read: %w", err)
		}
	}
	if starting != nil {
		starting()
	}
	sending := producers.Start(ctx, load)
	s.monitor.watch(stage, sending)
	outcome := sending.Wait()
	if unacknowledged {
		s.confirmByOffsets(ctx, &outcome, before, sending.Start, stage)
	}
	p := &Produce{
		Flow:     s.flow(outcome.Acknowledged, outcome.Bytes, outcome.Window, outcome.Traffic),
		KeyBytes: outcome.KeyBytes, Failed: outcome.Failed, Unconfirmed: outcome.Unconfirmed, Unsent: outcome.Unsent,
	}
	p.TargetPerSec = units.Ratio(outcome.Sent+outcome.Unsent, outcome.Scheduled.Seconds())
	if p.Latency, p.SendLatency = s.monitor.sent(); p.Records == 0 {
		p.Latency, p.SendLatency = nil, nil
	}
	var kinds []string
	for _, e := range outcome.Errors {
		p.Errors, kinds = append(p.Errors, ErrorCount(e)), append(kinds, e.Kind)
	}
	switch {
	case outcome.Stopped != nil:
		s.result.fail("The run was stopped: %v.", outcome.Stopped)
	case p.Failed+p.Unconfirmed > 0:
		s.result.fail("%s of %s sent were not acknowledged.", units.Whole(p.Failed+p.Unconfirmed), units.Plural(outcome.Sent, "record"))
	}
	if stage == StageFill && s.result.Failure != "" {
		return nil, fmt.Errorf("cannot fill the topic: %s (%s)", s.result.Failure, strings.Join(kinds, ", "))
	}
	return p, nil
}

// confirmByOffsets stands in for acknowledgements at acks=0, where a write proves nothing. The time until
// the end offsets catch up is part of the run, and a shortfall counts as failed.
func (s *session) confirmByOffsets(ctx context.Context, outcome *produce.Outcome, before []int64, start time.Time, stage Stage) {
	written, stored, grew := outcome.Acknowledged, int64(0), time.Now()
	for pause := time.Millisecond; stored < written && time.Since(grew) < catchUpPatience; pause = min(2*pause, 20*time.Millisecond) {
		asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), catchUpPatience)
		now, err := topics.Offsets(asking, s.admin, s.layout, topics.LogEnd)
		cancel()
		if err == nil && topics.Between(before, now) > stored {
			stored, grew = topics.Between(before, now), time.Now()
			outcome.Window = max(outcome.Window, grew.Sub(start))
		}
		if stored < written {
			time.Sleep(pause)
		}
	}
	if missing := written - stored; missing > 0 {
		outcome.Acknowledged, outcome.Failed = stored, outcome.Failed+missing
		outcome.Bytes, outcome.KeyBytes = scale(outcome.Bytes, stored, written), scale(outcome.KeyBytes, stored, written)
		outcome.Errors = append(outcome.Errors, produce.Error{
			Kind: "NOT_STORED", Records: missing,
			Message: "Written with acks=0, but the end offsets did not move. Run with --acks 1 to see the broker's reason.",
		})
	} else if stage == StageMeasure && (stored > written || s.config.Workers > 1 || s.shared && s.own == nil) {
		s.result.warn(warning.Unacknowledged, "These records were written, not acknowledged: at acks=0 kperf checks the end offsets, "+
			"which other writers to this topic may have moved too. Use a topic of its own, or --acks 1.")
	}
}

// refuseAll records a run whose account may not write at all.
func (s *session) refuseAll(err error) {
	refusal, _ := errors.AsType[*kerr.Error](err)
	records := s.config.Records
	s.result.Produce = &Produce{Flow: Flow{Engine: Engine(s.config.Engine)}, Failed: records,
		Errors: []ErrorCount{{refusal.Message, refusal.Description, records}}}
	s.result.fail("No permission to write. Check this account's ACLs; --topic names a topic that it may use.")
}
