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
	"github.com/kperf/kperf/perf"
)

const (
	// mostRows is how many workloads a table on a terminal lists. A page adds a table of them all.
	mostRows = 20
	// mostNames is how many workloads a sentence names before it counts the rest.
	mostNames = 3
)

type mixView struct {
	*perf.MixResult
	workloads []workload
}

// workload is one workload of a mix, and whether it was set to start after the others.
type workload struct {
	perf.WorkloadResult
	late bool
}

func newMixView(mix *perf.MixResult) mixView {
	v := mixView{MixResult: mix}
	for _, w := range mix.Workloads {
		// StartSeconds cannot tell, because a consumer that waits for its first record also starts after zero.
		late := settings.Saved(w.Run.Settings).StartAfter > 0
		v.workloads = append(v.workloads, workload{w, late})
	}
	return v
}

// end returns when the workload's measurement ended, on the clock of the mix.
func (w workload) end() float64 { return w.StartSeconds + w.Run.Flow().Seconds }

// neverStarted reports whether the mix ended before the workload's turn came.
func (w workload) neverStarted() bool { return w.late && w.Run.Flow().Seconds == 0 }

func namesOf(workloads []workload) (names []string) {
	for _, w := range workloads {
		names = append(names, w.Name)
	}
	return names
}

// notable returns at most so many workloads, in their own order. It prefers the given names, then those that failed
// or missed, then the late ones, and then the largest.
func (v mixView) notable(most int, preferred ...string) []workload {
	rank := func(w workload) int {
		return slices.Index([]bool{
			slices.Contains(preferred, w.Name),
			w.Run.Failure != "",
			w.Name == v.Verdict.Workload,
			!w.Run.Met(),
			w.late,
			true,
		}, true)
	}

	return foremost(v.workloads, most, func(a, b workload) int {
		larger := cmp.Compare(b.Run.Flow().BytesPerSec, a.Run.Flow().BytesPerSec)
		return cmp.Or(rank(a)-rank(b), larger)
	})
}

func (v mixView) document() *document.Document {
	d := &document.Document{
		Title:         v.title(),
		Context:       v.context(),
		Goals:         v.goals(),
		SubjectKind:   "workload",
		Figures:       v.figures(),
		Warnings:      warningsOf(v.Warnings...),
		Settings:      v.settingFacts(),
		Command:       v.Command,
		CommandInText: true,
	}
	v.conclude(d)

	d.Add(v.workloadSection())
	d.Add(document.Section{Facts: v.totals()})
	d.Add(document.Section{Lines: v.failures()})
	v.drill().addSections(d)
	for _, section := range v.lateStartSections() {
		d.Add(section)
	}

	total := v.Total()
	d.Add(trafficSection(total))
	d.Add(brokerMetricsSection(total))
	d.Add(v.everyWorkloadSection())
	return d
}

func (v mixView) title() string {
	title := strings.TrimSpace("Mix "+v.Name) + ": " + units.Plural(len(v.Workloads), "workload")

	saved := settings.Saved(v.Settings)
	if saved.Duration > 0 {
		title += " for " + units.DurationText(saved.Duration)
	}
	return title + afterWarmup(saved)
}

func (v mixView) context() string { return clusterName(v.Cluster, v.Settings) }

func (v mixView) goals() (goals []document.Goal) {
	for _, w := range v.Workloads {
		goals = append(goals, goalsOf(w.Name, w.Run)...)
	}
	return goals
}

func (v mixView) conclude(d *document.Document) {
	concludeLoad(d, v.Interrupted, v.Failure, v.drill())

	limiter := limitedBy(v.Verdict.Verdict)
	switch {
	case v.Failure != "" || v.Verdict.Limiter == "":
	case v.Verdict.Workload != "":
		d.Limiter = fmt.Sprintf("%s was limited by %s: %s.", v.Verdict.Workload, limiter, v.Verdict.Evidence)
		d.Next = nextSteps(v.Verdict.Limiter, v.Verdict.Next)
	default:
		d.Limiter = fmt.Sprintf("Limited by %s: %s.", limiter, v.Verdict.Evidence)
	}
	d.Hints = loadHints(d, v.Verdict.Verdict, v.drill())
}

// failures says what went wrong in each workload. The answer has room only for the one that fared worst.
func (v mixView) failures() (lines []string) {
	failed := slices.DeleteFunc(slices.Clone(v.workloads), func(w workload) bool { return w.Run.Failure == "" })

	const most = 5
	for _, w := range failed[:min(most, len(failed))] {
		if len(failed) > 1 {
			lines = append(lines, w.Name+" failed: "+w.Run.Failure)
		}
		for _, line := range errorLines(w.Run) {
			lines = append(lines, w.Name+": "+line)
		}
	}

	if len(failed) > most {
		lines = append(lines, units.Some(namesOf(failed[most:]), mostNames)+" failed too.")
	}
	return lines
}

// settingFacts lists what the workloads have in common, and then where each listed workload differs from that.
func (v mixView) settingFacts() []document.Fact {
	var each []perf.Settings
	for _, w := range v.Workloads {
		each = append(each, w.Run.Settings)
	}

	shared := perf.Settings{}
	maps.Copy(shared, v.Settings)
	maps.Copy(shared, commonSettings(each))

	facts := settingFacts(shared)
	for _, w := range v.notable(mostRows) {
		for _, fact := range settingFacts(w.Run.Settings) {
			if shared[fact.Name] != fact.Value {
				facts = append(facts, document.Fact{Name: w.Name + ": " + fact.Name, Value: fact.Value})
			}
		}
	}
	return facts
}
