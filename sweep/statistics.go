package sweep

import (
	"slices"

	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"

	"github.com/kperf/kperf/internal/fair"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

const (
	confidence = 0.95
	// leastRuns is the fewest on each side with which a test that assumes no distribution can reach p < 0.05.
	leastRuns = 4
	// leastRunsForInterval is the fewest whose extremes hold the median with 95% confidence.
	leastRunsForInterval = 6
)

// figure picks one number from a run, and reports whether the run has it.
type figure func(*perf.Result) (float64, bool)

func recordsPerSec(r *perf.Result) (float64, bool) { return r.Flow().RecordsPerSec, true }
func bytesPerSec(r *perf.Result) (float64, bool)   { return r.Flow().BytesPerSec, true }
func batchBytes(r *perf.Result) (float64, bool)    { return r.Flow().BatchBytes, true }

func wireShare(r *perf.Result) (float64, bool) {
	return units.Ratio(r.Flow().WireBytes, r.Flow().Bytes), true
}

// distribution picks a latency from a run, or nil.
type distribution func(*perf.Result) *perf.Latency

var produceLatency, endToEndLatency distribution = (*perf.Result).ProduceLatency, (*perf.Result).EndToEndLatency

func (d distribution) p99(r *perf.Result) (float64, bool) {
	if l := d(r); l != nil {
		return l.P99, true
	}
	return 0, false
}

// pooled adds runs to the latency of the first so many of them. It returns nil if no run has the latency, or a
// histogram is damaged.
func (d distribution) pooled(earlier *perf.Latency, runs []*perf.Result, covered int) *perf.Latency {
	if earlier != nil {
		runs = runs[covered:]
	}

	parts := []*perf.Latency{earlier}
	for _, run := range runs {
		parts = append(parts, d(run))
	}
	pooled, _ := perf.PoolLatency(parts...)
	return pooled
}

// headlineP99 is end to end where that was measured.
func headlineP99(r *perf.Result) (float64, bool) {
	if r.EndToEnd != nil {
		return endToEndLatency.p99(r)
	}
	return produceLatency.p99(r)
}

func (g Goal) figure() figure {
	return map[Goal]figure{BestThroughput: bytesPerSec, BestP99: headlineP99, BestWireBytes: wireShare}[g]
}

// sound returns the runs whose figures can be used.
func (c *Cell) sound() []*perf.Result { return fair.Samples(c.Runs) }

func (f figure) of(runs []*perf.Result) (values []float64) {
	for _, run := range runs {
		if value, ok := f(run); ok {
			values = append(values, value)
		}
	}
	return values
}

// sampleOf copies the values, which benchmath would sort in place.
func sampleOf(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

func spreadOf(values []float64) Spread {
	if len(values) == 0 {
		return Spread{}
	}
	summary := benchmath.AssumeNothing.Summary(sampleOf(values), confidence)
	if len(values) < leastRunsForInterval {
		return Spread{Median: summary.Center, Low: slices.Min(values), High: slices.Max(values)}
	}
	return Spread{summary.Center, summary.Lo, summary.Hi, true}
}

// differ runs the Mann-Whitney test, for a question that is asked only once. With too few runs on a side it makes no claim.
func differ(a, b []float64) (p float64, significant, enough bool) {
	if min(len(a), len(b)) < leastRuns {
		return 1, false, false
	}

	// The library's two-sided test doubles one tail, which is the wrong one for some ties between sides of unequal size.
	p = min(1, 2*chanceOfLess(a, b), 2*chanceOfLess(b, a))
	return p, p < 1-confidence, true
}

func chanceOfLess(a, b []float64) float64 {
	test, err := stats.MannWhitneyUTest(a, b, stats.LocationLess)
	if err != nil { // All the values are equal.
		return 1
	}
	return test.P
}
