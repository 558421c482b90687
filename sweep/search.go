package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

const (
	precision = 1.05
	// quotaWindow is how far back a broker's quota looks, by default. It lets that much through at once,
	// so no shorter step can show a quota, and what a step overdrew is forgotten only after it.
	quotaWindow = 11 * time.Second
	// leastRecords in a step; fewer say nothing of a percentile.
	leastRecords = 10
)

// search is one search for a limit. Rates are records a second.
type search struct {
	stepTime, confirmTime, maxTime time.Duration
	run                            func(rate float64, length time.Duration) (*perf.Result, error) // 0 is unthrottled
	notify                         func(string)
	limit                          *Limit

	deadline  time.Time
	overhead  time.Duration // of the last step, beyond its length
	overdrawn bool          // the last step ran into a quota
	ceiling   float64       // max-throughput, if the probe reached it
	passed    float64       // the highest rate that passed, below failed
	failed    float64       // the lowest that failed
	blamed    perf.Limiter  // for that
}

func (s *search) find(ctx context.Context) (*Limit, error) {
	s.failed = math.Inf(1)
	probe, err := s.try(ctx, Probe, 0, s.stepTime)
	if err != nil {
		return nil, err
	}
	// Starting and warming a cluster is not part of the search.
	s.deadline = time.Now().Add(s.maxTime - time.Duration(probe.Flow().Seconds*float64(time.Second)))
	s.overhead, s.ceiling, s.blamed = 0, probe.Flow().TargetPerSec, probe.Verdict.Limiter
	if probe.Flow().Records == 0 && ctx.Err() == nil {
		return nil, fmt.Errorf("nothing was acknowledged, so there is no limit to find: %s", failureOf(probe))
	}
	rate := cmp.Or(s.ceiling, probe.Flow().RecordsPerSec)
	if s.overdrawn { // the probe rode the quota's burst, so the limit is lower
		s.failed, rate = rate*precision, rate*0.8
	}
	for ; err == nil && ctx.Err() == nil && rate > 0; rate = s.next() {
		_, err = s.try(ctx, Search, rate, s.stepTime)
	}
	for retreat := 1 / precision; err == nil && ctx.Err() == nil && s.canConfirm(); retreat *= retreat {
		rate := s.passed
		var run *perf.Result
		if run, err = s.try(ctx, Confirm, rate, s.confirmTime); err != nil || s.limit.Trials[len(s.limit.Trials)-1].Passed {
			break
		}
		s.passed = min(rate*retreat, run.Flow().RecordsPerSec/precision)
	}
	if s.limit.Interrupted = ctx.Err() != nil; err != nil && !s.limit.Interrupted {
		s.limit.Failure = err.Error()
	}
	s.conclude()
	return s.limit, nil
}

// next returns the rate to try, or 0 when the bracket is narrow enough or the time is needed to confirm.
func (s *search) next() float64 {
	switch {
	case s.passed > 0 && !s.hasTime(s.stepTime, s.confirmTime), !s.hasTime(s.stepTime):
		return 0
	case s.passed == 0:
		// Each miss in a row says that the limit is far below.
		rate := s.failed * max(0.1, math.Pow(0.8, math.Exp2(float64(len(s.limit.Steps)-2))))
		if rate*s.stepTime.Seconds() < leastRecords {
			return 0
		}
		return rate
	case math.IsInf(s.failed, 1) && s.ceiling > 0, s.failed <= s.passed*precision:
		return 0
	case math.IsInf(s.failed, 1):
		return s.passed * 1.25
	}
	return math.Sqrt(s.passed * s.failed)
}

func (s *search) canConfirm() bool {
	return s.passed*s.confirmTime.Seconds() >= 1 && s.hasTime(s.confirmTime)
}

func (s *search) hasTime(lengths ...time.Duration) bool {
	var needed time.Duration
	for i, length := range lengths {
		if needed += length + s.overhead; s.blamed == perf.ByQuota && (i > 0 || s.overdrawn) {
			needed += quotaWindow
		}
	}
	return needed <= time.Until(s.deadline)
}

func (s *search) try(ctx context.Context, purpose Purpose, rate float64, length time.Duration) (*perf.Result, error) {
	if s.overdrawn && !wait.For(ctx, quotaWindow) {
		return nil, ctx.Err()
	}
	rate, _ = strconv.ParseFloat(strconv.FormatFloat(rate, 'g', 5, 64), 64) // five digits are enough
	began := time.Now()
	run, err := s.run(rate, length)
	if err != nil {
		return nil, err
	}
	trial := Trial{Purpose: purpose, TargetPerSec: rate, Reason: failureOf(run)}
	trial.Passed = trial.Reason == "" && purpose != Probe
	if s.overdrawn = throttled(run); s.overdrawn {
		s.stepTime = max(s.stepTime, quotaWindow+time.Second)
	}
	switch {
	case trial.Passed:
		s.passed, s.overhead = rate, time.Since(began)-length
	case purpose != Probe && !run.Interrupted:
		if s.failed, s.blamed = rate, blame(run); s.overdrawn && purpose == Search {
			s.passed = s.passedForLong()
		}
	}
	s.limit.Steps, s.limit.Trials = append(s.limit.Steps, run), append(s.limit.Trials, trial)
	if s.notify != nil {
		outcome := cmp.Or(trial.Reason, "fine")
		if purpose == Probe {
			outcome = "unthrottled, to see where to look"
		}
		s.notify(fmt.Sprintf("Step %d (%s): %s records/s, %s.", len(s.limit.Steps), purpose, units.Figure(run.Flow().RecordsPerSec),
			outcome))
	}
	return run, nil
}

