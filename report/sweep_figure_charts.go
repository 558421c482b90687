package report

import (
	"slices"

	"github.com/kperf/kperf/internal/fair"
	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// This file picks what a sweep's charts show of a cell.

// cellSample is the sound runs of a cell, or of one workload in it, with their summary.
type cellSample struct {
	*sweep.Summary
	runs []*perf.Result
}

func sampleOfCell(cell *sweep.Cell) cellSample {
	return cellSample{cell.Summary, fair.Samples(cell.Runs)}
}

// sampleOfWorkload has no summary if the workload was not measured in the cell.
func sampleOfWorkload(cell *sweep.Cell, name string) cellSample {
	return cellSample{summaryOf(cell, name), fair.Samples(fair.RunsOf(name, cell.Mixes))}
}

func (s cellSample) leadingP99() chartFigure { return leadingP99(s.EndToEnd != nil) }

// spread takes a figure from the summary if that has it, so that the chart agrees with the table.
func (s cellSample) spread(figure chartFigure) (spread sweep.Spread, ok bool) {
	switch {
	case figure == chartedMBps:
		spread = s.BytesPerSec
		spread.Median /= units.MB
		spread.Low /= units.MB
		spread.High /= units.MB
		return spread, true
	case figure == s.leadingP99():
		spread = s.P99
		spread.Median = s.Score(sweep.BestP99)
		return spread, spread.Median > 0
	case figure == chartedRecovery && s.Recovery != nil:
		return *s.Recovery, true
	}

	var values []float64
	for _, run := range s.runs {
		if value, measured := figure.of(run); measured {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return spread, false
	}
	return sweep.Spread{Median: units.Median(values), Low: slices.Min(values), High: slices.Max(values)}, true
}

// whiskerKinds is what the whiskers of a panel stand for.
type whiskerKinds struct{ intervals, ranges bool }

// plot adds a sample's figure to a series. Where any run did not recover, the median of the others would flatter it.
func (w *whiskerKinds) plot(series *chart.Series, at float64, s cellSample, figure chartFigure) {
	if figure == chartedRecovery && s.Unrecovered > 0 {
		insertPoint(series, chart.Point{X: at, Endless: true})
		return
	}

	spread, measured := s.spread(figure)
	if !measured {
		return
	}

	insertPoint(series, chart.Point{X: at, Y: spread.Median, Low: spread.Low, High: spread.High})
	if spread.High > spread.Low {
		w.intervals = w.intervals || spread.Interval
		w.ranges = w.ranges || !spread.Interval
	}
}

func (w *whiskerKinds) note() string {
	switch {
	case w.intervals && w.ranges:
		return "Whiskers: 95% confidence interval of the median, or the range of under 6 runs."
	case w.intervals:
		return "Whiskers: 95% confidence interval of the median."
	}
	return when(w.ranges, "Whiskers: the range of the runs.")
}

// chartGoals returns the experiment's goals, or those of each workload of its mix.
func (e experimentView) chartGoals() chartGoals {
	if !e.isMix() {
		return parseChartGoals("", e.Expect...)
	}

	for _, cell := range e.measured() {
		if len(cell.Mixes) > 0 {
			return chartGoalsOfMix(cell.Mixes[0])
		}
	}
	return nil
}

// chartFigures returns what is drawn of whole cells: throughput, p99, a drill's recovery, and whatever has a goal.
func (e experimentView) chartFigures(anchor *sweep.Cell, goals chartGoals) []chartFigure {
	figures := []chartFigure{chartedMBps, sampleOfCell(anchor).leadingP99()}
	drilled := func(c *sweep.Cell) bool { return c.Summary.Recovery != nil || c.Summary.Unrecovered > 0 }
	if slices.ContainsFunc(e.measured(), drilled) {
		figures = slices.Insert(figures, 0, chartedRecovery)
	}
	if e.Mode == perf.ModeRebalance { // Its timelines are what it is about.
		figures = nil
	}

	for _, goal := range goals.of(e.Focus) {
		if !slices.Contains(figures, goal.figure) {
			figures = append(figures, goal.figure)
		}
	}
	return figures
}
