package perf_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

var produceKey = []kmsg.Key{kmsg.Produce}

func TestWhatIsReportedIsWhatIsStored(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		for codec, name := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
			acks := []string{"0", "1", "all"}[codec%3]
			p := b.succeed(perf.ModeProduce,
				fmt.Sprintf("topic=%s compression=%[1]s acks=%s payload=json record-size=300 producers=2 num-records=2001", name,
					acks)).Produce
			records, wire := b.Stored(name)
			wantEqual(t, name+": records reported", p.Records, 2001)
			wantEqual(t, name+": records stored", records, 2001)
			wantEqual(t, name+": bytes", p.Bytes, 2001*300)
			wantEqual(t, name+": wire bytes", p.WireBytes, wire)
			wantEqual(t, name+": records timed", p.Latency.Count, 2001)

			// A batch too small to gain from compression may go without.
			hasCodec := func(r *kgo.Record) bool { return int(r.Attrs.CompressionType()) == codec }
			if !slices.ContainsFunc(kafkatest.ReadAll(t, b.Address, name, 2001), hasCodec) {
				t.Errorf("%s: got no batch with that codec, want at least one", name)
			}

			if name == "none" {
				wantEqual(t, name+": compression ratio", p.CompressionRatio, 1)
			} else {
				wantOtherThan(t, name+": compression ratio", p.CompressionRatio, 1)
			}
		}
	})
}

func TestRetriesAndNewLeadersNeitherLoseNorRepeat(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.Fault(kfake.Fault{Keys: produceKey, Err: kerr.RequestTimedOut, Count: 4},
			kfake.Fault{Keys: produceKey, Err: kerr.NotEnoughReplicas, Count: 4})
		number := 0
		b.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			b.KeepControl()
			number++
			if number == 20 {
				for partition := range int32(3) {
					_ = b.MoveTopicPartition("orders", partition, (partition+1)%2) // both exist
				}
			}
			return nil, errors.New("hang up"), number == 40
		})
		p := b.succeed(perf.ModeProduce, "num-records=20000 batch-size=4000 retry.backoff.ms=10").Produce
		stored, _ := b.Stored("orders")
		wantEqual(t, "records stored", stored, 20000)
		wantEqual(t, "records acknowledged", p.Records, 20000)
	})
}

func TestBatchesAndRequestsKeepToTheirSizes(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		var largest atomic.Int64
		b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
			largest.Store(max(largest.Load(), int64(len(request.AppendTo(nil)))))
			return true
		})
		p := b.succeed(perf.ModeProduce, "topic=wide partitions=60 num-records=20000 batch-size=4000 max.request.size=10000").Produce
		wantAtMost(t, "bytes of the largest request", largest.Load(), 10000)
		wantAtMost(t, "bytes in a batch", p.BatchBytes, 4000)

		p = b.succeed(perf.ModeProduce, "num-records=100 batch-size=10").Produce
		wantEqual(t, "records in a batch that is smaller than a record", p.BatchRecords, 1)
	})
}

func TestWarmupRecordsAreAPartAndWarmupTimeIsExtra(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		p := b.succeed(perf.ModeProduce, "num-records=1000 warmup-records=300").Produce
		stored, _ := b.Stored("orders")
		wantEqual(t, "records measured", p.Records, 700)
		wantEqual(t, "records of the warm-up", p.Warmup.Records, 300)
		wantEqual(t, "records timed", p.Latency.Count, 700)
		wantEqual(t, "records stored", stored, 1000)

		p = b.succeed(perf.ModeProduce, "topic=timed num-records=100 throughput=1000 warmup=100ms").Produce
		stored, _ = b.Stored("timed")
		wantEqual(t, "records measured after a timed warm-up", p.Records, 100)
		wantEqual(t, "records stored with a timed warm-up", stored, 100+p.Warmup.Records)
	})
}

func TestThrottleRampAndCapAreNeverExceeded(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		for pairs, want := range map[string]struct{ due, rate float64 }{
			"throughput=2000 duration=250ms producers=3":        {500, 2000},
			"throughput=0.2MB/s num-records=400 duration=1m":    {400, 2000},
			"throughput=1k..3k duration=250ms topics=2":         {500, 2000},
			"max-throughput=2000 num-records=400":               {400, 2000},
			"max-throughput=2000 throughput=1M num-records=400": {400, 2000},
		} {
			p := b.succeed(perf.ModeProduce, pairs).Produce
			wantEqual(t, pairs+": records due", float64(due(p)), want.due)
			wantAtMost(t, pairs+": records/s", p.RecordsPerSec, want.rate*1.0001)
		}
	})
}

