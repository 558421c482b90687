package sweep

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// conclude picks the answer among the steps, and says what it means.
func (s *search) conclude() {
	l := s.limit
	l.Limiter = s.blamed
	if len(s.broken) > 0 {
		l.BreaksFirst = s.broken[0].Name
	}

	answer := s.answer()
	if answer < 0 {
		s.concludeNoneHeld()
		return
	}

	run, trial := l.Steps[answer], &l.Trials[answer]
	trial.Answer = true
	l.Confirmed = trial.Purpose == Confirm
	l.RecordsPerSec, l.BytesPerSec = run.Flow().RecordsPerSec, run.Flow().BytesPerSec
	l.Scale = trial.Scale
	l.Warnings = append(l.Warnings, run.Warnings...)
	if math.IsInf(s.failed, 1) {
		l.Limiter = perf.ByThrottle
	}

	if s.scaled {
		l.Conclusion = s.scaleConclusion()
	} else {
		l.Conclusion = s.rateConclusion()
		takeTopicShape(l.Settings, run)
	}
	s.qualify(trial.level())
}

// answer returns the index of the last confirmation that passed, or else of the highest level that did, or -1.
func (s *search) answer() int {
	answer := -1
	for i, trial := range s.limit.Trials {
		if !trial.Passed || trial.level() >= s.failed {
			continue
		}

		if answer < 0 || trial.Purpose == Confirm || trial.level() > s.limit.Trials[answer].level() {
			answer = i
		}
	}
	return answer
}

func (s *search) concludeNoneHeld() {
	l := s.limit
	last := len(l.Steps) - 1

	tried := units.Figure(l.Steps[last].Flow().RecordsPerSec) + " records/s"
	if s.scaled {
		tried = s.describe(l.Trials[last].Scale)
	}

	l.Conclusion = fmt.Sprintf("No rate held. The last tried was %s: %s.", tried, cmp.Or(l.Trials[last].failure(), "unthrottled"))
	l.Warnings = append(l.Warnings, l.Steps[last].Warnings...)
}

func (s *search) describe(level float64) string {
	if s.scaled {
		return units.Short(level) + "× the load"
	}
	return units.Figure(level) + " records/s"
}

func (l *Limit) rates() string {
	return fmt.Sprintf("%s records/s (%s MB/s)", units.Figure(l.RecordsPerSec), units.Figure(l.BytesPerSec/units.MB))
}

func (s *search) rateConclusion() string {
	switch l := s.limit; {
	case math.IsInf(s.failed, 1):
		return "The cluster sustains at least " + l.rates() + ": no rate that was tried failed."
	case l.Limiter == perf.ByGenerator:
		return "The cluster sustains at least " + l.rates() + ". That is the generator's limit, not the cluster's."
	default:
		return fmt.Sprintf("The limit is %s, set by the %s.", l.rates(), l.Limiter)
	}
}

func (s *search) scaleConclusion() string {
	l := s.limit
	held := s.describe(l.Scale) + ", " + l.rates()

	switch {
	case math.IsInf(s.failed, 1) && l.Scale >= s.ceiling && s.ceiling > 0:
		return "The cluster sustains at least " + held + ": max-throughput allows no more."
	case math.IsInf(s.failed, 1):
		return "The cluster sustains at least " + held + ": no rate that was tried failed."
	case l.Limiter == perf.ByGenerator:
		return "The cluster sustains at least " + held + ". That is the generator's limit, not the cluster's. " + s.whoBreaks()
	case l.Scale < 1:
		return fmt.Sprintf("The load does not hold. The limit is %s, set by the %s. %s", held, l.Limiter, s.whoBreaks())
	}
	return fmt.Sprintf("The limit is %s, set by the %s. %s", held, l.Limiter, s.whoBreaks())
}

// whoBreaks claims no order among workloads that failed the same step.
func (s *search) whoBreaks() string {
	first := s.broken[0]
	at := units.Short(s.failed) + "×"
	if len(s.broken) == 1 {
		return fmt.Sprintf("At %s, %s breaks first: %s.", at, first.Name, failureOf(first.Run))
	}

	var names []string
	for _, w := range s.broken {
		names = append(names, w.Name)
	}
	return fmt.Sprintf("At %s, %s break together; for %s, %s.", at, units.Some(names, mostNames), first.Name, failureOf(first.Run))
}

// qualify warns of what makes the answer less than it seems.
func (s *search) qualify(level float64) {
	const rounding = 1.01
	l := s.limit

	if l.Limiter == perf.ByGenerator {
		remedy := "Try --engine batch, more --producers, or a machine with more cores."
		if s.scaled {
			remedy = "Run it on a machine with more cores."
		}
		l.warn(warning.GeneratorBound, "kperf itself could not go faster. "+remedy)
	}
	if !l.Confirmed {
		l.Conclusion += " It is not confirmed."
		l.warn(warning.LimitUnconfirmed, "No longer run confirmed this rate before the search ended, so it may have ridden a burst. "+
			"Raise --max-time.")
	}
	if !math.IsInf(s.failed, 1) && s.failed > level*precision*rounding {
		l.warn(warning.CoarseLimit, "The limit lies between this rate and "+s.describe(s.failed)+", which failed. "+
			"Raise --max-time or --duration to narrow that.")
	}
}

func (l *Limit) warn(code perf.WarningCode, message string) {
	l.Warnings = append(l.Warnings, perf.Warning{Code: code, Message: message})
}
