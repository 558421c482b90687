package probe

import (
	"time"

	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/warning"
)

// Result is what a probe measured and concluded.
type Result struct {
	Kind        string    `json:"kind"` // "probe"
	Version     int       `json:"version"`
	Command     string    `json:"command,omitempty"`
	Time        time.Time `json:"time"`
	Seconds     float64   `json:"seconds"` // from the first connection to the end of the cleanup
	Interrupted bool      `json:"interrupted,omitempty"`
	provenance.Provenance

	ClusterID    string `json:"cluster_id"`
	RecordBytes  int    `json:"record_bytes"`  // of each write
	WrittenBytes int64  `json:"written_bytes"` // of all writes, before replication
	// NoticeableMs is about how much a broker has to add to its requests to be named, given the noise. It is 0 if unknown.
	NoticeableMs float64 `json:"noticeable_ms,omitempty"`

	Brokers  []Broker          `json:"brokers"`
	Paths    []Path            `json:"paths"`
	Suspects []int32           `json:"suspects"`
	Findings []Finding         `json:"findings"` // one for each suspect
	Warnings []warning.Warning `json:"warnings"`
}

// ResultKind returns "probe".
func (*Result) ResultKind() string { return "probe" }

// Broker is one broker. Its times are medians. One is nil if it was not measured, or if most of its requests failed.
type Broker struct {
	ID      int32  `json:"id"`
	Address string `json:"address,omitempty"`
	Rack    string `json:"rack,omitempty"`

	RoundTripMs   *float64 `json:"round_trip_ms"`
	LeaderWriteMs *float64 `json:"leader_write_ms"`
	// ReplicatedWriteMs is that of the slowest path that it leads, because a producer waits for every follower.
	ReplicatedWriteMs *float64 `json:"replicated_write_ms"`
	// FollowerWriteMs is that of the quickest path that it follows, which is the most that it can be blamed for.
	FollowerWriteMs *float64 `json:"follower_write_ms"`

	Failed    int `json:"failed"`      // round trips and writes with acks=1
	OutOfSync int `json:"out_of_sync"` // its replicas of the cluster's own topics
}

// Path is the writes with acks=all to one leader with certain followers.
type Path struct {
	Leader    int32    `json:"leader"`
	Followers []int32  `json:"followers"`
	WriteMs   *float64 `json:"write_ms"`
	Writes    int      `json:"writes"`
	Failed    int      `json:"failed"`
}

// Finding says why a broker is a suspect.
type Finding struct {
	Broker  int32   `json:"broker"`
	Symptom Symptom `json:"symptom"`
	Message string  `json:"message"`
}

// Symptom is what is wrong with a broker.
type Symptom string

// The symptoms. A broker that has several gets the first.
const (
	Down          Symptom = "down"            // The cluster does not list it as live.
	NotAnswering  Symptom = "not-answering"   // The cluster lists it, but it is frozen, dead or cut off.
	SlowRoundTrip Symptom = "slow-round-trip" // Even a request that does no work is slow.
	SlowLeader    Symptom = "slow-leader"     // Writes with acks=1 are slow.
	OutOfSync     Symptom = "out-of-sync"     // It stays out of the ISR.
	SlowFollower  Symptom = "slow-follower"   // Whichever broker it follows waits for it.
	SlowSource    Symptom = "slow-source"     // Whichever broker follows it is late.
)
