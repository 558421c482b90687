package client

import (
	"context"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/wait"
)

// Discover returns the brokers that a cluster lists. Unlike [Config.Connect], it does not need all of them to answer.
func (c *Config) Discover(ctx context.Context) (*kmsg.MetadataResponse, error) {
	metadata, err := c.askAnySeed(ctx)
	if err != nil {
		return nil, ConnectError{error: err}
	}
	return metadata, nil
}

// AwaitListener returns when something listens at a bootstrap address, or after the patience. It calls waiting once,
// if nothing listens at first.
func (c *Config) AwaitListener(ctx context.Context, patience time.Duration, waiting func()) {
	const pause = 250 * time.Millisecond

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	for first := true; !c.anyListens(ctx) && wait.For(ctx, pause); first = false {
		if first {
			waiting()
		}
	}
}

func (c *Config) anyListens(ctx context.Context) bool {
	dialer := net.Dialer{Timeout: stepTimeout / time.Duration(len(c.Bootstrap))}
	for _, address := range c.Bootstrap {
		if conn, err := dialer.DialContext(ctx, "tcp", address); err == nil {
			conn.Close()
			return true
		}
	}
	return false
}
