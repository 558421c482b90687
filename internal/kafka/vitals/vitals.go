// Package vitals asks one broker the small questions from which a run learns how the cluster bears its load:
// whether it answers, whether a quota holds this client back, and how much of each partition it holds.
package vitals

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Ping sends ApiVersions, which passes through a broker's queues and threads and does no work.
func Ping(ctx context.Context, broker kmsg.Requestor) (*kmsg.ApiVersionsResponse, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName = "kperf"
	request.ClientSoftwareVersion = "1"
	return request.RequestWith(ctx, broker)
}

// TimePing times one ping. On a new connection it also times the login.
func TimePing(ctx context.Context, cl *kgo.Client, broker int32) (time.Duration, error) {
	sent := time.Now()
	_, err := Ping(ctx, cl.Broker(int(broker)))
	return time.Since(sent), err
}

// RoundTrip returns the fastest of a few pings and its answer, or 0 and nil if none was answered. A distant broker gets fewer.
func RoundTrip(ctx context.Context, cl *kgo.Client, broker int32) (fastest time.Duration, answer *kmsg.ApiVersionsResponse) {
	const (
		leastPings, mostPings = 2, 5
		budget                = 100 * time.Millisecond
	)

	began := time.Now()
	for ping := 0; ping < leastPings || ping < mostPings && time.Since(began) < budget; ping++ {
		sent := time.Now()
		response, err := Ping(ctx, cl.Broker(int(broker)))
		took := time.Since(sent)

		if err == nil && (fastest == 0 || took < fastest) {
			fastest = max(took, time.Microsecond) // Some clocks are too coarse to time loopback.
			answer = response
		}
	}
	return fastest, answer
}

// Throttle returns the pause that a produce quota now asks of this client. It sends a produce request with no records.
func Throttle(ctx context.Context, cl *kgo.Client, broker int32) (time.Duration, error) {
	response, err := kmsg.NewPtrProduceRequest().RequestWith(ctx, cl.Broker(int(broker)))
	if err != nil {
		return 0, err
	}
	return time.Duration(response.ThrottleMillis) * time.Millisecond, nil
}
