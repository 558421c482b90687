package perf_test

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// These tests are about clusters that are someone else's, with their own topics, rules and quotas.

func TestKeysAreKeptFromSomeonesCompactedTopic(t *testing.T) {
	const (
		keyed   = "key-distribution=range "
		compact = "topic-config.cleanup.policy=compact "
	)

	b := newBench(t, "num-records=10")
	for name, policy := range map[string]string{"accounts": "compact", "both": "compact,delete", "empty": "compact"} {
		kafkatest.Must(t, b.CreateTopic(name, 1, map[string]string{"cleanup.policy": policy}))
	}
	b.succeed(perf.ModeProduce, keyed+"topic=accounts force=true")

	for _, c := range []struct {
		mode    perf.Mode
		pairs   string
		refused bool
	}{
		{perf.ModeProduce, keyed + "topic=accounts", true},
		{perf.ModeProduce, keyed + compact + "topic=accounts", true},
		{perf.ModeProduce, keyed + "topic=both", true},
		{perf.ModeProduce, keyed + "topic=empty", true},
		{perf.ModeEndToEnd, "record-key-size=4 topic=accounts", true},

		{perf.ModeConsume, "topic=accounts", false},
		{perf.ModeProduce, keyed + "topic=orders", false},
		{perf.ModeProduce, keyed + compact, false},
		{perf.ModeProduce, keyed + compact + "topic=empty", false},
		{perf.ModeProduce, keyed + compact + "topic=new", false},
		{perf.ModeProduce, keyed + "topic=new", false}, // The run before it created the topic.
	} {
		_, err := b.try(c.mode, c.pairs)
		wantEqual(t, c.pairs+": refused as bad input", errors.Is(err, perf.ErrBadInput), c.refused)
		if c.refused {
			wantErrorWith(t, c.pairs, err, "--force")
		} else {
			wantEqual(t, c.pairs+": error", err, nil)
		}
	}

	stored, _ := b.Stored("accounts")
	wantEqual(t, "records in the compacted topic", stored, 10)
}

func TestBatchesKeepToTheTopicsLimit(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		kafkatest.Must(t, b.CreateTopic("small", 2, map[string]string{"max.message.bytes": "10000"}))

		var want int64
		for _, pairs := range []string{"", "batch-size=100000", "compression=lz4 payload=random", "record-size=100..9800"} {
			r := b.succeed(perf.ModeProduce, "topic=small num-records=300 record-size=500 "+pairs)
			wantWarning(t, r, "setting-adjusted")
			want += 300
		}

		stored, _ := b.Stored("small")
		wantEqual(t, "records stored", stored, want)
		wantNoWarning(t, b.succeed(perf.ModeProduce, "topic=small num-records=10 batch-size=10000"), "setting-adjusted")

		// About one record in six is too large.
		r := b.run(perf.ModeProduce, "topic=small num-records=300 record-size=100..12000")
		wantOnlyError(t, r, "MESSAGE_TOO_LARGE", "max.message.bytes")
		wantBelow(t, "records failed", r.Produce.Failed, 100)
	})
}

func TestTheBrokersOwnReasonIsShown(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			b.KeepControl()
			produce, _ := request.(*kmsg.ProduceRequest)
			topic := produce.Topics[0]

			answer := kmsg.ProduceResponseTopicPartition{
				Partition: topic.Partitions[0].Partition, ErrorCode: kerr.InvalidRecord.Code, ErrorMessage: kmsg.StringPtr("no schema id"),
			}
			return &kmsg.ProduceResponse{Version: produce.Version, Topics: []kmsg.ProduceResponseTopic{
				{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{answer}},
			}}, nil, true
		})

		wantOnlyError(t, b.run(perf.ModeProduce, "num-records=10"), "INVALID_RECORD", "no schema id")
	})
}

func TestALeaderThatLostItsPartitionMayHaveStoredTheBatch(t *testing.T) {
	b := newBench(t, "topic=lone partitions=1 num-records=2 batch-size=0 retries=1 retry.backoff.ms=1 "+
		"max.in.flight.requests.per.connection=1 engine=batch")
	b.Fault(kfake.Fault{Keys: produceKey, Err: kerr.NotLeaderForPartition, Count: -1})

	const producerIDAt = 43 // in a record batch
	var mu sync.Mutex
	var ids []uint64
	b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
		mu.Lock()
		defer mu.Unlock()
		ids = append(ids, binary.BigEndian.Uint64(request.Topics[0].Partitions[0].Records[producerIDAt:]))
		return true
	})

	wantEqual(t, "records unconfirmed at acks=all", b.run(perf.ModeProduce, "").Produce.Unconfirmed, 2)
	mu.Lock()
	wantEqual(t, "producer ids of two batches", len(slices.Compact(ids)), 2)
	mu.Unlock()

	wantEqual(t, "records failed at acks=1", b.run(perf.ModeProduce, "acks=1").Produce.Failed, 2)
}

func TestAClusterWithNoTopicIDsTakesBatches(t *testing.T) {
	t.Parallel()
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Metadata.Int16(), 9)
	b := &bench{Fake: kafkatest.NewFake(t, kfake.MaxVersions(versions)), t: t, ctx: t.Context()}

	b.succeed(perf.ModeProduce, "topic=orders engine=batch num-records=100 delivery.timeout.ms=30000")
	stored, _ := b.Stored("orders")
	wantEqual(t, "records stored", stored, 100)
}

