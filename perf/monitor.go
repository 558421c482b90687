package perf

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
)

const (
	tick          = 100 * time.Millisecond
	ticksPerPoint = 10
)

// monitor watches a run from the side. It reports progress, cuts the series, and gathers the histograms.
type monitor struct {
	report    func(Progress)
	compilers kafka.Compilers
	ticker    *time.Ticker
	stop      func() // ends the measurement; it may be called again

	measuring atomic.Pointer[moment]

	mu        sync.Mutex
	stage     Stage
	origin    time.Time // of the first stage that counts
	sending   *produce.Sending
	finished  produce.Counts // of earlier loads
	filled    int64          // records of a backlog
	consumers *consume.Consumers
	limits    consume.Limits
	checkers  []*verify.Checker
	ended     moment

	ticks                         int
	cutAt                         time.Time
	cutFrom                       Progress
	series                        series
	second                        latency.Histogram
	fromSchedule, fromSend, whole latency.Histogram // whole is end to end
	p99                           time.Duration
	pointLag, maxLag              int64
}

// moment is a time, and what the process and the brokers' compilers had used by then.
type moment struct {
	compiling time.Duration
	at        time.Time
	host.Usage
}

func (m *monitor) now() moment { return moment{m.compilers.CPU(), time.Now(), host.Used()} }

func newMonitor(report func(Progress), compilers kafka.Compilers) *monitor {
	m := &monitor{report: report, compilers: compilers, ticker: time.NewTicker(tick)}
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-quit:
				return
			case <-m.ticker.C:
				m.observe()
			}
		}
	}()
	m.stop = sync.OnceFunc(func() {
		m.ticker.Stop()
		close(quit)
		<-done
		m.mu.Lock()
		defer m.mu.Unlock()
		m.ended = m.now()
		m.cut()
	})
	return m
}

// noteMeasuring marks the start of the measurement. It takes no lock, so consumers may call it under theirs.
func (m *monitor) noteMeasuring() { m.measuring.Store(new(m.now())) }

// beginMeasuring also lines the series up with that start.
func (m *monitor) beginMeasuring() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cut()
	m.noteMeasuring()
	m.restartClock()
}

func (m *monitor) restartClock() {
	m.ticker.Reset(tick)
	if m.ticks, m.cutAt = 0, time.Now(); m.origin.IsZero() {
		m.origin = m.cutAt
	}
}

func (m *monitor) watch(stage Stage, sending *produce.Sending) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stage, m.sending = stage, sending; m.origin.IsZero() {
		m.restartClock()
	}
}

func (m *monitor) watchConsumers(consumers *consume.Consumers, limits consume.Limits, checkers []*verify.Checker) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stage, m.consumers, m.limits, m.checkers = StageWarmup, consumers, limits, checkers
	m.restartClock()
}

// sent closes the load being watched, and returns its latencies from schedule and from send.
func (m *monitor) sent() (fromSchedule, fromSend *Latency) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cut()
	m.finished, m.sending = m.produced(), nil
	fromSchedule, fromSend = summarize(&m.fromSchedule), summarize(&m.fromSend)
	m.fromSchedule.Reset()
	m.fromSend.Reset()
	if m.stage == StageFill { // which is no part of the run's story
		m.filled, m.finished, m.cutFrom, m.series = m.finished.Acknowledged, produce.Counts{}, Progress{}, series{}
		m.stage, m.origin, m.cutAt, m.p99 = "", time.Time{}, time.Time{}, 0
	}
	return fromSchedule, fromSend
}

func (m *monitor) produced() produce.Counts {
	if m.sending == nil {
		return m.finished
	}
	return m.finished.Plus(m.sending.Counts())
}

func (m *monitor) observe() {
	m.mu.Lock()
	if m.stage == "" {
		m.mu.Unlock()
		return
	}
	progress := m.progress()
	if m.ticks++; m.ticks%ticksPerPoint == 0 {
		m.cut()
	}
	if progress.P99 = m.p99; m.sending != nil {
		progress.Slowest = m.sending.CutSlowest()
	}
	m.mu.Unlock()
	if m.report != nil {
		m.report(progress)
	}
}

