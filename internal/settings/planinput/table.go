package planinput

import (
	"slices"
	"time"

	"github.com/kperf/kperf/internal/units"
)

// DefaultRecordSize is in bytes.
const DefaultRecordSize = "1000"

// Table lists the inputs.
var Table = slices.Concat(workloadRows, clusterRows)

var workloadRows = []Row{
	{
		Name: "target-mbps", Group: "Demand", Argument: "MB/S",
		Help:  "peak producer megabytes a second, before compression",
		parse: mbps(func(v *Values) *float64 { return &v.Target }),
	},
	{
		Name: "target-records", Group: "Demand", Argument: "N",
		Help:  "peak records a second, in place of target-mbps",
		parse: recordRate,
	},
	{
		Name: "throughput", Group: "Demand", Argument: "RATE",
		Help:  "the peak as a run takes it: records a second (50k) or bytes (50MB/s, 1TB/day)",
		parse: throughput,
	},
	{
		Name: "average-mbps", Group: "Demand", Argument: "MB/S",
		Help:  "for storage and cost (default: the target)",
		parse: mbps(func(v *Values) *float64 { return &v.Average }),
	},
	{
		Name: "growth", Group: "Demand", Argument: "TIMES", Default: "1",
		Help:  "multiply the demand by this",
		parse: number(func(v *Values) *float64 { return &v.Growth }, 0.001, 1e4),
	},
	{
		Name: "monthly-growth", Group: "Demand", Argument: "SHARE",
		Help:  "such as 8%: say in which month each resource runs out",
		parse: monthlyGrowth,
	},
	{
		Name: "daily-users", Group: "Demand", Argument: "N",
		Help:  "with records-per-user, traffic in place of a rate",
		parse: number(func(v *Values) *float64 { return &v.DailyUsers }, 1, 1e11),
	},
	{
		Name: "records-per-user", Group: "Demand", Argument: "N",
		Help:  "in a day",
		parse: number(func(v *Values) *float64 { return &v.RecordsPerUser }, 0.001, 1e9),
	},
	{
		Name: "daily-records", Group: "Demand", Argument: "N",
		Help:  "in place of those two",
		parse: number(func(v *Values) *float64 { return &v.DailyRecords }, 1, 1e16),
	},
	{
		Name: "record-size", Group: "Demand", Argument: "SIZE", Default: DefaultRecordSize,
		Help:  "bytes of a record",
		parse: size(func(v *Values) *float64 { return &v.RecordSize }, 1, units.GB),
	},
	{
		Name: "active-hours", Group: "Demand", Argument: "HOURS", Default: "16",
		Help:  "that the day's traffic falls in",
		parse: number(func(v *Values) *float64 { return &v.ActiveHours }, 0.01, 24),
	},
	{
		Name: "peak-factor", Group: "Demand", Argument: "TIMES",
		Help:  "the peak over the mean of those hours",
		parse: number(func(v *Values) *float64 { return &v.PeakFactor }, 1, 1e4),
	},
	{
		Name: "compression", Group: "Demand", Argument: "CODEC",
		Help:  "the producers' codec; only compression-ratio says what it saves",
		parse: codec,
	},
	{
		Name: "compression-ratio", Group: "Demand", Argument: "RATIO", Default: "1",
		Help:  "uncompressed over compressed, so 4 where Kafka's metrics say 0.25",
		parse: number(func(v *Values) *float64 { return &v.Compression }, 1, 1000),
	},
	{
		Name: "consumer-groups", Group: "Demand", Argument: "N", Default: "1",
		Help:  "groups that read everything",
		parse: count(func(v *Values) *int { return &v.Groups }, 0, 10_000),
	},
	{
		Name: "replaying-groups", Group: "Demand", Argument: "N", Default: "0",
		Help:  "those of them that read from disk",
		parse: count(func(v *Values) *int { return &v.Replaying }, 0, 10_000),
	},
	{
		Name: "consumers", Group: "Demand", Argument: "N", Default: "1",
		Help:  "members that a group needs",
		parse: count(func(v *Values) *int { return &v.Consumers }, 1, 1e6),
	},
	{
		Name: "processing-time", Group: "Demand", Argument: "TIME",
		Help:  "what a consumer spends on each record",
		parse: orNone(span(func(v *Values) *time.Duration { return &v.Processing }, 1, time.Hour)),
	},

	{
		Name: "batch-size", Group: "Producers", Argument: "SIZE", Default: "16KiB",
		Help:  "their batch.size; batches count as full unless producers, linger or keyed is given",
		parse: size(func(v *Values) *float64 { return &v.BatchSize }, 0, units.GB),
	},
	{
		Name: "producers", Group: "Producers", Argument: "N",
		Help:  "how many there are; more of them send smaller batches",
		parse: count(func(v *Values) *int { return &v.Producers }, 1, 1e7),
	},
	{
		Name: "linger", Group: "Producers", Argument: "TIME", Default: "5ms",
		Help:  "their linger.ms",
		parse: linger,
	},
	{
		Name: "keyed", Group: "Producers",
		Help:  "records have keys, so each producer fills a batch for every partition",
		parse: toggle(func(v *Values) *bool { return &v.Keyed }),
	},
	{
		Name: "mean-batch", Group: "Producers", Argument: "SIZE",
		Help:  "the batch that they achieve, as stored, if you have measured it",
		parse: size(func(v *Values) *float64 { return &v.MeanBatch }, 1, units.GB),
	},
	{
		Name: "batches-per-request", Group: "Producers", Argument: "N",
		Help:  "if you have measured it (default: as many as make 16 KiB)",
		parse: number(func(v *Values) *float64 { return &v.BatchesPerRequest }, 1, 10_000),
	},

	{
		Name: "partitions", Group: "Topic", Argument: "N",
		Help:  "those that it has; the plan adds to them if they are too few",
		parse: count(func(v *Values) *int { return &v.Partitions }, 1, 1e6),
	},
	{
		Name: "topics", Group: "Topic", Argument: "N", Default: "1",
		Help:  "equal topics that share the load",
		parse: count(func(v *Values) *int { return &v.Topics }, 1, 100_000),
	},
	{
		Name: "replication-factor", Group: "Topic", Argument: "N", Default: "3",
		Help:  "copies of each record",
		parse: count(func(v *Values) *int { return &v.Replication }, 1, 100),
	},
	{
		Name: "min-insync-replicas", Group: "Topic", Argument: "N",
		Help:  "copies that a write needs (default: one fewer, at least 1)",
		parse: count(func(v *Values) *int { return &v.MinInSync }, 1, 100),
	},
	{
		Name: "retention", Group: "Topic", Argument: "TIME", Default: "3d",
		Help:  "how long records are kept, or unlimited",
		parse: retention,
	},
	{
		Name: "retention-bytes", Group: "Topic", Argument: "SIZE",
		Help:  "the most that a partition keeps",
		parse: orNone(size(func(v *Values) *float64 { return &v.RetentionBytes }, 1, 1e18)),
	},
	{
		Name: "horizon", Group: "Topic", Argument: "TIME", Default: "1y",
		Help:  "with unlimited retention, buy disk for this long",
		parse: span(func(v *Values) *time.Duration { return &v.Horizon }, time.Second, 36500*units.Day),
	},
	{
		Name: "already-stored", Group: "Topic", Argument: "SIZE",
		Help:  "with unlimited retention, what one copy holds today",
		parse: size(func(v *Values) *float64 { return &v.AlreadyStored }, 0, 1e18),
	},
	{
		Name: "local-retention", Group: "Topic", Argument: "TIME",
		Help:  "how long brokers keep them; turns tiered storage on",
		parse: orNone(span(func(v *Values) *time.Duration { return &v.LocalRetention }, time.Second, 36500*units.Day)),
	},
	{
		Name: "cleanup-policy", Group: "Topic", Argument: "POLICY", Default: "delete",
		Help:  "delete, compact or compact,delete",
		parse: cleanup,
	},
	{
		Name: "keys", Group: "Topic", Argument: "N",
		Help:  "distinct keys of a compacted topic",
		parse: number(func(v *Values) *float64 { return &v.Keys }, 1, 1e15),
	},
	{
		Name: "dirty-ratio", Group: "Topic", Argument: "SHARE", Default: "0.5",
		Help:  "its min.cleanable.dirty.ratio",
		parse: within(func(v *Values) *float64 { return &v.DirtyRatio }, units.Fraction, units.Plain, 0.001, 0.99),
	},
	{
		Name: "segment-size", Group: "Topic", Argument: "SIZE", Default: "1GiB",
		Help:  "its segment.bytes",
		parse: size(func(v *Values) *float64 { return &v.SegmentSize }, 1000, 1e10),
	},
	{
		Name: "producer-mbps", Group: "Topic", Argument: "MB/S", Default: "10",
		Help:  "what producers sustain on one partition",
		parse: mbps(func(v *Values) *float64 { return &v.Producer }),
	},
	{
		Name: "consumer-mbps", Group: "Topic", Argument: "MB/S", Default: "10",
		Help:  "what a consumer sustains on one partition",
		parse: mbps(func(v *Values) *float64 { return &v.Consumer }),
	},
}

