package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/planner"
)

type planView struct{ *planner.Plan }

// reversed reports whether the question was what some brokers carry.
func (v planView) reversed() bool {
	return v.Input("target-mbps") == "" && v.Input("peak-factor") == ""
}

func (v planView) document() *document.Document {
	d := &document.Document{
		Title:   fmt.Sprintf("Plan for %s MB/s (%s Mbit/s) at the peak", units.Short(v.TargetMBps), units.Short(8*v.TargetMBps)),
		Command: v.Command, Bad: !v.Fits,
		Context: fmt.Sprintf("%s a day before compression", units.Size(v.DailyBytes)) +
			when(v.ActiveRecordsPerSec > 0, ", "+units.Figure(v.ActiveRecordsPerSec)+" records/s in the active hours"),
	}

	var inputs, formulas, apply []document.Fact
	for _, source := range []planner.Source{planner.Given, planner.Measured, planner.Assumed} {
		var values []string
		for _, input := range v.Inputs {
			if input.Source == source {
				values = append(values, input.Name+"="+input.Value)
			}
		}
		if values != nil {
			inputs = append(inputs, document.Fact{Name: string(source), Value: strings.Join(values, "  ")})
		}
	}

	for _, f := range v.Formulas {
		formulas = append(formulas, document.Fact{Name: f.Name, Value: f.Formula + " = " + f.Numbers})
	}

	for _, setting := range v.Apply {
		apply = append(apply, document.Fact(setting))
	}

	d.Add(document.Section{Heading: "Inputs", Facts: inputs})
	d.Add(document.Section{Heading: "Formulas", Facts: formulas})
	d.Add(document.Section{Heading: "The busiest of " + units.Plural(v.Brokers, "broker"), Table: v.resourceTable()})
	d.Add(document.Section{Heading: "Each broker", Facts: v.brokerFacts()})
	d.Add(document.Section{Heading: "The cluster", Facts: v.clusterFacts()})
	d.Add(document.Section{Heading: "Beside the rules of thumb", Table: v.rulesTable(),
		Lines: []string{"The server rule ignores consumers and storage. The memory rule keeps the whole retention in RAM, so it " +
			"is an upper bound."}})
	d.Add(document.Section{Heading: "Settings to apply", Facts: apply})
	for _, w := range v.Warnings {
		d.Warnings = append(d.Warnings, warning.Warning{Code: warning.Code(w.Code), Message: w.Message})
	}

	lowerBound := slices.ContainsFunc(v.Warnings, func(w planner.Warning) bool { return w.Code == warning.LowerBound })
	d.Answer = []string{
		v.answer() + when(lowerBound, " A measurement did not reach the cluster's limit, so far fewer brokers may do."),
		"Controllers are not counted.",
	}
	return d
}

func (v planView) resourceName(r planner.Resource) string {
	if r == planner.CPU && v.Input("broker-mbps") != "" {
		return "measured rate"
	}
	return string(r)
}

func (v planView) resourceTable() *document.Table {
	t := table("resource", "capacity", "normally", "used", "in failure", "used", "brokers needed")
	t.Columns = append(t.Columns, document.Column{})
	for _, l := range v.Limits {
		unit, divisor := l.Unit, 1.0
		if unit == "bytes" {
			unit, divisor = "TB", 1e12
		}
		cells := []string{v.resourceName(l.Resource) + either(l.Resource == planner.Replicas, ", at least", " ("+unit+")"),
			units.Short(l.Capacity / divisor)}
		for _, use := range []planner.Use{l.Normal, l.Failure} {
			cells = append(cells, when(use.Allowed > 0, units.Figure(use.Amount/divisor)),
				when(use.Allowed > 0, units.Percent(units.Ratio(use.Amount, l.Capacity))))
		}
		t.Add(append(cells, units.Whole(l.Brokers), when(l.Resource == v.Binding, "◀"))...)
	}
	return t
}

// roundedUp keeps three digits, so that a size that is printed is never too small.
func roundedUp(bytes float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(max(bytes, 100)))-2)
	return step * math.Ceil(bytes/step-1e-9)
}

func gibibytes(bytes float64) string { return units.Short(bytes/units.GiB) + " GiB" }