func (m *monitor) progress() Progress {
	counts := m.produced()
	p := Progress{
		Stage: m.stage, Elapsed: time.Since(m.origin), Fraction: 1,
		Acknowledged: counts.Acknowledged, Bytes: counts.Bytes, KeyBytes: counts.KeyBytes,
		Failed: counts.Failed + counts.Unconfirmed, LatencySeconds: counts.SendSeconds,
	}
	if s := m.sending; s != nil {
		p.Fraction = fraction(counts.Acknowledged-m.finished.Acknowledged, s.Load.Records, time.Since(s.Start), s.Load.Duration)
	}
	if m.consumers != nil {
		totals := m.consumers.Totals()
		p.Consumed, p.ConsumedBytes, p.Join = totals.AllRecords, totals.AllBytes, m.consumers.JoinTime
		if start := m.measuring.Load(); m.checkers == nil && start != nil {
			p.Stage, p.Fraction = StageMeasure, fraction(totals.SlowestGroup, m.limits.Records, time.Since(start.at), m.limits.Duration)
		} else if m.checkers == nil {
			p.Fraction = fraction(totals.SlowestGroup, m.limits.WarmupRecords, p.Elapsed, m.limits.Warmup)
		}
	}
	for _, checker := range m.checkers {
		seen := checker.Findings().Seen
		p.Lag = max(p.Lag, m.filled+counts.Acknowledged-seen[verify.Warmup]-seen[verify.Measured]-seen[verify.Backlog])
	}
	if m.pointLag = max(m.pointLag, p.Lag); p.Stage == StageMeasure {
		m.maxLag = max(m.maxLag, p.Lag)
	}
	return p
}

func fraction(records, allRecords int64, elapsed, duration time.Duration) float64 {
	return min(1, max(units.Ratio(records, allRecords), units.Ratio(elapsed.Seconds(), duration.Seconds())))
}

// cut ends a point of the series.
func (m *monitor) cut() {
	if m.cutAt.IsZero() {
		return
	}
	at, p := time.Now(), m.progress()
	point := Point{
		At: m.cutAt.Sub(m.origin).Seconds(), Seconds: at.Sub(m.cutAt).Seconds(), Lag: m.pointLag,
		Produced: p.Acknowledged - m.cutFrom.Acknowledged, ProducedBytes: p.Bytes - m.cutFrom.Bytes,
		Consumed: p.Consumed - m.cutFrom.Consumed, ConsumedBytes: p.ConsumedBytes - m.cutFrom.ConsumedBytes,
	}
	if m.sending != nil {
		m.sending.CutLatency(&m.second, &m.fromSend)
		m.p99 = m.second.Percentile(99)
		point.P99, point.Max = units.Milliseconds(m.p99), units.Milliseconds(m.second.Max())
		m.fromSchedule.Merge(&m.second)
		m.second.Reset()
	}
	for _, checker := range m.checkers {
		checker.CutLatency(&m.second)
	}
	point.EndToEndP99 = units.Milliseconds(m.second.Percentile(99))
	m.whole.Merge(&m.second)
	m.second.Reset()
	m.series.add(point)
	m.cutAt, m.cutFrom, m.pointLag = at, p, 0
}

func (m *monitor) lag() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.progress().Lag
}

// endToEnd is for after stop, as is all below.
func (m *monitor) endToEnd() (whole *Latency, maxLag int64) { return summarize(&m.whole), m.maxLag }

func (m *monitor) started() *moment { return cmp.Or(m.measuring.Load(), &m.ended) }

// compiling returns the cores that the brokers' compilers used.
func (m *monitor) compiling() float64 {
	start := m.started()
	return units.Ratio((m.ended.compiling - start.compiling).Seconds(), m.ended.at.Sub(start.at).Seconds())
}

func (m *monitor) describe(result *Result) {
	start := m.started()
	result.Started, result.Series = start.at, m.series.from(start.at.Sub(m.origin).Seconds())
	cpu, cores := (m.ended.CPU - start.CPU).Seconds(), runtime.GOMAXPROCS(0)
	result.Generator = Generator{
		CPUSeconds: cpu, Cores: cores, PeakMemoryBytes: m.ended.PeakMemory,
		Busy: min(1, units.Ratio(cpu, m.ended.at.Sub(start.at).Seconds()*float64(cores))),
	}
}
