package perf

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
)

// Disturbance says how the cluster changed other than by the run's own faults, in the warm-up or after it. It is ""
// for a fair sample. Sweeps, searches, comparisons and plans draw no conclusion from any other run.
func (r *Result) Disturbance() string {
	if r.outranFollowers() {
		return ""
	}
	if i := slices.IndexFunc(r.Disruptions, Disruption.unplanned); i >= 0 {
		return cmp.Or(r.Disruptions[i].Cause, "an unplanned disruption")
	}
	if change := changeInWarmup(r.Events); change != "" {
		return change
	}

	switch {
	case r.drilled(): // Its faults account for the two warnings.
		return ""
	case r.Verdict.Limiter == ByOutage || r.Warned(warning.Outage):
		return "a broker was down or frozen"
	case r.Warned(warning.ClusterChanged):
		return "a broker, a leader or an ISR changed"
	}
	return ""
}

// Disturbance is that of [Result.Disturbance], in any workload.
func (m *MixResult) Disturbance() string {
	for _, w := range m.Workloads {
		if disturbance := w.Run.Disturbance(); disturbance != "" {
			return disturbance
		}
	}
	return ""
}

// outranFollowers reports whether the load itself explains every event: the followers could not keep up with it, and left
// the ISR. That is a finding about the load, and its verdict says so.
func (r *Result) outranFollowers() bool {
	ofMore := func(e Event) bool { return e.Kind != EventOutOfSync && e.Kind != EventInSync }
	return r.Warned(warning.FollowersBehind) && len(r.Events) > 0 && !slices.ContainsFunc(r.Events, ofMore)
}

// drilled reports whether a fault struck during the run. A workload that starts late may have missed its disruption.
func (r *Result) drilled() bool {
	timed := func(f fault.Fault) bool { return !f.Standing }
	return len(r.Disruptions) > 0 || slices.ContainsFunc(fault.Read(r.Settings[settings.Fault]), timed)
}

// changeInWarmup describes a change of the cluster before the measurement, unless a fault came first.
func changeInWarmup(events []Event) string {
	if len(events) == 0 || events[0].At >= 0 || events[0].Kind == EventFault {
		return ""
	}
	return cmp.Or(events[0].Text, string(events[0].Kind))
}
