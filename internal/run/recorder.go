package run

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/run/disruption"
	"github.com/kperf/kperf/internal/units"
)

// recorder watches one workload from the side. It cuts its series, and gathers its histograms.
type recorder struct {
	measuring atomic.Pointer[moment]

	mu    sync.Mutex
	ended moment // zero until it is stopped
	story

	filled    int64 // records that were written before the clock started
	consumers *consume.Consumers
	limits    consume.Limits
	checkers  []*verify.Checker

	fresh                  latency.Histogram // scratch space
	second                 latency.Histogram // of the point under way
	fromSchedule, fromSend latency.Histogram // of the load being watched
	untilRead              latency.Histogram
	maxLag                 int64
}

// story is the part of a recorder that begins again after a fill.
type story struct {
	stage   Stage
	origin  time.Time // of the first stage
	sending *produce.Sending
	earlier produce.Counts // of the loads that have ended

	series   Series
	journal  disruption.Journal
	refusals int64 // of the load being watched, up to the last point
	cutAt    time.Time
	cutFrom  Progress
	p99      time.Duration     // of the last point
	pointLag int64             // the highest since then
	uncut    latency.Histogram // from schedule, since the last call of cutP99
}

// noteMeasuring marks the start of the measurement. It takes no lock, so consumers may call it under theirs.
func (r *recorder) noteMeasuring() { r.measuring.CompareAndSwap(nil, new(processMoment())) }

// beginMeasuring also lines the series up with that start.
func (r *recorder) beginMeasuring() {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.cut()
	r.noteMeasuring()
	r.begin()
}

func (r *recorder) begin() {
	if r.origin.IsZero() {
		r.origin = time.Now()
		r.cutAt = r.origin
	}
}

func (r *recorder) watchLoad(stage Stage, sending *produce.Sending) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.stage = stage
	r.sending = sending
	r.refusals = 0
	r.begin()
}

// watchConsumers takes the checkers of a loop, or else the limits of a reader.
func (r *recorder) watchConsumers(consumers *consume.Consumers, limits consume.Limits, checkers []*verify.Checker) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.stage = StageWarmup
	r.consumers = consumers
	r.limits = limits
	r.checkers = checkers
	r.begin()
}

// endLoad closes the load being watched, and hands over its latencies. The stranded records never got an answer.
func (r *recorder) endLoad(stranded int64) (fromSchedule, fromSend latency.Histogram) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.cut()
	r.journal.AddErrors(stranded)
	r.earlier = r.produced()
	r.sending = nil

	fromSchedule, fromSend = r.fromSchedule, r.fromSend
	r.fromSchedule, r.fromSend = latency.Histogram{}, latency.Histogram{}
	return fromSchedule, fromSend
}

// forgetFill drops what was recorded so far, which is no part of the run's story.
func (r *recorder) forgetFill() {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.filled = r.earlier.Acknowledged
	r.story = story{}
}

// stop ends the measurement. Only its first call counts.
func (r *recorder) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.ended.at.IsZero() {
		ended := processMoment()
		r.cut()
		r.ended = ended
	}
}

// observe returns the workload's progress, and ends a point of its series if a whole second has passed.
func (r *recorder) observe(wholeSecond time.Time) (progress Progress, stopped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.stage == stageIdle {
		return Progress{}, false
	}
	progress = r.progress()
	if !r.ended.at.IsZero() {
		progress.Fraction = 1
		return progress, true
	}

	if wholeSecond.After(r.cutAt) {
		r.cut()
	}
	progress.P99 = r.p99
	if r.sending != nil {
		progress.Slowest = r.sending.CutSlowest()
	}
	return progress, false
}

func (r *recorder) produced() produce.Counts {
	if r.sending == nil {
		return r.earlier
	}
	return r.earlier.Plus(r.sending.Counts())
}

// progress also notes the lag that it sees.
func (r *recorder) progress() Progress {
	counts := r.produced()
	p := Progress{
		Stage:          r.stage,
		Elapsed:        time.Since(r.origin),
		Fraction:       1,
		Acknowledged:   counts.Acknowledged,
		Bytes:          counts.Bytes,
		KeyBytes:       counts.KeyBytes,
		Failed:         counts.Failed + counts.Unconfirmed,
		LatencySeconds: counts.SendSeconds,
	}

	if s := r.sending; s != nil {
		p.Fraction = fraction(counts.Acknowledged-r.earlier.Acknowledged, s.Load.Records, time.Since(s.Start), s.Load.Duration)
	}
	if r.consumers != nil {
		r.addReading(&p)
	}

	for _, checker := range r.checkers {
		found := checker.Findings()
		read := found.Seen[verify.Warmup] + found.Seen[verify.Measured] + found.Seen[verify.Backlog]
		p.Lag = max(p.Lag, r.filled+counts.Acknowledged-read-found.Vanished) // What the log has lost is not waiting to be read.
	}
	r.pointLag = max(r.pointLag, p.Lag)
	if p.Stage == StageMeasure {
		r.maxLag = max(r.maxLag, p.Lag)
	}
	return p
}

