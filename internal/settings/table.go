package settings

import (
	"math"
	"time"

	"github.com/kperf/kperf/internal/client"
	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/payload"
	"github.com/kperf/kperf/internal/units"
)

var (
	producing = []Mode{Produce, EndToEnd, Limit, Rebalance}
	consuming = []Mode{Consume, EndToEnd, Limit, Rebalance}
	counted   = []Mode{Produce, Consume, EndToEnd}
	paced     = []Mode{Produce, Consume, EndToEnd, Rebalance}
)

const maxRecordBytes = 100 * units.MiB

// named are the settings with a flag. Those of producers apply to consume too, which may have to fill its topic.
var named = []Row{
	{Name: "bootstrap-server", Group: "Cluster", Modes: Modes, Argument: "HOST:PORT", Property: "bootstrap.servers",
		Help: "brokers of a running cluster, separated by commas", parse: addresses},
	{Name: "command-config", Group: "Cluster", Modes: Modes, Argument: "FILE",
		Help: "a Java client properties file", parse: text(func(*Config) *string { return new(string) })},
	{Name: "cluster", Group: "Cluster", Modes: Modes, Argument: "KIND", Default: "embedded",
		Help:  "the cluster to start if there is no address: embedded or kafka",
		parse: choice(func(c *Config) *cluster.Kind { return &c.Cluster.Kind }, cluster.Embedded, cluster.Kafka)},
	{Name: "brokers", Group: "Cluster", Modes: Modes, Argument: "N", Default: "3",
		Help: "brokers to start", parse: count(func(c *Config) *int { return &c.Cluster.Brokers }, 1, 32)},
	{Name: "kafka-home", Group: "Cluster", Modes: Modes, Argument: "DIR",
		Help: "where Apache Kafka is unpacked (default $KAFKA_HOME)", parse: text(func(c *Config) *string { return &c.Cluster.KafkaHome })},
	{Name: "cluster-warmup", Group: "Cluster", Modes: Modes, Argument: "TIME", Default: "2m",
		Help: "the longest that new Kafka brokers are warmed; 0 skips it", parse: span(func(c *Config) *time.Duration { return &c.ClusterWarmup }, 0, 0)},
	{Name: "max-disk", Group: "Cluster", Modes: Modes, Argument: "SIZE", Default: "2GB",
		Help: "what the embedded cluster keeps before old segments go", parse: size(func(c *Config) *int64 { return &c.Cluster.MaxDisk }, units.MB, 1<<50)},

	{Name: "topic", Group: "Topic", Modes: Modes, Argument: "NAME",
		Help: "created if missing, and kept (default: a temporary topic)", parse: topicName},
	{Name: "topics", Group: "Topic", Modes: Modes, Argument: "N", Default: "1",
		Help: "spread the load over NAME-1 to NAME-N", parse: count(func(c *Config) *int { return &c.Topics }, 1, 10_000)},
	{Name: "include", Group: "Topic", Modes: []Mode{Consume}, Argument: "REGEX", Help: "read every topic whose whole name matches", parse: include},
	{Name: "partitions", Group: "Topic", Modes: Modes, Argument: "N", Default: "6",
		Help: "of each new topic", parse: count(func(c *Config) *int { return &c.Partitions }, 1, 100_000)},
	{Name: "replication-factor", Group: "Topic", Modes: Modes, Argument: "N",
		Help: "of each new topic (default 3, or the broker count if lower)", parse: count(func(c *Config) *int { return &c.Replication }, 1, math.MaxInt16)},
	{Name: "keep-topic", Group: "Topic", Modes: Modes, Help: "do not delete the temporary topic", parse: toggle(func(c *Config) *bool { return &c.KeepTopic })},

	{Name: "num-records", Group: "Load", Modes: counted, Argument: "N",
		Help: "records in all; each consumer group reads this many", parse: count(func(c *Config) *int64 { return &c.Records }, 1, math.MaxInt64)},
	{Name: "duration", Group: "Load", Modes: Modes, Argument: "TIME",
		Help: "how long to measure; in limit and rebalance, each step", parse: span(func(c *Config) *time.Duration { return &c.Duration }, 0, time.Millisecond)},
	{Name: "warmup", Group: "Load", Modes: []Mode{Produce, Consume, EndToEnd, Limit}, Argument: "TIME",
		Help: "unmeasured time before that", parse: span(func(c *Config) *time.Duration { return &c.Warmup }, 0, 0)},
	{Name: "warmup-records", Group: "Load", Modes: counted, Argument: "N",
		Help: "the unmeasured part of num-records", parse: count(func(c *Config) *int64 { return &c.WarmupRecords }, 0, math.MaxInt64)},
	{Name: "throughput", Group: "Load", Modes: paced, Argument: "RATE", Default: "max",
		Help: "in all: records a second (100k), bytes (50MB/s), a ramp (10k..100k) or max", parse: throughput},
	{Name: "max-throughput", Group: "Load", Modes: Modes, Argument: "RATE", Help: "a cap on every run, to protect a cluster", parse: maxThroughput},
	{Name: "producers", Group: "Load", Modes: Modes, Argument: "N", Default: "1",
		Help: "each with its own connections", parse: count(func(c *Config) *int { return &c.Producers }, 1, 10_000)},
	{Name: "engine", Group: "Load", Modes: Modes, Argument: "NAME", Default: "auto",
		Help:  "client (what an application sees), batch (what the cluster takes) or auto",
		parse: choice(func(c *Config) *Engine { return &c.Engine }, Auto, ClientEngine, BatchEngine)},

	{Name: "record-size", Group: "Records", Modes: Modes, Argument: "SIZE", Default: "1000", Help: "bytes of a value, or a range (100..2KB)", parse: recordSize},
	{Name: "payload", Group: "Records", Modes: Modes, Argument: "KIND", Default: "letters", Help: "letters, random, json, zeros, or index (the record's number)",
		parse: choice(func(c *Config) *payload.Kind { return &c.Payload.Kind }, payload.Letters, payload.Random, payload.JSON, payload.Zeros, payload.Index)},
	{Name: "payload-file", Group: "Records", Modes: Modes, Argument: "FILE",
		Help: "draw each value from this file's entries", parse: text(func(c *Config) *string { return &c.Payload.File })},
	{Name: "payload-delimiter", Group: "Records", Modes: Modes, Argument: "REGEX", Default: `\n`, Help: "what separates those entries", parse: delimiter},
	{Name: "key-distribution", Group: "Records", Modes: Modes, Argument: "KIND", Default: "none", Help: "none, range, random or zipf",
		parse: choice(func(c *Config) *payload.Keys { return &c.Payload.Keys }, payload.NoKeys, payload.RangeKeys, payload.RandomKeys, payload.ZipfKeys)},
	{Name: "record-key-range", Group: "Records", Modes: Modes, Argument: "N", Default: "1000",
		Help: "keys are decimal numbers below this", parse: count(func(c *Config) *int64 { return &c.Payload.KeyRange }, 1, math.MaxInt64)},
	{Name: "random-seed", Group: "Records", Modes: Modes, Argument: "N", Default: "0",
		Help: "of payloads and keys", parse: count(func(c *Config) *int64 { return &c.Payload.Seed }, math.MinInt64, math.MaxInt64)},
	{Name: "record-key-size", Group: "Records", Modes: []Mode{EndToEnd}, Argument: "SIZE",
		Help: "give every record one key of this size", parse: size(func(c *Config) *int { return &c.Payload.KeySize }, 0, units.MiB)},
	{Name: "num-headers", Group: "Records", Modes: []Mode{EndToEnd}, Argument: "N",
		Help: "headers on each record", parse: count(func(c *Config) *int { return &c.Payload.Headers }, 0, 1000)},
	{Name: "record-header-key-size", Group: "Records", Modes: []Mode{EndToEnd}, Argument: "SIZE",
		Help: "of each header's key", parse: size(func(c *Config) *int { return &c.Payload.HeaderKeySize }, 0, 100_000)},
	{Name: "record-header-size", Group: "Records", Modes: []Mode{EndToEnd}, Argument: "SIZE",
		Help: "of each header's value", parse: size(func(c *Config) *int { return &c.Payload.HeaderSize }, -1, 100_000)},

	{Name: "acks", Group: "Producer", Modes: Modes, Argument: "LEVEL", Default: "all", Property: "acks", Help: "0, 1 or all", parse: acks},
	{Name: "batch-size", Group: "Producer", Modes: Modes, Argument: "SIZE", Default: "16384", Property: "batch.size",
		Help: "the most bytes in a batch; a larger record goes alone", parse: size(func(c *Config) *int { return &c.Client.Producer.BatchSize }, 0, maxRecordBytes)},
	{Name: "linger", Group: "Producer", Modes: Modes, Argument: "TIME", Default: "5ms", Property: "linger.ms",
		Help: "how long a batch may wait to fill", parse: span(func(c *Config) *time.Duration { return &c.Client.Producer.Linger }, time.Millisecond, 0)},
	{Name: "compression", Group: "Producer", Modes: Modes, Argument: "CODEC", Default: "none", Property: "compression.type",
		Help: "none, gzip, snappy, lz4 or zstd", parse: choice(func(c *Config) *client.Codec { return &c.Client.Producer.Codec }, client.Codecs...)},
	{Name: "transactional-id", Group: "Producer", Modes: producing, Argument: "ID", Property: "transactional.id",
		Help: "use transactions; with several producers, the prefix of their ids", parse: text(func(c *Config) *string { return &c.Client.Producer.TransactionalID })},
	{Name: "transaction-duration", Group: "Producer", Modes: producing, Argument: "TIME",
		Help:  "use transactions, and commit this often (default 3s)",
		parse: span(func(c *Config) *time.Duration { return &c.Client.Producer.TransactionDuration }, time.Millisecond, time.Millisecond)},

	{Name: "consumers", Group: "Consumer", Modes: consuming, Argument: "N", Default: "1",
		Help: "members of each group; rebalance grows its group to this, 4 by default", parse: count(func(c *Config) *int { return &c.Consumers }, 1, 1000)},
	{Name: "consumer-groups", Group: "Consumer", Modes: []Mode{Consume, EndToEnd, Limit}, Argument: "N", Default: "1",
		Help: "groups, each of which reads every record", parse: count(func(c *Config) *int { return &c.Groups }, 1, 1000)},
	{Name: "group", Group: "Consumer", Modes: consuming, Argument: "NAME",
		Help: "the group, or the prefix of several (default: a temporary group)", parse: text(func(c *Config) *string { return &c.Group })},
	{Name: "force", Group: "Consumer", Modes: consuming, Help: "join a group that has other members, taking partitions from them",
		parse: toggle(func(c *Config) *bool { return &c.Force })},
	{Name: "fetch-size", Group: "Consumer", Modes: consuming, Argument: "SIZE", Default: "1048576", Property: "max.partition.fetch.bytes",
		Help: "the most bytes from one partition in a fetch", parse: size(func(c *Config) *int { return &c.Client.Consumer.FetchSize }, 1, math.MaxInt32)},
	{Name: "assignment-strategy", Group: "Consumer", Modes: consuming, Argument: "NAME", Default: "range", Property: "partition.assignment.strategy",
		Help: "range, round-robin, sticky or cooperative-sticky", parse: strategy},
	{Name: "from-latest", Group: "Consumer", Modes: []Mode{Consume}, Help: "with no committed offset, read only new records",
		parse: toggle(func(c *Config) *bool { return &c.FromLatest })},
	{Name: "timeout", Group: "Consumer", Modes: consuming, Argument: "TIME", Default: "10s",
		Help: "give up after this long with no record", parse: span(func(c *Config) *time.Duration { return &c.Timeout }, time.Millisecond, time.Millisecond)},
	{Name: "processing-time", Group: "Consumer", Modes: consuming, Argument: "TIME",
		Help: "what a consumer spends on each record", parse: span(func(c *Config) *time.Duration { return &c.Processing }, 0, 0)},
	{Name: "backlog", Group: "Consumer", Modes: []Mode{EndToEnd}, Argument: "SIZE",
		Help: "write this much first, then time its drain under load", parse: size(func(c *Config) *int64 { return &c.Backlog }, 0, 1<<50)},
	{Name: "one-at-a-time", Group: "Consumer", Modes: []Mode{EndToEnd}, Help: "send a record only when the last has been read",
		parse: toggle(func(c *Config) *bool { return &c.OneAtATime })},

	{Name: "confirm", Group: "Search", Modes: []Mode{Limit}, Argument: "TIME", Default: "30s",
		Help: "length of the run that confirms the answer", parse: span(func(c *Config) *time.Duration { return &c.Confirm }, 0, time.Millisecond)},
	{Name: "max-time", Group: "Search", Modes: []Mode{Limit}, Argument: "TIME",
		Help:  "for the whole search (default 3m, more for a longer duration or confirm)",
		parse: span(func(c *Config) *time.Duration { return &c.MaxTime }, 0, time.Second)},

	{Name: "workers", Group: "Workers", Modes: counted, Argument: "N",
		Help: "processes that share the load", parse: count(func(c *Config) *int { return &c.Workers }, 1, 1000)},
	{Name: "worker", Group: "Workers", Modes: counted, Argument: "INDEX",
		Help: "which of them this is, from 0 (default $JOB_COMPLETION_INDEX)", parse: count(func(c *Config) *int { return &c.Worker }, 0, 999)},
	{Name: "run-id", Group: "Workers", Modes: counted, Argument: "ID", Help: "the same for all workers of a run", parse: text(func(c *Config) *string { return &c.RunID })},
	{Name: "worker-timeout", Group: "Workers", Modes: counted, Argument: "TIME", Default: "2m",
		Help: "how long to wait for a silent worker", parse: span(func(c *Config) *time.Duration { return &c.WorkerTimeout }, 0, time.Second)},
}
