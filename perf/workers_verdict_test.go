package perf

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/warning"
)

func TestTheGeneratorIsTheLimitIfItIsOfAnyWorker(t *testing.T) {
	oneBusyThread := func(r *Result) {
		r.Generator.Busy = 0.125
		for i := range r.Produce.Brokers {
			r.Produce.Brokers[i].Busy = 0.1
		}
	}

	for name, c := range map[string]struct {
		second change
		want   Limiter
	}{
		"none is":                       {func(*Result) {}, ByCluster},
		"one has a single busy thread":  {oneBusyThread, ByGenerator},
		"one has used all of its cores": {func(r *Result) { r.Generator.Busy = 0.95 }, ByGenerator},
	} {
		parts := []*Result{saturated(), saturated()}
		for index, part := range parts {
			part.ID = strconv.Itoa(index)
			part.Produce.SendLatency = nil // It has no histogram to merge.
		}
		c.second(parts[1])

		merged, err := join(parts)
		if err != nil {
			t.Fatal(err)
		}
		merged.judge()
		for index, part := range parts {
			merged.blameWorker(index, part)
		}

		if merged.Verdict.Limiter != c.want || merged.Warned(warning.GeneratorBound) != (c.want == ByGenerator) {
			t.Errorf("%s: got %+v with %+v, want the limiter %s", name, merged.Verdict, merged.Warnings, c.want)
		}
		if strings.Contains(name, "thread") && !strings.HasPrefix(merged.Verdict.Evidence, "on worker 1") {
			t.Errorf("%s: got the evidence %q, want worker 1 named", name, merged.Verdict.Evidence)
		}
	}
}

func TestAWorkerWithNoCoreLeftStandsAboveOneThatWaited(t *testing.T) {
	full, waiting := Generator{Cores: 2, Busy: 0.9}, Generator{Cores: 2, Busy: 0.4, Waiting: 0.7}

	for _, pair := range [][2]Generator{{full, waiting}, {waiting, full}} {
		pair[0].add(pair[1])
		if got := pair[0].Busy; got != full.Busy {
			t.Errorf("got busy %v, want %v", got, full.Busy)
		}
	}
}

// Three workers write 6 MB/s each to one partition, and its follower copies half of that.
func TestProducingWorkersCountTheirFollowersLagOnce(t *testing.T) {
	followers := &run.Followers{Routes: []run.Route{{Leader: 0, Follower: 1}}, Trimmed: true}
	for second := range int64(10) {
		lag := second * 9e6
		followers.Readings = append(followers.Readings, run.Reading{At: time.Unix(second, 0), Lag: lag, ByRoute: []int64{lag}})
	}

	r := saturated()
	r.Mode = ModeProduce
	r.Settings["workers"] = "3"
	r.Produce.Partitions = []PartitionShare{{Records: r.Produce.Records}}
	watched := run.Watched{Followers: followers}
	watched.Placement = append(watched.Placement, []int32{0, 1})
	r.describeReplication(watched)

	if got := r.ReplicatedBytesPerSec(); math.Abs(got-3e6) > 1 {
		t.Errorf("got %v bytes/s replicated of one worker's share, want 3e6", got)
	}
	if got := r.broker(1).ReplicationReceivedBytes; math.Abs(float64(got)-30e6) > 1 {
		t.Errorf("got %d bytes copied of one worker's share, want 30e6", got)
	}
}
