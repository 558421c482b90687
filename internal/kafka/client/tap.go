package client

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Tap listens in on producers' connections, for what franz-go does not tell: the errors that it retries, the brokers'
// own reasons, which requests are unanswered, and whether the brokers have read what was written with acks=0.
type Tap struct {
	config *Config
	life   context.Context
	hear   func(kmsg.Response)

	mu        sync.Mutex
	unread    map[*tappedConn]bool // the open connections that have carried records with acks=0
	abandoned bool                 // the client closed such a connection, so the broker may read on

	released   chan struct{} // non-nil while Produce requests are held back
	unanswered int           // Produce requests that were written
	lost       bool          // a connection ended before one of them was answered
}

// NewTap returns a tap for clients that live no longer than ctx. It calls hear with each response that bears on
// producing, which is valid only during the call.
func (c *Config) NewTap(ctx context.Context, hear func(kmsg.Response)) *Tap {
	return &Tap{config: c, life: ctx, hear: hear, unread: map[*tappedConn]bool{}}
}

// Option puts the tap on a client's connections.
func (t *Tap) Option() kgo.Opt {
	return kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := t.config.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return t.listenTo(conn), nil
	})
}

func (t *Tap) listenTo(conn net.Conn) *tappedConn {
	return &tappedConn{Conn: conn, tap: t, ended: make(chan struct{})}
}

// AwaitRead reports true once no record that was written with acks=0 can still be in a socket, and false if it cannot
// tell. A broker takes a connection's requests in order, so it has read them when it answers a later one, or hangs up.
func (t *Tap) AwaitRead(ctx context.Context) bool {
	t.mu.Lock()
	conns := slices.Collect(maps.Keys(t.unread))
	t.mu.Unlock()

	answers := make([]chan struct{}, len(conns))
	for i, conn := range conns {
		answers[i] = make(chan struct{})
		go conn.ping(answers[i]) // The write waits for room in the socket.
	}

	for i, conn := range conns {
		select {
		case <-answers[i]:
		case <-conn.ended:
		case <-ctx.Done():
			return false
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.abandoned
}

// question is a request that awaits its response.
type question struct {
	key      kmsg.Key
	version  int16
	answered chan struct{} // nil unless the tap itself asked
}

// tappedConn relies on franz-go writing each request in one call.
type tappedConn struct {
	net.Conn
	tap *Tap

	// deliver, if set, gets each answer to a Produce request after the tap has heard it, or nil if it cannot be read.
	deliver func(*kmsg.ProduceResponse)

	writing sync.Mutex
	carried bool // it has carried records with acks=0; guarded by writing

	// These two are guarded by the tap's lock.
	unanswered int // its share of the tap's
	closed     bool

	mu    sync.Mutex
	asked []question // oldest first

	// These two belong to the reader.
	received []byte // the start of the next response
	produced kmsg.ProduceResponse

	ending sync.Once
	ended  chan struct{}
}

func (c *tappedConn) Write(request []byte) (int, error) { return c.ask(request, nil) }

// ping sends a request that does no work. At acks=0, franz-go reads any response and discards it.
func (c *tappedConn) ping(answered chan struct{}) {
	request := new(kmsg.RequestFormatter).AppendRequest(nil, kmsg.NewPtrApiVersionsRequest(), 0)
	_, _ = c.ask(request, answered) // A failure ends the connection.
}

func (c *tappedConn) ask(request []byte, answered chan struct{}) (int, error) {
	header := kbin.Reader{Src: request}
	header.Int32() // the size
	q := question{key: kmsg.Key(header.Int16()), version: header.Int16(), answered: answered}

	var n int
	err := c.put(q, func() (err error) {
		n, err = c.Conn.Write(request)
		return err
	})
	return n, err
}

// put notes a request, and has it written.
func (c *tappedConn) put(q question, write func() error) error {
	acknowledged := c.tap.config.Producer.Acks != AcksNone
	if q.key == kmsg.Produce && acknowledged {
		if err := c.admit(); err != nil {
			return err
		}
	}

	c.writing.Lock()
	defer c.writing.Unlock()

	switch {
	case q.key != kmsg.Produce || acknowledged:
		c.mu.Lock()
		c.asked = append(c.asked, q)
		c.mu.Unlock()
	case !c.carried:
		c.carried = true
		c.tap.mu.Lock()
		c.tap.unread[c] = true
		c.tap.mu.Unlock()
	}

	err := write()
	c.noteFailure(err)
	return err
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)

	// At acks=0, franz-go stops reading a connection that stays silent. It would then miss the answer to a ping.
	for n == 0 && errors.Is(err, os.ErrDeadlineExceeded) && c.idle() {
		_ = c.SetReadDeadline(time.Time{})
		if c.tap.life.Err() != nil {
			break
		}
		n, err = c.Conn.Read(p)
	}

	c.listen(p[:n])
	c.noteFailure(err)
	return n, err
}

// idle reports whether franz-go awaits no response.
func (c *tappedConn) idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !slices.ContainsFunc(c.asked, func(q question) bool { return q.answered == nil })
}

// listen cuts what arrives into responses, each of which begins with its size.
func (c *tappedConn) listen(arrived []byte) {
	const sizeBytes = 4

	c.received = append(c.received, arrived...)
	rest := c.received
	for len(rest) >= sizeBytes {
		end := sizeBytes + int64(binary.BigEndian.Uint32(rest))
		if int64(len(rest)) < end {
			break
		}
		c.answer(rest[sizeBytes:end])
		rest = rest[end:]
	}

	if len(rest) < len(c.received) {
		c.received = append(c.received[:0], rest...)
	}
}

var bearOnProducing = []kmsg.Key{kmsg.SASLAuthenticate, kmsg.Metadata, kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.EndTxn}

// answer matches a response with the oldest request.
func (c *tappedConn) answer(frame []byte) {
	c.mu.Lock()
	q := question{key: kmsg.ApiVersions} // Some brokers answer even at acks=0.
	if len(c.asked) > 0 {
		q = c.asked[0]
		c.asked = slices.Delete(c.asked, 0, 1)
	}
	c.mu.Unlock()

	var response kmsg.Response
	switch {
	case q.answered != nil:
		close(q.answered)
		return
	case q.key == kmsg.Produce:
		defer c.settle()
		response = &c.produced
	case slices.Contains(bearOnProducing, q.key):
		response = q.key.Response()
	default:
		return
	}

	response.SetVersion(q.version)
	body := kbin.Reader{Src: frame}
	body.Int32() // the correlation id
	if response.IsFlexible() {
		kmsg.SkipTags(&body)
	}

	var produced *kmsg.ProduceResponse
	if response.ReadFrom(body.Src) == nil {
		c.tap.hear(response)
		produced = &c.produced
	}
	if q.key == kmsg.Produce && c.deliver != nil {
		c.deliver(produced)
	}
}

// noteFailure takes any error but a timeout to mean that the broker hung up.
func (c *tappedConn) noteFailure(err error) {
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		c.end(false)
	}
}

func (c *tappedConn) Close() error {
	c.end(true)
	return c.Conn.Close()
}

func (c *tappedConn) end(byClient bool) {
	c.ending.Do(func() {
		c.tap.mu.Lock()
		defer c.tap.mu.Unlock()

		c.tap.abandoned = c.tap.abandoned || byClient && c.tap.unread[c]
		delete(c.tap.unread, c)

		c.tap.lost = c.tap.lost || c.unanswered > 0
		c.tap.unanswered -= c.unanswered
		c.unanswered = 0
		c.closed = true
		close(c.ended)
	})
}