func (v planView) brokerFacts() []document.Fact {
	facts := []document.Fact{
		{Name: "Partitions", Value: units.Short(v.ReplicasPerBroker) + " replicas; leads " + units.Short(v.LeadersPerBroker) +
			when(v.LeadersInFailure > 0, ", and up to "+units.Short(v.LeadersInFailure)+" in failure")},
		{Name: "Disk", Value: units.Size(roundedUp(v.DiskBytesPerBroker)) + " to buy" +
			when(v.RefillSeconds > 0 && v.Input("replication-factor") != "1", "; a new broker refills in "+units.Seconds(v.RefillSeconds))},
		{Name: "Memory", Value: gibibytes(v.MemoryBytesPerBroker) + " advised, " + gibibytes(v.LeastMemoryBytesPerBroker) + " at least"},
	}

	if !slices.ContainsFunc(v.Limits, func(l planner.Limit) bool { return l.Resource == planner.NetworkIn }) {
		n := float64(v.Brokers)
		facts = append(facts, document.Fact{Name: "Network",
			Value: fmt.Sprintf("%s MB/s in and %s MB/s out, at the peak", units.Short(v.NetworkInMBps/n), units.Short(v.NetworkOutMBps/n))})
	}
	return facts
}

func (v planView) clusterFacts() []document.Fact {
	facts := []document.Fact{
		{Name: "Network", Value: fmt.Sprintf("%s MB/s in and %s MB/s out, at the peak", units.Short(v.NetworkInMBps),
			units.Short(v.NetworkOutMBps)) +
			when(v.CrossZoneMBps > 0, "; "+units.Short(v.CrossZoneMBps)+" MB/s across zones, on average")},
		{Name: "Stored", Value: units.Size(v.StoredBytes) +
			when(v.RemoteBytes > 0, ", and "+units.Size(v.RemoteBytes)+" in tiered storage")},
	}

	if cost := v.MonthlyCost; cost.Total > 0 {
		var priced, unpriced []string
		for i, amount := range []float64{cost.Brokers, cost.Disk, cost.CrossZone} {
			if name := []string{"brokers", "disk", "cross-zone traffic"}[i]; amount > 0 {
				priced = append(priced, name+" "+units.Figure(amount))
			} else if i < 2 {
				unpriced = append(unpriced, name)
			}
		}

		if v.RemoteBytes > 0 {
			unpriced = append(unpriced, "tiered storage")
		}

		facts = append(facts, document.Fact{Name: "Cost",
			Value: fmt.Sprintf("%s a month (%s), %s a year", units.Figure(cost.Total), strings.Join(priced, ", "),
				units.Figure(12*cost.Total)) +
				when(unpriced != nil, "; not priced: "+strings.Join(unpriced, ", "))})
	}
	return facts
}

func (v planView) rulesTable() *document.Table {
	t := table("", "this plan", "rule of thumb")
	rules := v.RulesOfThumb
	n := float64(v.Brokers)
	t.Add("partitions", units.Whole(v.Partitions), units.Whole(rules.Partitions))
	t.Add("servers", units.Whole(v.Brokers), units.Whole(rules.Servers))
	t.Add("disk in all (GB)", units.Figure(n*v.DiskBytesPerBroker/units.GB), units.Figure(rules.DiskBytes/units.GB))
	t.Add("memory in all (GB)", units.Figure(n*v.MemoryBytesPerBroker/units.GB), units.Figure(rules.MemoryBytes/units.GB))
	return t
}

func (v planView) answer() string {
	brokers := units.Plural(v.Brokers, "broker")
	most := units.Short(v.MaxMBps)
	decides := v.resourceName(v.Binding)
	switch {
	case v.reversed():
		return fmt.Sprintf("%s can carry %s MB/s, on %d partitions; %s runs out first.", brokers, most, v.Partitions, decides)
	case !v.Fits:
		return fmt.Sprintf("It does not fit: %s can carry %s MB/s. %s MB/s needs %d, decided by %s.", brokers, most,
			units.Short(v.TargetMBps), v.BrokersNeeded, decides)
	case v.Input("brokers") != "":
		return fmt.Sprintf("It fits: %s can carry %s MB/s. %s MB/s needs %d, decided by %s.", brokers, most, units.Short(v.TargetMBps),
			v.BrokersNeeded, decides)
	}

	return fmt.Sprintf("%s and %s partitions, decided by %s. That carries up to %s MB/s.", brokers, units.Whole(v.Partitions), decides,
		most)
}
