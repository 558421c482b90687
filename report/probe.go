package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

type probeView struct{ *probe.Result }

// probeTimes are a broker's times, in the order of the table's columns.
var probeTimes = []struct {
	title, key string
	of         func(probe.Broker) *float64
}{
	{"round trip", "round_trip_ms", func(b probe.Broker) *float64 { return b.RoundTripMs }},
	{"acks=1", "leader_write_ms", func(b probe.Broker) *float64 { return b.LeaderWriteMs }},
	{"acks=all", "replicated_write_ms", func(b probe.Broker) *float64 { return b.ReplicatedWriteMs }},
	{"as follower", "follower_write_ms", func(b probe.Broker) *float64 { return b.FollowerWriteMs }},
}

func (v probeView) document() *document.Document {
	d := &document.Document{
		Title: "Probe of cluster " + v.ClusterID, Command: v.Command,
		Warnings: v.Warnings, Answer: v.answer(), Bad: len(v.Suspects) > 0,
	}

	end := ending{interrupted: v.Interrupted, missed: len(v.Suspects) > 0, asked: true, doubtful: v.incomplete()}
	d.Outcome = end.outcome()
	if d.Outcome == document.Pass {
		d.Hints = []string{"A probe compares brokers with each other under a trickle of load. " +
			"If the whole cluster is slow, `kperf e2e` shows what limits it under load."}
	}

	d.Context = units.Plural(len(v.Brokers), "broker") + ", " + units.Seconds(v.Seconds)
	legend := "Times are medians, in ms."
	if v.WrittenBytes > 0 {
		d.Context += ", " + units.Size(float64(v.WrittenBytes)) + " written in records of " + units.Size(float64(v.RecordBytes))
		legend += ` "acks=all" is with the broker's slowest follower, and "as follower" is acks=all with its quickest leader.`
	}

	d.Add(document.Section{Table: v.brokerTable(), Lines: []string{legend}})
	d.Add(document.Section{Heading: "Writes with acks=all", Table: v.pathTable(), Detail: true})
	return d
}

func (v probeView) brokerTable() *document.Table {
	t := &document.Table{Columns: []document.Column{{Title: "broker"}, {Title: "address", Spare: 4}, {Title: "rack", Spare: 3}}}
	for _, time := range probeTimes {
		t.Columns = append(t.Columns, numbers(time.title)...)
	}
	t.Columns = append(t.Columns, spare("failed", 2), spare("out of sync", 1), document.Column{Title: "suspect"})

	racksDiffer := slices.ContainsFunc(v.Brokers, func(b probe.Broker) bool { return b.Rack != v.Brokers[0].Rack })
	for _, b := range v.Brokers {
		row := []string{fmt.Sprint(b.ID), b.Address, when(racksDiffer, b.Rack)}
		for _, time := range probeTimes {
			row = append(row, timeIfAny(time.of(b)))
		}
		t.Add(append(row, countIfAny(b.Failed), countIfAny(b.OutOfSync), string(v.symptom(b.ID)))...)
	}
	return t
}

func (v probeView) pathTable() *document.Table {
	t := &document.Table{Columns: append([]document.Column{{Title: "leader"}, {Title: "followers"}},
		numbers("median (ms)", "writes", "failed")...)}
	for _, p := range v.Paths {
		t.Add(fmt.Sprint(p.Leader), strings.Join(idTexts(p.Followers), ", "), timeIfAny(p.WriteMs),
			units.Whole(p.Writes), countIfAny(p.Failed))
	}
	return t
}

func timeIfAny(ms *float64) string {
	if ms == nil {
		return ""
	}
	return units.Figure(*ms)
}

func countIfAny(count int) string { return when(count > 0, units.Whole(count)) }

func idTexts(ids []int32) (texts []string) {
	for _, id := range ids {
		texts = append(texts, fmt.Sprint(id))
	}
	return texts
}

// symptom is empty for a broker that is no suspect.
func (v probeView) symptom(broker int32) probe.Symptom {
	for _, finding := range v.Findings {
		if finding.Broker == broker {
			return finding.Symptom
		}
	}
	return ""
}

func (v probeView) incomplete() bool {
	return slices.ContainsFunc(v.Warnings, func(w warning.Warning) bool { return w.Code == warning.ProbeIncomplete })
}

func (v probeView) answer() (lines []string) {
	if v.Interrupted {
		lines = append(lines, interruptedText)
	}
	for _, finding := range v.Findings {
		lines = append(lines, finding.Message)
	}
	if len(lines) > 0 {
		return lines
	}

	if v.incomplete() {
		return []string{"No broker stands out in what could be checked, but the probe was incomplete."}
	}
	return []string{"No broker stands out: none is down, out of sync, or slower than the others" +
		when(v.NoticeableMs > 0, " by more than about "+units.Short(v.NoticeableMs)+" ms") + "."}
}

func (v probeView) sheet() *sheet {
	s := new(sheet)
	for _, b := range v.Brokers {
		s.newRow()
		s.count("broker", int64(b.ID))
		s.text("address", b.Address)
		s.text("rack", b.Rack)

		for _, time := range probeTimes {
			s.put(time.key, "") // The columns are the same whatever was measured.
			if ms := time.of(b); ms != nil {
				s.number(time.key, *ms)
			}
		}

		s.count("failed", int64(b.Failed))
		s.count("out_of_sync", int64(b.OutOfSync))
		s.flag("suspect", slices.Contains(v.Suspects, b.ID))
		s.text("symptom", string(v.symptom(b.ID)))
	}
	return s
}
