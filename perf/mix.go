package perf

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/warning"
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
	if err := r.check(settings.Draft{Settings: mix.Settings, Origins: mix.Origins}); err != nil {
		return nil, err
	}

	measured, err := run.Execute(ctx, run.Together(resolved), r.env())
	if err != nil {
		return nil, err
	}

	result, err := describeMix(measured)
	if err != nil {
		return nil, err
	}

	result.Name = mix.Name
	result.Provenance = provenance.Labelled(result.Provenance, r.Labels)
	result.Settings = maps.Clone(resolved.Effective)
	if result.Workloads[0].Run.Workers != nil {
		delete(result.Settings, "worker")
	}
	result.judge()
	return result, nil
}

// describeMix returns a result whose workloads are judged and checked, each on its own.
func describeMix(measured *run.Measured) (*MixResult, error) {
	m := &MixResult{
		Kind:        "mix",
		Version:     1,
		ID:          rand.Text()[:12],
		Started:     measured.Usage.Started.UTC(),
		Generator:   describeUsage(measured.Usage),
		Events:      []Event{},
		Interrupted: measured.Interrupted,
	}

	for i, outcome := range measured.Outcomes {
		result, err := judgeWorkload(measured, i)
		if err != nil {
			return nil, err
		}
		if outcome.Config.Worker == 0 { // Another worker has only its share.
			result.checkInMix(outcome.Config.Expectations, measured)
		}

		start := max(0, result.Started.Sub(m.Started).Seconds())
		m.Workloads = append(m.Workloads, WorkloadResult{Name: outcome.Config.Name, StartSeconds: start, Run: result})
		m.Seconds = max(m.Seconds, start+result.Flow().Seconds)
		m.Cluster = result.Cluster
		provenance.Absorb(&m.Provenance, &result.Provenance)
		m.Interrupted = m.Interrupted || result.Interrupted
	}
	m.takeWorkersGenerator()

	for _, event := range measured.Events {
		m.Events = append(m.Events, describeEvent(event))
	}
	return m, nil
}

// takeWorkersGenerator describes the generators of all workers by the workload that ran longest, since a workload's
// Generator is what their whole processes used in its time.
func (m *MixResult) takeWorkersGenerator() {
	byLength := func(a, b WorkloadResult) int { return cmp.Compare(a.Run.Flow().Seconds, b.Run.Flow().Seconds) }

	longest := slices.MaxFunc(m.Workloads, byLength)
	if longest.Run.Workers != nil {
		m.Generator = longest.Run.Generator
	}
}

// checkInMix leaves out recovery for a workload that was not running when the others were disrupted.
func (r *Result) checkInMix(expectations []expect.Expectation, measured *run.Measured) {
	ofRecovery := func(e expect.Expectation) bool { return e.Source == expect.Recovery }
	anyDisrupted := slices.ContainsFunc(measured.Outcomes, func(o *run.Outcome) bool { return len(o.Disruptions) > 0 })

	if anyDisrupted && len(r.Disruptions) == 0 && slices.ContainsFunc(expectations, ofRecovery) {
		expectations = slices.DeleteFunc(slices.Clone(expectations), ofRecovery)
		r.warn(warning.FaultSkipped, "Its recovery was not checked, because it was not running during any disruption.")
	}
	r.check(expectations)
}
