package report

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

const (
	// mostInFull is how many disruptions get a section each. More get a row each, and only the worst a section.
	mostInFull = 3

	notSeen     = "not seen"
	whyUnsynced = "the run did not see every replica back in the ISR"
)

// addSections adds nothing to the report of a run in which nothing happened to the cluster.
func (d drill) addSections(doc *document.Document) {
	inFull := d.disruptions
	heading := "Disruption: "
	if len(d.disruptions) > mostInFull {
		d.addOverview(doc)
		inFull = foremost(d.disruptions, 1, func(a, b disruption) int { return worseFirst(worstOf(a), worstOf(b)) })
		heading = "The worst disruption: "
	}

	for _, one := range inFull {
		if len(d.workloads) > 1 {
			addImpacts(doc, document.Section{Heading: heading + one[0].name()}, one, impactTable{byWorkload: true})
		} else {
			doc.Add(one[0].section(heading + one[0].name()))
		}
	}
	d.addTimeline(doc)
}

// addOverview gives each disruption one row. In a mix it is that of the workload that fared worst.
func (d drill) addOverview(doc *document.Document) {
	var worst []impact
	for _, one := range d.disruptions {
		worst = append(worst, worstOf(one))
	}

	layout := impactTable{byCause: true, byWorkload: len(d.workloads) > 1}
	section := document.Section{Heading: "Disruptions"}
	if layout.byWorkload {
		section.Lines = []string{"Each row is that of the workload that fared worst."}
	}
	addImpacts(doc, section, worst, layout)
}

// addImpacts completes a section with a row for each impact. If there are many, a terminal gets only the worst.
func addImpacts(doc *document.Document, section document.Section, impacts []impact, layout impactTable) {
	section.Lines = append(section.Lines, layout.reasons(impacts)...)

	if len(impacts) > mostRows {
		brief := section
		brief.Brief = true
		brief.Table = layout.of(foremost(impacts, mostRows, worseFirst))
		brief.Lines = append(slices.Clone(section.Lines),
			fmt.Sprintf("These are the worst %d of %d. HTML and Markdown list them all.", mostRows, len(impacts)))
		doc.Add(brief)
		section.Detail = true
	}

	section.Table = layout.of(impacts)
	doc.Add(section)
}

// impactTable says by what the rows of a table of impacts differ.
type impactTable struct{ byCause, byWorkload bool }

func (layout impactTable) of(impacts []impact) *document.Table {
	t := &document.Table{Columns: slices.Concat(
		numbers("at (s)"),
		[]document.Column{{Title: "cause", Names: true}, workloadColumn},
		numbers("recovery (s)", "write gap (s)"),
		[]document.Column{
			spare("resync (s)", 1),
			spare("records/s before", 5), spare("records/s during", 4), spare("records/s after", 9),
			spare("p99 before (ms)", 3), spare("p99 during (ms)", 2), spare("p99 after (ms)", 6),
			spare("e2e p99 during (ms)", 7), spare("max lag during", 8),
		},
		numbers("errors"),
	)}

	for _, i := range impacts {
		before, during, after := i.cells(i.Before), i.cells(i.During), i.cells(i.After)
		t.Add(
			when(layout.byCause, clockText(i.at())),
			when(layout.byCause, i.Cause),
			when(layout.byWorkload, i.workload.Name),
			secondsCell(i.RecoverySeconds),
			when(!i.onlyReads(), secondsCell(i.WriteGapSeconds)),
			secondsCell(i.ResyncSeconds),
			before.rate, during.rate, after.rate,
			before.p99, during.p99, after.p99,
			during.endToEndP99, during.lag,
			when(!i.onlyReads(), units.Whole(i.During.Errors+i.After.Errors)),
		)
	}
	return t
}

func secondsCell(seconds *float64) string {
	if seconds == nil {
		return notSeen
	}
	return units.Grouped(*seconds, 2)
}

