package perf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func shares(members []perf.Member) (counts []int) {
	for _, m := range members {
		counts = append(counts, len(m.Partitions))
	}
	slices.Sort(counts)
	return counts
}

func TestGroupsStopAtExactlyTheCountAndCommitOnlyThat(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeProduce,
			"engine=client num-records=3000 compression=lz4 key-distribution=range record-key-range=10 transaction-duration=5s")
		c := b.succeed(perf.ModeConsume, "num-records=1234 consumers=4 consumer-groups=2 group=g").Consume
		if c.Records != 2*1234 || c.Bytes != 2*1234*101 || !slices.Equal(shares(c.Members), []int{0, 0, 1, 1, 1, 1, 1, 1}) {
			t.Fatalf("%d records, %d bytes, members %+v", c.Records, c.Bytes, c.Members)
		}
		// The rest is still there for the same group, no more and no less.
		if r := b.run(perf.ModeConsume, "num-records=3000 group=g-1 timeout=1500ms"); r.Consume.Records != 3000-1234 {
			t.Errorf("the group went on to read %d", r.Consume.Records)
		}
	})
}

func TestEveryAssignmentStrategyForms(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeProduce, "num-records=3000")
		for _, strategy := range []string{"round-robin", "sticky", "cooperative-sticky"} {
			if c := b.succeed(perf.ModeConsume,
				"num-records=3000 consumers=3 assignment-strategy="+strategy).Consume; !slices.Equal(shares(c.Members), []int{1, 1, 1}) {
				t.Errorf("%s: %+v", strategy, c.Members)
			}
		}
	})
}

func TestConsumersFollowLeaders(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeProduce, "num-records=20000")
		fetches := 0
		b.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			if fetches++; fetches == 12 {
				for partition := range int32(3) {
					_ = b.MoveTopicPartition("orders", partition, (partition+1)%3) // both exist
				}
			}
			return nil, nil, false
		})
		b.succeed(perf.ModeConsume, "num-records=20000 fetch-size=20000 group=g")
		committed, err := kadm.NewClient(kafkatest.Client(t, b.Address)).FetchOffsets(t.Context(), "g")
		kafkatest.Must(t, err)
		for _, p := range b.PartitionInfos("orders") {
			if got, _ := committed.Lookup("orders", p.Partition); got.At != p.HighWatermark {
				t.Errorf("partition %d was read to %d of %d", p.Partition, got.At, p.HighWatermark)
			}
		}
	})
}

func TestConsumersWaitOutAQuotaAndNameIt(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeProduce, "num-records=3000")
		b.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			fetch, _ := request.(*kmsg.FetchRequest)
			return &kmsg.FetchResponse{Version: fetch.Version, ThrottleMillis: 700}, nil, len(fetch.Topics) > 0
		})
		r := b.succeed(perf.ModeConsume, "num-records=3000")
		if c := r.Consume; r.Verdict.Limiter != perf.ByQuota || c.ThrottleSeconds != 0.7 || c.Seconds < 0.7 {
			t.Errorf("%+v after %v s of throttling in %v s", r.Verdict, c.ThrottleSeconds, c.Seconds)
		}
	})
}

func TestAConsumeRunFillsItsOwnTopicAndRereadsIt(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"client", "batch"} {
		t.Run(engine, func(t *testing.T) {
			b := newBench(t, "num-records=500 partitions=2 engine="+engine)
			if r := b.succeed(perf.ModeConsume, "warmup-records=100 throughput=5000"); r.Consume.Records != 400 || r.Produce != nil ||
				r.Warned("topic-reread") || r.Consume.RecordsPerSec > 5000 {
				t.Errorf("%+v", r.Consume.Flow)
			}
			if r := b.succeed(perf.ModeConsume, "warmup=1s fetch.max.wait.ms=10"); r.Consume.Records != 500 || !r.Warned("topic-reread") {
				t.Errorf("%d records, %+v", r.Consume.Records, r.Warnings)
			}
		})
	}
}

func TestEndToEndTimesOnlyItsOwnRecords(t *testing.T) {
	b := newBench(t, "topic=orders")
	b.succeed(perf.ModeEndToEnd, "num-records=300 group=g-1") // an old backlog, and offsets committed in it
	b.succeed(perf.ModeProduce, "num-records=300")
	for _, pairs := range []string{"acks=0", "transaction-duration=50ms key-distribution=zipf", "record-size=10..500 compression=zstd",
		"topic=many topics=3"} {
		r := b.succeed(perf.ModeEndToEnd, "num-records=1200 warmup-records=200 producers=2 consumers=2 consumer-groups=2 group=g "+pairs,
			"lost==0", "duplicated==0", "reordered==0", "e2e.p99<1m")
		if !r.Met() || r.EndToEnd.Latency.Count != 2000 || r.Consume.Records != 2000 || r.Consume.Bytes != 2*r.Produce.Bytes {
			t.Errorf("%s: %+v, %d read", pairs, r.Expectations, r.Consume.Records)
		}
	}
}

