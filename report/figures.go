package report

import (
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func rateFigure(name string, recordsPerSec, bytesPerSec float64) document.Figure {
	return document.Figure{Name: name, Value: mbps(bytesPerSec) + " MB/s", Note: units.Figure(recordsPerSec) + " records/s"}
}

// undelivered counts the records that were due and got no acknowledgement.
func undelivered(run *perf.Result) int64 {
	if run.Produce == nil {
		return 0
	}
	return run.Produce.Failed + run.Produce.Unconfirmed + run.Produce.Unsent
}

// latencyFigures has those that the run measured. A record that never arrived has no latency, so the note says if there were any.
func latencyFigures(run *perf.Result) (figures []document.Figure) {
	add := func(name string, l *perf.Latency, lowerBound, someAbsent bool) {
		if l == nil {
			return
		}

		note := either(someAbsent, "only of the records that arrived", when(!lowerBound, "99% took no longer"))
		figures = append(figures, document.Figure{Name: name, Value: when(lowerBound, "over ") + p99Text(l) + " ms", Note: note})
	}

	unwritten := undelivered(run) > 0
	unread := run.EndToEnd != nil && run.EndToEnd.Lost > 0 || lossUnknown(run)
	add(either(runView{run}.asksForNoAcks(), "p99 to the socket", "Write p99"), run.ProduceLatency(), false, unwritten)
	add("End-to-end p99", run.EndToEndLatency(), run.Warned(warning.DrainHurried), unwritten || unread)
	return figures
}

// lossFigures is empty unless the run checked some records.
func lossFigures(run *perf.Result) []document.Figure {
	if run.EndToEnd == nil || run.Produce.Records == 0 {
		return nil
	}

	figure := document.Figure{Name: "Records lost", Value: units.Whole(run.EndToEnd.Lost), Note: "of " + units.Whole(run.Produce.Records)}
	if lossUnknown(run) {
		figure.Value = "unknown"
		figure.Note = "some were never read"
	}
	return []document.Figure{figure}
}

func (v runView) figures() (figures []document.Figure) {
	flow := v.Flow()
	if flow.Records == 0 {
		return nil
	}

	figures = append(figures, rateFigure(either(v.Produce == nil, "Read", "Written"), flow.RecordsPerSec, flow.BytesPerSec))
	figures = append(figures, latencyFigures(v.Result)...)
	if count := undelivered(v.Result); count > 0 {
		const note = "failed, unconfirmed or unsent"
		figures = append(figures, document.Figure{Name: "Not acknowledged", Value: units.Whole(count), Note: note})
	}
	return append(figures, lossFigures(v.Result)...)
}

// figures of a mix has no latency, because one over all workloads would hide the small ones.
func (v mixView) figures() (figures []document.Figure) {
	add := func(name string, t traffic) {
		if t.records > 0 {
			figures = append(figures, rateFigure(name, units.Ratio(t.records, t.seconds), units.Ratio(t.bytes, t.seconds)))
		}
	}

	written, read := v.traffic()
	add("Written in all", written)
	add("Read in all", read)
	return figures
}
