package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

func (v runView) latencyTable() *document.Table {
	rows := v.latencies()
	if v.Produce != nil && v.Produce.CommitLatency != nil {
		commits := v.Produce.CommitLatency
		rows = append(rows, namedLatency{units.Plural(commits.Count, "commit"), commits})
	}

	t := table("Latency (ms)", "mean", "p50", "p95", "p99", "p99.9", "max")
	for _, l := range rows {
		t.Add(l.name, units.Figure(l.Mean), units.Figure(l.P50), units.Figure(l.P95), units.Figure(l.P99), units.Figure(l.P999),
			units.Figure(l.Max))
	}
	return t
}

// mostMembersShown is the longest table of members that a terminal gets.
const mostMembersShown = 40

func (v runView) memberTable() *document.Table {
	t := table("Group", "member", "records")
	t.Columns = append(t.Columns, document.Column{Title: "partitions"})
	for _, m := range v.Consume.Members {
		t.Add(m.Group, units.Whole(m.Number), units.Whole(m.Records), owned(m))
	}
	return t
}

// owned lists a member's partitions as ranges, or counts them if that would be long.
func owned(m perf.Member) string {
	var ranges []string
	for i := 0; i < len(m.Partitions); i++ {
		first := m.Partitions[i]
		for i+1 < len(m.Partitions) && m.Partitions[i+1] == m.Partitions[i]+1 {
			i++
		}
		ranges = append(ranges, fmt.Sprint(first))
		if m.Partitions[i] > first {
			ranges[len(ranges)-1] += fmt.Sprint("-", m.Partitions[i])
		}
	}

	switch text := strings.Join(ranges, ","); {
	case text == "":
		return "idle"
	case len(text) <= 26 && m.Topics == nil:
		return text
	}
	return units.Plural(len(m.Partitions), "partition")
}

func rebalanceTable(steps []perf.RebalanceStep) *document.Table {
	t := table("Step", "settled (s)", "paused (s)", "kept paused (s)", "moved")
	t.Columns = append(t.Columns, document.Column{Title: "member: partitions"})
	for _, step := range steps {
		var owners []string
		for _, m := range step.Members {
			owners = append(owners, fmt.Sprintf("%d: %s", m.Number, owned(m)))
		}
		t.Add(step.Change, units.Grouped(step.SettleSeconds, 2), units.Grouped(step.PauseSeconds, 2),
			when(step.KeptPauseSeconds > 0, units.Grouped(step.KeptPauseSeconds, 2)), units.Whole(step.Moved), strings.Join(owners, "  "))
	}
	return t
}

func (v runView) brokerTable() *document.Table {
	t := table("broker", "share", "requests", "mean (ms)", "max (ms)", "busy")
	f := v.Flow()
	for _, b := range f.Brokers {
		t.Add(fmt.Sprint(b.ID), units.Percent(units.Ratio(b.Records, f.Records)), units.Whole(b.Requests),
			units.Figure(b.MeanRequestMs), units.Figure(b.MaxRequestMs), units.Percent(b.Busy))
	}
	return t
}

// partitionTable shows the busiest few. The JSON has them all.
func (v runView) partitionTable() *document.Table {
	const most = 24
	t := table("topic", "partition", "records", "share")
	f := v.Flow()
	busiest := slices.SortedStableFunc(slices.Values(f.Partitions),
		func(a, b perf.PartitionShare) int { return int(b.Records - a.Records) })
	for _, p := range busiest[:min(most, len(busiest))] {
		t.Add(p.Topic, fmt.Sprint(p.Partition), units.Whole(p.Records), units.Percent(units.Ratio(p.Records, f.Records)))
	}
	return t
}
