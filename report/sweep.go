package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

type sweepView struct{ *sweep.Result }

func (v sweepView) document() *document.Document {
	counts := v.Count()
	d := &document.Document{Title: v.title(), Command: v.Command, Bad: counts.Failed+counts.Missed > 0,
		Settings: v.sharedSettings()}
	if counts.Done == 0 && !v.Interrupted {
		v.describeDryRun(d)
		return d
	}
	seen := map[string]bool{}
	for i := range v.Experiments {
		e := experimentView{&v.Experiments[i], v.Goal}
		section, prefix := document.Section{Table: e.table(), Lines: e.notes()}, ""
		if len(v.Experiments) > 1 {
			section.Heading, prefix = e.Name+": "+e.context(), e.Name+": "
		} else {
			d.Context = e.context()
		}
		d.Add(section)
		e.addRebalances(d)
		d.Answer = append(d.Answer, prefix+e.answer())
		for _, w := range e.Warnings {
			key := warning.Subject(w.Code, w.Message)
			if some := strings.HasPrefix(w.Message, "In "); some || !seen[key] {
				w.Message, seen[key] = when(some, prefix)+w.Message, seen[key] || !some
				d.Warnings = append(d.Warnings, warningsOf(w)...)
			}
		}
	}
	if counts.Failed > 0 {
		d.Answer = append(d.Answer, fmt.Sprintf("%d of %s failed.", counts.Failed, units.Plural(counts.Done, "run")))
	}
	if counts.Done < counts.Total {
		d.Answer = append(d.Answer, fmt.Sprintf("Unfinished: %d of %d runs are done. Go on with --resume.", counts.Done, counts.Total))
	}
	return d
}

// title names the axes of a sweep that was made from flags alone.
func (v sweepView) title() string {
	if v.Name != "sweep" || len(v.Experiments) != 1 {
		return "Sweep " + v.Name
	}
	var axes []string
	for _, axis := range v.Experiments[0].Vary {
		axes = append(axes, settings.ShortName(axis.Name))
	}
	return "Sweep" + when(axes != nil, " of "+strings.Join(axes, ", "))
}

// sharedSettings lists what all cells have in common, and then what each experiment sets or varies.
func (v sweepView) sharedSettings() []document.Fact {
	var shared perf.Settings
	for _, e := range v.Experiments {
		for _, cell := range e.Cells {
			if shared == nil {
				shared = maps.Clone(cell.Settings)
			}
			maps.DeleteFunc(shared, func(name, value string) bool { return cell.Settings[name] != value })
		}
	}
	facts := settingFacts(shared)
	for _, e := range v.Experiments {
		own := maps.Clone(e.Cells[0].Settings)
		for _, axis := range e.Vary {
			own = withSetting(own, axis.Name, strings.Join(axis.Values, ", "))
		}
		for _, fact := range settingFacts(own) {
			if _, common := shared[fact.Name]; !common {
				facts = append(facts, document.Fact{Name: e.Name + ": " + fact.Name, Value: fact.Value})
			}
		}
	}
	return facts
}

func withSetting(settings perf.Settings, name, value string) perf.Settings {
	if settings == nil {
		settings = perf.Settings{}
	}
	settings[name] = value
	return settings
}

type experimentView struct {
	*sweep.ExperimentResult
	goal sweep.Goal
}

func (e experimentView) context() string {
	text := fmt.Sprintf("%s, %s of %s", e.Mode, units.Plural(len(e.Cells), "cell"), units.Plural(e.Runs, "run"))
	run := e.anyRun()
	if run.Cluster.Brokers == 0 {
		return text
	}
	varies := func(name string) bool {
		return slices.ContainsFunc(e.Vary, func(a sweep.Axis) bool { return a.Name == name })
	}
	where := clusterName(run.Cluster, run.Settings)
	if varies("brokers") {
		where, _, _ = strings.Cut(where, ",")
	}
	return text + ", " + where + when(!varies("engine"), ", "+string(run.Flow().Engine)+" engine")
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

func (e experimentView) best() *sweep.Cell {
	if i := slices.IndexFunc(e.Cells, func(c sweep.Cell) bool { return c.Summary != nil && c.Summary.Standing == sweep.Best }); i >= 0 {
		return &e.Cells[i]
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

func (e experimentView) answer() string {
	best := e.best()
	switch {
	case best == nil && len(e.Expect) > 0:
		return "No cell met " + strings.Join(e.Expect, " and ") + " in every run."
	case best == nil:
		return "No cell succeeded in every run with a " + string(e.goal) + " to compare."
	case e.Mode == perf.ModeRebalance:
		return e.pauses()
	}
	s := best.Summary
	figures := fmt.Sprintf("%s MB/s, %s records/s", mbps(s.BytesPerSec.Median), units.Figure(s.RecordsPerSec.Median))
	if l := cmp.Or(s.EndToEnd, s.Latency); l != nil {
		figures += fmt.Sprintf(", %sp99 %s ms", when(s.EndToEnd != nil, "e2e "), units.Figure(l.P99))
	}
	if len(e.Cells) == 1 {
		return figures + "." + when(len(e.Expect) > 0, " Every run met "+strings.Join(e.Expect, " and ")+".")
	}
	text := fmt.Sprintf("Best %s%s: %s (%s).", e.goal, when(len(e.Expect) > 0, " within "+strings.Join(e.Expect, " and ")), e.Label(best),
		figures)
	tied := 0
	for _, cell := range e.Cells {
		if cell.Summary != nil && cell.Summary.Standing == sweep.Tied {
			tied++
		}
	}
	if s.Runs < 4 {
		return text + " With so few runs, that may be chance."
	}
	return text + when(tied > 0, " "+units.Plural(tied, "other cell")+" cannot be told from it.")
}

func (e experimentView) pauses() string {
	var parts []string
	for i := range e.Cells {
		var longest float64
		for _, run := range e.Cells[i].Runs {
			for _, step := range run.Rebalance {
				longest = max(longest, step.PauseSeconds)
			}
		}
		if longest > 0 {
			parts = append(parts, units.Seconds(longest)+when(len(e.Vary) > 0, " with "+e.Label(&e.Cells[i])))
		}
	}
	return "The longest pause was " + strings.Join(parts, "; ") + "."
}
