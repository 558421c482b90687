package sweep

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// step is one run of a search.
type step struct {
	whole *perf.Result
	mix   *perf.MixResult // nil for one workload

	level float64
	took  time.Duration
}

// broken returns the workloads that failed the step, the one that fared worst first. A lone workload has no name.
func (s step) broken() []perf.WorkloadResult {
	parts := []perf.WorkloadResult{{Run: s.whole}}
	worst := ""
	if s.mix != nil {
		parts = slices.Clone(s.mix.Workloads)
		worst = s.mix.Verdict.Workload
	}

	parts = slices.DeleteFunc(parts, func(w perf.WorkloadResult) bool { return failureOf(w.Run) == "" })
	if i := slices.IndexFunc(parts, func(w perf.WorkloadResult) bool { return w.Name == worst }); i > 0 {
		parts[0], parts[i] = parts[i], parts[0]
	}
	return parts
}

// reached returns the share of its rate that the slowest workload got, or 1 if none missed its rate.
func (s step) reached() float64 {
	share := 1.0
	for _, w := range s.broken() {
		if flow := w.Run.Flow(); w.Run.Warned(warning.RateMissed) {
			share = min(share, flow.RecordsPerSec/flow.TargetPerSec)
		}
	}
	return share
}

func throttled(run *perf.Result) bool {
	return run.Flow().ThrottleSeconds > 0 || run.Consume != nil && run.Consume.ThrottleSeconds > 0
}

// failureOf judges a run on its errors, the rate it achieved, whatever grew in it, and the expectations. It is "" for a pass.
func failureOf(run *perf.Result) string {
	switch {
	case run.Interrupted:
		return "interrupted"
	case run.Failure != "" && run.Produce != nil && len(run.Produce.Errors) > 0:
		return "records failed (" + run.Produce.Errors[0].Kind + ")"
	case run.Failure != "":
		return run.Failure
	case unfairStep(run):
		return "the cluster changed (" + run.Disturbance() + ")"
	case run.Disturbance() != "":
		return "replicas left the ISR"
	case throttled(run):
		return "a quota throttled it"
	case run.Warned(warning.RateMissed):
		return "the rate was not reached"
	case run.Warned(warning.LatencyGrowing):
		return "latency kept growing"
	case run.Warned(warning.FollowersBehind):
		return "the followers fell behind"
	case run.Warned(warning.ConsumersBehind):
		return "the consumers fell behind"
	}

	for _, e := range run.Expectations {
		if !e.Met {
			return fmt.Sprintf("missed %s with %s", e.Expression, e.Observed)
		}
	}
	return ""
}

// blame says whose limit a failed run found. One that kept its rate and missed an expectation, which a lower rate met,
// found the cluster's, unless the generator had no CPU left.
func blame(run *perf.Result) perf.Verdict {
	const busyGenerator = 0.8
	keptRate := slices.Contains([]perf.Limiter{"", perf.ByThrottle, perf.ByArrivals}, run.Verdict.Limiter)

	switch {
	case unfairStep(run) && run.Verdict.Limiter != perf.ByOutage:
		return perf.Verdict{Limiter: perf.ByOutage}
	case throttled(run) && run.Verdict.Limiter != perf.ByQuota:
		return perf.Verdict{Limiter: perf.ByQuota}
	case !keptRate:
		return run.Verdict
	case run.Disturbance() != "":
		return perf.Verdict{Limiter: perf.ByCluster, Resource: perf.ResourceReplication}
	case run.Generator.Busy > busyGenerator || run.Generator.Starved:
		return perf.Verdict{Limiter: perf.ByGenerator}
	}
	return perf.Verdict{Limiter: perf.ByCluster}
}

// unfair reports whether the step says nothing of its rate.
func (s step) unfair() bool {
	return slices.ContainsFunc(s.broken(), func(w perf.WorkloadResult) bool { return unfairStep(w.Run) })
}

// unfairStep excepts a run in which replicas left the ISR and nothing else happened, because too high a load does that.
func unfairStep(run *perf.Result) bool {
	saw := func(kinds ...perf.EventKind) bool {
		return slices.ContainsFunc(run.Events, func(e perf.Event) bool { return slices.Contains(kinds, e.Kind) })
	}

	outage := run.Verdict.Limiter == perf.ByOutage || run.Warned(warning.Outage)
	onlyISR := saw(perf.EventOutOfSync) && !outage && !saw(perf.EventBrokerDown, perf.EventBrokerUp, perf.EventLeadersMoved)
	return run.Disturbance() != "" && !onlyISR
}

// carried estimates from an unthrottled run the records a second that could go on. The producers' own rate is too high
// if they took the followers' or the consumers' share of the cluster.
func carried(run *perf.Result) float64 {
	flow := run.Flow()
	rate := flow.RecordsPerSec
	if replicated := units.Ratio(run.ReplicatedBytesPerSec(), flow.BytesPerSec); replicated > 0 {
		rate *= math.Sqrt(replicated)
	}

	// The consumers' time runs until they have read it all.
	if c := run.Consume; c != nil && run.Warned(warning.ConsumersBehind) && c.Records > 0 {
		rate = min(rate, c.RecordsPerSec/float64(max(1, settings.Saved(run.Settings).Groups)))
	}
	return rate
}
