package client_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafkatest"
)

func TestAMemberIsKnownAsKperfsAndHearsWhatIsRetried(t *testing.T) {
	t.Parallel()

	for id, want := range map[string]string{"kperf": "kperf", "billing": "billing-via-kperf", "": "-via-kperf"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			fake := kafkatest.NewFake(t)
			fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.CoordinatorLoadInProgress})

			codes := make(chan int16, 100)
			hear := func(response kmsg.Response) {
				if join, ok := response.(*kmsg.JoinGroupResponse); ok {
					codes <- join.ErrorCode
				}
			}

			config := &client.Config{ID: id, DialTimeout: time.Minute}
			cl := kafkatest.Client(t, fake.Address, kgo.ClientID(id), config.MemberOption(hear),
				kgo.ConsumerGroup("g"), kgo.ConsumeTopics(kafkatest.Topic))
			_, err := fake.WaitGroupStable(t.Context(), "g", 1)
			kafkatest.Must(t, err)

			if got, want := <-codes, kerr.CoordinatorLoadInProgress.Code; got != want {
				t.Errorf("first answer heard: got code %d, want %d", got, want)
			}

			described, err := (&kmsg.DescribeGroupsRequest{Groups: []string{"g"}}).RequestWith(t.Context(), cl)
			kafkatest.Must(t, err)
			if got := described.Groups[0].Members[0].ClientID; got != want || !client.IsOwnMember(got) {
				t.Errorf("the member's client id: got %q, want %q, known as kperf's", got, want)
			}
		})
	}
}
