package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

func (e experimentView) axisColumns() (columns []document.Column) {
	for _, axis := range e.Vary {
		columns = append(columns, document.Column{Title: settings.ShortName(axis.Name), Number: scaleOf(axis).numbers != nil})
	}
	return columns
}

func (e experimentView) axisCells(cell *sweep.Cell) (cells []string) {
	for _, axis := range e.Vary {
		cells = append(cells, cell.Settings[axis.Name])
	}
	return cells
}

func (e experimentView) table() *document.Table {
	spare := func(title string, rank int) document.Column {
		return document.Column{Title: title, Number: true, Spare: rank}
	}
	t := &document.Table{Columns: append(e.axisColumns(),
		spare("records/s", 1), spare("spread", 0), spare("MB/s", 0), spare("p99 (ms)", 2), spare("e2e p99 (ms)", 2), spare("batch (kB)", 4),
		spare("wire", 3), spare("met", 0), spare("vs best", 0), document.Column{Title: "limited by", Spare: 5}, document.Column{Spare: 6})}
	best, fastest, compressed := e.best(), 0.0, e.goal == sweep.BestWireBytes
	for _, cell := range e.Cells {
		if s := cell.Summary; s != nil {
			fastest, compressed = max(fastest, s.BytesPerSec.Median), compressed || s.WireShare.Median < 0.98
		}
	}
	for i := range e.Cells {
		cell := &e.Cells[i]
		s := cell.Summary
		if s == nil {
			t.Add(append(e.axisCells(cell), "", "",
				cmp.Or(when(cell.Skipped != "", "skipped"), when(len(cell.Runs) > 0, "failed"), "not run"))...)
			continue
		}
		t.Add(append(e.axisCells(cell), units.Figure(s.RecordsPerSec.Median), when(s.Runs > 1, spreadText(s.RecordsPerSec)),
			mbps(s.BytesPerSec.Median),
			p99Text(s.Latency), p99Text(s.EndToEnd), units.Figure(s.BatchBytes/1000), when(compressed, units.Percent(s.WireShare.Median)),
			when(len(e.Expect) > 0 || s.Runs < len(cell.Runs), fmt.Sprintf("%d/%d", s.Met, len(cell.Runs))),
			when(len(e.Cells) > 1, e.standing(s, best)), string(s.Limiter), when(len(e.Cells) > 1, bar(s.BytesPerSec.Median/fastest)))...)
	}
	return t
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
	if eighths < 0 || eighths > 8*length { // also for the NaN of a damaged file
		return ""
	}
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// notes explains the table's marks, and lists what was skipped, what failed and what each axis did.
func (e experimentView) notes() (lines []string) {
	const mostListed = 10
	var interval, ranged, tied bool
	for i := range e.Cells {
		cell := &e.Cells[i]
		if s := cell.Summary; s != nil {
			interval, ranged = interval || s.RecordsPerSec.Interval, ranged || !s.RecordsPerSec.Interval && s.Runs > 1
			tied = tied || s.Standing == sweep.Tied
		}
		label := when(len(e.Vary) > 0, " ("+e.Label(cell)+")")
		if failed := slices.IndexFunc(cell.Runs, func(r *perf.Result) bool { return r.Failure != "" }); failed >= 0 {
			lines = append(lines, "Failed"+label+": "+failureText(cell.Runs[failed]))
		} else if cell.Skipped != "" {
			lines = append(lines, "Skipped"+label+": "+cell.Skipped+".")
		}
	}
	if len(lines) > mostListed {
		lines = append(lines[:mostListed], fmt.Sprintf("And %d more cells like those.", len(lines)-mostListed))
	}
	if key := when(interval, "± holds the median with 95% confidence. ") + when(ranged, "Under six runs, the spread is their range. ") +
		when(tied, "~ cannot be told from the best."); key != "" {
		lines = append([]string{strings.TrimSpace(key)}, lines...)
	}
	for _, effect := range e.Effects {
		lines = append(lines, settings.ShortName(effect.Axis)+" "+effect.Message)
	}
	return lines
}

func failureText(run *perf.Result) string {
	if run.Produce != nil && len(run.Produce.Errors) > 0 {
		return run.Failure + " " + run.Produce.Errors[0].Kind
	}
	return run.Failure
}
