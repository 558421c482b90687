package report

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

const (
	mostOptionsInText = 6
	mostReasonsInText = 3
)

// firstWhollyPriced returns the place of the cheapest option whose cost lacks nothing, or -1.
func (v planView) firstWhollyPriced() int {
	return slices.IndexFunc(v.Options, func(o planner.Option) bool { return !o.MonthlyCost.Partial })
}

// cheapestOptions returns at most so many. One of them is wholly priced if any is, because partial costs flatter.
func (v planView) cheapestOptions(most int) []planner.Option {
	options := slices.Clone(v.Options[:min(most, len(v.Options))])
	if whole := v.firstWhollyPriced(); whole >= most {
		options[most-1] = v.Options[whole]
	}
	return options
}

// rankSentence follows the sentence on the cost. It says so when the ranking rests on costs that lack a part.
func (v planView) rankSentence() string {
	fitting := fmt.Sprintf("the %d machine types that fit", len(v.Options))
	unpriced := func(o planner.Option) bool { return o.MonthlyCost.Brokers == 0 && o.MonthlyCost.Partial }

	switch {
	case len(v.Options) == 1 && len(v.Unfit) > 0:
		return fmt.Sprintf(" No other of the %d machine types fits.", 1+len(v.Unfit))
	case len(v.Options) < 2:
		return ""
	case every(v.Options, unpriced):
		return " None of " + fitting + " has a price."
	case !v.MonthlyCost.Partial:
		return " That is the least of " + fitting + when(slices.ContainsFunc(v.Options, unpriced), ", but some have no price") + "."
	}

	sentence := " That is the least of " + fitting + ", on what has a price."
	if whole := v.firstWhollyPriced(); whole >= 0 {
		o := v.Options[whole]
		sentence += fmt.Sprintf(" The cheapest with everything priced is %s × %s, at %s.",
			units.Whole(o.Brokers), o.Hardware, v.moneyText(o.MonthlyCost.Total, o.MonthlyCost))
	}
	return sentence
}

func (v planView) optionsSection(most int) document.Section {
	if len(v.Options) < 2 {
		return document.Section{}
	}

	t := &document.Table{Columns: []document.Column{
		{Title: "machine", Names: true}, spare("brokers", 0), spare("disk each (TB)", 1), spare(v.costTitle(), 0),
		{Title: "not priced", Spare: 3}, {Title: "decided by", Spare: 2}, {Title: "prices of", Spare: 4},
	}}

	// The cluster's facts give the origin of the prices, so it is repeated only where it differs among the types.
	origins := groupBy(v.Options, func(o planner.Option) string { return priceOrigin(o.Region, o.Date) })
	options := v.cheapestOptions(most)
	for _, o := range options {
		t.Add(o.Hardware, units.Whole(o.Brokers), figureIfAny(roundedUp(o.DiskBytesPerBroker)/terabyte),
			v.costCell(o.MonthlyCost.Total, o.MonthlyCost), o.MonthlyCost.Unpriced,
			v.resourceName(o.Binding), when(len(origins) > 1, priceOrigin(o.Region, o.Date)))
	}
	return document.Section{Heading: "Machine types that fit, cheapest first", Table: t, Lines: leftOut(len(v.Options) - len(options))}
}

// unfitSection gives each reason once, with the types that it holds for. The answer speaks for a single type.
func (v planView) unfitSection(most int) document.Section {
	section := document.Section{Heading: "Machine types that do not fit"}
	if len(v.Options)+len(v.Unfit) < 2 {
		return section
	}

	unlisted := len(v.Unfit)
	reasons := groupBy(v.Unfit, func(u planner.Unfit) string { return u.Reason })
	for _, group := range reasons[:min(most, len(reasons))] {
		var names []string
		for _, u := range group {
			names = append(names, u.Hardware)
		}
		section.Lines = append(section.Lines, units.Some(names, most)+": "+group[0].Reason+".")
		unlisted -= len(group)
	}

	section.Lines = append(section.Lines, leftOut(unlisted)...)
	return section
}
