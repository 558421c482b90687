package calibration

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
)

// burstSeconds is how long cloud disks and networks can run above what they sustain.
const burstSeconds = 30 * 60

// best returns the sample with the highest score above 0, and that score.
func (e *Evidence) best(score func(sample) float64) (best sample, highest float64) {
	for _, s := range e.samples {
		if value := score(s); value > highest {
			best, highest = s, value
		}
	}
	return best, highest
}

// Measurement returns what the evidence says. A figure that the user gave replaces the measured one, and its warnings.
func (e *Evidence) Measurement(given planner.Inputs) (planner.Measurement, error) {
	var used []sample
	use := func(name string, s sample, value float64) bool {
		if value == 0 || given[name] != "" {
			return false
		}
		used = append(used, s)
		if name != "broker-mbps" {
			e.set(name, value)
		}
		if s.origin != "" {
			e.warn(warning.BestCell, "%s comes from the best cell, %s. It holds only for clients set up like that.", name, s.origin)
		}
		if s.sweepDrifted || s.Warned(warning.Drifting) {
			e.warn(warning.Drifting, "%s was measured while the rate was still drifting, so the plan may be too small or too large. "+
				"Measure again, for longer.", name)
		}
		if why := s.whyLowerBound(name == "broker-mbps"); why != "" {
			e.warn(warning.LowerBound, "%s is only a lower bound: %s. The plan may be larger than it needs to be.", name, why)
		}
		return true
	}

	producer, mbps := e.best(func(s sample) float64 {
		return when(s.Produce != nil && !s.shared && s.onePartition() && s.Produce.Engine == perf.ClientEngine, s.mbps)
	})
	use("producer-mbps", producer, mbps)

	consumer, mbps := e.best(func(s sample) float64 {
		if s.Mode != perf.ModeConsume || s.Consume == nil || s.shared {
			return 0
		}
		return units.Ratio(s.mbps, s.partitionsRead())
	})
	if use("consumer-mbps", consumer, mbps) && consumer.Settings["processing-time"] == "" && given["processing-time"] == "" {
		e.warn(warning.UpperBound,
			"consumer-mbps is only an upper bound: the consumer that was measured did no work. Give --processing-time.")
	}

	typical := e.useBrokers(given, use)
	switch nothing := e.stored == 0 && len(e.samples) == 0; {
	case nothing && len(e.leftOut) > 0:
		return planner.Measurement{}, fmt.Errorf("there is nothing to plan from: a plan needs a good run on a healthy cluster, "+
			"and one was left out because %s", e.leftOut[0])
	case nothing:
		return planner.Measurement{}, errors.New("there is nothing to plan from: no run succeeded and met its expectations")
	case len(e.leftOut) > 0:
		e.warn(warning.MeasurementUnused, "A plan rests on a healthy cluster, so it leaves out %s, and in a sweep the whole cell. "+
			"The first is left out because %s.", units.Plural(len(e.leftOut), "run"), e.leftOut[0])
	}

	e.useProducers(typical, given)

	// The brokers' own run gives the records, unless only the other shows how they compress.
	if producer.compresses() && !typical.compresses() {
		typical = producer
	}
	e.useRecords(cmp.Or(typical, producer), given)
	e.warnOfSetting(used)
	if e.stored > 0 {
		// A target is before compression, and the plan will divide it by whichever ratio it ends up with.
		e.set("target-mbps", e.stored*e.plannedRatio(given))
	}
	return e.measured, nil
}

func when(condition bool, value float64) float64 {
	if condition {
		return value
	}
	return 0
}

func (e *Evidence) warnOfSetting(used []sample) {
	if slices.ContainsFunc(used, func(s sample) bool { return s.Cluster.Kind != perf.Remote }) {
		e.warn(warning.LocalCluster,
			"The measurements come from a cluster that kperf started. They describe that one machine, not your brokers: do not "+
				"buy hardware on them.")
	}
	if i := slices.IndexFunc(used, func(s sample) bool { return s.Flow().Seconds < 0.99*burstSeconds }); i >= 0 {
		e.warn(warning.BurstCredits,
			"A run of %s may have ridden the burst credits of cloud disks and networks, or the page cache. Measure for 30 minutes or more.",
			units.Seconds(used[i].Flow().Seconds))
	}
}

// set gives a figure to four digits, or whole.
func (e *Evidence) set(name string, value float64) {
	text := strconv.FormatFloat(value, 'g', 4, 64)
	if value == math.Trunc(value) {
		text = strconv.FormatFloat(value, 'f', 0, 64)
	}
	e.measured.Inputs = withInput(e.measured.Inputs, name, text)
}

func withInput(inputs planner.Inputs, name, text string) planner.Inputs {
	if inputs == nil {
		inputs = planner.Inputs{}
	}
	inputs[name] = text
	return inputs
}

func (e *Evidence) warn(code planner.WarningCode, format string, args ...any) {
	e.measured.Warnings = append(e.measured.Warnings, planner.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}
