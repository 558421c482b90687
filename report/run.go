package report

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

type runView struct{ *perf.Result }

func (v runView) saved() *settings.Config { return settings.Saved(v.Settings) }

func (v runView) document() *document.Document {
	d := &document.Document{
		Title:    v.title(),
		Context:  v.context(),
		Goals:    goalsOf("", v.Result),
		Figures:  v.figures(),
		Warnings: warningsOf(v.Warnings...),
		Settings: settingFacts(v.Settings),
		Command:  v.Command,
	}
	v.conclude(d)

	d.Add(document.Section{Facts: v.facts(), Table: v.latencyTable()})
	d.Add(document.Section{Lines: errorLines(v.Result)})
	if v.Consume != nil && v.Rebalance == nil {
		members := v.Consume.Members
		detail := len(members) > mostMembersShown || v.Produce != nil && len(members) == 1
		d.Add(document.Section{Heading: "Consumers", Table: v.memberTable(), Detail: detail})
	}
	d.Add(document.Section{Table: rebalanceTable(v.Rebalance)})
	v.drill().addSections(d)
	d.Add(document.Section{Heading: "Brokers", Table: v.brokerTable(), Detail: v.Verdict.Limiter != perf.BySlowBroker})
	d.Add(trafficSection(v.Result))
	d.Add(brokerMetricsSection(v.Result))
	d.Add(document.Section{Heading: "Partitions", Table: v.partitionTable(), Detail: true})
	return d
}

func (v runView) conclude(d *document.Document) {
	concludeLoad(d, v.Interrupted, v.Failure, v.drill())

	if v.Failure == "" && v.Verdict.Limiter != "" {
		d.Limiter = fmt.Sprintf("%s MB/s, limited by %s: %s.", mbps(v.Flow().BytesPerSec), limitedBy(v.Verdict), v.Verdict.Evidence)
		d.Next = nextSteps(v.Verdict.Limiter, v.Verdict.Next)
	}
	d.Hints = loadHints(d, v.Verdict, v.drill())
}

var modeTitles = map[perf.Mode]string{
	perf.ModeProduce:   "Produce",
	perf.ModeConsume:   "Consume",
	perf.ModeEndToEnd:  "End to end:",
	perf.ModeRebalance: "Rebalance under",
}

// title decides from the typed settings, and quotes their saved texts where those read well.
func (v runView) title() string {
	saved := v.saved()
	title := modeTitles[v.Mode] + " " + v.load(saved)

	if v.Warned(warning.ThroughputCapped) {
		title += " (held to " + v.Settings["max-throughput"] + ")"
	}
	if saved.Payload.MinSize > 0 {
		title += " of " + v.Settings["record-size"] + " B"
	}
	if saved.Avro.Wanted() {
		title += " in Avro"
	}
	if saved.Records > 0 && saved.Throughput.PerSecond > 0 {
		title += ", " + units.Whole(saved.Records) + " in all"
	}
	if saved.Duration > 0 && v.Mode != perf.ModeRebalance {
		title += " for " + v.Settings["duration"]
	}
	return title + afterWarmup(saved)
}

// load names the rate that was asked for, or else the number of records.
func (v runView) load(saved *settings.Config) string {
	rate := saved.Throughput
	switch {
	case rate.PerSecond == 0 && saved.Records > 0:
		return units.Plural(saved.Records, "record")
	case rate.PerSecond == 0:
		return "records"
	case rate.InBytes:
		return v.Settings["throughput"] + " in records"
	case saved.RampTo != rate:
		return v.Settings["throughput"] + " records/s"
	}
	return units.Short(rate.PerSecond) + " records/s"
}

func (v runView) context() string {
	saved := v.saved()
	parts := []string{clusterName(v.Cluster, v.Settings)}

	switch {
	case len(v.Topics) > 1:
		parts = append(parts, units.Plural(len(v.Topics), "topic"))
	case v.Settings["topic"] != "":
		parts = append(parts, "topic "+v.Settings["topic"])
	}
	if saved.Replication > 0 {
		parts = append(parts, units.Plural(saved.Partitions, "partition")+" × "+v.Settings["replication-factor"])
	}

	if v.Produce != nil {
		parts = append(parts, "acks "+v.Settings["acks"])
		if saved.AllProducers() > 1 {
			parts = append(parts, units.Plural(saved.AllProducers(), "producer"))
		}
	}
	if codec := saved.Client.Producer.Codec; codec != "" && codec != client.Uncompressed {
		parts = append(parts, string(codec))
	}

	if v.Workers != nil {
		parts = append(parts, units.Plural(v.Workers.Merged, "worker"))
	}
	parts = append(parts, string(v.Flow().Engine)+" engine")
	return strings.Join(parts, ", ")
}
