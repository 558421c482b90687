package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// These are the versions of Produce that a link can write. The first is the first with record batches.
const firstProduce, lastProduce = 3, 13

var errNoBatches = errors.New("the broker is older than Kafka 0.11, and takes no record batches")

// ProduceLink is one connection to a broker, on which Produce requests are pipelined. It writes the batches from where
// they lie, whereas franz-go would copy them. Only one goroutine may send.
type ProduceLink struct {
	conn    *tappedConn
	renewAt time.Time // It is zero if the login does not expire.
	frame   produceFrame
	cause   atomic.Pointer[error] // It says why the client broke the link.
}

// OpenLink connects and logs in. With byName, the link names its topics even if the broker would take their ids.
// The link closes when the tap's life ends.
func (t *Tap) OpenLink(ctx context.Context, address string, byName bool) (*ProduceLink, error) {
	began := time.Now()
	var lifetimeMillis atomic.Int64
	version := int16(-1)

	hear := func(response kmsg.Response) {
		switch response := response.(type) {
		case *kmsg.SASLAuthenticateResponse:
			lifetimeMillis.Store(response.SessionLifetimeMillis)
		case *kmsg.ApiVersionsResponse:
			for _, offered := range response.ApiKeys {
				if offered.ApiKey == kmsg.Produce.Int16() {
					version = min(offered.MaxVersion, lastProduce)
				}
			}
		}
	}

	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "kperf", "batch"
	conn, err := t.config.takeOver(ctx, address, request, hear)
	if err != nil {
		return nil, err
	}
	if version < firstProduce {
		conn.Close()
		return nil, fmt.Errorf("%s: %w", address, errNoBatches)
	}
	if byName {
		version = min(version, lastProduceByName)
	}

	_, plain := conn.(*net.TCPConn)
	l := &ProduceLink{conn: t.listenTo(conn), frame: produceFrame{config: t.config, version: version, scatter: plain}}

	// Java renews its login after 85% to 95% of its lifetime.
	const year = 365 * 24 * time.Hour
	if millis := min(lifetimeMillis.Load(), year.Milliseconds()); millis > 0 {
		l.renewAt = began.Add(time.Duration(millis) * time.Millisecond / 100 * 85)
	}
	return l, nil
}

// Listen reads until the link ends, and returns why it did. It calls deliver with each response in turn, which is valid
// only during the call.
func (l *ProduceLink) Listen(deliver func(*kmsg.ProduceResponse)) error {
	unhook := context.AfterFunc(l.conn.tap.life, func() { l.Break(context.Canceled) })
	defer unhook()
	defer l.conn.Close()

	l.conn.deliver = func(response *kmsg.ProduceResponse) {
		if response == nil {
			l.Break(errors.New("the broker sent something that is not the response to a produce request"))
		}
		if l.cause.Load() == nil {
			deliver(response)
		}
	}

	buffer := make([]byte, 4096)
	for {
		if _, err := l.conn.Read(buffer); err != nil {
			l.cause.CompareAndSwap(nil, &err)
			return *l.cause.Load()
		}
	}
}

// Send writes one request, in which the batches of a topic must be next to each other. A failure ends the link.
func (l *ProduceLink) Send(batches []ProduceBatch) error {
	l.frame.build(batches)

	err := l.conn.put(question{key: kmsg.Produce, version: l.frame.version}, func() error { return l.frame.writeTo(l.conn.Conn) })
	if err != nil {
		l.Break(err)
	}
	return err
}

// Break ends the link at once. It is safe for concurrent use.
func (l *ProduceLink) Break(cause error) {
	l.cause.CompareAndSwap(nil, &cause)
	l.conn.end(true)
	go l.conn.Close() // With TLS, this may wait for room in the socket.
}

// Expiring reports whether the login is about to expire. A link cannot renew it, so another has to take its place.
func (l *ProduceLink) Expiring() bool { return !l.renewAt.IsZero() && time.Now().After(l.renewAt) }

// Retire ends a link whose requests are all answered. At acks=0, it first waits until the broker has read them.
func (l *ProduceLink) Retire() {
	if l.conn.tap.config.Producer.Acks == AcksNone {
		answered := make(chan struct{})
		go l.conn.ping(answered)

		select {
		case <-answered:
			l.conn.end(false)
		case <-l.conn.ended:
		case <-time.After(l.conn.tap.config.ProduceTimeout()):
		}
	}
	l.Break(net.ErrClosed)
}

// ProduceTimeout returns how long a Produce request may go unanswered before its connection is given up.
func (c *Config) ProduceTimeout() time.Duration { return c.RequestTimeout + c.answerTimeout() }