var clusterRows = []Row{
	{
		Name: "brokers", Group: "Cluster", Argument: "N",
		Help:  "alone: what this many carry; with a target: whether it fits",
		parse: count(func(v *Values) *int { return &v.Brokers }, 1, 100_000),
	},
	{
		Name: "zones", Group: "Cluster", Argument: "N", Default: "1",
		Help:  "availability zones",
		parse: count(func(v *Values) *int { return &v.Zones }, 1, 100),
	},
	{
		Name: "survive", Group: "Cluster", Argument: "WHAT",
		Help:  "none, broker or zone (default: the most that replication and zones allow)",
		parse: survive,
	},
	{
		Name: "follower-fetch", Group: "Cluster",
		Help:  "consumers read from a replica in their own zone",
		parse: toggle(func(v *Values) *bool { return &v.FollowerFetch }),
	},
	{
		Name: "tls", Group: "Cluster",
		Help:  "clients' traffic and replication are encrypted",
		parse: toggle(func(v *Values) *bool { return &v.TLS }),
	},
	{
		Name: "hardware", Group: "Cluster", Argument: "NAME",
		Help:  "a machine type; a family, a provider or all ranks the types by cost",
		parse: words(func(v *Values) *string { return &v.Hardware }),
	},
	{
		Name: "hardware-file", Group: "Cluster", Argument: "FILE",
		Help:  "your own machines and prices, as CSV or YAML",
		parse: words(func(v *Values) *string { return &v.HardwareFile }),
	},
	{
		Name: "max-brokers", Group: "Cluster", Argument: "N",
		Help:  "the most that the cluster may have (default: the provider's quota)",
		parse: count(func(v *Values) *int { return &v.MostBrokers }, 1, 100_000),
	},
	{
		Name: "broker-network", Group: "Cluster", Argument: "RATE", Default: "10Gbit/s",
		Help:  "of one broker, each way",
		parse: bandwidth(func(v *Values) *float64 { return &v.Network }),
	},
	{
		Name: "broker-disk-throughput", Group: "Cluster", Argument: "RATE", Default: "250MB/s",
		Help:  "of one broker",
		parse: bandwidth(func(v *Values) *float64 { return &v.DiskThroughput }),
	},
	{
		Name: "broker-disk", Group: "Cluster", Argument: "SIZE", Default: "16TB",
		Help:  "the most disk that one broker can have",
		parse: size(func(v *Values) *float64 { return &v.Disk }, units.GB, 1e16),
	},
	{
		Name: "broker-cpus", Group: "Cluster", Argument: "N", Default: "16",
		Help:  "cores of one broker",
		parse: number(func(v *Values) *float64 { return &v.CPUs }, 0.1, 10_000),
	},
	{
		Name: "broker-replicas", Group: "Cluster", Argument: "N",
		Help:  "the most replicas on one broker (default: the provider's figure, or 1,000 to 4,000 by its cores)",
		parse: count(func(v *Values) *int { return &v.MostReplicas }, 1, 1_000_000),
	},
	{
		Name: "broker-mbps", Group: "Cluster", Argument: "MB/S",
		Help: "a measured cluster's producer MB/s over its brokers; " +
			"replaces the estimates of CPU, network and disk throughput",
		parse: mbps(func(v *Values) *float64 { return &v.BrokerMBps }),
	},

	{
		Name: "max-utilization", Group: "Margins", Argument: "SHARE", Default: "0.6",
		Help:  "of network, disk throughput and CPU, normally",
		parse: share(func(v *Values) *float64 { return &v.MaxUtilization }),
	},
	{
		Name: "failure-utilization", Group: "Margins", Argument: "SHARE", Default: "0.8",
		Help:  "of the same, in failure",
		parse: share(func(v *Values) *float64 { return &v.FailureUtilization }),
	},
	{
		Name: "disk-fill", Group: "Margins", Argument: "SHARE", Default: "0.7",
		Help:  "of the disk",
		parse: share(func(v *Values) *float64 { return &v.DiskFill }),
	},
	{
		Name: "skew", Group: "Margins", Argument: "TIMES", Default: "1.1",
		Help:  "the busiest broker over the mean",
		parse: number(func(v *Values) *float64 { return &v.Skew }, 1, 100),
	},
	{
		Name: "no-margins", Group: "Margins",
		Help:  "set those four to 1, survive nothing, and add no partitions",
		parse: toggle(func(v *Values) *bool { return &v.NoMargins }),
	},

	{
		Name: "broker-price", Group: "Prices", Argument: "PRICE",
		Help:  "of a broker for a month",
		parse: number(func(v *Values) *float64 { return &v.BrokerPrice }, 0, 1e9),
	},
	{
		Name: "disk-price", Group: "Prices", Argument: "PRICE",
		Help:  "of a GB for a month",
		parse: number(func(v *Values) *float64 { return &v.DiskPrice }, 0, 1e6),
	},
	{
		Name: "cross-zone-price", Group: "Prices", Argument: "PRICE", Default: "0.02",
		Help:  "of a GB that crosses zones; a machine type has its provider's, or none",
		parse: number(func(v *Values) *float64 { return &v.CrossZonePrice }, 0, 1e6),
	},
	{
		Name: "tiered-price", Group: "Prices", Argument: "PRICE",
		Help:  "of a GB in tiered storage for a month",
		parse: number(func(v *Values) *float64 { return &v.TieredPrice }, 0, 1e6),
	},
}
