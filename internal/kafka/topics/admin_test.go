package topics_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafkatest"
)

var shape = topics.Shape{Partitions: 2, Replication: 1}

// refuse makes a cluster answer every creation of a topic with an error.
func refuse(fake *kafkatest.Fake, topic string, err *kerr.Error) {
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Topic: topic, Err: err, Count: -1})
}

func TestCreateMissingReturnsOnlyWhatItCertainlyCreated(t *testing.T) {
	for _, c := range []struct {
		name    string
		topics  []string
		refused map[string]*kerr.Error
		want    []string
		wantErr error
	}{
		{name: "no topics"},
		{name: "new topics", topics: []string{"c", "a", "b"}, want: []string{"a", "b", "c"}},
		{name: "a topic that exists", topics: []string{kafkatest.Topic}},
		{name: "some of each", topics: []string{kafkatest.Topic, "a"}, want: []string{"a"}},

		{
			name:    "beside refusals, of which the first is the error",
			topics:  []string{"a", "b", "c", "d", kafkatest.Topic},
			refused: map[string]*kerr.Error{"b": kerr.PolicyViolation, "c": kerr.InvalidConfig},
			want:    []string{"a", "d"},
			wantErr: kerr.PolicyViolation,
		},

		{
			name:    "beside a timeout, which leaves its topic in doubt",
			topics:  []string{"a", "b"},
			refused: map[string]*kerr.Error{"a": kerr.RequestTimedOut},
			want:    []string{"b"},
			wantErr: kerr.RequestTimedOut,
		},
	} {

		t.Run(c.name, func(t *testing.T) {
			fake := kafkatest.NewFake(t)
			for topic, err := range c.refused {
				refuse(fake, topic, err)
			}

			cl := kafkatest.Client(t, fake.Address)
			created, err := topics.CreateMissing(t.Context(), cl, c.topics, shape)
			if !errors.Is(err, c.wantErr) {
				t.Errorf("got error %v, want %v", err, c.wantErr)
			}
			if !slices.Equal(created, c.want) {
				t.Errorf("got %q created, want %q", created, c.want)
			}

			for _, topic := range created {
				if got := len(fake.PartitionInfos(topic)); got != shape.Partitions {
					t.Errorf("topic %s: got %d partitions, want %d", topic, got, shape.Partitions)
				}
			}
		})
	}
}

func TestCreateMissingClaimsNothingWithoutAnAnswer(t *testing.T) {
	cl := kafkatest.Client(t, kafkatest.NewFake(t).Address)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	created, err := topics.CreateMissing(ctx, cl, []string{"a"}, shape)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, want %v", err, context.Canceled)
	}
	if len(created) != 0 {
		t.Errorf("got %q created, want none", created)
	}
}

func TestCreatePassesOverAnExistingTopicAndNamesARefusedOne(t *testing.T) {
	fake := kafkatest.NewFake(t)
	refuse(fake, "b", kerr.PolicyViolation)
	cl := kafkatest.Client(t, fake.Address)

	if err := topics.Create(t.Context(), cl, []string{kafkatest.Topic, "a"}, shape); err != nil {
		t.Errorf("got error %v, want none", err)
	}
	if fake.TopicInfo("a") == nil {
		t.Error("got no topic a, want it created")
	}

	const want = "cannot create topic b"
	err := topics.Create(t.Context(), cl, []string{"b"}, shape)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
