package perf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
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
		if want := int64(2 * 1234); c.Records != want {
			t.Fatalf("records: got %d, want %d", c.Records, want)
		}
		if want := int64(2 * 1234 * 101); c.Bytes != want {
			t.Fatalf("bytes: got %d, want %d", c.Bytes, want)
		}
		if got, want := shares(c.Members), []int{0, 0, 1, 1, 1, 1, 1, 1}; !slices.Equal(got, want) {
			t.Fatalf("partitions of each member: got %v, want %v", got, want)
		}

		// The rest is still there for the same group, no more and no less.
		r := b.run(perf.ModeConsume, "num-records=3000 group=g-1 timeout=1500ms")
		wantEqual(t, "records that the group went on to read", r.Consume.Records, 3000-1234)
	})
}

func TestEveryAssignmentStrategyForms(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeProduce, "num-records=3000")
		for _, strategy := range []string{"round-robin", "sticky", "cooperative-sticky"} {
			c := b.succeed(perf.ModeConsume, "num-records=3000 consumers=3 assignment-strategy="+strategy).Consume
			if got, want := shares(c.Members), []int{1, 1, 1}; !slices.Equal(got, want) {
				t.Errorf("%s: partitions of each member: got %v, want %v", strategy, got, want)
			}
		}
	})
}

func TestConsumersFollowLeaders(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeProduce, "num-records=20000")
		fetches := 0
		b.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			fetches++
			if fetches == 12 {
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
			got, _ := committed.Lookup("orders", p.Partition)
			wantEqual(t, fmt.Sprint("committed offset of partition ", p.Partition), got.At, p.HighWatermark)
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
		wantEqual(t, "limiter", r.Verdict.Limiter, perf.ByQuota)
		wantEqual(t, "seconds of throttling", r.Consume.ThrottleSeconds, 0.7)
		wantAtLeast(t, "seconds", r.Consume.Seconds, 0.7)
	})
}

func TestAConsumeRunFillsItsOwnTopicAndRereadsIt(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"client", "batch"} {
		t.Run(engine, func(t *testing.T) {
			b := newBench(t, "num-records=500 partitions=2 engine="+engine)

			r := b.succeed(perf.ModeConsume, "warmup-records=100 throughput=5000")
			wantEqual(t, "records of one read", r.Consume.Records, 400)
			wantEqual(t, "produce section", r.Produce, nil)
			wantNoWarning(t, r, "topic-reread")
			wantAtMost(t, "records/s", r.Consume.RecordsPerSec, 5000)

			r = b.succeed(perf.ModeConsume, "warmup=1s fetch.max.wait.ms=10")
			wantEqual(t, "records after a timed warm-up", r.Consume.Records, 500)
			wantWarning(t, r, "topic-reread")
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
		if !r.Met() {
			t.Errorf("%s: got expectations %+v, want all met", pairs, r.Expectations)
		}
		wantEqual(t, pairs+": records timed", r.EndToEnd.Latency.Count, 2000)
		wantEqual(t, pairs+": records read", r.Consume.Records, 2000)
		wantEqual(t, pairs+": bytes read", r.Consume.Bytes, 2*r.Produce.Bytes)
	}
}

func TestADroppedADoubledAndASwappedRecordAreCaughtOnceByThreeGroups(t *testing.T) {
	t.Parallel()
	for want, fault := range kafkatest.Faults {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			b, done := newBench(t, "topic=orders"), false
			b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
				done = done || kafkatest.Tamper(request, fault)
				return true
			})
			r := b.run(perf.ModeEndToEnd, "num-records=3000 acks=1 timeout=3s consumer-groups=3")
			e := r.EndToEnd
			wantEqual(t, "lost, duplicated and reordered", [3]int64{e.Lost, e.Duplicated, e.Reordered}, want)
			if e.Lost > 0 {
				wantFailure(t, "with a record lost", r)
			} else if r.Failure != "" {
				t.Errorf("with no record lost: got failure %q, want none", r.Failure)
			}
		})
	}
}

