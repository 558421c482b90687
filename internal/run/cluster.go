package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// diskReserve is what a cluster on this machine must leave free.
const diskReserve = 500 * units.MB

func (r *run) ensureCluster(ctx context.Context) (err error) {
	if r.Cluster == nil {
		return nil
	}

	r.own, err = r.env.Keeper.Ensure(ctx, cluster.Order{
		Spec:       r.Cluster.Spec,
		Executable: r.env.Executable,
		Notify:     r.env.notify,
		Idle:       r.absent(),
		WarmAtMost: r.Cluster.WarmAtMost,
		Exercise:   exercise,
	})
	return err
}

// exercise runs two loads, and returns the geometric mean of their rates. A JVM throws compiled code away when it meets
// a branch that it has not seen, so the loads differ. The default one is replicated, and so runs the code for fetching too.
func exercise(ctx context.Context, addresses []string, each time.Duration) (float64, error) {
	rate := 1.0
	for _, load := range []map[string]string{{}, {"acks": "1", "replication-factor": "1", "record-size": "100"}} {
		load["bootstrap-server"] = strings.Join(addresses, ",")
		load["duration"] = each.String()

		config, err := settings.Draft{Mode: settings.Produce, Settings: load}.Resolve()
		if err == nil {
			err = config.Load()
		}
		if err != nil {
			return 0, err
		}

		measured, err := Execute(ctx, Alone(config), Env{})
		err = cmp.Or(ctx.Err(), err)
		if err != nil {
			return 0, err
		}

		sent := measured.Outcomes[0].Sent
		rate *= math.Sqrt(units.Ratio(sent.Bytes, sent.Window.Seconds()))
	}
	return rate, nil
}

func (r *run) warnIfCold() {
	var cores float64
	if !r.began.at.IsZero() {
		cores = units.Ratio((r.ended.compiling - r.began.compiling).Seconds(), r.ended.at.Sub(r.began.at).Seconds())
	}

	for _, w := range r.workloads {
		switch {
		case r.own.Cold:
			w.warn(warning.ClusterCold, "The new brokers were not warmed until they stopped getting faster, and a cold JVM is many "+
				"times slower. Raise --cluster-warmup.")
		case cores > cluster.CompilingCores:
			w.warn(warning.ClusterCold, "The brokers' JVMs spent %s cores on compiling during the run, so they were slower than they "+
				"will be. This load is new to them: use a longer --warmup.", units.Grouped(cores, 1))
		}
	}
}

// guard is the probe that halts the run if the cluster that kperf started dies, or is about to fill the disk.
type guard struct {
	cluster *cluster.Held
	halt    context.CancelCauseFunc
}

func (g guard) sample(context.Context, time.Time) {
	if !g.cluster.Alive() {
		g.halt(errors.New("the cluster's process ended during the run"))
		return
	}

	free, err := host.FreeBytes(g.cluster.Dir)
	if err == nil && free < diskReserve/2 {
		g.halt(fmt.Errorf("the run was stopped because the disk under %s is nearly full; set TMPDIR to a larger one", os.TempDir()))
	}
}

// checkSpace refuses to write what a cluster on this machine could not keep until it is read.
func (w *workload) checkSpace(bytes float64) error {
	if w.outcome.Cluster.Kind == Remote {
		return nil
	}

	need := bytes*float64(w.layout.Topics[0].Replication) + diskReserve
	free, err := host.FreeBytes(os.TempDir())
	if err == nil && need > float64(free) {
		return fmt.Errorf("this run must keep %s until it is read, and %s has %s free; ask for less, or set TMPDIR to a larger disk",
			units.Size(need), os.TempDir(), units.Size(float64(free)))
	}
	return nil
}
