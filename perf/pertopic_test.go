package perf_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const threeTopics = "topic=orders topics=3 per-topic=true partitions=2 producers=2 consumer-groups=2 "

func TestEachProducerAndGroupBelongsToOneTopic(t *testing.T) {
	for _, variant := range []string{"acks=all", "transaction-duration=5ms", "group-type=consumer", "group-type=share"} {
		t.Run(variant, func(t *testing.T) {
			b := newBench(t, threeTopics+variant)
			r := b.succeed(perf.ModeEndToEnd, "num-records=600", "lost==0")
			wantEqual(t, "records read", r.Consume.Records, 2*600)

			topicOf := map[int64]string{} // by producer id
			for number := range 3 {
				topic := fmt.Sprint("orders-", number+1)
				for _, record := range kafkatest.ReadAll(t, b.Address, topic, 200) {
					if _, known := topicOf[record.ProducerID]; !known {
						topicOf[record.ProducerID] = topic
					}
					wantEqual(t, "the topic of a producer", topicOf[record.ProducerID], topic)
				}
			}
			wantEqual(t, "producers", len(topicOf), 6)

			groupsOf := map[string]int{}
			for _, member := range r.Consume.Members {
				topics := slices.Compact(member.Topics)
				wantEqual(t, "topics of "+member.Group, len(topics), 1)
				wantEqual(t, "records of "+member.Group, member.Records, 200)
				groupsOf[topics[0]]++
			}
			wantEqual(t, "groups of each topic", fmt.Sprint(groupsOf), "map[orders-1:2 orders-2:2 orders-3:2]")
		})
	}
}

func TestAFaultInOneOfSeveralTopicsIsCountedOnce(t *testing.T) {
	for want, fault := range kafkatest.Faults {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			b := newBench(t, threeTopics+"enable.idempotence=false linger=100ms")

			done := false
			b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
				done = done || kafkatest.Tamper(request, fault)
				return true
			})

			found := b.run(perf.ModeEndToEnd, "num-records=600 timeout=2s").EndToEnd
			wantEqual(t, "lost, duplicated and reordered", [3]int64{found.Lost, found.Duplicated, found.Reordered}, want)
		})
	}
}

func TestPerTopicRefusesWhatItCannotRun(t *testing.T) {
	b := newBench(t, "per-topic=true num-records=10")

	_, err := b.try(perf.ModeProduce, "topics=2 engine=batch")
	wantErrorWith(t, "the batch engine", err, "cannot do per-topic")

	_, err = b.try(perf.ModeEndToEnd, "topic=many topics=10000 consumer-groups=1000 consumers=1000")
	wantErrorWith(t, "too many clients", err, "connections, and this process may open only")
	wantEqual(t, "partitions created", len(b.PartitionInfos("many-1")), 0)
}
