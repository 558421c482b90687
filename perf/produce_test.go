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
			if p.Records != 2001 || records != 2001 || p.Bytes != 2001*300 || p.WireBytes != wire || p.Latency.Count != 2001 {
				t.Errorf("%s: reported %d records and %d wire bytes; stored %d and %d", name, p.Records, p.WireBytes, records, wire)
			}
			// A batch too small to gain from compression may go without.
			if !slices.ContainsFunc(kafkatest.ReadAll(t, b.Address, name, 2001),
				func(r *kgo.Record) bool { return int(r.Attrs.CompressionType()) == codec }) {
				t.Errorf("no batch arrived as %s", name)
			}
			if (p.CompressionRatio == 1) != (name == "none") {
				t.Errorf("%s has the ratio %v", name, p.CompressionRatio)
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
			if number++; number == 20 {
				for partition := range int32(3) {
					_ = b.MoveTopicPartition("orders", partition, (partition+1)%2) // both exist
				}
			}
			return nil, errors.New("hang up"), number == 40
		})
		p := b.succeed(perf.ModeProduce, "num-records=20000 batch-size=4000 retry.backoff.ms=10").Produce
		if stored, _ := b.Stored("orders"); stored != 20000 || p.Records != 20000 {
			t.Errorf("%d acknowledged, %d stored", p.Records, stored)
		}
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
		if got := largest.Load(); got > 10000 || p.BatchBytes > 4000 {
			t.Errorf("a request of %d bytes, and batches of %v", got, p.BatchBytes)
		}
		if p := b.succeed(perf.ModeProduce, "num-records=100 batch-size=10").Produce; p.BatchRecords != 1 {
			t.Errorf("a batch smaller than a record held %v", p.BatchRecords)
		}
	})
}

func TestWarmupRecordsAreAPartAndWarmupTimeIsExtra(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		p := b.succeed(perf.ModeProduce, "num-records=1000 warmup-records=300").Produce
		if stored, _ := b.Stored("orders"); p.Records != 700 || p.Warmup.Records != 300 || p.Latency.Count != 700 || stored != 1000 {
			t.Errorf("%d measured and %d stored", p.Records, stored)
		}
		p = b.succeed(perf.ModeProduce, "topic=timed num-records=100 throughput=1000 warmup=100ms").Produce
		if stored, _ := b.Stored("timed"); p.Records != 100 || stored != 100+p.Warmup.Records {
			t.Errorf("%d measured and %d stored", p.Records, stored)
		}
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
			if p := b.succeed(perf.ModeProduce, pairs).Produce; float64(due(p)) != want.due || p.RecordsPerSec > want.rate*1.0001 {
				t.Errorf("%s: %d due, at %v records/s", pairs, due(p), p.RecordsPerSec)
			}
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
		if full := float64(largest.Load()); p.CompressionRatio < 2 || full < 0.9*16384 || full > 1.1*16384 {
			t.Errorf("batches of up to %v bytes, compressed %v times", full, p.CompressionRatio)
		}
		if p.BatchBytes < 0.8*16384 || p.BatchBytes > 16384 {
			t.Errorf("batches of %v bytes were reported", p.BatchBytes)
		}
	})
}

func TestLatencyUnderACapDoesNotVouchForAHigherLoad(t *testing.T) {
	r := newBench(t, "topic=orders").succeed(perf.ModeProduce, "max-throughput=2000 throughput=1M num-records=100", "p99<1h", "failed==0")
	if !r.Warned("throughput-capped") || r.Expectations[0].Met || !r.Expectations[1].Met {
		t.Errorf("%+v", r.Expectations)
	}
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
		if r := b.run(perf.ModeProduce, "max-throughput=2000 duration=1h"); !r.Interrupted || r.Produce.Unsent != 0 {
			t.Errorf("%d unsent", r.Produce.Unsent)
		}
	})
}

func TestKeysGoWhereJavaSendsThem(t *testing.T) {
	b := newBench(t, "topic=orders")
	p := b.succeed(perf.ModeProduce, "num-records=300 key-distribution=range record-key-range=10 payload=index producers=2").Produce
	var size int64
	for _, r := range kafkatest.ReadAll(t, b.Address, "orders", 300) {
		size += int64(len(r.Key) + len(r.Value))
		if want := kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(r, 3); int(r.Partition) != want ||
			!strings.HasSuffix(string(r.Value), string(r.Key)) {
			t.Fatalf("key %s, value %s in partition %d", r.Key, r.Value, r.Partition)
		}
	}
	if p.Bytes != size || p.KeyBytes != 300 {
		t.Errorf("reported %d bytes of %d", p.Bytes, size)
	}
}

func TestRecordsOfAFailedTransactionAreNotAcknowledged(t *testing.T) {
	b := newBench(t, "topic=orders transactional-id=t num-records=500")
	b.succeed(perf.ModeProduce, "")
	kafkatest.ReadAll(t, b.Address, "orders", 500, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced, Count: -1})
	if r := b.run(perf.ModeProduce, "transaction-duration=50s"); r.Failure == "" || r.Produce.Records != 0 || r.Produce.Failed != 500 {
		t.Errorf("%q: %+v", r.Failure, r.Produce)
	}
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
	if r := b.succeed(perf.ModeProduce, ""); b.TopicInfo(r.Topics[0]) != nil || retention == nil ||
		*retention != fmt.Sprint(time.Hour.Milliseconds()) {
		t.Errorf("the temporary topic is still there, or had no short retention")
	}
	for _, pairs := range []string{"keep-topic=true", "topic=new", "topic=orders"} {
		if r := b.succeed(perf.ModeProduce, pairs); b.TopicInfo(r.Topics[0]) == nil ||
			r.Settings["partitions"] != fmt.Sprint(len(b.PartitionInfos(r.Topics[0]))) {
			t.Errorf("%s: the topic is gone, or the result has the wrong partitions", pairs)
		}
	}
	for pairs, want := range map[string]string{
		"topic=orders partitions=6": "never alters", "topic=orders topic-config.retention.ms=5": "never alters",
		"replication-factor=4": "3 brokers", "broker-config.num.io.threads=1": "someone else's",
	} {
		if _, err := b.try(perf.ModeProduce, pairs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", pairs, err)
		}
	}
}
