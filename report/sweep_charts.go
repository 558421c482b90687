package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

const mostMultiples = 6

func (v sweepView) charts() (panels []chart.Panel) {
	for i := range v.Experiments {
		e := experimentView{&v.Experiments[i], v.Goal}
		for _, panel := range caveat(drawable(e.charts()), e.anyRun().Cluster.Kind) {
			panel.Title = e.Name + ": " + panel.Title
			panels = append(panels, panel)
		}
	}
	return panels
}

func (e experimentView) charts() (panels []chart.Panel) {
	if e.Mode == perf.ModeRebalance {
		for i := range e.Cells[:min(len(e.Cells), 2*mostMultiples)] {
			if cell := &e.Cells[i]; len(cell.Runs) > 0 {
				panels = append(panels, runView{cell.Runs[0]}.timeline(cmp.Or(e.Label(cell), "who owned each partition")))
			}
		}
		return panels
	}
	anchor := e.best() // it fixes the axes that a panel does not show
	if i := slices.IndexFunc(e.Cells, func(c sweep.Cell) bool { return c.Summary != nil }); i < 0 {
		return nil
	} else if anchor == nil {
		anchor = &e.Cells[i]
	}
	axes := slices.DeleteFunc(slices.Clone(e.Vary), func(a sweep.Axis) bool { return len(a.Values) < 2 })
	if len(axes) == 0 {
		return append([]chart.Panel{eachRun(anchor)}, e.spectrum([]*sweep.Cell{anchor}))
	}
	for i, x := range axes {
		others := slices.Concat(axes[:i], axes[i+1:])
		if i > 0 || len(others) < 2 {
			panels = append(panels, e.against(x, others, anchor, anchor.Settings)...)
			continue
		}
		var multiples []chart.Panel
		for _, value := range thin(others[1].Values, mostMultiples) {
			fixed := withSetting(maps.Clone(anchor.Settings), others[1].Name, value)
			multiples = append(multiples, e.against(x, others, anchor, fixed)...)
		}
		panels = append(panels, shareScales(multiples)...)
	}
	var cells []*sweep.Cell
	for i := range e.Cells {
		if e.Cells[i].Summary != nil {
			cells = append(cells, &e.Cells[i])
		}
	}
	if len(cells) > chart.MostSeries {
		cells = []*sweep.Cell{anchor}
	}
	return append(panels, e.spectrum(cells))
}

// thin keeps at most so many values, evenly spread and with both ends.
func thin(values []string, most int) []string {
	if len(values) <= most {
		return values
	}
	kept := make([]string, most)
	for i := range kept {
		kept[i] = values[i*(len(values)-1)/(most-1)]
	}
	return kept
}

func shareScales(panels []chart.Panel) []chart.Panel {
	reach := map[string]float64{}
	for _, panel := range panels {
		for _, series := range panel.Series {
			for _, p := range series.Points {
				reach[panel.Y.Label] = max(reach[panel.Y.Label], p.Y, p.High)
			}
		}
	}
	for i := range panels {
		panels[i].Y.Reach = reach[panels[i].Y.Label]
	}
	return panels
}

