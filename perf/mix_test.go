package perf_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func workload(name string, mode perf.Mode, pairs string, expect ...string) perf.Workload {
	return perf.Workload{Name: name, Mode: mode, Settings: kafkatest.Settings(pairs), Expect: expect}
}

func (b *bench) mixOf(workloads ...perf.Workload) perf.Mix {
	shared := "bootstrap-server=" + b.Address + " record-size=100 heartbeat.interval.ms=50 " + b.shared
	return perf.Mix{Name: "shop", Settings: kafkatest.Settings(shared), Workloads: workloads}
}

func (b *bench) runMix(workloads ...perf.Workload) *perf.MixResult {
	b.t.Helper()
	result, err := b.runner.RunMix(b.ctx, b.mixOf(workloads...))
	kafkatest.Must(b.t, err)
	return result
}

// succeedMix is runMix for a mix that must not fail.
func (b *bench) succeedMix(workloads ...perf.Workload) *perf.MixResult {
	b.t.Helper()
	result := b.runMix(workloads...)
	if result.Failure != "" {
		b.t.Fatalf("got failure %q, want none", result.Failure)
	}
	return result
}

func (b *bench) stored(topic string) int64 {
	records, _ := b.Stored(topic)
	return records
}

// wantOnlySeedTopic checks that the cluster has no topic but the one that it started with.
func (b *bench) wantOnlySeedTopic() {
	b.t.Helper()
	topics, err := kadm.NewClient(kafkatest.Client(b.t, b.Address)).ListTopics(b.t.Context())
	kafkatest.Must(b.t, err)
	wantEqual(b.t, "topics", strings.Join(topics.Names(), " "), kafkatest.Topic)
}

func TestEachWorkloadOfAMixHasItsOwnTopicSettingsAndCounts(t *testing.T) {
	b := newBench(t, "")
	mix := b.succeedMix(
		workload("orders", "", "topic=orders num-records=300 record-size=2000 consumer-groups=2"),
		workload("clicks", perf.ModeProduce, "topic=clicks num-records=5000 compression=zstd partitions=2"),
		workload("audit", perf.ModeEndToEnd, "num-records=70"),
	)
	orders, clicks, audit := mix.Run("orders"), mix.Run("clicks"), mix.Run("audit")

	wantEqual(t, "orders stored", b.stored("orders"), 300)
	wantEqual(t, "orders written", orders.Produce.Records, 300)
	wantEqual(t, "bytes of orders", orders.Produce.Bytes, 300*2000)
	wantEqual(t, "orders read by two groups", orders.Consume.Records, 600)
	wantEqual(t, "compression of orders", orders.Settings["compression"], "none")

	wantEqual(t, "clicks stored", b.stored("clicks"), 5000)
	wantEqual(t, "bytes of clicks", clicks.Produce.Bytes, 5000*100)
	wantEqual(t, "partitions of clicks", len(b.PartitionInfos("clicks")), 2)
	wantBelow(t, "wire bytes of clicks", clicks.Produce.WireBytes, clicks.Produce.Bytes)

	wantEqual(t, "audit read", audit.Consume.Records, 70)
	wantEqual(t, "partitions left of the temporary topic", len(b.PartitionInfos(audit.Topics[0])), 0)

	total := mix.Total()
	wantEqual(t, "written in all", total.Produce.Records, 5370)
	wantEqual(t, "read in all", total.Consume.Records, 670)
	wantEqual(t, "latencies in all", total.Produce.Latency.Count, 5370)
}

func TestWorkloadsThatShareATopicCheckOnlyTheirOwnRecords(t *testing.T) {
	b := newBench(t, "topic=orders")
	mix := b.succeedMix(
		workload("web", "", "num-records=400 throughput=2000"),
		workload("app", "", "num-records=250 throughput=2000"),
		workload("import", perf.ModeProduce, "num-records=1000"),
	)

	wantEqual(t, "stored", b.stored("orders"), 1650)
	for name, written := range map[string]int64{"web": 400, "app": 250} {
		check := mix.Run(name).EndToEnd
		wantEqual(t, name+": timed", check.Latency.Count, written)
		wantEqual(t, name+": lost, duplicated or reordered", check.Lost+check.Duplicated+check.Reordered, 0)
	}
}

