package perf

import (
	"maps"
	"strconv"
	"time"

	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/traffic"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/units"
)

// describer turns what one workload did into the parts of its result.
type describer struct{ *run.Outcome }

// describe returns a result that has yet to be judged and checked.
func describe(outcome *run.Outcome, interrupted bool) *Result {
	d := describer{outcome}
	r := &Result{
		Kind:        "run",
		Version:     1,
		ID:          d.ID,
		Mode:        Mode(d.Config.Mode),
		Started:     d.Usage.Started.UTC(),
		Provenance:  d.provenance(),
		Settings:    maps.Clone(d.Config.Effective),
		Cluster:     Cluster{Kind: ClusterKind(d.Cluster.Kind), ID: d.Cluster.ID, Brokers: d.Cluster.Brokers},
		Produce:     d.produce(),
		Consume:     d.consume(),
		EndToEnd:    d.endToEnd(),
		Rebalance:   d.rebalance(),
		Disruptions: d.disruptions(),
		Generator:   describeUsage(d.Usage),
		Warnings:    []Warning{},
		Interrupted: interrupted,
		Failure:     d.Failure,
	}

	if d.Layout != nil {
		r.Topics = d.Layout.Names()
		r.Settings["partitions"] = strconv.Itoa(d.Layout.Topics[0].Partitions)
		r.Settings["replication-factor"] = strconv.Itoa(d.Layout.Topics[0].Replication)
	}
	r.describeWatched(d.Watched)
	r.describeBrokerMetrics(d.Scraped)

	for _, happened := range d.Events {
		r.Events = append(r.Events, describeEvent(happened))
	}
	for _, point := range d.Series {
		r.Series = append(r.Series, Point(point))
	}
	for _, w := range d.Warnings {
		r.Warnings = append(r.Warnings, Warning{Code: WarningCode(w.Code), Message: w.Message})
	}
	return r
}

func (d describer) produce() *Produce {
	sent := d.Sent
	if sent == nil {
		return nil
	}

	p := &Produce{
		Flow:        d.flow(sent.Acknowledged, sent.Bytes, sent.Window, sent.Traffic),
		KeyBytes:    sent.KeyBytes,
		Failed:      sent.Failed,
		Unconfirmed: sent.Unconfirmed,
		Unsent:      sent.Unsent,
		Warmup:      d.warmup(),
	}
	p.TargetPerSec = units.Ratio(sent.Sent+sent.Unsent, sent.Scheduled.Seconds())

	if p.Records > 0 {
		p.Latency = summarize(&sent.FromSchedule)
		p.SendLatency = summarize(&sent.FromSend)
	}
	if sent.Committed != nil {
		p.CommitLatency = summarize(&sent.Committed.Commit)
	}
	for _, e := range sent.Errors {
		p.Errors = append(p.Errors, ErrorCount(e))
	}
	return p
}

func (d describer) warmup() *Warmup {
	sent := d.Warmup
	if sent == nil {
		return nil
	}

	warmup := &Warmup{Records: sent.Acknowledged, Bytes: sent.Bytes, KeyBytes: sent.KeyBytes, Seconds: sent.Window.Seconds()}
	if warmup.Records > 0 {
		warmup.SendLatency = summarize(&sent.FromSend)
	}
	return warmup
}

func (d describer) consume() *Consume {
	read := d.Read
	if read == nil {
		return nil
	}

	c := &Consume{
		Flow:            d.flow(read.Records, read.Bytes, read.Window, read.Traffic),
		JoinSeconds:     read.JoinTime.Seconds(),
		MaxPartitionLag: read.Lag,
		Members:         d.members(read.Members),
		Expired:         read.Expired,
		Commits:         read.Commits.Tried,
		FailedCommits:   read.Commits.Failed,
		Following:       (*Following)(read.Following),
	}
	c.TargetPerSec = read.Target
	if err := read.Commits.LastErr; err != nil {
		c.CommitError = err.Error()
	}
	return c
}

