package settings

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// The names of the client properties that other settings depend on.
const (
	Idempotence = CommandProperty + ".enable.idempotence"
	ClientID    = CommandProperty + ".client.id"

	maxInFlight  = CommandProperty + ".max.in.flight.requests.per.connection"
	bufferMemory = CommandProperty + ".buffer.memory"
)

// derive fills in the defaults that depend on other settings, and leaves out of Effective what has no effect.
func (c *Config) derive() {
	c.deriveLoad()
	c.deriveAvro()
	c.deriveFromLibrdkafka()
	c.deriveProducer()
	c.derivePartitioner()
	c.deriveGroupType()
	c.deriveAssignor()
	c.deriveStart()
	c.deriveSharing()
	if c.Mode != Produce && c.Mode != Consume {
		c.fallback(CommandProperty+".check.crcs", "true")
	}

	if c.Workers > 1 {
		c.environment("worker", "JOB_COMPLETION_INDEX")
	} else {
		c.omit("worker-timeout")
	}

	switch {
	case c.Remote():
		c.Cluster.Brokers = 0
		c.omit("cluster", "brokers", "cluster-warmup", "max-disk")
	case c.Cluster.Kind == cluster.Kafka:
		c.environment("kafka-home", "KAFKA_HOME")
		c.omit("max-disk")
	default:
		c.omit("cluster-warmup")
	}

	if !c.Remote() {
		c.fallback("replication-factor", strconv.Itoa(DefaultReplication(c.Cluster.Brokers)))
		c.scaleToLinks()
	}

	switch {
	case c.Payload.RecordsFile != "":
		c.omit("record-size", "payload", "payload-delimiter", "key-distribution")
	case c.Payload.File != "":
		c.omit("record-size", "payload")
	case c.Payload.Kind == payload.Index:
		c.omit("record-size", "payload-delimiter")
	default:
		c.omit("payload-delimiter")
	}

	if c.Payload.Keys == payload.NoKeys {
		c.omit("record-key-range")
	}

	c.Payload.HeaderSize = max(c.Payload.HeaderSize, 0) // -1 is Apache's way to ask for no value
	if c.Mode == Consume && !c.Fills() {
		for _, row := range named {
			if row.Role == Writing {
				c.omit(row.Name)
			}
		}
	}
}

// DefaultReplication is the replication factor on so many brokers where the user gave none.
func DefaultReplication(brokers int) int { return min(3, brokers) }

// omit drops settings that have no effect, and says so of any that the user set.
func (c *Config) omit(names ...string) {
	for _, name := range names {
		_, effective := c.Effective[name]
		meantForThis := c.Has(name) && !c.given[name].inherited
		if effective && meantForThis && !slices.Contains(ofOwnCluster, name) {
			c.note(warning.SettingIgnored, "%s (%s) has no effect with the other settings of this run.", name, c.Where(name))
		}
		delete(c.Effective, name)
	}
}

func (c *Config) deriveLoad() {
	switch {
	case c.Mode == Rebalance:
		c.fallback("consumers", "4")
		c.fallback("throughput", "1000")
		c.fallback("duration", "2s")
	case c.Mode == Limit:
		c.fallback("duration", "5s")
		c.fallback("max-time", units.DurationText(max(3*time.Minute, 12*(c.Duration+c.Warmup)+4*c.Confirm)))
	case c.Records == 0 && c.Duration == 0 && !c.Remote():
		c.force("duration", "5s")
		if c.Backlog == 0 && c.WarmupRecords == 0 {
			c.fallback("warmup", "1s")
		}
	}

	// A lone topic has all the clients anyway, so either engine will do.
	c.PerTopic = c.PerTopic && c.Topics > 1

	if c.OneAtATime {
		c.fallback("linger", "0")
		c.fallback("partitions", "1")
	}
}

func (c *Config) deriveProducer() {
	p := &c.Client.Producer
	conflict := c.idempotenceConflict()
	c.fallback(Idempotence, strconv.FormatBool(conflict == ""))
	if conflict == maxInFlight && !c.Has(Idempotence) && c.produces() {
		c.note(warning.SettingAdjusted, "enable.idempotence is false, because %s (%s) is above 5. "+
			"Java's producer refuses that unless you set enable.idempotence=false.", ShortName(maxInFlight), c.Where(maxInFlight))
	}

	if p.Linger > time.Minute {
		c.note(warning.SettingAdjusted, "linger (%s) is 1m, the longest that kperf's client can do.", c.Where("linger"))
		c.force("linger", "1m")
	}
	if p.BatchSize > p.MaxRequestSize {
		c.note(warning.SettingAdjusted, "batch-size %d (%s) is above max.request.size, which holds batches to %d bytes. "+
			"Raise that with --command-property.", p.BatchSize, c.Where("batch-size"), p.MaxRequestSize)
	}
	p.BatchSize = min(p.BatchSize, p.MaxRequestSize, c.fullestBatch())

	if p.TransactionalID != "" || p.TransactionDuration > 0 {
		c.fallback("transaction-duration", "3s")
		c.fallback(CommandProperty+".isolation.level", string(client.ReadCommitted))
		if p.TransactionalID == "" {
			p.TransactionalID = topics.Name("", false)
		} else if c.given["transactional-id"].fromProperties {
			p.TransactionalID += "-" + topics.Name("", false)
			c.note(warning.SettingAdjusted,
				"transactional.id (%s) got a suffix, because using an application's id would fence that application. "+
					"To use it as it is, give --transactional-id.", c.Where("transactional-id"))
		}
	}
	p.BufferMemoryGiven = c.Has(bufferMemory)
}

// fullestBatch returns a size that no batch of the run can outgrow, so that no memory is set aside for a larger one.
func (c *Config) fullestBatch() int {
	if c.Records == 0 || c.Warmup > 0 || c.Backlog > 0 || c.Payload.FromFile() || c.Avro.Wanted() {
		return math.MaxInt32
	}

	const overhead = 200 // of a record or a header, generously
	r := &c.Payload
	record := r.MaxSize + r.KeySize + overhead + r.HeaderBytes() + (r.Headers+len(r.NamedHeaders))*overhead
	return int(min(float64(c.Records)*float64(record)+units.MiB, math.MaxInt32))
}

// produces reports whether the run has producers, measured or not.
func (c *Config) produces() bool { return c.Mode.Writes() || c.Fills() }

// idempotenceConflict names the setting that rules idempotence out, or returns "".
func (c *Config) idempotenceConflict() string {
	switch p := &c.Client.Producer; {
	case p.Acks != client.AcksAll:
		return "acks"
	case p.Retries == 0:
		return CommandProperty + ".retries"
	case p.MaxInFlight > 5:
		return maxInFlight
	}
	return ""
}
