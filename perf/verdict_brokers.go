package perf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/units"
)

// This file looks for what single brokers did to a run: an outage, a quota, or being slower than the rest.

func (r *Result) outage() Verdict {
	down := slices.DeleteFunc(slices.Clone(r.Brokers), func(b BrokerLoad) bool { return b.DownSeconds == 0 })
	if len(down) == 0 {
		return Verdict{}
	}

	longest := slices.MaxFunc(down, func(a, b BrokerLoad) int { return cmp.Compare(a.DownSeconds, b.DownSeconds) })
	when := fmt.Sprintf("%s, from %s s into the run", units.Seconds(longest.DownSeconds), units.Grouped(longest.DownAt, 1))
	verdict := Verdict{Limiter: ByOutage, Next: "Look for a crash, a restart or a long GC pause in the logs, and measure again."}
	if r.onlyDrilled() {
		verdict.Next = "That was the drill. `kperf limit`, with `before` as the fault's time, finds what the cluster carries meanwhile."
	}

	if len(down) > 1 {
		verdict.Evidence = fmt.Sprintf("%s did not answer for up to %s", units.Plural(len(down), "broker"), when)
		return verdict
	}

	verdict.Broker = &longest.ID
	verdict.Evidence = fmt.Sprintf("broker %d did not answer for %s", longest.ID, when)
	return verdict
}

func (r *Result) throttleSeconds() float64 {
	seconds := r.Flow().ThrottleSeconds
	if r.Consume != nil {
		seconds = max(seconds, r.Consume.ThrottleSeconds)
	}
	return seconds
}

// downForLonger reports whether some broker was down for at least as long as a quota held the run back.
func (r *Result) downForLonger() bool {
	return slices.ContainsFunc(r.Brokers, func(b BrokerLoad) bool { return b.DownSeconds >= r.throttleSeconds() })
}

func (r *Result) throttled() string {
	const leastShare = 0.02 // of the run

	seconds := r.throttleSeconds()
	if seconds <= leastShare*r.Flow().Seconds {
		return ""
	}
	return fmt.Sprintf("a broker throttled kperf for %s in a run of %s", units.Seconds(seconds), units.Seconds(r.Flow().Seconds))
}

// slowBroker prefers a slow follower, because the leaders that wait for one look slow too.
func (r *Result) slowBroker() Verdict {
	broker, evidence := r.slowFollower()
	if evidence == "" {
		broker, evidence = r.slowLeader()
	}
	if evidence == "" {
		return Verdict{}
	}

	return Verdict{
		Limiter:  BySlowBroker,
		Broker:   &broker,
		Evidence: evidence,
		Next:     fmt.Sprintf("Check broker %d's network and disk. `kperf probe` shows whether it is slow without load too.", broker),
	}
}

func (r *Result) slowFollower() (broker int32, evidence string) {
	if r.Replication == nil || r.Replication.Straggler == nil {
		return 0, ""
	}

	s := r.Replication.Straggler
	return s.Broker, fmt.Sprintf("as a follower, broker %d trailed its leaders by %s ms against %s ms for the others",
		s.Broker, units.Figure(s.LagMs), units.Figure(s.OthersLagMs))
}

// slowLeader looks at produce requests only: a fetch waits on purpose.
func (r *Result) slowLeader() (broker int32, evidence string) {
	const factor, leastMs, leastRequests = 3, 10, 5
	if r.Produce == nil {
		return 0, ""
	}

	brokers := slices.DeleteFunc(slices.Clone(r.Produce.Brokers), func(b BrokerShare) bool { return b.Requests < leastRequests })
	if len(brokers) < 2 {
		return 0, ""
	}

	slices.SortFunc(brokers, func(a, b BrokerShare) int { return cmp.Compare(b.MeanRequestMs, a.MeanRequestMs) })
	worst, next := brokers[0], brokers[1]
	if worst.MeanRequestMs < max(factor*next.MeanRequestMs, next.MeanRequestMs+leastMs) {
		return 0, ""
	}

	return worst.ID, fmt.Sprintf("broker %d took %s ms a request against at most %s ms for the others, and carried %s of the records",
		worst.ID, units.Figure(worst.MeanRequestMs), units.Figure(next.MeanRequestMs),
		units.Percent(units.Ratio(worst.Records, r.Produce.Records)))
}
