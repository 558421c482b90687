package perf_test

import (
	"context"
	"slices"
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
			p := r.Produce
			at := "denied at " + key.Name()

			wantFailure(t, at, r)
			wantEqual(t, at+": records acknowledged", p.Records, 0)
			wantEqual(t, at+": records failed", p.Failed, 100)
			wantEqual(t, at+": records/s", p.RecordsPerSec, 0)
			wantEqual(t, at+": latency", p.Latency, nil)
			wantEqual(t, at+": p99<1h is met", r.Expectations[0].Met, false)
			wantEqual(t, at+": failed<=100 is met", r.Expectations[1].Met, true)

			if len(p.Errors) != 1 {
				t.Errorf("%s: got errors %+v, want one kind", at, p.Errors)
				continue
			}
			wantEqual(t, at+": kind of error", p.Errors[0].Kind, "TOPIC_AUTHORIZATION_FAILED")
		}
	})
}

func TestEveryRecordIsAccountedForWhenOnePartitionRefuses(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.Fault(kfake.Fault{Keys: produceKey, Partitions: []int32{1}, Err: kerr.InvalidRecord, Count: -1})
		r := b.run(perf.ModeProduce, "num-records=3000 batch-size=2000 partitioner.adaptive.partitioning.enable=false", "p99<1h")
		stored, _ := b.Stored("orders")
		p := r.Produce

		wantFailure(t, "a partition that refuses", r)
		wantEqual(t, "records due", due(p), 3000)
		wantEqual(t, "records acknowledged", p.Records, stored)
		wantOtherThan(t, "records failed", p.Failed, 0)

		// The p99 of the survivors must not pass for the run's.
		wantEqual(t, "p99<1h is met", r.Met(), false)

		if len(p.Errors) == 0 {
			t.Fatal("got no errors, want INVALID_RECORD")
		}
		wantEqual(t, "kind of error", p.Errors[0].Kind, "INVALID_RECORD")
		wantEqual(t, "records with that error", p.Errors[0].Records, p.Failed)
	})
}

func TestABrokerThatStopsAnsweringEndsTheRun(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool { return number <= 10 })
		var seen []int64
		b.runner.Progress = func(p perf.Progress) { seen = append(seen, p.Acknowledged) }
		r := b.run(perf.ModeProduce, "num-records=30000000000 delivery.timeout.ms=1500 buffer.memory=1MB")
		stored, _ := b.Stored("orders")
		p := r.Produce

		wantFailure(t, "a broker that stops answering", r)
		wantEqual(t, "records acknowledged", p.Records, stored)
		wantOtherThan(t, "records unconfirmed", p.Unconfirmed, 0)
		wantEqual(t, "records due", due(p), 30_000_000_000)
		wantAtLeast(t, "seconds", p.Seconds, 1.5)

		if n := len(seen); n < 2 || seen[n-1] != seen[n-2] {
			t.Errorf("progress: got %v, want it to end in two equal counts, which show the stall", seen)
		}
	})
}

func TestInterruptingASilentBrokerLeavesItsRecordsUnconfirmed(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		var interrupt context.CancelFunc
		b.ctx, interrupt = context.WithCancel(b.ctx)
		b.OnProduce(func(int, *kmsg.ProduceRequest) bool { interrupt(); return false })
		r := b.run(perf.ModeProduce, "num-records=100 delivery.timeout.ms=3600000 request.timeout.ms=3000000")
		p := r.Produce

		wantEqual(t, "interrupted", r.Interrupted, true)
		wantEqual(t, "records acknowledged", p.Records, 0)
		wantEqual(t, "records failed", p.Failed, 0)
		wantOtherThan(t, "records unconfirmed", p.Unconfirmed, 0)
		wantEqual(t, "records due", due(p), 100)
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
		p := r.Produce

		wantAtLeast(t, "p99 from schedule, in ms", p.Latency.P99, 1400)
		wantAtMost(t, "p99 from send, in ms", p.SendLatency.P99, p.Latency.P99/2)
		wantAtLeast(t, "largest latency from send, in ms", p.SendLatency.Max, 1500)
		if !slices.ContainsFunc(r.Series, func(p perf.Point) bool { return p.Max >= 1500 }) {
			t.Errorf("series: got %+v, want a point that shows the stall of 1500 ms", r.Series)
		}
	})
}

func TestAnImpossibleRateIsCalledMissed(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.AnswerDelay[0].Store(int64(time.Millisecond))
		r := b.succeed(perf.ModeProduce, "throughput=50000000 duration=100ms record-size=1000 buffer.memory=100KB")
		wantWarning(t, r, "rate-missed")
		wantEqual(t, "records due", due(r.Produce), 5_000_000)
		wantOtherThan(t, "records unsent", r.Produce.Unsent, 0)
		wantOtherThan(t, "limiter", r.Verdict.Limiter, perf.ByThrottle)
	})
}

