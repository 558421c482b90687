//go:build refusals

package refusals_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafkatest"
)

func topicsOf(t *testing.T, fake *kafkatest.Fake) []string {
	t.Helper()
	listed, err := kadm.NewClient(kafkatest.Client(t, fake.Address)).ListTopics(t.Context())
	kafkatest.Must(t, err)
	return listed.Names()
}

// wantOnlyTopic checks that kperf left no topic behind.
func wantOnlyTopic(t *testing.T, fake *kafkatest.Fake) {
	t.Helper()
	if got := topicsOf(t, fake); !slices.Equal(got, []string{kafkatest.Topic}) {
		t.Errorf("got topics %q, want only %s", got, kafkatest.Topic)
	}
}

func TestARefusedConnectionIsNamed(t *testing.T) {
	t.Parallel()
	eachError(t, kmsg.ApiVersions, func(t *testing.T, code *kerr.Error) {
		fake := kafkatest.NewFake(t)
		refuse(t, fake, kmsg.ApiVersions, code, always)

		r := kperf(t, fake, toTopic)
		r.wantCode(t, 1)
		r.wantWords(t, "the broker refused the first requests")
	})
}

func TestARefusedCreationIsNamedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	eachError(t, kmsg.CreateTopics, func(t *testing.T, code *kerr.Error) {
		fake := kafkatest.NewFake(t)
		refuse(t, fake, kmsg.CreateTopics, code, always)

		r := kperf(t, fake, "produce --duration 1s --throughput 10")
		r.wantCode(t, 1)
		if code == kerr.TopicAlreadyExists { // The topic then never shows.
			code = kerr.UnknownTopicOrPartition
		}
		r.wantWords(t, code.Message)
		wantOnlyTopic(t, fake)
	})
}

func TestARefusedDeletionIsNamedAndCleanupFindsTheTopic(t *testing.T) {
	t.Parallel()
	eachError(t, kmsg.DeleteTopics, func(t *testing.T, code *kerr.Error) {
		fake := kafkatest.NewFake(t)
		refuse(t, fake, kmsg.DeleteTopics, code, always)

		r := kperf(t, fake, "produce --num-records 10 --format json")
		r.wantCode(t, 0)
		r.wantWords(t, "cleanup-failed", code.Message)
		if code == kerr.RequestTimedOut { // The fake deletes the topic all the same, as Kafka may.
			return
		}

		r = kperf(t, fake, "cleanup --yes")
		r.wantCode(t, 1)
		r.wantWords(t, "topic kperf-", code.Message)
	})
}

func TestAGuardThatCannotReadATopicRefuses(t *testing.T) {
	t.Parallel()
	eachError(t, kmsg.DescribeConfigs, func(t *testing.T, code *kerr.Error) {
		fake := kafkatest.NewFake(t)
		refuse(t, fake, kmsg.DescribeConfigs, code, always)

		r := kperf(t, fake, toTopic+" --key-distribution range")
		r.wantCode(t, 2)
		r.wantWords(t, code.Message, "--force")
		if stored, _ := fake.Stored(kafkatest.Topic); stored > 0 {
			t.Errorf("got %d records stored, want none", stored)
		}

		kperf(t, fake, toTopic+" --key-distribution range --force").wantCode(t, 0)
	})
}

// Whichever sign of life cleanup cannot read, it must say why, and spare the topic of a run that is alive.
func TestCleanupThatCannotCheckDeletesNothing(t *testing.T) {
	t.Parallel()
	for _, request := range []kmsg.Key{kmsg.ListGroups, kmsg.OffsetFetch} {
		eachError(t, request, func(t *testing.T, code *kerr.Error) {
			fake := kafkatest.NewFake(t)
			name := topics.Name("", false)
			kafkatest.Must(t, fake.CreateTopic(name, 1, nil))
			defer topics.TakeLease(t.Context(), kafkatest.Client(t, fake.Address), name, []string{name}).Release()

			refuse(t, fake, request, code, always)
			r := kperf(t, fake, "cleanup --yes")
			r.wantCode(t, 1)
			r.wantWords(t, code.Message)
			if fake.TopicInfo(name) == nil {
				t.Error("got the topic deleted, want it spared")
			}
		})
	}

	eachError(t, kmsg.ListOffsets, func(t *testing.T, code *kerr.Error) {
		fake := kafkatest.NewFake(t)
		name := topics.Name("", false)
		kafkatest.Must(t, fake.CreateTopic(name, 1, nil))

		refuse(t, fake, kmsg.ListOffsets, code, always)
		kperf(t, fake, "cleanup --yes").wantWords(t, code.Message, "--force")
		if fake.TopicInfo(name) == nil {
			t.Error("got the topic deleted, want it spared")
		}
	})
}
