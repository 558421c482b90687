package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/render/junit"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

// writeJUnit writes a suite that has a failure exactly if the command that made the result exited with a code other than 0.
func writeJUnit(w io.Writer, result Result, d *document.Document) error {
	var text strings.Builder
	if err := d.WriteText(&text); err != nil {
		return err
	}
	return junit.Suite{Name: d.Title, Output: text.String(), Cases: casesOf(result, d)}.Write(w)
}

func casesOf(result Result, d *document.Document) []junit.Case {
	whole := junit.Case{Class: result.ResultKind(), Status: junit.Passed, Message: strings.Join(d.Answer, " ")}

	switch r := result.(type) {
	case *perf.Result:
		return runCases(string(r.Mode), r, r.Interrupted)
	case *perf.MixResult:
		return mixCases(r)
	case *sweep.Result:
		return sweepView{r}.cases(whole)
	case *sweep.Limit:
		return limitCases(r)
	case *sweep.Comparison:
		return comparisonCases(r, whole)
	case *probe.Result:
		return probeCases(r)
	case *inspect.Result:
		return []junit.Case{completion(whole.Class, "the inspection", r.Interrupted, "")}
	case *planner.Plan:
		whole.Name = "the load fits"
		whole.Status = passedIf(r.Fits)
	default:
		whole.Name = "result"
		whole.Status = passedIf(d.Outcome != document.Fail)
	}
	return []junit.Case{whole}
}

func passedIf(met bool) junit.Status {
	if met {
		return junit.Passed
	}
	return junit.Missed
}

// completion is the case that fails if something did not run to its end, or ended in a failure.
func completion(class, subject string, interrupted bool, failure string) junit.Case {
	c := junit.Case{Class: class, Name: subject + " succeeds", Status: junit.Passed}

	switch {
	case interrupted:
		c.Status = junit.Interrupted
		c.Message = strings.TrimSpace("It was interrupted, so the result is partial. " + failure)
	case failure != "":
		c.Status = junit.Failed
		c.Message = failure
	}
	return c
}

// judged is the case of an expectation. One that was met proves nothing unless what it was measured in is sound.
func judged(class, name string, met, sound bool, observed string) junit.Case {
	c := junit.Case{Class: class, Name: name, Status: passedIf(met), Message: observed}
	if met && !sound {
		c.Status = junit.Skipped
		c.Message = "Not judged, because the measurement did not succeed as a whole." + when(observed != "", " Observed: "+observed)
	}
	return c
}

func expectationCases(class string, run *perf.Result, sound bool) (cases []junit.Case) {
	for _, e := range distinct(run.Expectations) {
		cases = append(cases, judged(class, e.Expression, e.Met, sound, e.Observed))
	}
	return cases
}

func runCases(class string, run *perf.Result, interrupted bool) []junit.Case {
	whole := completion(class, "the run", interrupted, failureText(run))
	whole.Seconds = run.Flow().Seconds
	return append([]junit.Case{whole}, expectationCases(class, run, whole.Status == junit.Passed)...)
}

func mixCases(mix *perf.MixResult) []junit.Case {
	cases := []junit.Case{completion(mix.ResultKind(), "the mix", mix.Interrupted, mix.Failure)}
	cases[0].Seconds = mix.Seconds

	for _, w := range mix.Workloads {
		own := runCases(w.Name, w.Run, mix.Interrupted)
		own[0].Seconds = 0 // The workloads ran at the same time, and readers add the times up.
		cases = append(cases, own...)
	}
	return cases
}

// limitCases judges the expectations at the answer, or at the last step if no rate held. Other steps are meant to fail.
func limitCases(limit *sweep.Limit) []junit.Case {
	class := limit.ResultKind()
	search := completion(class, "the search", limit.Interrupted, limit.Failure)
	for _, step := range limit.Steps {
		search.Seconds += step.Flow().Seconds
	}

	sound := search.Status == junit.Passed
	held := limit.Answer() != nil
	cases := []junit.Case{search, judged(class, "some rate holds", held || !sound, sound, limit.Conclusion)}

	step := limitView{limit}.decidingStep()
	switch {
	case step < 0:
	case len(limit.Mixes) > 0:
		for _, w := range limit.Mixes[step].Workloads {
			cases = append(cases, expectationCases(w.Name, w.Run, sound && held)...)
		}
	default:
		cases = append(cases, expectationCases(class, limit.Steps[step], sound && held)...)
	}
	return cases
}

