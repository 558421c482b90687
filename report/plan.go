package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/planner"
)

type planView struct{ *planner.Plan }

// reversed reports whether the question was what some brokers carry.
func (v planView) reversed() bool {
	return len(v.Workloads) == 0 && !v.hasInput("target-mbps", "target-records", "throughput", "peak-factor")
}

// hasInput reports whether the plan rests on any of these inputs.
func (v planView) hasInput(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return v.Input(name) != "" })
}

// warning returns the message that has a code, or "".
func (v planView) warning(code planner.WarningCode) string {
	for _, w := range v.Warnings {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

func (v planView) document() *document.Document {
	d := &document.Document{
		Title:   v.title(),
		Context: v.context(),
		Outcome: ending{missed: !v.Fits}.outcome(),
		Answer:  v.answer(),
		Bad:     !v.Fits,
		Figures: v.figures(),
		Hints:   v.hints(),
		Command: v.Command,
	}

	d.Add(document.Section{Heading: "Inputs", Facts: inputFacts(v.Inputs), Brief: true})
	d.Add(document.Section{Heading: "Formulas", Facts: v.formulaFacts(), Brief: true})
	addAbridged(d, v.optionsSection, mostOptionsInText)
	addAbridged(d, v.unfitSection, mostReasonsInText)
	d.Add(document.Section{Heading: "The cluster", Facts: v.clusterFacts()})
	d.Add(v.resourceSection())
	d.Add(v.runwaySection())
	addAbridged(d, v.workloadsSection, mostWorkloadsInText)
	addAbridged(d, v.changesSection, mostChangesInText)
	v.addSettings(d)

	// A page starts with its answer, so what that rests on comes last there.
	d.Add(document.Section{Heading: "Beside the rules of thumb", Table: v.rulesTable(), Lines: []string{rulesCaveat}, Detail: true})
	d.Add(document.Section{Heading: "Inputs", Groups: inputGroups(v.Inputs), Detail: true})
	d.Add(document.Section{Heading: "Each workload's own inputs", Groups: v.workloadInputGroups(), Detail: true})
	d.Add(document.Section{Heading: "Formulas", Facts: v.formulaFacts(), Detail: true})

	for _, w := range v.Warnings {
		d.Warnings = append(d.Warnings, warning.Warning{Code: warning.Code(w.Code), Message: w.Message})
	}
	return d
}

// addAbridged adds a section that lists so many things on a terminal, and all of them on a page.
func addAbridged(d *document.Document, section func(most int) document.Section, mostInText int) {
	const all = 1 << 30

	brief := section(mostInText)
	brief.Brief = true
	d.Add(brief)

	detail := section(all)
	detail.Detail = true
	d.Add(detail)
}

// leftOut says where to find what a terminal has no room for.
func leftOut(count int) []string {
	if count <= 0 {
		return nil
	}
	return []string{units.Whole(count) + " more: see --format markdown, or -o plan.html."}
}

func (v planView) title() string {
	return fmt.Sprintf("Plan %sfor %s MB/s (%s Mbit/s) at the peak",
		when(v.Name != "", "of "+v.Name+" "), units.Short(v.TargetMBps), units.Short(8*v.TargetMBps))
}

func (v planView) context() string {
	return units.Size(v.DailyBytes) + " a day before compression" +
		when(len(v.Workloads) > 0, ", in "+units.Plural(len(v.Workloads), "workload")) +
		when(v.ActiveRecordsPerSec > 0, ", "+units.Figure(v.ActiveRecordsPerSec)+" records/s in the active hours")
}

var inputSources = []planner.Source{planner.Given, planner.Measured, planner.Assumed}

func inputFacts(inputs []planner.Input) (facts []document.Fact) {
	for _, source := range inputSources {
		if text := inputsText(inputs, source); text != "" {
			facts = append(facts, document.Fact{Name: string(source), Value: text})
		}
	}
	return facts
}

// inputGroups puts the inputs under the headings of the help.
func inputGroups(inputs []planner.Input) (groups []document.Group) {
	heading := func(input planner.Input) string {
		row, _ := planinput.Find(input.Name) // One that this release does not know has no heading.
		return cmp.Or(row.Group, "Other")
	}

	for _, members := range groupBy(inputs, heading) {
		groups = append(groups, inputGroup(heading(members[0]), members))
	}
	return groups
}

func inputGroup(heading string, inputs []planner.Input) document.Group {
	group := document.Group{Heading: heading}
	for _, input := range inputs {
		group.Facts = append(group.Facts, document.Fact{Name: input.Name + " (" + string(input.Source) + ")", Value: input.Value})
	}
	return group
}

func inputsText(inputs []planner.Input, source planner.Source) string {
	var pairs []string
	for _, input := range inputs {
		if input.Source == source {
			pairs = append(pairs, input.Name+"="+input.Value)
		}
	}
	return strings.Join(pairs, "  ")
}

func (v planView) formulaFacts() (facts []document.Fact) {
	for _, f := range v.Formulas {
		facts = append(facts, document.Fact{Name: f.Name, Value: f.Formula + " = " + f.Numbers})
	}
	return facts
}
