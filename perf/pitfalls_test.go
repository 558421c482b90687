package perf_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// Each test here is a way in which some load tester has misled its users.

func TestADeniedTopicClaimsNoThroughput(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		for _, key := range []kmsg.Key{kmsg.Produce, kmsg.Metadata} {
			b.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Topic: "orders", Err: kerr.TopicAuthorizationFailed, Count: -1})
			r := b.run(perf.ModeProduce, "num-records=100", "p99<1h", "failed<=100")
			if p := r.Produce; p.Records != 0 || p.Failed != 100 || p.RecordsPerSec != 0 || p.Latency != nil || r.Failure == "" ||
				len(p.Errors) != 1 || p.Errors[0].Kind != "TOPIC_AUTHORIZATION_FAILED" || r.Expectations[0].Met || !r.Expectations[1].Met {
				t.Errorf("denied at %s: %+v", key.Name(), p)
			}
		}
	})
}

func TestEveryRecordIsAccountedForWhenOnePartitionRefuses(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.Fault(kfake.Fault{Keys: produceKey, Partitions: []int32{1}, Err: kerr.InvalidRecord, Count: -1})
		r := b.run(perf.ModeProduce, "num-records=3000 batch-size=2000 partitioner.adaptive.partitioning.enable=false", "p99<1h")
		stored, _ := b.Stored("orders")
		if p := r.Produce; due(p) != 3000 || p.Records != stored || p.Failed == 0 || r.Failure == "" ||
			p.Errors[0].Kind != "INVALID_RECORD" || p.Errors[0].Records != p.Failed {
			t.Errorf("%d stored: %+v", stored, p)
		}
		if r.Met() {
			t.Error("the p99 of the survivors passed for the run's")
		}
	})
}

func TestABrokerThatStopsAnsweringEndsTheRun(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool { return number <= 10 })
		var seen []int64
		b.runner.Progress = func(p perf.Progress) { seen = append(seen, p.Acknowledged) }
		r := b.run(perf.ModeProduce, "num-records=30000000000 delivery.timeout.ms=1500 buffer.memory=1MB")
		stored, _ := b.Stored("orders")
		if p := r.Produce; r.Failure == "" || p.Records != stored || p.Unconfirmed == 0 || due(p) != 30_000_000_000 || p.Seconds < 1.5 {
			t.Errorf("%q, %d stored: %+v", r.Failure, stored, p)
		}
		if n := len(seen); n < 2 || seen[n-1] != seen[n-2] {
			t.Errorf("progress did not show the stall: %v", seen)
		}
	})
}

func TestInterruptingASilentBrokerLeavesItsRecordsUnconfirmed(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		var interrupt context.CancelFunc
		b.ctx, interrupt = context.WithCancel(b.ctx)
		b.OnProduce(func(int, *kmsg.ProduceRequest) bool { interrupt(); return false })
		r := b.run(perf.ModeProduce, "num-records=100 delivery.timeout.ms=3600000 request.timeout.ms=3000000")
		if p := r.Produce; !r.Interrupted || p.Records != 0 || p.Failed != 0 || p.Unconfirmed == 0 || due(p) != 100 {
			t.Errorf("%+v", p)
		}
	})
}

func TestAStallShowsInLatencyFromScheduleAndHidesFromSend(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		const stall = 1500 * time.Millisecond
		b.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool {
			if number == 20 {
				time.Sleep(stall)
			}
			return true
		})
		r := b.succeed(perf.ModeProduce, "num-records=1000 throughput=500 buffer.memory=350 batch-size=0 linger=0")
		if p := r.Produce; p.Latency.P99 < 1400 || p.SendLatency.P99 > p.Latency.P99/2 || p.SendLatency.Max < 1500 {
			t.Errorf("p99 is %v from schedule and %v from send", p.Latency.P99, p.SendLatency.P99)
		}
		if !slices.ContainsFunc(r.Series, func(p perf.Point) bool { return p.Max >= 1500 }) {
			t.Errorf("the series hides the stall: %+v", r.Series)
		}
	})
}

func TestAnImpossibleRateIsCalledMissed(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.AnswerDelay[0].Store(int64(time.Millisecond))
		r := b.succeed(perf.ModeProduce, "throughput=50000000 duration=100ms record-size=1000 buffer.memory=100KB")
		if !r.Warned("rate-missed") || due(r.Produce) != 5_000_000 || r.Produce.Unsent == 0 || r.Verdict.Limiter == perf.ByThrottle {
			t.Errorf("%+v, %+v", r.Verdict, r.Warnings)
		}
	})
}

func TestNeitherThePacersSleepNorConnectingIsLatency(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		// Counting either would make the largest latency a second or more.
		b.ConnectDelay.Store(int64(time.Second))
		p := b.succeed(perf.ModeProduce, "throughput=1 num-records=2 acks=1 batch-size=0 bootstrap-server="+b.ListenAddrs()[0]).Produce
		if p.Latency.Max >= 1000 || p.RecordsPerSec > 1 {
			t.Errorf("%v records/s, latency up to %v ms", p.RecordsPerSec, p.Latency.Max)
		}
	})
}

