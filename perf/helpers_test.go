package perf_test

import (
	"context"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// bench is a fake cluster, and settings that every run on it shares.
type bench struct {
	*kafkatest.Fake
	t      *testing.T
	ctx    context.Context
	shared string
	runner perf.Runner
}

func newBench(t *testing.T, shared string) *bench {
	t.Parallel()
	return &bench{Fake: kafkatest.NewFake(t), t: t, ctx: t.Context(), shared: shared}
}

func bothEngines(t *testing.T, test func(t *testing.T, b *bench)) {
	t.Parallel()
	for _, engine := range []string{"client", "batch"} {
		t.Run(engine, func(t *testing.T) { test(t, newBench(t, "topic=orders engine="+engine)) })
	}
}

func (b *bench) try(mode perf.Mode, pairs string, expect ...string) (*perf.Result, error) {
	settings := kafkatest.Settings("bootstrap-server=" + b.Address + " record-size=100 heartbeat.interval.ms=50 " + b.shared + " " + pairs)
	return b.runner.Run(b.ctx, perf.Workload{Mode: mode, Settings: settings, Expect: expect})
}

func (b *bench) run(mode perf.Mode, pairs string, expect ...string) *perf.Result {
	b.t.Helper()
	result, err := b.try(mode, pairs, expect...)
	kafkatest.Must(b.t, err)
	return result
}

// succeed is run for a run that must not fail.
func (b *bench) succeed(mode perf.Mode, pairs string, expect ...string) *perf.Result {
	b.t.Helper()
	result := b.run(mode, pairs, expect...)
	if result.Failure != "" {
		b.t.Fatalf("%s: %s %+v", pairs, result.Failure, result.Produce)
	}
	return result
}

func due(p *perf.Produce) int64 { return p.Records + p.Failed + p.Unconfirmed + p.Unsent }
