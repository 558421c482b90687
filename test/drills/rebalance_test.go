//go:build drills

package drills_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// The coordinator holds up the rebalance for the second member. Only the eager protocol stops the first member meanwhile.
func TestOnlyAnEagerRebalancePausesThePartitionsThatStay(t *testing.T) {
	t.Parallel()
	const heldSeconds = 6

	for strategy, want := range map[string]struct{ least, most float64 }{
		"sticky":             {least: heldSeconds - 1, most: 60},
		"cooperative-sticky": {least: 0, most: heldSeconds - 1},
	} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			fake := kafkatest.NewFake(t, kfake.SeedTopics(2, "jobs"))

			var held atomic.Bool
			fake.ControlKey(kmsg.SyncGroup.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				if sync, _ := request.(*kmsg.SyncGroupRequest); len(sync.GroupAssignment) == 2 && !held.Swap(true) {
					fake.SleepControl(func() { time.Sleep(heldSeconds * time.Second) })
				}
				return nil, nil, false
			})

			r := run(t, perf.ModeRebalance, settingsOf("topic=jobs consumers=2 throughput=100 record-size=100 duration=3s "+
				"partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner "+
				"assignment-strategy="+strategy+" bootstrap-server="+fake.Address))

			joined := r.Rebalance[1]
			if joined.Moved != 1 {
				t.Errorf("partitions moved: got %d, want 1", joined.Moved)
			}
			wantBetween(t, "pause of the partition that stayed", &joined.KeptPauseSeconds, want.least, want.most)
		})
	}
}

func TestStickyAssignorsMoveOnlyWhatTheyMust(t *testing.T) {
	t.Parallel()

	for _, strategy := range []string{"sticky", "cooperative-sticky"} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			r := run(t, perf.ModeRebalance, settingsOf("brokers=1 partitions=12 consumers=3 throughput=100 record-size=100 "+
				"duration=500ms assignment-strategy="+strategy))

			for i, want := range []int{0, 6, 4, 4, 6} {
				if step := r.Rebalance[i]; step.Moved != want {
					t.Errorf("%s: got %d partitions moved, want %d", step.Change, step.Moved, want)
				}
			}
		})
	}
}
