package perf_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// spread returns the records in each partition of the fake's topic.
func (b *bench) spread() (counts []int64) {
	for _, partition := range b.PartitionInfos(kafkatest.Topic) {
		counts = append(counts, partition.HighWatermark)
	}
	return counts
}

func TestAPartitionerSpreadsRecordsAsItsOriginalDoes(t *testing.T) {
	t.Parallel()
	const (
		roundRobin = "partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner "
		keyed      = "key-distribution=range record-key-range=10 "
	)
	// The spreads of keys 0 to 9 are those of kcat with the same partitioner.
	tests := []struct {
		mode        perf.Mode
		pairs, want string
	}{
		{perf.ModeProduce, roundRobin, "[10 10 10]"},
		{perf.ModeProduce, roundRobin + "key-distribution=range record-key-range=1", "[10 10 10]"},
		{perf.ModeEndToEnd, roundRobin, "[10 10 10]"},
		{perf.ModeProduce, keyed + "partitioner.class=DefaultPartitioner partitioner.ignore.keys=true", "[12 6 12]"},
		{perf.ModeProduce, keyed + "partitioner=murmur2_random", "[12 6 12]"},
		{perf.ModeProduce, keyed + "partitioner=consistent_random", "[6 15 9]"},
		{perf.ModeProduce, keyed + "partitioner=fnv1a_random", "[6 12 12]"},
		{perf.ModeProduce, "partitioner=consistent", "[30 0 0]"},
	}

	for _, test := range tests {
		t.Run(string(test.mode)+" "+test.pairs, func(t *testing.T) {
			bothEngines(t, func(t *testing.T, b *bench) {
				b.succeed(test.mode, "num-records=30 fetch.max.wait.ms=10 "+test.pairs)
				wantEqual(t, "records in each partition", fmt.Sprint(b.spread()), test.want)
			})
		})
	}
}

func TestTheUniformStickyPartitionerSpreadsOneKey(t *testing.T) {
	b := newBench(t, "topic=orders num-records=300 batch-size=500 key-distribution=range record-key-range=1")
	b.succeed(perf.ModeProduce, "partitioner.class=org.apache.kafka.clients.producer.UniformStickyPartitioner")

	wantBelow(t, "records in the fullest partition", slices.Max(b.spread()), 300)
}

func TestARackAwareProducerWritesToItsOwnRack(t *testing.T) {
	b := newBench(t, "topic=orders num-records=300 batch-size=500")
	b.ControlKey(kmsg.Metadata.Int16(), racksOf(t, b))

	b.succeed(perf.ModeProduce, "partitioner.rack.aware=true client.rack=rack-1")
	wantEqual(t, "records in each partition", fmt.Sprint(b.spread()), "[0 300 0]")
}

// racksOf answers as the fake does now, but with each broker in a rack of its own.
func racksOf(t *testing.T, b *bench) func(kmsg.Request) (kmsg.Response, error, bool) {
	usual, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), kafkatest.Client(t, b.Address))
	kafkatest.Must(t, err)
	for i, broker := range usual.Brokers {
		usual.Brokers[i].Rack = kmsg.StringPtr(fmt.Sprint("rack-", broker.NodeID))
	}

	return func(request kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		answer := *usual
		answer.Version = request.GetVersion()
		return &answer, nil, true
	}
}

func TestTheConsumerProtocolAsksForUniformUnlessTheUserChose(t *testing.T) {
	t.Parallel()
	for pairs, want := range map[string]string{
		"": "uniform", "group.remote.assignor=range": "range", "assignment-strategy=range": "range",
	} {
		t.Run(pairs, func(t *testing.T) {
			b := newBench(t, "num-records=10 group.protocol=consumer fetch.max.wait.ms=10")
			var asked atomic.Value
			b.ControlKey(kmsg.ConsumerGroupHeartbeat.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				if heartbeat, _ := request.(*kmsg.ConsumerGroupHeartbeatRequest); heartbeat.ServerAssignor != nil {
					asked.Store(*heartbeat.ServerAssignor)
				}
				return nil, nil, false
			})

			b.succeed(perf.ModeConsume, pairs)
			wantEqual(t, "assignor", fmt.Sprint(asked.Load()), want)
		})
	}
}

// largest sets each of the named settings to Java's largest long.
func largest(names string) (pairs string) {
	for name := range strings.FieldsSeq(names) {
		pairs += fmt.Sprintf(" %s=%d", name, math.MaxInt64)
	}
	return pairs
}

func TestJavasLargestNumbersRun(t *testing.T) {
	shared := "num-records=100" + largest(`request.timeout.ms metadata.max.age.ms connections.max.idle.ms
		send.buffer.bytes receive.buffer.bytes`)

	bothEngines(t, func(t *testing.T, b *bench) {
		written := b.succeed(perf.ModeProduce, shared+largest(`batch-size linger max.request.size buffer.memory retries
			max.in.flight.requests.per.connection delivery.timeout.ms max.block.ms`))
		wantEqual(t, "records written", written.Produce.Records, 100)

		read := b.succeed(perf.ModeConsume, shared+largest(`fetch-size timeout fetch.max.bytes max.poll.records
			max.poll.interval.ms auto.commit.interval.ms`))
		wantEqual(t, "records read", read.Consume.Records, 100)
	})
}

func TestWithoutAdaptivePartitioningASlowBrokerGetsItsShareOfBatches(t *testing.T) {
	b := newBench(t, "topic=orders engine=batch batch-size=0 num-records=90 partitioner.adaptive.partitioning.enable=false")
	b.AnswerDelay[0].Store(int64(10 * time.Millisecond))
	b.succeed(perf.ModeProduce, "")

	for _, partition := range b.PartitionInfos("orders") {
		wantEqual(t, "records in a partition", partition.HighWatermark, 30)
	}
}
