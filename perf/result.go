package perf

import (
	"slices"
	"time"
)

// Result is one run. Parts that do not apply are nil or empty. MB is 10^6 bytes throughout.
type Result struct {
	Kind    string    `json:"kind"` // "run"
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Mode    Mode      `json:"mode"`
	Started time.Time `json:"started"` // of the measurement
	Command string    `json:"command,omitempty"`
	Provenance

	Settings Settings `json:"settings"` // every effective value, and no secret
	Cluster  Cluster  `json:"cluster"`
	Topics   []string `json:"topics,omitempty"`

	Produce   *Produce        `json:"produce,omitempty"`
	Consume   *Consume        `json:"consume,omitempty"`
	EndToEnd  *EndToEnd       `json:"end_to_end,omitempty"`
	Rebalance []RebalanceStep `json:"rebalance,omitempty"`
	Generator Generator       `json:"generator"`
	Series    []Point         `json:"series,omitempty"`
	Workers   *Workers        `json:"workers,omitempty"`

	Brokers       []BrokerLoad    `json:"brokers,omitempty"`
	Replication   *Replication    `json:"replication,omitempty"`
	BrokerMetrics []BrokerMetrics `json:"broker_metrics,omitempty"` // one for each endpoint of --broker-metrics

	Events      []Event      `json:"events,omitempty"`
	Disruptions []Disruption `json:"disruptions,omitempty"`

	Verdict      Verdict       `json:"verdict,omitzero"`
	Expectations []Expectation `json:"expectations,omitempty"`
	Warnings     []Warning     `json:"warnings"`
	Interrupted  bool          `json:"interrupted,omitempty"`
	// Failure says why the run's figures cannot be relied on: records failed, were lost or were not all read.
	Failure string `json:"failure,omitempty"`
}

// ResultKind returns "run".
func (*Result) ResultKind() string { return "run" }

// Flow returns the run's headline figures: the producers' if it has any, else the consumers'. It may be empty.
func (r *Result) Flow() Flow {
	switch {
	case r.Produce != nil:
		return r.Produce.Flow
	case r.Consume != nil:
		return r.Consume.Flow
	}
	return Flow{}
}

// ProduceLatency returns the producers' latency from schedule, or nil.
func (r *Result) ProduceLatency() *Latency {
	if r.Produce == nil {
		return nil
	}
	return r.Produce.Latency
}

// EndToEndLatency returns the latency until records were read, or nil.
func (r *Result) EndToEndLatency() *Latency {
	if r.EndToEnd == nil {
		return nil
	}
	return r.EndToEnd.Latency
}

// Met reports whether the run met all its expectations.
func (r *Result) Met() bool {
	for _, e := range r.Expectations {
		if !e.Met {
			return false
		}
	}
	return true
}

// Warned reports whether the run has a warning with the given code.
func (r *Result) Warned(code WarningCode) bool {
	return slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Code == code })
}

// ClusterKind is whose cluster a run used.
type ClusterKind string

// The kinds of cluster. One that kperf started keeps its kind when it is reached by address.
const (
	Embedded ClusterKind = "embedded"
	Kafka    ClusterKind = "kafka"
	Remote   ClusterKind = "remote"
)

// Cluster is what a run measured.
type Cluster struct {
	Kind    ClusterKind `json:"kind"`
	ID      string      `json:"id"`
	Brokers int         `json:"brokers"`
}

// Engine is what sent or read the records. A merge of runs that used both joins the names with "+".
type Engine string

// The engines.
const (
	ClientEngine Engine = "client" // what an application sees
	BatchEngine  Engine = "batch"  // what the cluster takes
)

