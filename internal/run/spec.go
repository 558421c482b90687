package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/settings"
)

// Spec is what to run.
type Spec struct {
	Cluster   *OwnCluster // nil for a cluster that is reached by address
	Timing    Timing
	Workloads []Workload
	Events    []Event // in the order in which they happen
	Faults    []fault.Fault
}

// OwnCluster is a cluster that kperf starts.
type OwnCluster struct {
	Spec       cluster.Spec
	WarmAtMost time.Duration
}

// Timing is the plan for the run's clock. A duration of 0 means that the workloads end by their counts.
type Timing struct{ Warmup, Duration time.Duration }

// Workload is loaded settings, and how events bear on them.
type Workload struct {
	*settings.Config
	// Scripted means that its group begins with one member, and that its load goes on until an event ends it.
	Scripted bool
}

// Alone returns the run of one loaded workload.
func Alone(c *settings.Config) Spec {
	spec := Spec{
		Cluster:   ownCluster(c),
		Timing:    Timing{Warmup: c.Warmup, Duration: c.Duration},
		Workloads: []Workload{{Config: c}},
		Faults:    c.Faults,
	}

	if c.Mode == settings.Rebalance {
		spec.Workloads[0].Scripted = true
		spec.Events = growAndShrink(c.Consumers, c.Duration)
	}
	return spec
}

// Together returns the run of a loaded mix.
func Together(mix *settings.Mix) Spec {
	shared := mix.Workloads[0]
	spec := Spec{Cluster: ownCluster(shared), Timing: Timing{Duration: mix.Duration}, Faults: shared.Faults}
	for i, c := range mix.Workloads {
		spec.Workloads = append(spec.Workloads, Workload{Config: c})
		spec.Timing.Warmup = max(spec.Timing.Warmup, c.Warmup)

		if c.StartAfter > 0 {
			spec.Events = append(spec.Events, Event{At: c.StartAfter, Workload: i, Action: startLate{}})
		}
	}

	slices.SortStableFunc(spec.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	return spec
}

func ownCluster(c *settings.Config) *OwnCluster {
	if c.Remote() {
		return nil
	}
	return &OwnCluster{Spec: c.Cluster, WarmAtMost: c.ClusterWarmup}
}
