//go:build refusals

package refusals_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const (
	records = 600
	brief   = " --command-property delivery.timeout.ms=5000 request.timeout.ms=4000 --format json"
	toTopic = "produce --topic orders --num-records 600 --record-size 100 --batch-size 1000" + brief
)

// wantHonestCounts holds a producer's report against what the fake stored. An aborted transaction's records stay in the log,
// and without idempotence a retry may store a record twice.
func wantHonestCounts(t *testing.T, fake *kafkatest.Fake, r ran) {
	t.Helper()
	stored, _ := fake.Stored(kafkatest.Topic)
	if r.out == "" {
		if stored > 0 || r.code == 0 {
			t.Errorf("got exit code %d and %d records stored with no result, want a failure and none: %s", r.code, stored, r)
		}
		return
	}

	result := kafkatest.Decode[perf.Result](t, r.out)
	p := result.Produce
	transactional := result.Settings["transaction-duration"] != ""
	mayRepeat := result.Settings["acks"] != "all"

	if due := p.Records + p.Failed + p.Unconfirmed + p.Unsent; due != records {
		t.Errorf("got %d records accounted for, want %d", due, records)
	}
	failedYetStored := stored > p.Records+p.Unconfirmed && (!mayRepeat || p.Failed > 0)
	if stored < p.Records || failedYetStored && !transactional {
		t.Errorf("got %d acknowledged, %d unconfirmed and %d failed, want that to fit the %d stored", p.Records, p.Unconfirmed, p.Failed, stored)
	}
	if complete := p.Records == records; complete != (r.code == 0) {
		t.Errorf("got exit code %d for %d of %d records, want 0 only for all", r.code, p.Records, records)
	}
}

// wantCause checks that a run which met an error either got over it or names it.
func wantCause(t *testing.T, r ran, code *kerr.Error, count int) {
	t.Helper()
	if count == always {
		r.wantCode(t, 1)
	}

	// As in Java, a coordinator's INVALID_PRODUCER_EPOCH is reported by its newer name.
	renamed := code == kerr.InvalidProducerEpoch && strings.Contains(r.String(), kerr.ProducerFenced.Message)
	if r.code != 0 && !renamed {
		r.wantWords(t, code.Message)
	}
}

func TestAProducerNamesEveryRefusalAndCountsRight(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		flags    string
		requests []kmsg.Key
	}{
		{"--engine batch", []kmsg.Key{kmsg.Produce, kmsg.InitProducerID, kmsg.Metadata, kmsg.ListOffsets}},
		{"--engine client", []kmsg.Key{kmsg.Produce, kmsg.InitProducerID}},
		{"--engine batch --acks 1", []kmsg.Key{kmsg.Produce}},
		{"--engine client --acks 1", []kmsg.Key{kmsg.Produce}},
	} {
		for _, request := range c.requests {
			for _, count := range []int{once, always} {
				t.Run(fmt.Sprint(c.flags, "/", count), func(t *testing.T) {
					t.Parallel()
					eachError(t, request, func(t *testing.T, code *kerr.Error) {
						fake := kafkatest.NewFake(t)
						refuseLater(t, fake, request, code, count)

						r := kperf(t, fake, toTopic+" "+c.flags)
						wantCause(t, r, code, count)
						wantHonestCounts(t, fake, r)
					})
				})
			}
		}
	}
}

// refuseLater lets a passing error hit a write that has others in flight behind it.
func refuseLater(t *testing.T, fake *kafkatest.Fake, request kmsg.Key, code *kerr.Error, count int) {
	t.Helper()
	if request != kmsg.Produce || count == always {
		refuse(t, fake, request, code, count)
		return
	}

	fake.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool {
		if number == 10 {
			refuse(t, fake, request, code, count)
		}
		return true
	})
}

func TestATransactionalProducerNamesEveryRefusal(t *testing.T) {
	t.Parallel()
	for _, request := range []kmsg.Key{kmsg.FindCoordinator, kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.EndTxn} {
		for _, count := range []int{once, always} {
			t.Run(fmt.Sprint(count), func(t *testing.T) {
				t.Parallel()
				eachError(t, request, func(t *testing.T, code *kerr.Error) {
					// From Kafka 4.0, the broker adds the partitions itself.
					fake := kafkatest.NewFake(t, kfake.MaxVersions(kversion.V3_9_0()))
					refuse(t, fake, request, code, count)

					r := kperf(t, fake, toTopic+" --transaction-duration 30s")
					wantCause(t, r, code, count)
					wantHonestCounts(t, fake, r)
				})
			})
		}
	}
}

// A run asks these only for evidence, or to show that it is alive, so it must do without the answers.
func TestARefusedQuestionBesideTheLoadCostsNoRecord(t *testing.T) {
	t.Parallel()
	for _, request := range []kmsg.Key{kmsg.DescribeConfigs, kmsg.DescribeLogDirs, kmsg.OffsetCommit, kmsg.DeleteGroups} {
		eachError(t, request, func(t *testing.T, code *kerr.Error) {
			fake := kafkatest.NewFake(t)
			refuse(t, fake, request, code, always)

			r := kperf(t, fake, "produce --num-records 600 --record-size 100"+brief)
			r.wantCode(t, 0)
			if got := kafkatest.Decode[perf.Result](t, r.out).Produce.Records; got != records {
				t.Errorf("got %d records, want %d", got, records)
			}
			wantOnlyTopic(t, fake)
		})
	}
}

func TestAWorkerNamesARefusalOfItsControlTopic(t *testing.T) {
	t.Parallel()
	eachError(t, kmsg.Produce, func(t *testing.T, code *kerr.Error) {
		fake := kafkatest.NewFake(t)
		refuse(t, fake, kmsg.Produce, code, always)

		r := kperf(t, fake, toTopic+" --workers 2 --worker 0 --run-id r --worker-timeout 3s")
		wantCause(t, r, code, always)
		wantOnlyTopic(t, fake)
	})
}
