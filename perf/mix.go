package perf

import (
	"context"
	"crypto/rand"
	"maps"

	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/settings"
)

// Mix is workloads that run together, on one cluster and one clock.
//
// Workloads with the same "topic" share it, and a "topic" that is another workload's name means that workload's
// temporary topic. A workload with "start-after" begins that long after the warm-up.
type Mix struct {
	Name      string
	Settings  Settings // of the cluster and the run, and defaults for each workload
	Workloads []Workload
	Expect    []string // of every workload that has the figure
	Origins   Origins  // with the key "workloads" for the list as a whole
}

// Check returns every mistake that RunMix would refuse before it connects, or nil. It reads the files that settings name.
func (m Mix) Check() error {
	_, err := m.load()
	return err
}

func (m Mix) load() (*settings.Mix, error) {
	drafts := make([]settings.Draft, len(m.Workloads))
	for i, workload := range m.Workloads {
		drafts[i] = workload.draft()
	}

	shared := settings.Draft{Settings: m.Settings, Expect: m.Expect, Origins: m.Origins}
	resolved, err := settings.ResolveMix(shared, drafts)
	if err != nil {
		return nil, err
	}
	return resolved, resolved.Load()
}

// RunMix is [Runner.Run] for several workloads. If one of them cannot start, none does, and the topics that were
// created for them are deleted.
func (r *Runner) RunMix(ctx context.Context, mix Mix) (*MixResult, error) {
	resolved, err := mix.load()
	if err != nil {
		return nil, err
	}

	measured, err := run.Execute(ctx, run.Together(resolved), r.env())
	if err != nil {
		return nil, err
	}

	result := describeMix(measured)
	result.Name = mix.Name
	result.Settings = maps.Clone(resolved.Effective)
	result.judge()
	return result, nil
}

// describeMix returns a result whose workloads are judged and checked, each on its own.
func describeMix(measured *run.Measured) *MixResult {
	m := &MixResult{
		Kind:        "mix",
		Version:     1,
		ID:          rand.Text()[:12],
		Started:     measured.Usage.Started.UTC(),
		Generator:   describeUsage(measured.Usage),
		Events:      []Event{},
		Interrupted: measured.Interrupted,
	}

	for _, outcome := range measured.Outcomes {
		result := describe(outcome, measured.Interrupted)
		result.judge()
		result.check(outcome.Config.Expectations)

		start := max(0, outcome.Usage.Started.Sub(measured.Usage.Started).Seconds())
		m.Workloads = append(m.Workloads, WorkloadResult{Name: outcome.Config.Name, StartSeconds: start, Run: result})
		m.Seconds = max(m.Seconds, start+result.Flow().Seconds)
		m.Cluster = result.Cluster
	}

	for _, event := range measured.Events {
		m.Events = append(m.Events, Event{At: event.At.Seconds(), Kind: EventKind(event.Kind), Workload: event.Workload})
	}
	return m
}
