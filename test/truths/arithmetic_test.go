//go:build truths

package truths

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

const (
	linkMBps = 3
	// framing is the most of a link that headers and requests may take.
	framing = 0.12
	// A search here takes smaller steps than a user's would, to keep the tests short.
	searchFlags = "--partitions 12 --duration 5s --confirm 20s --max-time 5m"
)

// linked is a cluster whose limit is arithmetic.
type linked struct {
	site
	kind    string
	brokers int
	found   *findings // keeps what its searches find, unless it is nil
}

func behindLinks(t *testing.T, kind string, brokers int) linked {
	t.Helper()
	links := served(t, "--cluster %s --brokers %d --broker-network %dMB/s", kind, brokers, linkMBps)
	return linked{site: links, kind: kind, brokers: brokers}
}

// carries returns the producers' MB/s that fill the links, in or out.
func (c linked) carries(replication, groups int) float64 {
	return float64(c.brokers) * linkMBps / float64(max(replication, replication-1+groups))
}

func (c linked) note(t *testing.T, situation, truth, given string) {
	t.Helper()
	kind := map[string]string{"embedded": "embedded", "kafka": "Kafka"}[c.kind]
	note(t, ofArithmetic, fmt.Sprintf("%s; %d %s brokers", situation, c.brokers, kind), truth, given)
}

// measureUnstalled measures a second time if the rate is too low, because links carry nothing while a busy machine
// stalls their relay. Nothing excuses a rate that is too high, so that one stands.
func measureUnstalled[R perf.Result | sweep.Limit](t *testing.T, truth float64, measure func() (*R, float64)) *R {
	t.Helper()

	// This is a little stricter than wantRate, because plans are then held to the rate that was found.
	const suspicious = 0.9

	result, bytesPerSec := measure()
	if bytesPerSec/units.MB < suspicious*truth {
		t.Logf("got only %.3f MB/s of %.3f, so it is measured again", bytesPerSec/units.MB, truth)
		result, _ = measure()
	}
	return result
}

// wantRate allows nothing above the truth but what a link's buffers hold.
func (c linked) wantRate(t *testing.T, situation string, bytesPerSec, truth float64) {
	t.Helper()
	got := bytesPerSec / units.MB
	c.note(t, situation, units.Figure(truth)+" MB/s", units.Figure(got)+" MB/s")

	if got < (1-framing)*truth || got > 1.01*truth {
		t.Errorf("%s: got %.3f MB/s, want %.3f or up to 12%% less", situation, got, truth)
	}
}

func (c linked) produce(t *testing.T, replication int) *perf.Result {
	t.Helper()
	truth := c.carries(replication, 0)
	r := measureUnstalled(t, truth, func() (*perf.Result, float64) {
		r := c.run(t, "produce --partitions 12 --replication-factor %d --warmup 3s --duration 10s", replication)
		return r, r.Produce.BytesPerSec
	})

	c.wantRate(t, fmt.Sprint("`produce`, replication ", replication), r.Produce.BytesPerSec, truth)
	wantLimiter(t, r, perf.ByCluster)
	wantWarned(t, r, warning.FollowersBehind, false)
	wantWarned(t, r, warning.SlowBroker, false)

	for _, broker := range r.Brokers {
		received := float64(broker.ReceivedBytes) / r.Produce.Seconds / units.MB
		if math.Abs(received-linkMBps) > framing*linkMBps {
			t.Errorf("broker %d: got %.3f MB/s received, want its link's %d", broker.ID, received, linkMBps)
		}
	}
	return r
}

func (c linked) wantLimit(t *testing.T, situation, flags string, truth float64) (mbps float64) {
	t.Helper()
	limit := measureUnstalled(t, truth, func() (*sweep.Limit, float64) {
		limit := c.search(t, "%s %s", searchFlags, flags)
		return limit, limit.BytesPerSec
	})
	c.wantRate(t, situation, limit.BytesPerSec, truth)

	if !limit.Confirmed || limit.AtLeast || limit.Limiter != perf.ByCluster {
		t.Errorf("%s: got %q, want a confirmed limit of the cluster", situation, limit.Conclusion)
	}
	for i, trial := range limit.Trials {
		t.Logf("step %d asked for %.0f records/s: %s %s", i+1, trial.TargetPerSec, trial.Reason, verdictText(limit.Steps[i].Verdict))
	}
	return limit.BytesPerSec / units.MB
}

func (c linked) limitWithGroups(t *testing.T, load fanOut) {
	t.Helper()

	// The cap only shortens the first step, whose backlog every group must read.
	truth := c.carries(load.replication, load.groups)
	mbps := c.wantLimit(t, "`limit`, "+load.String(), fmt.Sprintf("%s --max-throughput %vMB/s", load.flags(), 2*truth), truth)
	if c.found != nil {
		c.found.addLimit(load, mbps)
	}
}

// limitAtAcksOne has several producers, which win more of each link than the followers do.
func (c linked) limitAtAcksOne(t *testing.T) {
	t.Helper()
	c.wantLimit(t, "`limit --acks 1`", "--acks 1 --producers 4", c.carries(3, 0))
}

