package client

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// FetchLink is a connection to one broker that reads fetch responses into the caller's memory.
// franz-go would allocate each of them, which costs more than counting its records does.
// It is not safe for concurrent use.
type FetchLink struct {
	config *Config
	life   context.Context

	conn        net.Conn    // The connection is nil while the link is not open.
	unhook      func() bool // It keeps the end of life from closing conn.
	version     int16
	correlation int32
	request     []byte
}

var errNotAResponse = errors.New("the broker sent something that is not the response to a fetch")

// NewFetchLink returns a link that is not open yet. It closes for good when life ends.
func (c *Config) NewFetchLink(life context.Context) *FetchLink {
	return &FetchLink{config: c, life: life}
}

// Open has franz-go connect, log in and choose the version with an empty fetch.
// Then it takes the connection over.
func (l *FetchLink) Open(ctx context.Context, address string) error {
	request := l.config.FetchRequest(0)
	conn, err := l.config.takeOver(ctx, address, request, func(kmsg.Response) {})
	if err != nil {
		return err
	}

	l.conn = conn
	l.version = request.Version
	l.unhook = context.AfterFunc(l.life, func() { conn.Close() })
	return nil
}

// Fetch sends a request, and opens the link first if need be. The response's batches lie in buffer.
func (l *FetchLink) Fetch(
	address string, request *kmsg.FetchRequest, buffer *FetchBuffer,
) (*kmsg.FetchResponse, error) {
	if l.conn != nil {
		// A healthy broker hangs up too, on an idle connection or an expired login, and that is no reason
		// to back off. So any failure but a timeout gets a second try on a new connection.
		response, err := l.exchange(request, buffer)
		if err == nil || isTimeout(err) {
			return response, err
		}
	}

	if err := l.Open(l.life, address); err != nil {
		return nil, err
	}
	return l.exchange(request, buffer)
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// exchange sends one request and reads its response. It closes the link on any error, because the stream
// may then stand in the middle of a response.
func (l *FetchLink) exchange(
	request *kmsg.FetchRequest, buffer *FetchBuffer,
) (response *kmsg.FetchResponse, err error) {
	defer func() {
		if err != nil {
			l.unhook()
			l.conn.Close()
			l.conn = nil
		}
	}()

	request.Version = min(l.version, highestFetchVersion(request))
	l.correlation++
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(l.config.ID))
	l.request = formatter.AppendRequest(l.request[:0], request, l.correlation)

	// Each step gets the whole time, because the buffer may keep the next one waiting.
	allowTime := func() {
		wait := time.Duration(request.MaxWaitMillis) * time.Millisecond
		deadline := time.Now().Add(wait + l.config.answerTimeout())
		_ = l.conn.SetDeadline(deadline) // On a closed connection the step itself fails too.
	}
	read := func(piece []byte) error {
		allowTime()
		_, err := io.ReadFull(l.conn, piece)
		return err
	}

	allowTime()
	if _, err := l.conn.Write(l.request); err != nil {
		return nil, err
	}

	var prefix [4]byte
	if err := read(prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size > maxResponseBytes {
		return nil, errNotAResponse
	}

	if err := buffer.fill(int(size), read); err != nil {
		return nil, err
	}

	frame := kbin.Reader{Src: buffer.bytes}
	if frame.Int32() != l.correlation {
		return nil, errNotAResponse
	}
	if request.IsFlexible() {
		kmsg.SkipTags(&frame)
	}

	response = &kmsg.FetchResponse{Version: request.Version}
	err = response.ReadFrom(frame.Src)
	return response, err
}
