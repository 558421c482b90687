package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// trafficSection shows what each broker received and sent. Of a large cluster it shows the busiest.
func trafficSection(run *perf.Result) document.Section {
	const most = 12

	// The bytes were moved while either side ran, and consumers may read on after the producers end.
	seconds := run.Flow().Seconds
	if run.Consume != nil {
		seconds = max(seconds, run.Consume.Seconds)
	}
	rate := func(bytes int64) string { return mbps(units.Ratio(bytes, seconds)) }

	t := table("broker", "received", "from leaders", "sent", "to followers", "round trip (ms)")
	section := document.Section{Heading: "Traffic of each broker (MB/s)", Table: t}
	if run.Flow().Records == 0 {
		return section
	}

	busiest := foremost(run.Brokers, most, func(a, b perf.BrokerLoad) int {
		return cmp.Compare(b.ReceivedBytes+b.SentBytes, a.ReceivedBytes+a.SentBytes)
	})
	replicated := run.Replication != nil
	for _, b := range busiest {
		t.Add(
			fmt.Sprint(b.ID),
			rate(b.ReceivedBytes), when(replicated, rate(b.ReplicationReceivedBytes)),
			rate(b.SentBytes), when(replicated, rate(b.ReplicationSentBytes)),
			when(b.RoundTripMs > 0, units.Figure(b.RoundTripMs)),
		)
	}

	if len(run.Brokers) > most {
		section.Lines = []string{fmt.Sprintf("These are the busiest %d of %d. The JSON has them all.", most, len(run.Brokers))}
	}
	if !replicated && len(run.Brokers) > 0 && run.Produce != nil && len(run.Events) > 0 && run.Settings["replication-factor"] != "1" {
		section.Lines = append(section.Lines, "This is the clients' traffic alone: replication is not known once the cluster has changed.")
	}
	return section
}

// followerLagChart has no points unless a follower lagged at some time.
func followerLagChart(run *perf.Result) chart.Panel {
	panel := timePanel("Follower lag over time", chart.Axis{Label: "lag (MB)"}, run)
	if run.Replication == nil || !slices.ContainsFunc(run.Replication.Lag, func(p perf.LagPoint) bool { return p.Bytes > 0 }) {
		return panel
	}

	unit := float64(units.MB)
	if every(run.Replication.Lag, func(p perf.LagPoint) bool { return p.Bytes < units.MB }) {
		unit, panel.Y.Label = units.MB/1000, "lag (kB)"
	}

	var lag chart.Series
	for _, p := range run.Replication.Lag {
		lag.Points = append(lag.Points, chart.Point{X: p.At, Y: float64(p.Bytes) / unit})
	}
	panel.Series = []chart.Series{lag}
	return panel
}
