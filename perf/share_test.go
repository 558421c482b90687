package perf_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const sharing = "topic=orders group-type=share fetch.max.wait.ms=10"

func TestAShareGroupWithNothingToFind(t *testing.T) {
	b := newBench(t, sharing)
	b.fillEvenly(30) // These are older than the run.

	r := b.succeed(perf.ModeEndToEnd, "num-records=300 consumer-groups=2", "lost==0", "duplicated==0", "redelivered==0")
	wantEqual(t, "records read", r.Consume.Records, 600)
	wantEqual(t, "unacknowledged", r.EndToEnd.Unacknowledged, 0)
	wantAtLeast(t, "bytes on the wire", r.Consume.WireBytes, r.Consume.Bytes)
	for _, e := range r.Expectations {
		wantEqual(t, fmt.Sprint(e), e.Met, true)
	}

	groups, err := kadm.NewClient(kafkatest.Client(t, b.Address)).ListGroups(t.Context())
	kafkatest.Must(t, err)
	wantEqual(t, "groups left", len(groups), 0)
}

func TestAShareGroupFindsLossAndDuplicatesButNoOrder(t *testing.T) {
	t.Parallel()

	for truth, edit := range kafkatest.Faults {
		t.Run(fmt.Sprint(truth), func(t *testing.T) {
			b := newBench(t, sharing)
			tampered := false
			b.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
				tampered = tampered || kafkatest.Tamper(request, edit)
				return true
			})

			// More batches follow the tampered one. At the end of a log, the check would wait out a lock for the missing record.
			r := b.run(perf.ModeEndToEnd, "num-records=300 enable.idempotence=false linger=50ms batch-size=1KB", "reordered==0")
			wantEqual(t, "order is proved", r.Expectations[0].Met, false)

			e := r.EndToEnd
			wantEqual(t, "lost, duplicated and reordered", [3]int64{e.Lost, e.Duplicated, e.Reordered}, [3]int64{truth[0], truth[1], 0})
			wantEqual(t, "redelivered", e.Redelivered, 0)
		})
	}
}

func TestWhereAShareGroupStarts(t *testing.T) {
	b := newBench(t, sharing+" timeout=200ms")
	b.fillEvenly(20)
	stored, _ := b.Stored(kafkatest.Topic)

	latest := b.run(perf.ModeConsume, "num-records=1 from-latest=true")
	wantContains(t, "from the latest", latest.Failure, "no new record came")

	first := b.succeed(perf.ModeConsume, "num-records=7 group=jobs timeout=10s")
	wantEqual(t, "records from the start", first.Consume.Records, 7)
	wantWarning(t, first, "records-released")

	_, err := b.try(perf.ModeConsume, "num-records=1 group=jobs")
	wantErrorWith(t, "a group that exists", err, "is a share group that exists already")

	_, err = b.try(perf.ModeEndToEnd, "num-records=1 group=jobs force=true backlog=1KB")
	wantErrorWith(t, "a backlog behind older records", err, "older records to read")

	// Only what the first run counted is gone from the group.
	rest := fmt.Sprintf("group=jobs force=true timeout=10s num-records=%d", stored-7)
	second := b.succeed(perf.ModeConsume, rest)
	wantEqual(t, "the rest", second.Consume.Records, stored-7)
	wantNoWarning(t, second, "records-released")
	wantContains(t, "after the rest", b.run(perf.ModeConsume, "group=jobs force=true num-records=1").Failure, "Read 0 of 1")
}

func TestAShareGroupsBatchesAreThoseOnTheWire(t *testing.T) {
	b := newBench(t, "topic=one-batch")
	b.succeed(perf.ModeProduce, "partitions=1 num-records=100 record-size=10 engine=batch")

	for _, pairs := range []string{"share.acquire.mode=record_limit max.poll.records=10", "warmup-records=20"} {
		read := b.succeed(perf.ModeConsume, "group-type=share fetch.max.wait.ms=10 num-records=100 "+pairs).Consume
		wantEqual(t, pairs+": records in a batch", read.BatchRecords, 100)
		wantAtLeast(t, pairs+": bytes on the wire", read.WireBytes, read.Bytes)
	}
}

func TestAClusterWithShareGroupsSwitchedOff(t *testing.T) {
	b := newBench(t, sharing)
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ShareGroupDescribe}, Err: kerr.UnsupportedVersion, Count: -1})

	_, err := b.try(perf.ModeEndToEnd, "num-records=1")
	wantErrorWith(t, "a share group", err, "share.version=1")
}
