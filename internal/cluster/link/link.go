// Package link gives each broker of a cluster on loopback a network link of its own, with no privileges.
//
// A relay stands in front of each broker, and its address is the one that the broker advertises. Whatever passes draws on
// a token bucket for each direction. A connection from another broker, which its client id gives away, also draws on that
// broker's link. So N brokers with links of L carry N×L/max(R, R−1+C), with replication R and C consumer groups.
//
// The connections that want a link share it evenly. So at acks=1 a lone producer gets no more of it than each follower
// does, and it takes several producers to leave the followers behind.
package link

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kperf/kperf/internal/units"
)

// Mark is in the id of a cluster behind links, so that it shows even when the cluster is reached by address.
const Mark = "-links"

// Shape is what every link of a cluster is like at the start.
type Shape struct {
	BytesPerSec float64       // each way; 0 for no limit
	RoundTrip   time.Duration // between a client and a broker, and not between brokers
}

// Slow reports whether such links ask so little of a broker that a JVM need not compile its best code to fill them.
func (s Shape) Slow() bool { return s.BytesPerSec > 0 && s.BytesPerSec <= 15*units.MB }

// Network is the links of one cluster. Its methods take the ids that the brokers have in Metadata.
type Network struct {
	shape   Shape
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	mu    sync.Mutex
	links map[int32]*link
}

// link is one broker's.
type link struct {
	address string // of the relay
	target  string // of the broker

	capacity atomic.Pointer[capacity]
	delay    atomic.Int64 // nanoseconds added to a round trip

	// The network's lock guards these.
	listener net.Listener
	up       context.Context // ends when the link is cut
	cut      context.CancelFunc
}

// New returns a network with no link yet.
func New(shape Shape) *Network {
	n := &Network{shape: shape, links: map[int32]*link{}}
	n.life, n.end = context.WithCancel(context.Background())
	return n
}

// Shape returns what the links were like at the start. That of a nil network limits nothing.
func (n *Network) Shape() Shape {
	if n == nil {
		return Shape{}
	}
	return n.shape
}

// Mark returns what the network adds to its cluster's id, which is nothing if it is nil.
func (n *Network) Mark() string {
	if n == nil {
		return ""
	}
	return Mark
}

// Front has a broker listen, and returns its own address and the one to advertise, which is on port unless that is 0.
// On a nil network the two are the same. Otherwise the broker gets any free port, and the advertised one is its relay's.
func (n *Network) Front(broker int32, port int, listen func(port int) (string, error)) (own, advertised string, err error) {
	if n == nil {
		own, err = listen(port)
		return own, own, err
	}

	own, err = listen(0)
	if err != nil {
		return "", "", err
	}

	l := &link{address: fmt.Sprintf("127.0.0.1:%d", port), target: own}
	l.capacity.Store(newCapacity(n.shape.BytesPerSec))

	n.mu.Lock()
	defer n.mu.Unlock()
	if err := n.open(l); err != nil {
		return "", "", err
	}

	n.links[broker] = l
	return own, l.address, nil
}

// Slow gives one broker's link another rate each way, or no limit if that is 0.
func (n *Network) Slow(broker int32, bytesPerSec float64) error {
	return n.change(broker, func(l *link) error {
		l.capacity.Store(newCapacity(bytesPerSec))
		return nil
	})
}

// Delay makes every round trip over one broker's link longer by extra, those of replication too.
func (n *Network) Delay(broker int32, extra time.Duration) error {
	return n.change(broker, func(l *link) error {
		l.delay.Store(int64(extra))
		return nil
	})
}

// Cut closes the connections to and from one broker, and refuses new ones.
func (n *Network) Cut(broker int32) error {
	return n.change(broker, func(l *link) error {
		l.close()
		return nil
	})
}

// Restore undoes Slow, Delay and Cut. It fails if another program took the port of a link that was cut.
func (n *Network) Restore(broker int32) error {
	return n.change(broker, func(l *link) error {
		l.capacity.Store(newCapacity(n.shape.BytesPerSec))
		l.delay.Store(0)
		return n.reopen(l)
	})
}

// Reconnect undoes Cut alone, so a link that was slowed stays slow.
func (n *Network) Reconnect(broker int32) error {
	return n.change(broker, n.reopen)
}

// reopen leaves a link that is up as it is.
func (n *Network) reopen(l *link) error {
	if l.up.Err() == nil {
		return nil
	}
	return n.open(l)
}

// Close cuts every link for good, and returns when the relays have stopped.
func (n *Network) Close() {
	n.mu.Lock()
	n.end()
	for _, l := range n.links {
		l.close()
	}
	n.mu.Unlock()

	n.workers.Wait()
}

func (n *Network) change(broker int32, edit func(*link) error) error {
	n.mu.Lock()
	defer n.mu.Unlock()

	l := n.links[broker]
	if l == nil {
		return fmt.Errorf("there is no broker %d", broker)
	}
	return edit(l)
}

// open starts a link's relay. The caller holds the lock.
func (n *Network) open(l *link) error {
	if n.life.Err() != nil {
		return net.ErrClosed
	}

	listener, err := new(net.ListenConfig).Listen(n.life, "tcp", l.address)
	if err != nil {
		return err
	}

	up, cut := context.WithCancel(n.life)
	l.address = listener.Addr().String()
	l.listener, l.up, l.cut = listener, up, cut
	n.workers.Go(func() { n.accept(up, listener, l) })
	return nil
}

func (l *link) close() {
	l.listener.Close()
	l.cut()
}

// origin returns the link of the broker that has a client id, and what ends when that link is cut.
// For anyone else it returns nil.
func (n *Network) origin(clientID string) (*link, context.Context) {
	broker, ok := BrokerOf(clientID)

	n.mu.Lock()
	defer n.mu.Unlock()
	if l := n.links[broker]; ok && l != nil {
		return l, l.up
	}
	return nil, nil
}