func (d describer) members(members []consume.Member) (described []Member) {
	for _, member := range members {
		m := Member{Group: member.Group, Number: member.Number, Partitions: []int32{}, Records: member.Records, Bytes: member.Bytes}
		for _, partition := range member.Partitions {
			m.Partitions = append(m.Partitions, partition.ID)
			if len(d.Layout.Topics) > 1 {
				m.Topics = append(m.Topics, partition.Topic)
			}
		}
		described = append(described, m)
	}
	return described
}

func (d describer) endToEnd() *EndToEnd {
	checked := d.Checked
	if checked == nil {
		return nil
	}

	e := &EndToEnd{
		Latency:    summarize(&checked.Latency),
		Lost:       checked.Lost,
		Duplicated: checked.Duplicated,
		Reordered:  checked.Reordered,
		Unread:     checked.Unread,
		Negative:   checked.Negative,
		Superseded: checked.Superseded,
		Expired:    checked.Expired,
		MaxLag:     checked.MaxLag,
		FinalLag:   checked.FinalLag,

		Redelivered:    checked.Redelivered,
		Unacknowledged: checked.Unacknowledged,
		Unordered:      d.Config.Shares(),
	}
	if backlog := checked.Backlog; backlog != nil {
		e.Backlog = &Backlog{Records: backlog.Records, Bytes: backlog.Bytes, DrainSeconds: backlog.Drain.Seconds()}
	}
	for _, sample := range checked.Samples {
		e.Samples = append(e.Samples, units.Milliseconds(sample))
	}
	return e
}

func (d describer) rebalance() (steps []RebalanceStep) {
	for _, step := range d.Rebalance {
		steps = append(steps, RebalanceStep{
			Change:        step.Change,
			At:            step.At.Seconds(),
			SettleSeconds: step.Settle.Seconds(),
			PauseSeconds:  step.Pause.Seconds(),
			Moved:         step.Moved,
			Members:       d.members(step.Members),

			KeptPauseSeconds: step.KeptPause.Seconds(),
		})
	}
	return steps
}

// flow describes counted records. The wire may have carried more, such as a consumer's last fetch, and is scaled to the count.
func (d describer) flow(records, bytes int64, window time.Duration, wire traffic.Totals) Flow {
	counted := func(amount int64) int64 { return units.Scale(amount, records, wire.Records) }

	f := Flow{
		Engine:           Engine(d.Config.Engine),
		Records:          records,
		Bytes:            bytes,
		WireBytes:        counted(wire.WireBytes),
		BatchRecords:     units.Ratio(wire.Records+wire.Withheld, wire.Batches),
		BatchBytes:       units.Ratio(wire.WireBytes, wire.Batches),
		CompressionRatio: units.Ratio(wire.PlainBytes, wire.WireBytes),
	}
	f.setWindow(window.Seconds())

	for _, broker := range wire.Brokers {
		f.ThrottleSeconds = max(f.ThrottleSeconds, broker.Throttled.Seconds())
		f.Brokers = append(f.Brokers, BrokerShare{
			ID:            broker.ID,
			Records:       counted(broker.Records),
			WireBytes:     counted(broker.WireBytes),
			Requests:      broker.Requests,
			MeanRequestMs: units.Ratio(units.Milliseconds(broker.RequestTime), broker.Requests),
			MaxRequestMs:  units.Milliseconds(broker.SlowestRequest),
			Busy:          min(1, units.Ratio(broker.Busy.Seconds(), f.Seconds)),
		})
	}

	for slot, count := range wire.Partitions {
		partition := d.Layout.Partitions[slot]
		f.Partitions = append(f.Partitions, PartitionShare{Topic: partition.Topic, Partition: partition.ID, Records: counted(count)})
	}
	return f
}

func (f *Flow) setWindow(seconds float64) {
	f.Seconds = seconds
	f.RecordsPerSec = units.Ratio(f.Records, seconds)
	f.BytesPerSec = units.Ratio(f.Bytes, seconds)
}
