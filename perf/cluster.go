package perf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

// ownCluster is a cluster that the runner started.
type ownCluster struct {
	*cluster.Running
	spec      cluster.Spec
	inProcess bool
	compilers kafka.Compilers
	cold      bool // it was still getting faster when the warm-up ended, or there was none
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
		own.compilers = kafka.FindCompilers(own.Dir)
		if own.cold, err = r.warm(ctx, config.ClusterWarmup); err != nil {
			r.Close()
			return nil, fmt.Errorf("warming the new brokers: %w", err)
		}
	}
	return own, nil
}

// guardCluster ends the run if the cluster that kperf started dies, or is about to fill the disk.
func (s *session) guardCluster(ctx context.Context, stop context.CancelCauseFunc) {
	for wait.For(ctx, 200*time.Millisecond) {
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
