package perf

import (
	"cmp"
	"fmt"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// evidence is what a run's figures say of each thing that can limit it. A text is empty where they say nothing.
type evidence struct {
	config *settings.Config

	// A paced run is on target if it got its rate, and no queue grew meanwhile.
	missedRate, onTarget bool
	heldByTransaction    bool

	latencyGrew, followersBehind, consumersBehind, caughtUp, quota string
	outage, slowBroker                                             Verdict
}

// judge says what limited the run, and adds the warnings that follow from its figures alone.
func (r *Result) judge() {
	defer r.warnOfChanges() // It goes by the other warnings, and is due even if no record got through.
	if r.Flow().Records == 0 {
		return
	}

	e := r.weigh(settings.Saved(r.Settings))
	r.Verdict = r.verdictFrom(e)

	r.warnOfPace(e)
	r.warnOfBrokers(e)
	if r.Verdict.Limiter == ByGenerator {
		r.warnOfGenerator()
	}

	r.judgeLength(e.config)
	r.judgeOrder()
}

func (r *Result) weigh(config *settings.Config) evidence {
	e := evidence{
		config:          config,
		followersBehind: r.followersBehind(),
		caughtUp:        r.caughtUp(),
		quota:           r.throttled(),
		outage:          r.outage(),
		slowBroker:      r.slowBroker(),
	}

	missed := r.missedRate(config)
	if r.Produce != nil && !missed {
		e.latencyGrew = r.latencyGrew(config, func(p Point) float64 { return p.P99 })
	}
	e.onTarget = r.Flow().TargetPerSec > 0 && !missed && e.latencyGrew == ""

	// Consumers cannot read faster than records arrive, whatever rate they ask for.
	e.missedRate = missed && e.caughtUp == ""

	// Nor can they read past another producer's open transaction.
	behind := r.consumersBehind(e)
	e.heldByTransaction = r.Warned(warning.OpenTransaction) && (behind != "" || !e.onTarget || r.Failure != "")
	if !e.heldByTransaction {
		e.consumersBehind = behind
	}
	return e
}

func (r *Result) warnOfPace(e evidence) {
	if flow := r.Flow(); e.missedRate {
		advice := "Latency from schedule then only measures the shortfall. Ask for less, or for --throughput max."
		if e.outage.Limiter != "" {
			advice = "The outage may be why."
		}
		r.warn(warning.RateMissed, "The rate was not reached: %s of %s records/s. %s",
			units.Figure(flow.RecordsPerSec), units.Short(flow.TargetPerSec), advice)
	}
	if e.latencyGrew != "" {
		r.warn(warning.LatencyGrowing, "The producers' queue kept growing, so this rate could not go on: %s. Ask for less.", e.latencyGrew)
	}
	if e.consumersBehind != "" {
		remedy := "Lower the rate."
		if r.Verdict.Limiter == ByConsumers {
			remedy = "Add consumers and partitions, or lower the rate."
			if e.config.Shares() {
				remedy = "Add consumers, or lower the rate."
			}
		}
		r.warn(warning.ConsumersBehind, "The consumers did not keep up: %s. %s", e.consumersBehind, remedy)
	}
}

func (r *Result) warnOfBrokers(e evidence) {
	if e.outage.Limiter != "" && !r.onlyDrilled() {
		r.warn(warning.Outage, "The run met an outage: %s. Its figures mix that time with the rest.", e.outage.Evidence)
	}
	if e.quota != "" {
		r.warn(warning.QuotaThrottled, "A quota is at work: %s. %s", e.quota, quotaRemedy)
	}
	if e.slowBroker.Limiter != "" && !r.onlyDrilled() {
		r.warn(warning.SlowBroker, "One broker is slow: %s. Check its disk, network and share of leaders.", e.slowBroker.Evidence)
	}

	if e.followersBehind != "" {
		r.warn(warning.FollowersBehind, "The followers fell behind, so this rate could not go on: %s. They would leave the ISR, "+
			"and a leader's failure would lose what they lack. `kperf limit` finds the rate that they keep up with.", e.followersBehind)
	}
	if r.Replication != nil && r.Replication.Reason != "" {
		r.warn(warning.ReplicationUnchecked, "Replication was not checked: %s. The followers may have fallen behind, "+
			"above all at --acks 0 or 1.", r.Replication.Reason)
	}
}

const quotaRemedy = "Raise the quota, or use a client.id or user that has none."

// verdictFrom takes the first limiter that has evidence. What would explain the signs of another comes before it.
func (r *Result) verdictFrom(e evidence) Verdict {
	keptUp := e.onTarget && e.consumersBehind == "" && e.followersBehind == ""
	processing := r.processingBound(e)
	mostlyQuota := e.quota != "" && !keptUp && !r.downForLonger()

	switch {
	case e.outage.Limiter != "" && !mostlyQuota && (!keptUp || !r.onlyDrilled()):
		return e.outage

	case e.quota != "" && !keptUp:
		return Verdict{Limiter: ByQuota, Evidence: e.quota, Next: quotaRemedy}

	case e.heldByTransaction:
		return Verdict{
			Limiter:  ByArrivals,
			Evidence: "another producer's open transaction kept the records from the read_committed consumers",
			Next:     "Let that transaction end, or use a topic of kperf's own.",
		}

	case e.caughtUp != "" && !e.onTarget:
		return Verdict{Limiter: ByArrivals, Evidence: e.caughtUp, Next: "To see how fast they can read, give them a backlog of records."}

	case keptUp:
		asked := units.Short(r.Flow().TargetPerSec)
		return Verdict{
			Limiter:  ByThrottle,
			Evidence: fmt.Sprintf("it asked for %s records/s and got them, so the cluster may carry more", asked),
		}

	case e.followersBehind != "":
		return r.blameReplication(e)

	case processing != "":
		return Verdict{Limiter: ByConsumers, Evidence: processing, Next: e.consumersRemedy()}

	case e.config.OneAtATime:
		return Verdict{Limiter: ByThrottle, Evidence: "one record was under way at a time, so the rate only mirrors the latency"}

	case e.consumersBehind != "":
		return r.blameReading(e)
	}
	return cmp.Or(e.slowBroker, r.diagnose(r.headline(e.config)))
}

func (r *Result) blameReplication(e evidence) Verdict {
	if r.Replication.Straggler != nil {
		return e.slowBroker
	}

	verdict := Verdict{
		Limiter:  ByCluster,
		Resource: ResourceReplication,
		Evidence: "the followers fell behind: " + e.followersBehind,
		Next:     "Raise num.replica.fetchers if the brokers' links and disks have room. Otherwise it needs more or larger brokers.",
	}
	if exhausted, found := r.exhausted(); found {
		verdict.Broker = exhausted.Broker
		verdict.Evidence += "; " + exhausted.Evidence
	}
	return verdict
}

func (e evidence) consumersRemedy() string {
	if e.config.Shares() {
		return "Add --consumers. A share group can use more of them than it has partitions."
	}
	return "Add --consumers, and --partitions for them to share."
}

// blameReading asks why consumers fell behind. It is their own doing unless their fetches show another cause.
func (r *Result) blameReading(e evidence) Verdict {
	verdict := r.diagnose(r.reading(e.config))
	if verdict.Limiter == ByUnknown {
		return Verdict{Limiter: ByConsumers, Evidence: e.consumersBehind, Next: e.consumersRemedy()}
	}

	verdict.Evidence = "the consumers fell behind: " + verdict.Evidence
	return verdict
}
