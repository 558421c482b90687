package report

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/units"
)

func (v probeView) charts() []chart.Panel {
	const mostBars = 16
	panel := chart.Panel{
		Title: "Median time of a request to each broker",
		X:     chart.Axis{Label: "broker"}, Y: chart.Axis{Label: "time (ms)"},
	}
	if len(v.Suspects) > 0 {
		panel.Note = either(len(v.Suspects) == 1, "Suspect: broker ", "Suspects: brokers ") + units.Some(idTexts(v.Suspects), 8) + "."
	}
	for _, b := range v.Brokers {
		panel.X.Names = append(panel.X.Names, fmt.Sprint(b.ID))
	}

	for _, time := range probeTimes {
		series := chart.Series{Name: time.title, Style: chart.Bars}
		if len(v.Brokers) > mostBars {
			series.Style = chart.Dots
		}

		for i, b := range v.Brokers {
			if ms := time.of(b); ms != nil {
				series.Points = append(series.Points, chart.Point{X: float64(i), Y: *ms})
			}
		}
		panel.Series = append(panel.Series, series)
	}

	hasGaps := func(s chart.Series) bool { return len(s.Points) < len(v.Brokers) }
	if slices.ContainsFunc(panel.Series, hasGaps) {
		addChartNote(&panel, "A gap is not 0: that time could not be measured.")
	}
	return drawable([]chart.Panel{panel})
}
