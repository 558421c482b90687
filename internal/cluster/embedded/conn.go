package embedded

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/link"
	"github.com/kperf/kperf/internal/units"
)

const (
	maxFrameBytes    = 100 * units.MiB // Kafka's socket.request.max.bytes
	sizeBytes        = 4               // before each frame
	correlationBytes = 4
	headBytes        = 1024 // of a frame: enough for its header and, in a produce request, acks and timeout

	acksAll = -1
)

var (
	errBadFrame    = errors.New("not a Kafka request")
	errMisdirected = errors.New("records with acks=0 came to a broker that does not lead their partition")
)

// conn stands between a client and kfake. It checks each request's frame before kfake trusts it,
// and holds back the responses that Kafka would not yet give.
type conn struct {
	net.Conn
	cluster *Cluster
	broker  *broker
	life    context.Context
	end     context.CancelFunc

	in       *bufio.Reader
	prepared []byte // a frame that was read whole and changed
	passing  int    // bytes of the present frame still to pass from the socket
	hangUp   error  // if not nil, why the present frame is the last

	mu   sync.Mutex
	held map[int32]held // by correlation id
}

// header is what the start of a frame says.
type header struct {
	request     kmsg.Request // with only its kind and version set
	correlation int32
	clientID    *string
	size        int // of the frame
	bodyAt      int
}

// held is a request whose response needs a look.
type held struct {
	request kmsg.Request // only its kind and version are set, unless its frame was prepared
	timeout time.Duration
	acksAll bool

	// forwarded is the frame of a request that the homes answer. kfake gets a trivial request here instead, whose response
	// keeps the place in the connection's order.
	forwarded []byte
	homes     []int32
}

// newConn returns a connection that lasts no longer than the port is open.
func newConn(open context.Context, b *broker, socket net.Conn) *conn {
	c := &conn{
		Conn: socket, cluster: b.cluster, broker: b,
		in: bufio.NewReaderSize(socket, headBytes), held: map[int32]held{},
	}
	c.life, c.end = context.WithCancel(open)
	context.AfterFunc(c.life, func() { socket.Close() })
	return c
}

func (c *conn) Close() error {
	c.end()
	return c.Conn.Close()
}

func (c *conn) Read(p []byte) (int, error) {
	if c.passing == 0 && len(c.prepared) == 0 {
		if err := c.beginFrame(); err != nil {
			return 0, err
		}
	}

	if len(c.prepared) > 0 {
		n := copy(p, c.prepared)
		c.prepared = c.prepared[n:]
		return n, nil
	}

	n, err := c.in.Read(p[:min(len(p), c.passing)])
	c.passing -= n
	return n, err
}

// beginFrame refuses what would panic kfake or make it allocate without bound.
func (c *conn) beginFrame() error {
	if c.hangUp != nil {
		return c.hangUp
	}

	head, err := c.in.Peek(sizeBytes)
	if err != nil {
		return err
	}
	if err := c.broker.awaitResume(c.life); err != nil {
		return err
	}

	size := sizeBytes + int(binary.BigEndian.Uint32(head))
	if size > maxFrameBytes {
		return errBadFrame
	}
	if head, err = c.in.Peek(min(size, headBytes)); err != nil {
		return err
	}

	reader := kbin.Reader{Src: head[sizeBytes:]}
	request := kmsg.RequestForKey(reader.Int16())
	version := reader.Int16()
	correlation := reader.Int32()
	clientID := reader.NullableString()
	if request == nil || version < 0 {
		return errBadFrame
	}

	request.SetVersion(version)
	if request.IsFlexible() {
		kmsg.SkipTags(&reader)
	}
	if !reader.Ok() {
		return errBadFrame
	}

	return c.admit(header{request, correlation, clientID, size, len(head) - len(reader.Src)}, &reader)
}

