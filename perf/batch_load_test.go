package perf_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// replayed is enough records for the batch engine to take them from its stock.
const replayed = "engine=batch record-size=200 num-records=25000 "

func TestReplayedBatchesKeepTheirKeysPlacementAndSkew(t *testing.T) {
	const load = "payload=json compression=lz4 key-distribution=zipf record-key-range=500 header=team=checkout producers=2 "

	b := newBench(t, replayed+load)
	murmur2 := kgo.StickyKeyPartitioner(nil).ForTopic("")

	// These are the shares of the three partitions, and then of the hottest key.
	sharesOf := func(engine string) (shares [4]float64) {
		r := b.succeed(perf.ModeProduce, "partitions=3 topic="+engine+" engine="+engine)
		wantEqual(t, engine+": warned of compression beforehand", r.Warned("precompressed"), engine == "batch")

		var bytes int64
		uses := map[string]int{}
		for _, record := range kafkatest.ReadAll(t, b.Address, engine, 25000) {
			if want := murmur2.Partition(record, 3); int(record.Partition) != want {
				t.Fatalf("key %s: got partition %d, want %d", record.Key, record.Partition, want)
			}
			if len(record.Headers) != 1 || string(record.Headers[0].Value) != "checkout" {
				t.Fatalf("got the headers %v, want team=checkout", record.Headers)
			}

			bytes += int64(len(record.Key) + len(record.Value))
			uses[string(record.Key)]++
			shares[record.Partition]++
			shares[3] = max(shares[3], float64(uses[string(record.Key)]))
		}

		wantEqual(t, engine+": bytes", r.Produce.Bytes, bytes)
		return shares
	}

	got, want := sharesOf("batch"), sharesOf("client")
	for i := range got {
		if math.Abs(got[i]/want[i]-1) > 0.1 {
			t.Errorf("records of each partition and of the hottest key: got %v, want within 10%% of %v", got, want)
		}
	}
}

func TestAFastKeyedLoadTimesEachRecordOnce(t *testing.T) {
	b := newBench(t, replayed+"topic=orders payload=json compression=lz4 key-distribution=random record-size=50..400")

	for _, pairs := range []string{"throughput=200k", "throughput=100k..300k producers=3 linger=1ms", "max-throughput=200k"} {
		r := b.succeed(perf.ModeEndToEnd, pairs, "lost==0", "duplicated==0", "reordered==0")
		wantEqual(t, pairs+": expectations met", r.Met(), true)
		wantEqual(t, pairs+": records timed by the producers", r.Produce.Latency.Count, 25000)
		wantEqual(t, pairs+": records timed by the consumers", r.EndToEnd.Latency.Count, 25000)
		wantEqual(t, pairs+": bytes read", r.Consume.Bytes, r.Produce.Bytes)
		wantWarning(t, r, "precompressed")
	}
}

func TestAPacedBatchHoldsWhatCameDueWhileItLingered(t *testing.T) {
	b := newBench(t, "engine=batch topic=one partitions=1 record-size=10 compression=lz4")

	// A stall only makes batches larger, and the linger is too long for one to matter.
	lingering := b.succeed(perf.ModeProduce, "throughput=1000 num-records=300 linger=1m")
	wantEqual(t, "records in a batch that lingers to the end", lingering.Produce.BatchRecords, 300)
	wantAtLeast(t, "the wait of its first record, in ms", lingering.Produce.Latency.Max, 299)
	wantNoWarning(t, lingering, "linger-ignored")
	wantNoWarning(t, lingering, "precompressed")

	capped := b.succeed(perf.ModeProduce, "max-throughput=1000 num-records=300 linger=1m")
	wantAtLeast(t, "the wait of the first record under a cap, in ms", capped.Produce.Latency.Max, 100)

	prompt := b.succeed(perf.ModeProduce, "throughput=20 num-records=12 linger=0")
	wantAtMost(t, "records in a batch that does not linger", prompt.Produce.BatchRecords, 4)

	wantWarning(t, b.succeed(perf.ModeProduce, "num-records=10 linger=5ms"), "linger-ignored")
}

