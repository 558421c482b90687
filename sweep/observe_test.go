package sweep_test

import (
	"os"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

func savedAs[T report.Result](t *testing.T, name string) T {
	data, err := os.ReadFile("../report/testdata/" + name)
	kafkatest.Must(t, err)

	result, err := report.Read(data)
	kafkatest.Must(t, err)

	typed, _ := result.(T)
	return typed
}

func observeCell(cell sweep.Cell) trend.Observation {
	return trend.ObserveSweep(&sweep.Result{Experiments: []sweep.ExperimentResult{{Cells: []sweep.Cell{cell}}}})
}

func TestATrendTakesOnlyTheConfirmedRateOfASearch(t *testing.T) {
	for _, name := range []string{"v1/limit.json", "v1-mixes/mix-limit.json"} {
		limit := savedAs[*sweep.Limit](t, name)
		cell := sweep.Cell{Runs: limit.Steps, Limits: []*sweep.Limit{limit}}

		o := observeCell(cell)
		if want := limit.BytesPerSec / 1e6; len(o.Readings) != 1 || o.Readings[0].Value != want || o.Unfair != "" {
			t.Errorf("%s: got %+v, want only the rate %v", name, o, want)
		}

		limit.Confirmed = false
		if observeCell(cell).Unfair == "" {
			t.Errorf("%s: got a fair sample from a search that was not confirmed, want none", name)
		}
	}
}

func TestASearchHoldsTheLabelsAndEnvironmentOfItsSteps(t *testing.T) {
	t.Parallel()
	runner := &perf.Runner{Labels: perf.Labels{"env": "ci"}}
	given := kafkatest.Settings("max-throughput=200 duration=100ms confirm=100ms bootstrap-server=" + kafkatest.NewFake(t).Address)

	limit, err := sweep.FindLimit(t.Context(), runner, perf.Workload{Settings: given})
	kafkatest.Must(t, err)
	if limit.Labels["env"] != "ci" || limit.Environment.Kafka == "" || limit.Steps[0].Labels != nil {
		t.Errorf("got %+v, and %+v in a step, want them in the search alone", limit.Provenance, limit.Steps[0].Provenance)
	}
}

func TestATrendTakesEachWorkloadOfAFairMix(t *testing.T) {
	mix := savedAs[*perf.MixResult](t, "v1-mixes/mix.json")
	cell := sweep.Cell{Runs: []*perf.Result{mix.Total()}, Mixes: []*perf.MixResult{mix}}

	rates := map[string]float64{}
	for _, reading := range observeCell(cell).Readings {
		if reading.Figure == "throughput" {
			rates[reading.Workload] = reading.Value
		}
	}
	for _, w := range mix.Workloads {
		if got, want := rates[w.Name], w.Run.Flow().BytesPerSec/1e6; got != want {
			t.Errorf("%s: got %v MB/s, want %v", w.Name, got, want)
		}
	}

	mix.Workloads[0].Run.Verdict.Limiter = perf.ByOutage
	if got := observeCell(cell).Unfair; !strings.Contains(got, "a broker was down") {
		t.Errorf("got %q as the reason to leave the mix out, want its outage", got)
	}
}