// Flow is the records that went one way during the measurement.
type Flow struct {
	Engine        Engine  `json:"engine"`
	Records       int64   `json:"records"`    // acknowledged, or read by all groups
	Bytes         int64   `json:"bytes"`      // keys and values, uncompressed
	WireBytes     int64   `json:"wire_bytes"` // record batches, without retries
	Seconds       float64 `json:"seconds"`
	RecordsPerSec float64 `json:"records_per_sec"`
	BytesPerSec   float64 `json:"bytes_per_sec"`

	BatchRecords     float64 `json:"batch_records"`            // mean achieved
	BatchBytes       float64 `json:"batch_bytes"`              // mean achieved, on the wire
	CompressionRatio float64 `json:"compression_ratio"`        // of batches: uncompressed over compressed
	ThrottleSeconds  float64 `json:"throttle_seconds"`         // the longest that one broker's quota held clients back
	TargetPerSec     float64 `json:"target_per_sec,omitempty"` // records; 0 if unthrottled, the mean of a ramp

	Brokers    []BrokerShare    `json:"brokers,omitempty"`
	Partitions []PartitionShare `json:"partitions,omitempty"`
}

// BrokerShare is one broker's part of a flow.
type BrokerShare struct {
	ID            int32   `json:"id"`
	Records       int64   `json:"records"`
	WireBytes     int64   `json:"wire_bytes"`
	Requests      int64   `json:"requests"`
	MeanRequestMs float64 `json:"mean_request_ms"`
	MaxRequestMs  float64 `json:"max_request_ms"`
	Busy          float64 `json:"busy"` // the share of the run, 0 to 1, in which it had a request to answer
}

// PartitionShare is one partition's part of a flow.
type PartitionShare struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Records   int64  `json:"records"`
}

// Produce is what the producers did. Records, Failed, Unconfirmed and Unsent add up to the records that were due.
type Produce struct {
	Flow
	KeyBytes    int64 `json:"key_bytes,omitempty"` // the part of Bytes
	Failed      int64 `json:"failed"`              // certainly not stored
	Unconfirmed int64 `json:"unconfirmed"`         // sent, and perhaps stored
	Unsent      int64 `json:"unsent"`

	Latency     *Latency     `json:"latency_ms,omitempty"`      // from when each record was due
	SendLatency *Latency     `json:"send_latency_ms,omitempty"` // from when it was sent
	Errors      []ErrorCount `json:"errors,omitempty"`
	Warmup      *Warmup      `json:"warmup,omitempty"`

	// CommitLatency has a sample for each transaction that committed: the wait for its last records and for the coordinator.
	CommitLatency *Latency `json:"commit_latency_ms,omitempty"`
}

// Warmup is what was acknowledged before the measurement.
type Warmup struct {
	Records     int64    `json:"records"`
	Bytes       int64    `json:"bytes"`
	KeyBytes    int64    `json:"key_bytes,omitempty"`
	Seconds     float64  `json:"seconds"`
	SendLatency *Latency `json:"send_latency_ms,omitempty"`
}

// ErrorCount is one kind of error and the records that it ended.
type ErrorCount struct {
	Kind    string `json:"kind"` // Kafka's name for it, NO_ANSWER, NOT_STORED or CLIENT_ERROR
	Message string `json:"message"`
	Records int64  `json:"records"`
}

// Consume is what the consumers did.
type Consume struct {
	Flow
	JoinSeconds     float64  `json:"join_seconds"`      // not part of Seconds
	MaxPartitionLag int64    `json:"max_partition_lag"` // the most records that one partition was behind; 0 for a share group
	Members         []Member `json:"members"`
	Expired         int64    `json:"expired,omitempty"` // offsets that retention deleted before some group had read them

	Commits       int64  `json:"commits,omitempty"` // offset commits, with those that failed
	FailedCommits int64  `json:"failed_commits,omitempty"`
	CommitError   string `json:"commit_error,omitempty"` // why the last of those failed

	// Following is set where records arrived during the run, or another workload of the mix writes to the topics.
	Following *Following `json:"following,omitempty"`
}

// Following is the consumer lag of all groups together, in records, at both ends of the measurement.
type Following struct {
	StartLag int64 `json:"start_lag"`
	FinalLag int64 `json:"final_lag"`
}

// Member is one consumer. An idle one has no partitions.
type Member struct {
	Group      string   `json:"group"`
	Number     int      `json:"number"` // from 1, in order of joining
	Partitions []int32  `json:"partitions"`
	Topics     []string `json:"topics,omitempty"` // of each partition, if the run has several
	Records    int64    `json:"records"`
	Bytes      int64    `json:"bytes,omitempty"` // keys and values, uncompressed
}

