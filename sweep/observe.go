package sweep

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func init() {
	trend.ObserveSweep = func(result trend.Sweep) trend.Observation {
		r, _ := result.(*Result) // Only this package's Result is a sweep.
		return r.observe()
	}
}

// observe returns what `kperf compare` takes from each result of a trend: the figures that [Compare] tests, from the
// same fair runs.
func (r *Result) observe() trend.Observation {
	o := trend.Observation{Provenance: r.Provenance}

	var unfair string
	for _, cell := range cellsOf(r, false) {
		for _, run := range cell.Runs {
			if !run.Started.IsZero() && (o.Started.IsZero() || run.Started.Before(o.Started)) {
				o.ID, o.Started = run.ID, run.Started
			}
		}

		o.Readings = append(o.Readings, cell.readings()...)
		unfair = cmp.Or(unfair, cell.unfairness())
	}

	switch {
	case r.Interrupted:
		o.Unfair = interruptedReason
	case !slices.ContainsFunc(o.Readings, func(reading trend.Reading) bool { return reading.Lacking == "" }):
		o.Unfair = cmp.Or(unfair, "It moved no record.")
	}
	return o
}

const interruptedReason = "It was interrupted."

// unfairness says why one of a cell's runs is no fair sample, or is "".
func (c *Cell) unfairness() (reason string) {
	if slices.ContainsFunc(c.Runs, func(run *perf.Result) bool { return run.Interrupted }) {
		return interruptedReason
	}

	for _, once := range c.recorded() {
		if once.Limit != nil && once.Limit.Answer() == nil {
			reason = cmp.Or(reason, once.Limit.Failure, "No rate held.")
		}
		reason = cmp.Or(reason, once.failure())
	}
	return reason
}

func (l labelled) readings() (readings []trend.Reading) {
	switch {
	case len(l.Limits) > 0:
		return []trend.Reading{l.limitReading()}
	case len(l.Mixes) == 0:
		return l.runReadings()
	}

	for _, workload := range l.workloads() {
		workload.key = l.key + workload.key
		readings = append(readings, workload.runReadings()...)
	}
	return readings
}

const noFairRun = "has no fair run"

// limitReading has only the rate. The latency at a limit rises with that limit, so it would make a gain look like a regression.
func (l labelled) limitReading() trend.Reading {
	var answers []*perf.Result
	var found *Limit
	for _, limit := range l.Limits {
		if limit.Confirmed && limit.Answer() != nil && (Once{Limit: limit}).failure() == "" {
			answers = append(answers, limit.Answer())
			found = limit
		}
	}

	reading := l.reading(comparedFigures[0], answers)
	reading.Figure = "limit"
	if found != nil {
		// The settings of a step hold its rate, which is the figure itself.
		reading.Conditions = conditionsOf(found.Settings, answers)
		for i, text := range found.Expect {
			reading.Settings["expect "+strconv.Itoa(i+1)] = text
		}
	}
	return reading
}

func (l labelled) runReadings() (readings []trend.Reading) {
	runs := l.sound()
	if len(runs) == 0 {
		return []trend.Reading{l.reading(comparedFigures[0], nil)}
	}

	conditions := conditionsOf(runs[0].Settings, runs)
	for _, f := range comparedFigures {
		reading := l.reading(f, runs)
		reading.Conditions = conditions

		switch {
		case f.name == recoveryFigure && countUnrecovered(runs) > 0:
			reading.Lacking = "has a run that did not recover"
		case reading.Lacking != "": // These runs do not have such a figure.
			continue
		case f.name == endToEndFigure && slices.ContainsFunc(runs, hurried):
			reading.Lacking = neverCaughtUp
		}
		readings = append(readings, reading)
	}
	return readings
}

func hurried(r *perf.Result) bool { return r.Warned(warning.DrainHurried) }

func (l labelled) reading(f comparedFigure, runs []*perf.Result) trend.Reading {
	reading := trend.Reading{Key: l.key + " " + f.name, Subject: trend.Subject{
		Experiment: l.experiment, Cell: l.label, Workload: l.workload, Figure: f.name, Unit: f.unit, LowerIsBetter: f.worse > 0,
	}}

	if values := f.figure.of(runs); len(values) > 0 {
		reading.Value = max(f.least, units.Median(values)/f.scale)
	}

	// A shift is a share of the level, so a figure of 0 is as good as none. Only a damaged file is out of this range.
	const least, most = 1e-30, 1e30
	if reading.Value < least || reading.Value > most {
		reading.Value, reading.Lacking = 0, noFairRun
	}
	return reading
}

func conditionsOf(given perf.Settings, runs []*perf.Result) *trend.Conditions {
	first := runs[0]
	c := &trend.Conditions{Settings: map[string]string{}, Facts: map[string]string{
		"cluster":           string(first.Cluster.Kind),
		"broker count":      strconv.Itoa(first.Cluster.Brokers),
		"engine used":       string(first.Flow().Engine),
		"generator's cores": strconv.Itoa(first.Generator.Cores),
		"limiter":           string(first.Verdict.Limiter),
	}}
	if first.Cluster.Kind == perf.Remote { // A cluster that kperf starts has a new id each time.
		c.Facts["cluster"] = first.Cluster.ID
	}

	// These name one occasion, and say nothing of the load.
	maps.Copy(c.Settings, given)
	delete(c.Settings, "group")
	delete(c.Settings, "run-id")

	for _, run := range runs {
		for _, w := range run.Warnings {
			c.Warnings = append(c.Warnings, string(w.Code))
		}
	}
	slices.Sort(c.Warnings)
	c.Warnings = slices.Compact(c.Warnings)
	return c
}
