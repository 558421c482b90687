package perf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	rateTolerance = 0.02 // by which a run may fall short of its target
	busyGenerator = 0.85 // of its cores
	busyBroker    = 0.8  // of the time; below it the broker was waiting for the generator
	quotaShare    = 0.02 // of the run spent throttled
	shortSeconds  = 3.0
	driftShare    = 0.15
)

// judge says what limited the run, and adds the warnings that follow from its figures alone.
func (r *Result) judge() {
	flow := r.Flow()
	if flow.Records == 0 {
		return
	}
	missed, slow, behind := r.missedRate(), r.slowBroker(), r.consumersBehind()
	throttled, generator := r.throttled(), r.generatorBound()
	if missed {
		r.warn(warning.RateMissed, "The rate was not reached: %s of %s records/s. Latency from schedule then only measures the shortfall. "+
			"Ask for less, or for --throughput max.", units.Figure(flow.RecordsPerSec), units.Short(flow.TargetPerSec))
	}
	if throttled != "" {
		r.warn(warning.QuotaThrottled, "A quota is at work: %s. Raise it, or use a client.id or user that has none.", throttled)
	}
	if slow != "" {
		r.warn(warning.SlowBroker, "One broker is slow: %s. Check its disk, network and share of leaders.", slow)
	}
	if behind != "" && r.Produce != nil {
		r.warn(warning.ConsumersBehind, "The consumers did not keep up: %s. Add consumers and partitions, or lower the rate.", behind)
	}
	switch onTarget := flow.TargetPerSec > 0 && !missed; {
	case throttled != "" && !onTarget:
		r.Verdict = Verdict{ByQuota, throttled}
	case behind != "" && (r.Produce != nil || !onTarget):
		r.Verdict = Verdict{ByConsumers, behind}
	case onTarget:
		r.Verdict = Verdict{ByThrottle,
			fmt.Sprintf("it asked for %s records/s and got them, so the cluster may carry more", units.Short(flow.TargetPerSec))}
	case r.Settings["one-at-a-time"] == "true":
		r.Verdict = Verdict{ByThrottle, "one record was under way at a time, so the rate only mirrors the latency"}
	case slow != "":
		r.Verdict = Verdict{BySlowBroker, slow}
	case generator != "":
		r.Verdict = Verdict{ByGenerator, generator}
		r.warn(warning.GeneratorBound, "The generator was the limit, not the cluster: %s. %s", generator, r.generatorRemedy())
	default:
		r.Verdict = Verdict{ByCluster, fmt.Sprintf("its busiest broker had requests waiting %s of the time, and kperf used %s of its %s",
			units.Percent(busiest(flow)), units.Percent(r.Generator.Busy), units.Plural(r.Generator.Cores, "core"))}
	}
	r.judgeLength()
	r.judgeOrder()
}

// missedRate allows for the time that the last records spend under way, which a short run cannot hide.
func (r *Result) missedRate() bool {
	const slackSeconds = 0.05
	flow := r.Flow()
	if flow.TargetPerSec == 0 {
		return false
	}
	seconds, records := flow.Seconds-slackSeconds, flow.Records
	if p := r.Produce; p != nil && p.SendLatency != nil {
		seconds, records = seconds-p.SendLatency.P50/1000, records+p.Failed+p.Unconfirmed
		if float64(p.Unsent) > rateTolerance*float64(records) {
			return true
		}
	}
	return float64(records) < (1-rateTolerance)*flow.TargetPerSec*seconds
}

func (r *Result) throttled() string {
	seconds := r.Flow().ThrottleSeconds
	if r.Consume != nil {
		seconds = max(seconds, r.Consume.ThrottleSeconds)
	}
	if seconds <= quotaShare*r.Flow().Seconds {
		return ""
	}
	return fmt.Sprintf("a broker throttled kperf for %s in a run of %s", units.Seconds(seconds), units.Seconds(r.Flow().Seconds))
}

// slowBroker looks at produce requests only: a fetch waits on purpose.
func (r *Result) slowBroker() string {
	const factor, leastMs, leastRequests = 3, 10, 5
	if r.Produce == nil {
		return ""
	}
	brokers := slices.DeleteFunc(slices.Clone(r.Produce.Brokers), func(b BrokerShare) bool { return b.Requests < leastRequests })
	if len(brokers) < 2 {
		return ""
	}
	slices.SortFunc(brokers, func(a, b BrokerShare) int { return cmp.Compare(b.MeanRequestMs, a.MeanRequestMs) })
	worst, next := brokers[0], brokers[1]
	if worst.MeanRequestMs < max(factor*next.MeanRequestMs, next.MeanRequestMs+leastMs) {
		return ""
	}
	return fmt.Sprintf("broker %d took %s ms a request against at most %s ms for the others, and carried %s of the records",
		worst.ID, units.Figure(worst.MeanRequestMs), units.Figure(next.MeanRequestMs),
		units.Percent(units.Ratio(worst.Records, r.Produce.Records)))
}

