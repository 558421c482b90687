package perf_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func TestAProgramsResultsSayWhereTheyCameFrom(t *testing.T) {
	b := newBench(t, "num-records=10")
	b.runner.Labels = perf.Labels{"commit": "4f2a9c1"}
	host, err := os.Hostname()
	kafkatest.Must(t, err)

	run := b.succeed(perf.ModeProduce, "")
	mix := b.succeedMix(perf.Workload{Name: "orders", Mode: perf.ModeProduce})
	merged, err := perf.Merge(run, b.succeed(perf.ModeProduce, ""))
	kafkatest.Must(t, err)

	for kind, got := range map[string]perf.Provenance{"run": run.Provenance, "mix": mix.Provenance, "merge": merged.Provenance} {
		wantEqual(t, kind+": label", got.Labels["commit"], "4f2a9c1")
		wantEqual(t, kind+": host", got.Environment.Host, host)
		if got.Environment.Kperf == "" || !strings.HasPrefix(got.Environment.Kafka, "at least ") {
			t.Errorf("%s: got %+v, want kperf's version and the least of Kafka's", kind, got.Environment)
		}
	}
	wantEqual(t, "a workload's own environment", mix.Run("orders").Environment, perf.Environment{})

	b.runner.Labels = perf.Labels{"no spaces": "x"}
	if _, err := b.try(perf.ModeProduce, ""); !errors.Is(err, perf.ErrBadInput) {
		t.Errorf("got error %v for a bad label, want bad input", err)
	}
}
