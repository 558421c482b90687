package perf_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// team runs the workers with the given indexes, and returns their results by index.
func (b *bench) team(mode perf.Mode, pairs string, indexes ...int) map[int]*perf.Result {
	results := map[int]*perf.Result{}
	var mu sync.Mutex
	var all sync.WaitGroup
	for _, index := range indexes {
		all.Go(func() {
			worker := bench{Fake: b.Fake, ctx: b.ctx, shared: b.shared}
			result, err := worker.try(mode, fmt.Sprintf("workers=3 run-id=test worker=%d %s", index, pairs))
			if err != nil {
				b.t.Errorf("worker %d: got error %v, want none", index, err)
			}
			mu.Lock()
			defer mu.Unlock()
			results[index] = result
		})
	}
	all.Wait()

	if b.t.Failed() {
		b.t.FailNow()
	}
	return results
}

func TestWorkersSplitTheLoadExactlyAndCleanUp(t *testing.T) {
	t.Parallel()
	for _, mode := range []perf.Mode{perf.ModeProduce, perf.ModeConsume, perf.ModeEndToEnd} {
		t.Run(string(mode), func(t *testing.T) {
			b := newBench(t, "num-records=1000 throughput=5000")
			results := b.team(mode, "", 0, 1, 2)
			merged := results[0]

			if merged.Failure != "" {
				t.Errorf("got failure %q, want none", merged.Failure)
			}
			wantEqual(t, "workers merged", merged.Workers.Merged, 3)
			wantEqual(t, "records of all workers", merged.Flow().Records, 1000)
			wantEqual(t, "records of worker 2", results[2].Flow().Records, 333)
			wantAtMost(t, "records/s", merged.Flow().RecordsPerSec, 5100)
			if mode == perf.ModeEndToEnd {
				wantEqual(t, "records timed", merged.EndToEnd.Latency.Count, 1000)
				wantEqual(t, "records read", merged.Consume.Records, 1000)
			}

			left, err := kadm.NewClient(kafkatest.Client(t, b.Address)).ListTopics(t.Context())
			kafkatest.Must(t, err)
			if got, want := left.Names(), []string{"orders"}; !slices.Equal(got, want) {
				t.Errorf("topics left: got %v, want %v", got, want)
			}
		})
	}
}

func TestWorkersThatReadSayThatTheySpreadHotKeys(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		mode   perf.Mode
		keys   string
		warned bool
	}{
		{perf.ModeEndToEnd, "key-distribution=zipf", true},
		{perf.ModeEndToEnd, "key-distribution=random record-key-range=5", true},
		{perf.ModeEndToEnd, "key-distribution=random record-key-range=1M", false},
		{perf.ModeProduce, "key-distribution=zipf", false},
	} {
		t.Run(string(test.mode)+" "+test.keys, func(t *testing.T) {
			merged := newBench(t, "num-records=30").team(test.mode, test.keys, 0, 1, 2)[0]
			wantEqual(t, "warned", merged.Warned(warning.PayloadShape), test.warned)
		})
	}
}

func TestAWorkerThatNeverComesIsNamed(t *testing.T) {
	merged := newBench(t, "num-records=300 worker-timeout=3s").team(perf.ModeProduce, "", 0, 2)[0]
	if got, want := merged.Workers.Missing, []int{1}; !slices.Equal(got, want) {
		t.Errorf("missing workers: got %v, want %v", got, want)
	}
	wantContains(t, "failure", merged.Failure, "worker 1")
	wantEqual(t, "records", merged.Produce.Records, 200)
}

func TestMergeNeverAddsRatesThatDidNotOverlap(t *testing.T) {
	b := newBench(t, "topic=orders num-records=1000")
	first, second := b.succeed(perf.ModeProduce, ""), b.succeed(perf.ModeProduce, "")
	first.Produce.Seconds, second.Produce.Seconds = 10, 10
	for offset, want := range map[time.Duration]float64{0: 200, 10 * time.Second: 100} {
		second.Started = first.Started.Add(offset)
		merged, err := perf.Merge(first, second)
		kafkatest.Must(t, err)

		p := merged.Produce
		apart := fmt.Sprint(offset, " apart")
		slowest := max(first.Produce.Latency.Max, second.Produce.Latency.Max)
		wantEqual(t, apart+": records/s", p.RecordsPerSec, want)
		wantEqual(t, apart+": warned of windows-differ", merged.Warned("windows-differ"), offset > 0)
		wantEqual(t, apart+": records timed", p.Latency.Count, 2000)
		wantEqual(t, apart+": largest latency", p.Latency.Max, slowest)
	}

	if _, err := perf.Merge(first, first); err == nil {
		t.Error("merging a run with itself: got no error, want one")
	}
}
