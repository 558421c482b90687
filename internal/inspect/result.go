// Package inspect reads the state of a running cluster. It changes nothing, and joins no group.
package inspect

import (
	"time"

	"github.com/kperf/kperf/internal/warning"
)

// Result is a cluster at one moment.
type Result struct {
	Kind    string    `json:"kind"` // "inspect"
	Version int       `json:"version"`
	Command string    `json:"command,omitempty"`
	Time    time.Time `json:"time"`
	Seconds float64   `json:"seconds"` // over which the rates were taken

	ClusterID  string   `json:"cluster_id"`
	Controller int32    `json:"controller"`
	Brokers    []Broker `json:"brokers"`
	Topics     []Topic  `json:"topics"`
	Groups     []Group  `json:"groups"`
	LeaderSkew float64  `json:"leader_skew"` // the busiest broker over the mean
	DataSkew   float64  `json:"data_skew,omitempty"`

	Notes    []string          `json:"notes"` // what could not be read
	Warnings []warning.Warning `json:"warnings"`
}

// ResultKind returns "inspect".
func (*Result) ResultKind() string { return "inspect" }

// Broker is one broker.
type Broker struct {
	ID       int32  `json:"id"`
	Address  string `json:"address"`
	Rack     string `json:"rack,omitempty"`
	Leaders  int    `json:"leaders"`
	Replicas int    `json:"replicas"`
	Bytes    *int64 `json:"bytes,omitempty"` // nil if the account may not see sizes
}

// Topic is one topic. Its bytes are those of one copy, as stored, so after compression.
type Topic struct {
	Name          string      `json:"name"`
	Internal      bool        `json:"internal,omitempty"`
	Replication   int         `json:"replication_factor"`
	OutOfSync     int         `json:"out_of_sync"` // replicas
	Bytes         *int64      `json:"bytes,omitempty"`
	RecordsPerSec float64     `json:"records_per_sec"`
	BytesPerSec   *float64    `json:"bytes_per_sec,omitempty"`
	RetentionMs   int64       `json:"retention_ms,omitempty"` // -1 for ever
	Partitions    []Partition `json:"partitions"`
	Sample        *Sample     `json:"sample,omitempty"`
}

// Partition is one partition.
type Partition struct {
	ID          int32   `json:"id"`
	Leader      int32   `json:"leader"`
	Replicas    []int32 `json:"replicas"`
	InSync      []int32 `json:"in_sync"`
	StartOffset int64   `json:"start_offset"`
	EndOffset   int64   `json:"end_offset"`
	Bytes       int64   `json:"bytes,omitempty"`
}

// Sample is what a topic's recent batches look like.
type Sample struct {
	Records          int64   `json:"records"`
	RecordBytes      float64 `json:"record_bytes"` // mean key and value
	BatchRecords     float64 `json:"batch_records"`
	CompressionRatio float64 `json:"compression_ratio"`
	Batches          []Batch `json:"batches"` // the last of each partition sampled
}

// Batch is one batch in the log.
type Batch struct {
	Partition   int32  `json:"partition"`
	FirstOffset int64  `json:"first_offset"`
	LastOffset  int64  `json:"last_offset"`
	Records     int64  `json:"records"`
	Bytes       int    `json:"bytes"`
	Codec       string `json:"codec"`
}

// Group is one consumer group.
type Group struct {
	Name        string `json:"name"`
	State       string `json:"state"`
	Members     int    `json:"members"`
	Coordinator int32  `json:"coordinator"`
	// OffsetsPartition is the partition of __consumer_offsets that holds its offsets; nil if that topic is hidden.
	OffsetsPartition *int32   `json:"offsets_partition,omitempty"`
	Topics           []string `json:"topics"`
	Lag              int64    `json:"lag"`
}