func probeCases(r *probe.Result) []junit.Case {
	class := r.ResultKind()
	cases := []junit.Case{completion(class, "the probe", r.Interrupted, "")}
	cases[0].Seconds = r.Seconds

	ids := slices.Clone(r.Suspects)
	for _, broker := range r.Brokers {
		ids = append(ids, broker.ID)
	}
	slices.Sort(ids)

	for _, id := range slices.Compact(ids) {
		message := ""
		if i := slices.IndexFunc(r.Findings, func(f probe.Finding) bool { return f.Broker == id }); i >= 0 {
			message = r.Findings[i].Message
		}

		name := fmt.Sprintf("broker %d is no suspect", id)
		cases = append(cases, judged(class, name, !slices.Contains(r.Suspects, id), !r.Interrupted, message))
	}
	return cases
}

// comparisonCases fails nothing unless the comparison was a gate. What would have failed one is then skipped.
func comparisonCases(c *sweep.Comparison, whole junit.Case) []junit.Case {
	fail := func(failing *junit.Case, status junit.Status) {
		failing.Status = status
		if !isGate(c) {
			failing.Status = junit.Skipped
			failing.Message += " Without --fail-on-regression, that is no failure."
		}
	}

	whole.Name = "the results can be compared"
	if len(c.Obstacles) > 0 {
		whole.Message = strings.Join(c.Obstacles, "; ") + "."
		fail(&whole, junit.Failed)
	}

	cases := []junit.Case{whole}
	for _, change := range c.Changes {
		one := junit.Case{
			Class:  cmp.Or(change.Experiment, whole.Class),
			Name:   joinNames(change.Cell, change.Workload, change.Figure+" does not regress"),
			Status: junit.Passed,
			Message: fmt.Sprintf("It went from %s to %s %s (%s).",
				units.Figure(change.Old), units.Figure(change.New), change.Unit, signedPercent(change.Change)),
		}

		switch {
		case change.Regression:
			one.Message += " That is significantly worse."
			fail(&one, junit.Missed)
		case change.P == 0:
			one.Status = junit.Skipped
			one.Message += " There are too few runs to judge it."
		}
		cases = append(cases, one)
	}
	return cases
}

func (v sweepView) cases(whole junit.Case) []junit.Case {
	whole.Name = "the sweep makes all its runs"
	switch {
	case v.isDryRun():
		whole.Status = junit.Skipped
	case v.Interrupted:
		whole.Status, whole.Message = junit.Interrupted, v.unfinished()
	case v.unfinished() != "":
		whole.Status, whole.Message = junit.Failed, v.unfinished()
	}

	cases := []junit.Case{whole}
	for _, e := range v.experiments() {
		for i := range e.Cells {
			cases = append(cases, e.cellCases(&e.Cells[i])...)
		}
	}
	return cases
}

func (e experimentView) cellCases(cell *sweep.Cell) []junit.Case {
	label := e.Label(cell)
	runs := junit.Case{Class: e.Name, Name: joinNames(label, "every run succeeds"), Status: junit.Passed}
	for _, run := range cell.Runs {
		runs.Seconds += run.Flow().Seconds
	}

	switch failed := only(cell.Runs, func(run *perf.Result) bool { return run.Failure != "" }); {
	case len(failed) > 0:
		runs.Status = junit.Failed
		runs.Message = fmt.Sprintf("%d of %s failed. %s", len(failed), units.Plural(len(cell.Runs), "run"), failureText(failed[0]))
	case cell.Skipped != "":
		runs.Status, runs.Message = junit.Skipped, cell.Skipped
	case len(cell.Runs) < e.Runs:
		runs.Status, runs.Message = junit.Skipped, fmt.Sprintf("%d of %d runs are done.", len(cell.Runs), e.Runs)
	case cell.Summary != nil:
		runs.Message = e.figures(cell)
	}

	cases := []junit.Case{runs}
	for _, t := range tallies(cell) {
		name := joinNames(label, t.workload, t.expression)
		cases = append(cases, judged(e.Name, name, t.missed == 0, runs.Status == junit.Passed, t.observed()))
	}
	return cases
}