func (r *Result) consumersBehind() string {
	processing, _ := units.Duration(r.Settings["processing-time"], 0)
	if e := r.EndToEnd; e != nil {
		// Records of an open transaction cannot be read, so they are no sign of slow consumers.
		open, _ := units.Duration(r.Settings["transaction-duration"], 0)
		allowance := min(1, max(0.25, r.Produce.Seconds/10)) + open.Seconds()
		if e.Backlog == nil && e.FinalLag > 10 && float64(e.FinalLag) > allowance*r.Produce.RecordsPerSec {
			return fmt.Sprintf("they were %s records behind when the producers ended", units.Whole(e.FinalLag))
		}
	} else if c := r.Consume; c != nil && processing > 0 {
		busiest := slices.MaxFunc(c.Members, func(a, b Member) int { return cmp.Compare(a.Records, b.Records) })
		if share := float64(busiest.Records) * processing.Seconds() / c.Seconds; share > busyBroker {
			return fmt.Sprintf("the busiest spent %s of the run on processing-time", units.Percent(min(1, share)))
		}
	}
	return ""
}

func busiest(flow Flow) (share float64) {
	for _, broker := range flow.Brokers {
		share = max(share, broker.Busy)
	}
	return share
}

// generatorBound has two signs: no CPU left, or brokers that stood idle although kperf had records to send.
// The second catches one saturated core among many, and a machine shared with other work.
func (r *Result) generatorBound() string {
	g := r.Generator
	cpu := fmt.Sprintf("kperf used %s of its %s", units.Percent(g.Busy), units.Plural(g.Cores, "core"))
	if g.Busy >= busyGenerator {
		return cpu
	}
	// Brokers that are down or refusing are idle too.
	if share := busiest(r.Flow()); share < busyBroker && r.Failure == "" && !r.Warned(warning.Stalled) {
		return fmt.Sprintf("%s, and even the busiest broker had no request to answer %s of the time", cpu, units.Percent(1-share))
	}
	return ""
}

func (r *Result) generatorRemedy() string {
	more := "--producers"
	if r.Produce == nil {
		more = "--consumers"
	}
	if r.Flow().Engine == ClientEngine && r.EndToEnd == nil {
		return "Try --engine batch, more " + more + " or cores, or --workers on more machines."
	}
	return "Try more " + more + " or cores, or --workers on more machines."
}

func (r *Result) judgeLength() {
	flow := r.Flow()
	if flow.Seconds < shortSeconds {
		r.warn(warning.ShortRun, "The run lasted only %s, so start-up and buffers weigh heavily on its figures. Measure for longer.",
			units.Seconds(flow.Seconds))
	}
	var rates []float64
	for _, p := range r.Series {
		if p.At >= 0 && p.Seconds > 0.9 && p.At+p.Seconds <= flow.Seconds+0.1 {
			if r.Produce == nil {
				p.Produced = p.Consumed
			}
			rates = append(rates, float64(p.Produced)/p.Seconds)
		}
	}
	if len(rates) < 4 || r.Verdict.Limiter == ByThrottle || strings.Contains(r.Settings["throughput"], "..") {
		return
	}
	// Every second of one end must lie beyond every second of the other, or it is only noise.
	third := max(2, len(rates)/3)
	first, last := slices.Sorted(slices.Values(rates[:third])), slices.Sorted(slices.Values(rates[len(rates)-third:]))
	from, to, trim := first[third/2], last[third/2], third/4
	apart := first[third-1-trim] < last[trim] || last[third-1-trim] < first[trim]
	if apart && math.Abs(to-from) > driftShare*max(from, to) {
		r.warn(warning.Drifting, "The rate was still drifting, from %s to %s records/s. A cache, a JVM or a burst credit had not settled; "+
			"use a longer --warmup and --duration.", units.Figure(from), units.Figure(to))
	}
}

func (r *Result) judgeOrder() {
	e := r.EndToEnd
	if e == nil {
		return
	}
	if e.Duplicated+e.Reordered > 0 {
		r.warn(warning.DuplicatedOrReordered,
			"The log holds %s and %s out of order. Retries do that unless the producer is idempotent: use --acks all.",
			units.Plural(e.Duplicated, "duplicate"), units.Plural(e.Reordered, "record"))
	}
	if e.Negative > 0 {
		r.warn(warning.NegativeLatency,
			"%s arrived before the time stamped on them, and are left out of the latency. Something rewrote their headers.",
			units.Plural(e.Negative, "record"))
	}
}

// judged lists the codes of the warnings that judge adds, which a merge must work out anew.
var judged = []WarningCode{
	warning.RateMissed, warning.QuotaThrottled, warning.SlowBroker, warning.ConsumersBehind, warning.GeneratorBound,
	warning.ShortRun, warning.Drifting, warning.DuplicatedOrReordered, warning.NegativeLatency,
}

func (r *Result) warn(code WarningCode, format string, args ...any) {
	r.Warnings = append(r.Warnings, Warning{code, fmt.Sprintf(format, args...)})
}

// fail keeps the first reason.
func (r *Result) fail(format string, args ...any) {
	r.Failure = cmp.Or(r.Failure, fmt.Sprintf(format, args...))
}