func TestADroppedADoubledAndASwappedRecordAreCaught(t *testing.T) {
	t.Parallel()
	for want, fault := range kafkatest.Faults {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			b, done := newBench(t, "topic=orders"), false
			b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
				done = done || kafkatest.Tamper(request, fault)
				return true
			})
			r := b.run(perf.ModeEndToEnd, "num-records=3000 acks=1 timeout=3s")
			if e := r.EndToEnd; [3]int64{e.Lost, e.Duplicated, e.Reordered} != want || (r.Failure != "") != (e.Lost > 0) {
				t.Errorf("%q: %+v", r.Failure, e)
			}
		})
	}
}

func TestSlowConsumersAreTheVerdictAndAreStillChecked(t *testing.T) {
	r := newBench(t, "topic=orders").succeed(perf.ModeEndToEnd, "num-records=2000 throughput=4000 processing-time=20ms timeout=1500ms",
		"lost==0", "e2e.p99<1h")
	if e := r.EndToEnd; r.Verdict.Limiter != perf.ByConsumers || !r.Warned("drain-hurried") || e.FinalLag < 1000 ||
		e.Latency.Count != 2000 {
		t.Errorf("%+v, %+v", r.Verdict, e)
	}
	if !r.Expectations[0].Met || r.Expectations[1].Met {
		t.Errorf("the check must hold, and a latency that hurrying lowered must not: %+v", r.Expectations)
	}
	merged, err := perf.Merge(r)
	if kafkatest.Must(t, err); r.Consume.RecordsPerSec > 51 || merged.Consume.RecordsPerSec > 51 {
		t.Errorf("%v records/s, and %v when merged", r.Consume.RecordsPerSec, merged.Consume.RecordsPerSec)
	}
}

func TestABacklogIsDrainedAndNeverTimed(t *testing.T) {
	r := newBench(t, "topic=orders").succeed(perf.ModeEndToEnd, "backlog=500KB num-records=100 throughput=500")
	if e := r.EndToEnd; e.Backlog.Records != 5000 || e.Backlog.DrainSeconds <= 0 || e.Latency.Count != 100 || r.Consume.Records != 5100 ||
		!r.Warned("backlog-cached") {
		t.Errorf("%+v, %+v", e.Backlog, e.Latency)
	}
}

func TestOneAtATimeSendsEachRecordAlone(t *testing.T) {
	b := newBench(t, "topic=lone")
	r := b.succeed(perf.ModeEndToEnd, "one-at-a-time=true num-records=1001 record-key-size=3 num-headers=2 record-header-size=5")
	first := kafkatest.ReadAll(t, b.Address, "lone", 1)[0]
	if r.Produce.BatchRecords != 1 || len(r.EndToEnd.Samples) != 2 || r.Settings["partitions"] != "1" || len(first.Key) != 3 ||
		len(first.Headers) != 3 {
		t.Errorf("%v records a batch, samples %v, first record %+v", r.Produce.BatchRecords, r.EndToEnd.Samples, first)
	}
}

func TestAGroupGrowsAndShrinksUnderLoad(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"range", "cooperative-sticky"} {
		t.Run(strategy, func(t *testing.T) {
			r := newBench(t, "topic=orders").succeed(perf.ModeRebalance, "duration=50ms assignment-strategy="+strategy)
			var got []string
			for _, step := range r.Rebalance {
				got = append(got, fmt.Sprint(shares(step.Members)))
			}
			if want := "[3] [1 2] [1 1 1] [0 1 1 1] [1 1 1] [1 2] [3]"; strings.Join(got, " ") != want || r.Interrupted {
				t.Errorf("shares %v", got)
			}
			if e := r.EndToEnd; e.Duplicated+e.Reordered != 0 || r.Consume.Records != r.Produce.Records ||
				r.Rebalance[6].Members[0].Number != 4 {
				t.Errorf("%+v", e)
			}
		})
	}
}

func TestAGroupWithOtherMembersNeedsForce(t *testing.T) {
	b := newBench(t, "topic=orders")
	b.succeed(perf.ModeProduce, "num-records=3000")
	kafkatest.Client(t, b.Address, kgo.ClientID("billing-app"), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"),
		kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(50e6))
	_, err := b.WaitGroupStable(t.Context(), "billing", 1)
	kafkatest.Must(t, err)
	if _, err := b.try(perf.ModeConsume, "num-records=1 group=billing"); err == nil || !strings.Contains(err.Error(), "billing-app") {
		t.Errorf("got %v", err)
	}
	b.succeed(perf.ModeConsume, "num-records=1 group=billing force=true")
}
