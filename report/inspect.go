package report

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
)

type inspectView struct{ *inspect.Result }

// inMB is empty for a figure that the account may not read.
func inMB[T int64 | float64](bytes *T) string {
	if bytes == nil {
		return ""
	}
	return units.Figure(float64(*bytes) / units.MB)
}

func (v inspectView) document() *document.Document {
	d := &document.Document{Title: "Cluster " + v.ClusterID, Command: v.Command, Context: units.Plural(len(v.Brokers), "broker") +
		when(v.Controller >= 0, fmt.Sprint(", controller ", v.Controller)) + ", rates over " + units.Seconds(v.Seconds)}
	brokers := &document.Table{Columns: append([]document.Column{{Title: "broker"}, {Title: "address"}, {Title: "rack"}},
		numbers("leaders", "replicas", "size (MB)")...)}
	for _, b := range v.Brokers {
		brokers.Add(fmt.Sprint(b.ID), b.Address, b.Rack, units.Whole(b.Leaders), units.Whole(b.Replicas), inMB(b.Bytes))
	}

	section := document.Section{Heading: "Brokers", Table: brokers}
	if v.LeaderSkew > 0 {
		section.Lines = []string{"Skew: the busiest broker has " + units.Grouped(v.LeaderSkew, 2) + "× the mean of leaders" +
			when(v.DataSkew > 0, ", and the fullest "+units.Grouped(v.DataSkew, 2)+"× that of data") + "."}
	}

	d.Add(section)
	topics := table("topic", "partitions", "replicas", "out of sync", "size (MB)", "records/s", "MB/s")
	for _, t := range v.Topics {
		topics.Add(t.Name, units.Whole(len(t.Partitions)), units.Whole(t.Replication), units.Whole(t.OutOfSync), inMB(t.Bytes),
			units.Figure(t.RecordsPerSec), inMB(t.BytesPerSec))
	}

	d.Add(document.Section{Heading: "Topics", Table: topics})
	if len(v.Topics) == 1 {
		describeTopic(d, v.Topics[0])
	}

	groups := &document.Table{Columns: append([]document.Column{{Title: "group"}, {Title: "state"}},
		numbers("members", "coordinator", "offsets partition", "lag")...)}
	for _, g := range v.Groups {
		partition := ""
		if g.OffsetsPartition != nil {
			partition = fmt.Sprint(*g.OffsetsPartition)
		}
		groups.Add(g.Name, g.State, units.Whole(g.Members), fmt.Sprint(g.Coordinator), partition, units.Whole(g.Lag))
	}

	d.Add(document.Section{Heading: "Consumer groups", Table: groups})
	d.Add(document.Section{Lines: v.Notes})
	d.Warnings = v.Warnings
	v.conclude(d)
	return d
}

func (v inspectView) conclude(d *document.Document) {
	var records, bytes float64
	var partitions, outOfSync int
	for _, t := range v.Topics {
		records += t.RecordsPerSec
		if t.BytesPerSec != nil {
			bytes += *t.BytesPerSec
		}
		partitions += len(t.Partitions)
		outOfSync += t.OutOfSync
	}

	stored := when(bytes > 0, mbps(bytes)+" MB/s as stored")
	d.Figures = []document.Figure{
		{Name: "Arriving", Value: units.Figure(records) + " records/s", Note: stored},
		{Name: "Topics", Value: units.Whole(len(v.Topics)), Note: units.Plural(partitions, "partition")},
		{Name: "Replicas out of sync", Value: units.Whole(outOfSync)},
	}
	d.Bad = outOfSync > 0

	d.Outcome = ending{interrupted: v.Interrupted}.outcome()
	d.Answer = nonEmpty(
		units.Figure(records)+" records/s"+when(bytes > 0, ", "+stored+",")+" are arriving in "+units.Plural(len(v.Topics), "topic")+".",
		when(v.Interrupted, interruptedText),
	)
	d.Hints = nonEmpty(
		when(outOfSync > 0, "`kperf probe` shows whether one broker is the cause of the replicas that are out of sync."),
		when(records > 0, "`kperf inspect --emit-scenario FILE` saves this load, and `kperf plan FILE` sizes a cluster for it."),
	)
}

func describeTopic(d *document.Document, topic inspect.Topic) {
	list := func(ids []int32) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",") }
	partitions := &document.Table{Columns: numbers("partition", "leader", "replicas", "in sync", "start offset", "end offset", "size (MB)")}
	for _, p := range topic.Partitions {
		partitions.Add(fmt.Sprint(p.ID), fmt.Sprint(p.Leader), list(p.Replicas), list(p.InSync), units.Whole(p.StartOffset),
			units.Whole(p.EndOffset), when(topic.Bytes != nil, inMB(&p.Bytes)))
	}

	d.Add(document.Section{Heading: "Partitions", Table: partitions})
	s := topic.Sample
	if s == nil {
		return
	}

	batches := &document.Table{Columns: append(numbers("partition", "first offset", "last offset", "records", "bytes"),
		document.Column{Title: "codec"})}
	for _, b := range s.Batches {
		batches.Add(fmt.Sprint(b.Partition), units.Whole(b.FirstOffset), units.Whole(b.LastOffset), units.Whole(b.Records),
			units.Whole(b.Bytes), b.Codec)
	}

	d.Add(document.Section{Heading: "The latest batches", Table: batches,
		Lines: []string{fmt.Sprintf("Over %s: %s each, %s a batch, compressed %s×.",
			units.Plural(s.Records, "record"), units.Size(s.RecordBytes), units.Short(s.BatchRecords),
			units.Grouped(s.CompressionRatio, 2))}})
}

func (v inspectView) sheet() *sheet {
	s := new(sheet)
	for _, t := range v.Topics {
		s.newRow()
		s.text("topic", t.Name)
		s.count("partitions", int64(len(t.Partitions)))
		s.count("replication_factor", int64(t.Replication))
		s.count("out_of_sync_replicas", int64(t.OutOfSync))
		s.number("records_per_sec", t.RecordsPerSec)
		if t.Bytes != nil && t.BytesPerSec != nil {
			s.count("bytes", *t.Bytes)
			s.number("mb_per_sec", *t.BytesPerSec/units.MB)
		}
	}
	return s
}
