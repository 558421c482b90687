package perf

import (
	"fmt"
	"math"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	shortSeconds = 3.0
	driftShare   = 0.15
)

// judged lists the codes of the warnings that judge adds, which a merge must work out anew.
var judged = []WarningCode{
	warning.RateMissed, warning.QuotaThrottled, warning.SlowBroker, warning.ConsumersBehind, warning.GeneratorBound,
	warning.ShortRun, warning.Drifting, warning.DuplicatedOrReordered, warning.NegativeLatency,
	warning.Outage, warning.FollowersBehind, warning.ReplicationUnchecked, warning.LatencyGrowing,
	warning.ClusterChanged, warning.FaultUnseen,
}

func (r *Result) warn(code WarningCode, format string, args ...any) {
	r.Warnings = append(r.Warnings, Warning{code, fmt.Sprintf(format, args...)})
}

// judgeLength warns of a run that was too short to settle.
func (r *Result) judgeLength(config *settings.Config) {
	if seconds := r.Flow().Seconds; seconds < shortSeconds {
		r.warn(warning.ShortRun, "The run lasted only %s, so start-up and buffers weigh heavily on its figures. Measure for longer.",
			units.Seconds(seconds))
	}

	rates := r.wholeSecondRates()
	setFromOutside := slices.Contains([]Limiter{ByThrottle, ByArrivals, ByOutage}, r.Verdict.Limiter) || config.Throughput != config.RampTo
	if len(rates) < 4 || setFromOutside {
		return
	}

	third := max(2, len(rates)/3)
	first := slices.Sorted(slices.Values(rates[:third]))
	last := slices.Sorted(slices.Values(rates[len(rates)-third:]))
	from, to := first[third/2], last[third/2]

	// Nearly every second of one end must lie beyond those of the other, or it is only noise.
	trim := third / 4
	apart := first[third-1-trim] < last[trim] || last[third-1-trim] < first[trim]
	if apart && math.Abs(to-from) > driftShare*max(from, to) {
		r.warn(warning.Drifting, "The rate was still drifting, from %s to %s records/s. A cache, a JVM or a burst credit had not settled; "+
			"use a longer --warmup and --duration.", units.Figure(from), units.Figure(to))
	}
}

// wholeSecondRates returns the headline rate of each point that lies within the measurement.
func (r *Result) wholeSecondRates() (rates []float64) {
	for _, p := range r.measuredPoints() {
		records := p.Produced
		if r.Produce == nil {
			records = p.Consumed
		}
		rates = append(rates, float64(records)/p.Seconds)
	}
	return rates
}

func (r *Result) judgeOrder() {
	e := r.EndToEnd
	if e == nil {
		return
	}

	if e.Duplicated+e.Reordered > 0 {
		r.warn(warning.DuplicatedOrReordered,
			"The log holds %s and %s out of order. Retries do that unless the producer is idempotent: use --acks all.",
			units.Plural(e.Duplicated, "duplicate"), units.Plural(e.Reordered, "record"))
	}
	if e.Negative > 0 {
		r.warn(warning.NegativeLatency,
			"%s arrived before the time stamped on them, and are left out of the latency. Something rewrote their headers.",
			units.Plural(e.Negative, "record"))
	}
}
