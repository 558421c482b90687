package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

const stepsHeading = "Steps of the search"

// limitView shows the search for one workload's rate.
type limitView struct{ *sweep.Limit }

// frame returns what the report of any search has, with no section yet. The goals are those of the deciding step.
func (v limitView) frame(title string, goals []document.Goal) *document.Document {
	conclusion := when(v.Interrupted, "Interrupted. ") + when(v.Failure != "", "Failed: "+v.Failure+". ") + v.Conclusion

	return &document.Document{
		Title:    title + v.underFaults() + when(len(v.Expect) > 0, " with "+strings.Join(v.Expect, " and ")),
		Command:  v.Command,
		Outcome:  v.ending(len(goals) > 0).outcome(),
		Answer:   []string{conclusion},
		Bad:      !v.Confirmed || v.belowItsLoad(),
		Goals:    goals,
		Figures:  v.figures(),
		Limiter:  v.limiter(),
		Next:     nextSteps(v.Limiter, v.Next),
		Hints:    v.hints(),
		Warnings: warningsOf(v.Warnings...),
		Settings: settingFacts(v.Settings),
	}
}

func (v limitView) underFaults() string {
	return when(len(v.Faults) > 0, " after '"+strings.Join(v.Faults, "' and '")+"'")
}

func (v limitView) document() *document.Document {
	var goals []document.Goal
	if step := v.decidingStep(); step >= 0 {
		goals = goalsOf("", v.Steps[step])
	}

	d := v.frame("The highest sustained rate", goals)
	t := &document.Table{Columns: slices.Concat(
		[]document.Column{{Title: "step"}},
		numbers("asked (records/s)", "got (records/s)"),
		[]document.Column{spare("MB/s", 1)},
		numbers("p99 (ms)", "e2e p99 (ms)"),
		[]document.Column{{Title: "outcome"}},
	)}

	for i, run := range v.Steps {
		d.Context = runView{run}.context()

		trial := v.Trials[i]
		probe := trial.Purpose == sweep.Probe
		t.Add(
			v.stepName(i),
			either(probe, "max", units.Figure(trial.TargetPerSec)),
			units.Figure(run.Flow().RecordsPerSec),
			mbps(run.Flow().BytesPerSec),
			p99Text(run.ProduceLatency()),
			p99Text(run.EndToEndLatency()),
			when(!probe, withoutFigure(v.outcome(trial), run)),
		)
	}

	d.Add(document.Section{Heading: stepsHeading, Table: t})
	v.addBrokers(d)
	return d
}

// addBrokers shows what the brokers carried at the answer's rate.
func (v limitView) addBrokers(d *document.Document) {
	answer := v.Answer()
	if answer == nil {
		return
	}

	for _, section := range []document.Section{trafficSection(answer), brokerMetricsSection(answer)} {
		section.Heading += ", at the answer's rate"
		d.Add(section)
	}
}

func (v limitView) stepName(i int) string { return fmt.Sprint(i+1, " ", v.Trials[i].Purpose) }

func (v limitView) outcome(trial sweep.Trial) string {
	switch {
	case trial.Answer && v.Failure != "":
		return "passed: the highest so far"
	case trial.Answer:
		return "passed: the answer"
	case trial.Passed:
		return "passed"
	case trial.Workload != "":
		return trial.Workload + ": " + trial.Reason
	}
	return trial.Reason
}

// withoutFigure leaves out what the run observed for an expectation, since the table has it.
func withoutFigure(outcome string, run *perf.Result) string {
	for _, e := range run.Expectations {
		outcome = strings.TrimSuffix(outcome, " with "+e.Observed)
	}
	return outcome
}

func (v limitView) sheet() *sheet {
	s := new(sheet)
	for i, run := range v.Steps {
		s.newRow()
		s.count("step", int64(i+1))
		s.text("purpose", string(v.Trials[i].Purpose))
		s.number("target_records_per_sec", v.Trials[i].TargetPerSec)
		s.flag("passed", v.Trials[i].Passed)
		s.flag("answer", v.Trials[i].Answer)
		s.run(run)
	}
	return s
}
