package client

import (
	"math"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ShareOptions returns the options of a member of a share group. With ahead, it fetches from each broker while it works
// on earlier records. Without, it asks one broker at a time, and only once it is idle.
func (c *Config) ShareOptions(group string, ahead bool) []kgo.Opt {
	s := &c.Consumer
	options := append(c.fetchOptions(), kgo.ShareGroup(group), kgo.ShareMaxRecords(int32(s.MaxPollRecords)))

	if s.Acquire == RecordLimit {
		options = append(options, kgo.ShareMaxRecordsStrict())
	}
	if ahead {
		return append(options, kgo.MaxConcurrentFetches(math.MaxInt32))
	}
	return append(options, kgo.MaxConcurrentFetches(0))
}

// ShareExchange is the response to a ShareFetch or a ShareAcknowledge, together with its request. Only the two together
// tell which records a broker took an acknowledgement for.
type ShareExchange struct {
	kmsg.Response
	Request kmsg.Request
}

// newShareExchange takes a request from the end of its client id on.
func newShareExchange(response kmsg.Response, rest []byte) *ShareExchange {
	request := kmsg.RequestForKey(response.Key())
	request.SetVersion(response.GetVersion())

	body := kbin.Reader{Src: rest}
	kmsg.SkipTags(&body)
	_ = request.ReadFrom(body.Src) // franz-go has just encoded it.
	return &ShareExchange{Response: response, Request: request}
}
