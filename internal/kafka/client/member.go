package client

import (
	"context"
	"encoding/binary"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// defaultClientID is the default client.id.
	defaultClientID = "kperf"
	// ownSuffix follows any other client.id in the requests that join a group.
	ownSuffix = "-via-kperf"
)

// IsOwnMember reports whether a group's member with this client id is kperf.
func IsOwnMember(clientID string) bool {
	return clientID == defaultClientID || strings.HasSuffix(clientID, ownSuffix)
}

// A connection decodes only a sample of its Fetch responses, which is enough to hear an error that keeps coming.
const (
	fetchSampleInterval = 100 * time.Millisecond
	fetchSampleBytes    = 256 << 10
)

// MemberOption is for the client of a group's member. It calls hear with the responses whose errors franz-go may
// retry in silence. A response is valid only during the call, and franz-go gets it afterwards. One to a share
// group's fetch or acknowledgement comes as a [ShareExchange].
//
// It also makes the member known as kperf's. A user's client.id may be an application's too, so the requests that
// join a group carry a suffix after it. All others carry it unchanged, because quotas go by it.
func (c *Config) MemberOption(hear func(kmsg.Response)) kgo.Opt {
	return kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := c.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &memberConn{Conn: conn, clientID: c.ID, hear: hear, awaited: map[int32]kmsg.Response{}}, nil
	})
}

// These are the sizes of the fields that requests and responses begin with.
const (
	lengthBytes       = 4
	responseHeadBytes = lengthBytes + 4         // up to the end of the correlation id
	requestHeadBytes  = lengthBytes + 2 + 2 + 4 // likewise, after the key and the version
)

// memberConn relies on franz-go writing each request in one call.
type memberConn struct {
	net.Conn
	clientID string
	hear     func(kmsg.Response)

	mu      sync.Mutex
	awaited map[int32]kmsg.Response // empty responses, by correlation id
	sampled time.Time               // when a Fetch response was last awaited

	// These belong to the reader.
	frame    []byte        // what has arrived of the next response
	response kmsg.Response // what the frame will be decoded into, once its head has arrived
	skip     int           // the bytes still to come of a response that is not decoded
}

func (c *memberConn) Write(request []byte) (int, error) {
	header := kbin.Reader{Src: request}
	header.Span(lengthBytes)
	key := kmsg.Key(header.Int16())
	version := header.Int16()
	correlation := header.Int32()
	clientID := header.Span(int(header.Int16()))

	// The oldest kind of SASL login sends tokens that have no header.
	if !header.Ok() || string(clientID) != c.clientID {
		return c.Conn.Write(request)
	}
	c.await(key, version, correlation, header.Src)

	joins := key == kmsg.JoinGroup || key == kmsg.ConsumerGroupHeartbeat || key == kmsg.ShareGroupHeartbeat
	if !joins || IsOwnMember(c.clientID) {
		return c.Conn.Write(request)
	}

	marked := append([]byte(nil), request[:requestHeadBytes]...)
	marked = kbin.AppendString(marked, c.clientID+ownSuffix)
	marked = append(marked, header.Src...)
	binary.BigEndian.PutUint32(marked, uint32(len(marked)-lengthBytes))

	n, err := c.Conn.Write(marked)
	return max(0, n-len(ownSuffix)), err
}

// await notes a request whose response is to be heard. The rest is what follows its client id.
func (c *memberConn) await(key kmsg.Key, version int16, correlation int32, rest []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()

	switch key {
	case kmsg.Fetch:
		if time.Since(c.sampled) < fetchSampleInterval {
			return
		}
		c.sampled = time.Now()
	case kmsg.FindCoordinator, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup:
	case kmsg.ConsumerGroupHeartbeat, kmsg.OffsetFetch, kmsg.OffsetCommit:
	case kmsg.ShareGroupHeartbeat, kmsg.ShareFetch, kmsg.ShareAcknowledge:
	case kmsg.Metadata, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch:
	default:
		return
	}

	response := key.Response()
	response.SetVersion(version)
	if key == kmsg.ShareFetch || key == kmsg.ShareAcknowledge {
		response = newShareExchange(response, rest)
	}
	c.awaited[correlation] = response
}

func (c *memberConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)

	for arrived := p[:n]; len(arrived) > 0; {
		taken := c.take(arrived)
		arrived = arrived[taken:]
	}
	return n, err
}

// take passes over or keeps the next bytes of a response, and returns how many.
func (c *memberConn) take(arrived []byte) int {
	if c.skip > 0 {
		n := min(c.skip, len(arrived))
		c.skip -= n
		return n
	}

	n := min(c.wanted()-len(c.frame), len(arrived))
	c.frame = append(c.frame, arrived[:n]...)
	if len(c.frame) < c.wanted() {
		return n
	}

	if c.response != nil {
		c.decode()
	} else if c.choose() {
		return n
	}

	c.skip = c.frameBytes() - len(c.frame)
	c.frame = c.frame[:0]
	c.response = nil
	return n
}

// wanted returns how much of the frame the next step needs: its length, then its head, and then all of it.
func (c *memberConn) wanted() int {
	switch {
	case len(c.frame) < lengthBytes:
		return lengthBytes
	case c.response == nil:
		return min(responseHeadBytes, c.frameBytes())
	}
	return c.frameBytes()
}

func (c *memberConn) frameBytes() int {
	return lengthBytes + int(min(binary.BigEndian.Uint32(c.frame), maxResponseBytes))
}

// choose looks at a frame's head, and reports whether the rest is to be kept.
func (c *memberConn) choose() bool {
	if c.frameBytes() <= responseHeadBytes {
		return false
	}
	correlation := int32(binary.BigEndian.Uint32(c.frame[lengthBytes:]))

	c.mu.Lock()
	defer c.mu.Unlock()
	c.response = c.awaited[correlation]
	delete(c.awaited, correlation)

	if c.response == nil {
		return false
	}
	return c.response.Key() != kmsg.Fetch.Int16() || c.frameBytes() <= fetchSampleBytes
}

func (c *memberConn) decode() {
	body := kbin.Reader{Src: c.frame[responseHeadBytes:]}
	if c.response.IsFlexible() {
		kmsg.SkipTags(&body)
	}

	if c.response.ReadFrom(body.Src) == nil {
		c.hear(c.response)
	}
}
