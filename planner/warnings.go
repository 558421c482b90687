package planner

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const manyPartitions = 30_000

// advisor collects the warnings of one plan.
type advisor struct {
	*model
	question *question
	plan     *Plan
	demoted  []string
	warnings []Warning
}

func (q *question) warnings(m *model, p *Plan, demoted []string) []Warning {
	a := &advisor{model: m, question: q, plan: p, demoted: demoted}
	a.warnOfFailure()
	a.warnOfMeasurement()
	a.warnOfTopics()
	a.warnOfSizeCaps()
	a.warnOfIdleInputs()
	a.warnOfPartitions()
	a.warnOfWholeReplicas()
	a.warnOfStorage()
	a.warnOfMachine()
	return a.warnings
}

func (a *advisor) add(code WarningCode, format string, args ...any) {
	a.warnings = append(a.warnings, Warning{code, fmt.Sprintf(format, args...)})
}

// named returns the first few of the topics for which something holds, or "".
func (a *advisor) named(holds func(index int, t *topic) bool) string {
	var names []string
	for i := range a.topics {
		if holds(i, &a.topics[i]) {
			names = append(names, a.topics[i].name)
		}
	}
	return units.Some(names, 3)
}

func (a *advisor) warnOfFailure() {
	left := func(t *topic) int {
		switch a.Survive {
		case planinput.SurviveBroker:
			return t.Replication - 1
		case planinput.SurviveZone:
			return t.Replication - (t.Replication+a.Zones-1)/a.Zones
		default:
			return t.Replication
		}
	}
	if names := a.named(func(_ int, t *topic) bool { return left(t) < t.MinInSync }); names != "" {
		a.add(warning.MinInSyncReplicas,
			"Losing a %s leaves %s with fewer replicas than min.insync.replicas, so acks=all writes would stop. "+
				"More brokers cannot fix that: raise the replication or the zones, or lower min.insync.replicas.", a.Survive, names)
	}

	refill := a.plan.RefillSeconds
	if a.replication() > 1 && !a.broker.isManaged() && (refill == 0 || refill > units.Day.Seconds()) {
		took := "never catch up, as it has no throughput to spare"
		if refill > 0 {
			took = "take " + units.Seconds(refill) + " to refill"
		}
		a.add(warning.SlowRefill, "A replaced broker would %s, and its partitions are a replica short until then. Use more, "+
			"smaller brokers, or tiered storage.", took)
	}
}

func (a *advisor) warnOfTopics() {
	loads := a.question.loads()

	if names := a.named(func(i int, _ *topic) bool { return loads[i].compresses() && !loads[i].known("compression-ratio") }); names != "" {
		a.add(warning.UnknownCompression, "Nothing says how well %s compresses, so the plan counts on no saving and may be far "+
			"too large. Give compression-ratio, which `kperf inspect` measures.", names)
	}

	untiered := func(i int, t *topic) bool {
		asked := loads[i].known("local-retention") && loads[i].used["local-retention"].Value != planinput.None
		return asked && t.LocalRetention == 0
	}
	if names := a.named(untiered); names != "" && !a.broker.isManaged() {
		shortest := "its local-retention"
		if least := a.broker.terms.LeastTiered; least > 0 {
			shortest += ", or than the provider's " + units.DurationText(least)
		}
		a.add(warning.NotTiered, "The plan keeps %s wholly on the brokers: a topic cannot be tiered if it is compacted, "+
			"or its retention is shorter than %s.", names, shortest)
	}

	if i := slices.IndexFunc(a.topics, func(t topic) bool { return t.growsForEver() }); i >= 0 {
		a.add(warning.UnlimitedRetention, "Nothing is ever deleted from %s, so it has no steady size. The plan prices what it "+
			"holds after %s at today's rate (--horizon).",
			a.named(func(_ int, t *topic) bool { return t.growsForEver() }), units.Seconds(a.topics[i].Horizon.Seconds()))
	}
}

func (a *advisor) warnOfSizeCaps() {
	cut := func(t topic) bool { return !t.compacted() && t.retained() < t.keptByAge() }

	if i := slices.IndexFunc(a.topics, cut); i >= 0 {
		first := &a.topics[i]
		a.add(warning.RetentionCapped, "retention-bytes deletes the records of %s before their retention ends, and the plan "+
			"prices only what is left: %s keeps %s. Where the plan adds partitions to spread the load, they share those bytes.",
			a.named(func(_ int, t *topic) bool { return cut(*t) }), first.name, units.Seconds(first.retained()/first.writtenIn(1)))
	}
}

// warnOfIdleInputs passes over shared inputs, which may be meant for another workload.
func (a *advisor) warnOfIdleInputs() {
	loads := a.question.loads()

	for _, input := range []struct {
		name, needs string
		counts      func(*topic) bool
	}{
		{"already-stored", "unlimited retention", func(t *topic) bool { return t.Unlimited }},
		{"horizon", "unlimited retention", func(t *topic) bool { return t.Unlimited }},
		{"keys", "a cleanup-policy that compacts", (*topic).compacted},
		{"dirty-ratio", "a cleanup-policy that compacts", (*topic).compacted},
	} {
		idle := func(i int, t *topic) bool { return loads[i].own[input.name] != "" && !input.counts(t) }
		if names := a.named(idle); names != "" {
			a.add(warning.SettingIgnored, "%s counts only with %s, so the plan leaves it out of %s.", input.name, input.needs, names)
		}
	}
}

