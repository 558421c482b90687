package report

import (
	"cmp"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
)

// scaleView shows the search for how many times its own rates a mix can run at. It has at least one step.
type scaleView struct{ limitView }

func (v scaleView) document() *document.Document {
	goals := newMixView(v.Mixes[v.decidingStep()]).goals()
	d := v.frame("The highest sustained multiple of "+cmp.Or(v.Name, "the load"), goals)
	d.SubjectKind = "workload"
	d.Context = newMixView(v.Mixes[0]).context() + ", " + units.Plural(len(v.Mixes[0].Workloads), "workload")

	t := &document.Table{Columns: []document.Column{
		{Title: "step"},
		{Title: "scale", Number: true},
		spare("got (records/s)", 1),
		spare("MB/s", 2),
		{Title: "outcome"},
	}}
	for i, run := range v.Steps {
		flow := run.Flow()
		trial := v.Trials[i]
		t.Add(v.stepName(i), scaleText(trial.Scale), units.Figure(flow.RecordsPerSec), mbps(flow.BytesPerSec), v.outcome(trial))
	}
	d.Add(document.Section{Heading: stepsHeading, Table: t})

	held := v.workloadsAt(v.answerStep(), "which held")
	broke := v.workloadsAt(v.breakingStep(), "which did not hold")
	if held.Table != nil && broke.Table != nil { // The notes under the second table serve both.
		held.Lines = nil
	}

	d.Add(held)
	d.Add(broke)
	v.addBrokers(d)
	return d
}

func (v scaleView) workloadsAt(step int, outcome string) document.Section {
	if step < 0 {
		return document.Section{}
	}

	section := newMixView(v.Mixes[step]).workloadSection(v.BreaksFirst)
	section.Heading = "At " + scaleText(v.Trials[step].Scale) + ", " + outcome
	return section
}

// sheet has a row for each workload in each step. Passed and answer are about the whole step.
func (v scaleView) sheet() *sheet {
	s := new(sheet)
	for i, mix := range v.Mixes {
		for _, w := range mix.Workloads {
			s.newRow()
			s.count("step", int64(i+1))
			s.text("purpose", string(v.Trials[i].Purpose))
			s.number("scale", v.Trials[i].Scale)
			s.flag("passed", v.Trials[i].Passed)
			s.flag("answer", v.Trials[i].Answer)
			s.workload(w)
			s.run(w.Run)
		}
	}
	return s
}
