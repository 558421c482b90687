package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/metrics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

func addProgress(command *cobra.Command) {
	rowFlag(command, "reporting-interval", "Output", "TIME", "5s", "between lines of progress")
	rowFlag(command, "metrics-listen", "Output", "ADDRESS", "", "serve Prometheus metrics here, such as :9400")
}

// watchRun returns a receiver of progress: each second on a terminal, and else a plain line at each interval.
func (s *status) watchRun(interval time.Duration) func(perf.Progress) {
	if s.live {
		interval = min(interval, time.Second)
	}

	var last perf.Progress
	var warmup time.Duration // The measurement has a clock of its own, which is that of faults, events and charts.
	return func(now perf.Progress) {
		anotherRun := now.Elapsed < last.Elapsed
		filled := last.Stage == perf.StageFill && now.Stage != last.Stage
		if anotherRun || filled {
			last = perf.Progress{}
			warmup = 0
		}
		if now.Stage == perf.StageWarmup {
			warmup = now.Elapsed
		}

		if (now.Elapsed - last.Elapsed).Seconds() < 0.98*interval.Seconds() {
			return
		}

		line := progressLine(last, now, warmup)
		last = now
		if s.live {
			s.show(progressBar(now.Fraction) + line)
		} else {
			s.say(line)
		}
	}
}

var stageNames = map[perf.Stage]string{perf.StageFill: "filling", perf.StageWarmup: "warming up", perf.StageMeasure: "measuring"}

// progressLine describes the time since the last line.
func progressLine(last, now perf.Progress, warmup time.Duration) string {
	records, bytes := now.Acknowledged-last.Acknowledged, now.Bytes-last.Bytes
	if now.Acknowledged == 0 {
		records, bytes = now.Consumed-last.Consumed, now.ConsumedBytes-last.ConsumedBytes
	}

	seconds := (now.Elapsed - last.Elapsed).Seconds()
	clock := now.Elapsed
	if now.Stage == perf.StageMeasure {
		clock -= warmup
	}

	line := fmt.Sprintf("%3.0f s %s: %s records/s, %s MB/s", clock.Seconds(), stageNames[now.Stage],
		units.Figure(float64(records)/seconds), units.Figure(float64(bytes)/seconds/units.MB))

	if p99 := now.CutP99(); p99 > 0 {
		line += ", p99 " + units.Figure(units.Milliseconds(p99)) + " ms"
	}
	if now.Lag > 0 {
		line += ", lag " + units.Whole(now.Lag)
	}
	if now.Failed > 0 {
		line += ", " + units.Whole(now.Failed) + " failed"
	}
	return line
}

// sayEvent prints an event on a line of its own.
func (s *status) sayEvent(event perf.Event) { s.say(eventLine(event)) }

// sayMajorEvent stands in for sayEvent in a search, whose many runs would repeat every event.
func (s *status) sayMajorEvent(event perf.Event) {
	if isMajor(event) {
		s.sayEvent(event)
	}
}

// isMajor reports whether an event is a fault, or a broker that went or returned, during the measurement.
func isMajor(event perf.Event) bool {
	return event.At >= 0 && (event.Kind == perf.EventFault || event.Kind == perf.EventBrokerDown || event.Kind == perf.EventBrokerUp)
}

// eventLine names its clock, which is that of faults and reports.
func eventLine(event perf.Event) string {
	text := cmp.Or(event.Text, string(event.Kind))
	if event.At < 0 {
		return "Before the measurement: " + text
	}
	return fmt.Sprintf("At %.1f s of the measurement: %s", event.At, text)
}

func progressBar(fraction float64) string {
	const length = 12

	done := int(length * min(1, max(0, fraction)))
	return "[" + strings.Repeat("#", done) + strings.Repeat("-", length-done) + "]"
}

// serveMetrics passes the runner's progress and events to Prometheus too, if the flag asks for that.
func (a *app) serveMetrics(command *cobra.Command, runner *perf.Runner) (stop func(), err error) {
	address, wanted := changed(command, "metrics-listen")
	if !wanted {
		return func() {}, nil
	}
	if address == "" {
		return nil, problem.New("--metrics-listen", "is empty; is a shell variable unset?")
	}

	server, err := metrics.Serve(context.WithoutCancel(command.Context()), address)
	if err != nil {
		return nil, problem.New("--metrics-listen", "%v", err)
	}
	a.status.say("Serving metrics at http://" + server.Address + "/metrics")

	show := runner.Progress
	runner.Progress = func(progress perf.Progress) {
		server.Update(progress)
		show(progress)
	}

	tell := runner.OnEvent
	runner.OnEvent = func(event perf.Event) {
		server.Count(event)
		if tell != nil {
			tell(event)
		}
	}
	return server.Close, nil
}