func (r *recorder) addReading(p *Progress) {
	totals := r.consumers.Totals()
	p.Consumed = totals.AllRecords
	p.ConsumedBytes = totals.AllBytes
	p.Join = r.consumers.JoinTime

	switch start := r.measuring.Load(); {
	case r.checkers != nil: // The producers set the stage.
	case start != nil:
		p.Stage = StageMeasure
		p.Fraction = fraction(totals.SlowestGroup, r.limits.Records, time.Since(start.at), r.limits.Duration)
	default:
		p.Fraction = fraction(totals.SlowestGroup, r.limits.WarmupRecords, p.Elapsed, r.limits.Warmup)
	}
}

// fraction says how near a stage is to its count or to its time, whichever is nearer.
func fraction(records, allRecords int64, elapsed, duration time.Duration) float64 {
	return min(1, max(units.Ratio(records, allRecords), units.Ratio(elapsed.Seconds(), duration.Seconds())))
}

// cut ends a point of the series.
func (r *recorder) cut() {
	if r.cutAt.IsZero() {
		return
	}

	at := time.Now()
	p := r.progress()
	point := Point{
		At:            r.cutAt.Sub(r.origin).Seconds(),
		Seconds:       at.Sub(r.cutAt).Seconds(),
		Produced:      p.Acknowledged - r.cutFrom.Acknowledged,
		ProducedBytes: p.Bytes - r.cutFrom.Bytes,
		Consumed:      p.Consumed - r.cutFrom.Consumed,
		ConsumedBytes: p.ConsumedBytes - r.cutFrom.ConsumedBytes,
		Lag:           r.pointLag,
	}
	second := r.cutSecond(at, p, point)
	r.cutLatencies(&point, &second)
	r.series.Add(point)
	r.journal.Add(second)

	r.cutAt = at
	r.cutFrom = p
	r.pointLag = 0
}

// cutSecond returns the journal's entry for a point, without its latencies.
func (r *recorder) cutSecond(at time.Time, p Progress, point Point) disruption.Second {
	second := disruption.Second{
		From:    r.cutAt,
		To:      at,
		Records: point.Produced,
		Bytes:   point.ProducedBytes,
		Lag:     point.Lag,
		Errors:  p.Failed - r.cutFrom.Failed,
	}
	if onlyReads := r.consumers != nil && r.checkers == nil; onlyReads {
		second.Records, second.Bytes = point.Consumed, point.ConsumedBytes
	}

	if r.sending != nil {
		refusals := r.sending.Refusals()
		second.Refusals = refusals - r.refusals
		second.WriteGap = r.sending.CutWriteGap()
		r.refusals = refusals
	}
	return second
}

// markEvent has the journal keep the seconds around this one.
func (r *recorder) markEvent(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.journal.Mark(now)
}

// cutLatencies gives a point and a second the percentiles of their own samples, and adds those to the whole.
func (r *recorder) cutLatencies(point *Point, second *disruption.Second) {
	if r.sending != nil {
		r.gather()
		r.p99 = r.second.Percentile(99)
		second.P99, second.Latency = r.p99, r.second.Sketch()
		point.P99 = units.Milliseconds(r.p99)
		point.Max = units.Milliseconds(r.second.Max())

		r.fromSchedule.Merge(&r.second)
		r.second.Reset()
	}

	for _, checker := range r.checkers {
		checker.CutLatency(&r.second)
	}
	second.EndToEndP99, second.UntilRead = r.second.Percentile(99), r.second.Sketch()
	point.EndToEndP99 = units.Milliseconds(second.EndToEndP99)

	r.untilRead.Merge(&r.second)
	r.second.Reset()
}

// gather takes over the samples of the load being watched.
func (r *recorder) gather() {
	r.sending.CutLatency(&r.fresh, &r.fromSend)
	r.second.Merge(&r.fresh)
	r.uncut.Merge(&r.fresh)
	r.fresh.Reset()
}

// cutP99 returns the p99 from schedule of the records acknowledged since its last call.
func (r *recorder) cutP99() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.sending != nil {
		r.gather()
	}
	p99 := r.uncut.Percentile(99)
	r.uncut.Reset()
	return p99
}

func (r *recorder) members() (members []consume.Member) {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.consumers == nil {
		return nil
	}
	for _, group := range r.consumers.Groups {
		members = append(members, group.Members()...)
	}
	return members
}

func (r *recorder) lag() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.progress().Lag
}

// endToEnd returns the latency until records were read, and the highest lag. It is for after stop.
func (r *recorder) endToEnd() (untilRead latency.Histogram, maxLag int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.untilRead, r.maxLag
}

// window returns the start and the end of the measurement. One that never began starts at its end. It is for after stop.
func (r *recorder) window() (from, to moment) {
	if start := r.measuring.Load(); start != nil {
		return *start, r.ended
	}
	return r.ended, r.ended
}

// points returns the series, with its times counted from the start of the measurement. It is for after stop.
func (r *recorder) points() []Point {
	start, _ := r.window()
	return r.series.From(start.at.Sub(r.origin).Seconds())
}
