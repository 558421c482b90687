package perf

// EventKind is what happened during a run.
type EventKind string

// The kinds of event.
const (
	EventWorkloadStart EventKind = "workload-start" // of a workload that has start-after
	EventFault         EventKind = "fault"          // kperf did something to the cluster, or undid it
	EventBrokerDown    EventKind = "broker-down"    // it stopped answering, or left the cluster
	EventBrokerUp      EventKind = "broker-up"
	EventLeadersMoved  EventKind = "leaders-moved" // away from the broker
	EventOutOfSync     EventKind = "out-of-sync"   // the broker's replicas left the ISR
	EventInSync        EventKind = "in-sync"       // all of them are back in it
)

// Event is something that happened during a run.
type Event struct {
	At       float64   `json:"at_seconds"` // negative before the measurement
	Kind     EventKind `json:"kind"`
	Workload string    `json:"workload,omitempty"`

	Broker     *int32 `json:"broker,omitempty"`
	Partitions int    `json:"partitions,omitempty"` // whose leader or ISR changed, of those that were watched
	// Text says it in words, as in "kill broker 2 for 30s" or "broker 2 is down". It is not stable.
	Text string `json:"text,omitempty"`
}

// Disruption is what one fault, or one unplanned change of the cluster, did to a workload.
type Disruption struct {
	At      float64 `json:"at_seconds"`
	Cause   string  `json:"cause"`   // the fault, or else the text of its first event
	Planned bool    `json:"planned"` // a fault of this run began it

	// RecoverySeconds is the time until latency and lag were back to normal: 0 if they never left it, and nil if the
	// run did not see them return. Unrecovered then says why.
	RecoverySeconds *float64 `json:"recovery_seconds"`
	Unrecovered     string   `json:"unrecovered,omitempty"`
	// ResyncSeconds is the time until all replicas were back in the ISR: 0 if none left it, and nil if some never returned.
	ResyncSeconds *float64 `json:"resync_seconds"`
	// WriteGapSeconds is the longest that records waited for a partition that took none. It is nil if the workload
	// writes nothing, or gets no acknowledgements.
	WriteGapSeconds *float64 `json:"write_gap_seconds,omitempty"`

	Before Phase `json:"before"`
	During Phase `json:"during"`
	After  Phase `json:"after"`
}

// Phase is a workload's figures before, during or after a disruption. One that the run had no time for lasts 0 seconds.
type Phase struct {
	At            float64 `json:"at_seconds"`
	Seconds       float64 `json:"seconds"`
	RecordsPerSec float64 `json:"records_per_sec"` // of the producers if there are any, and otherwise of the consumers
	BytesPerSec   float64 `json:"bytes_per_sec"`
	P99           float64 `json:"p99_ms,omitempty"` // from schedule
	EndToEndP99   float64 `json:"e2e_p99_ms,omitempty"`
	MaxLag        int64   `json:"max_lag,omitempty"`
	Errors        int64   `json:"errors"`             // records that failed or stayed unconfirmed
	Refusals      int64   `json:"refusals,omitempty"` // batches that a broker answered with an error, most of which are retried
}
