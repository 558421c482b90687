package report

import (
	"math"
	"slices"

	"github.com/kperf/kperf/internal/fair"
	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// paceLine returns the rate that a run asked for, in MB/s, over the time that it asked for it. The run began at the
// given time. An unthrottled run has no such line.
func paceLine(run *perf.Result, start float64) (line chart.Goal, ok bool) {
	flow := run.Flow()
	size := meanRecordMB(flow)
	if flow.TargetPerSec == 0 || size == 0 {
		return line, false
	}

	mean := flow.TargetPerSec * size
	capped := run.Warned(warning.ThroughputCapped)
	line = chart.Goal{
		Label:  either(capped, "rate that max-throughput allowed", "rate asked for"),
		Tag:    either(capped, "held to ", "asked for ") + units.Short(mean) + " MB/s",
		Value:  mean,
		Only:   &chart.Span{From: start, To: start + flow.Seconds},
		Dotted: true,
	}
	if p := run.Produce; p != nil { // The last records may be acknowledged long after they were due.
		due := p.Records + undelivered(run)
		line.Only.To = start + float64(due)/flow.TargetPerSec
	}

	saved := settings.Saved(run.Settings)
	if saved.Throughput == saved.RampTo {
		return line, true
	}

	// A result has only the mean of a ramp. With its start that gives its end, even if it was cut short.
	from := saved.Throughput.Records(size*units.MB) * size
	to := saved.RampTo.Records(size*units.MB) * size
	line.Value, line.Rise, line.Tag = from, 2*(mean-from), ""

	// A cap, or a merge of several runs, leaves a mean that the settings do not explain.
	const tolerance = 0.05
	progress := units.Ratio(line.Rise, to-from)
	return line, !capped && progress > 0 && progress < 1+tolerance
}

// paceLines marks the mean rate that each cell asked for at its place, or draws one line if all asked for the same.
// A search has none, because it chooses its own rates, and nor has a mix as a whole.
func (e experimentView) paceLines(cells []*sweep.Cell, placeOf func(*sweep.Cell) float64) (lines []chart.Goal) {
	const tolerance = 0.01

	if e.Mode == perf.ModeLimit || e.isMix() && e.Focus == "" {
		return nil
	}

	for _, cell := range cells {
		first := slices.IndexFunc(cell.Runs, fair.IsSample)
		if first < 0 {
			continue
		}

		if line, ok := paceLine(cell.Runs[first], 0); ok {
			line.Value += line.Rise / 2
			line.Rise = 0
			line.Only = &chart.Span{From: placeOf(cell), To: placeOf(cell)}
			lines = append(lines, line)
		}
	}

	likeTheFirst := func(line chart.Goal) bool {
		return line.Label == lines[0].Label && math.Abs(line.Value/lines[0].Value-1) < tolerance
	}
	if len(lines) > 0 && len(lines) == len(cells) && every(lines, likeTheFirst) {
		lines[0].Only = nil
		return lines[:1]
	}
	return lines
}
