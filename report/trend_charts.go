package report

import (
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/trend"
)

// charts has a panel for each series, those that shifted first. X is the hours since the first result.
func (v trendView) charts() (panels []chart.Panel) {
	first := slices.IndexFunc(v.Results, func(e trend.Entry) bool { return !e.Started.IsZero() })
	if first < 0 {
		return nil
	}

	origin := v.Results[first].Started.UTC()
	hours := make([]float64, len(v.Results))
	leftOut := chart.Events{Label: "left out", Sign: chart.Down}
	for i := first; i < len(v.Results); i++ {
		hours[i] = v.Results[i].Started.Sub(origin).Hours()
		if v.Results[i].Unfair != "" {
			leftOut.At = append(leftOut.At, hours[i])
		}
	}

	axis := dateAxis(origin, v.Results[len(v.Results)-1].Started.UTC())
	for _, s := range v.byInterest() {
		panel := v.panel(&s, hours)
		panel.X = axis
		panel.Events = append(panel.Events, leftOut)
		panels = append(panels, panel)
	}
	return panels
}

func (v trendView) panel(s *trend.Series, hours []float64) chart.Panel {
	panel := chart.Panel{
		Title:   v.name(s),
		Note:    either(s.Tested, "No shift.", "Too few results to test."),
		Y:       chart.Axis{Label: s.Figure + " (" + s.Unit + ")"},
		Moments: chart.Moments{Label: "shift"},
	}

	dots := chart.Series{Name: "result", Style: chart.Dots}
	for i, value := range s.Values {
		if value != nil {
			dots.Points = append(dots.Points, chart.Point{X: hours[i], Y: *value})
		}
	}
	panel.Series = []chart.Series{dots}
	if s.Tested && len(dots.Points) > 0 {
		panel.Series = append(panel.Series, levelLine(s, hours, dots.Points[0].X, dots.Points[len(dots.Points)-1].X))
	}

	for _, shift := range s.Findings() {
		switch shift.Kind {
		case trend.Step:
			panel.Moments.At = append(panel.Moments.At, hours[shift.Result])
		case trend.Unconfirmed:
			panel.Events = []chart.Events{{Label: "unconfirmed", Sign: chart.Pin, At: []float64{hours[shift.Result]}}}
		case trend.Drift:
		case trend.Doubtful:
			continue
		}
		panel.Note = "Last " + string(shift.Kind) + ": " + signedPercent(shift.Change) + " from " + v.Results[shift.Result].File + " on."
	}
	return panel
}

func levelLine(s *trend.Series, hours []float64, from, to float64) chart.Series {
	line := chart.Series{Name: "level", Style: chart.Line, Points: []chart.Point{{X: from, Y: s.Level}}}
	for i, shift := range s.Shifts {
		if i == 0 {
			line.Points[0].Y = shift.Old
		}

		end := shift.Result
		if shift.Kind == trend.Drift {
			end = shift.To
		}
		line.Points = append(line.Points, chart.Point{X: hours[shift.Result], Y: shift.Old}, chart.Point{X: hours[end], Y: shift.New})
	}

	line.Points = append(line.Points, chart.Point{X: to, Y: s.Level})
	return line
}

// shortSteps are the distances between ticks that are less than a day, the longest first.
var shortSteps = []struct {
	step   time.Duration
	layout string
}{
	{12 * time.Hour, "Jan 2 15:04"}, {3 * time.Hour, "15:04"}, {time.Hour, "15:04"}, {15 * time.Minute, "15:04"},
	{5 * time.Minute, "15:04"}, {time.Minute, "15:04"}, {15 * time.Second, time.TimeOnly}, {3 * time.Second, time.TimeOnly},
}

// dateAxis has a few ticks at round times, and counts hours from the first.
func dateAxis(first, last time.Time) chart.Axis {
	const (
		mostTicks = 5
		day       = 24 * time.Hour
	)

	least := last.Sub(first) / mostTicks
	step := day * time.Duration(math.Ceil(least.Hours()/24))
	layout := "Jan 2"
	for _, short := range shortSteps {
		if short.step >= least {
			step, layout = short.step, short.layout
		}
	}
	if last.Sub(first) > 300*day {
		layout = time.DateOnly
	}

	axis := chart.Axis{Label: "started (UTC), from " + first.Format(time.DateOnly), Reach: 1.02 * last.Sub(first).Hours()}
	for at := first.Truncate(min(step, day)); !at.After(last) && len(axis.Ticks) <= 2*mostTicks; at = at.Add(step) {
		axis.Ticks = append(axis.Ticks, chart.Tick{At: at.Sub(first).Hours(), Label: at.Format(layout)})
	}
	return axis
}
