//go:build kafka

package kafka

import (
	"context"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/wait"
)

const (
	ombWorkload = `name: three topics, two subscriptions
topics: 3
partitionsPerTopic: 4
messageSize: 300
payloadFile: payload/absent.data
subscriptionsPerTopic: 2
consumerPerSubscription: 2
producersPerTopic: 2
producerRate: 600
testDurationMinutes: 30
`
	ombDriver = `name: Kafka
driverClass: io.openmessaging.benchmark.driver.kafka.KafkaBenchmarkDriver
replicationFactor: 2
topicConfig: |
  flush.messages=5000
producerConfig: |
  linger.ms=1
consumerConfig: |
  enable.auto.commit=false
  heartbeat.interval.ms=200
`
)

func TestAnImportedWorkloadRunsAsItsFileAsks(t *testing.T) {
	t.Parallel()
	const seconds, perTopic = 5, 200

	workload, driver := kafkatest.WriteFile(t, "w.yaml", ombWorkload), kafkatest.WriteFile(t, "d.yaml", ombDriver)
	scenario := kafkatest.WriteFile(t, "s.yaml", kperf.Command(t, "import", workload, "--driver", driver).Expect(0))

	cl := admin(t, shared)
	watching, stop := context.WithCancel(t.Context())
	seen := make(chan map[string]map[string]int, 1)
	go func() { seen <- watchReaders(watching, cl, "omb-imported") }()

	kperf.Command(t, "run --topic omb-imported --duration 5s --warmup 0 --expect lost==0"+on, scenario).Expect(0)
	stop()
	readers := <-seen

	groups := map[string]int{}
	for _, topic := range []string{"omb-imported-1", "omb-imported-2", "omb-imported-3"} {
		expectImportedLayout(t, cl, topic)

		maps.Copy(groups, readers[topic])
		if got := len(readers[topic]); got != 2 {
			t.Errorf("%s: got the groups %v, want 2", topic, readers[topic])
		}

		// A busy machine may leave the last records unsent.
		ends, err := cl.ListEndOffsets(t.Context(), topic)
		kafkatest.Must(t, err)
		stored := 0
		ends.Each(func(end kadm.ListedOffset) { stored += int(end.Offset) })
		if want := seconds * perTopic; stored > want || stored < want*8/10 {
			t.Fatalf("%s: got %d records, want %d", topic, stored, want)
		}

		producers := map[int64]bool{}
		for _, record := range kafkatest.ReadAll(t, shared, topic, stored) {
			producers[record.ProducerID] = true
			if len(record.Value) != 300 {
				t.Fatalf("%s: got a value of %d bytes, want 300", topic, len(record.Value))
			}
		}
		if len(producers) != 2 {
			t.Errorf("%s: got %d producers, want 2", topic, len(producers))
		}
	}

	if len(groups) != 6 {
		t.Errorf("got the groups %v, want 6 that each read one topic", groups)
	}
	for group, members := range groups {
		if members != 2 {
			t.Errorf("%s: got %d members, want 2", group, members)
		}
	}
}

func expectImportedLayout(t *testing.T, cl *kadm.Client, topic string) {
	t.Helper()
	details, err := cl.ListTopics(t.Context(), topic)
	kafkatest.Must(t, err)
	if got := details[topic].Partitions; len(got) != 4 || got.NumReplicas() != 2 {
		t.Errorf("%s: got %d partitions of %d replicas, want 4 of 2", topic, len(got), got.NumReplicas())
	}

	configs, err := cl.DescribeTopicConfigs(t.Context(), topic)
	kafkatest.Must(t, err)
	got := ""
	for _, config := range configs[0].Configs {
		if config.Key == "flush.messages" {
			got = config.MaybeValue()
		}
	}
	if got != "5000" {
		t.Errorf("%s: got flush.messages %q, want 5000", topic, got)
	}
}

// watchReaders asks the brokers until the context ends. It returns the most members that each group had, by the topics
// with the prefix that they were assigned.
func watchReaders(ctx context.Context, cl *kadm.Client, prefix string) map[string]map[string]int {
	readers := map[string]map[string]int{}
	for wait.For(ctx, 250*time.Millisecond) {
		groups, _ := cl.DescribeGroups(ctx) // Other tests' groups come and go, and the next look will do.
		for _, group := range groups {
			for topic := range group.AssignedPartitions() {
				if !strings.HasPrefix(topic, prefix) {
					continue
				}
				if readers[topic] == nil {
					readers[topic] = map[string]int{}
				}
				readers[topic][group.Group] = max(readers[topic][group.Group], len(group.Members))
			}
		}
	}
	return readers
}
