//go:build kafka

package kafka

import (
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const shopMix = `
name: shop
settings: {warmup: 1s, duration: 6s}
workloads:
  - name: orders
    settings: {topic: mix-orders, throughput: 1MB/s, record-size: 2KB, key-distribution: random, consumer-groups: 2}
  - name: clicks
    settings: {topic: mix-clicks, throughput: 3000, record-size: 400, compression: zstd, acks: 1}
  - name: bulk
    mode: produce
    settings: {topic: mix-bulk, num-records: 20k, start-after: 2s, partitions: 2}
  - name: backfill
    mode: consume
    settings: {topic: mix-orders, start-after: 3s}
  - name: temporary
    settings: {throughput: 100}
expect: ["lost==0", "failed==0"]
`

func TestEachWorkloadOfAMixMatchesItsTopicsEndOffsets(t *testing.T) {
	t.Parallel()
	file := kafkatest.WriteFile(t, "shop.yaml", shopMix)
	mix := kafkatest.Decode[perf.MixResult](t, kperf.Command(t, "run --format=json"+on, file).Expect(0))

	written := map[string]int64{}
	for _, name := range []string{"orders", "clicks", "bulk"} {
		produce := mix.Run(name).Produce
		written[name] = produce.Records
		if produce.Warmup != nil {
			written[name] += produce.Warmup.Records
		}

		if produce.Records == 0 {
			t.Errorf("%s: got no records, want some", name)
		}
		expectStored(t, shared, "mix-"+name, written[name])
	}

	orders := mix.Run("orders")
	if got, want := orders.Consume.Records, 2*orders.Produce.Records; got != want {
		t.Errorf("two groups of orders: got %d records read, want %d", got, want)
	}

	backfill := mix.Workloads[3]
	if backfill.StartSeconds < 3 {
		t.Errorf("backfill: got a start at %v s, want 3 s or later", backfill.StartSeconds)
	}
	if got := backfill.Run.Consume.Records; got == 0 || got > written["orders"] {
		t.Errorf("backfill: got %d records read, want from 1 to the %d of orders", got, written["orders"])
	}

	expectGone(t, mix.Run("temporary").Topics[0])
}

func TestAMixThatKafkaRefusesInPartLeavesNoTopic(t *testing.T) {
	t.Parallel()
	file := kafkatest.WriteFile(t, "refused.yaml", `
settings: {duration: 2s}
workloads:
  - {name: fine, settings: {topic: mix-never-used}}
  - {name: refused, settings: {topic-config: {cleanup.policy: sideways}}}
`)

	process := kperf.Command(t, "run"+on, file)
	process.Expect(1)
	if got, want := process.Err.String(), "workload refused cannot start"; !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}

	expectGone(t, "mix-never-used")
}

// expectGone waits, because the brokers learn of a deletion one by one.
func expectGone(t *testing.T, topic string) {
	t.Helper()
	cl := admin(t, shared)

	kafkatest.Eventually(t, topic+" is gone", func() bool {
		topics, err := cl.ListTopics(t.Context())
		return err == nil && !topics.Has(topic)
	})
}