func (c linked) produceAtAcksOne(t *testing.T) {
	t.Helper()
	r := c.run(t, "produce --partitions 12 --acks 1 --producers 4 --duration 10s")

	written, replicated := r.Produce.BytesPerSec/units.MB, r.ReplicatedBytesPerSec()/units.MB
	given := fmt.Sprintf("%s MB/s, with no warning", units.Figure(written))
	if r.Warned(warning.FollowersBehind) {
		given = fmt.Sprintf("`followers-behind`: %s of %s MB/s replicated", units.Figure(replicated), units.Figure(written))
	}
	c.note(t, "`produce --acks 1`", "not sustained", given)

	wantWarned(t, r, warning.FollowersBehind, true)
	if r.Verdict.Resource != perf.ResourceReplication {
		t.Errorf("got the verdict %+v, want the resource replication", r.Verdict)
	}

	// Two followers share what the producers leave of the links.
	left := (float64(c.brokers)*linkMBps - written) / 2
	if math.Abs(replicated-left) > 0.25*left {
		t.Errorf("got %.3f of %.3f MB/s replicated, want about %.3f", replicated, written, left)
	}
}

// These need the least noise, so they share the machine with no other test, and wait until Kafka has started.
func TestClustersCarryWhatTheirLinksDo(t *testing.T) {
	found := &findings{limits: map[fanOut]float64{}}
	t.Run("measure", func(t *testing.T) { measureBehindLinks(t, found) })
	t.Run("plans from calibrate", found.comparePlans)
}

func measureBehindLinks(t *testing.T, found *findings) {
	kafka := behindLinks(t, "kafka", 3)
	kafka.run(t, "e2e --partitions 12 --consumer-groups 2 --throughput 1MB/s --duration 10s") // This warms the JVMs.

	checks := []struct {
		name string
		run  func(*testing.T, linked)
	}{
		{"3 groups", func(t *testing.T, c linked) { c.limitWithGroups(t, fanOut{3, 3}) }},
		{"8 groups", func(t *testing.T, c linked) { c.limitWithGroups(t, fanOut{3, 8}) }},
		{"limit at acks=1", func(t *testing.T, c linked) { c.limitAtAcksOne(t) }},
		{"replication 3", func(t *testing.T, c linked) { c.planFromWritesAlone(t, c.produce(t, 3)) }},
		{"replication 1", func(t *testing.T, c linked) { c.produce(t, 1) }},
		{"produce at acks=1", func(t *testing.T, c linked) { c.produceAtAcksOne(t) }},
	}

	// Each check fills the links, so on one cluster they take turns.
	t.Run("kafka", func(t *testing.T) {
		t.Parallel()
		for _, check := range checks {
			t.Run(check.name, func(t *testing.T) { check.run(t, kafka) })
		}
	})

	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		embedded := behindLinks(t, "embedded", 3)
		embedded.found = found
		for _, check := range checks {
			t.Run(check.name, func(t *testing.T) { check.run(t, embedded) })
		}

		t.Run("a step that is a little too fast", embedded.failsJustAboveTheLimit)
		t.Run("six brokers", func(t *testing.T) { behindLinks(t, "embedded", 6).produce(t, 3) })
	})

	calibrateAndSearch(t, found)
}

// A leader sends a copy to each group and to the one follower that is left. The lost broker's partitions need not fall
// evenly to the others, so the link of the one that leads the most is full first.
func TestTheLimitWithABrokerDown(t *testing.T) {
	const brokers, groups = 3, 6
	ifEven := linked{brokers: brokers - 1}.carries(brokers-1, groups)

	var unevenness float64 // the busiest leader's share of the records, over an even share
	limit := measureUnstalled(t, ifEven, func() (*sweep.Limit, float64) {
		flags := fmt.Sprintf("limit --format json --brokers %d --broker-network %dMB/s %s %s --max-throughput %vMB/s",
			brokers, linkMBps, searchFlags, fanOut{brokers, groups}.flags(), 2*ifEven)
		limit := kafkatest.Decode[sweep.Limit](t, kperf.Command(t, flags, "--fault", "before stop broker 2").Expect(0))

		written := limit.Answer().Produce
		busiest := slices.MaxFunc(written.Brokers, func(a, b perf.BrokerShare) int { return cmp.Compare(a.Records, b.Records) })
		unevenness = (brokers - 1) * units.Ratio(busiest.Records, written.Records)
		return limit, limit.BytesPerSec * unevenness
	})

	whole := linked{kind: "embedded", brokers: brokers}
	whole.wantRate(t, "`limit` with a broker down, 6 consumer groups", limit.BytesPerSec, ifEven/unevenness)
	if !limit.Confirmed || limit.AtLeast || fmt.Sprint(limit.Faults) != "[stop broker 2]" {
		t.Errorf("got %q under %q, want a confirmed limit with broker 2 stopped", limit.Conclusion, limit.Faults)
	}
}

// With its headers, 97.5% of the arithmetic is about 2% more than the links carry. A search of a file begins at its rate.
func (c linked) failsJustAboveTheLimit(t *testing.T) {
	file := kafkatest.WriteFile(t, "load.yaml", fmt.Sprintf(
		"workloads: [{name: orders, settings: {partitions: 12, consumer-groups: 3, throughput: %.3fMB/s}}]", 0.975*c.carries(3, 3)))
	search := c.command(t, "limit %s --duration 10s --confirm 1s --max-time 25s", file)
	_ = search.Run() // Whether a lower rate holds in that time is beside the point.

	first := kafkatest.Decode[sweep.Limit](t, search.Out.String()).Trials[0]
	given := "passes"
	if !first.Passed {
		given = "fails: " + first.Reason
	}
	c.note(t, "a step 2% above the limit", "fails", given)

	if first.Passed {
		t.Errorf("got the step %+v, want it to fail", first)
	}
}
