package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

const (
	defaultStep = 5 * time.Second
	mostNames   = 3 // that a message lists
)

// scaler turns a mix into the steps of a search. In each step, all workloads run from start to end, at the
// same multiple of their peak rates.
type scaler struct {
	steady     load             // the mix without what would end, delay or hold back a workload
	mix        *settings.Mix    // steady, resolved
	timing     *settings.Config // of the search
	passedOver []string
	ofFaults   []perf.Warning
}

// unsteady reports whether a setting would keep a workload from running through a whole step.
func unsteady(t target) bool {
	ownDuration := t.workload != "" && t.setting == "duration"
	return ownDuration || slices.Contains([]string{"num-records", "start-after", "backlog"}, t.setting)
}

// newScaler returns both a scaler and an error for a mix that is valid, and cannot exist on its cluster.
func newScaler(l load) (*scaler, error) {
	l, ofFaults := l.withStandingFaults()
	s := &scaler{steady: l.clone(), ofFaults: ofFaults}
	s.steady.Expect = s.makeSteady(l.alone(), s.steady.Settings)
	for i, w := range l.Workloads {
		s.steady.Workloads[i].Expect = s.makeSteady(w, s.steady.Workloads[i].Settings)
	}

	var problems problem.List
	var err error
	s.timing, err = searchTiming(l)
	problems.Merge("", err)

	s.steady.Settings["duration"] = cmp.Or(l.Settings["duration"], units.DurationText(defaultStep))
	s.mix, err = s.steady.resolveMix()
	if s.mix == nil {
		problems.Merge("", err)
	} else if !slices.ContainsFunc(s.mix.Workloads, isPaced) {
		problems.Add(cmp.Or(l.Origins["workloads"], l.Name), "no workload has a rate to scale; give each its throughput")
	}

	if len(problems) > 0 {
		return nil, problems
	}
	return s, err
}

func isPaced(c *settings.Config) bool { return c.Throughput.PerSecond > 0 }

// makeSteady deletes from own what a search cannot honour, and returns the expectations that it can.
func (s *scaler) makeSteady(w perf.Workload, own perf.Settings) (expectations []string) {
	for _, name := range slices.Sorted(maps.Keys(w.Settings)) {
		if unsteady(target{w.Name, name}) {
			delete(own, name)
			s.passedOver = append(s.passedOver, fmt.Sprintf("%s (%s)", name, w.Origins[name]))
		}
	}

	for _, text := range w.Expect {
		if e, err := expect.Parse(text); err == nil && e.IsOfThroughput() {
			s.passedOver = append(s.passedOver, fmt.Sprintf("%s (%s)", text, cmp.Or(w.Origins[text], w.Name)))
		} else {
			expectations = append(expectations, text)
		}
	}
	return expectations
}

var timingSettings = []string{"duration", "warmup", "confirm", "max-time"}

func searchTiming(l load) (*settings.Config, error) {
	times := maps.Clone(l.Settings)
	maps.DeleteFunc(times, func(name, _ string) bool { return !slices.Contains(timingSettings, name) })

	return settings.Draft{Mode: settings.Limit, Settings: times, Origins: l.Origins}.Resolve()
}

func (s *scaler) effective() perf.Settings {
	effective := maps.Clone(s.mix.Effective)
	for _, name := range timingSettings {
		if text, ok := s.timing.Effective[name]; ok {
			effective[name] = text
		}
	}
	return effective
}

// step returns the mix at a multiple of its rates. A rate keeps its unit, and a ramp counts as its higher end.
func (s *scaler) step(scale float64, length time.Duration) perf.Mix {
	next := s.steady.withFreshGroups()
	next.Settings["duration"] = length.String()

	for i, c := range s.mix.Workloads {
		if !isPaced(c) {
			continue
		}

		rate := c.Throughput
		if c.RampTo.Records(c.Pool.MeanSize) > rate.Records(c.Pool.MeanSize) {
			rate = c.RampTo
		}
		rate.PerSecond *= scale

		next.Workloads[i].Settings["throughput"] = rate.String()
		next.Workloads[i].Origins["throughput"] = c.Where("throughput")
	}
	return next.Mix
}

// recordsPerSec returns what the paced producers ask for at scale 1 or, if there are none, the paced consumers.
func (s *scaler) recordsPerSec() float64 {
	var written, read float64
	for _, c := range s.mix.Workloads {
		if c.Mode.Writes() {
			written += c.PeakRecords()
		} else {
			read += c.PeakRecords()
		}
	}
	return cmp.Or(written, read)
}

func (s *scaler) warnings() []perf.Warning {
	warnings := append([]perf.Warning{}, s.ofFaults...)
	if len(s.passedOver) > 0 {
		warnings = append(warnings, perf.Warning{Code: warning.SettingIgnored, Message: fmt.Sprintf(
			"In each step all workloads run from start to end at steady rates, so the search passes over %s. "+
				"To test that too, use `kperf run` at the rates that were found.", units.Some(s.passedOver, mostNames))})
	}

	var unthrottled []string
	for _, c := range s.mix.Workloads {
		if !isPaced(c) && c.Mode.Writes() {
			unthrottled = append(unthrottled, c.Name)
		}
	}
	if len(unthrottled) > 0 {
		warnings = append(warnings, perf.Warning{Code: warning.SettingIgnored, Message: fmt.Sprintf(
			"The scale does not apply to %s: with no throughput, a workload writes as fast as it can in every step.",
			units.Some(unthrottled, mostNames))})
	}
	return warnings
}

// mixRunner is [perf.Runner.RunMix], or a simulation of it.
type mixRunner func(context.Context, perf.Mix) (*perf.MixResult, error)

// searchScale prepares a search for the highest multiple of a mix's rates that holds. It starts at the rates as they
// are given, because unthrottled workloads would not keep their proportions.
func searchScale(ctx context.Context, l load, runMix mixRunner, notify func(string)) (*search, error) {
	scaler, err := newScaler(l)
	if err != nil {
		return nil, err
	}
	if err := scaler.mix.Load(); err != nil {
		return nil, err
	}

	s := newSearch(scaler.timing, notify)
	s.scaleRates(scaler.recordsPerSec())
	if headroom := scaler.mix.Headroom(); !math.IsInf(headroom, 1) {
		s.ceiling = roundDown(headroom, s.digits)
	}

	s.limit.Name = l.Name
	s.limit.Settings = withoutPlace(scaler.effective())
	s.limit.Expect = scaler.steady.Expect
	s.limit.Warnings = scaler.warnings()
	s.run = func(scale float64, length time.Duration) (step, error) {
		mix, err := runMix(ctx, scaler.step(scale, length))
		if err != nil {
			return step{}, err
		}
		return step{whole: mix.Total(), mix: mix}, nil
	}
	return s, nil
}

// roundDown keeps so many significant digits.
func roundDown(value float64, digits int) float64 {
	const noise = 1e-9

	unit := math.Pow(10, math.Floor(math.Log10(value))-float64(digits-1))
	return units.Significant(math.Floor(value/unit+noise)*unit, digits) // The product alone may be 1.1500000000000001.
}
