package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

func (e experimentView) axisColumns() (columns []document.Column) {
	for _, axis := range e.Vary {
		columns = append(columns, document.Column{Title: e.AxisLabel(axis.Name), Number: e.scaleOf(axis).numbers != nil})
	}
	return columns
}

// row starts with the cell's values of the axes.
func (e experimentView) row(cell *sweep.Cell, rest ...string) (row []string) {
	for _, axis := range e.Vary {
		row = append(row, cell.Settings[axis.Name])
	}
	return append(row, rest...)
}

func (e experimentView) table() *document.Table {
	t := &document.Table{Columns: append(e.axisColumns(),
		spare("scale", 0),
		spare("records/s", 1),
		spare("spread", 0),
		spare("MB/s", 0),
		spare("p99 (ms)", 2),
		spare("e2e p99 (ms)", 2),
		spare("median p99 (ms)", 0),
		spare("recovery (s)", 0),
		spare("write gap (s)", 1),
		spare("batch (kB)", 4),
		spare("wire", 3),
		spare("met", 0),
		spare("vs best", 0),
		document.Column{Title: "limited by", Spare: 5},
		document.Column{Spare: 6},
	)}

	fastest := 0.0
	compressed := e.goal == sweep.BestWireBytes
	for _, cell := range e.measured() {
		fastest = max(fastest, cell.Summary.BytesPerSec.Median)
		compressed = compressed || cell.Summary.WireShare.Median < 0.98
	}

	best := e.best()
	several := len(e.Cells) > 1
	expects := e.conditions() != ""
	for i := range e.Cells {
		cell := &e.Cells[i]
		s := cell.Summary
		if s == nil {
			t.Add(e.row(cell, "", "", "", whyUnmeasured(cell))...)
			continue
		}

		scale := medianScale(cell)
		t.Add(e.row(cell,
			when(scale > 0, scaleText(scale)),
			units.Figure(s.RecordsPerSec.Median),
			when(s.Runs > 1, spreadText(s.RecordsPerSec)),
			mbps(s.BytesPerSec.Median)+when(s.FollowersBehind > 0, "*"),
			p99Text(s.Latency),
			p99Text(s.EndToEnd),
			when(e.ranksByMedianP99(s), units.Figure(s.P99.Median)),
			medianRecovery(s),
			medianText(s.WriteGap),
			units.Figure(s.BatchBytes/1000),
			when(compressed, units.Percent(s.WireShare.Median)),
			when(expects || s.Runs < len(cell.Runs), fmt.Sprintf("%d/%d", s.Met, len(cell.Runs))),
			when(several, e.standing(s, best)),
			string(s.Limiter),
			when(several, bar(s.BytesPerSec.Median/fastest)),
		)...)
	}
	return t
}

// ranksByMedianP99 reports whether the figure that ranks a cell needs a column of its own.
func (e experimentView) ranksByMedianP99(s *sweep.Summary) bool {
	return e.goal == sweep.BestP99 && len(e.Cells) > 1 && e.Runs > 1 && s.P99.Median > 0
}

// medianRecovery gives no time unless every run recovered, because those that did are the better ones.
func medianRecovery(s *sweep.Summary) string {
	if s.Unrecovered > 0 {
		return fmt.Sprintf("not in %d/%d", s.Unrecovered, s.Runs)
	}
	return medianText(s.Recovery)
}

func medianText(s *sweep.Spread) string {
	if s == nil {
		return ""
	}
	return units.Grouped(s.Median, 1)
}

func whyUnmeasured(cell *sweep.Cell) string {
	switch {
	case cell.Skipped != "":
		return "skipped"
	case len(cell.Runs) > 0:
		return "failed"
	}
	return "not run"
}

func spreadText(s sweep.Spread) string {
	below, above := units.Ratio(s.Median-s.Low, s.Median), units.Ratio(s.High-s.Median, s.Median)
	if s.Interval {
		return "±" + units.Percent(max(below, above))
	}
	return fmt.Sprintf("-%.0f..+%.0f%%", 100*below, 100*above)
}

