package perf

import (
	"cmp"
	"math"
	"runtime"

	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/units"
)

// Generator is what kperf itself used during the measurement.
type Generator struct {
	CPUSeconds float64 `json:"cpu_seconds"`
	Cores      int     `json:"cores"` // that it could use
	Busy       float64 `json:"busy"`  // the share of those cores used, 0 to 1; of workers, the highest
	// CPULimit is a cgroup's limit in cores, where that is below GOMAXPROCS. Busy is then a share of it.
	CPULimit float64 `json:"cpu_limit,omitempty"`
	// Waiting is the time that its threads were ready to run and had no core, as a share of those cores. It can exceed 1.
	Waiting float64 `json:"waiting,omitempty"`
	// Starved means that it would have used all its cores, and that something other than the brokers kept them from it.
	Starved         bool  `json:"starved,omitempty"`
	PeakMemoryBytes int64 `json:"peak_memory_bytes,omitempty"`
}

func describeUsage(usage run.Usage) Generator {
	return describeUsageOf(usage, runtime.GOMAXPROCS(0), host.CPULimit())
}

// describeUsageOf goes by the limit if that is lower, because Go rounds it up and runs at least two threads.
func describeUsageOf(usage run.Usage, threads int, limit float64) Generator {
	if limit >= float64(threads) {
		limit = 0
	}
	allowed := cmp.Or(limit, float64(threads))
	cores := math.Ceil(allowed)
	seconds := usage.Elapsed.Seconds()

	g := Generator{
		CPUSeconds:      usage.CPU.Seconds(),
		Cores:           int(cores),
		CPULimit:        limit,
		Busy:            min(1, units.Ratio(usage.CPU.Seconds(), seconds*allowed)),
		Waiting:         units.Ratio(usage.Waiting.Seconds(), seconds*cores),
		PeakMemoryBytes: usage.PeakMemory,
	}
	g.Starved = g.Busy < busyGenerator && g.wanted() >= busyGenerator && !usage.Contested
	return g
}

// add takes in the generator of another worker. The busier of the two describes the whole.
func (g *Generator) add(other Generator) {
	g.CPUSeconds += other.CPUSeconds
	g.PeakMemoryBytes = max(g.PeakMemoryBytes, other.PeakMemoryBytes)
	g.Starved = g.Starved || other.Starved

	// One that used all its cores stands above one that only waited for them.
	ours, theirs := g.Busy >= busyGenerator, other.Busy >= busyGenerator
	if theirs && !ours || theirs == ours && other.wanted() >= g.wanted() {
		g.Waiting = other.Waiting
		g.Busy = other.Busy
		g.Cores = other.Cores
		g.CPULimit = other.CPULimit
	}
}

// wanted is the share of its cores that kperf would have used if it had got them.
func (g *Generator) wanted() float64 { return g.Busy + g.Waiting }
