package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/pace"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// ownCluster is a cluster that the runner started.
type ownCluster struct {
	*cluster.Running
	spec      cluster.Spec
	inProcess bool
	cold      bool // its rate was still rising when the warm-up ended, or there was none
}

func (r *Runner) ensureCluster(ctx context.Context, config *settings.Config) (*ownCluster, error) {
	if r.cluster != nil && reflect.DeepEqual(r.cluster.spec, config.Cluster) {
		select {
		case <-r.cluster.Exited:
		default:
			return r.cluster, nil
		}
	}
	r.Close()
	own := &ownCluster{spec: config.Cluster, inProcess: r.Executable == ""}
	var err error
	if brokers := units.Plural(config.Cluster.Brokers, "broker"); config.Cluster.Kind == cluster.Kafka {
		r.notify("Starting Apache Kafka with %s.", brokers)
	} else {
		r.notify("No broker address given: starting the embedded cluster with %s.", brokers)
	}
	if own.inProcess {
		own.Running, err = cluster.Start(ctx, config.Cluster)
	} else {
		own.Running, err = cluster.StartChild(ctx, r.Executable, config.Cluster)
	}
	if err != nil {
		return nil, err
	}
	r.cluster = own
	if config.Cluster.Kind == cluster.Kafka {
		if own.cold, err = r.warm(ctx, config); err != nil {
			r.Close()
			return nil, fmt.Errorf("warming the new brokers: %w", err)
		}
	}
	return own, nil
}

// warm loads new JVMs until their rate stops rising: a cold broker can be twenty times slower than a warm one.
func (r *Runner) warm(ctx context.Context, config *settings.Config) (stillRising bool, err error) {
	// The JIT compiler improves the rate in steps, with pauses of ten seconds and more between them.
	const window, rise, flatWindows = 4 * time.Second, 1.05, 7
	if config.ClusterWarmup == 0 {
		return true, nil
	}
	r.notify("Warming the new JVMs until their rate stops rising, for at most %v (--cluster-warmup).", config.ClusterWarmup)
	// The default load is replicated, so it runs the brokers' code for fetching too.
	load := Settings{"bootstrap-server": strings.Join(r.cluster.Addresses, ","), "duration": min(window, config.ClusterWarmup).String()}
	best, flat := 0.0, 0
	for began := time.Now(); flat < flatWindows && time.Since(began) < config.ClusterWarmup; {
		result, err := new(Runner).Run(ctx, Workload{Mode: ModeProduce, Settings: load})
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return true, err
		}
		if flat++; result.Produce.BytesPerSec > rise*best {
			flat = 0
		}
		best = max(best, result.Produce.BytesPerSec)
	}
	return flat < flatWindows, nil
}

// guardCluster ends the run if the cluster that kperf started dies, or is about to fill the disk.
func (s *session) guardCluster(ctx context.Context, stop context.CancelCauseFunc) {
	for pace.Sleep(ctx, 200*time.Millisecond) {
		select {
		case <-s.own.Exited:
			stop(errors.New("the cluster's process ended during the run"))
		default:
			if free, err := host.FreeBytes(s.own.Dir); err == nil && free < diskReserve/2 {
				stop(fmt.Errorf("the run was stopped because the disk under %s is nearly full; set TMPDIR to a larger one", os.TempDir()))
			}
		}
	}
}

// checkSpace refuses to write what a cluster on this machine could not keep until it is read.
func (s *session) checkSpace(bytes float64) error {
	if s.result.Cluster.Kind == Remote {
		return nil
	}
	need := bytes*float64(s.layout.Topics[0].Replication) + diskReserve
	if free, err := host.FreeBytes(os.TempDir()); err == nil && need > float64(free) {
		return fmt.Errorf("this run must keep %s until it is read, and %s has %s free; ask for less, or set TMPDIR to a larger disk",
			units.Size(need), os.TempDir(), units.Size(float64(free)))
	}
	return nil
}
