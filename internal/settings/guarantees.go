package settings

import (
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/units"
)

// Guarantee is what a setting protects, and what a weaker value of it risks.
type Guarantee struct {
	Of   string // such as "durability"
	Risk string

	strength func(text string) float64
}

// Weaker reports whether value a protects less than b. It is false for a setting that protects nothing.
func (g Guarantee) Weaker(a, b string) bool {
	return g.strength != nil && g.strength(a) < g.strength(b)
}

// GuaranteeOf returns the zero value for a setting that only changes speed or cost.
func GuaranteeOf(name string) Guarantee {
	family, key, _ := strings.Cut(name, ".")
	if family == TopicConfig || family == BrokerConfig {
		return configGuarantees[key]
	}
	return guarantees[name]
}

const uncleanElection = "unclean.leader.election.enable"

func durability(risk string, strength func(string) float64) Guarantee {
	return Guarantee{"durability", risk, strength}
}

var fewerReplicas = durability("fewer brokers have to fail for records to be lost", higher)

var guarantees = map[string]Guarantee{
	"acks": durability("records that count as sent are lost if their leader fails, and idempotence is off", rising("0", "1", "all")),

	"replication-factor": fewerReplicas,

	Idempotence: durability("a retry can duplicate or reorder records", rising("false", "true")),
	maxInFlight: durability("idempotence is off, so a retry can duplicate or reorder records", allowsIdempotence),

	CommandProperty + ".retries":             durability("the producer gives records up after fewer errors", higher),
	CommandProperty + ".delivery.timeout.ms": durability("the producer gives records up after a shorter outage", higher),

	CommandProperty + ".check.crcs":      {"integrity", "the consumer does not notice a corrupt record", rising("false", "true")},
	CommandProperty + ".isolation.level": {"isolation", "the consumer reads aborted records", rising("read_uncommitted", "read_committed")},

	CommandProperty + ".partitioner.ignore.keys": {"ordering", keysScatter, rising("true", "false")},
	partitionerClass: {"ordering", keysScatter, keepsKeysTogether},
}

const keysScatter = "the records of one key go to different partitions"

var (
	fewerInSync = durability("a write is acknowledged with fewer replicas in sync", higher)
	laterFlush  = durability("more records are not yet on disk when the power fails", lower)
	lessKept    = durability("records are deleted sooner", higher)
)

// configGuarantees holds the keys of both topics and brokers.
var configGuarantees = map[string]Guarantee{
	uncleanElection: durability("a replica that lacks acknowledged records can become the leader", rising("true", "false")),

	"min.insync.replicas":           fewerInSync,
	"transaction.state.log.min.isr": fewerInSync,

	"default.replication.factor":               fewerReplicas,
	"offsets.topic.replication.factor":         fewerReplicas,
	"transaction.state.log.replication.factor": fewerReplicas,

	"flush.messages":                  laterFlush,
	"flush.ms":                        laterFlush,
	"log.flush.interval.messages":     laterFlush,
	"log.flush.interval.ms":           laterFlush,
	"log.flush.scheduler.interval.ms": laterFlush,

	"retention.bytes":       lessKept,
	"retention.ms":          lessKept,
	"log.retention.bytes":   lessKept,
	"log.retention.hours":   lessKept,
	"log.retention.minutes": lessKept,
	"log.retention.ms":      lessKept,
}

// rising ranks words, the weakest first.
func rising(words ...string) func(string) float64 {
	return func(text string) float64 { return float64(slices.Index(words, strings.ToLower(text))) }
}

// higher ranks numbers, of which a negative one means no limit.
func higher(text string) float64 {
	value, err := units.Number(text)

	switch {
	case err != nil: // An unknown default is neither weaker nor stronger than any value.
		return math.NaN()
	case value < 0:
		return math.Inf(1)
	}
	return value
}

func lower(text string) float64 { return -higher(text) }

func allowsIdempotence(inFlight string) float64 { return min(-5, lower(inFlight)) }

func keepsKeysTogether(text string) float64 {
	scattering := []client.Partitioner{client.RoundRobinPartitioner, client.UniformStickyPartitioner, client.Random}
	if slices.Contains(scattering, client.Partitioner(text)) {
		return 0
	}
	return 1
}