// EndToEnd is the check of every record. A record counts once, however many groups missed it or found fault with it.
type EndToEnd struct {
	Latency    *Latency `json:"latency_ms,omitempty"` // from when a record was due until it was read
	Lost       int64    `json:"lost"`                 // acknowledged, and not in the log
	Duplicated int64    `json:"duplicated"`
	Reordered  int64    `json:"reordered"`
	Unread     int64    `json:"unread"`   // acknowledged, in a partition that was not read to its end
	Negative   int64    `json:"negative"` // read before they were due, and left out of Latency

	Superseded int64 `json:"superseded,omitempty"` // acknowledged, and removed by compaction before it was read
	Expired    int64 `json:"expired,omitempty"`    // acknowledged, and deleted by retention before it was read

	// Redelivered is how often, in all the groups, a record was handed out again at the same offset.
	Redelivered int64 `json:"redelivered"`
	// Unacknowledged is how many records a share group got, and no broker took its acknowledgement for.
	Unacknowledged int64 `json:"unacknowledged,omitempty"`
	// Unordered means that order was not checked, because a share group has none.
	Unordered bool `json:"unordered,omitempty"`

	MaxLag   int64    `json:"max_lag"`   // records acknowledged and not yet read by the slowest group
	FinalLag int64    `json:"final_lag"` // the same, when the producers finished
	Backlog  *Backlog `json:"backlog,omitempty"`
	// Samples holds the latency of every thousandth record of a one-at-a-time run.
	Samples []float64 `json:"samples_ms,omitempty"`
}

// Backlog is how fast the consumers caught up.
type Backlog struct {
	Records      int64   `json:"records"`
	Bytes        int64   `json:"bytes"`
	DrainSeconds float64 `json:"drain_seconds"` // 0 if it was not drained
}

// RebalanceStep is a group after one member joined or left.
type RebalanceStep struct {
	Change        string   `json:"change"`
	At            float64  `json:"at_seconds"`
	SettleSeconds float64  `json:"settle_seconds"` // until every partition had its new owner
	PauseSeconds  float64  `json:"pause_seconds"`  // the longest that any record waited to be read
	Moved         int      `json:"moved"`          // partitions that changed owner
	Members       []Member `json:"members"`

	// KeptPauseSeconds is the pause of the partitions that kept their owner. It is 0 if no record of one was read.
	KeptPauseSeconds float64 `json:"kept_pause_seconds,omitempty"`
}

// Point is one second of a run, or several on a long run. Its latencies and lag are then those of the worst second.
type Point struct {
	At            float64 `json:"at_seconds"` // from the start of the measurement; negative in the warm-up
	Seconds       float64 `json:"seconds"`
	Produced      int64   `json:"produced,omitempty"`
	ProducedBytes int64   `json:"produced_bytes,omitempty"`
	Consumed      int64   `json:"consumed,omitempty"`
	ConsumedBytes int64   `json:"consumed_bytes,omitempty"`
	P99           float64 `json:"p99_ms,omitempty"` // from schedule
	Max           float64 `json:"max_ms,omitempty"`
	EndToEndP99   float64 `json:"e2e_p99_ms,omitempty"`
	Lag           int64   `json:"lag,omitempty"`
}

// Workers describes a merged result.
type Workers struct {
	Merged  int   `json:"merged"`
	Missing []int `json:"missing,omitempty"` // indexes of those that never came, or died
}

// Expectation is a condition, and what the run showed.
type Expectation struct {
	Expression string `json:"expression"`
	Met        bool   `json:"met"`
	Observed   string `json:"observed"`
}

// WarningCode is the kind of a warning, such as "generator-bound". docs/results.md lists them.
type WarningCode string

// Warning is an observation, a likely cause and a remedy. Its code is stable; its message is not.
type Warning struct {
	Code    WarningCode `json:"code"`
	Message string      `json:"message"`
}
