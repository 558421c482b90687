package perf_test

import (
	"cmp"
	"context"
	"strings"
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
		b.t.Fatalf("%s: got failure %q, want none; produced %+v", pairs, result.Failure, result.Produce)
	}
	return result
}

func due(p *perf.Produce) int64 { return p.Records + p.Failed + p.Unconfirmed + p.Unsent }

// Each of the helpers below checks one thing, and lets the test go on if the check fails.

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantOtherThan[T comparable](t *testing.T, what string, got, unwanted T) {
	t.Helper()
	if got == unwanted {
		t.Errorf("%s: got %v, want anything else", what, got)
	}
}

func wantAtLeast[T cmp.Ordered](t *testing.T, what string, got, least T) {
	t.Helper()
	if got < least {
		t.Errorf("%s: got %v, want at least %v", what, got, least)
	}
}

func wantAtMost[T cmp.Ordered](t *testing.T, what string, got, most T) {
	t.Helper()
	if got > most {
		t.Errorf("%s: got %v, want at most %v", what, got, most)
	}
}

func wantBelow[T cmp.Ordered](t *testing.T, what string, got, bound T) {
	t.Helper()
	if got >= bound {
		t.Errorf("%s: got %v, want less than %v", what, got, bound)
	}
}

func wantContains(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s: got %q, want it to contain %q", what, got, part)
	}
}

func wantErrorWith(t *testing.T, what string, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got error %v, want one with %q", what, err, part)
	}
}

func wantFailure(t *testing.T, what string, r *perf.Result) {
	t.Helper()
	if r.Failure == "" {
		t.Errorf("%s: got no failure, want one", what)
	}
}

func wantWarning(t *testing.T, r *perf.Result, code perf.WarningCode) {
	t.Helper()
	if !r.Warned(code) {
		t.Errorf("got warnings %+v, want %s among them", r.Warnings, code)
	}
}

func wantNoWarning(t *testing.T, r *perf.Result, code perf.WarningCode) {
	t.Helper()
	if r.Warned(code) {
		t.Errorf("got warnings %+v, want no %s among them", r.Warnings, code)
	}
}
