// Package inspect reads the state of a running cluster. It changes nothing, and joins no group.
package inspect

import (
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/warning"
)

// Result is a cluster at one moment.
type Result struct {
	Kind    string    `json:"kind"` // "inspect"
	Version int       `json:"version"`
	Command string    `json:"command,omitempty"`
	Time    time.Time `json:"time"`
	Seconds float64   `json:"seconds"` // over which the rates were taken
	provenance.Provenance

	ClusterID  string   `json:"cluster_id"`
	Controller int32    `json:"controller"`
	Brokers    []Broker `json:"brokers"`
	Topics     []Topic  `json:"topics"`
	Groups     []Group  `json:"groups"`
	LeaderSkew float64  `json:"leader_skew"` // the busiest broker over the mean
	DataSkew   float64  `json:"data_skew,omitempty"`

	Notes    []string          `json:"notes"`           // what could not be read, or was assumed
	Lacks    []Evidence        `json:"lacks,omitempty"` // the same, for programs
	Warnings []warning.Warning `json:"warnings"`

	Interrupted bool `json:"interrupted,omitempty"`
}

// Evidence is a kind of fact that an inspection may lack, wholly or in part.
type Evidence string

// These are the kinds of evidence.
const (
	OfController Evidence = "controller"
	OfOffsets    Evidence = "offsets"
	OfSizes      Evidence = "sizes"
	OfTiming     Evidence = "timing" // when a slow broker took its readings
	OfConfigs    Evidence = "configs"
	OfGroups     Evidence = "groups"
	OfRecords    Evidence = "records"
)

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
	Config        *Config     `json:"config,omitempty"` // nil if it could not be read
	Sample        *Sample     `json:"sample,omitempty"`
	// Oldest is a sample from the start of a compacted topic, where the cleaner has been.
	Oldest *Sample `json:"oldest,omitempty"`
}

// Config is what decides how much a topic keeps, beside its retention.
type Config struct {
	Compacts       bool    `json:"compacts"`
	Deletes        bool    `json:"deletes"`
	RetentionBytes int64   `json:"retention_bytes,omitempty"` // of a partition; 0 for no limit
	SegmentBytes   int64   `json:"segment_bytes,omitempty"`
	DirtyRatio     float64 `json:"dirty_ratio,omitempty"`
	MinInSync      int     `json:"min_in_sync,omitempty"`

	Tiered              bool  `json:"tiered,omitempty"`
	LocalRetentionMs    int64 `json:"local_retention_ms,omitempty"`    // 0 if it has none of its own
	LocalRetentionBytes int64 `json:"local_retention_bytes,omitempty"` // likewise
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
	// Written is the offsets that it gained in the window. Transaction markers take offsets too.
	Written int64 `json:"written,omitempty"`
}

// Sample is what a topic's recent batches look like.
type Sample struct {
	Records          int64   `json:"records"`
	RecordBytes      float64 `json:"record_bytes"` // mean key and value
	BatchRecords     float64 `json:"batch_records"`
	CompressionRatio float64 `json:"compression_ratio"`
	Batches          []Batch `json:"batches"` // the last of each partition sampled

	HeaderBytes float64      `json:"header_bytes"` // mean, without the header by which kperf checks a run
	StoredBytes float64      `json:"stored_bytes"` // of a record, with its share of batches' headers and of markers
	Codec       client.Codec `json:"codec"`        // of the most bytes
	Producers   int          `json:"producers"`    // that have an id, so idempotent ones
	// MarkerShare is the part of the offsets that end a transaction and hold no record.
	MarkerShare float64 `json:"marker_share"`
	Keys        *Keys   `json:"keys,omitempty"` // nil if most records have none

	storedBytesIn map[int32]float64 // StoredBytes of each partition that was sampled
}

// Keys counts the keys of a sample. It holds none of them.
type Keys struct {
	Seen     int64 `json:"seen"`     // distinct ones
	Repeated int64 `json:"repeated"` // those of them seen more than once
	// Estimate adds those that the sample missed. It means little if none was repeated.
	Estimate     float64 `json:"estimate"`
	HottestShare float64 `json:"hottest_share"` // of the topic's records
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
	// Reading is how many consumers are reading each topic now. It is 1 for a group that commits and has no members.
	Reading map[string]int `json:"reading,omitempty"`
}
