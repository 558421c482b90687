package report

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// workloadSection is the table of the notable workloads, and what a reader needs to know about it.
func (v mixView) workloadSection(preferred ...string) document.Section {
	listed := v.notable(mostRows, preferred...)
	section := document.Section{Table: workloadTable(listed)}

	if len(listed) < len(v.workloads) {
		section.Lines = append(section.Lines, subsetNote(len(listed), len(v.workloads))+
			" HTML and Markdown list them all.")
	}

	key := "A rate is of the records that a workload wrote"
	if slices.ContainsFunc(listed, func(w workload) bool { return w.Run.Produce == nil }) {
		key += ", or in consume mode read"
	}
	section.Lines = append(section.Lines, key+", while it ran.")

	if slices.ContainsFunc(listed, func(w workload) bool { return lossUnknown(w.Run) }) {
		section.Lines = append(section.Lines, "? means that some records were never read, so a loss cannot be ruled out.")
	}

	for _, w := range listed {
		if w.Run.Consume != nil && w.Run.Consume.Following != nil {
			section.Lines = append(section.Lines, followerNote(w))
		}
	}
	return section
}

// everyWorkloadSection is empty if the first table has them all.
func (v mixView) everyWorkloadSection() document.Section {
	if len(v.workloads) <= mostRows {
		return document.Section{}
	}
	return document.Section{Heading: "Every workload", Table: workloadTable(v.workloads), Detail: true}
}

func subsetNote(shown, all int) string {
	return fmt.Sprintf("%d of %s: failed or missed, then late, then largest.", shown, units.Plural(all, "workload"))
}

// followerNote is about a workload that read what another one was writing.
func followerNote(w workload) string {
	lag := w.Run.Consume.Following
	note := fmt.Sprintf("%s began %s behind, and ended %s behind.",
		w.Name, units.Plural(lag.StartLag, "record"), units.Whole(lag.FinalLag))

	if w.Run.Verdict.Limiter == perf.ByArrivals {
		note += " Once it had caught up it waited for new records, so its rate is not the most that it could read."
	}
	return note
}

func workloadTable(workloads []workload) *document.Table {
	t := &document.Table{Columns: []document.Column{
		workloadColumn,
		{Title: "mode", Spare: 1},
		{Title: "start (s)", Number: true},
		{Title: "target", Number: true},
		{Title: "records/s", Number: true},
		{Title: "MB/s", Number: true, Spare: 2},
		{Title: "p99 (ms)", Number: true},
		{Title: "e2e p99 (ms)", Number: true},
		{Title: "lost", Number: true},
		{Title: "max lag", Number: true},
	}}

	anyLate := slices.ContainsFunc(workloads, func(w workload) bool { return w.late })
	for _, w := range workloads {
		run := w.Run
		if w.neverStarted() {
			t.Add(w.Name, string(run.Mode), "never")
			continue
		}

		var lost, lag string
		if e := run.EndToEnd; e != nil {
			lost = either(lossUnknown(run), "?", units.Whole(e.Lost))
			lag = units.Whole(e.MaxLag)
		}

		flow := run.Flow()
		t.Add(
			w.Name,
			string(run.Mode),
			when(anyLate, either(w.late, clockText(w.StartSeconds), "0")),
			either(flow.TargetPerSec > 0, units.Figure(flow.TargetPerSec), "max"),
			units.Figure(flow.RecordsPerSec),
			mbps(flow.BytesPerSec),
			p99Text(run.ProduceLatency()),
			p99Text(run.EndToEndLatency()),
			lost,
			lag,
		)
	}
	return t
}

// lossUnknown reports whether a run found no loss only because it did not read everything.
func lossUnknown(run *perf.Result) bool {
	return run.EndToEnd != nil && run.EndToEnd.Lost == 0 && run.EndToEnd.Unread+run.EndToEnd.Expired > 0
}

// traffic is the records that went one way, in all workloads.
type traffic struct {
	records, bytes int64
	seconds        float64
}

func (t *traffic) add(flow perf.Flow, start float64) {
	t.records += flow.Records
	t.bytes += flow.Bytes
	t.seconds = max(t.seconds, start+flow.Seconds)
}

func (t *traffic) text() string {
	return fmt.Sprintf("%s records/s   %s MB/s   (the mean over %s)",
		units.Figure(units.Ratio(t.records, t.seconds)), mbps(units.Ratio(t.bytes, t.seconds)), units.Seconds(t.seconds))
}

// traffic keeps what was written apart from what was read. Both are spread over the whole mix, because adding
// the rates of workloads that ran at different times would give a load that the cluster never carried.
func (v mixView) traffic() (written, read traffic) {
	written.seconds = v.Seconds
	read.seconds = v.Seconds

	for _, w := range v.Workloads {
		if p := w.Run.Produce; p != nil {
			written.add(p.Flow, w.StartSeconds)
		}
		if c := w.Run.Consume; c != nil {
			read.add(c.Flow, w.StartSeconds)
		}
	}
	return written, read
}

func (v mixView) totals() (facts []document.Fact) {
	written, read := v.traffic()
	if written.records > 0 {
		facts = append(facts, document.Fact{Name: "Written in all", Value: written.text()})
	}
	if read.records > 0 {
		facts = append(facts, document.Fact{Name: "Read in all", Value: read.text()})
	}

	var sum perf.EndToEnd
	checked := 0
	for _, w := range v.workloads {
		if e := w.Run.EndToEnd; e != nil && !w.neverStarted() {
			sum.Unordered = e.Unordered && (sum.Unordered || checked == 0)
			checked++
			sum.Redelivered += e.Redelivered
			sum.Unacknowledged += e.Unacknowledged
			sum.Lost += e.Lost
			sum.Duplicated += e.Duplicated
			sum.Reordered += e.Reordered
			sum.Unread += e.Unread
			sum.Superseded += e.Superseded
			sum.Expired += e.Expired
		}
	}
	if checked == 0 {
		return facts
	}

	check := checkText(&sum) + removedText(&sum) + when(sum.Unread > 0, ", "+units.Whole(sum.Unread)+" never read")
	return append(facts, document.Fact{Name: "Check", Value: check + ", in " + units.Plural(checked, "e2e workload")})
}
