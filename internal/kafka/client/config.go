// Package client makes franz-go clients that behave as Java's would with the same settings, and explains
// why a connection failed.
//
// A [Config] holds the settings, in Java's terms, and every client is made from one. [Config.Connect] checks
// a cluster in two steps. It asks the seeds, which are the bootstrap addresses, until one answers, and then
// it asks every broker at the address that the broker advertises. A failure of either step is a
// [ConnectError], which says what to check.
//
// A link ([FetchLink]) is a connection to one broker that franz-go has opened and logged in on, and that
// this package has then taken over. It reads each fetch response into the same [FetchBuffer]. The buffer can
// be lent to a borrower, who goes through the batches of one response while the next one arrives. The
// borrower releases the bytes that it is done with, and only those are overwritten.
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

	ID   string
	Rack string

	RequestTimeout  time.Duration
	DialTimeout     time.Duration
	RetryBackoff    time.Duration
	RetryBackoffMax time.Duration
	MetadataMaxAge  time.Duration
	IdleTimeout     time.Duration

	// The socket's buffers are sized in bytes. A size below 1 leaves the choice to the system.
	SendBuffer    int
	ReceiveBuffer int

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

// Partitioner is how a producer chooses each record's partition.
type Partitioner string

// Java's partitioners, of which Kafka 4 has only the first two.
const (
	BuiltIn                  Partitioner = ""
	RoundRobinPartitioner    Partitioner = "RoundRobinPartitioner"
	DefaultPartitioner       Partitioner = "DefaultPartitioner"
	UniformStickyPartitioner Partitioner = "UniformStickyPartitioner"
)

// librdkafka's partitioners. Those named consistent hash a key with CRC-32.
const (
	Random           Partitioner = "random"
	Consistent       Partitioner = "consistent"
	ConsistentRandom Partitioner = "consistent_random"
	Murmur2          Partitioner = "murmur2"
	Murmur2Random    Partitioner = "murmur2_random"
	FNV1a            Partitioner = "fnv1a"
	FNV1aRandom      Partitioner = "fnv1a_random"
)

// Partitioners lists those that have a name.
var Partitioners = []Partitioner{
	RoundRobinPartitioner, DefaultPartitioner, UniformStickyPartitioner,
	Random, Consistent, ConsistentRandom, Murmur2, Murmur2Random, FNV1a, FNV1aRandom,
}

// HashesNoKey reports whether a missing key is hashed as an empty one, so that all such records go to one partition.
func (p Partitioner) HashesNoKey() bool { return p == Consistent || p == Murmur2 || p == FNV1a }

// Producer holds the settings of a producer.
type Producer struct {
	Acks       Acks
	Idempotent bool

	BatchSize      int
	MaxRequestSize int
	BufferMemory   int
	// BufferMemoryGiven says that the user set BufferMemory, so that no limit of kperf's own applies.
	BufferMemoryGiven bool
	Linger            time.Duration

	// The levels of compression are on Java's scales.
	Codec     Codec
	GzipLevel int
	LZ4Level  int
	ZstdLevel int

	MaxInFlight     int
	Retries         int
	DeliveryTimeout time.Duration
	MaxBlock        time.Duration

	Partitioner Partitioner
	// These three are settings of the built-in partitioner.
	Adaptive   bool
	IgnoreKeys bool
	RackAware  bool

	TransactionalID     string
	TransactionDuration time.Duration // Zero means that there are no transactions.
	TransactionTimeout  time.Duration

	sharedCompressor kgo.Compressor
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
	Share      GroupProtocol = "share"
)

// AcquireMode is how a broker hands records to a member of a share group.
type AcquireMode string

// The acquire modes.
const (
	WholeBatches AcquireMode = "batch_optimized"
	RecordLimit  AcquireMode = "record_limit"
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
	FetchSize      int
	FetchMinBytes  int
	FetchMaxBytes  int
	FetchMaxWait   time.Duration
	MaxPollRecords int
	CheckCRCs      bool
	Isolation      Isolation
	Acquire        AcquireMode

	Strategy        Strategy
	Protocol        GroupProtocol
	SessionTimeout  time.Duration
	Heartbeat       time.Duration
	MaxPollInterval time.Duration

	AutoCommit     bool
	CommitInterval time.Duration
}

const maxResponseBytes = 1 << 30

// answerTimeout is how long a broker may take beyond any wait that the request itself allows.
func (c *Config) answerTimeout() time.Duration {
	return min(c.RequestTimeout, 10*time.Second)
}

// New returns a client with the settings that all kinds of client share. The extra options override them.
func (c *Config) New(extra ...kgo.Opt) (*kgo.Client, error) {
	metadataMinAge := max(c.RetryBackoff, 10*time.Millisecond)
	metadataMinAge = min(metadataMinAge, c.MetadataMaxAge)

	options := []kgo.Opt{
		kgo.SeedBrokers(c.Bootstrap...),
		kgo.ClientID(c.ID),
		kgo.Dialer(c.dial),
		kgo.RequestTimeoutOverhead(c.answerTimeout()),
		kgo.RetryBackoffFn(c.Backoff),
		kgo.MetadataMinAge(metadataMinAge),
		kgo.MetadataMaxAge(c.MetadataMaxAge),
		kgo.ConnIdleTimeout(c.IdleTimeout),
		kgo.BrokerMaxReadBytes(maxResponseBytes),
		kgo.DisableClientMetrics(),
		// A broker that is going, or a proxy before a dead one, hangs up on a new connection. franz-go would take that for
		// wrong security settings, which Connect has ruled out, and fail a partition's whole queue.
		kgo.AlwaysRetryEOF(),
	}
	if c.Credentials.SASL != nil {
		options = append(options, kgo.SASL(c.Credentials.SASL))
	}
	options = append(options, extra...)

	return kgo.NewClient(options...)
}

// Backoff returns the pause after so many failures in a row.
func (c *Config) Backoff(failures int) time.Duration {
	doublings := min(max(failures-1, 0), 10)
	return min(c.RetryBackoff<<doublings, c.RetryBackoffMax)
}
