package report

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// ending is how a result ended. Its first three fields decide the exit code too, and in the same order.
type ending struct {
	interrupted, failed, missed bool

	asked    bool // There was something to pass.
	doubtful bool // Even with nothing missed, the result does not show what was asked.
}

func (e ending) outcome() document.Outcome {
	switch {
	case e.interrupted:
		return document.Interrupted
	case e.failed || e.missed:
		return document.Fail
	case !e.asked:
		return ""
	case e.doubtful:
		return document.Inconclusive
	}
	return document.Pass
}

// doubts are the warnings under which a goal that was met proves little, because the test was not the one asked for.
var doubts = map[warning.Code]string{
	warning.RateMissed:       "the rate that was asked for was not reached",
	warning.ThroughputCapped: "max-throughput held the load below what was asked for",
	warning.ConsumersBehind:  "the consumers fell behind, so this load would not last",
	warning.FollowersBehind:  "the followers fell behind, so this load would not last",
	warning.LatencyGrowing:   "latency kept growing, so this load would not last",
	warning.FaultSkipped:     "a fault was left out, so that failure was not tested",
	warning.FaultUnseen:      "the fault showed no effect, so that failure may not have been tested",
}

// doubtOf says why the goals of a run or a mix prove little even if all were met. It is "" if nothing speaks against them.
func doubtOf(warnings []warning.Warning, d drill) string {
	for _, w := range warnings {
		if doubt := doubts[w.Code]; doubt != "" {
			return doubt
		}
	}
	return when(d.unrecovered(), "no recovery was seen")
}

// concludeLoad opens the report of a run or a mix, whose goals and warnings are in place.
func concludeLoad(d *document.Document, interrupted bool, failure string, drilled drill) {
	missed := slices.ContainsFunc(d.Goals, func(goal document.Goal) bool { return !goal.Met })
	doubt := doubtOf(d.Warnings, drilled)

	end := ending{interrupted: interrupted, failed: failure != "", missed: missed, asked: len(d.Goals) > 0, doubtful: doubt != ""}
	d.Outcome = end.outcome()
	shortfall := when(!interrupted && len(drilled.disruptions) == 0, shortfallOf(drilled.workloads))
	d.Bad = end.failed || missed || drilled.unrecovered() || shortfall != ""

	if interrupted {
		d.Answer = append(d.Answer, interruptedText)
	}
	if failure != "" {
		d.Answer = append(d.Answer, "Failed. "+failure)
	}
	if shortfall != "" {
		d.Answer = append(d.Answer, shortfall)
	}
	if d.Outcome == document.Inconclusive {
		d.Answer = append(d.Answer, "No goal was missed, but "+doubt+".")
	}
	d.Answer = append(d.Answer, drilled.answer()...)
}

// shortfallOf names the workload that got the least of its rate, and is "" if all got theirs.
func shortfallOf(workloads []perf.WorkloadResult) string {
	short := only(workloads, func(w perf.WorkloadResult) bool { return w.Run.Warned(warning.RateMissed) })
	if len(short) == 0 {
		return ""
	}

	share := func(w perf.WorkloadResult) float64 {
		return units.Ratio(w.Run.Flow().RecordsPerSec, w.Run.Flow().TargetPerSec)
	}
	worst := slices.MinFunc(short, func(a, b perf.WorkloadResult) int { return cmp.Compare(share(a), share(b)) })
	return "The load was not carried: " + cmp.Or(worst.Name, "it") + " got " + units.Percent(share(worst)) + " of its rate."
}

// loadHints is the advice for a run or a mix whose verdict has none. Only a load that writes can be searched.
func loadHints(d *document.Document, verdict perf.Verdict, drilled drill) []string {
	writes := slices.ContainsFunc(drilled.workloads, func(w perf.WorkloadResult) bool { return w.Run.Produce != nil })

	switch {
	case d.Outcome == document.Interrupted:
		return []string{"Run it again to its end before you decide anything from it."}
	case drilled.unrecovered():
		return []string{"Run for longer after the fault, to see whether it recovers and when."}
	case len(d.Next) > 0:
		return nil
	case verdict.Limiter == perf.ByGenerator:
		return nonEmpty(verdict.Next)
	case len(drilled.disruptions) > 0 || verdict.Limiter != perf.ByThrottle || !writes || d.Limiter == "":
		return nil
	case d.Outcome == document.Fail:
		return []string{"`kperf limit` finds the highest load at which the goals hold, and `kperf sweep` finds the settings that help."}
	}
	return []string{"`kperf limit` finds how much more the cluster carries."}
}

func goalsOf(subject string, run *perf.Result) (goals []document.Goal) {
	for _, e := range run.Expectations {
		goals = append(goals, document.Goal{Subject: subject, Wanted: e.Expression, Observed: e.Observed, Met: e.Met})
	}
	return goals
}