// admit decides what a request needs, given a reader of the start of its body. Most pass to kfake unread.
func (c *conn) admit(h header, reader *kbin.Reader) error {
	disturbed := c.cluster.disturbed.Load()

	switch request := h.request.(type) {
	case *kmsg.ProduceRequest:
		if request.IsFlexible() { // Both branches skip the transactional id.
			reader.CompactNullableString()
		} else {
			reader.NullableString()
		}

		acks := reader.Int16()
		timeout := time.Duration(reader.Int32()) * time.Millisecond
		if acks == 0 && disturbed {
			return c.checkUnacknowledged(h, request)
		}
		if acks == acksAll || disturbed {
			c.hold(h.correlation, held{request: request, timeout: timeout, acksAll: acks == acksAll})
		}
	case *kmsg.FetchRequest:
		if !isFollower(h.clientID) {
			c.hold(h.correlation, held{request: request, timeout: fetchWaitMillis * time.Millisecond})
		}
	case *kmsg.CreateTopicsRequest, *kmsg.CreatePartitionsRequest, *kmsg.DeleteTopicsRequest, *kmsg.MetadataRequest,
		*kmsg.ListOffsetsRequest, *kmsg.OffsetForLeaderEpochRequest, *kmsg.ElectLeadersRequest:
		return c.prepareFrame(h)
	case *kmsg.DescribeClusterRequest, *kmsg.DescribeLogDirsRequest, *kmsg.FindCoordinatorRequest:
		c.hold(h.correlation, held{request: request})
	default:
		if _, coordinated := coordinatorKeys(request); coordinated && disturbed {
			return c.prepareFrame(h)
		}
	}

	c.passing = h.size
	return nil
}

func isFollower(clientID *string) bool {
	if clientID == nil {
		return false
	}
	_, ok := link.BrokerOf(*clientID)
	return ok
}

func (c *conn) hold(correlation int32, h held) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[correlation] = h
}

// readFrame reads a whole frame, and fills in its request.
func (c *conn) readFrame(h header) ([]byte, error) {
	frame := make([]byte, h.size)
	if _, err := io.ReadFull(c.in, frame); err != nil {
		return nil, err
	}
	return frame, h.request.ReadFrom(frame[h.bodyAt:])
}

func (c *conn) prepareFrame(h header) error {
	frame, err := c.readFrame(h)
	if err != nil {
		return err
	}
	c.cluster.prepare(h.request)
	c.prepared = reframe(frame[:h.bodyAt], h.request.AppendTo)

	waiting := held{request: h.request, homes: c.cluster.homes(c.broker.id, h.request)}
	if !slices.Equal(waiting.homes, []int32{c.broker.id}) {
		waiting.forwarded = c.prepared
		c.prepared = new(kmsg.RequestFormatter).AppendRequest(nil, new(kmsg.ApiVersionsRequest), h.correlation)
	}
	c.hold(h.correlation, waiting)
	return nil
}

// checkUnacknowledged hangs up after records with acks=0 that came to the wrong broker, which is all that Kafka can tell their producer.
func (c *conn) checkUnacknowledged(h header, request *kmsg.ProduceRequest) error {
	frame, err := c.readFrame(h)
	if err != nil {
		return err
	}
	c.prepared = frame

	for _, t := range request.Topics {
		for _, p := range t.Partitions {
			if c.cluster.partitionOf(t.Topic, t.TopicID, p.Partition).leader != c.broker.id {
				c.hangUp = errMisdirected
			}
		}
	}
	return nil
}

// reframe returns a new frame with the given header, size included, and body.
func reframe(header []byte, appendBody func([]byte) []byte) []byte {
	frame := appendBody(header[:len(header):len(header)])
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-sizeBytes))
	return frame
}

// Write is given one whole response. While it waits, kfake takes no further request from this connection, as in Kafka.
func (c *conn) Write(frame []byte) (int, error) {
	correlation := int32(binary.BigEndian.Uint32(frame[sizeBytes:]))
	c.mu.Lock()
	h, ok := c.held[correlation]
	delete(c.held, correlation)
	c.mu.Unlock()

	out, err := frame, c.broker.awaitResume(c.life)
	if ok && err == nil {
		out, err = c.answer(h, frame)
	}
	if err == nil {
		err = c.broker.awaitResume(c.life) // The pause may have begun while the answer waited.
	}
	if err == nil {
		_, err = c.Conn.Write(out)
	}
	return len(frame), err
}

// answer returns the frame that goes out for a held request, given kfake's.
func (c *conn) answer(h held, frame []byte) ([]byte, error) {
	response := h.request.ResponseKind()
	bodyAt := responseHeaderBytes(response)

	if h.forwarded != nil {
		response, err := c.cluster.forward(c.life, h)
		if err != nil {
			return nil, err
		}

		c.cluster.complete(c.broker.id, h, response)
		header := make([]byte, bodyAt)
		copy(header, frame[:sizeBytes+correlationBytes])
		return reframe(header, response.AppendTo), nil
	}

	if response.ReadFrom(frame[bodyAt:]) == nil && c.cluster.complete(c.broker.id, h, response) {
		return reframe(frame[:bodyAt], response.AppendTo), nil
	}
	return frame, nil
}

func responseHeaderBytes(response kmsg.Response) int {
	if response.IsFlexible() {
		return sizeBytes + correlationBytes + 1 // no tags
	}
	return sizeBytes + correlationBytes
}