func (e experimentView) standing(s *sweep.Summary, best *sweep.Cell) string {
	switch {
	case best == nil || e.Mode == perf.ModeRebalance:
		return ""
	case s.Standing == sweep.Best:
		return "best"
	case s.Standing == sweep.Tied:
		return "~"
	}
	return signedPercent(units.Ratio(s.Score(e.goal), best.Summary.Score(e.goal)) - 1)
}

// bar draws a share of 0 to 1 in eighths of a character.
func bar(share float64) string {
	const length = 10

	eighths := int(math.Round(8 * length * share))
	if eighths < 0 || eighths > 8*length { // This also catches the NaN of a damaged file.
		return ""
	}
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// notes explains the table's marks, and lists what was skipped, what failed and what each axis did.
func (e experimentView) notes() (lines []string) {
	if key := e.key(); key != "" {
		lines = append(lines, key)
	}
	lines = append(lines, e.setbacks()...)

	for _, effect := range e.Effects {
		if effect.Workload == e.Focus {
			lines = append(lines, e.effectText(effect))
		}
	}
	return lines
}

func (e experimentView) effectText(effect sweep.Effect) string {
	return when(e.isMix(), "For "+e.whose(effect.Workload)+", ") + e.AxisLabel(effect.Axis) + " " + effect.Message
}

func (e experimentView) key() string {
	var interval, ranged, medianP99, lagged, drilled, unknown bool
	measured := e.measured()
	for _, cell := range measured {
		s := cell.Summary
		interval = interval || s.RecordsPerSec.Interval
		ranged = ranged || !s.RecordsPerSec.Interval && s.Runs > 1
		medianP99 = medianP99 || e.ranksByMedianP99(s)
		lagged = lagged || s.FollowersBehind > 0
		drilled = drilled || s.Recovery != nil || s.Unrecovered > 0
		unknown = unknown || s.Limiter == perf.ByUnknown
	}

	return strings.TrimSpace(
		when(e.isMix() && len(measured) > 0, "The figures are those of "+e.whose(e.Focus)+". ") +
			when(interval, "± holds the median with 95% confidence. ") +
			when(ranged, "Under six runs, the spread is their range. ") +
			when(len(e.withStanding(sweep.Tied)) > 0, "~ cannot be told from the best. ") +
			when(medianP99, "The median of the runs' own p99 ranks the cells. ") +
			when(lagged, "* The followers fell behind, so that rate cannot go on. ") +
			when(drilled, "Recovery and write gap are the medians of each run's worst. ") +
			when(unknown, "Where the limiter is unknown, nothing shows that the rate is the cluster's limit."))
}

// setbacks lists the cells that failed or were skipped.
func (e experimentView) setbacks() (lines []string) {
	const mostListed = 10

	for i := range e.Cells {
		cell := &e.Cells[i]
		failed := slices.IndexFunc(cell.Runs, func(r *perf.Result) bool { return r.Failure != "" })
		if failed < 0 && cell.Skipped == "" {
			continue
		}

		label := when(len(e.Vary) > 0, " ("+e.Label(cell)+")")
		if failed >= 0 {
			lines = append(lines, "Failed"+label+": "+failureText(cell.Runs[failed]))
		} else {
			lines = append(lines, "Skipped"+label+": "+cell.Skipped+".")
		}
	}

	if len(lines) > mostListed {
		lines = append(lines[:mostListed], fmt.Sprintf("And %d more cells like those.", len(lines)-mostListed))
	}
	return lines
}

func failureText(run *perf.Result) string {
	if run.Failure != "" && run.Produce != nil && len(run.Produce.Errors) > 0 {
		return run.Failure + " " + run.Produce.Errors[0].Kind
	}
	return run.Failure
}
