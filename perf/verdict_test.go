package perf

import (
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
)

// saturated is ten steady seconds against a nearby cluster that was always busy.
func saturated() *Result {
	r := &Result{Settings: Settings{}, Generator: Generator{Cores: 8, Busy: 0.05}, Produce: &Produce{SendLatency: &Latency{P50: 5}}}
	r.Produce.Records = 10_000
	r.Produce.Bytes = 60e6
	r.Produce.WireBytes = 60e6
	r.Produce.setWindow(10)

	for id := range int32(3) {
		r.Produce.Brokers = append(r.Produce.Brokers, BrokerShare{ID: id, Records: 3333, Requests: 100, MeanRequestMs: 5, Busy: 1})
		r.Brokers = append(r.Brokers, BrokerLoad{ID: id, RoundTripMs: 0.5})
	}
	for second := range 10 {
		r.Series = append(r.Series, Point{At: float64(second), Seconds: 1, Produced: 1000, P99: 8})
	}
	return r
}

// change makes a saturated run into another.
type change func(*Result)

func paced(rate float64) change { return func(r *Result) { r.Produce.TargetPerSec = rate } }

// used is what kperf got of its cores, and for how much more it waited.
func used(busy, waiting float64) run.Usage {
	coreSeconds := float64(runtime.GOMAXPROCS(0)) * float64(time.Second)
	return run.Usage{Elapsed: time.Second, CPU: time.Duration(busy * coreSeconds), Waiting: time.Duration(waiting * coreSeconds)}
}

func generatorThat(usage run.Usage) change {
	return func(r *Result) {
		r.Generator = describeUsage(usage)
		r.Generator.Cores = 8
	}
}

func generator(busy, waiting float64) change { return generatorThat(used(busy, waiting)) }

func contested(usage run.Usage) run.Usage {
	usage.Contested = true
	return usage
}

func requestsOf(ms, roundTripMs, busy float64) change {
	return func(r *Result) {
		for i := range r.Brokers {
			r.Produce.Brokers[i].MeanRequestMs = ms
			r.Produce.Brokers[i].Busy = busy
			r.Brokers[i].RoundTripMs = roundTripMs
		}
	}
}

func p99s(ms ...float64) change {
	return func(r *Result) {
		for i := range r.Series {
			r.Series[i].P99 = ms[i]
		}
	}
}

func followers(replication Replication) change {
	return func(r *Result) { r.Replication = &replication }
}

// readBy adds one consumer whose fetches went as the writes did, and which ended so many records behind.
func readBy(lag int64) change {
	return func(r *Result) {
		r.Consume = &Consume{Flow: r.Produce.Flow, Members: []Member{{Records: r.Produce.Records}}}
		r.EndToEnd = &EndToEnd{FinalLag: lag}
	}
}

func setting(name, value string) change { return func(r *Result) { r.Settings[name] = value } }

func TestTheVerdictFollowsTheEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		changes  []change
		limiter  Limiter
		says     string
		warnings string
	}{
		"cluster":  {nil, ByCluster, "a write took 5.00 ms against a round trip of 0.500 ms", ""},
		"throttle": {[]change{paced(1005)}, ByThrottle, "1,005", ""},
		"missed":   {[]change{paced(1100)}, ByCluster, "", "rate-missed"},
		"short":    {[]change{func(r *Result) { r.Produce.setWindow(1) }}, ByCluster, "", "short-run"},
		"quota":    {[]change{func(r *Result) { r.Produce.ThrottleSeconds = 6 }}, ByQuota, "6 s", "quota-throttled"},

		"all cores":                       {[]change{generator(0.95, 0)}, ByGenerator, "95%", "generator-bound"},
		"a shared core":                   {[]change{generator(0.5, 0.5)}, ByGenerator, "waited", "generator-bound"},
		"a busy machine and slow brokers": {[]change{generator(0.05, 0.9), requestsOf(400, 0.5, 1)}, ByCluster, "400 ms", ""},
		"cores that the brokers took":     {[]change{generatorThat(contested(used(0.33, 0.6)))}, ByCluster, "33%", ""},
		"one thread and idle brokers":     {[]change{generator(0.125, 0), requestsOf(5, 0.5, 0.1)}, ByGenerator, "90%", "generator-bound"},

		"distant brokers":       {[]change{requestsOf(52, 50, 1)}, ByRoundTrip, "50.0 ms", ""},
		"distant and saturated": {[]change{requestsOf(400, 50, 1)}, ByCluster, "400 ms", ""},
		"distant or saturated":  {[]change{requestsOf(100, 50, 1)}, ByUnknown, "both had a part", ""},
		"one buffer each round trip": {
			[]change{requestsOf(400, 50, 1), setting("command-property.send.buffer.bytes", "131072")}, ByUnknown, "socket buffer", ""},

		"everything idle": {[]change{generator(0.003, 0), requestsOf(5, 0.5, 0.1)}, ByUnknown, "no request to answer 90%", ""},
		"no round trip":   {[]change{requestsOf(5, 0, 1)}, ByUnknown, "no round trip was measured", ""},
		"a failed run":    {[]change{func(r *Result) { r.Failure = "no answer" }}, ByUnknown, "failed", ""},

		"a dead broker": {[]change{paced(2000), requestsOf(5, 0.5, 0.1), func(r *Result) { r.Brokers[1].DownSeconds = 4 }},
			ByOutage, "broker 1 did not answer for 4", "rate-missed outage"},
		"a stall under a quota": {[]change{func(r *Result) { r.Brokers[1].DownSeconds, r.Produce.ThrottleSeconds = 1.4, 6 }},
			ByQuota, "throttled kperf for 6", "outage quota-throttled"},
		"a quota beside a longer outage": {[]change{func(r *Result) { r.Brokers[1].DownSeconds, r.Produce.ThrottleSeconds = 6, 1.4 }},
			ByOutage, "broker 1 did not answer for 6", "outage quota-throttled"},
		"a slow leader": {[]change{func(r *Result) { r.Produce.Brokers[2].MeanRequestMs = 55 }}, BySlowBroker, "broker 2", "slow-broker"},
		"a leader that waits for a slow follower": {[]change{
			func(r *Result) { r.Produce.Brokers[2].MeanRequestMs = 55 },
			followers(Replication{Checked: true, Straggler: &Straggler{Broker: 0, LagMs: 50}}),
		}, BySlowBroker, "as a follower, broker 0", "slow-broker"},

		"followers behind": {[]change{paced(1000), followers(Replication{Checked: true, Behind: true, ShortBytesPerSec: 2e6})},
			ByCluster, "replicated 4.00 of the 6.00 MB/s", "followers-behind"},
		"followers unseen":  {[]change{paced(1000), followers(Replication{Reason: "denied"})}, ByThrottle, "", "replication-unchecked"},
		"followers keep up": {[]change{paced(1000), followers(Replication{Checked: true})}, ByThrottle, "", ""},

		"latency climbs":   {[]change{paced(1010), p99s(20, 32, 39, 55, 58, 70, 83, 88, 101, 110)}, ByCluster, "", "latency-growing"},
		"latency spikes":   {[]change{paced(1000), p99s(20, 22, 19, 21, 20, 23, 20, 22, 900, 21)}, ByThrottle, "", ""},
		"latency steps up": {[]change{paced(1000), p99s(20, 22, 19, 21, 20, 20, 300, 310, 290, 305)}, ByThrottle, "", ""},
		"latency of a ramp": {[]change{paced(1000), setting("throughput", "500..1500"), p99s(20, 32, 39, 55, 58, 70, 83, 88, 101, 110)},
			ByThrottle, "", ""},

		"a stall that holds most records": {[]change{paced(2000), func(r *Result) { r.Produce.SendLatency.P50 = 5100 }},
			ByCluster, "", "rate-missed"},
		"a stall from the start": {[]change{paced(2000), func(r *Result) { r.Produce.SendLatency.P50, r.Series = 5100, nil }},
			ByCluster, "", "rate-missed"},

		"consumers keep up":          {[]change{paced(1000), readBy(100)}, ByThrottle, "", ""},
		"consumers wait for brokers": {[]change{paced(1000), readBy(5000)}, ByCluster, "a fetch took", "consumers-behind"},
		"consumers process":          {[]change{paced(1000), readBy(5000), setting("processing-time", "1ms")}, ByConsumers, "100%", "consumers-behind"},
		"consumers seldom fetch":     {[]change{paced(1000), requestsOf(5, 0.5, 0.1), readBy(5000)}, ByConsumers, "5,000", "consumers-behind"},
		"another's open transaction": {[]change{paced(1000), readBy(5000), func(r *Result) { r.warn("open-transaction", "") }},
			ByArrivals, "open transaction", "open-transaction"},

		"a transaction that ended": {[]change{paced(1000), readBy(0), func(r *Result) { r.warn("open-transaction", "") }},
			ByThrottle, "", "open-transaction"},

		"drifting": {[]change{func(r *Result) {
			for i := range r.Series {
				r.Series[i].Produced = int64(500 + 100*i)
			}
		}}, ByCluster, "", "drifting"},
		"noisy": {[]change{func(r *Result) { r.Series[1].Produced, r.Series[8].Produced = 300, 2000 }}, ByCluster, "", ""},
	} {
		r := saturated()
		for _, change := range c.changes {
			change(r)
		}
		r.judge()

		var codes []string
		for _, w := range r.Warnings {
			codes = append(codes, string(w.Code))
		}
		if r.Verdict.Limiter != c.limiter || !strings.Contains(r.Verdict.Evidence, c.says) || strings.Join(codes, " ") != c.warnings {
			t.Errorf("%s: got %+v with %v, want %s saying %q with [%s]", name, r.Verdict, codes, c.limiter, c.says, c.warnings)
		}
		if r.Verdict.Next == "" && c.limiter != ByThrottle {
			t.Errorf("%s: got no advice, want what to try next", name)
		}
	}
}

