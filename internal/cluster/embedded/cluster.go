// Package embedded runs a Kafka-compatible cluster inside the process. kfake speaks the protocol and keeps
// the leaders' logs; this package adds what makes replication and acks cost real work: followers that fetch
// over loopback into their own files, and answers that wait for them. For drills it adds a controller, which fences
// brokers that have failed, and moves their leaders and coordinators.
package embedded

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kperf/kperf/internal/cluster/link"
)

// The starts of the cluster ids, which mark an embedded cluster even when it is reached by address.
const (
	ID     = "kperf-embedded"
	SinkID = ID + "-sink"
)

// The settings that the embedded cluster acts on. kfake stores others and ignores them.
var (
	TopicConfigs  = []string{"max.message.bytes", "min.insync.replicas", "retention.bytes", "retention.ms", "segment.bytes"}
	BrokerConfigs = []string{
		"broker.session.timeout.ms", "log.retention.bytes", "log.retention.ms", "message.max.bytes", "min.insync.replicas",
		"replica.lag.time.max.ms",
	}
)

// Config describes a cluster.
type Config struct {
	Brokers       int
	Port          int    // of the first broker, the others following it; 0 for any free ports
	Dir           string // holds the logs
	MaxDisk       int64  // bytes of all replicas, except those of topics with retention.bytes=-1
	Sink          bool   // store and replicate nothing
	BrokerConfigs map[string]string
	Racks         []string      // of each broker; empty for no zones
	Links         *link.Network // to put the brokers behind, with Port as the first relay's; nil for none
	Drilled       bool          // followers that lag leave the ISR
}

// duration returns a broker setting that is in milliseconds.
func (c Config) duration(setting string, byDefault time.Duration) time.Duration {
	millis, err := strconv.ParseInt(c.BrokerConfigs[setting], 10, 64)
	if err != nil {
		return byDefault
	}
	return time.Duration(min(max(millis, 0), math.MaxInt32)) * time.Millisecond
}

// Cluster is a running cluster.
type Cluster struct {
	config    Config
	addresses []string
	brokers   []*broker
	followers []*follower // by broker
	life      context.Context
	end       context.CancelFunc
	workers   sync.WaitGroup

	sessionTimeout time.Duration
	maxLag         time.Duration
	members        atomic.Pointer[membership]
	disturbed      atomic.Bool // A drill has touched a broker, so more requests need a look.

	// admin guards fake, whose methods would block for ever once it is closed. It is nil then, and before the start.
	admin    sync.Mutex
	fake     *kfake.Cluster
	refusals *kfake.FaultHandle

	mu       sync.Mutex
	topics   map[string]*topic
	byID     map[[16]byte]*topic
	changed  context.Context // ends when topics or partitions come or go, leaders move, or brokers fail or return
	change   context.CancelFunc
	advanced chan struct{} // closed and replaced when a follower has stored something, or an ISR has changed
}

// Start listens on loopback and returns once the cluster serves.
func Start(config Config) (*Cluster, error) {
	c := &Cluster{config: config, topics: map[string]*topic{}, byID: map[[16]byte]*topic{}, advanced: make(chan struct{})}
	c.life, c.end = context.WithCancel(context.Background())
	c.changed, c.change = context.WithCancel(c.life)
	c.sessionTimeout = config.duration("broker.session.timeout.ms", defaultSessionTimeout)
	c.maxLag = config.duration("replica.lag.time.max.ms", defaultMaxLag)
	c.members.Store(fullMembership(config.Brokers))

	options := []kfake.Opt{kfake.NumBrokers(config.Brokers), kfake.ListenFn(c.listen), kfake.BrokerConfigs(config.BrokerConfigs)}
	if config.Sink {
		options = append(options, kfake.ClusterID(SinkID+config.Links.Mark()), kfake.BlackholeProduce())
	} else {
		options = append(options, kfake.ClusterID(ID+config.Links.Mark()), kfake.DataDir(filepath.Join(config.Dir, "leaders")))
	}

	c.admin.Lock()
	fake, err := kfake.NewCluster(options...)
	c.fake = fake
	c.admin.Unlock()
	if err != nil {
		c.end()
		return nil, err
	}

	c.workers.Go(c.control)
	if config.Sink {
		return c, nil
	}

	for broker := range config.Brokers {
		f, err := startFollower(c, int32(broker))
		if err != nil {
			c.Close()
			return nil, err
		}
		c.followers = append(c.followers, f)
	}

	c.workers.Go(c.enforceRetention)
	return c, nil
}

// listen is called once for each broker, in order.
func (c *Cluster) listen(network, _ string) (net.Listener, error) {
	b := &broker{cluster: c, id: int32(len(c.brokers)), accepted: make(chan net.Conn), closePort: func() {}}
	b.life, b.end = context.WithCancel(context.Background())
	port := c.config.Port
	if port > 0 {
		port += int(b.id)
	}

	_, advertised, err := c.config.Links.Front(b.id, port, func(port int) (string, error) {
		err := b.openPort(fmt.Sprintf("127.0.0.1:%d", port))
		return b.address, err
	})
	if err == nil {
		b.advertised, err = net.ResolveTCPAddr(network, advertised)
	}
	if err != nil {
		b.Close()
		return nil, err
	}

	c.brokers = append(c.brokers, b)
	c.addresses = append(c.addresses, advertised)
	return b, nil
}

// Addresses returns each broker's host:port.
func (c *Cluster) Addresses() []string { return c.addresses }

// withFake runs a step on kfake, unless the cluster is closed.
func (c *Cluster) withFake(step func(*kfake.Cluster)) {
	c.admin.Lock()
	defer c.admin.Unlock()
	if c.fake != nil {
		step(c.fake)
	}
}

func (c *Cluster) allTopics() []*topic {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.topics))
}

// Close stops the cluster. The caller removes its folder.
func (c *Cluster) Close() {
	c.end()
	c.workers.Wait()
	for _, f := range c.followers {
		f.cl.Close()
	}

	c.withFake(func(fake *kfake.Cluster) {
		for _, t := range c.allTopics() {
			_ = fake.DeleteTopic(t.name) // Otherwise kfake would flush the logs to disk first.
		}
		fake.Close()
		c.fake = nil
	})
}