// notices collects what a bench's runner tells its user.
func (b *bench) notices(heard func(string)) func() string {
	var mu sync.Mutex
	var all []string
	b.runner.Notify = func(message string) {
		mu.Lock()
		defer mu.Unlock()
		all = append(all, message)
		heard(message)
	}

	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(all, "\n")
	}
}

func TestAQuotaOnCreatingAndDeletingIsWaitedOut(t *testing.T) {
	atOnce(t, func(w *waiting) {
		for _, key := range []kmsg.Key{kmsg.CreateTopics, kmsg.DeleteTopics} {
			w.run(key.Name(), "num-records=10", func(t *testing.T, b *bench) {
				b.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: kerr.ThrottlingQuotaExceeded})
				said := b.notices(func(string) {})

				r := b.succeed(perf.ModeProduce, "")
				wantContains(t, "notices", said(), "THROTTLING_QUOTA_EXCEEDED")
				wantEqual(t, "the temporary topic", b.TopicInfo(r.Topics[0]), nil)
			})

			w.run(key.Name()+" interrupted", "num-records=10", func(t *testing.T, b *bench) {
				b.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: kerr.ThrottlingQuotaExceeded, Count: -1})
				var interrupt context.CancelFunc
				b.ctx, interrupt = context.WithCancel(b.ctx)
				b.notices(func(string) { interrupt() })

				if r, err := b.try(perf.ModeProduce, ""); key == kmsg.CreateTopics {
					wantEqual(t, "error", err, context.Canceled)
				} else {
					wantWarning(t, r, "cleanup-failed")
				}
			})
		}
	})
}

func TestAServiceThatReshapesATopicIsReported(t *testing.T) {
	b := newBench(t, "num-records=10")
	b.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		create, _ := request.(*kmsg.CreateTopicsRequest)
		create.Topics[0].ReplicationFactor = 3
		return nil, nil, false
	})

	raised := b.succeed(perf.ModeProduce, "replication-factor=1")
	wantWarning(t, raised, "setting-adjusted")
	wantEqual(t, "replication in the result", raised.Settings["replication-factor"], "3")
	wantNoWarning(t, b.succeed(perf.ModeProduce, "replication-factor=3"), "setting-adjusted")
}

func TestAPolicyAgainstKperfsOwnRetentionStopsNoRun(t *testing.T) {
	b := newBench(t, "num-records=10")
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Err: kerr.PolicyViolation, Count: -1, When: func(request kmsg.Request) bool {
		create, _ := request.(*kmsg.CreateTopicsRequest)
		return len(create.Topics[0].Configs) > 0
	}})

	b.succeed(perf.ModeProduce, "")
	_, err := b.try(perf.ModeProduce, "topic-config.retention.ms=5000")
	wantErrorWith(t, "the user's own retention", err, "POLICY_VIOLATION")
}

func TestAConsumerWaitsForItsTopic(t *testing.T) {
	t.Parallel()
	for _, pairs := range []string{"topic=late", "include=la.*"} {
		t.Run(pairs, func(t *testing.T) {
			b := newBench(t, "num-records=10 timeout=1m")
			var producing sync.WaitGroup
			defer producing.Wait()

			producer := bench{Fake: b.Fake, t: t, ctx: b.ctx}
			b.notices(func(string) {
				producing.Go(func() { _, _ = producer.try(perf.ModeProduce, "topic=late num-records=10") })
			})
			wantEqual(t, "records read", b.succeed(perf.ModeConsume, pairs).Consume.Records, 10)
		})
	}
}

func TestWorkersNeedNoCompressedBatch(t *testing.T) {
	const codecAt, codecBits = 22, 7 // in a record batch

	b := newBench(t, "num-records=30 worker-timeout=20s")
	b.Fault(kfake.Fault{Keys: produceKey, Err: kerr.UnsupportedCompressionType, Count: -1, When: func(request kmsg.Request) bool {
		produce, _ := request.(*kmsg.ProduceRequest)
		return produce.Topics[0].Partitions[0].Records[codecAt]&codecBits != 0
	}})

	wantEqual(t, "records of all workers", b.team(perf.ModeProduce, "", 0, 1, 2)[0].Produce.Records, 30)
}

func TestACappedConsumerFetchesAboutASecondAtATime(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.fillEvenly(10)

		var largest atomic.Int32
		b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Observe: true, Count: -1, When: func(request kmsg.Request) bool {
			if fetch, _ := request.(*kmsg.FetchRequest); len(fetch.Topics) > 0 {
				largest.Store(max(largest.Load(), fetch.MaxBytes))
			}
			return true
		}})

		b.succeed(perf.ModeConsume, "num-records=30 max-throughput=300kB/s")
		wantEqual(t, "bytes asked of each of three brokers", largest.Load(), 100_000)
	})
}

func TestOneAtATimeStopsAtARefusalAndNamesIt(t *testing.T) {
	b := newBench(t, "topic=orders one-at-a-time=true num-records=10")
	b.Fault(kfake.Fault{Keys: produceKey, Err: kerr.InvalidRecord, Count: -1})

	r := b.run(perf.ModeEndToEnd, "")
	wantContains(t, "failure", r.Failure, "INVALID_RECORD")
	wantEqual(t, "records failed", r.Produce.Failed, 1)
}