func TestNeitherThePacersSleepNorConnectingIsLatency(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		// Counting either would make the largest latency a second or more.
		b.ConnectDelay.Store(int64(time.Second))
		p := b.succeed(perf.ModeProduce, "throughput=1 num-records=2 acks=1 batch-size=0 bootstrap-server="+b.ListenAddrs()[0]).Produce
		wantBelow(t, "largest latency, in ms", p.Latency.Max, 1000)
		wantAtMost(t, "records/s", p.RecordsPerSec, 1)
	})
}

func TestCompressionRatiosAreHonest(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		for _, size := range []string{"4KB", "500KB"} {
			r := b.succeed(perf.ModeProduce, "num-records=10000 record-size=512 compression=zstd linger=1s batch-size="+size)
			share := 1 / r.Produce.CompressionRatio
			what := "compressed share of the default payload in batches of " + size
			wantAtLeast(t, what, share, 0.55)
			wantAtMost(t, what, share, 0.7)
			wantNoWarning(t, r, "payload-repeats")
		}

		file := kafkatest.WriteFile(t, "few", "alpha\nbeta\ngamma\n")
		r := b.succeed(perf.ModeProduce, "num-records=1000 compression=zstd payload-file="+file)
		wantWarning(t, r, "payload-repeats")
	})
}

func TestAcksZeroCountsOnlyWhatWasStored(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		r := b.run(perf.ModeProduce, "topic=small topic-config.max.message.bytes=100 acks=0 num-records=2000")
		p := r.Produce

		wantFailure(t, "records that are too large", r)
		wantEqual(t, "records counted", p.Records, 0)
		wantEqual(t, "records failed", p.Failed, 2000)
		wantEqual(t, "bytes/s", p.BytesPerSec, 0)
		wantEqual(t, "wire bytes", p.WireBytes, 0)

		// A topic that others may write to is no proof of what was stored.
		r = b.succeed(perf.ModeProduce, "acks=0 num-records=10")
		wantWarning(t, r, "unacknowledged")
	})
}

func TestASlowBrokerIsNamed(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.AnswerDelay[1].Store(int64(150 * time.Millisecond))
		r := b.succeed(perf.ModeProduce,
			"num-records=90 throughput=300 batch-size=0 acks=1 partitioner.adaptive.partitioning.enable=false max.request.size=1024")
		slowest := slices.MaxFunc(r.Produce.Brokers, func(a, b perf.BrokerShare) int { return int(a.MeanRequestMs - b.MeanRequestMs) })
		wantEqual(t, "slowest broker", slowest.ID, 1)
		wantAtLeast(t, "its mean request, in ms", slowest.MeanRequestMs, 150)
		wantEqual(t, "its records", slowest.Records, r.Produce.Partitions[1].Records)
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
		wantEqual(t, "limiter", r.Verdict.Limiter, perf.ByQuota)
		wantWarning(t, r, "quota-throttled")
		wantAtLeast(t, "seconds of throttling", r.Produce.ThrottleSeconds, 0.3)
	})
}

func TestShortEmptyMissingAndUnjoinedAreToldApart(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		r := b.run(perf.ModeConsume, "num-records=5 timeout=1s")
		wantContains(t, "an empty topic: failure", r.Failure, "empty")
		wantEqual(t, "an empty topic: records/s", r.Consume.RecordsPerSec, 0)

		b.succeed(perf.ModeProduce, "num-records=1000")
		r = b.run(perf.ModeConsume, "num-records=2000 timeout=1500ms")
		wantContains(t, "a short topic: failure", r.Failure, "1,000 of 2,000")
		wantEqual(t, "a short topic: records", r.Consume.Records, 1000)
		wantBelow(t, "a short topic: seconds", r.Consume.Seconds, 1.5)

		_, err := b.try(perf.ModeConsume, "topic=absent num-records=5 timeout=100ms")
		wantErrorWith(t, "a missing topic", err, "does not exist")
		if b.TopicInfo("absent") != nil {
			t.Error("a missing topic: got it created, want it still missing")
		}

		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.CoordinatorLoadInProgress, Count: -1})
		_, err = b.try(perf.ModeConsume, "num-records=5 timeout=200ms")
		wantErrorWith(t, "a group that cannot form", err, "never joined")
	})
}

func TestATimedReadDoesNotHideAStallOrAnEmptyTopic(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		r := b.run(perf.ModeConsume, "duration=200ms")
		wantContains(t, "an empty topic: failure", r.Failure, "empty")

		b.succeed(perf.ModeProduce, "num-records=5000")
		fetches := 0
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError, Count: -1, When: func(kmsg.Request) bool {
			fetches++
			return fetches > 12
		}})
		r = b.succeed(perf.ModeConsume, "duration=2s fetch-size=1")
		wantEqual(t, "a stall: seconds", r.Consume.Seconds, 2)
		wantWarning(t, r, "stalled")
		wantOtherThan(t, "a stall: limiter", r.Verdict.Limiter, perf.ByGenerator)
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
		c := b.succeed(perf.ModeConsume, "num-records=3000").Consume
		wantEqual(t, "records", c.Records, 3000)
		wantAtLeast(t, "seconds to join", c.JoinSeconds, 1.5)
		wantBelow(t, "seconds to read", c.Seconds, 1.5)
	})
}
