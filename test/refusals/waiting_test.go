//go:build refusals

package refusals_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// The brokers take a few batches a second, so the producers' buffer would take minutes to drain.
func TestAQueueThatOutlastsTheDurationIsDropped(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"produce --engine client",
		"produce --engine client --acks 1 --throughput 20k",
		"produce --engine client --warmup 1s",
		"e2e",
		"produce --engine batch --throughput 20k --warmup 1s",
		"e2e --engine batch --throughput 20k",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			fake := kafkatest.NewFake(t)
			fake.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				fake.KeepControl()
				fake.SleepControl(func() { time.Sleep(300 * time.Millisecond) })
				return nil, nil, false
			})

			r := kperf(t, fake, line+" --topic orders --duration 1s --format json")
			r.wantCode(t, 0)
			r.wantWords(t, "The duration is over", "queue-dropped")

			p := kafkatest.Decode[perf.Result](t, r.out).Produce
			acknowledged := p.Records
			if p.Warmup != nil {
				acknowledged += p.Warmup.Records
			}
			if stored, _ := fake.Stored(kafkatest.Topic); stored != acknowledged {
				t.Errorf("got %d records acknowledged, want the %d that are stored", acknowledged, stored)
			}
			if due := p.Records + p.Unsent; p.TargetPerSec > 0 && due != 20_000 {
				t.Errorf("got %d records acknowledged or unsent, want the 20,000 that were due", due)
			}
		})
	}
}

func TestAStallPastTheDurationIsAnnouncedAndWaitedOut(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)

	// The first answer tells of a quota, which is long over when the stall begins.
	requests := 0
	fake.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		requests++
		if requests == 2 {
			fake.Paused.Store(true)
			time.AfterFunc(15*time.Second, func() { fake.Paused.Store(false) })
		}

		produce, _ := request.(*kmsg.ProduceRequest)
		response := &kmsg.ProduceResponse{Version: produce.Version, ThrottleMillis: 1, Topics: []kmsg.ProduceResponseTopic{{
			Topic: produce.Topics[0].Topic, TopicID: produce.Topics[0].TopicID, Partitions: make([]kmsg.ProduceResponseTopicPartition, 1),
		}}}
		return response, nil, requests == 1
	})

	r := kperf(t, fake, "produce --topic lone --partitions 1 --acks 1 --throughput 200 --duration 3s --format json")
	r.wantCode(t, 0)
	r.wantWords(t, "because the brokers do not answer")
	if result := kafkatest.Decode[perf.Result](t, r.out); result.Warned("queue-dropped") {
		t.Errorf("got warnings %+v, want no record dropped", result.Warnings)
	}
}

func TestCleanupSparesARunHoweverSlow(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	ctx, interrupt := context.WithCancel(t.Context())
	underWay := make(chan struct{})
	signal := sync.OnceFunc(func() { close(underWay) })

	var running sync.WaitGroup
	running.Go(func() {
		defer signal()
		runner := perf.Runner{Progress: func(perf.Progress) { signal() }}
		slow := kafkatest.Settings("throughput=0.001 duration=1h bootstrap-server=" + fake.Address)
		if _, err := runner.Run(ctx, perf.Workload{Mode: perf.ModeProduce, Settings: slow}); err != nil {
			t.Errorf("got error %v, want none", err)
		}
	})

	<-underWay
	refuse(t, fake, kmsg.OffsetCommit, kerr.UnknownServerError, once)
	kperf(t, fake, "cleanup --yes --force").wantWords(t, "In use, so left alone: topic kperf-")
	if got := topicsOf(t, fake); len(got) != 2 || !topics.Temporary(got[0]) {
		t.Errorf("got topics %q, want the run's among them", got)
	}

	interrupt()
	running.Wait()
	kperf(t, fake, "cleanup").wantWords(t, "Nothing was left behind")
}

func TestASweepSkipsTheCellsThatAServiceForbids(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Err: kerr.PolicyViolation, Count: always, When: func(request kmsg.Request) bool {
		create, _ := request.(*kmsg.CreateTopicsRequest)
		return create.Topics[0].ReplicationFactor != 3
	}})

	r := kperf(t, fake, "sweep --vary replication-factor=1,2,3 --runs 2 --num-records 10 --format json -o "+t.TempDir()+"/r.json")
	r.wantCode(t, 0)
	r.wantWords(t, "POLICY_VIOLATION", "--replication-factor 3")

	for _, cell := range kafkatest.Decode[sweep.Result](t, r.out).Experiments[0].Cells {
		factor := cell.Settings["replication-factor"]
		if skipped := cell.Skipped != ""; skipped == (factor == "3") {
			t.Errorf("replication %s: got skipped %q, want only 3 to run", factor, cell.Skipped)
		}
	}
}

func TestCleanupSparesAProbeThatCannotWrite(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	refuse(t, fake, kmsg.Produce, kerr.NotEnoughReplicas, always)

	var probing sync.WaitGroup
	defer probing.Wait()
	probing.Go(func() { kperf(t, fake, "probe") })
	kafkatest.Eventually(t, "the probe has a topic", func() bool { return len(topicsOf(t, fake)) > 1 })

	if r := kperf(t, fake, "cleanup --yes"); r.out != "" {
		t.Errorf("got %q deleted, want nothing", r.out)
	}
}

// A commit waits for followers that lag, which must not make its broker look as if it were down.
func TestASlowLeaseIsNoOutage(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	fake.ControlKey(kmsg.OffsetCommit.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		fake.SleepControl(func() { time.Sleep(5 * time.Second) })
		return nil, nil, false
	})

	r := kperf(t, fake, "produce --throughput 100 --duration 12s --format json")
	r.wantCode(t, 0)
	if result := kafkatest.Decode[perf.Result](t, r.out); result.Warned("outage") {
		t.Errorf("got warnings %+v, want no outage", result.Warnings)
	}
}
