package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

const cutShort = "The search ended early, so it found no limit."

// conclude picks the answer among the steps, and says what it means.
func (s *search) conclude() {
	l := s.limit
	if math.IsInf(s.failed, 1) && s.passed > 0 {
		s.blamed = perf.Verdict{Limiter: perf.ByThrottle}
	}

	if l.Failure != "" { // What failed a step so far need not be what sets the limit.
		s.blamed, s.broken = perf.Verdict{Limiter: perf.ByUnknown}, nil
	}

	s.weighSlowBroker()
	l.Limiter, l.Resource, l.Broker, l.Next = s.blamed.Limiter, s.blamed.Resource, s.blamed.Broker, s.blamed.Next
	if len(s.broken) > 0 {
		l.BreaksFirst = s.broken[0].Name
	}

	if s.repeats > 0 {
		l.warn(warning.Outage, "The cluster changed during the search, so kperf repeated "+units.Plural(s.repeats, "step")+
			". If the load caused that, the cluster is not safe at this rate.")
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
	l.AtLeast = notTheClusters[l.Limiter] != "" || l.Limiter == perf.ByThrottle

	if !s.scaled {
		takeTopicShape(l.Settings, run)
	}
	if l.Failure != "" {
		l.AtLeast = true
		l.Conclusion = cutShort + " The highest rate that had held was " + s.describe(trial.level()) + ", in a short step."
		return
	}

	l.Conclusion = s.conclusion(trial.level())
	s.qualify(trial.level())
}

// weighSlowBroker blames the whole cluster if the heaviest step did. Just above the limit, one of several equal brokers
// is the first to queue, and looks slow. A broker that is really slow stands out under more load too.
func (s *search) weighSlowBroker() {
	if s.blamed.Limiter != perf.BySlowBroker {
		return
	}

	heaviest := slices.IndexFunc(s.higher, func(b bound) bool {
		return b.blamed.Limiter == perf.ByCluster || b.blamed.Limiter == perf.BySlowBroker
	})
	if heaviest >= 0 && s.higher[heaviest].blamed.Limiter == perf.ByCluster {
		s.blamed = s.higher[heaviest].blamed
	}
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
	if l.Failure != "" {
		l.Conclusion = cutShort + " No rate had held yet."
	}
	if l.Limiter == perf.ByOutage {
		l.Conclusion += " That step was no fair sample, so search again when the cluster is calm."
	}
	l.Warnings = append(l.Warnings, l.Steps[last].Warnings...)
}

func (s *search) describe(level float64) string {
	if s.scaled {
		return units.Short(level) + "× the load"
	}
	return units.Figure(level) + " records/s"
}

func ratesText(recordsPerSec, bytesPerSec float64) string {
	return fmt.Sprintf("%s records/s (%s MB/s)", units.Figure(recordsPerSec), units.Figure(bytesPerSec/units.MB))
}

// notTheClusters says, of each limiter that leaves the cluster's own limit open, why the search went no higher.
var notTheClusters = map[perf.Limiter]string{
	perf.ByGenerator: "That is the generator's limit, not the cluster's.",
	perf.ByRoundTrip: "That is what these clients get through the round trip, and not the cluster's limit.",
	perf.ByOutage:    "The cluster changed when a higher rate was tried, and kperf got no fair step at that rate.",
	perf.ByUnknown:   "A higher rate failed, and the evidence does not show why.",
}

func (s *search) conclusion(level float64) string {
	const rounding = 1.001

	l := s.limit
	capped := l.Limiter == perf.ByThrottle && s.ceiling > 0 && level*rounding >= s.ceiling

	held := ratesText(l.RecordsPerSec, l.BytesPerSec)
	switch {
	case s.scaled:
		held = s.describe(l.Scale) + ", " + held
	case capped: // The wait for the last answers makes the measured rate a little lower than the one that held.
		held = ratesText(level, level*units.Ratio(l.BytesPerSec, l.RecordsPerSec))
	}

	var text string
	switch {
	case capped:
		return "The cluster sustains at least " + held + ": max-throughput allows no more."
	case l.Limiter == perf.ByThrottle:
		return "The cluster sustains at least " + held + ": the search ended before it found a rate that is too high."
	case l.AtLeast:
		text = "The cluster sustains at least " + held + ". " + notTheClusters[l.Limiter]
	case s.scaled && l.Scale < 1:
		text = fmt.Sprintf("The load does not hold. The limit is %s, set by %s.", held, l.setter())
	default:
		text = fmt.Sprintf("The limit is %s, set by %s.", held, l.setter())
	}

	if s.scaled {
		text += " " + s.whoBreaks()
	}
	return text
}

func (l *Limit) setter() string {
	switch {
	case l.Broker != nil && l.Resource != "":
		return fmt.Sprintf("the cluster (%s on broker %d)", l.Resource, *l.Broker)
	case l.Broker != nil:
		return fmt.Sprintf("broker %d", *l.Broker)
	case l.Resource != "":
		return fmt.Sprintf("the cluster (%s)", l.Resource)
	}
	return "the " + string(l.Limiter)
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

func batchWouldLift(run *perf.Result) bool {
	return settings.BatchWouldLift(settings.Mode(run.Mode), run.Settings)
}

// qualify warns of what makes the answer less than it seems.
func (s *search) qualify(level float64) {
	const rounding = 1.01
	l := s.limit

	if l.Limiter == perf.ByGenerator {
		liftable := slices.ContainsFunc(s.broken, func(w perf.WorkloadResult) bool { return batchWouldLift(w.Run) })
		remedy := settings.LiftAdvice("Add --producers or cores, or --workers on more machines.", liftable)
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
