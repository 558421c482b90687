package report

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// factList gathers the facts of a run.
type factList []document.Fact

func (l *factList) add(name, format string, args ...any) {
	*l = append(*l, document.Fact{Name: name, Value: fmt.Sprintf(format, args...)})
}

func (l *factList) addRate(name string, f perf.Flow) {
	if f.Records == 0 {
		return
	}

	wire := f.BytesPerSec * units.Ratio(f.WireBytes, f.Bytes)
	ratio := when(f.CompressionRatio > 1.005, ", "+units.Grouped(f.CompressionRatio, 1)+"×")
	l.add(name, "%s records/s   %s MB/s   (%s on the wire%s)", units.Figure(f.RecordsPerSec), mbps(f.BytesPerSec), mbps(wire), ratio)
}

func (l *factList) addEndToEnd(e *perf.EndToEnd) {
	l.add("Check", "%s", checkText(e)+removedText(e))
	l.add("Lag", "%s records at most, %s at the end", units.Whole(e.MaxLag), units.Whole(e.FinalLag))
	if e.Backlog == nil {
		return
	}

	bytes := float64(e.Backlog.Bytes)
	seconds := e.Backlog.DrainSeconds
	if seconds > 0 {
		l.add("Backlog", "%s drained in %s, at %s MB/s", units.Size(bytes), units.Seconds(seconds), mbps(bytes/seconds))
	} else {
		l.add("Backlog", "%s was not drained", units.Size(bytes))
	}
}

// removedText continues a check's text with the records that the brokers removed before they were read.
func removedText(e *perf.EndToEnd) string {
	return when(e.Superseded > 0, ", "+units.Whole(e.Superseded)+" superseded by compaction") +
		when(e.Expired > 0, ", "+units.Whole(e.Expired)+" deleted by retention")
}

func (v runView) facts() (facts factList) {
	if p := v.Produce; p != nil {
		facts.addRate("Produced", p.Flow)
		facts.add("Records", "%s", v.outcome())
	}

	if c := v.Consume; c != nil {
		facts.addRate("Consumed", c.Flow)
		if v.Produce == nil {
			facts.add("Records", "%s read in %s%s", units.Whole(c.Records), units.Seconds(c.Seconds),
				when(c.Expired > 0, ", "+units.Whole(c.Expired)+" deleted by retention"))
		}
		if c.FailedCommits > 0 {
			facts.add("Commits", "%s of %s failed", units.Whole(c.FailedCommits), units.Whole(c.Commits))
		}
		facts.add("Join", "%s, not counted in the rate", units.Seconds(c.JoinSeconds))
	}

	if f := v.Flow(); f.Records > 0 {
		holding := either(f.BatchRecords == 1, "1 record", units.Short(f.BatchRecords)+" records")
		facts.add("Batches", "%s each on average, holding %s", units.Size(f.BatchBytes), holding)

		keyed := v.Produce != nil && (v.saved().Payload.Keys != payload.NoKeys || v.saved().Payload.RecordsFile != "")
		hottest := hottestShare(f)
		if keyed && hottest > 2 {
			facts.add("Partitions", "the hottest took %s× the mean", units.Grouped(hottest, 1))
		}
	}

	if v.EndToEnd != nil {
		facts.addEndToEnd(v.EndToEnd)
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

func (v runView) asksForNoAcks() bool { return v.saved().Client.Producer.Acks == client.AcksNone }

func (v runView) outcome() string {
	word := "acknowledged"
	if v.asksForNoAcks() {
		word = either(v.Warned(warning.Unacknowledged), "written, not acknowledged,", "stored")
	}

	p := v.Produce
	text := units.Whole(p.Records) + " " + word
	if p.Records > 0 {
		text += " in " + units.Seconds(p.Seconds)
	}

	if p.Failed+p.Unconfirmed+p.Unsent == 0 {
		return text + ", none failed"
	}
	return fmt.Sprintf("%s, %s failed, %s unconfirmed, %s unsent",
		text, units.Whole(p.Failed), units.Whole(p.Unconfirmed), units.Whole(p.Unsent))
}

type namedLatency struct {
	name string
	*perf.Latency
}

func (v runView) latencies() (all []namedLatency) {
	if p := v.Produce; p != nil {
		if p.TargetPerSec > 0 { // An unthrottled record is due when it is sent.
			all = append(all, namedLatency{"from schedule", p.Latency})
		}
		all = append(all, namedLatency{either(v.asksForNoAcks(), "to the socket", "from send"), p.SendLatency})
	}
	if v.EndToEnd != nil {
		all = append(all, namedLatency{"end to end", v.EndToEnd.Latency})
	}

	return slices.DeleteFunc(all, func(l namedLatency) bool { return l.Latency == nil })
}
