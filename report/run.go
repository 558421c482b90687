package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

type runView struct{ *perf.Result }

func (v runView) document() *document.Document {
	d := &document.Document{
		Title: v.title(), Context: v.context(), Command: v.Command, Bad: v.Failure != "" || !v.Met(),
		Settings: settingFacts(v.Settings), Warnings: warningsOf(v.Warnings...),
	}
	d.Add(document.Section{Facts: v.facts(), Table: v.latencyTable()})
	if v.Produce != nil {
		var lines []string
		for _, e := range v.Produce.Errors {
			lines = append(lines, fmt.Sprintf("%s × %s: %s", units.Whole(e.Records), e.Kind, e.Message))
		}
		d.Add(document.Section{Lines: lines})
	}
	if v.Consume != nil && v.Rebalance == nil {
		d.Add(document.Section{Table: v.memberTable(), Detail: v.Produce != nil && len(v.Consume.Members) == 1})
	}
	d.Add(document.Section{Table: rebalanceTable(v.Rebalance)})
	d.Add(document.Section{Heading: "Brokers", Table: v.brokerTable(), Detail: v.Verdict.Limiter != perf.BySlowBroker})
	d.Add(document.Section{Heading: "Partitions", Table: v.partitionTable(), Detail: true})
	if v.Interrupted {
		d.Answer = append(d.Answer, "Interrupted: this result is partial.")
	}
	if v.Failure != "" {
		d.Answer = append(d.Answer, "Failed. "+v.Failure)
	} else if flow := v.Flow(); v.Verdict.Limiter != "" {
		d.Answer = append(d.Answer,
			fmt.Sprintf("%s MB/s, limited by %s: %s.", mbps(flow.BytesPerSec), limiterName(v.Verdict.Limiter), v.Verdict.Evidence))
	}
	for _, e := range v.Expectations {
		d.Answer = append(d.Answer, fmt.Sprintf("%s %s: %s", either(e.Met, "✓ met", "✗ missed"), e.Expression, e.Observed))
	}
	return d
}

func (v runView) title() string {
	s := v.Settings
	title := map[perf.Mode]string{perf.ModeProduce: "Produce", perf.ModeConsume: "Consume", perf.ModeEndToEnd: "End to end:",
		perf.ModeRebalance: "Rebalance under"}[v.Mode]
	count, _ := units.Count(s["num-records"])
	rate := s["throughput"]
	if number, err := units.Number(rate); err == nil {
		rate = units.Short(number)
	}
	switch {
	case rate != "max" && rate != "" && !strings.HasSuffix(rate, "/s"):
		title += " " + rate + " records/s"
	case rate != "max" && rate != "":
		title += " " + rate + " in records"
	case count > 0:
		title, count = title+" "+units.Plural(count, "record"), 0
	default:
		title += " records"
	}
	if v.Warned(warning.ThroughputCapped) {
		title += " (held to " + s["max-throughput"] + ")"
	}
	if size := s["record-size"]; size != "" {
		title += " of " + size + " B"
	}
	if count > 0 {
		title += ", " + units.Whole(count) + " in all"
	}
	if s["duration"] != "" && v.Mode != perf.ModeRebalance {
		title += " for " + s["duration"]
	}
	if warmup := s["warmup"]; warmup != "" && warmup != "0s" {
		title += ", after " + warmup + " of warm-up"
	}
	return title
}

func (v runView) context() string {
	s, parts := v.Settings, []string{clusterName(v.Result)}
	if s["topic"] != "" && len(v.Topics) <= 1 {
		parts = append(parts, "topic "+s["topic"])
	} else if len(v.Topics) > 1 {
		parts = append(parts, units.Plural(len(v.Topics), "topic"))
	}
	if s["replication-factor"] != "" {
		parts = append(parts, s["partitions"]+" partitions × "+s["replication-factor"])
	}
	if v.Produce != nil {
		parts = append(parts, "acks "+s["acks"])
		if s["producers"] != "1" {
			parts = append(parts, s["producers"]+" producers")
		}
	}
	if codec := s["compression"]; codec != "none" && codec != "" {
		parts = append(parts, codec)
	}
	if v.Workers != nil {
		parts = append(parts, units.Plural(v.Workers.Merged, "worker"))
	}
	return strings.Join(append(parts, string(v.Flow().Engine)+" engine"), ", ")
}

