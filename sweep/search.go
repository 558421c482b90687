package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/perf"
)

const (
	precision = 1.05
	// quotaWindow is how far back a broker's quota looks, by default. It lets that much through at once,
	// so no shorter step can show a quota, and what a step overdrew is forgotten only after it.
	quotaWindow = 11 * time.Second
	// leastRecords is the smallest step, because fewer say nothing of a percentile.
	leastRecords = 10
	// mostRepeats bounds the steps that are run again because the cluster changed.
	mostRepeats = 4
)

// search is one search for a limit. It tries levels of load: records a second for one workload, and for a mix
// multiples of its rates.
type search struct {
	stepTime, confirmTime, maxTime time.Duration

	run    func(level float64, length time.Duration) (step, error) // Level 0 is unthrottled.
	notify func(string)
	limit  *Limit

	scaled  bool    // Levels are multiples.
	unit    float64 // records a second at level 1
	growth  float64 // from one level to the next, until one fails
	digits  int     // to which a level is rounded
	ceiling float64 // the level of max-throughput, or 0

	deadline  time.Time
	overhead  time.Duration // of the last step, beyond its length
	overdrawn bool          // The last step ran into a quota.
	misses    int           // steps that failed
	repeats   int           // steps that were run again

	passed float64 // the highest level that passed, below failed
	bound
	higher []bound // the bounds before it, in case it was chance
}

// bound is the lowest level that failed.
type bound struct {
	failed   float64
	broken   []perf.WorkloadResult // at that level
	blamed   perf.Verdict          // for that
	doubtful bool                  // It failed once, in a short step.
}

func newSearch(timing *settings.Config, notify func(string)) *search {
	return &search{
		stepTime:    timing.Duration,
		confirmTime: timing.Confirm,
		maxTime:     timing.MaxTime,
		notify:      notify,
		limit:       &Limit{Kind: "limit", Version: 1, Settings: perf.Settings{}, Warnings: []perf.Warning{}},
		unit:        1,
		growth:      1.25,
		digits:      5,
		bound:       bound{failed: math.Inf(1)},
	}
}

// scaleRates makes the levels multiples of a load. No probe says where to look, so they grow faster.
func (s *search) scaleRates(recordsPerSec float64) {
	s.scaled = true
	s.unit = recordsPerSec
	s.growth = 2
	s.digits = 3
}

func (s *search) find(ctx context.Context) (*Limit, error) {
	level, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}

	for err == nil && ctx.Err() == nil && level > 0 {
		_, err = s.try(ctx, Search, level, s.stepTime)
		level = s.next()
	}
	if err == nil {
		err = s.confirm(ctx)
	}

	s.limit.absorbSteps()
	s.limit.Faults = faultsOf(s.limit.Steps[0])
	s.limit.Interrupted = ctx.Err() != nil
	if err != nil && !s.limit.Interrupted {
		s.limit.Failure = err.Error()
	}
	s.conclude()
	return s.limit, nil
}

// begin runs the first step, and returns the level of the second.
func (s *search) begin(ctx context.Context) (float64, error) {
	purpose, level := Probe, 0.0
	if s.scaled {
		purpose, level = Search, min(1, cmp.Or(s.ceiling, 1))
	}

	first, err := s.try(ctx, purpose, level, s.stepTime)
	if err != nil {
		return 0, err
	}

	flow := first.whole.Flow()
	if flow.Records == 0 && ctx.Err() == nil {
		return 0, fmt.Errorf("nothing was acknowledged, so there is no limit to find: %s", failureOf(first.whole))
	}

	// Starting and warming a cluster is not part of the search.
	s.deadline = time.Now().Add(s.maxTime - time.Duration(flow.Seconds*float64(time.Second)))
	s.overhead = 0
	if s.scaled {
		return s.next(), nil
	}

	s.blamed = first.whole.Verdict
	level = carried(first.whole)
	if s.ceiling > 0 && level*precision > s.ceiling {
		level = s.ceiling
	}
	if s.overdrawn { // The probe rode the quota's burst, so the limit is lower.
		s.failed = level * precision
		level *= 0.8
	}
	return level, nil
}

// next returns the level to try, or 0 when the bracket is narrow enough or the time is needed to confirm.
func (s *search) next() float64 {
	const rounding = 1.001
	noneFailed := math.IsInf(s.failed, 1)
	narrow := s.failed <= s.passed*precision

	switch {
	case !s.hasTime(s.stepTime), s.passed > 0 && !s.hasTime(s.stepTime, s.confirmTime):
		return 0
	case s.passed == 0:
		return s.lower()
	case narrow && s.doubtful: // One hiccup must not set the limit.
		return s.failed
	case narrow, noneFailed && s.ceiling > 0 && s.passed*rounding >= s.ceiling:
		return 0
	case noneFailed:
		return min(s.passed*s.growth, cmp.Or(s.ceiling, math.Inf(1)))
	}
	return math.Sqrt(s.passed * s.failed)
}

// lower takes ever longer strides down, because each miss in a row says that the limit is far below.
func (s *search) lower() float64 {
	level := s.failed * max(0.1, math.Pow(0.8, math.Exp2(float64(s.misses-1))))
	if level*s.unit*s.stepTime.Seconds() < leastRecords {
		return 0
	}
	return level
}