func TestALateBackfillRereadsATopicFromItsStart(t *testing.T) {
	b := newBench(t, "")
	mix := b.succeedMix(
		workload("sales", perf.ModeProduce, "num-records=500"),
		workload("backfill", perf.ModeConsume, "topic=sales start-after=700ms num-records=500"),
	)
	backfill := mix.Workloads[1]

	wantEqual(t, "topic of the backfill", backfill.Run.Topics[0], mix.Run("sales").Topics[0])
	wantEqual(t, "read", backfill.Run.Consume.Records, 500)
	wantAtLeast(t, "start of the backfill", backfill.StartSeconds, 0.7)
	wantAtLeast(t, "length of the mix", mix.Seconds, backfill.StartSeconds)

	if len(mix.Events) != 1 {
		t.Fatalf("got events %+v, want one", mix.Events)
	}
	wantEqual(t, "kind of the event", mix.Events[0].Kind, perf.EventWorkloadStart)
	wantEqual(t, "workload of the event", mix.Events[0].Workload, "backfill")
	wantAtLeast(t, "time of the event", mix.Events[0].At, 0.7)
	b.wantOnlySeedTopic()
}

func TestALateWriterOwesOnlyTheRecordsOfItsOwnTime(t *testing.T) {
	b := newBench(t, "duration=1s warmup=200ms")
	mix := b.succeedMix(
		workload("early", perf.ModeProduce, "topic=orders throughput=100"),
		workload("late", perf.ModeProduce, "topic=late throughput=100 start-after=600ms"),
	)
	early, late := mix.Run("early").Produce, mix.Run("late").Produce

	wantEqual(t, "due of the early workload", due(early), 100)
	wantEqual(t, "stored of the early workload", b.stored("orders"), early.Records+early.Warmup.Records)
	wantEqual(t, "due of the late workload", due(late), 40)
	wantEqual(t, "stored of the late workload", b.stored("late"), late.Records)
}

func TestAReaderThatHasCaughtUpIsLimitedByArrivals(t *testing.T) {
	b := newBench(t, "duration=2s warmup=0")
	mix := b.succeedMix(
		workload("sales", perf.ModeProduce, "throughput=50"),
		workload("billing", perf.ModeConsume, "topic=sales"),
	)

	wantEqual(t, "limiter of the reader", mix.Run("billing").Verdict.Limiter, perf.ByArrivals)
	wantOtherThan(t, "workload that limits the mix", mix.Verdict.Workload, "billing")
}

func TestALossIsLaidAtTheDoorOfOneWorkload(t *testing.T) {
	b := newBench(t, "enable.idempotence=false linger=50ms num-records=200 timeout=3s")
	ordersID := b.TopicInfo("orders").TopicID

	var tampered atomic.Bool
	b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
		if request.Topics[0].TopicID == ordersID && !tampered.Load() {
			tampered.Store(kafkatest.Tamper(request, kafkatest.Faults[[3]int64{1, 0, 0}]))
		}
		return true
	})
	mix := b.runMix(workload("clicks", "", ""), workload("orders", "", "topic=orders"))

	wantEqual(t, "lost of orders", mix.Run("orders").EndToEnd.Lost, 1)
	wantEqual(t, "lost of clicks", mix.Run("clicks").EndToEnd.Lost, 0)
	wantEqual(t, "failure of clicks", mix.Run("clicks").Failure, "")
	wantEqual(t, "failure of the mix", mix.Failure, "orders: "+mix.Run("orders").Failure)
}

func TestSharedExpectationsBindEveryWorkloadThatHasTheFigure(t *testing.T) {
	b := newBench(t, "num-records=20")
	mix := b.mixOf(workload("strict", "", "", "e2e.p99<1us"), workload("easy", "", ""), workload("writer", perf.ModeProduce, ""))
	mix.Expect = []string{"lost==0", "failed==0"}

	result, err := b.runner.RunMix(b.ctx, mix)
	kafkatest.Must(t, err)

	var outcomes []string
	for _, e := range result.Total().Expectations {
		outcomes = append(outcomes, fmt.Sprint(e.Expression, " ", e.Met))
	}

	want := []string{
		"strict: e2e.p99<1us false", "strict: lost==0 true", "strict: failed==0 true",
		"easy: lost==0 true", "easy: failed==0 true",
		"writer: failed==0 true",
	}
	if !slices.Equal(outcomes, want) {
		t.Errorf("got %q, want %q", outcomes, want)
	}
	wantEqual(t, "met", result.Met(), false)
}

