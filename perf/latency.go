package perf

import (
	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/units"
)

// Latency is a distribution in milliseconds, over every record.
type Latency struct {
	Mean  float64 `json:"mean"`
	P50   float64 `json:"p50"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	P999  float64 `json:"p999"`
	Max   float64 `json:"max"`
	Count int64   `json:"count"`
	// Histogram holds every sample, in microseconds, in HdrHistogram's compressed base64 form.
	Histogram string `json:"histogram"`
}

// summarize returns nil for an empty histogram: no samples is not a latency of 0.
func summarize(h *latency.Histogram) *Latency {
	if h.Count() == 0 {
		return nil
	}
	at := func(percent float64) float64 { return units.Milliseconds(h.Percentile(percent)) }
	return &Latency{
		Mean: units.Milliseconds(h.Mean()), P50: at(50), P95: at(95), P99: at(99), P999: at(99.9), Max: units.Milliseconds(h.Max()),
		Count: h.Count(), Histogram: h.Encode(),
	}
}

// PoolLatency returns the distribution of all the parts' samples together. It skips nil parts, and returns nil if all are.
func PoolLatency(parts ...*Latency) (*Latency, error) {
	var pooled latency.Histogram
	for _, part := range parts {
		if part == nil {
			continue
		}
		h, err := latency.Decode(part.Histogram, part.Mean, part.Max)
		if err != nil {
			return nil, err
		}
		pooled.Merge(h)
	}
	return summarize(&pooled), nil
}
