package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

const (
	partialMark   = " (partial)"
	usersCurrency = "in your currency"
)

var priceInputs = []string{"broker-price", "disk-price", "cross-zone-price", "tiered-price"}

// costPart is one line of a bill.
type costPart struct {
	name, column string
	amount       float64
}

// costParts returns the same parts, in the same order, for any cost.
func costParts(cost planner.Cost) []costPart {
	return []costPart{
		{"brokers", "cost_brokers", cost.Brokers},
		{"disk", "cost_disk", cost.Disk},
		{"cross-zone traffic", "cost_cross_zone", cost.CrossZone},
		{"tiered storage", "cost_tiered", cost.Tiered},
		{"writes", "cost_writes", cost.Writes},
	}
}

// givenPrices reports whether any price is the user's own.
func (v planView) givenPrices() bool {
	return slices.ContainsFunc(v.Inputs, func(input planner.Input) bool {
		return input.Source == planner.Given && slices.Contains(priceInputs, input.Name)
	})
}

// currency names that of a cost. If no machine type gives one, it is that of the user's prices, which kperf cannot name.
// With none of those either, the only price is the assumed one of traffic between zones, which is in dollars.
func (v planView) currency(of planner.Cost) string {
	return cmp.Or(of.Currency, either(v.givenPrices(), usersCurrency, "USD"))
}

// moneyText prints an amount of a cost, with its currency.
func (v planView) moneyText(amount float64, of planner.Cost) string {
	return units.Figure(amount) + " " + v.currency(of)
}

// costCell prints an amount of a cost, in a column whose title has the plan's currency.
func (v planView) costCell(amount float64, of planner.Cost) string {
	if of.Total == 0 {
		return when(of.Partial, "no price")
	}
	return either(of.Currency == v.MonthlyCost.Currency, units.Figure(amount), v.moneyText(amount, of)) + when(of.Partial, partialMark)
}

func (v planView) costTitle() string {
	currency := v.currency(v.MonthlyCost)
	return either(currency == usersCurrency, "a month, "+currency, currency+" a month")
}

// costPer prints the plan's cost for a period, such as "1,752 USD a month".
func (v planView) costPer(period string, months float64) string {
	amount := units.Figure(months * v.MonthlyCost.Total)
	currency := v.currency(v.MonthlyCost)
	return either(currency == usersCurrency, amount+" a "+period+" "+currency, amount+" "+currency+" a "+period)
}

func (v planView) costSentence() string {
	cost := v.MonthlyCost
	if cost.Total == 0 {
		return when(cost.Partial, "It has no price.")
	}

	partial := when(cost.Partial, " (partial: it leaves out "+cost.Unpriced+")")
	return "It costs " + v.costPer("month", 1) + partial + "." + v.dollarsSentence()
}

// dollarsSentence points out the assumed price that a total adds to prices of the user's own.
func (v planView) dollarsSentence() string {
	assumed := func(input planner.Input) bool {
		return input.Name == "cross-zone-price" && input.Source == planner.Assumed
	}
	mixed := v.currency(v.MonthlyCost) == usersCurrency && v.MonthlyCost.CrossZone > 0 && slices.ContainsFunc(v.Inputs, assumed)
	return when(mixed, " That takes traffic between zones at "+v.Input("cross-zone-price")+
		" USD a GB, so give --cross-zone-price if your prices are not in USD.")
}

func (v planView) costFigure() document.Figure {
	const name = "What it costs"

	switch cost := v.MonthlyCost; {
	case cost.Total == 0:
		return document.Figure{Name: name, Value: "no price"}
	case cost.Partial:
		return document.Figure{Name: name, Value: v.costPer("month", 1) + partialMark, Note: "it leaves out " + cost.Unpriced}
	}
	return document.Figure{Name: name, Value: v.costPer("month", 1), Note: v.costPer("year", 12)}
}

func (v planView) costFacts() []document.Fact {
	cost := v.MonthlyCost
	if cost.Total == 0 {
		return nil
	}

	var parts []string
	for _, part := range costParts(cost) {
		if part.amount > 0 {
			parts = append(parts, part.name+" "+units.Figure(part.amount))
		}
	}

	mark := when(cost.Partial, partialMark)
	bill := v.costPer("month", 1) + mark + ": " + strings.Join(parts, ", ") +
		when(cost.Partial, "; not priced: "+cost.Unpriced) + "; " + v.costPer("year", 12) + mark
	facts := []document.Fact{{Name: "Cost", Value: bill}}

	if origin := priceOrigin(v.Machine.Region, v.Machine.Date); origin != "" {
		given := v.hasInput("broker-price", "disk-price", "tiered-price")
		facts = append(facts, document.Fact{Name: "Prices", Value: origin + when(given, ", apart from those given")})
	}
	return facts
}

// priceOrigin says where and when a price held, as far as that is known.
func priceOrigin(region, date string) string {
	return region + when(region != "" && date != "", ", ") + date
}