func (a *advisor) warnOfPartitions() {
	p := a.plan
	each := func(i int) int {
		if a.isMix {
			return p.Workloads[i].Partitions
		}
		return p.Partitions / a.topics[i].Topics
	}

	if names := a.named(func(i int, t *topic) bool { return t.Partitions > 0 && each(i) > t.Partitions }); names != "" {
		a.add(warning.PartitionsAdded, "The plan adds partitions to %s, which moves keys. If one partition carries more than "+
			"the plan counts on, give producer-mbps and consumer-mbps.", names)
	}

	if p.Partitions > manyPartitions {
		a.add(warning.ManyPartitions,
			"%s partitions slow elections, rebalances and batching. Measure one partition's rate, or split the load among clusters.",
			units.Whole(p.Partitions))
	}

	if !p.Fits || a.NoMargins {
		return
	}

	advice := "Add partitions."
	if slices.ContainsFunc(a.topics, func(t topic) bool { return t.batchesFollowPartitions() }) {
		advice = "Add partitions, but with keys each one makes the batches smaller: raise linger too, or take larger brokers."
	}

	if len(a.topics) == 1 && (p.Partitions < p.Brokers && p.Binding != ReplicationFactor || !a.spreads(p.Partitions, p.Brokers)) {
		a.add(warning.UnevenLeaders, "Partitions are whole, so a broker leads up to %s of %d and may pass its margin. %s",
			units.Short(max(1, p.LeadersInFailure)), p.Partitions, advice)
	}

	coarse := func(i int, t *topic) bool { return 3*a.only(i).brokersFilled() > float64(each(i)*t.Topics) }
	if names := a.named(coarse); names != "" && len(a.topics) > 1 {
		a.add(warning.UnevenLeaders, "One partition of %s is over a third of a broker's load, so brokers may differ by more "+
			"than the skew allows. %s", names, advice)
	}
}

// warnOfWholeReplicas tells when a few partitions leave one broker with clearly more than the skew allows for.
func (a *advisor) warnOfWholeReplicas() {
	const clearly = 1.1

	p, t := a.plan, &a.topics[0]
	if len(a.topics) > 1 || !p.Fits || p.DiskBytesPerBroker == 0 {
		return
	}

	held := math.Ceil(p.ReplicasPerBroker - epsilon)
	fill := held / float64(p.Partitions) * t.storedOnce() / p.DiskBytesPerBroker
	if fill > min(1+epsilon, clearly*a.DiskFill) {
		a.add(warning.UnevenLeaders, "Partitions are whole, so a broker holds %s of the %d, and they fill %s of its disk. "+
			"Give a multiple of %d partitions.", units.Short(held), p.Partitions, units.Percent(fill), p.Brokers)
	}
}

func (a *advisor) warnOfStorage() {
	p := a.plan
	open := a.Skew * p.ReplicasPerBroker * a.topics[0].SegmentSize
	if p.Fits && a.DiskFill < 1 && !a.broker.isManaged() && open > p.DiskBytesPerBroker*(1-a.DiskFill) {
		a.add(warning.OpenSegments, "Retention frees whole segments, and %s for each of a broker's %s replicas would overflow "+
			"the disk to buy. Lower segment.bytes, or buy more.", units.Size(a.topics[0].SegmentSize),
			units.Grouped(p.ReplicasPerBroker, 0))
	}
	if p.Binding != Storage {
		return
	}

	if saving := a.storageSaving(); saving != "" {
		a.add(warning.StorageDecides, "Storage decides. %s", saving)
	}
	if names := a.named(func(_ int, t *topic) bool { return !t.averageKnown && !t.compacted() }); names != "" {
		a.add(warning.PeakAllDay, "Storage assumes that the peak of %s lasts all day. If it does not, give average-mbps.", names)
	}
}

// storageSaving says how few brokers the other resources need, and what retention they could keep.
func (a *advisor) storageSaving() string {
	const local = 6 * time.Hour
	needed := a.plan.BrokersNeeded

	unbounded := *a.model
	unbounded.broker.disk.Bytes = 0
	fewest, _ := unbounded.settled().size()
	if fewest >= needed {
		return ""
	}

	// The margin keeps rounding below the limit.
	share := 0.995 / a.strain(a.resourceNamed(Storage, fewest), fewest)
	saving := fmt.Sprintf("Keeping %s of those bytes on the brokers would need %d of them, not %d.", units.Percent(share), fewest, needed)
	if t := &a.topics[0]; !a.isMix && !t.compacted() && !t.Unlimited && t.RetentionBytes == 0 {
		kept := cmp.Or(t.LocalRetention, t.Retention).Seconds()
		saving = fmt.Sprintf("Keeping %s on the brokers in place of %s would need %d of them, not %d.",
			units.Seconds(share*kept), units.Seconds(kept), fewest, needed)
	}

	tiered := a.with(func(t *topic) {
		if t.LocalRetention == 0 && !t.compacted() && (t.Unlimited || t.Retention > local) {
			t.LocalRetention = local
			*t = a.broker.adapt(*t)
		}
	})
	if brokers, _ := tiered.settled().size(); brokers < needed {
		saving += fmt.Sprintf(" Tiered storage (--local-retention 6h) keeps the whole retention with %d.", brokers)
	}
	return saving
}
