package sweep

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// Limit is the highest rate that a cluster sustained within some expectations.
type Limit struct {
	Kind    string `json:"kind"` // "limit"
	Version int    `json:"version"`
	Command string `json:"command,omitempty"`
	perf.Provenance

	RecordsPerSec float64 `json:"records_per_sec"` // achieved; 0 if no rate passed
	BytesPerSec   float64 `json:"bytes_per_sec"`
	Confirmed     bool    `json:"confirmed"` // by a longer run
	// AtLeast marks a lower bound: the search ended at something other than the cluster's own limit, or at none.
	AtLeast bool `json:"at_least,omitempty"`

	// Limiter is what failed the next higher rate. The four fields are those of that step's [perf.Verdict].
	Limiter  perf.Limiter  `json:"limiter,omitempty"`
	Resource perf.Resource `json:"resource,omitempty"`
	Broker   *int32        `json:"broker,omitempty"`
	Next     string        `json:"next,omitempty"`

	Conclusion string `json:"conclusion"`

	Settings    perf.Settings  `json:"settings"`
	Expect      []string       `json:"expect,omitempty"`
	Faults      []string       `json:"faults,omitempty"` // that were in place in every step, as in "stop broker 2"
	Steps       []*perf.Result `json:"steps"`
	Trials      []Trial        `json:"trials"` // one for each step
	Warnings    []perf.Warning `json:"warnings"`
	Failure     string         `json:"failure,omitempty"` // why a step could not run, which ended the search
	Interrupted bool           `json:"interrupted,omitempty"`

	// These are set by a search over a mix. The rates and Steps are then those of all workloads together.
	Name        string            `json:"name,omitempty"`
	Scale       float64           `json:"scale,omitempty"`        // how many times the workloads' own rates held
	BreaksFirst string            `json:"breaks_first,omitempty"` // the workload that failed the next higher scale
	Mixes       []*perf.MixResult `json:"mixes,omitempty"`        // one for each step
}

// ResultKind returns "limit".
func (*Limit) ResultKind() string { return "limit" }

// Answer returns the step that gave the rate, or nil if none passed.
func (l *Limit) Answer() *perf.Result {
	if i := slices.IndexFunc(l.Trials, func(t Trial) bool { return t.Answer }); i >= 0 && i < len(l.Steps) {
		return l.Steps[i]
	}
	return nil
}

// Trial is how the search judged one step.
type Trial struct {
	Purpose      Purpose `json:"purpose"`
	TargetPerSec float64 `json:"target_per_sec"` // records; 0 if unthrottled
	Passed       bool    `json:"passed"`
	Reason       string  `json:"reason,omitempty"` // why it did not
	Answer       bool    `json:"answer,omitempty"`
	Scale        float64 `json:"scale,omitempty"`    // of a mix's rates
	Workload     string  `json:"workload,omitempty"` // of a mix: the one that Reason is about
}

// Purpose is why a step was run.
type Purpose string

// The purposes of a step.
const (
	Probe   Purpose = "probe" // unthrottled, to learn where to look
	Search  Purpose = "search"
	Confirm Purpose = "confirm"
)

// FindLimit brackets the limit, bisects to 5% and confirms with a longer run. The workload's mode is ignored.
// If ctx ends, it returns what it has found so far. [RunOnce] searches over a mix.
func FindLimit(ctx context.Context, runner *perf.Runner, workload perf.Workload) (*Limit, error) {
	given := load{mode: perf.ModeLimit, Mix: perf.Mix{Expect: workload.Expect, Origins: workload.Origins}}
	given.Settings = workload.Settings
	if named, err := settings.FromMap(workload.Settings); err == nil { // Otherwise Resolve reports the names, with their places.
		given.Settings = named.Texts()
	}

	if _, err := given.resolve(); err != nil {
		return nil, err
	}

	once, err := given.runShared(ctx, runner)
	return once.Limit, err
}

// searchRate prepares a search for the highest rate of one workload.
func searchRate(ctx context.Context, given load, runner *perf.Runner) (*search, error) {
	given, warnings := given.withStandingFaults()
	workload := given.alone()

	config, err := draftOf(workload).Resolve()
	if err != nil {
		return nil, err
	}

	mode, err := stepMode(config)
	if err != nil {
		return nil, err
	}

	base := load{mode: mode, Mix: perf.Mix{Expect: workload.Expect, Origins: workload.Origins}}
	base.Settings = maps.Clone(workload.Settings)
	maps.DeleteFunc(base.Settings, func(name, _ string) bool { return settings.ScopeOf(name) == settings.OfSearch })
	base.Settings["engine"] = string(config.Engine)

	s := newSearch(config, runner.Notify)
	s.ceiling, err = ceilingOf(config, s.digits)
	if err != nil {
		return nil, err
	}

	s.limit.Settings = withoutPlace(config.Effective)
	s.limit.Expect = workload.Expect
	s.limit.Warnings = append(s.limit.Warnings, warnings...)
	s.run = func(rate float64, length time.Duration) (step, error) {
		next := base.withFreshGroups()
		next.Settings["duration"] = length.String()
		if rate > 0 {
			next.Settings["throughput"] = units.Plain(rate)
		}

		run, err := runner.Run(ctx, next.alone())
		return step{whole: run}, err
	}
	return s, nil
}

// ceilingOf returns max-throughput in records a second, or 0. A cap in bytes needs the payloads, for their mean size.
func ceilingOf(config *settings.Config, digits int) (float64, error) {
	if config.MaxThroughput.PerSecond == 0 {
		return 0, nil
	}
	if err := config.Load(); err != nil {
		return 0, err
	}
	return roundDown(config.MaxThroughput.Records(config.Pool.MeanSize+config.Pool.HeaderBytes), digits), nil
}

// stepMode runs consumers too if a setting or an expectation is about them.
func stepMode(config *settings.Config) (perf.Mode, error) {
	if i := slices.IndexFunc(config.Expectations, expect.Expectation.IsOfThroughput); i >= 0 {
		return "", problem.New("--expect", "%q: the search sets the throughput, so expect something of latency, errors or lag",
			config.Expectations[i].Text)
	}

	// A client property does not count, because a properties file often holds those of producers and consumers alike.
	asksForConsumers := func(row settings.Row) bool {
		return row.Role == settings.Reading && row.Property == "" && config.Has(row.Name)
	}
	consumes := slices.ContainsFunc(config.Expectations, expect.Expectation.NeedsConsumers) ||
		slices.ContainsFunc(settings.Table, asksForConsumers)

	if !consumes {
		return perf.ModeProduce, nil
	}
	return perf.ModeEndToEnd, nil
}
