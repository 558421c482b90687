// Package calibration joins measuring and planning: it turns saved results into the planner's inputs,
// and a plan into the scenario that tests it.
package calibration

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

// ErrMix refuses the result of several workloads that write. Their sum has no one record size, replication factor or
// acks, which the plan would need to convert it.
var ErrMix = errors.New("several workloads ran together in it, so it does not say what a broker carries of one kind of load; " +
	"measure that with `kperf sweep calibrate`")

// Evidence gathers results.
type Evidence struct {
	samples  []sample
	measured planner.Measurement
	stored   float64 // MB/s that an inspection saw arrive, after compression
	arriving arrivals
	leftOut  []string // for each run that says nothing of a healthy cluster, why
}

// AddRun takes a run that neither failed nor missed an expectation.
func (e *Evidence) AddRun(run *perf.Result) { e.add(sampleOf(run)) }

// AddMix takes a mix in which at most one workload writes. Each workload then counts as a lower bound of its own.
func (e *Evidence) AddMix(mix *perf.MixResult) error {
	var writers int
	for _, workload := range mix.Workloads {
		if workload.Run.Produce != nil {
			writers++
		}
	}
	if writers > 1 {
		return ErrMix
	}
	if !e.admits(mix.Total()) || mix.Failure != "" || !mix.Met() {
		return nil
	}

	for _, workload := range mix.Workloads {
		s := sampleOf(workload.Run)
		s.shared = len(mix.Workloads) > 1
		e.add(s)
	}
	return nil
}

// AddLimit takes the answer of a search.
func (e *Evidence) AddLimit(limit *sweep.Limit) error {
	if len(limit.Mixes) > 0 {
		return ErrMix
	}

	if answer := limit.Answer(); answer != nil {
		e.add(sample{Result: answer, mbps: limit.BytesPerSec / units.MB, limiter: limit.Limiter, resource: limit.Resource})
	}
	return nil
}

// AddSweep takes every cell whose runs all succeeded.
func (e *Evidence) AddSweep(result *sweep.Result) error {
	for _, experiment := range result.Experiments {
		drifted := slices.ContainsFunc(experiment.Warnings, func(w perf.Warning) bool { return w.Code == warning.Drifting })

		for _, cell := range experiment.Cells {
			for _, mix := range cell.Mixes {
				if err := e.AddMix(mix); err != nil {
					return err
				}
			}
			if len(experiment.Workloads) > 0 || !e.admits(cell.Runs...) {
				continue
			}
			if cell.Summary == nil || cell.Summary.Met < len(cell.Runs) || len(cell.Runs) == 0 {
				continue
			}

			s := sampleOfCell(&cell)
			s.origin = experiment.Label(&cell)
			s.sweepDrifted = drifted
			e.add(s)
		}
	}
	return nil
}

// sampleOfCell describes a cell by the run whose sustained rate is the median.
func sampleOfCell(cell *sweep.Cell) sample {
	runs := slices.SortedFunc(slices.Values(cell.Runs), func(a, b *perf.Result) int {
		return cmp.Compare(a.ReplicatedBytesPerSec(), b.ReplicatedBytesPerSec())
	})

	s := sampleOf(runs[(len(runs)-1)/2])
	s.limiter = cell.Summary.Limiter
	if !s.Warned(warning.FollowersBehind) {
		s.mbps = cell.Summary.BytesPerSec.Median / units.MB
	}
	if len(cell.Limits) > 0 {
		s.limiter, s.resource = cell.Limits[0].Limiter, cell.Limits[0].Resource
	}
	return s
}

// admits reports whether the cluster was whole and calm in all the runs, and notes why if it was not. The plan takes
// the failure off a healthy cluster's figures by itself.
func (e *Evidence) admits(runs ...*perf.Result) bool {
	planned := func(d perf.Disruption) bool { return d.Planned }

	before := len(e.leftOut)
	for _, run := range runs {
		if disturbance := run.Disturbance(); disturbance != "" {
			e.leftOut = append(e.leftOut, "the cluster changed ("+disturbance+")")
		} else if slices.ContainsFunc(run.Disruptions, planned) || run.Settings[settings.Fault] != "" {
			e.leftOut = append(e.leftOut, "it ran with a fault")
		}
	}
	return len(e.leftOut) == before
}

func (e *Evidence) add(s sample) {
	if !e.admits(s.Result) {
		return
	}

	// What the followers did not copy is no part of what the cluster carries.
	if s.Warned(warning.FollowersBehind) {
		s.mbps *= units.Ratio(s.ReplicatedBytesPerSec(), s.Flow().BytesPerSec)
	}

	if s.Failure == "" && s.Met() && s.mbps > 0 && s.Cluster.Brokers > 0 {
		s.saved = settings.Saved(s.Settings)
		e.samples = append(e.samples, s)
	}
}
