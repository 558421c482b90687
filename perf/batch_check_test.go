package perf_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const realLoad = "engine=batch payload=json key-distribution=zipf compression=lz4 "

func TestTheBatchEngineCatchesALostADoubledAndASwappedBatch(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		order []int    // in which the first two batches are stored
		want  [3]int64 // lost, duplicated and reordered, in batches
	}{
		"clean":   {order: []int{0, 1}},
		"lost":    {order: []int{1}, want: [3]int64{1, 0, 0}},
		"doubled": {order: []int{0, 0, 1}, want: [3]int64{0, 1, 0}},
		"swapped": {order: []int{1, 0}, want: [3]int64{0, 0, 1}},
	} {
		for _, acks := range []string{"all", "1"} {
			t.Run(name+" at acks="+acks, func(t *testing.T) {
				b := newBench(t, realLoad+"topic=one partitions=1 batch-size=2000 check.crcs=true")
				firstRecords := b.Betray(test.order...)

				r := b.run(perf.ModeEndToEnd, "num-records=600 consumer-groups=3 acks="+acks)
				e, n := r.EndToEnd, firstRecords()
				want := [3]int64{test.want[0] * n, test.want[1] * n, test.want[2] * n}
				wantEqual(t, "lost, duplicated and reordered", [3]int64{e.Lost, e.Duplicated, e.Reordered}, want)
				wantEqual(t, "records timed", e.Latency.Count, 3*(600-e.Lost))
				wantEqual(t, "failed", r.Failure != "", e.Lost > 0)
				wantEqual(t, "idempotent", r.Settings["command-property.enable.idempotence"] == "true", acks == "all")
			})
		}
	}
}

func TestTheBatchEngineTimesOnlyItsOwnRecords(t *testing.T) {
	b := newBench(t, realLoad+"topic=orders producers=2 consumers=2 consumer-groups=2")
	for _, pairs := range []string{"acks=0", "acks=1 throughput=20000", "record-size=10..500 topic=many topics=3"} {
		r := b.succeed(perf.ModeEndToEnd, "num-records=1200 warmup-records=200 "+pairs, "lost==0", "duplicated==0", "reordered==0")
		wantEqual(t, pairs+": expectations met", r.Met(), true)
		wantEqual(t, pairs+": engines", r.Produce.Engine+r.Consume.Engine, perf.BatchEngine+perf.BatchEngine)
		wantEqual(t, pairs+": records timed", r.EndToEnd.Latency.Count, 2000)
		wantEqual(t, pairs+": bytes read", r.Consume.Bytes, 2*r.Produce.Bytes)
		wantNoWarning(t, r, "batches-rewritten")
		wantNoWarning(t, r, "batches-summarized")
	}
}

func TestABatchThatTheClusterChangedIsLost(t *testing.T) {
	b, done := newBench(t, "engine=batch topic=one partitions=1"), false
	b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
		done = done || kafkatest.Tamper(request, kafkatest.Faults[[3]int64{0, 0, 1}])
		return true
	})

	r := b.run(perf.ModeEndToEnd, "num-records=1000")
	wantAtLeast(t, "lost", r.EndToEnd.Lost, 2)
	wantEqual(t, "read and lost together", r.Consume.Records+r.EndToEnd.Lost, 1000)
	wantContains(t, "failure", r.Failure, "whose contents are not those that were sent")
}

func TestTheBatchEngineTellsRetentionAndCompactionFromLoss(t *testing.T) {
	t.Parallel()
	t.Run("retention", func(t *testing.T) {
		b := newBench(t, realLoad+"topic=short partitions=1")
		b.readOnlyAfter("short", 1000, b.deleteBefore("short", 601))

		r := b.run(perf.ModeEndToEnd, "num-records=1000")
		wantEqual(t, "read, expired and lost", [3]int64{r.Consume.Records, r.EndToEnd.Expired, r.EndToEnd.Lost}, [3]int64{399, 601, 0})
	})

	t.Run("compaction", func(t *testing.T) {
		b := newBench(t, realLoad+"topic=accounts partitions=1 topic-config.cleanup.policy=compact")
		b.readOnlyAfter("accounts", 1000, b.Compact)

		r := b.succeed(perf.ModeEndToEnd, "num-records=1000 batch-size=2000")
		wantAtLeast(t, "superseded", r.EndToEnd.Superseded, 1)
		wantEqual(t, "read and superseded together", r.Consume.Records+r.EndToEnd.Superseded, 1000)
		wantWarning(t, r, "batches-rewritten")
	})
}

func TestTheBatchConsumerFindsATruncationOfALogThatIsAsLongAsBefore(t *testing.T) {
	t.Parallel()
	for name, epochEnd := range map[string]int64{"truncated": 600, "whole": 1000} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "engine=batch topic=cut fetch.max.wait.ms=20")
			b.succeed(perf.ModeProduce, "partitions=1 num-records=1000")

			b.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				return &kmsg.OffsetForLeaderEpochResponse{Version: request.GetVersion(), Topics: []kmsg.OffsetForLeaderEpochResponseTopic{
					{Topic: "cut", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: epochEnd}}},
				}}, nil, true
			})

			var electing sync.Once
			b.runner.Progress = func(p perf.Progress) {
				if p.Consumed >= 1000 {
					electing.Do(func() {
						wantEqual(t, "moving the leader", b.MoveTopicPartition("cut", 0, (b.LeaderFor("cut", 0)+1)%3), nil)
						writer := kafkatest.Client(t, b.Address)
						wantEqual(t, "writing", writer.ProduceSync(t.Context(), &kgo.Record{Topic: "cut"}).FirstErr(), nil)
					})
				}
			}

			// It reads on from where the old leader's epoch ends, up to the one record of the new leader.
			r := b.succeed(perf.ModeConsume, fmt.Sprint("num-records=", 2001-epochEnd))
			wantEqual(t, "warned of the truncation", strings.Contains(warningText(r, "offset-reset"), "truncated to offset 600"), epochEnd < 1000)
		})
	}
}

func TestTheBatchEngineNamesWhatItCannotDoEndToEnd(t *testing.T) {
	b := newBench(t, "engine=batch num-records=10")
	for pair, name := range map[string]string{
		"transaction-duration=1s":        "transaction-duration",
		"isolation.level=read_committed": "isolation.level",
		"processing-time=1ms":            "processing-time",
		"client.rack=a":                  "client.rack",
		"one-at-a-time=true":             "one-at-a-time",
	} {
		_, err := b.try(perf.ModeEndToEnd, pair)
		wantErrorWith(t, pair, err, name)
		wantEqual(t, pair+" is bad input", errors.Is(err, perf.ErrBadInput), true)
	}
}