// confirm runs the best level for longer, and retreats ever further while that fails.
func (s *search) confirm(ctx context.Context) error {
	for retreat := 1 / precision; ctx.Err() == nil && s.canConfirm(); retreat *= retreat {
		level := s.passed
		confirming, err := s.try(ctx, Confirm, level, s.confirmTime)
		if err != nil || len(confirming.broken()) == 0 {
			return err
		}

		s.passed = level * min(retreat, confirming.reached()/precision)
	}
	return nil
}

func (s *search) canConfirm() bool {
	return s.passed*s.unit*s.confirmTime.Seconds() >= 1 && s.hasTime(s.confirmTime)
}

func (s *search) hasTime(lengths ...time.Duration) bool {
	var needed time.Duration
	for i, length := range lengths {
		needed += length + s.overhead
		if s.blamed.Limiter == perf.ByQuota && (i > 0 || s.overdrawn) {
			needed += quotaWindow
		}
	}
	return needed <= time.Until(s.deadline)
}

// try runs a step, and runs it again while it is no fair sample. When the repeats run out, such a step fails, and
// makes the answer a lower bound.
func (s *search) try(ctx context.Context, purpose Purpose, level float64, length time.Duration) (step, error) {
	tried, err := s.attempt(ctx, level, length)
	for err == nil && ctx.Err() == nil && tried.unfair() && s.repeats < mostRepeats && (s.deadline.IsZero() || s.hasTime(length)) {
		s.repeats++
		s.record(purpose, tried)
		tried, err = s.attempt(ctx, level, length)
	}
	if err != nil {
		return step{}, err
	}

	broken := tried.broken()
	switch {
	case purpose == Probe || tried.whole.Interrupted:
	case len(broken) == 0:
		s.pass(tried.level)
		s.overhead = tried.took - length
	default:
		s.fail(purpose, tried.level, broken)
	}

	s.record(purpose, tried)
	return tried, nil
}

func (s *search) attempt(ctx context.Context, level float64, length time.Duration) (step, error) {
	if s.overdrawn && !wait.For(ctx, quotaWindow) {
		return step{}, ctx.Err()
	}

	level = units.Significant(level, s.digits)
	began := time.Now()
	tried, err := s.run(level, length)
	if err != nil {
		return step{}, err
	}
	tried.level = level
	tried.took = time.Since(began)

	s.overdrawn = throttled(tried.whole)
	if s.overdrawn {
		s.stepTime = max(s.stepTime, quotaWindow+time.Second)
	}
	return tried, nil
}

// pass also lifts a bound that the level has shown to be chance.
func (s *search) pass(level float64) {
	s.passed = level
	for level >= s.failed && len(s.higher) > 0 {
		last := len(s.higher) - 1
		s.bound, s.higher = s.higher[last], s.higher[:last]
	}
}

func (s *search) fail(purpose Purpose, level float64, broken []perf.WorkloadResult) {
	s.misses++
	first := level < s.failed
	if first {
		s.higher = append(s.higher, s.bound)
	}

	// A quota is no matter of chance, and each step that meets one costs a wait.
	doubtful := first && purpose == Search && !s.overdrawn
	s.bound = bound{failed: level, broken: broken, blamed: blame(broken[0].Run), doubtful: doubtful}

	if s.overdrawn && purpose == Search {
		s.passed = s.passedForLong()
	}
}

// passedForLong returns the highest level that passed for longer than a quota's burst.
func (s *search) passedForLong() (level float64) {
	for i, trial := range s.limit.Trials {
		if trial.Passed && s.limit.Steps[i].Flow().Seconds > quotaWindow.Seconds() {
			level = max(level, trial.level())
		}
	}
	return level
}

func (t Trial) level() float64 { return cmp.Or(t.Scale, t.TargetPerSec) }

// record adds a step to the result, and tells the user of it.
func (s *search) record(purpose Purpose, tried step) {
	level := tried.level
	trial := Trial{Purpose: purpose, TargetPerSec: level * s.unit, Passed: purpose != Probe}
	if broken := tried.broken(); len(broken) > 0 {
		trial.Passed = false
		trial.Reason = failureOf(broken[0].Run)
		trial.Workload = broken[0].Name
	}

	load := units.Figure(tried.whole.Flow().RecordsPerSec) + " records/s"
	if s.scaled {
		trial.Scale = level
		load = units.Short(level) + "×, " + load
		s.limit.Mixes = append(s.limit.Mixes, tried.mix)
	}
	s.limit.Steps = append(s.limit.Steps, tried.whole)
	s.limit.Trials = append(s.limit.Trials, trial)

	outcome := cmp.Or(trial.failure(), "fine")
	if purpose == Probe {
		outcome = "unthrottled, to see where to look"
	}
	if s.notify != nil {
		s.notify(fmt.Sprintf("Step %d (%s): %s, %s.", len(s.limit.Steps), purpose, load, outcome))
	}
}

// failure returns the reason with its workload's name, or "".
func (t Trial) failure() string {
	if t.Workload == "" {
		return t.Reason
	}
	return t.Workload + ": " + t.Reason
}
