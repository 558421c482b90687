package settings

import (
	"math"
	"strconv"

	"github.com/kperf/kperf/internal/kafka/client"
)

// Librdkafka maps librdkafka's names to the Java properties that mean the same, in the same units.
var Librdkafka = map[string]string{
	"auto.commit.enable":                 "enable.auto.commit",
	"compression.codec":                  "compression.type",
	"fetch.message.max.bytes":            "max.partition.fetch.bytes",
	"fetch.wait.max.ms":                  "fetch.max.wait.ms",
	"max.in.flight":                      "max.in.flight.requests.per.connection",
	"message.max.bytes":                  "max.request.size",
	"message.send.max.retries":           "retries",
	"message.timeout.ms":                 "delivery.timeout.ms",
	"metadata.broker.list":               "bootstrap.servers",
	"partitioner":                        "partitioner.class",
	"queue.buffering.max.ms":             "linger.ms",
	"request.required.acks":              "acks",
	"socket.receive.buffer.bytes":        "receive.buffer.bytes",
	"socket.send.buffer.bytes":           "send.buffer.bytes",
	"socket.timeout.ms":                  "request.timeout.ms",
	"topic.metadata.refresh.interval.ms": "metadata.max.age.ms",
}

const (
	queueKibibytes   = CommandProperty + ".queue.buffering.max.kbytes"
	compressionLevel = CommandProperty + ".compression.level"
)

// librdkafkaProperties are those whose values deriveFromLibrdkafka must convert.
var librdkafkaProperties = []Row{
	property(ShortName(queueKibibytes), Modes, "",
		clampedCount(func(c *Config) *int { return &c.queueKibibytes }, 1, 1, math.MaxInt32)),
	property(ShortName(compressionLevel), Modes, "",
		count(func(c *Config) *int { return &c.compressionLevel }, -1, 12)),
}

func (c *Config) deriveFromLibrdkafka() {
	if c.Has(queueKibibytes) {
		c.convert(queueKibibytes, bufferMemory, strconv.Itoa(c.queueKibibytes<<10))
	}
	if !c.Has(compressionLevel) {
		return
	}

	const (
		codecsDefault = -1
		javasFastLZ4  = 9
		firstHighLZ4  = 3 // Below this level librdkafka's lz4 is the fast one.
	)
	level := c.compressionLevel
	codec := c.Client.Producer.Codec

	switch {
	case level == codecsDefault || codec == client.Uncompressed || codec == client.Snappy:
		delete(c.Effective, compressionLevel)
		return
	case codec == client.Gzip:
		level = min(level, 9)
	case codec == client.LZ4 && level < firstHighLZ4:
		level = javasFastLZ4
	case codec == client.LZ4 && level == javasFastLZ4:
		level++
	}
	c.convert(compressionLevel, CommandProperty+".compression."+string(codec)+".level", strconv.Itoa(level))
}

// convert sets a Java property in place of one of librdkafka's, unless the user's own value for it outranks that.
func (c *Config) convert(from, to, text string) {
	if c.Has(to) && !c.given[from].outranks(c.given[to]) {
		c.omit(from)
		return
	}

	c.given[to] = c.given[from]
	c.force(to, text)
	delete(c.Effective, from)
}

// librdkafkaOnly lists the properties of librdkafka that a file can set, and that Java's client has no counterpart of.
const librdkafkaOnly = `api.version.fallback.ms api.version.request api.version.request.timeout.ms batch.num.messages
	broker.address.family broker.address.ttl broker.version.fallback builtin.features consume.callback.max.messages
	coordinator.query.interval.ms debug delivery.report.only.error enable.auto.offset.store enable.gapless.guarantee
	enable.partition.eof enable.random.seed enabled_events fetch.error.backoff.ms fetch.queue.backoff.ms
	group.protocol.type internal.termination.signal log.connection.close log.queue log.thread.name log_level
	message.copy.max.bytes offset.store.method offset.store.path offset.store.sync.interval.ms plugin.library.paths
	produce.offset.report queue.buffering.backpressure.threshold queue.buffering.max.messages queued.max.messages.kbytes
	queued.min.messages queuing.strategy receive.message.max.bytes reconnect.backoff.jitter.ms socket.blocking.max.ms
	socket.keepalive.enable socket.max.fails socket.nagle.disable statistics.interval.ms sticky.partitioning.linger.ms
	topic.blacklist topic.metadata.propagation.max.ms topic.metadata.refresh.fast.cnt
	topic.metadata.refresh.fast.interval.ms topic.metadata.refresh.sparse
	ssl.ca.certificate.stores ssl.crl.location ssl.curves.list
	ssl.engine.id ssl.engine.location ssl.providers ssl.sigalgs.list`
