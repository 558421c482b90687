package report

import (
	"fmt"

	"github.com/kperf/kperf/internal/render/chart"
)

func (v inspectView) charts() []chart.Panel {
	panel := chart.Panel{Title: "Partitions on each broker", X: chart.Axis{Label: "broker"},
		Y:      chart.Axis{Label: "partitions", Integers: true},
		Series: []chart.Series{{Name: "replicas", Style: chart.Bars}, {Name: "leaders", Style: chart.Bars}}}
	for i, b := range v.Brokers {
		panel.X.Names = append(panel.X.Names, fmt.Sprint(b.ID))
		for j, count := range []int{b.Replicas, b.Leaders} {
			panel.Series[j].Points = append(panel.Series[j].Points, chart.Point{X: float64(i), Y: float64(count)})
		}
	}
	return drawable([]chart.Panel{panel})
}
