package perf_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/perf"
)

func TestEachCommitIsTimed(t *testing.T) {
	const coordinatorMs = 40

	b := newBench(t, "topic=orders")
	ends := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Observe: true, Count: -1, When: func(kmsg.Request) bool {
		time.Sleep(coordinatorMs * time.Millisecond)
		return true
	}})

	// Records are further apart than transactions are long, so an empty commit must not count.
	run := b.succeed(perf.ModeProduce, "throughput=8 num-records=4 transaction-duration=10ms")
	commits := run.Produce.CommitLatency
	wantEqual(t, "commits timed", commits.Count, int64(ends.Hits()))
	wantAtLeast(t, "the median commit in ms", commits.P50, coordinatorMs)

	other := *run
	other.ID = "other"
	merged, err := perf.Merge(run, &other)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "commits of two merged runs", merged.Produce.CommitLatency.Count, 2*commits.Count)

	wantEqual(t, "commit latency with no transaction", b.succeed(perf.ModeProduce, "num-records=4").Produce.CommitLatency, nil)
}
