package sweep

import (
	"strings"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// Result is a sweep, whole or so far.
type Result struct {
	Kind        string             `json:"kind"` // "sweep"
	Version     int                `json:"version"`
	Name        string             `json:"name"`
	Command     string             `json:"command,omitempty"`
	Goal        Goal               `json:"goal"`
	Experiments []ExperimentResult `json:"experiments"`
	Interrupted bool               `json:"interrupted,omitempty"`
	perf.Provenance
}

// ResultKind returns "sweep".
func (*Result) ResultKind() string { return "sweep" }

// Counts are numbers of runs.
type Counts struct {
	Total  int // that the sweep makes when whole
	Done   int
	Failed int // of those done
	Missed int // of those done: they missed an expectation
}

// Count returns how far the sweep has come.
func (r *Result) Count() (counts Counts) {
	for _, e := range r.Experiments {
		for _, cell := range e.Cells {
			if cell.Skipped == "" {
				counts.Total += max(e.Runs, len(cell.Runs))
			}

			for _, run := range cell.Runs {
				counts.add(run)
			}
		}
	}
	return counts
}

func (c *Counts) add(run *perf.Result) {
	c.Done++
	if run.Failure != "" {
		c.Failed++
	} else if !run.Met() {
		c.Missed++
	}
}

// Goal is what makes a cell the best.
type Goal string

// The goals.
const (
	BestThroughput Goal = "throughput" // the most bytes a second
	BestP99        Goal = "p99"        // the lowest in the median run; end to end where that was measured
	BestWireBytes  Goal = "wire-bytes" // the fewest for each byte of records
)

// ExperimentResult is an experiment, with no secret in its settings, and what it showed.
type ExperimentResult struct {
	Experiment
	// Focus is the workload of a mix that the axes vary, if they vary exactly one. The cells are ranked by its figures.
	Focus    string         `json:"focus,omitempty"`
	Cells    []Cell         `json:"cells"`
	Effects  []Effect       `json:"effects,omitempty"`
	Warnings []perf.Warning `json:"warnings,omitempty"` // of the experiment, and one of each kind from its runs
}

// Label names a cell by its values of the axes.
func (e *ExperimentResult) Label(cell *Cell) string {
	parts := make([]string, len(e.Vary))
	for i, axis := range e.Vary {
		parts[i] = e.AxisLabel(axis.Name) + " " + cell.Settings[axis.Name]
	}
	return strings.Join(parts, ", ")
}

// AxisLabel is the name of an axis as reports show it: Kafka's own keys lose their prefix, and a workload keeps its name.
func (e *ExperimentResult) AxisLabel(name string) string {
	if e.isMix() && e.targetOf(Axis{Name: name}).workload != "" {
		return name
	}
	return settings.ShortName(name)
}

// Cell is one combination of the axes.
type Cell struct {
	Settings perf.Settings `json:"settings"`
	Skipped  string        `json:"skipped,omitempty"` // why the cell cannot exist
	Estimate Estimate      `json:"estimate,omitzero"`
	// Runs holds failed runs too. In limit mode each is the run that confirmed a search, or its last if every rate missed.
	Runs    []*perf.Result `json:"runs"`
	Limits  []*Limit       `json:"limits,omitempty"`
	Summary *Summary       `json:"summary,omitempty"` // of the runs that did not fail

	// Mixes holds the whole runs of an experiment with workloads. Runs then has the figures of the workload in focus,
	// or else of all together, with the failure and the expectations of the whole mix.
	Mixes     []*perf.MixResult `json:"mixes,omitempty"`
	Workloads []WorkloadSummary `json:"workloads,omitempty"`

	load    load
	cluster string // equal for cells that can share a cluster
}

// Estimate is what one run needs. Zero means that it depends on the cluster's speed.
type Estimate struct {
	Seconds float64 `json:"seconds"`
	Bytes   float64 `json:"bytes"` // written, before compression and replication
}

// Summary is what a cell's runs show together.
type Summary struct {
	Runs          int           `json:"runs"`
	Met           int           `json:"met"` // runs that met every expectation
	RecordsPerSec Spread        `json:"records_per_sec"`
	BytesPerSec   Spread        `json:"bytes_per_sec"`
	WireShare     Spread        `json:"wire_share"`               // wire bytes for each byte of records
	P99           Spread        `json:"p99_ms,omitzero"`          // of each run's own p99; end to end where measured
	Latency       *perf.Latency `json:"latency_ms,omitempty"`     // of all runs' samples together
	EndToEnd      *perf.Latency `json:"e2e_latency_ms,omitempty"` // likewise
	BatchBytes    float64       `json:"batch_bytes"`              // achieved
	Limiter       perf.Limiter  `json:"limiter"`                  // of most runs
	Standing      Standing      `json:"standing,omitempty"`
	// FollowersBehind counts the runs in which replication did not keep up, so that their rate could not go on.
	FollowersBehind int `json:"followers_behind,omitempty"`

	// These are set by a drill, and take the worst disruption of each run.
	Recovery    *Spread `json:"recovery_seconds,omitempty"` // of the runs that recovered
	Unrecovered int     `json:"unrecovered,omitempty"`      // the runs that did not
	WriteGap    *Spread `json:"write_gap_seconds,omitempty"`
}

// WorkloadSummary is what a cell's runs show of one workload. It has no standing.
type WorkloadSummary struct {
	Name    string   `json:"name"`
	Summary *Summary `json:"summary"`
}

// Score returns the cell's figure for a goal. It is that of the median run, because the runs are what is tested.
func (s *Summary) Score(goal Goal) float64 {
	switch {
	case goal == BestWireBytes:
		return s.WireShare.Median
	case goal != BestP99:
		return s.BytesPerSec.Median
	case s.P99.Median > 0:
		return s.P99.Median
	case s.EndToEnd != nil:
		return s.EndToEnd.P99
	case s.Latency != nil:
		return s.Latency.P99
	}
	return 0
}

// Spread is a median and how far runs lie from it.
type Spread struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	// Interval is true if Low to High is a 95% interval for the median. With under six runs it is their range.
	Interval bool `json:"interval"`
}

// Standing is how a cell compares with the best. It is empty if there are too few runs to say, or the cell is out of the race.
type Standing string

// The standings.
const (
	Best  Standing = "best"
	Tied  Standing = "tied"  // It cannot be told from the best.
	Worse Standing = "worse" // The best beat it significantly, or another cell in the race did.
)

// Effect is how much one axis mattered.
type Effect struct {
	Axis    string  `json:"axis"`
	Finding Finding `json:"finding"`
	Ratio   float64 `json:"ratio"` // best value over worst, at least 1; the median over the other axes' combinations
	Message string  `json:"message"`
	// Workload is whose figure it was, in a mix. It is empty for all workloads together.
	Workload string `json:"workload,omitempty"`
}

// Finding is the kind of an effect.
type Finding string

// The findings.
const (
	Mattered          Finding = "mattered"
	NoDifference      Finding = "no-difference"
	TooFewRuns        Finding = "too-few-runs"
	HiddenByThrottle  Finding = "hidden-by-throttle"
	HiddenByGenerator Finding = "hidden-by-generator"
	HiddenByRoundTrip Finding = "hidden-by-round-trip"
	NoEffect          Finding = "no-effect" // the setting never took hold
)
