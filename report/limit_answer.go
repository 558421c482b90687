package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// level is what a step asked for: a scale of a mix, or else a rate. It is 0 for an unthrottled step.
func level(trial sweep.Trial) float64 { return cmp.Or(trial.Scale, trial.TargetPerSec) }

// answerStep returns -1 if no step passed.
func (v limitView) answerStep() int {
	return slices.IndexFunc(v.Trials, func(t sweep.Trial) bool { return t.Answer })
}

// decidingStep returns the answer's step, or else the last one. It is -1 if there is no step.
func (v limitView) decidingStep() int {
	if step := v.answerStep(); step >= 0 {
		return step
	}
	return len(v.Trials) - 1
}

// breakingStep returns the last step at the lowest level that failed above the answer, or -1.
func (v limitView) breakingStep() int {
	var held float64
	if answer := v.answerStep(); answer >= 0 {
		held = level(v.Trials[answer])
	}

	step := -1
	for i, trial := range v.Trials {
		if !trial.Passed && level(trial) > held && (step < 0 || level(trial) <= level(v.Trials[step])) {
			step = i
		}
	}
	return step
}

// belowItsLoad reports whether a mix held only at less than its own rates.
func (v limitView) belowItsLoad() bool { return len(v.Mixes) > 0 && v.Scale < 1 }

// ending never passes a mix that is below its load. Nor does it fail one, because the search found its answer and exits 0.
func (v limitView) ending(hasGoals bool) ending {
	return ending{
		interrupted: v.Interrupted,
		failed:      v.Failure != "",
		missed:      v.Answer() == nil,
		asked:       !v.Confirmed || hasGoals && !v.belowItsLoad(),
		doubtful:    !v.Confirmed,
	}
}

func (v limitView) figures() []document.Figure {
	answer := v.Answer()
	if answer == nil {
		return nil
	}

	name := either(v.AtLeast || v.Interrupted, "It sustains at least", "The limit") + when(!v.Confirmed, ", not confirmed")
	if len(v.Mixes) == 0 {
		return append([]document.Figure{rateFigure(name, v.RecordsPerSec, v.BytesPerSec)}, latencyFigures(answer)...)
	}

	return []document.Figure{
		{Name: name, Value: scaleText(v.Scale) + " the load"},
		rateFigure("All workloads at that load", v.RecordsPerSec, v.BytesPerSec),
	}
}

// hints is the advice for a search whose verdict gives the terminal none.
func (v limitView) hints() []string {
	switch {
	case v.Limiter == perf.ByGenerator:
		return nonEmpty(v.Next)
	case v.Next != "" || !v.Confirmed || v.AtLeast:
		return nil
	}
	return []string{"Keep the real load well below this limit, to leave room for peaks and for the loss of a broker."}
}

// limiter says why the next higher step failed, with the evidence of its verdict if that names the search's limiter.
func (v limitView) limiter() string {
	step := v.breakingStep()
	if step < 0 || v.Failure != "" || v.Interrupted || v.Answer() == nil {
		return ""
	}

	trial := v.Trials[step]
	tried := units.Figure(trial.TargetPerSec) + " records/s"
	verdict := v.Steps[step].Verdict
	if len(v.Mixes) > 0 {
		tried = scaleText(trial.Scale)
		if run := v.Mixes[step].Run(v.BreaksFirst); run != nil {
			verdict = run.Verdict
		}
	}

	evidence := when(verdict.Limiter == v.Limiter && verdict.Evidence != "",
		fmt.Sprintf(" It was limited by %s: %s.", limitedBy(verdict), verdict.Evidence))
	return fmt.Sprintf("The step at %s did not hold%s: %s%s",
		tried, when(trial.Workload != "", " for "+trial.Workload), sentenceEnd(trial.Reason), evidence)
}
