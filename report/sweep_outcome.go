package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// unfinished is empty for a sweep that made all its runs.
func (v sweepView) unfinished() string {
	counts := v.Count()
	return when(counts.Done < counts.Total || v.Interrupted,
		fmt.Sprintf("Unfinished: %d of %d runs are done. Go on with --resume.", counts.Done, counts.Total))
}

func (v sweepView) outcome() document.Outcome {
	counts := v.Count()
	end := ending{
		interrupted: v.Interrupted,
		failed:      counts.Failed > 0 || v.unfinished() != "",
		missed:      counts.Missed > 0,
		asked:       slices.ContainsFunc(v.experiments(), func(e experimentView) bool { return e.conditions() != "" }),
		doubtful:    v.doubt() != "",
	}
	return end.outcome()
}

// doubt says why the goals of some run prove little, or is "".
func (v sweepView) doubt() (doubt string) {
	for _, e := range v.Experiments {
		doubt = cmp.Or(doubt, doubtOf(warningsOf(e.Warnings...), drill{}))
	}
	return doubt
}

// tally is how one expectation of one workload fared in those runs of a cell that did not fail.
type tally struct {
	workload, expression string
	runs, missed         int
	example              string // what the first miss observed, or else the first run
}

func (t tally) observed() string {
	switch {
	case t.runs <= 1:
		return t.example
	case t.missed > 0:
		return fmt.Sprintf("missed in %d of %d runs, first with %s", t.missed, t.runs, t.example)
	}
	return fmt.Sprintf("met in all %d runs, first with %s", t.runs, t.example)
}

func tallies(cell *sweep.Cell) (all []tally) {
	places := map[[2]string]int{}
	add := func(workload string, run *perf.Result, failed bool) {
		for _, e := range distinct(run.Expectations) {
			key := [2]string{workload, e.Expression}
			if _, known := places[key]; !known {
				places[key] = len(all)
				all = append(all, tally{workload: workload, expression: e.Expression})
			}

			if !failed {
				all[places[key]].add(e)
			}
		}
	}

	for _, mix := range cell.Mixes {
		for _, w := range mix.Workloads {
			add(w.Name, w.Run, mix.Failure != "")
		}
	}
	if len(cell.Mixes) == 0 {
		for _, run := range cell.Runs {
			add("", run, run.Failure != "")
		}
	}
	return all
}

// distinct drops the repeats of an expectation, which a scenario and a flag may both state.
func distinct(expectations []perf.Expectation) (each []perf.Expectation) {
	for _, same := range groupBy(expectations, func(e perf.Expectation) string { return e.Expression }) {
		each = append(each, same[0])
	}
	return each
}

func (t *tally) add(e perf.Expectation) {
	if t.runs == 0 || !e.Met && t.missed == 0 {
		t.example = e.Observed
	}

	t.runs++
	if !e.Met {
		t.missed++
	}
}

// goals sets each expectation beside what each cell observed. With many cells, it counts the cells that met it.
func (v sweepView) goals() []document.Goal {
	const mostGoals = 12

	var each, counted []document.Goal
	for _, e := range v.experiments() {
		experiment := when(len(v.Experiments) > 1, e.Name)

		var all []tally
		for i := range e.Cells {
			for _, t := range only(tallies(&e.Cells[i]), func(t tally) bool { return t.runs > 0 }) {
				subject := joinNames(experiment, e.Label(&e.Cells[i]), t.workload)
				each = append(each, document.Goal{Subject: subject, Wanted: t.expression, Observed: t.observed(), Met: t.missed == 0})
				all = append(all, t)
			}
		}

		for _, cells := range groupBy(all, func(t tally) [2]string { return [2]string{t.workload, t.expression} }) {
			met := len(only(cells, func(t tally) bool { return t.missed == 0 }))
			counted = append(counted, document.Goal{
				Subject:  joinNames(experiment, cells[0].workload),
				Wanted:   cells[0].expression,
				Observed: either(len(cells) == 1, cells[0].observed(), fmt.Sprintf("met in %d of %d cells", met, len(cells))),
				Met:      met == len(cells),
			})
		}
	}

	if len(each) > mostGoals {
		return counted
	}
	return each
}

// limiter says what limited the experiment's leading cell, and returns that verdict's next step too.
func (t *tuning) limiter() (sentence, next string) {
	cell, noun := t.best(), either(len(t.Cells) > 1, "The best cell", "The load")
	if len(t.advice) == 1 && t.recommends() {
		cell, noun = t.advice[0].Cell, "The recommended cell"
	}
	if cell == nil || cell.Summary.Limiter == "" {
		return "", ""
	}

	verdict := perf.Verdict{Limiter: cell.Summary.Limiter}
	if i := slices.IndexFunc(cell.Runs, func(run *perf.Result) bool { return run.Verdict.Limiter == verdict.Limiter }); i >= 0 {
		verdict = cell.Runs[i].Verdict
	}

	sentence = t.prefix + noun + " was limited by " + limitedBy(verdict) + "." +
		when(verdict.Evidence != "", either(len(cell.Runs) > 1, " In one of its runs, ", " In its run, ")+verdict.Evidence+".")
	if nearItsCap(cell) {
		sentence += " That is close to max-throughput, which may hide a larger gain."
		return sentence, t.prefix + "Raise --max-throughput, and sweep again."
	}

	// The advice for the generator is in a warning, and a sweep has its own for a throttle.
	advised := verdict.Next != "" && verdict.Limiter != perf.ByGenerator && verdict.Limiter != perf.ByThrottle
	return sentence, when(advised, t.prefix+verdict.Next)
}

// nearItsCap reports whether a cell with no rate of its own came so close to max-throughput that the cap may have held it back.
// A capped producer cannot make up for a slow moment, so it may end well below the cap.
func nearItsCap(cell *sweep.Cell) bool {
	const near = 0.85

	return slices.ContainsFunc(cell.Runs, func(run *perf.Result) bool {
		saved, flow := settings.Saved(run.Settings), run.Flow()
		ceiling := saved.MaxThroughput.Records(units.Ratio(flow.Bytes, flow.Records))
		return saved.Throughput.PerSecond == 0 && saved.MaxThroughput.PerSecond > 0 && flow.RecordsPerSec >= near*ceiling
	})
}

func addLimiters(d *document.Document, all []*tuning) {
	var sentences []string
	for _, t := range all[:min(len(all), mostNames)] {
		sentence, next := t.limiter()
		sentences = append(sentences, sentence)
		d.Next = append(d.Next, nonEmpty(next)...)
	}
	d.Limiter = strings.Join(nonEmpty(sentences...), " ")
}

// next says how to put the recommendation to use, and how to get better evidence.
func (v sweepView) next(all []*tuning) []string {
	const usualRuns = 6

	var changes bool
	runs := usualRuns
	found := map[sweep.Finding]bool{}
	for _, t := range all {
		changes = changes || slices.ContainsFunc(t.advice, func(a advice) bool { return a.Cell != a.Defaults && !a.TooFewRuns })
		runs = max(runs, 2*t.Runs)
		for _, effect := range t.Effects {
			found[effect.Finding] = true
		}
	}

	return nonEmpty(
		when(changes, "`-o FILE.properties`, on `sweep` or on `report` of its result, saves the values for an application."),
		when(found[sweep.HiddenByThrottle], "Every run reached its throttle, so run unthrottled, or rank the cells with --best p99."),
		when(found[sweep.TooFewRuns] && v.unfinished() == "",
			fmt.Sprintf("To tell more cells apart, run `kperf sweep --resume RESULT.json --runs %d`.", runs)),
	)
}
