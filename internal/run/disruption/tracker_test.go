package disruption

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type partition = kmsg.MetadataResponseTopicPartition

func led(leader, epoch int32, isr ...int32) partition {
	return partition{Leader: leader, LeaderEpoch: epoch, Replicas: []int32{1, 2, 3}, ISR: isr}
}

func answer(brokers []int32, topic string, partitions ...partition) *kmsg.MetadataResponse {
	for id := range partitions {
		partitions[id].Partition = int32(id)
	}

	response := &kmsg.MetadataResponse{Topics: []kmsg.MetadataResponseTopic{{Topic: &topic, Partitions: partitions}}}
	for _, id := range brokers {
		response.Brokers = append(response.Brokers, kmsg.MetadataResponseBroker{NodeID: id})
	}
	return response
}

func TestTrackerReportsEachChangeOnce(t *testing.T) {
	all, without1 := []int32{1, 2, 3}, []int32{2, 3}
	whole := answer(all, "a", led(1, 0, 1, 2, 3), led(1, 0, 1, 2, 3))
	failedOver := answer(without1, "a", led(2, 1, 2, 3), led(3, 1, 2, 3))

	for name, c := range map[string]struct {
		answers []*kmsg.MetadataResponse
		want    []string
	}{
		"nothing changes":             {[]*kmsg.MetadataResponse{whole, whole, whole}, nil},
		"broken from the start":       {[]*kmsg.MetadataResponse{failedOver, failedOver}, nil},
		"brokers in another order":    {[]*kmsg.MetadataResponse{whole, answer([]int32{3, 1, 2}, "a")}, nil},
		"a starting broker has none":  {[]*kmsg.MetadataResponse{whole, answer(nil, "a"), whole}, nil},
		"another topic is first seen": {[]*kmsg.MetadataResponse{whole, answer(all, "b", led(2, 4, 2)), whole}, nil},
		"a stale leader":              {[]*kmsg.MetadataResponse{answer(all, "a", led(2, 1, 1, 2, 3)), answer(all, "a", led(1, 0, 1))}, nil},
		"a broker goes and returns": {
			[]*kmsg.MetadataResponse{
				whole, failedOver, failedOver,
				answer(all, "a", led(2, 1, 1, 2, 3), led(3, 1, 2, 3)),
				answer(all, "a", led(2, 1, 1, 2, 3), led(3, 1, 1, 2, 3)),
			},
			[]string{"1 broker-down 1 0", "1 leaders-moved 1 2", "1 out-of-sync 1 2", "3 broker-up 1 0", "4 in-sync 1 2"},
		},
		"no leader for a while": {
			[]*kmsg.MetadataResponse{answer(all, "a", led(1, 0, 1)), answer(all, "a", led(-1, 1, 1)), answer(all, "a", led(1, 2, 1))},
			[]string{"1 leaders-moved 1 1", "2 leaders-moved -1 1"},
		},
	} {
		var tracker Tracker
		var events []Event
		for second, response := range c.answers {
			events = append(events, tracker.Observe(at(float64(second)), response)...)
		}

		if got := summaries(events); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestABrokerIsDownWhileItIsSilentOrGone(t *testing.T) {
	gone := []Event{event(19, BrokerDown, 1), event(30, BrokerUp, 1)}
	silences := []Silence{{Broker: 1, From: at(10), To: at(31)}, {Broker: 2, From: at(12), To: at(14)}, {Broker: 2, From: at(40)}}

	want := []string{"10 broker-down 1 0", "12 broker-down 2 0", "14 broker-up 2 0", "31 broker-up 1 0", "40 broker-down 2 0"}
	if got := summaries(WithSilences(gone, silences)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
