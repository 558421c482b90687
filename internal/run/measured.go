package run

import (
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/traffic"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/run/disruption"
	"github.com/kperf/kperf/internal/run/workers"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
)

// Measured is what a run saw.
type Measured struct {
	Usage       Usage
	Outcomes    []*Outcome // in the order of Spec.Workloads
	Events      []Happened
	Interrupted bool

	// Worker 0 of several gets what the others handed in, and the indexes of those that handed in nothing.
	HandedIn       []workers.Share
	MissingWorkers []int
	Lost           error // why its crew cut the run short, if it did
}

// Outcome is what one workload did. Parts that do not apply are nil.
type Outcome struct {
	Config  *settings.Config
	ID      string
	Cluster Cluster
	Layout  *topics.Layout // nil if the account may not create or see the topic
	Usage   Usage
	Series  []Point
	Watched Watched
	Scraped Scraped

	Origin      time.Time // the start of its measurement, by this machine's clock
	Events      []Happened
	Disruptions []disruption.Disruption

	Warmup, Sent *Sent
	Read         *Read
	Checked      *Checked
	Rebalance    []RebalanceStep

	Warnings []warning.Warning
	Failure  string
}

// ClusterKind is whose cluster a run used.
type ClusterKind string

// The kinds of cluster. One that kperf started keeps its kind when it is reached by address.
const (
	Embedded ClusterKind = "embedded"
	Kafka    ClusterKind = "kafka"
	Remote   ClusterKind = "remote"
)

// Cluster is what a workload connected to.
type Cluster struct {
	Kind    ClusterKind
	ID      string
	Brokers int
}

// Sent is one load that has ended.
type Sent struct {
	produce.Outcome
	FromSchedule, FromSend latency.Histogram
}

// Read is what the consumers did.
type Read struct {
	consume.Totals
	Window   time.Duration // the time that the rate is taken over
	JoinTime time.Duration
	Target   float64 // records a second; 0 if unthrottled
	Traffic  traffic.Totals
	Members  []consume.Member
	Expired  int64 // offsets that retention deleted before some group had read them
	Commits  consume.Commits
	// Following is set where records arrived while the consumers read, or another workload writes to their topics.
	Following *Following
}

// Following is the consumer lag of all groups together, at both ends of the measurement.
type Following struct{ StartLag, FinalLag int64 }

// Checked is the check of every record.
type Checked struct {
	verify.Settlement
	Latency          latency.Histogram
	MaxLag, FinalLag int64
	Redelivered      int64 // in all the groups
	StayedInLag      int64 // records that no reading takes out of the lag, such as superseded ones
	Backlog          *Backlog
	Samples          []time.Duration // of every thousandth record of a one-at-a-time run
}

// Backlog is what was written before the consumers began.
type Backlog struct {
	Records, Bytes int64
	Drain          time.Duration // 0 if it was not drained
}

// RebalanceStep is a group after one member joined or left.
type RebalanceStep struct {
	Change            string
	At, Settle, Pause time.Duration
	KeptPause         time.Duration // in the partitions that kept their owner; 0 if none of them was read
	Moved             int
	Members           []consume.Member
}
