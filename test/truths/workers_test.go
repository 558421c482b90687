//go:build truths

package truths

import (
	"fmt"
	"math"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// Both searches run at once, each on a cluster of its own.
func TestThreeWorkersFindTheLimitThatOneProcessDoes(t *testing.T) {
	t.Parallel()
	// The cap only shortens the first step.
	const flags = "--partitions 12 --duration 5s --confirm 15s --max-time 3m --max-throughput 4.5MB/s"

	alone, shared := behindLinks(t, "embedded", 3), behindLinks(t, "embedded", 3)
	truth := shared.carries(3, 0)
	one := alone.command(t, "limit %s", flags)
	kafkatest.Must(t, one.Start())

	limit := measureUnstalled(t, truth, func() (*sweep.Limit, float64) {
		workers := kperf.Workers(t, 3, fmt.Sprintf("limit %s --run-id truth --bootstrap-server %s", flags, shared.address), nil)
		limit := kafkatest.Decode[sweep.Limit](t, workers[0].Expect(0))
		for _, worker := range workers[1:] {
			worker.Expect(0)
		}

		t.Log(&workers[0].Err)
		if limit.Limiter == perf.ByUnknown { // A step below the limit failed, as one does that meets a stall.
			return limit, 0
		}
		return limit, limit.BytesPerSec
	})

	shared.wantRate(t, "`limit --workers 3`", limit.BytesPerSec, truth)
	if !limit.Confirmed || limit.AtLeast || limit.Limiter != perf.ByCluster || limit.Answer().Workers.Merged != 3 {
		t.Errorf("got %q from %+v, want a confirmed limit of the cluster from 3 workers", limit.Conclusion, limit.Answer().Workers)
	}
	if left := kafkatest.Held(t, shared.address); len(left) > 0 {
		t.Errorf("got %q left on the cluster, want nothing", left)
	}

	// Each search stops within 5% of the limit, and may retreat by as much again.
	single := measureUnstalled(t, truth, func() (*sweep.Limit, float64) {
		if one.ProcessState != nil {
			one = alone.command(t, "limit %s", flags)
		}

		single := kafkatest.Decode[sweep.Limit](t, one.Expect(0))
		t.Log(&one.Err)
		return single, single.BytesPerSec
	})
	if math.Abs(limit.BytesPerSec-single.BytesPerSec) > framing*truth*units.MB {
		t.Errorf("got %.0f bytes/s with workers, want about the %.0f of one process", limit.BytesPerSec, single.BytesPerSec)
	}
}
