package report

import (
	"fmt"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/sweep"
)

func (v compareView) charts() (panels []chart.Panel) {
	for _, changes := range v.byFigure() {
		panel := chart.Panel{
			Title:  "Old and new " + changes[0].Figure,
			Note:   "* marks a change that is unlikely to be chance.",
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
	names := func(nameOf func(int, sweep.Change) string) (all []string) {
		for i, c := range changes {
			all = append(all, nameOf(i, c)+when(c.Significant, " *"))
		}
		return all
	}

	axis := chart.Axis{Label: either(v.hasWorkloads, "workload", "cell")}
	axis.Names = names(func(_ int, c sweep.Change) string {
		cell := v.cellName(c)
		return legendName(c.Workload) + when(c.Workload != "" && cell != "", " at ") + cell
	})
	if !chart.NamesFit(axis.Names) {
		axis.Label += ", in the order of the table"
		axis.Names = names(func(i int, _ sweep.Change) string { return fmt.Sprint(i + 1) })
	}
	return axis
}
