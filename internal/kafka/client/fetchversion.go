package client

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// lastFetchByName is the last version of Fetch that gives topics by name. Later ones give only their ids.
const lastFetchByName = 12

// highestFetchVersion returns the last version that can carry a request. Some brokers, such as those of Azure
// Event Hubs, offer later versions although their topics have no ids.
func highestFetchVersion(request *kmsg.FetchRequest) int16 {
	lacksID := func(topic kmsg.FetchRequestTopic) bool { return topic.TopicID == [16]byte{} }
	if slices.ContainsFunc(request.Topics, lacksID) {
		return lastFetchByName
	}
	return request.MaxVersion()
}

// cappedFetch makes franz-go choose a version that can carry the request.
type cappedFetch struct{ *kmsg.FetchRequest }

func (f cappedFetch) MaxVersion() int16 { return highestFetchVersion(f.FetchRequest) }

// Fetch sends a request to one broker through franz-go, whether or not its topics have ids.
func Fetch(ctx context.Context, broker *kgo.Broker, request *kmsg.FetchRequest) (*kmsg.FetchResponse, error) {
	answer, err := broker.Request(ctx, cappedFetch{request})
	response, _ := answer.(*kmsg.FetchResponse)
	return response, err
}
