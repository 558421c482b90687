package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/sweep"
)

type limitView struct{ *sweep.Limit }

func (v limitView) document() *document.Document {
	d := &document.Document{
		Title: "The highest sustained rate" + when(len(v.Expect) > 0, " with "+strings.Join(v.Expect, " and ")), Command: v.Command,
		Answer:   []string{when(v.Interrupted, "Interrupted. ") + when(v.Failure != "", "Failed: "+v.Failure+". ") + v.Conclusion},
		Bad:      !v.Confirmed,
		Warnings: warningsOf(v.Warnings...), Settings: settingFacts(v.Settings),
	}
	t := &document.Table{Columns: slices.Concat([]document.Column{{Title: "step"}},
		numbers("asked (records/s)", "got (records/s)", "MB/s", "p99 (ms)", "e2e p99 (ms)"), []document.Column{{Title: "outcome"}})}
	t.Columns[3].Spare = 1
	for i, run := range v.Steps {
		d.Context = runView{run}.context()
		trial, flow := v.Trials[i], run.Flow()
		asked, outcome := "max", ""
		if trial.Purpose != sweep.Probe {
			asked = units.Figure(trial.TargetPerSec)
			outcome = cmp.Or(when(trial.Answer, "passed: the answer"), when(trial.Passed, "passed"), brief(trial.Reason))
		}
		produce, endToEnd := run.ProduceLatency(), run.EndToEndLatency()
		t.Add(fmt.Sprint(i+1, " ", trial.Purpose), asked, units.Figure(flow.RecordsPerSec), mbps(flow.BytesPerSec), p99Text(produce),
			p99Text(endToEnd), outcome)
	}
	d.Add(document.Section{Table: t})
	return d
}

// brief drops the figure from a reason, since the table has it.
func brief(reason string) string {
	reason, _, _ = strings.Cut(reason, " with ")
	return reason
}

func (v limitView) charts() []chart.Panel {
	p50, p99 := chart.Series{Name: "p50"}, chart.Series{Name: "p99"}
	failed := chart.Series{Name: "p99 of a step that failed", Style: chart.Dots}
	panel := chart.Panel{Title: "Latency against rate", X: chart.Axis{Label: "rate asked for (records/s)"},
		Y: chart.Axis{Label: "latency from schedule (ms)", Log: true}}
	lowest, highest := 0.0, 0.0
	for i, run := range v.Steps {
		produce, endToEnd := run.ProduceLatency(), run.EndToEndLatency()
		l, trial := cmp.Or(endToEnd, produce), v.Trials[i]
		if l == nil || trial.Purpose == sweep.Probe {
			continue
		}
		if lowest, highest = min(cmp.Or(lowest, l.P50), l.P50), max(highest, l.P99); endToEnd != nil {
			panel.Y.Label = "end-to-end latency (ms)"
		}
		if at := trial.TargetPerSec; trial.Passed {
			p50.Points, p99.Points = append(p50.Points, chart.Point{X: at, Y: l.P50}), append(p99.Points, chart.Point{X: at, Y: l.P99})
		} else {
			failed.Points = append(failed.Points, chart.Point{X: at, Y: l.P99})
		}
	}
	for _, series := range []chart.Series{p99, failed, p50} {
		slices.SortStableFunc(series.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
		panel.Series = append(panel.Series, series)
	}
	answer := v.Answer()
	if answer == nil {
		return drawable([]chart.Panel{panel})
	}
	panel.Series = append(panel.Series,
		chart.Series{Name: "the answer", Style: chart.Reference,
			Points: []chart.Point{{X: v.RecordsPerSec, Y: lowest}, {X: v.RecordsPerSec, Y: highest}}})
	panels := caveat([]chart.Panel{panel}, answer.Cluster.Kind)
	for _, detail := range (runView{answer}).charts() {
		detail.Note += "At the answer's rate."
		panels = append(panels, detail)
	}
	return panels
}

func (v limitView) sheet() *sheet {
	s := new(sheet)
	for i, run := range v.Steps {
		s.newRow()
		s.count("step", int64(i+1))
		s.text("purpose", string(v.Trials[i].Purpose))
		s.number("target_records_per_sec", v.Trials[i].TargetPerSec)
		s.text("passed", fmt.Sprint(v.Trials[i].Passed))
		s.text("answer", fmt.Sprint(v.Trials[i].Answer))
		s.run(run)
	}
	return s
}