func TestIfOneWorkloadCannotStartNoneDoesAndNoTopicIsLeft(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name     string
		culprit  perf.Workload
		fault    kfake.Fault
		want     string
		badInput bool
	}{
		{name: "missing topic", culprit: workload("bad", perf.ModeConsume, "topic=absent timeout=100ms"), want: "workload bad cannot start"},
		{name: "other shape", culprit: workload("bad", "", "topic=orders partitions=9"), want: "3 partitions", badInput: true},
		{name: "too few brokers", culprit: workload("bad", "", "replication-factor=5"), want: "replication", badInput: true},

		{
			name:    "creation denied",
			culprit: workload("bad", "", "topic=secret"),
			fault:   kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Topic: "secret", Err: kerr.TopicAuthorizationFailed, Count: -1},
			want:    "TOPIC_AUTHORIZATION_FAILED",
		},

		{
			name:    "group denied",
			culprit: workload("bad", "", ""),
			fault:   kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.GroupAuthorizationFailed, Count: -1},
			want:    "workload bad cannot start",
		},
	} {

		t.Run(c.name, func(t *testing.T) {
			b := newBench(t, "num-records=10")
			if c.fault.Err != nil {
				b.Fault(c.fault)
			}

			var requests atomic.Int64
			b.OnProduce(func(int, *kmsg.ProduceRequest) bool { return requests.Add(1) > 0 })

			_, err := b.runner.RunMix(b.ctx, b.mixOf(
				workload("temporary", perf.ModeProduce, ""),
				workload("named", perf.ModeProduce, "topic=clicks"),
				workload("existing", perf.ModeProduce, "topic=orders"),
				c.culprit,
			))

			wantErrorWith(t, "the mix", err, c.want)
			wantEqual(t, "bad input", errors.Is(err, perf.ErrBadInput), c.badInput)
			wantEqual(t, "produce requests", requests.Load(), 0)
			b.wantOnlySeedTopic()
		})
	}
}

func TestAnInterruptedMixIsPartialAndLeavesNothing(t *testing.T) {
	b := newBench(t, "duration=10m warmup=0 throughput=100")
	ctx, interrupt := context.WithCancel(b.ctx)
	defer interrupt()

	b.ctx = ctx
	b.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool {
		if number == 5 {
			interrupt()
		}
		return true
	})
	mix := b.runMix(workload("early", "", ""), workload("late", "", "start-after=9m"))

	wantEqual(t, "interrupted", mix.Interrupted, true)
	wantAtLeast(t, "records of the early workload", mix.Run("early").Produce.Records, 1)
	wantEqual(t, "records of the late workload", mix.Run("late").Flow().Records, 0)
	wantEqual(t, "events", len(mix.Events), 0)
	b.wantOnlySeedTopic()
}

func TestMaxThroughputCapsTheSumOfAMix(t *testing.T) {
	b := newBench(t, "duration=500ms warmup=0 max-throughput=400")
	mix := b.succeedMix(
		workload("large", perf.ModeProduce, "topic=orders throughput=3000"),
		workload("small", perf.ModeProduce, "topic=orders throughput=1000"),
	)

	wantAtMost(t, "records of the large workload", mix.Run("large").Produce.Records, 150)
	wantAtMost(t, "records of the small workload", mix.Run("small").Produce.Records, 50)
	wantWarning(t, mix.Total(), "throughput-capped")
}

func TestAProgramCanTellBadInputFromAnUnreachableCluster(t *testing.T) {
	t.Parallel()
	closedPort := fmt.Sprint("127.0.0.1:", kafkatest.FreePorts(t, 1)[0])
	shared := perf.Settings{"bootstrap-server": closedPort, "num-records": "1"}
	mix := perf.Mix{Settings: shared, Workloads: []perf.Workload{{Name: "a"}, {Name: "b"}}}
	kafkatest.Must(t, mix.Check())

	_, err := new(perf.Runner).RunMix(t.Context(), mix)
	wantEqual(t, "a closed port is unreachable", errors.Is(err, perf.ErrUnreachable), true)
	wantEqual(t, "a closed port is bad input", errors.Is(err, perf.ErrBadInput), false)

	mix.Workloads[1] = perf.Workload{Name: "b", Settings: perf.Settings{"acks": "2"}, Origins: perf.Origins{"acks": "shop.yaml:7"}}
	wantEqual(t, "a wrong value is bad input", errors.Is(mix.Check(), perf.ErrBadInput), true)
	wantErrorWith(t, "a wrong value", mix.Check(), "shop.yaml:7")
}
