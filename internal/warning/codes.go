package warning

// Scripts match on these codes, so none may change. They are untyped, to serve as each result's own type of code.

// Codes about the cluster.
const (
	EmbeddedCluster  = "embedded-cluster"
	LocalCluster     = "local-cluster"
	InProcessCluster = "in-process-cluster"
	ClusterCold      = "cluster-cold"
	ClusterChanged   = "cluster-changed"
	FaultUnseen      = "fault-unseen"
	FaultSkipped     = "fault-skipped"
	EmbeddedBrokers  = "embedded-brokers"
	BrokerMetrics    = "broker-metrics"
	CleanupFailed    = "cleanup-failed"
)

// Codes about what limited a run.
const (
	GeneratorBound  = "generator-bound"
	RateMissed      = "rate-missed"
	QuotaThrottled  = "quota-throttled"
	SlowBroker      = "slow-broker"
	ConsumersBehind = "consumers-behind"
	FollowersBehind = "followers-behind"
	LatencyGrowing  = "latency-growing"
	Outage          = "outage"
	OpenTransaction = "open-transaction"
	IdleConsumers   = "idle-consumers"
)

// Codes about how far to trust it.
const (
	ShortRun             = "short-run"
	Drifting             = "drifting"
	PayloadRepeats       = "payload-repeats"
	PayloadShape         = "payload-shape"
	KeysRepeat           = "keys-repeat"
	Precompressed        = "precompressed"
	Unacknowledged       = "unacknowledged"
	TopicReread          = "topic-reread"
	TopicExhausted       = "topic-exhausted"
	Stalled              = "stalled"
	BacklogCached        = "backlog-cached"
	BacklogOutlasted     = "backlog-outlasted"
	QueueDropped         = "queue-dropped"
	DrainHurried         = "drain-hurried"
	ReplicationUnchecked = "replication-unchecked"
	WindowsDiffer        = "windows-differ"
)

// Codes about records.
const (
	DuplicatedOrReordered = "duplicated-or-reordered"
	NegativeLatency       = "negative-latency"
	Compacted             = "compacted"
	BatchesRewritten      = "batches-rewritten"
	BatchesSummarized     = "batches-summarized"
	CommitsFailed         = "commits-failed"
	RetentionOvertook     = "retention-overtook"
	OffsetReset           = "offset-reset"
	SharedGroup           = "shared-group"
	RecordsReleased       = "records-released"
)

// Codes about settings.
const (
	PropertyUnknown  = "property-unknown"
	PropertyIgnored  = "property-ignored"
	SettingIgnored   = "setting-ignored"
	SettingAdjusted  = "setting-adjusted"
	ThroughputCapped = "throughput-capped"
	LingerIgnored    = "linger-ignored"
)

// Codes about a search.
const (
	LimitUnconfirmed = "limit-unconfirmed"
	CoarseLimit      = "coarse-limit"
)

// Codes about a plan.
const (
	MinInSyncReplicas  = "min-insync-replicas"
	SlowRefill         = "slow-refill"
	OpenSegments       = "open-segments"
	ManyPartitions     = "many-partitions"
	UnevenLeaders      = "uneven-leaders"
	StorageDecides     = "storage-decides"
	PeakAllDay         = "peak-all-day"
	UnknownCompression = "unknown-compression"
	UnlimitedRetention = "unlimited-retention"
	PartitionsAdded    = "partitions-added"
	NotTiered          = "not-tiered"
	RetentionCapped    = "retention-capped"
	PartialCost        = "partial-cost"
	ProviderRule       = "provider-rule"
	TooManyBrokers     = "too-many-brokers"
	SmallPageCache     = "small-page-cache"
)

// Codes about the file that a plan was made from.
const (
	SharedTopic    = "shared-topic"
	UnwrittenTopic = "unwritten-topic"
	RateOfEach     = "rate-of-each"
)

// Codes about a plan's measurements.
const (
	LowerBound        = "lower-bound"
	UpperBound        = "upper-bound"
	BurstCredits      = "burst-credits"
	BestCell          = "best-cell"
	WeakAcks          = "weak-acks"
	LessReplication   = "less-replication"
	SmallerRecords    = "smaller-records"
	MadeUpPayload     = "made-up-payload"
	Snapshot          = "snapshot"
	UnknownRetention  = "unknown-retention"
	UntestedResource  = "untested-resource"
	MeasurementUnused = "measurement-unused"
)

// Codes about an inspection.
const (
	ManyTopics   = "many-topics"
	ManyReplicas = "many-replicas"
	OutOfSync    = "out-of-sync"
)

// Codes about a probe.
const (
	ProbeIncomplete = "probe-incomplete"
)

// Codes about a comparison.
const (
	NotComparable = "not-comparable"
)
