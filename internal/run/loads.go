package run

import (
	"time"

	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/warning"
)

// fullSpeed returns a load that is as fast as max-throughput allows.
func (w *workload) fullSpeed(purpose verify.Purpose) produce.Load {
	ceiling := w.MaxThroughput.Records(w.Pool.MeanSize + w.Pool.HeaderBytes)

	return produce.Load{
		Schedule: pace.Schedule{From: ceiling, To: ceiling, Part: int64(w.Worker), Parts: int64(w.Workers)},
		Ceiling:  true,
		Purpose:  purpose,
	}
}

// measuredLoad returns the load that the settings ask for, and warns if max-throughput holds it back.
func (w *workload) measuredLoad() produce.Load {
	records := max(0, w.Records-w.WarmupRecords)

	load := w.fullSpeed(verify.Measured)
	load.Records = w.share(records)
	if !w.Scripted {
		load.Duration = w.Duration
	}
	if w.Throughput.PerSecond == 0 {
		return load
	}

	from, to := w.Throughput.Records(w.Pool.MeanSize), w.RampTo.Records(w.Pool.MeanSize)
	if ceiling := load.Schedule.From; ceiling > 0 {
		if max(from, to) > 1.001*ceiling { // A search rounds its rates.
			w.warn(warning.ThroughputCapped, "The throughput asked for is above max-throughput, so the run was held to %s. "+
				"Its latency is not that of the load asked for.", w.MaxThroughput)
		}
		from, to = min(from, ceiling), min(to, ceiling)
	}

	load.Ceiling = false
	load.Schedule.From, load.Schedule.To = from, to
	if from != to {
		load.Schedule.Ramp = w.rampTime(records, (from+to)/2)
	}

	w.schedule = &load.Schedule
	return load
}

// rampTime is the duration, or the time that the records take at the ramp's mean rate if that is shorter.
func (w *workload) rampTime(records int64, meanRate float64) time.Duration {
	const mostSeconds = 1e9 // More would overflow.

	byCount := time.Duration(min(float64(records)/meanRate, mostSeconds) * float64(time.Second))
	if records > 0 && (w.Duration == 0 || byCount < w.Duration) {
		return byCount
	}
	return w.Duration
}

// withWarmup returns a measured load, after its warm-up if there is one.
func (w *workload) withWarmup(measured produce.Load) []produce.Load {
	if w.Warmup == 0 && w.WarmupRecords == 0 {
		return []produce.Load{measured}
	}
	return []produce.Load{w.warmupLoad(measured), measured}
}

// warmupLoad returns the start of a measured load, held steady for the warm-up.
func (w *workload) warmupLoad(measured produce.Load) produce.Load {
	load := measured
	load.Records = w.share(w.WarmupRecords)
	load.Duration = w.Warmup
	load.Purpose = verify.Warmup
	load.Schedule.Ramp = 0
	return load
}
