package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

// endlessRunway is the months that a plan gives for anything that outlasts 100 years.
const endlessRunway = 1200

// monthText names the month in which so many months have passed. The one that starts today is month 1.
func monthText(months float64) string {
	switch {
	case months == 0:
		return "at once"
	case months >= endlessRunway:
		return "after 100 years or more"
	}
	return "in month " + units.Whole(int(months)+1)
}

// soonest returns the resource for which some time is least, and that time.
func (v planView) soonest(months func(planner.Runway) float64) (name string, least float64) {
	first := slices.MinFunc(v.Runway, func(a, b planner.Runway) int { return cmp.Compare(months(a), months(b)) })
	return v.resourceName(first.Resource), months(first)
}

// growthText names the rate of growth only if every workload has it.
func (v planView) growthText() string {
	isGrowth := func(input planner.Input) bool { return input.Name == "monthly-growth" }
	hasOwn := func(w planner.WorkloadPlan) bool { return slices.ContainsFunc(w.Inputs, isGrowth) }

	if !v.hasInput("monthly-growth") || slices.ContainsFunc(v.Workloads, hasOwn) {
		return "As the topics grow"
	}
	return "Growing " + v.Input("monthly-growth") + " a month"
}

// growthHint is for a cluster that growth takes past a margin within a year, so that its price is not that of the year.
func (v planView) growthHint() string {
	const year = 12

	if !slices.ContainsFunc(v.Runway, func(r planner.Runway) bool { return r.Months < year }) {
		return ""
	}
	return "This price is for the load as planned, and does not cover a year's growth. To buy ahead, give `--growth` the multiple " +
		"of today's load that the cluster must carry."
}

func (v planView) runwaySentence() string {
	if len(v.Runway) == 0 {
		return ""
	}

	tight, untilTight := v.soonest(func(r planner.Runway) float64 { return r.Months })
	full, untilFull := v.soonest(func(r planner.Runway) float64 { return r.MonthsUntilFull })
	if untilTight >= endlessRunway {
		return v.growthText() + ", nothing passes its margin within 100 years."
	}

	sentence := fmt.Sprintf("%s, %s passes its margin %s, and %sis full %s.",
		v.growthText(), tight, monthText(untilTight), when(full != tight, full+" "), monthText(untilFull))

	next, untilNext := v.soonest(func(r planner.Runway) float64 { return max(r.Months, r.MonthsIfEnlarged) })
	if monthText(untilNext) != monthText(untilTight) {
		sentence += fmt.Sprintf(" With the largest disk, the first to pass its margin is %s, %s.", next, monthText(untilNext))
	}
	return sentence
}

func (v planView) runwaySection() document.Section {
	t := &document.Table{Columns: []document.Column{
		{Title: "resource"}, {Title: "passes its margin"}, {Title: "is full"}, {Title: "margin, on the largest disk"},
	}}
	for _, r := range v.Runway {
		t.Add(v.resourceName(r.Resource), monthText(r.Months), monthText(r.MonthsUntilFull),
			when(r.MonthsIfEnlarged > 0, monthText(r.MonthsIfEnlarged)))
	}

	section := document.Section{Heading: "Runway of the cluster as priced", Table: t}
	if len(v.Runway) > 1 && v.LeadersInFailure > 0 {
		section.Lines = []string{"Month 1 starts today. A rate is full when it would be after losing a " + v.Input("survive") + "."}
	}
	return section
}
