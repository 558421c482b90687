package report

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/sweep"
)

func (v compareView) charts() (panels []chart.Panel) {
	for _, changes := range v.byFigure() {
		panel := chart.Panel{
			Title:  "Old and new " + changes[0].Figure,
			Note:   "* marks a significant change.",
			X:      v.barAxis(changes),
			Y:      chart.Axis{Label: figureName(changes[0])},
			Series: []chart.Series{{Name: "old", Style: chart.Bars}, {Name: "new", Style: chart.Bars}},
		}

		for i, c := range changes {
			panel.Series[0].Points = append(panel.Series[0].Points, chart.Point{X: float64(i), Y: c.Old})
			panel.Series[1].Points = append(panel.Series[1].Points, chart.Point{X: float64(i), Y: c.New})
		}
		panels = append(panels, panel)
	}
	return panels
}

// barAxis names the pairs of bars where the names fit, and otherwise numbers them.
func (v compareView) barAxis(changes []sweep.Change) chart.Axis {
	const mostCells, mostWorkloads = 2, 6

	onlyWorkloads := every(changes, func(c sweep.Change) bool { return v.cellName(c) == "" })
	named := len(changes) <= mostCells || onlyWorkloads && len(changes) <= mostWorkloads
	axis := chart.Axis{Label: either(v.hasWorkloads, "workload", "cell") + when(!named, ", in the order of the table")}

	for i, c := range changes {
		name := fmt.Sprint(i + 1)
		if named {
			name = strings.TrimSpace(v.cellName(c) + " " + legendName(c.Workload))
		}
		axis.Names = append(axis.Names, name+when(c.Significant, " *"))
	}
	return axis
}