func TestCompressionRatiosAreHonest(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		for _, size := range []string{"4KB", "500KB"} {
			r := b.succeed(perf.ModeProduce, "num-records=10000 record-size=512 compression=zstd linger=1s batch-size="+size)
			if share := 1 / r.Produce.CompressionRatio; share < 0.55 || share > 0.7 || r.Warned("payload-repeats") {
				t.Errorf("in batches of %s the default payload compressed to %v", size, share)
			}
		}
		file := kafkatest.WriteFile(t, "few", "alpha\nbeta\ngamma\n")
		if r := b.succeed(perf.ModeProduce, "num-records=1000 compression=zstd payload-file="+file); !r.Warned("payload-repeats") {
			t.Errorf("no warning at a ratio of %v", r.Produce.CompressionRatio)
		}
	})
}

func TestAcksZeroCountsOnlyWhatWasStored(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		r := b.run(perf.ModeProduce, "topic=small topic-config.max.message.bytes=100 acks=0 num-records=2000")
		if p := r.Produce; r.Failure == "" || p.Records != 0 || p.Failed != 2000 || p.BytesPerSec != 0 || p.WireBytes != 0 {
			t.Errorf("%+v", p)
		}
		if r := b.succeed(perf.ModeProduce, "acks=0 num-records=10"); !r.Warned("unacknowledged") {
			t.Error("a topic that others may write to was taken as proof")
		}
	})
}

func TestASlowBrokerIsNamed(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.AnswerDelay[1].Store(int64(150 * time.Millisecond))
		r := b.succeed(perf.ModeProduce,
			"num-records=90 throughput=300 batch-size=0 acks=1 partitioner.adaptive.partitioning.enable=false max.request.size=1024")
		slowest := slices.MaxFunc(r.Produce.Brokers, func(a, b perf.BrokerShare) int { return int(a.MeanRequestMs - b.MeanRequestMs) })
		if slowest.ID != 1 || slowest.MeanRequestMs < 150 || slowest.Records != r.Produce.Partitions[1].Records {
			t.Errorf("%+v", r.Produce.Brokers)
		}
	})
}

func TestAQuotaIsNamedAsTheLimit(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			b.KeepControl()
			produce, _ := request.(*kmsg.ProduceRequest)
			response := &kmsg.ProduceResponse{Version: produce.Version, ThrottleMillis: 300}
			for _, topic := range produce.Topics {
				response.Topics = append(response.Topics, kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID,
					Partitions: []kmsg.ProduceResponseTopicPartition{{Partition: topic.Partitions[0].Partition}}})
			}
			return response, nil, true
		})
		r := b.succeed(perf.ModeProduce, "num-records=2000 acks=1")
		if r.Verdict.Limiter != perf.ByQuota || !r.Warned("quota-throttled") || r.Produce.ThrottleSeconds < 0.3 {
			t.Errorf("%+v after %v s of throttling", r.Verdict, r.Produce.ThrottleSeconds)
		}
	})
}

func TestShortEmptyMissingAndUnjoinedAreToldApart(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		if r := b.run(perf.ModeConsume, "num-records=5 timeout=1s"); !strings.Contains(r.Failure, "empty") || r.Consume.RecordsPerSec != 0 {
			t.Errorf("an empty topic: %q", r.Failure)
		}
		b.succeed(perf.ModeProduce, "num-records=1000")
		r := b.run(perf.ModeConsume, "num-records=2000 timeout=1500ms")
		if !strings.Contains(r.Failure, "1,000 of 2,000") || r.Consume.Records != 1000 || r.Consume.Seconds >= 1.5 {
			t.Errorf("a short topic: %q in %v s", r.Failure, r.Consume.Seconds)
		}
		if _, err := b.try(perf.ModeConsume, "topic=absent num-records=5"); err == nil ||
			!strings.Contains(err.Error(), "does not exist") || b.TopicInfo("absent") != nil {
			t.Errorf("a missing topic: %v", err)
		}
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.CoordinatorLoadInProgress, Count: -1})
		if _, err := b.try(perf.ModeConsume, "num-records=5 timeout=200ms"); err == nil || !strings.Contains(err.Error(), "never joined") {
			t.Errorf("a group that cannot form: %v", err)
		}
	})
}

func TestATimedReadDoesNotHideAStallOrAnEmptyTopic(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		if r := b.run(perf.ModeConsume, "duration=200ms"); !strings.Contains(r.Failure, "empty") {
			t.Errorf("an empty topic: %q", r.Failure)
		}
		b.succeed(perf.ModeProduce, "num-records=5000")
		fetches := 0
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError, Count: -1, When: func(kmsg.Request) bool {
			fetches++
			return fetches > 12
		}})
		if r := b.succeed(perf.ModeConsume, "duration=2s fetch-size=1"); r.Consume.Seconds != 2 || !r.Warned("stalled") ||
			r.Verdict.Limiter == perf.ByGenerator {
			t.Errorf("%d records in %v s, %+v", r.Consume.Records, r.Consume.Seconds, r.Verdict)
		}
	})
}

func TestTheJoinIsNotPartOfTheRate(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeProduce, "num-records=5000")
		b.ControlKey(kmsg.JoinGroup.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			b.DropControl()
			time.Sleep(1500 * time.Millisecond)
			return nil, nil, false
		})
		if c := b.succeed(perf.ModeConsume, "num-records=3000").Consume; c.Records != 3000 || c.JoinSeconds < 1.5 || c.Seconds >= 1.5 {
			t.Errorf("%d records in %v s, after a join of %v s", c.Records, c.Seconds, c.JoinSeconds)
		}
	})
}
