package fair

import (
	"slices"
	"testing"

	"github.com/kperf/kperf/perf"
)

func healthyRun() *perf.Result {
	run := &perf.Result{Produce: new(perf.Produce)}
	run.Produce.Records = 100
	return run
}

func TestOnlyAWholeUndisturbedRunIsASample(t *testing.T) {
	for name, spoil := range map[string]func(*perf.Result){
		"failed":      func(r *perf.Result) { r.Failure = "refused" },
		"interrupted": func(r *perf.Result) { r.Interrupted = true },
		"disturbed":   func(r *perf.Result) { r.Verdict.Limiter = perf.ByOutage },
		"empty":       func(r *perf.Result) { r.Produce.Records = 0 },
	} {
		healthy, spoiled := healthyRun(), healthyRun()
		spoil(spoiled)

		if got, want := Samples([]*perf.Result{spoiled, healthy}), []*perf.Result{healthy}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestASpoiledMixIsLeftOutForEveryWorkload(t *testing.T) {
	healthyMix := func() *perf.MixResult {
		return &perf.MixResult{Workloads: []perf.WorkloadResult{{Name: "orders", Run: healthyRun()}, {Name: "clicks", Run: healthyRun()}}}
	}

	for name, spoil := range map[string]func(*perf.MixResult){
		"failed":               func(m *perf.MixResult) { m.Failure = "clicks: refused" },
		"interrupted":          func(m *perf.MixResult) { m.Interrupted = true },
		"the other disturbed":  func(m *perf.MixResult) { m.Run("clicks").Verdict.Limiter = perf.ByOutage },
		"without the workload": func(m *perf.MixResult) { m.Workloads = m.Workloads[1:] },
	} {
		healthy, spoiled := healthyMix(), healthyMix()
		spoil(spoiled)

		got := RunsOf("orders", []*perf.MixResult{spoiled, healthy})
		if want := []*perf.Result{healthy.Run("orders")}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
