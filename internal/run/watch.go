package run

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/vitals"
	"github.com/kperf/kperf/internal/run/disruption"
)

// watchTimeout bounds each question that is asked beside the load. An unanswered one is missing evidence, and no error.
const watchTimeout = 5 * time.Second

// Watched is what the brokers showed beside a workload's load.
type Watched struct {
	Placement []vitals.Replicas // by slot, as it was before the load
	Brokers   []WatchedBroker   // those in Placement, in order of id
	Followers *Followers        // nil unless the workload writes to a replicated topic whose replicas kept their roles
	// Throttled is the longest that one broker's quota held back producers that get no answers to say so.
	Throttled time.Duration
}

// startWatching measures the idle brokers, and plugs in the probes that follow them under load.
func (r *run) startWatching(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()

	r.forAll(func(w *workload) {
		w.placement, _ = vitals.Placement(ctx, w.admin, w.layout) // Without one, nothing is watched.
	})
	r.startPinging(ctx)
	r.startWatchingCluster(ctx)
	r.startWatchingFollowers(ctx)
	r.startWatchingQuotas()
}

// brokersIn returns the ids of all brokers that hold a replica, in order.
func brokersIn(placement []vitals.Replicas) []int32 {
	ids := map[int32]bool{}
	for _, replicas := range placement {
		for _, id := range replicas {
			ids[id] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// watched is for after the clock has stopped.
func (w *workload) watched() Watched {
	from, to := w.recorder.window()
	watched := Watched{Placement: w.placement}
	for _, id := range brokersIn(w.placement) {
		watched.Brokers = append(watched.Brokers, w.run.pingers[id].describe(from.at, to.at))
	}

	// A follower's lag is taken against the leader that it had before the load, so it means nothing once that has changed.
	displaced := slices.ContainsFunc(w.outcome.Events, func(e Happened) bool {
		return e.Kind == disruption.BrokerDown || e.Kind == disruption.LeadersMoved
	})
	if w.copier != nil && w.outcome.Sent != nil && !displaced {
		watched.Followers = w.copier.describe(from.at, w.outcome.Sent.Window)
	}
	if w.quota != nil {
		watched.Throttled = w.quota.throttled()
	}
	return watched
}