// reasons explains each figure of the table that was not seen.
func (layout impactTable) reasons(impacts []impact) (lines []string) {
	const most = 5

	groups := groupBy(only(impacts, impact.unrecovered), impact.whyUnrecovered)
	for _, group := range groups[:min(most, len(groups))] {
		lines = append(lines, "Recovery was not seen "+layout.rows(group)+": "+sentenceEnd(group[0].whyUnrecovered()))
	}
	if len(groups) > most {
		lines = append(lines, "The JSON has the reasons for the other recoveries that were not seen.")
	}

	gapless := only(impacts, func(i impact) bool { return i.WriteGapSeconds == nil && !i.onlyReads() })
	for _, group := range groupBy(gapless, impact.whyNoGap) {
		lines = append(lines, "The write gap was not seen "+layout.rows(group)+": "+group[0].whyNoGap()+".")
	}

	if slices.ContainsFunc(impacts, func(i impact) bool { return i.ResyncSeconds == nil }) {
		lines = append(lines, "A resync was not seen: "+whyUnsynced+".")
	}
	return lines
}

// rows says which rows some impacts are.
func (layout impactTable) rows(impacts []impact) string {
	if !layout.byCause {
		return "in " + units.Some(workloadNames(impacts), mostNames)
	}

	var times []string
	for _, i := range impacts {
		times = append(times, clockText(i.at())+" s")
	}
	return "for the " + either(len(times) > 1, "disruptions", "disruption") + " at " + units.Some(times, mostNames)
}

// section shows one impact in full.
func (i impact) section(heading string) document.Section {
	onlyReads := i.onlyReads()
	facts := []document.Fact{
		{Name: "Recovery", Value: timeText(i.RecoverySeconds, either(onlyReads, "until the rate was", "until latency and lag were")+
			" back to normal", either(onlyReads, "the rate", "latency and lag")+" stayed normal", i.whyUnrecovered())},
		{Name: "Write gap", Value: timeText(i.WriteGapSeconds, "in which a partition took no write",
			"no write had to wait", i.whyNoGap())},
		{Name: "Resync", Value: timeText(i.ResyncSeconds, "until every replica was back in the ISR",
			"no replica was seen to leave the ISR", whyUnsynced)},
	}
	return document.Section{Heading: heading, Facts: facts, Table: i.phaseTable()}
}

func (i impact) whyNoGap() string {
	switch {
	case i.onlyReads():
		return "the workload writes nothing"
	case runView{i.workload.Run}.asksForNoAcks():
		return "acks=0 gets no acknowledgements to time"
	}
	return "no write was timed during the disruption"
}

// timeText words a time that may be 0, or may not have been seen.
func timeText(seconds *float64, meaning, ifZero, ifUnseen string) string {
	switch {
	case seconds == nil:
		return notSeen + ": " + ifUnseen
	case *seconds == 0:
		return "0 s: " + ifZero
	}
	return units.Seconds(*seconds) + " " + meaning
}

func (i impact) phaseTable() *document.Table {
	t := table("phase", "time (s)", "records/s")
	t.Columns = append(t.Columns, spare("MB/s", 1))
	t.Columns = append(t.Columns, numbers("p99 (ms)", "e2e p99 (ms)", "max lag", "errors", "refused batches")...)

	anyRefused := i.Before.Refusals+i.During.Refusals+i.After.Refusals > 0
	add := func(name string, p perf.Phase) {
		if p.Seconds == 0 {
			t.Add(name, "none")
			return
		}

		from := i.workload.StartSeconds + p.At
		cells := i.cells(p)
		t.Add(name, clockText(from)+" to "+clockText(from+p.Seconds), cells.rate, mbps(p.BytesPerSec), cells.p99, cells.endToEndP99,
			cells.lag, when(!i.onlyReads(), units.Whole(p.Errors)), when(anyRefused, units.Whole(p.Refusals)))
	}

	add("before", i.Before)
	add("during", i.During)
	add("after", i.After)
	return t
}

// phaseCells are a phase's figures. One that was not measured is empty.
type phaseCells struct{ rate, p99, endToEndP99, lag string }

func (i impact) cells(p perf.Phase) phaseCells {
	if p.Seconds == 0 {
		return phaseCells{}
	}
	return phaseCells{
		rate:        units.Figure(p.RecordsPerSec),
		p99:         figureIfAny(p.P99),
		endToEndP99: figureIfAny(p.EndToEndP99),
		lag:         when(i.workload.Run.EndToEnd != nil || p.MaxLag > 0, units.Whole(p.MaxLag)),
	}
}
