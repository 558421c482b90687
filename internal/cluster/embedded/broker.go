package embedded

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kperf/kperf/internal/wait"
)

// process is the state of what would be a broker's process.
type process int

const (
	running process = iota
	paused
	stopping // It still answers, while its leaders move.
	stopped
	crashed
)

// broker is what a client can reach of one broker: its port and its connections. It is kfake's listener, and as such it
// outlives the port, which comes and goes in a drill.
type broker struct {
	cluster    *Cluster
	id         int32
	address    string // behind its link, if it has one
	advertised *net.TCPAddr
	accepted   chan net.Conn

	life context.Context // ends when kfake closes its listener
	end  context.CancelFunc

	operating sync.Mutex                    // held throughout an operation of a drill
	resumed   atomic.Pointer[chan struct{}] // nil unless it is paused

	// The cluster's admin lock guards these.
	process     process
	silentSince time.Time // of one that is paused or has crashed
	closePort   func()    // and every connection
}

// Addr is what kfake tells clients.
func (b *broker) Addr() net.Addr { return b.advertised }

func (b *broker) Accept() (net.Conn, error) {
	select {
	case accepted := <-b.accepted:
		return accepted, nil
	case <-b.life.Done():
		return nil, net.ErrClosed
	}
}

func (b *broker) Close() error {
	b.end()
	b.closePort()
	return nil
}

// openPort serves clients at an address until closePort is called.
func (b *broker) openPort(address string) error {
	port, err := new(net.ListenConfig).Listen(b.life, "tcp", address)
	if err != nil {
		return err
	}

	open, hangUp := context.WithCancel(b.life)
	b.address = port.Addr().String()
	b.closePort = func() {
		port.Close()
		hangUp()
	}

	go b.serve(open, port)
	return nil
}

func (b *broker) serve(open context.Context, port net.Listener) {
	for {
		socket, err := port.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			wait.For(open, 10*time.Millisecond) // The process is out of files for now.
		default:
			b.hand(newConn(open, b, socket))
		}
	}
}

// hand gives kfake a connection to this broker.
func (b *broker) hand(accepted net.Conn) {
	select {
	case b.accepted <- accepted:
	case <-b.life.Done():
		accepted.Close()
	}
}

// become puts the process in another state, which opens or shuts the gate that awaitResume waits at.
func (b *broker) become(next process) {
	if b.process == running {
		b.silentSince = time.Now()
	}
	b.process = next

	var gate *chan struct{}
	if next == paused {
		gate = new(make(chan struct{}))
	}
	if old := b.resumed.Swap(gate); old != nil {
		close(*old)
	}
}

// awaitResume returns once the broker is not paused, or with an error if a connection ends first.
func (b *broker) awaitResume(connection context.Context) error {
	gate := b.resumed.Load()
	if gate == nil {
		return nil
	}

	select {
	case <-*gate:
	case <-connection.Done():
	}
	return connection.Err()
}

// fenced reports whether the controller has given up on the broker by now.
func (b *broker) fenced(now time.Time) bool {
	if b.process == paused || b.process == crashed {
		return !now.Before(b.sessionEnd())
	}
	return b.process != running
}

func (b *broker) sessionEnd() time.Time { return b.silentSince.Add(b.cluster.sessionTimeout) }
