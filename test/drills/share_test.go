//go:build drills

package drills_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const sharing = "group-type=share record-size=100 "

// shareCluster returns brokers with a lock of so many milliseconds and a delivery limit, and the settings of a run on them.
func shareCluster(t *testing.T, lockMillis, deliveries int) (fake *kafkatest.Fake, pairs string) {
	fake = kafkatest.NewFake(t, kfake.SeedTopics(1, "jobs"), kfake.BrokerConfigs(map[string]string{
		"group.share.record.lock.duration.ms": fmt.Sprint(lockMillis),
		"group.share.delivery.count.limit":    fmt.Sprint(deliveries),
		"share.record.lock.sweep.interval.ms": "100",
	}))
	return fake, "group-type=share record-size=100 topic=jobs bootstrap-server=" + fake.Address + " "
}

// withADyingMember runs a load beside a member that takes some records, and dies without a word. It returns how many it took.
func withADyingMember(t *testing.T, deliveries int) (r *perf.Result, taken int64) {
	fake, pairs := shareCluster(t, 4000, deliveries)

	var member sync.WaitGroup
	life, die := context.WithCancel(t.Context())
	fake.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool {
		if number == 1 {
			member.Go(func() {
				defer die()
				cl := kafkatest.Client(t, fake.Address, kgo.WithContext(life), kgo.ShareGroup("g"), kgo.ConsumeTopics("jobs"),
					kgo.ShareMaxRecords(5), kgo.ShareMaxRecordsStrict())
				taken = int64(cl.PollFetches(life).NumRecords())
			})
		}
		return true
	})

	r = run(t, perf.ModeEndToEnd, settingsOf(pairs+"group=g num-records=300 processing-time=10ms"))
	die()
	member.Wait()

	if taken == 0 {
		t.Fatal("got a member that died with no record, want one with some")
	}
	return r, taken
}

func TestAShareMemberThatDiesLosesNothing(t *testing.T) {
	t.Parallel()
	r, taken := withADyingMember(t, 5)

	e := r.EndToEnd
	if r.Failure != "" || r.Consume.Records != 300 || e.Lost+e.Duplicated+e.Unacknowledged != 0 || e.Redelivered != taken {
		t.Errorf("got failure %q, %d records and %+v; want 300 records, %d redelivered and nothing else", r.Failure, r.Consume.Records, e, taken)
	}
}

func TestRecordsThatTheBrokerGivesUpAreLost(t *testing.T) {
	t.Parallel()
	r, taken := withADyingMember(t, 1)

	wantFailure(t, r, "group.share.delivery.count.limit")
	if e := r.EndToEnd; e.Lost != taken || e.Unread+e.Redelivered != 0 {
		t.Errorf("got %+v, want %d lost and nothing else", e, taken)
	}
}

func TestWorkThatOutlastsItsLockIsNeverAcknowledged(t *testing.T) {
	t.Parallel()

	for _, deliveries := range []int{1, 2} {
		t.Run(fmt.Sprint(deliveries, " deliveries"), func(t *testing.T) {
			t.Parallel()
			_, pairs := shareCluster(t, 300, deliveries)

			r := run(t, perf.ModeEndToEnd, settingsOf(pairs+"num-records=1 processing-time=3s timeout=1m"))
			wantFailure(t, r, "1 record for which the brokers took no acknowledgement")
			if e := r.EndToEnd; e.Unacknowledged != 1 || e.Lost+e.Duplicated != 0 {
				t.Errorf("got %+v, want one record unacknowledged, and none lost or duplicated", e)
			}

			// The broker refuses a late answer only while it has not given the record up.
			if deliveries > 1 && !r.Warned("commits-failed") {
				t.Errorf("got warnings %+v, want commits-failed", r.Warnings)
			}
		})
	}
}

func TestSlowShareMembersOutnumberThePartitions(t *testing.T) {
	t.Parallel()

	for _, brokers := range []int{1, 3} {
		t.Run(fmt.Sprint(brokers, " brokers"), func(t *testing.T) {
			t.Parallel()
			r := run(t, perf.ModeConsume, settingsOf(sharing+
				fmt.Sprintf("brokers=%d partitions=2 consumers=6 processing-time=50ms num-records=300", brokers)))

			if r.Failure != "" || r.Consume.Records != 300 || r.Warned("idle-consumers") {
				t.Errorf("got failure %q, %d records and warnings %+v; want 300 records", r.Failure, r.Consume.Records, r.Warnings)
			}
			for _, member := range r.Consume.Members {
				if member.Records == 0 {
					t.Errorf("member %d: got no record, want some", member.Number)
				}
			}
		})
	}
}

func TestAShareGroupGrowsAndShrinks(t *testing.T) {
	t.Parallel()
	r := run(t, perf.ModeRebalance, settingsOf(sharing+"partitions=1 consumers=2 throughput=200 duration=500ms"))

	var sizes []int
	for _, step := range r.Rebalance {
		sizes = append(sizes, len(step.Members))
	}
	if r.Failure != "" || fmt.Sprint(sizes) != "[1 2 1]" || r.Consume.Records != r.Produce.Records {
		t.Errorf("got failure %q, sizes %v, and %d of %d records; want 1 to 2 members and back, and every record",
			r.Failure, sizes, r.Consume.Records, r.Produce.Records)
	}
}

func TestAShareGroupEndsWithTheRecordsWrittenForIt(t *testing.T) {
	t.Parallel()
	r := run(t, perf.ModeConsume, settingsOf(sharing+"max-disk=16MB brokers=1 record-size=10KB duration=5m"))

	if r.Failure != "" || !strings.Contains(fmt.Sprint(r.Warnings), "cannot read records again") || r.Warned("topic-reread") {
		t.Errorf("got failure %q and warnings %+v, want only a warning that the run ended early", r.Failure, r.Warnings)
	}
}

func TestALateShareGroupInAMixSkipsWhatCameBefore(t *testing.T) {
	t.Parallel()
	fake, _ := shareCluster(t, 30000, 5)

	runner := perf.Runner{}
	defer runner.Close()

	mix, err := runner.RunMix(t.Context(), perf.Mix{
		Settings: settingsOf("duration=3s bootstrap-server=" + fake.Address),
		Workloads: []perf.Workload{
			{Name: "early", Mode: perf.ModeProduce, Settings: settingsOf("topic=jobs throughput=500")},
			{Name: "late", Mode: perf.ModeEndToEnd, Settings: settingsOf("topic=jobs throughput=100 group-type=share start-after=1s")},
		},
	})
	kafkatest.Must(t, err)

	r := mix.Workloads[1].Run
	if r.Failure != "" || r.Produce.Records == 0 || r.Consume.Records != r.Produce.Records {
		t.Errorf("got failure %q, and %d of %d records; want just its own", r.Failure, r.Consume.Records, r.Produce.Records)
	}

	groups, err := kadm.NewClient(kafkatest.Client(t, fake.Address)).ListGroups(t.Context())
	if err != nil || len(groups) > 0 {
		t.Errorf("got groups %v and error %v, want neither", groups.Groups(), err)
	}
}
