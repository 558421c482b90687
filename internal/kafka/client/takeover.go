package client

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// takeOver has franz-go connect, log in and send one request, whose version it sets. Then it takes the connection from
// franz-go. It calls hear with the answers to the login and to the request.
func (c *Config) takeOver(ctx context.Context, address string, request kmsg.Request, hear func(kmsg.Response)) (net.Conn, error) {
	tap := c.NewTap(ctx, hear)

	var dialed atomic.Pointer[lentConn]
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := c.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}

		lent := &lentConn{Conn: conn}
		dialed.Store(lent)
		return tap.listenTo(lent), nil
	}

	cl, err := c.New(kgo.SeedBrokers(address), kgo.Dialer(dial))
	if err != nil {
		return nil, err
	}
	defer cl.Close()

	response, err := cl.SeedBrokers()[0].Request(ctx, request)
	if err != nil {
		return nil, err
	}
	hear(response)

	lent := dialed.Load()
	lent.takenBack.Store(true)
	_ = lent.Conn.SetDeadline(time.Time{}) // On a closed connection the next step fails too.
	return lent.Conn, nil
}

// lentConn keeps franz-go from closing or interrupting a connection that was taken back from it.
type lentConn struct {
	net.Conn
	takenBack atomic.Bool
}

func (c *lentConn) Close() error {
	if c.takenBack.Load() {
		return nil
	}
	return c.Conn.Close()
}

func (c *lentConn) SetDeadline(t time.Time) error {
	if c.takenBack.Load() {
		return nil
	}
	return c.Conn.SetDeadline(t)
}
