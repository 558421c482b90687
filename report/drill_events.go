package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// mostEventsOnAPage is how many events Markdown and HTML list. A terminal lists mostRows.
const mostEventsOnAPage = 100

func eventText(e perf.Event) string {
	if e.Kind == perf.EventWorkloadStart {
		return cmp.Or(e.Text, e.Workload+" starts")
	}
	return cmp.Or(e.Text, string(e.Kind))
}

func eventTexts(events []perf.Event) (texts []string) {
	for _, e := range events {
		texts = append(texts, eventText(e))
	}
	return texts
}

func (d drill) eventsOf(kinds ...perf.EventKind) []perf.Event {
	return only(d.events, func(e perf.Event) bool { return slices.Contains(kinds, e.Kind) })
}

// addTimeline lists the events, unless they are only the starts of workloads, which a mix's first table has.
func (d drill) addTimeline(doc *document.Document) {
	if len(d.eventsOf(perf.EventWorkloadStart)) == len(d.events) {
		return
	}

	onTerminal := d.timeline(mostRows)
	onTerminal.Brief = true
	doc.Add(onTerminal)

	onPage := d.timeline(mostEventsOnAPage)
	onPage.Detail = true
	doc.Add(onPage)
}

// timeline lists at most so many events. It leaves out whole kinds first, the least telling before the others.
func (d drill) timeline(most int) document.Section {
	listed := d.events
	for _, fewer := range [][]perf.Event{
		d.eventsOf(perf.EventFault, perf.EventBrokerDown, perf.EventBrokerUp),
		d.eventsOf(perf.EventFault),
	} {
		if len(listed) > most && len(fewer) > 0 {
			listed = fewer
		}
	}

	cutShort := len(listed) > most
	listed = listed[:min(most, len(listed))]

	t := &document.Table{Columns: []document.Column{{Title: "at (s)", Number: true}, {Title: "kind"}, {Title: "event", Names: true}}}
	for _, e := range listed {
		t.Add(units.Grouped(e.At, 1), string(e.Kind), eventText(e))
	}

	section := document.Section{Heading: "Events", Table: t}
	if slices.ContainsFunc(listed, func(e perf.Event) bool { return e.At < 0 }) {
		section.Lines = append(section.Lines, "A negative time is in the warm-up.")
	}
	if len(listed) < len(d.events) {
		section.Lines = append(section.Lines, fmt.Sprintf("These are %d of %s%s. The JSON has them all: %s.",
			len(listed), units.Plural(len(d.events), "event"), when(cutShort, ", and stop before the last"), d.eventCounts()))
	}
	return section
}

func (d drill) eventCounts() string {
	var counts []string
	for _, group := range groupBy(d.events, func(e perf.Event) perf.EventKind { return e.Kind }) {
		counts = append(counts, units.Whole(len(group))+" "+string(group[0].Kind))
	}
	return strings.Join(counts, ", ")
}

// mark puts the events and the disruptions on each panel that is drawn over time.
func (d drill) mark(panels []chart.Panel) {
	faults := d.eventsOf(perf.EventFault)
	changes := d.eventsOf(perf.EventLeadersMoved, perf.EventOutOfSync, perf.EventInSync)
	events := []chart.Events{
		{Label: faultLabel(faults), Sign: chart.Pin, At: timesOf(faults)},
		{Label: "broker down", Sign: chart.Down, At: timesOf(d.eventsOf(perf.EventBrokerDown))},
		{Label: "broker up", Sign: chart.Up, At: timesOf(d.eventsOf(perf.EventBrokerUp))},
		{Label: "leaders or ISR changed", Sign: chart.Notch, At: timesOf(changes)},
		{Label: "rebalance: a member joins or leaves", Sign: chart.Ring, At: d.rebalanceTimes()},
	}
	bands := chart.Bands{Label: "disrupted", Spans: d.disruptedSpans()}
	note := d.standingNote()

	for i := range panels {
		panel := &panels[i]
		if panel.X.Label != timeLabel {
			continue
		}

		panel.Events = events
		panel.Bands = bands
		if note != "" {
			panel.Note = note + " " + panel.Note
		}
		if len(bands.Spans) > 0 && slices.ContainsFunc(panel.Series, hasHole) {
			addChartNote(panel, "A line is dotted where no record arrived.")
		}
	}
}

func hasHole(s chart.Series) bool {
	return len(s.Points) > 1 && slices.ContainsFunc(s.Points[1:], func(p chart.Point) bool { return p.AfterHole })
}

// rebalanceTimes leaves out a group's first step, which is its start.
func (d drill) rebalanceTimes() (times []float64) {
	for _, w := range d.workloads {
		for i, step := range w.Run.Rebalance {
			if i > 0 {
				times = append(times, w.StartSeconds+step.At)
			}
		}
	}
	return times
}

// faultLabel names the faults in order, if they are few.
func faultLabel(faults []perf.Event) string {
	if len(faults) > 2 {
		return units.Plural(len(faults), "fault event")
	}
	return "fault: " + strings.Join(eventTexts(faults), ", then ")
}

func timesOf(events []perf.Event) (times []float64) {
	for _, e := range events {
		times = append(times, e.At)
	}
	return times
}

// disruptedSpans has a span for each disruption, which lasts as long as it did for any workload.
func (d drill) disruptedSpans() (spans []chart.Span) {
	for _, one := range d.disruptions {
		span := chart.Span{From: one[0].at(), To: one[0].at()}
		for _, i := range one {
			if i.During.Seconds > 0 {
				span.To = max(span.To, i.workload.StartSeconds+i.During.At+i.During.Seconds)
			}
		}
		spans = append(spans, span)
	}
	return spans
}
