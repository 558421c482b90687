package perf_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafkatest"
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
				b.t.Errorf("worker %d: %v", index, err)
			}
			mu.Lock()
			defer mu.Unlock()
			results[index] = result
		})
	}
	if all.Wait(); b.t.Failed() {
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
			if merged.Failure != "" || merged.Workers.Merged != 3 || merged.Flow().Records != 1000 || results[2].Flow().Records != 333 ||
				merged.Flow().RecordsPerSec > 5100 {
				t.Errorf("%q: %+v", merged.Failure, merged.Flow())
			}
			if e := merged.EndToEnd; mode == perf.ModeEndToEnd && (e.Latency.Count != 1000 || merged.Consume.Records != 1000) {
				t.Errorf("%+v", e)
			}
			left, err := kadm.NewClient(kafkatest.Client(t, b.Address)).ListTopics(t.Context())
			if err != nil || !slices.Equal(left.Names(), []string{"orders"}) {
				t.Errorf("left %v, %v", left.Names(), err)
			}
		})
	}
}

func TestAWorkerThatNeverComesIsNamed(t *testing.T) {
	merged := newBench(t, "num-records=300 worker-timeout=3s").team(perf.ModeProduce, "", 0, 2)[0]
	if !slices.Equal(merged.Workers.Missing, []int{1}) || !strings.Contains(merged.Failure, "worker 1") || merged.Produce.Records != 200 {
		t.Errorf("%q: %+v", merged.Failure, merged.Workers)
	}
}

func TestMergeNeverAddsRatesThatDidNotOverlap(t *testing.T) {
	b := newBench(t, "topic=orders num-records=1000")
	first, second := b.succeed(perf.ModeProduce, ""), b.succeed(perf.ModeProduce, "")
	first.Produce.Seconds, second.Produce.Seconds = 10, 10
	for offset, want := range map[time.Duration]float64{0: 200, 10 * time.Second: 100} {
		second.Started = first.Started.Add(offset)
		merged, err := perf.Merge(first, second)
		kafkatest.Must(t, err)
		if p := merged.Produce; p.RecordsPerSec != want || merged.Warned("windows-differ") != (offset > 0) || p.Latency.Count != 2000 ||
			p.Latency.Max != max(first.Produce.Latency.Max, second.Produce.Latency.Max) {
			t.Errorf("%v apart: %v records/s, %+v", offset, p.RecordsPerSec, merged.Warnings)
		}
	}
	if _, err := perf.Merge(first, first); err == nil {
		t.Error("a run was counted twice")
	}
}