func TestSlowConsumersAreTheVerdictAndAreStillChecked(t *testing.T) {
	r := newBench(t, "topic=orders").succeed(perf.ModeEndToEnd, "num-records=2000 throughput=4000 processing-time=20ms timeout=1500ms",
		"lost==0", "e2e.p99<1h")
	wantEqual(t, "limiter", r.Verdict.Limiter, perf.ByConsumers)
	wantWarning(t, r, "drain-hurried")
	wantAtLeast(t, "final lag", r.EndToEnd.FinalLag, 1000)
	wantEqual(t, "records timed", r.EndToEnd.Latency.Count, 2000)

	// The check must hold, and a latency that hurrying lowered must not.
	wantEqual(t, "lost==0 is met", r.Expectations[0].Met, true)
	wantEqual(t, "e2e.p99<1h is met", r.Expectations[1].Met, false)

	merged, err := perf.Merge(r)
	kafkatest.Must(t, err)
	wantAtMost(t, "records/s", r.Consume.RecordsPerSec, 51)
	wantAtMost(t, "records/s when merged", merged.Consume.RecordsPerSec, 51)
}

func TestABacklogIsDrainedAndNeverTimed(t *testing.T) {
	r := newBench(t, "topic=orders").succeed(perf.ModeEndToEnd, "backlog=500KB num-records=100 throughput=500")
	e := r.EndToEnd
	wantEqual(t, "records in the backlog", e.Backlog.Records, 5000)
	if e.Backlog.DrainSeconds <= 0 {
		t.Errorf("seconds to drain: got %v, want more than 0", e.Backlog.DrainSeconds)
	}
	wantEqual(t, "records timed", e.Latency.Count, 100)
	wantEqual(t, "records read", r.Consume.Records, 5100)
	wantWarning(t, r, "backlog-cached")
}

func TestOneAtATimeSendsEachRecordAlone(t *testing.T) {
	b := newBench(t, "topic=lone")
	r := b.succeed(perf.ModeEndToEnd, "one-at-a-time=true num-records=1001 record-key-size=3 num-headers=2 record-header-size=5")
	first := kafkatest.ReadAll(t, b.Address, "lone", 1)[0]
	wantEqual(t, "records in a batch", r.Produce.BatchRecords, 1)
	wantEqual(t, "samples", len(r.EndToEnd.Samples), 2)
	wantEqual(t, "partitions", r.Settings["partitions"], "1")
	wantEqual(t, "key bytes of the first record", len(first.Key), 3)
	wantEqual(t, "headers of the first record", len(first.Headers), 3)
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
			const want = "[3] [1 2] [1 1 1] [0 1 1 1] [1 1 1] [1 2] [3]"
			wantEqual(t, "shares at each step", strings.Join(got, " "), want)
			wantEqual(t, "interrupted", r.Interrupted, false)
			wantEqual(t, "duplicated and reordered", r.EndToEnd.Duplicated+r.EndToEnd.Reordered, 0)
			wantEqual(t, "records read", r.Consume.Records, r.Produce.Records)
			if len(r.Rebalance) < 7 {
				t.Fatalf("steps: got %d, want 7", len(r.Rebalance))
			}
			wantEqual(t, "number of the member that is left", r.Rebalance[6].Members[0].Number, 4)
		})
	}
}

// All the records would fit in one batch, which would leave two of the three members idle.
func TestSlowConsumersGetEvenSharesOfTheRunsOwnRecords(t *testing.T) {
	b := newBench(t, "partitions=3 consumers=3 processing-time=1ms num-records=60 record-size=10 heartbeat.interval.ms=100")

	for _, codec := range []string{"none", "lz4"} {
		r := b.succeed(perf.ModeConsume, "compression="+codec)

		wantEqual(t, codec+": members", len(r.Consume.Members), 3)
		for _, member := range r.Consume.Members {
			wantEqual(t, codec+": a member's records", member.Records, 20)
		}
	}
}
