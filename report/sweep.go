package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

type sweepView struct{ *sweep.Result }

func (v sweepView) experiments() []experimentView {
	views := make([]experimentView, len(v.Experiments))
	for i := range v.Experiments {
		views[i] = experimentView{&v.Experiments[i], v.Goal}
	}
	return views
}

// prefix says which experiment a sentence is about, if there are several.
func (v sweepView) prefix(e experimentView) string { return when(len(v.Experiments) > 1, e.Name+": ") }

func (v sweepView) isDryRun() bool { return v.Count().Done == 0 && !v.Interrupted }

func (v sweepView) document() *document.Document {
	d := &document.Document{Title: v.title(), Command: v.Command, Settings: v.settingFacts(), SubjectKind: "cell"}
	if v.isDryRun() {
		v.describeDryRun(d)
		return d
	}

	all := v.tunings()
	for _, e := range all {
		section := document.Section{Table: e.table(), Lines: e.notes()}
		if len(e.pinned) > 0 {
			section.Lines = append(section.Lines, withoutIdempotence)
		}

		if len(v.Experiments) > 1 {
			section.Heading = e.Name + ": " + e.context()
		} else {
			d.Context = e.context()
		}

		d.Add(section)
		e.addWorkloads(d)
		e.addRebalances(d)
	}

	for _, e := range all {
		e.addAdvice(d)
	}
	for _, e := range all {
		d.Answer = append(d.Answer, e.prefix+e.answer()+e.aboutBest())
	}
	d.Answer = append(d.Answer, v.shortfalls()...)

	d.Outcome = v.outcome()
	d.Bad = d.Outcome == document.Fail
	if d.Outcome == document.Inconclusive {
		d.Answer = append(d.Answer, "No goal was missed, but in some runs "+v.doubt()+".")
	}

	d.Goals = v.goals()
	d.Next = v.next(all)
	addLimiters(d, all)
	d.Warnings = v.warnings()
	return d
}

// shortfalls says why a sweep does not pass.
func (v sweepView) shortfalls() []string {
	counts := v.Count()
	done := units.Plural(counts.Done, "run")

	return nonEmpty(
		when(counts.Missed > 0, fmt.Sprintf("%d of %s missed an expectation.", counts.Missed, done)),
		when(counts.Failed > 0, fmt.Sprintf("%d of %s failed; --resume redoes failed runs.", counts.Failed, done)),
		v.unfinished(),
	)
}

// warnings gives a warning once if every run of an experiment had it. Any other is told for each experiment, by name.
func (v sweepView) warnings() (all []warning.Warning) {
	told := map[string]bool{}
	for _, e := range v.experiments() {
		for _, w := range warningsOf(e.Warnings...) {
			subject := warning.Subject(w.Code, w.Message)

			switch {
			case !e.alwaysWarned(w.Code):
				w.Message = v.prefix(e) + w.Message
			case told[subject]:
				continue
			default:
				told[subject] = true
			}
			all = append(all, w)
		}
	}
	return all
}

// title names the axes of a sweep that was made from flags alone.
func (v sweepView) title() string {
	if v.Name != "sweep" || len(v.Experiments) != 1 {
		return "Sweep " + v.Name
	}

	e := v.experiments()[0]
	var axes []string
	for _, axis := range e.Vary {
		axes = append(axes, e.AxisLabel(axis.Name))
	}
	return "Sweep" + when(axes != nil, " of "+strings.Join(axes, ", "))
}

// settingFacts lists what all cells have in common, and then what each experiment and workload sets or varies.
func (v sweepView) settingFacts() []document.Fact {
	var each []perf.Settings
	for _, e := range v.Experiments {
		for _, cell := range e.Cells {
			each = append(each, cell.Settings)
		}
	}

	shared := commonSettings(each)
	facts := settingFacts(shared)
	for _, e := range v.experiments() {
		own := perf.Settings{}
		maps.Copy(own, e.Cells[0].Settings)
		for _, axis := range e.Vary {
			own[axis.Name] = strings.Join(axis.Values, ", ")
		}

		for _, fact := range settingFacts(own) {
			if _, common := shared[fact.Name]; !common {
				facts = append(facts, document.Fact{Name: e.Name + ": " + fact.Name, Value: fact.Value})
			}
		}

		for _, w := range e.Workloads {
			for _, fact := range settingFacts(w.Settings) {
				if name := w.Name + "." + fact.Name; !e.varies(name) {
					facts = append(facts, document.Fact{Name: v.prefix(e) + name, Value: fact.Value})
				}
			}
		}
	}
	return facts
}

type experimentView struct {
	*sweep.ExperimentResult
	goal sweep.Goal
}

func (e experimentView) isMix() bool { return len(e.Workloads) > 0 }

func (e experimentView) varies(name string) bool {
	return slices.ContainsFunc(e.Vary, func(a sweep.Axis) bool { return a.Name == name })
}

func (e experimentView) alwaysWarned(code warning.Code) bool {
	return every(e.Cells, func(cell sweep.Cell) bool {
		return every(cell.Runs, func(run *perf.Result) bool { return run.Warned(perf.WarningCode(code)) })
	})
}

// subject says what each run is.
func (e experimentView) subject() string {
	if !e.isMix() {
		return string(e.Mode)
	}
	return when(e.Mode == perf.ModeLimit, "limit of ") + units.Plural(len(e.Workloads), "workload")
}

func (e experimentView) context() string {
	text := fmt.Sprintf("%s, %s of %s", e.subject(), units.Plural(len(e.Cells), "cell"), units.Plural(e.Runs, "run"))
	run := e.anyRun()
	if run.Cluster.Brokers == 0 {
		return text
	}

	where := either(e.varies("brokers"), clusterPlace(run.Cluster, run.Settings), clusterName(run.Cluster, run.Settings))
	oneEngine := !e.varies("engine") && !e.isMix()
	return text + ", " + where + when(oneEngine, ", "+string(run.Flow().Engine)+" engine")
}

// anyRun returns a run that reached its cluster, or else an empty one.
func (e experimentView) anyRun() *perf.Result {
	for _, cell := range e.Cells {
		if i := slices.IndexFunc(cell.Runs, func(r *perf.Result) bool { return r.Cluster.Brokers > 0 }); i >= 0 {
			return cell.Runs[i]
		}
	}
	return new(perf.Result)
}

// measured returns the cells in which some run succeeded.
func (e experimentView) measured() (cells []*sweep.Cell) {
	for i := range e.Cells {
		if e.Cells[i].Summary != nil {
			cells = append(cells, &e.Cells[i])
		}
	}
	return cells
}

func (e experimentView) withStanding(standing sweep.Standing) []*sweep.Cell {
	return slices.DeleteFunc(e.measured(), func(c *sweep.Cell) bool { return c.Summary.Standing != standing })
}

func (e experimentView) best() *sweep.Cell {
	if best := e.withStanding(sweep.Best); len(best) > 0 {
		return best[0]
	}
	return nil
}

func (e experimentView) addRebalances(d *document.Document) {
	for i := range e.Cells {
		if cell := &e.Cells[i]; len(cell.Runs) > 0 {
			d.Add(document.Section{Heading: e.Label(cell), Table: rebalanceTable(cell.Runs[0].Rebalance)})
		}
	}
}
