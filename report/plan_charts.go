package report

import (
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

func (v planView) charts() []chart.Panel {
	used := chart.Panel{
		Title: "What the busiest of " + units.Plural(v.Brokers, "broker") + " uses",
		Note:  "A line runs from each bar to what the margins allow.",
		Y:     chart.Axis{Label: "share of the capacity (%)", Reach: 100}, Series: []chart.Series{{Name: "normally", Style: chart.Bars}},
	}

	failure := chart.Series{Name: "in failure", Style: chart.Bars}
	shorten := strings.NewReplacer("network", "net", "disk-throughput", "disk MB/s", "measured rate", "measured")
	for i, l := range v.Limits {
		used.X.Names = append(used.X.Names, shorten.Replace(v.resourceName(l.Resource)))
		share := func(use planner.Use) chart.Point {
			percent := 100 * units.Ratio(use.Amount, l.Capacity)
			return chart.Point{X: float64(i), Y: percent, Low: min(percent, 100*use.Allowed), High: max(percent, 100*use.Allowed)}
		}
		used.Series[0].Points = append(used.Series[0].Points, share(l.Normal))
		if l.Failure.Allowed > 0 {
			failure.Points = append(failure.Points, share(l.Failure))
		}
	}

	if failure.Points != nil {
		used.Series = append(used.Series, failure)
	}

	needed := chart.Panel{Title: "Brokers needed, and what decides", X: chart.Axis{Label: "target (MB/s)"},
		Y: chart.Axis{Label: "brokers", Integers: true}}
	for _, p := range v.Curve {
		i := slices.IndexFunc(needed.Series, func(s chart.Series) bool { return s.Name == v.resourceName(p.Binding) })
		if i < 0 {
			i = len(needed.Series)
			needed.Series = append(needed.Series, chart.Series{Name: v.resourceName(p.Binding), Style: chart.Dots})
		}
		needed.Series[i].Points = append(needed.Series[i].Points, chart.Point{X: p.TargetMBps, Y: float64(p.Brokers)})
	}

	n := float64(v.BrokersNeeded)
	needed.Series = append(needed.Series,
		chart.Series{Name: "this plan", Style: chart.Reference, Points: []chart.Point{{X: v.TargetMBps}, {X: v.TargetMBps, Y: n}, {Y: n}}})
	return []chart.Panel{used, needed}
}
