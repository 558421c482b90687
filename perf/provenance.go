package perf

import (
	"github.com/kperf/kperf/internal/cluster/release"
	"github.com/kperf/kperf/internal/provenance"
)

// Provenance is where a result came from: its Labels and its Environment. Every kind of result embeds it. The parts of
// a result, such as the runs of a mix or a sweep, leave it to the whole.
type Provenance = provenance.Provenance

// Labels are a user's own notes on a result, such as "commit": "4f2a9c1". They are not settings, and change nothing in a run.
type Labels = provenance.Labels

// Environment holds the versions Kperf and Kafka, and the name of the Host that kperf ran on.
type Environment = provenance.Environment

// provenance takes Kafka's version from the pings that the run sent in any case, or from the jars that kperf started.
func (d describer) provenance() Provenance {
	if !d.Config.Remote() && ClusterKind(d.Cluster.Kind) == Kafka {
		if exact := release.InHome(d.Config.Cluster.KafkaHome); exact != "" {
			return provenance.Here(exact)
		}
	}

	versions := []string{release.Of(d.Cluster.ID, nil)}
	for _, broker := range d.Watched.Brokers {
		versions = append(versions, release.Of(d.Cluster.ID, broker.Versions))
	}
	return provenance.Here(versions...)
}
