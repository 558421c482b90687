package report

import (
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// chartFigure is a figure of a run that a chart can show and a goal can bound. A goal is drawn only where its figure is.
type chartFigure struct {
	source  expect.Source
	name    string // of a latency's statistic, or of a count
	inBytes bool
}

var (
	chartedMBps         = chartFigure{source: expect.Throughput, inBytes: true}
	chartedConsumedMBps = chartFigure{source: expect.ConsumeThroughput, inBytes: true}
	chartedP99          = chartFigure{source: expect.ScheduleLatency, name: "p99"}
	chartedMax          = chartFigure{source: expect.ScheduleLatency, name: "max"}
	chartedEndToEndP99  = chartFigure{source: expect.EndToEndLatency, name: "p99"}
	chartedLag          = chartFigure{source: expect.Count, name: "lag"}
	chartedRecovery     = chartFigure{source: expect.Recovery}
)

// leadingP99 is end to end where that was measured.
func leadingP99(endToEnd bool) chartFigure {
	if endToEnd {
		return chartedEndToEndP99
	}
	return chartedP99
}

func (f chartFigure) isRate() bool {
	return f.source == expect.Throughput || f.source == expect.ConsumeThroughput
}

func (f chartFigure) isLatency() bool {
	return f.source == expect.ScheduleLatency || f.source == expect.SendLatency || f.source == expect.EndToEndLatency
}

// isCharted leaves out the counts of errors, whose goal is a line at 0 that would show nothing.
func (f chartFigure) isCharted() bool {
	return f.isRate() || f.isLatency() || f == chartedLag || f == chartedRecovery
}

func (f chartFigure) title() string {
	statistic := either(f.name == "p999", "p99.9", f.name) + when(f.name == "mean" || f.name == "max", " latency")

	return map[expect.Source]string{
		expect.ScheduleLatency:   statistic,
		expect.SendLatency:       statistic + " from send",
		expect.EndToEndLatency:   "end-to-end " + statistic,
		expect.Throughput:        "throughput",
		expect.ConsumeThroughput: "consumers' throughput",
		expect.Count:             "highest consumer lag",
		expect.Recovery:          "recovery time",
	}[f.source]
}

// unit returns what a chart measures the figure in, and how many of a bound's own units that is.
func (f chartFigure) unit() (name string, size float64) {
	switch {
	case f.inBytes:
		return "MB/s", units.MB
	case f.isRate():
		return "records/s", 1
	case f == chartedLag:
		return "records", 1
	case f == chartedRecovery:
		return "s", 1000
	}
	return "ms", 1
}

func (f chartFigure) axisLabel() string {
	unit, _ := f.unit()
	return f.title() + " (" + unit + ")"
}

// of returns the figure of a whole run, in its unit. A run that did not recover has no recovery time.
func (f chartFigure) of(run *perf.Result) (value float64, ok bool) {
	flow := f.flowOf(run)
	latency := f.latencyOf(run)

	switch {
	case flow.Records > 0 && f.inBytes:
		return flow.BytesPerSec / units.MB, true
	case flow.Records > 0:
		return flow.RecordsPerSec, true
	case latency != nil:
		value, ok = map[string]float64{
			"mean": latency.Mean, "p50": latency.P50, "p95": latency.P95, "p99": latency.P99, "p999": latency.P999, "max": latency.Max,
		}[f.name]
		return value, ok
	case f == chartedLag && run.EndToEnd != nil:
		return float64(run.EndToEnd.MaxLag), true
	case f == chartedRecovery && len(run.Disruptions) > 0:
		worst := worstOf(runView{run}.drill().impacts())
		return secondsOr(worst.RecoverySeconds, 0), !worst.unrecovered()
	}
	return 0, false
}

// flowOf is empty unless the figure is a rate that the run has.
func (f chartFigure) flowOf(run *perf.Result) perf.Flow {
	switch {
	case f.source == expect.Throughput:
		return run.Flow()
	case f.source == expect.ConsumeThroughput && run.Consume != nil:
		return run.Consume.Flow
	}
	return perf.Flow{}
}

// latencyOf is nil unless the figure is of a latency that the run has.
func (f chartFigure) latencyOf(run *perf.Result) *perf.Latency {
	switch {
	case f.source == expect.ScheduleLatency:
		return run.ProduceLatency()
	case f.source == expect.SendLatency && run.Produce != nil:
		return run.Produce.SendLatency
	case f.source == expect.EndToEndLatency:
		return run.EndToEndLatency()
	}
	return nil
}