func TestBatchSizeCountsBytesAfterCompression(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		// The warm-up gets franz-go its first answer. Until then it leaves room in each batch for Kafka's old format.
		var largest atomic.Int64
		b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
			largest.Store(max(largest.Load(), int64(len(request.Topics[0].Partitions[0].Records))))
			return true
		})
		p := b.succeed(perf.ModeProduce,
			"topic=one partitions=1 num-records=20000 warmup-records=1 payload=json compression=zstd linger=1m").Produce
		wantAtLeast(t, "compression ratio", p.CompressionRatio, 2)

		full := float64(largest.Load())
		wantAtLeast(t, "bytes of the largest batch", full, 0.9*16384)
		wantAtMost(t, "bytes of the largest batch", full, 1.1*16384)

		wantAtLeast(t, "reported bytes in a batch", p.BatchBytes, 0.8*16384)
		wantAtMost(t, "reported bytes in a batch", p.BatchBytes, 16384)
	})
}

func TestLatencyUnderACapDoesNotVouchForAHigherLoad(t *testing.T) {
	r := newBench(t, "topic=orders").succeed(perf.ModeProduce, "max-throughput=2000 throughput=1M num-records=100", "p99<1h", "failed==0")
	wantWarning(t, r, "throughput-capped")
	wantEqual(t, "p99<1h is met", r.Expectations[0].Met, false)
	wantEqual(t, "failed==0 is met", r.Expectations[1].Met, true)
}

func TestAnInterruptedCapOwesNoRecords(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		b.ctx, b.runner.Progress = ctx, func(p perf.Progress) {
			if p.Acknowledged > 0 {
				interrupt()
			}
		}
		r := b.run(perf.ModeProduce, "max-throughput=2000 duration=1h")
		wantEqual(t, "interrupted", r.Interrupted, true)
		wantEqual(t, "records unsent", r.Produce.Unsent, 0)
	})
}

func TestKeysGoWhereJavaSendsThem(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		p := b.succeed(perf.ModeProduce, "num-records=300 key-distribution=range record-key-range=10 payload=index producers=2").Produce
		var size int64
		for _, r := range kafkatest.ReadAll(t, b.Address, "orders", 300) {
			size += int64(len(r.Key) + len(r.Value))

			want := kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(r, 3)
			if int(r.Partition) != want {
				t.Fatalf("key %s: got partition %d, want %d", r.Key, r.Partition, want)
			}
			if !strings.HasSuffix(string(r.Value), string(r.Key)) {
				t.Fatalf("key %s: got value %s, want one that ends in the key", r.Key, r.Value)
			}
		}

		wantEqual(t, "bytes", p.Bytes, size)
		wantEqual(t, "key bytes", p.KeyBytes, 300)
	})
}

func TestRecordsOfAFailedTransactionAreNotAcknowledged(t *testing.T) {
	b := newBench(t, "topic=orders transactional-id=t num-records=500")
	b.succeed(perf.ModeProduce, "")
	kafkatest.ReadAll(t, b.Address, "orders", 500, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced, Count: -1})
	r := b.run(perf.ModeProduce, "transaction-duration=50s")
	wantFailure(t, "a fenced producer", r)
	wantEqual(t, "records acknowledged", r.Produce.Records, 0)
	wantEqual(t, "records failed", r.Produce.Failed, 500)
}

func TestOnlyTemporaryTopicsAreDeletedAndNoneIsAltered(t *testing.T) {
	b := newBench(t, "num-records=10")
	var retention *string
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Observe: true, When: func(request kmsg.Request) bool {
		if create, ok := request.(*kmsg.CreateTopicsRequest); ok && len(create.Topics[0].Configs) > 0 {
			retention = create.Topics[0].Configs[0].Value
		}
		return true
	}})

	temporary := b.succeed(perf.ModeProduce, "").Topics[0]
	if b.TopicInfo(temporary) != nil {
		t.Errorf("temporary topic %s: got it kept, want it deleted", temporary)
	}
	if want := fmt.Sprint(time.Hour.Milliseconds()); retention == nil {
		t.Errorf("retention of the temporary topic: got none, want %s", want)
	} else {
		wantEqual(t, "retention of the temporary topic", *retention, want)
	}

	for _, pairs := range []string{"keep-topic=true", "topic=new", "topic=orders"} {
		r := b.succeed(perf.ModeProduce, pairs)
		topic := r.Topics[0]
		if b.TopicInfo(topic) == nil {
			t.Errorf("%s: got topic %s deleted, want it kept", pairs, topic)
			continue
		}
		wantEqual(t, pairs+": partitions", r.Settings["partitions"], fmt.Sprint(len(b.PartitionInfos(topic))))
	}

	for pairs, want := range map[string]string{
		"topic=orders partitions=6": "never alters", "topic=orders topic-config.retention.ms=5": "never alters",
		"replication-factor=4": "3 brokers", "broker-config.num.io.threads=1": "someone else's",
	} {
		_, err := b.try(perf.ModeProduce, pairs)
		wantErrorWith(t, pairs, err, want)
	}
}
