package perf

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// compilingCores is the CPU of the JIT compilers above which brokers count as cold. Warm ones use under 0.1 cores.
const compilingCores = 0.25

// warm loads new JVMs until their rate stops rising and their compilers rest: a cold broker can be twenty times slower
// than a warm one. The rate alone would not do, because on few cores it can stand still for a minute.
func (r *Runner) warm(ctx context.Context, atMost time.Duration) (cold bool, err error) {
	const rise, flatRounds = 1.05, 6
	if atMost == 0 {
		return true, nil
	}
	r.notify("Warming the new JVMs until they stop getting faster, for at most %v (--cluster-warmup).", atMost)
	compilers, best, flat, compiling := r.cluster.compilers, 0.0, 0, true
	for began := time.Now(); flat < flatRounds || compiling; {
		if time.Since(began) >= atMost {
			return true, nil
		}
		from, used := time.Now(), compilers.CPU()
		rate, err := r.warmOnce(ctx, min(2*time.Second, atMost))
		if err != nil {
			return true, err
		}
		if flat++; rate > rise*best {
			flat = 0
		}
		best, compiling = max(best, rate), (compilers.CPU()-used).Seconds() > compilingCores/2*time.Since(from).Seconds()
	}
	return false, nil
}

// warmOnce runs two loads, and returns the geometric mean of their rates. A JVM throws compiled code away when it meets
// a branch that it has not seen, so the loads differ. The default one is replicated, and so runs the code for fetching too.
func (r *Runner) warmOnce(ctx context.Context, each time.Duration) (rate float64, err error) {
	rate = 1
	for _, load := range []Settings{{}, {"acks": "1", "replication-factor": "1", "record-size": "100"}} {
		load["bootstrap-server"], load["duration"] = strings.Join(r.cluster.Addresses, ","), each.String()
		result, err := new(Runner).Run(ctx, Workload{Mode: ModeProduce, Settings: load})
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return 0, err
		}
		rate *= math.Sqrt(result.Produce.BytesPerSec)
	}
	return rate, nil
}

// warnIfCold is for after the monitor has stopped.
func (s *session) warnIfCold() {
	switch cores := s.monitor.compiling(); {
	case s.own.cold:
		s.result.warn(warning.ClusterCold, "The new brokers were not warmed until they stopped getting faster, and a cold JVM is many "+
			"times slower. Raise --cluster-warmup.")
	case cores > compilingCores:
		s.result.warn(warning.ClusterCold, "The brokers' JVMs spent %s cores on compiling during the run, so they were slower than they "+
			"will be. This load is new to them: use a longer --warmup.", units.Grouped(cores, 1))
	}
}