func (v runView) facts() (facts []document.Fact) {
	add := func(name, format string, args ...any) {
		facts = append(facts, document.Fact{Name: name, Value: fmt.Sprintf(format, args...)})
	}
	rate := func(name string, f perf.Flow) {
		if f.Records == 0 {
			return
		}
		ratio := ""
		if f.CompressionRatio > 1.005 {
			ratio = ", " + units.Grouped(f.CompressionRatio, 1) + "×"
		}
		add(name, "%s records/s   %s MB/s   (%s on the wire%s)", units.Figure(f.RecordsPerSec), mbps(f.BytesPerSec),
			mbps(f.BytesPerSec*units.Ratio(f.WireBytes, f.Bytes)), ratio)
	}
	if p := v.Produce; p != nil {
		rate("Produced", p.Flow)
		add("Records", "%s", v.outcome())
	}
	if c := v.Consume; c != nil {
		rate("Consumed", c.Flow)
		if v.Produce == nil {
			add("Records", "%s read in %s", units.Whole(c.Records), units.Seconds(c.Seconds))
		}
		add("Join", "%s, not counted in the rate", units.Seconds(c.JoinSeconds))
	}
	if f := v.Flow(); f.Records > 0 {
		add("Batches", "%s each on average, holding %s", units.Size(f.BatchBytes),
			either(f.BatchRecords == 1, "1 record", units.Short(f.BatchRecords)+" records"))
		if hottest := hottestShare(f); hottest > 2 && len(f.Partitions) > 1 && v.Settings["key-distribution"] != "none" &&
			v.Produce != nil {
			add("Partitions", "the hottest took %s× the mean", units.Grouped(hottest, 1))
		}
	}
	if e := v.EndToEnd; e != nil {
		add("Check", "%s lost, %s duplicated, %s out of order", units.Whole(e.Lost), units.Whole(e.Duplicated), units.Whole(e.Reordered))
		add("Lag", "%s records at most, %s at the end", units.Whole(e.MaxLag), units.Whole(e.FinalLag))
		if b := e.Backlog; b != nil && b.DrainSeconds > 0 {
			add("Backlog", "%s drained in %s, at %s MB/s", units.Size(float64(b.Bytes)), units.Seconds(b.DrainSeconds),
				mbps(float64(b.Bytes)/b.DrainSeconds))
		} else if b != nil {
			add("Backlog", "%s was not drained", units.Size(float64(b.Bytes)))
		}
	}
	return facts
}

func hottestShare(f perf.Flow) float64 {
	var most int64
	for _, p := range f.Partitions {
		most = max(most, p.Records)
	}
	return units.Ratio(most*int64(len(f.Partitions)), f.Records)
}

func (v runView) outcome() string {
	p, word := v.Produce, "acknowledged"
	if v.Settings["acks"] == "0" {
		if word = "stored"; v.Warned(warning.Unacknowledged) {
			word = "written, not acknowledged,"
		}
	}
	text := units.Whole(p.Records) + " " + word
	if p.Records > 0 {
		text += " in " + units.Seconds(p.Seconds)
	}
	if p.Failed+p.Unconfirmed+p.Unsent == 0 {
		return text + ", none failed"
	}
	return fmt.Sprintf("%s, %s failed, %s unconfirmed, %s unsent", text, units.Whole(p.Failed), units.Whole(p.Unconfirmed),
		units.Whole(p.Unsent))
}

type namedLatency struct {
	name string
	*perf.Latency
}

func (v runView) latencies() (all []namedLatency) {
	if p := v.Produce; p != nil {
		if p.TargetPerSec > 0 { // an unthrottled record is due when it is sent
			all = append(all, namedLatency{"from schedule", p.Latency})
		}
		all = append(all, namedLatency{either(v.Settings["acks"] == "0", "to the socket", "from send"), p.SendLatency})
	}
	if v.EndToEnd != nil {
		all = append(all, namedLatency{"end to end", v.EndToEnd.Latency})
	}
	return slices.DeleteFunc(all, func(l namedLatency) bool { return l.Latency == nil })
}