func TestTheBatchEngineKeepsItsOrderThroughRetries(t *testing.T) {
	b := newBench(t, "engine=batch topic=one partitions=1 payload=index batch-size=300 retry.backoff.ms=1 retry.backoff.max.ms=5")

	var requests atomic.Int64
	b.Fault(kfake.Fault{Keys: produceKey, Err: kerr.NotEnoughReplicas, Count: 10, When: func(kmsg.Request) bool {
		return requests.Add(1)%7 == 0
	}})
	b.succeed(perf.ModeProduce, "num-records=3000")

	stored, _ := b.Stored("one")
	wantEqual(t, "records stored", stored, 3000)
	for i, record := range kafkatest.ReadAll(t, b.Address, "one", 3000) {
		if string(record.Value) != strconv.Itoa(i) {
			t.Fatalf("offset %d: got record %s, want %[1]d", i, record.Value)
		}
	}
}

func TestTheBatchEngineGoesOnAfterARefusedBatch(t *testing.T) {
	b := newBench(t, "engine=batch topic=one partitions=1 payload=index batch-size=300 retry.backoff.ms=1")

	var requests atomic.Int64
	b.Fault(kfake.Fault{Keys: produceKey, Err: kerr.InvalidRecord, Count: 1, When: func(kmsg.Request) bool {
		return requests.Add(1) == 10
	}})
	p := b.run(perf.ModeProduce, "num-records=3000").Produce

	stored, _ := b.Stored("one")
	wantEqual(t, "records acknowledged", p.Records, stored)
	wantEqual(t, "records acknowledged or failed", p.Records+p.Failed, 3000)
	wantAtLeast(t, "records failed", p.Failed, 1)
	wantAtMost(t, "records failed, which are those of one batch", p.Failed, 30)

	var numbers []int
	for _, record := range kafkatest.ReadAll(t, b.Address, "one", int(stored)) {
		number, _ := strconv.Atoi(string(record.Value))
		numbers = append(numbers, number)
	}
	wantEqual(t, "the rest are in order", slices.IsSorted(numbers), true)
}

func TestTheBatchEngineGoesOnAfterARefusalEmptiesItsQueue(t *testing.T) {
	b := newBench(t, "engine=batch topic=orders")

	for pairs, records := range map[string]int64{"max-throughput=500": 100, "buffer.memory=16384": 40_000} {
		before := b.stored("orders")
		b.Fault(kfake.Fault{Keys: produceKey, Err: kerr.InvalidRecord, Count: 1})

		p := b.run(perf.ModeProduce, fmt.Sprint(pairs, " record-size=200 num-records=", records)).Produce
		wantAtLeast(t, pairs+": records failed", p.Failed, 1)
		wantEqual(t, pairs+": records acknowledged or failed", p.Records+p.Failed, records)
		wantEqual(t, pairs+": records stored", b.stored("orders")-before, p.Records)
	}
}

func TestAReplayKeepsTheMeanOfLargeSizes(t *testing.T) {
	b := newBench(t, "engine=batch topic=orders")
	p := b.succeed(perf.ModeProduce, "num-records=600 record-size=1..1MB payload=zeros compression=snappy key-distribution=random").Produce

	if mean := float64(p.Bytes) / 600; math.Abs(mean/500_000-1) > 0.06 {
		t.Errorf("got records of %.0f bytes on average, want within 6%% of 500,000", mean)
	}
}

func TestAReplayWarnsWhereCompactionWouldKeepTooFewKeys(t *testing.T) {
	b := newBench(t, replayed+"key-distribution=random partitions=1")

	for pairs, want := range map[string]bool{
		"record-key-range=10000000 topic-config.cleanup.policy=compact": true,
		"record-key-range=10 topic-config.cleanup.policy=compact":       false,
		"record-key-range=10000000":                                     false,
	} {
		wantEqual(t, fmt.Sprint(pairs, ": warned"), b.succeed(perf.ModeProduce, pairs).Warned("keys-repeat"), want)
	}
}
