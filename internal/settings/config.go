// Package settings is the one table of settings. A row serves a flag, a scenario key, an axis,
// a Java client property and an entry of a result, so a new setting is one new row.
package settings

import (
	"regexp"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/kafka/brokermetrics"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/properties"
	"github.com/kperf/kperf/internal/kafka/security"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// Mode is a kind of run.
type Mode string

// The modes.
const (
	Produce   Mode = "produce"
	Consume   Mode = "consume"
	EndToEnd  Mode = "e2e"
	Limit     Mode = "limit"
	Rebalance Mode = "rebalance"
)

// Modes lists the modes.
var Modes = []Mode{Produce, Consume, EndToEnd, Limit, Rebalance}

// Writes reports whether a run of the mode measures producers.
func (m Mode) Writes() bool { return m != Consume }

// Reads reports whether a run of the mode measures consumers.
func (m Mode) Reads() bool { return m != Produce }

// Place is how a workload stands to the others of its mix. It is zero for one that runs alone.
type Place struct {
	Name         string
	NamedAt      string // the file and line of its name
	TopicOf      string // the workload whose temporary topic this one uses
	Fed          bool   // another workload writes to its topic
	ReadByOthers bool   // another workload reads its topic
}

// Engine is what sends or reads records.
type Engine string

// The engines. A resolved Config never holds Auto.
const (
	Auto         Engine = "auto"
	ClientEngine Engine = "client"
	BatchEngine  Engine = "batch"
)

// Config is a checked, typed set of settings.
type Config struct {
	Mode Mode
	Place
	Expectations []expect.Expectation

	Cluster       cluster.Spec // to start, unless Remote
	ClusterWarmup time.Duration
	BrokerMetrics []brokermetrics.Endpoint
	Faults        []fault.Fault // in the order in which they happen
	Force         bool

	Topic        string
	Topics       int
	PerTopic     bool // Producers and Groups are those of each topic
	Include      *regexp.Regexp
	Partitions   int
	Replication  int // 0 until the number of brokers is known
	TopicConfigs map[string]string
	KeepTopic    bool

	Records, WarmupRecords int64
	Duration, Warmup       time.Duration
	StartAfter             time.Duration // from the end of the warm-up
	Throughput, RampTo     units.Rate    // equal unless it is a ramp
	MaxThroughput          units.Rate
	Producers              int
	Engine                 Engine
	Payload                payload.Spec
	Avro                   Avro
	Pool                   *payload.Pool // nil before Load

	Consumers, Groups int
	Group             string
	FromLatest        bool
	Timeout           time.Duration
	Processing        time.Duration
	Backlog           int64
	OneAtATime        bool

	Confirm, MaxTime time.Duration

	Workers, Worker int
	RunID           string
	WorkerTimeout   time.Duration

	Client client.Config

	// Effective holds every setting that applies, as text that its flag accepts. It holds no secret.
	Effective map[string]string
	// Notes are warnings about settings that kperf cannot honour exactly.
	Notes []warning.Warning

	given      Given // with the properties file
	groupType  client.GroupProtocol
	faults     []placedFault
	security   security.Properties
	registry   security.Properties
	providers  properties.Providers
	unprovided problem.List // what the config providers failed to give

	// These are in librdkafka's units.
	queueKibibytes, compressionLevel int
}

func (c *Config) note(code warning.Code, format string, args ...any) {
	c.Notes = append(c.Notes, warning.New(code, format, args...))
}

// Remote reports whether the cluster is someone else's.
func (c *Config) Remote() bool { return len(c.Client.Bootstrap) > 0 }

// Has reports whether the user set a setting, in any place.
func (c *Config) Has(name string) bool {
	_, ok := c.given[name]
	return ok
}

// Where returns the flag, or the file and line, that set a setting or would set it.
func (c *Config) Where(name string) string {
	if value, ok := c.given[name]; ok {
		return value.Where
	}
	return Flag(name)
}

// DefaultFillBytes is the most that a consume run with no count writes for itself.
const DefaultFillBytes = 500 * units.MB

// Fills reports whether a consume run writes its own records first.
func (c *Config) Fills() bool {
	return c.Mode == Consume && !c.Fed && (!c.Remote() || c.Topic == "" && c.Include == nil)
}
