package run

import (
	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// Beside one to each leader of its partitions, a client has connections to its seed, for metadata and to a coordinator.
const (
	producerConnections = 3
	consumerConnections = 4
)

// checkConnections refuses a run whose clients would need more connections than the process may have open. They would
// otherwise retry in silence, and blame the cluster.
func (r *run) checkConnections() error {
	limit, limited := host.OpenFileLimit()

	all := 0
	largest := r.workloads[0]
	for _, w := range r.workloads {
		all += w.connections()
		if w.connections() > largest.connections() {
			largest = w
		}
	}
	if !limited || all <= limit {
		return nil
	}

	setting := "producers"
	switch {
	case largest.PerTopic:
		setting = settings.PerTopic
	case largest.members() > largest.AllProducers():
		setting = "consumers"
	}
	return problem.New(largest.Where(setting), "the clients need about %s connections, and this process may open only %s files; "+
		"raise the hard limit (ulimit -Hn), or use fewer topics, producers or consumers", units.Whole(all), units.Whole(limit))
}

// connections estimates how many the workload's clients open.
func (w *workload) connections() int {
	partitions := w.Partitions
	if !w.PerTopic {
		partitions *= w.Topics
	}
	leaders := min(w.outcome.Cluster.Brokers, partitions)

	count := w.members() * (consumerConnections + leaders)
	if w.Mode.Writes() {
		count += w.AllProducers() * (producerConnections + leaders)
	}
	return count
}

// members counts the consumers of all groups.
func (w *workload) members() int {
	if !w.Mode.Reads() {
		return 0
	}
	return w.AllGroups() * w.Consumers
}