// passedForLong returns the highest rate that passed for longer than a quota's burst.
func (s *search) passedForLong() (rate float64) {
	for i, trial := range s.limit.Trials {
		if trial.Passed && s.limit.Steps[i].Flow().Seconds > quotaWindow.Seconds() {
			rate = max(rate, trial.TargetPerSec)
		}
	}
	return rate
}

func throttled(run *perf.Result) bool {
	return run.Flow().ThrottleSeconds > 0 || run.Consume != nil && run.Consume.ThrottleSeconds > 0
}

// failureOf judges a step on its errors, the rate it achieved, its lag and the expectations. It is "" for a pass.
func failureOf(run *perf.Result) string {
	switch {
	case run.Interrupted:
		return "interrupted"
	case run.Failure != "" && run.Produce != nil && len(run.Produce.Errors) > 0:
		return "records failed (" + run.Produce.Errors[0].Kind + ")"
	case run.Failure != "":
		return run.Failure
	case throttled(run):
		return "a quota throttled it"
	case run.Warned(warning.RateMissed):
		return "the rate was not reached"
	case run.Warned(warning.ConsumersBehind):
		return "the consumers fell behind"
	}
	for _, e := range run.Expectations {
		if !e.Met {
			return fmt.Sprintf("missed %s with %s", e.Expression, e.Observed)
		}
	}
	return ""
}

// blame says whose limit a failed step found. One that kept its rate and missed an expectation found the cluster's,
// unless the generator had no CPU left.
func blame(run *perf.Result) perf.Limiter {
	switch {
	case throttled(run):
		return perf.ByQuota
	case run.Verdict.Limiter != perf.ByThrottle && run.Verdict.Limiter != "":
		return run.Verdict.Limiter
	case run.Generator.Busy > 0.8:
		return perf.ByGenerator
	}
	return perf.ByCluster
}

func (s *search) conclude() {
	l, answer := s.limit, -1
	for i, trial := range l.Trials {
		if trial.Passed && trial.TargetPerSec < s.failed &&
			(answer < 0 || trial.Purpose == Confirm || trial.TargetPerSec > l.Trials[answer].TargetPerSec) {
			answer = i
		}
	}
	warn := func(code perf.WarningCode, format string, args ...any) {
		l.Warnings = append(l.Warnings, perf.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	if l.Limiter = s.blamed; answer < 0 {
		last := len(l.Steps) - 1
		l.Conclusion = fmt.Sprintf("No rate held. The last tried was %s records/s: %s.", units.Figure(l.Steps[last].Flow().RecordsPerSec),
			cmp.Or(l.Trials[last].Reason, "unthrottled"))
		l.Warnings = append(l.Warnings, l.Steps[last].Warnings...)
		return
	}
	run, target := l.Steps[answer], l.Trials[answer].TargetPerSec
	l.Trials[answer].Answer, l.Confirmed = true, l.Trials[answer].Purpose == Confirm
	l.RecordsPerSec, l.BytesPerSec, l.Warnings = run.Flow().RecordsPerSec, run.Flow().BytesPerSec, append(l.Warnings, run.Warnings...)
	l.Settings["partitions"], l.Settings["replication-factor"] = run.Settings["partitions"], run.Settings["replication-factor"]
	rate := fmt.Sprintf("%s records/s (%s MB/s)", units.Figure(l.RecordsPerSec), units.Figure(l.BytesPerSec/units.MB))
	switch {
	case math.IsInf(s.failed, 1):
		l.Limiter, l.Conclusion = perf.ByThrottle, "The cluster sustains at least "+rate+": no rate that was tried failed."
	case l.Limiter == perf.ByGenerator:
		l.Conclusion = "The cluster sustains at least " + rate + ". That is the generator's limit, not the cluster's."
		warn(warning.GeneratorBound,
			"kperf itself could not go faster. Try --engine batch, more --producers, or a machine with more cores.")
	default:
		l.Conclusion = fmt.Sprintf("The limit is %s, set by the %s.", rate, l.Limiter)
	}
	if !l.Confirmed {
		l.Conclusion += " It is not confirmed."
		warn(warning.LimitUnconfirmed, "No longer run confirmed this rate before the search ended, so it may have ridden a burst. "+
			"Raise --max-time.")
	}
	if !math.IsInf(s.failed, 1) && s.failed > target*precision*1.01 {
		warn(warning.CoarseLimit, "The limit lies between this rate and %s records/s, which failed. Raise --max-time or "+
			"--duration to narrow that.", units.Figure(s.failed))
	}
}
