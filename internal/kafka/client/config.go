// Package client makes franz-go clients that behave as Java's would with the same settings,
// and explains why a connection failed.
package client

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/security"
)

// Config holds the effective client settings.
type Config struct {
	Bootstrap   []string
	Credentials security.Credentials

	ID, Rack                      string
	RequestTimeout, DialTimeout   time.Duration
	RetryBackoff, RetryBackoffMax time.Duration
	MetadataMaxAge, IdleTimeout   time.Duration
	SendBuffer, ReceiveBuffer     int // bytes; below 1 leaves the system's choice

	Producer Producer
	Consumer Consumer
}

// Acks is how many replicas must hold a record before it is acknowledged.
type Acks string

// The levels of acknowledgement.
const (
	AcksNone   Acks = "0"
	AcksLeader Acks = "1"
	AcksAll    Acks = "all"
)

// Codec is a kind of compression.
type Codec string

// Kafka's codecs.
const (
	Uncompressed Codec = "none"
	Gzip         Codec = "gzip"
	Snappy       Codec = "snappy"
	LZ4          Codec = "lz4"
	Zstd         Codec = "zstd"
)

// Codecs lists the codecs by their number in a batch.
var Codecs = []Codec{Uncompressed, Gzip, Snappy, LZ4, Zstd}

// Producer holds the settings of a producer.
type Producer struct {
	Acks                           Acks
	Idempotent                     bool
	BatchSize, MaxRequestSize      int
	BufferMemory                   int
	BufferMemoryGiven              bool // by the user, so that no limit of kperf's own applies
	Linger                         time.Duration
	Codec                          Codec
	GzipLevel, LZ4Level, ZstdLevel int // on Java's scales
	MaxInFlight, Retries           int
	DeliveryTimeout, MaxBlock      time.Duration
	Adaptive, IgnoreKeys           bool
	TransactionalID                string
	TransactionDuration            time.Duration // 0 for no transactions
	TransactionTimeout             time.Duration
}

// Strategy is how a group shares out partitions.
type Strategy string

// The assignment strategies.
const (
	Range             Strategy = "range"
	RoundRobin        Strategy = "round-robin"
	Sticky            Strategy = "sticky"
	CooperativeSticky Strategy = "cooperative-sticky"
)

// GroupProtocol is who assigns partitions.
type GroupProtocol string

// The group protocols.
const (
	Classic    GroupProtocol = "classic"
	ServerSide GroupProtocol = "consumer"
)

// Isolation is whether a consumer sees records of open and aborted transactions.
type Isolation string

// The isolation levels.
const (
	ReadUncommitted Isolation = "read_uncommitted"
	ReadCommitted   Isolation = "read_committed"
)

// Consumer holds the settings of a consumer.
type Consumer struct {
	FetchSize, FetchMinBytes, FetchMaxBytes    int
	FetchMaxWait                               time.Duration
	MaxPollRecords                             int
	CheckCRCs                                  bool
	Isolation                                  Isolation
	Strategy                                   Strategy
	Protocol                                   GroupProtocol
	SessionTimeout, Heartbeat, MaxPollInterval time.Duration
	AutoCommit                                 bool
	CommitInterval                             time.Duration
}

const maxResponseBytes = 1 << 30

// answerTimeout is how long a broker may take beyond any wait that the request itself allows.
func (c *Config) answerTimeout() time.Duration { return min(c.RequestTimeout, 10*time.Second) }

// New returns a client with the settings that all kinds share, and then extra.
func (c *Config) New(extra ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Bootstrap...),
		kgo.ClientID(c.ID),
		kgo.Dialer(c.dial),
		kgo.RequestTimeoutOverhead(c.answerTimeout()),
		kgo.RetryBackoffFn(c.Backoff),
		kgo.MetadataMinAge(min(max(c.RetryBackoff, 10*time.Millisecond), c.MetadataMaxAge)),
		kgo.MetadataMaxAge(c.MetadataMaxAge),
		kgo.ConnIdleTimeout(c.IdleTimeout),
		kgo.BrokerMaxReadBytes(maxResponseBytes),
		kgo.DisableClientMetrics(),
	}
	if c.Credentials.SASL != nil {
		options = append(options, kgo.SASL(c.Credentials.SASL))
	}
	return kgo.NewClient(append(options, extra...)...)
}

// Backoff returns the pause after so many failures in a row.
func (c *Config) Backoff(failures int) time.Duration {
	return min(c.RetryBackoff<<min(max(failures-1, 0), 10), c.RetryBackoffMax)
}