func TestAGeneratorsLimitAdvisesTheBatchEngineOnlyWhereItTakesTheLoad(t *testing.T) {
	for _, c := range []struct {
		mode     Mode
		settings string
		advised  bool
	}{
		{ModeProduce, "engine=client key-distribution=zipf compression=lz4 throughput=1000", true},
		{ModeEndToEnd, "engine=client consumer-groups=3", true},
		{ModeProduce, "engine=batch", false},
		{ModeProduce, "engine=client transaction-duration=1s", false},
		{ModeProduce, "engine=client partitioner.rack.aware=true client.rack=a", false},
		{ModeEndToEnd, "engine=client processing-time=1ms", false},
	} {
		r := saturated()
		r.Mode, r.Settings = c.mode, kafkatest.Settings(c.settings)
		generator(0.95, 0)(r)
		r.judge()

		if advised := strings.Contains(r.Verdict.Next, "--engine batch"); advised != c.advised {
			t.Errorf("%s %s: got the advice %q, want the batch engine in it: %t", c.mode, c.settings, r.Verdict.Next, c.advised)
		}
	}
}

// A confirming step has 30 points. Its latency here is 100 ms with much noise, and its queue grows or does not.
func TestAGrowingQueueIsToldFromNoise(t *testing.T) {
	const trials = 400
	random := rand.New(rand.NewPCG(1, 2))

	for _, c := range []struct{ msPerSecond, least, most float64 }{{0, 0, 0.01}, {10, 0.97, 1}} {
		found := 0.0
		for range trials {
			r := &Result{Produce: &Produce{Flow: Flow{Seconds: 30, TargetPerSec: 1000}}}
			for second := range 30 {
				ms := 100*math.Exp(0.4*random.NormFloat64()) + c.msPerSecond*float64(second)
				r.Series = append(r.Series, Point{At: float64(second), Seconds: 1, P99: ms})
			}

			if r.latencyGrew(settings.Saved(nil), func(p Point) float64 { return p.P99 }) != "" {
				found++
			}
		}

		if share := found / trials; share < c.least || share > c.most {
			t.Errorf("%v ms a second: got growth in %v of the runs, want %v to %v", c.msPerSecond, share, c.least, c.most)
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