// against returns throughput and p99 along one axis, with a series for each value of the first of the others.
// The rest of the others are held at the fixed values.
func (e experimentView) against(x sweep.Axis, others []sweep.Axis, anchor *sweep.Cell, fixed perf.Settings) []chart.Panel {
	lines := sweep.Axis{Values: []string{""}}
	if len(others) > 0 {
		lines, others = sweep.Axis{Name: others[0].Name, Values: thin(others[0].Values, chart.MostSeries)}, others[1:]
	}
	var held []string
	for _, axis := range others {
		held = append(held, settings.ShortName(axis.Name)+" "+fixed[axis.Name])
	}
	axis, style, places := layOutAxis(x)
	latencyName := either(anchor.Summary.EndToEnd != nil, "end-to-end p99", "p99")
	panels := []chart.Panel{
		{Title: "throughput by " + settings.ShortName(x.Name), X: axis, Y: chart.Axis{Label: "throughput (MB/s)"}},
		{Title: latencyName + " by " + settings.ShortName(x.Name), X: axis, Y: chart.Axis{Label: latencyName + " (ms)"}},
	}
	for i := range panels {
		for _, value := range lines.Values {
			panels[i].Series = append(panels[i].Series,
				chart.Series{Name: when(lines.Name != "", settings.ShortName(lines.Name)+" "+value), Style: style})
		}
	}
	absent := 0
	for i := range e.Cells {
		cell := &e.Cells[i]
		line := slices.Index(lines.Values, cell.Settings[lines.Name])
		if line < 0 || slices.ContainsFunc(others, func(a sweep.Axis) bool { return cell.Settings[a.Name] != fixed[a.Name] }) {
			continue
		}
		s, at := cell.Summary, places[cell.Settings[x.Name]]
		if s == nil {
			absent++
			continue
		}
		add := func(panel int, p chart.Point) {
			series := &panels[panel].Series[line]
			place, _ := slices.BinarySearchFunc(series.Points, p, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
			series.Points = slices.Insert(series.Points, place, p)
		}
		add(0, chart.Point{X: at, Y: s.BytesPerSec.Median / units.MB, Low: s.BytesPerSec.Low / units.MB,
			High: s.BytesPerSec.High / units.MB})
		if p99 := s.Score(sweep.BestP99); p99 > 0 {
			add(1, chart.Point{X: at, Y: p99, Low: s.P99.Low, High: s.P99.High})
		}
	}
	spread := either(anchor.Summary.BytesPerSec.Interval, "Whiskers: 95% interval of the median.", "Whiskers: the range of the runs.")
	note := when(held != nil, "At "+strings.Join(held, ", ")+". ") +
		when(absent > 0, units.Plural(absent, "cell")+" failed or did not run. ") + when(anchor.Summary.Runs > 1, spread)
	panels[0].Note, panels[1].Note = note, note
	return panels
}

// layOutAxis gives numbers a line, on a log scale if they double or so, and anything else bars.
func layOutAxis(x sweep.Axis) (chart.Axis, chart.Style, map[string]float64) {
	s := scaleOf(x)
	axis := chart.Axis{Label: settings.ShortName(x.Name) + when(s.unit != "", " ("+s.unit+")")}
	values := slices.Sorted(maps.Values(s.numbers))
	if len(values) < 3 || values[0] < 0 || values[0] == 0 && values[len(values)-1] > 20*values[1] {
		axis.Label, axis.Names = settings.ShortName(x.Name), x.Values
		places := map[string]float64{}
		for i, value := range x.Values {
			places[value] = float64(i)
		}
		return axis, chart.Bars, places
	}
	axis.Log, axis.Integers = values[0] > 0, s.unit == ""
	for i := 1; i < len(values); i++ {
		axis.Log = axis.Log && values[i] >= 1.9*values[i-1]
	}
	if axis.Log = axis.Log || values[0] > 0 && values[len(values)-1] >= 100*values[0]; axis.Log {
		for _, value := range values {
			label := chart.Compact(value)
			if s.unit == "bytes" && int64(value)%1024 == 0 {
				label = units.Plain(value/1024) + "Ki"
			}
			axis.Ticks = append(axis.Ticks, chart.Tick{At: value, Label: label})
		}
	}
	return axis, chart.Line, s.numbers
}

func eachRun(cell *sweep.Cell) chart.Panel {
	panel := chart.Panel{Title: "throughput of each run", X: chart.Axis{Label: "run"}, Y: chart.Axis{Label: "throughput (MB/s)"},
		Series: []chart.Series{{Style: chart.Bars}}}
	for i, run := range cell.Runs {
		if panel.X.Names = append(panel.X.Names, fmt.Sprint(i+1)); run.Failure == "" {
			panel.Series[0].Points = append(panel.Series[0].Points, chart.Point{X: float64(i), Y: run.Flow().BytesPerSec / units.MB})
		} else {
			panel.Note = "A run with no bar failed."
		}
	}
	return panel
}

func (e experimentView) spectrum(cells []*sweep.Cell) chart.Panel {
	var latencies []namedLatency
	title := "latency spectrum"
	for _, cell := range cells {
		if cell.Summary.EndToEnd != nil {
			title = "end-to-end latency spectrum"
		}
		if l := cmp.Or(cell.Summary.EndToEnd, cell.Summary.Latency); l != nil {
			latencies = append(latencies, namedLatency{e.Label(cell), l})
		}
	}
	panel := spectrum(title, latencies)
	if len(cells) == 1 && len(panel.Series) == 1 && len(e.Cells) > 1 {
		panel.Note, panel.Series[0].Name = "At "+panel.Series[0].Name+".", ""
	}
	return panel
}
