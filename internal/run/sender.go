package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// sender drives a workload that only writes.
type sender struct {
	*workload
	load produce.Load
}

func (s *sender) open(ctx context.Context) error {
	s.load = s.measuredLoad()
	return s.openProducers(ctx, s.Engine == settings.BatchEngine, nil, s.withWarmup(s.load))
}

func (*sender) fill(context.Context) error { return nil }

// warmUp drains before the clock starts. Records still queued from it would take measured time without counting,
// and so lower the rate.
func (s *sender) warmUp(ctx context.Context) (err error) {
	s.outcome.Warmup, err = s.send(ctx, s.warmupLoad(s.load), StageWarmup, func() {})
	return err
}

func (s *sender) measure(ctx context.Context) error {
	return s.sendMeasured(ctx, s.recorder.beginMeasuring)
}

func (s *sender) sendMeasured(ctx context.Context, starting func()) (err error) {
	s.outcome.Sent = s.neverSent()
	if s.failed() || ctx.Err() != nil {
		return nil
	}

	sent, err := s.send(ctx, s.load, StageMeasure, starting)
	if err == nil {
		s.outcome.Sent = sent
	}
	return err
}

// neverSent describes a measurement that did not begin. Only the warm-up's troubles carry over: its rate is no measurement.
func (s *sender) neverSent() *Sent {
	sent := new(Sent)
	sent.Unsent = s.load.Records

	if warm := s.outcome.Warmup; warm != nil {
		sent.Failed = warm.Failed
		sent.Unconfirmed = warm.Unconfirmed
		sent.Unsent += warm.Unsent
		sent.Errors = warm.Errors
	}
	return sent
}

func (w *workload) openProducers(ctx context.Context, batch bool, ledger *verify.Ledger, loads []produce.Load) (err error) {
	spec := produce.Spec{
		Client:    &w.client,
		Layout:    w.layout,
		Leaders:   w.leaders,
		Pool:      w.Pool,
		Producers: w.AllProducers(),
		PerTopic:  w.PerTopic,
		Batch:     batch,
		Loads:     loads,
		Ledger:    ledger,
		Worker:    w.Worker,
		Workers:   w.Workers,
		Notify:    w.run.env.say,
	}

	perBatch := float64(w.client.Producer.BatchSize-recordbatch.HeaderBytes) / w.Pool.MeanSize
	if w.client.Producer.Codec != client.Uncompressed && w.Pool.RepeatsWithin(perBatch) {
		w.warn(warning.PayloadRepeats, "Values are drawn from only %s, so they repeat within a batch and the compression "+
			"ratio is too good. Use at least %s.", units.Plural(w.Pool.Entries(), "payload"), units.Grouped(10*perBatch, 0))
	}

	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()

	spec.Limit = w.batchLimit(ctx)
	w.producers, err = produce.Open(ctx, spec)
	if err == nil && w.producers.HeldTo > 0 {
		w.warn(warning.SettingAdjusted, "To fit the topic's max.message.bytes of %s, a batch holds at most %s bytes before "+
			"compression, which is less than batch-size allows. Larger batches need a larger max.message.bytes.",
			units.Whole(spec.Limit.Bytes), units.Whole(w.producers.HeldTo))
	}
	return err
}

// batchLimit returns the largest batch that all the topics take. Where their settings cannot be read, it goes by the user's.
func (w *workload) batchLimit(ctx context.Context) (limit produce.BatchLimit) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()

	for _, config := range topics.Configs(ctx, w.admin, w.layout.Names()) {
		if config.Err != nil {
			config.Values = w.TopicConfigs
		}
		if bytes := config.MaxMessageBytes(); bytes > 0 {
			limit.Bytes = min(bytes, cmp.Or(limit.Bytes, bytes))
		}

		stored := cmp.Or(config.Values["compression.type"], "producer")
		if stored != "producer" && stored != string(w.client.Producer.Codec) {
			limit.Recompressed = true
		}
	}
	return limit
}

// send runs one load to its end, and calls starting just before it. Records that were not acknowledged fail the workload.
func (w *workload) send(ctx context.Context, load produce.Load, stage Stage, starting func()) (*Sent, error) {
	unacknowledged := w.client.Producer.Acks == client.AcksNone

	var before []int64
	if unacknowledged {
		var err error
		before, err = w.offsets(ctx, topics.LogEnd)
		if err != nil {
			return nil, fmt.Errorf("acks=0 is checked against the end offsets, which cannot be read: %w", err)
		}
	}

	starting()
	sending := w.producers.Start(ctx, load)
	w.recorder.watchLoad(stage, sending)
	sent := &Sent{Outcome: sending.Wait()}

	if unacknowledged {
		w.confirmByOffsets(ctx, &sent.Outcome, before, sending.Start, stage)
	}
	sent.FromSchedule, sent.FromSend = w.recorder.endLoad(sent.Stranded)
	if committed := sent.Committed; committed != nil {
		sent.FromSchedule, sent.FromSend = committed.FromSchedule, committed.FromSend
	}

	if stage == StageMeasure || stage == StageFill && !w.Mode.Writes() {
		w.warnOfShortfall(sent)
	}
	if stage == StageMeasure {
		w.warnOfStock(ctx, sending)
	}
	if err := w.recoverFromDrop(ctx, sent, stage); err != nil {
		return nil, err
	}

	unanswered := sent.Failed + sent.Unconfirmed
	switch {
	case sent.Stopped != nil:
		w.fail("The run was stopped: %v.", sent.Stopped)
	case unanswered > 0:
		w.fail("%s of %s sent were not acknowledged.", units.Whole(unanswered), units.Plural(sent.Sent, "record"))
	}
	return sent, nil
}

// recoverFromDrop is for a load that ended by dropping its queue, which closes the producers.
func (w *workload) recoverFromDrop(ctx context.Context, sent *Sent, stage Stage) error {
	if sent.Dropped == 0 || ctx.Err() != nil {
		return nil
	}

	if stage == StageMeasure {
		w.warn(warning.QueueDropped, "The producers still had %s queued well after the duration. Those were never sent, and "+
			"are not in the figures. A smaller buffer.memory shortens the queue.", units.Plural(sent.Dropped, "record"))
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()

	reopened, err := w.producers.Reopen(ctx)
	if err == nil {
		w.producers = reopened
	}
	return err
}

// sendFill writes records that must be there before the clock starts, so any failure is an error.
func (w *workload) sendFill(ctx context.Context, load produce.Load) (*Sent, error) {
	sent, err := w.send(ctx, load, StageFill, func() {})
	if err != nil {
		return nil, err
	}

	if w.failed() {
		var kinds []string
		for _, e := range sent.Errors {
			kinds = append(kinds, e.Kind+": "+e.Message)
		}
		return nil, fmt.Errorf("cannot fill the topic: %s %s", w.failure(), strings.Join(kinds, " "))
	}
	return sent, ctx.Err()
}
