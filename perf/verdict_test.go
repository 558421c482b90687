package perf

import (
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/settings/expect"
)

// saturated is ten steady seconds against a cluster that was always busy.
func saturated() *Result {
	r := &Result{Settings: Settings{}, Generator: Generator{Cores: 8, Busy: 0.05}, Produce: &Produce{SendLatency: &Latency{P50: 5}}}
	r.Produce.Records = 10_000
	r.Produce.setWindow(10)
	for id := range int32(3) {
		r.Produce.Brokers = append(r.Produce.Brokers, BrokerShare{ID: id, Records: 3333, Requests: 100, MeanRequestMs: 5, Busy: 1})
	}
	for second := range 10 {
		r.Series = append(r.Series, Point{At: float64(second), Seconds: 1, Produced: 1000})
	}
	return r
}

func TestTheVerdictFollowsTheEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*Result)
		limiter  Limiter
		says     string
		warnings []string
	}{
		"cluster":   {func(*Result) {}, ByCluster, "100%", nil},
		"throttle":  {func(r *Result) { r.Produce.TargetPerSec = 1005 }, ByThrottle, "1,005", nil},
		"missed":    {func(r *Result) { r.Produce.TargetPerSec = 1100 }, ByCluster, "", []string{"rate-missed"}},
		"all cores": {func(r *Result) { r.Generator.Busy = 0.95 }, ByGenerator, "95%", []string{"generator-bound"}},
		"one core of eight, idle brokers": {func(r *Result) {
			r.Generator.Busy, r.Produce.Brokers = 0.125, []BrokerShare{{Busy: 0.1}}
		}, ByGenerator, "90%", []string{"generator-bound"}},
		"dead cluster": {func(r *Result) { r.Failure, r.Produce.Brokers = "no answer", []BrokerShare{{Busy: 0.1}} }, ByCluster, "", nil},
		"quota":        {func(r *Result) { r.Produce.ThrottleSeconds = 6 }, ByQuota, "6 s", []string{"quota-throttled"}},
		"slow broker":  {func(r *Result) { r.Produce.Brokers[2].MeanRequestMs = 55 }, BySlowBroker, "broker 2", []string{"slow-broker"}},
		"short":        {func(r *Result) { r.Produce.setWindow(1) }, ByCluster, "", []string{"short-run"}},
		"drifting": {func(r *Result) {
			for i := range r.Series {
				r.Series[i].Produced = int64(500 + 100*i)
			}
		}, ByCluster, "", []string{"drifting"}},
		"noisy": {func(r *Result) { r.Series[1].Produced, r.Series[8].Produced = 300, 2000 }, ByCluster, "", nil},
	} {
		r := saturated()
		c.change(r)
		r.judge()
		var codes []string
		for _, w := range r.Warnings {
			codes = append(codes, string(w.Code))
		}

		if r.Verdict.Limiter != c.limiter || !strings.Contains(r.Verdict.Evidence, c.says) || !slices.Equal(codes, c.warnings) {
			t.Errorf("%s: got %+v with %v, want %s saying %q with %v", name, r.Verdict, codes, c.limiter, c.says, c.warnings)
		}
	}
}

func TestExpectations(t *testing.T) {
	r := saturated()
	r.Produce.Latency, r.Produce.BytesPerSec, r.Produce.Unsent = &Latency{P50: 5, P99: 20, P999: 30, Count: 10_000}, 100e6, 50
	for text, want := range map[string]bool{
		"p99<50ms": true, "p99 < 20ms": false, "p99<=0.02s": true, "p99.9<1s": false, // the unsent fill that tail
		"throughput>=100MB/s": true, "throughput>1k": false, "failed==0": true, "unsent=0": false, "unsent!=0": true,
		"e2e.p99<1s": false, "lost==0": false, "consume.throughput>0": false, // no data
	} {
		expectations, err := expect.ParseAll("", []string{text})
		r.check(expectations)
		if err != nil || r.Met() != want {
			t.Errorf("%s: got %+v, %v, want met to be %t", text, r.Expectations, err, want)
		}
	}

	for _, text := range []string{"p99", "p98<1s", "p99<50", "throughput>fast", "<5"} {
		if _, err := expect.Parse(text); err == nil {
			t.Errorf("%q: got no error, want one", text)
		}
	}
}
