package planner

import "github.com/kperf/kperf/internal/provenance"

// Resource is something that a broker can run out of.
type Resource string

// The resources, in the order that breaks ties, and what decides when none of them does.
const (
	NetworkIn         Resource = "network-in"
	NetworkOut        Resource = "network-out"
	DiskThroughput    Resource = "disk-throughput"
	CPU               Resource = "cpu" // with a measured broker, all that the measurement covers
	Storage           Resource = "storage"
	Replicas          Resource = "replicas"
	IngressQuota      Resource = "ingress-quota" // of a service that is sized by its quotas, on the clients' bytes
	EgressQuota       Resource = "egress-quota"
	ReplicationFactor Resource = "replication-factor"
)

// Plan is a cluster for a load.
type Plan struct {
	Kind    string `json:"kind"` // "plan"
	Version int    `json:"version"`
	Command string `json:"command,omitempty"`
	Name    string `json:"name,omitempty"` // of the mix
	provenance.Provenance

	TargetMBps      float64  `json:"target_mbps"` // with brokers alone as input, the most that they carry
	AverageMBps     float64  `json:"average_mbps"`
	Brokers         int      `json:"brokers"` // the input of that name, or else BrokersNeeded
	BrokersNeeded   int      `json:"brokers_needed"`
	Fits            bool     `json:"fits"`
	Binding         Resource `json:"binding"`
	MaxMBps         float64  `json:"max_mbps"`           // with the largest disk that a broker can have
	MaxMBpsAsPriced float64  `json:"max_mbps_as_priced"` // with the disk that the plan buys
	Limits          []Limit  `json:"limits"`

	Hardware string   `json:"hardware,omitempty"` // the machine type that the plan is for
	Machine  Machine  `json:"machine,omitzero"`
	Options  []Option `json:"options,omitempty"` // the types that fit: cheapest first, and those that lack a price last
	Unfit    []Unfit  `json:"unfit,omitempty"`

	Workloads   []WorkloadPlan `json:"workloads,omitempty"`
	Runway      []Runway       `json:"runway,omitempty"` // soonest first
	Sensitivity []Sensitivity  `json:"sensitivity,omitempty"`

	Partitions        int `json:"partitions"` // of all topics
	PartitionsMinimum int `json:"partitions_minimum"`

	DailyBytes          float64 `json:"daily_bytes"`                      // before compression and replication
	ActiveRecordsPerSec float64 `json:"active_records_per_sec,omitempty"` // from traffic: the mean of the active hours
	StoredBytes         float64 `json:"stored_bytes"`                     // on all brokers
	RemoteBytes         float64 `json:"remote_bytes,omitempty"`           // in tiered storage
	NetworkInMBps       float64 `json:"network_in_mbps"`                  // of the whole cluster, as are the next three
	NetworkOutMBps      float64 `json:"network_out_mbps"`
	CrossZoneMBps       float64 `json:"cross_zone_mbps"`
	Cores               float64 `json:"cores"`                      // estimated, when fully used
	BatchBytes          float64 `json:"batch_bytes,omitempty"`      // the mean that Cores rests on, as stored
	RequestsPerSec      float64 `json:"requests_per_sec,omitempty"` // from producers, the same

	DiskBytesPerBroker        float64 `json:"disk_bytes_per_broker"`   // to buy
	MemoryBytesPerBroker      float64 `json:"memory_bytes_per_broker"` // advised
	LeastMemoryBytesPerBroker float64 `json:"least_memory_bytes_per_broker"`
	ReplicasPerBroker         float64 `json:"replicas_per_broker"`
	LeadersPerBroker          float64 `json:"leaders_per_broker"`
	LeadersInFailure          float64 `json:"leaders_in_failure,omitempty"`
	RefillSeconds             float64 `json:"refill_seconds,omitempty"` // of an empty broker; 0 if it never catches up

	MonthlyCost  Cost         `json:"monthly_cost,omitzero"`
	RulesOfThumb RulesOfThumb `json:"rules_of_thumb"`
	Apply        []Setting    `json:"apply"` // empty for a mix, whose workloads have their own
	Inputs       []Input      `json:"inputs"`
	Formulas     []Formula    `json:"formulas,omitempty"`
	Curve        []CurvePoint `json:"curve"`
	Warnings     []Warning    `json:"warnings"`
}

// ResultKind returns "plan".
func (*Plan) ResultKind() string { return "plan" }

// Input returns the value that the plan used for an input, or "" if it had none.
func (p *Plan) Input(name string) string {
	for _, input := range p.Inputs {
		if input.Name == name {
			return input.Value
		}
	}
	return ""
}

// Limit is one resource of the busiest broker.
type Limit struct {
	Resource Resource `json:"resource"`
	Brokers  int      `json:"brokers"` // that this resource alone needs
	Unit     string   `json:"unit"`
	Capacity float64  `json:"capacity"`
	Normal   Use      `json:"normal"`
	Failure  Use      `json:"failure,omitzero"`
}

// Use is how much of a resource the plan's busiest broker uses.
type Use struct {
	Amount  float64 `json:"amount"`
	Allowed float64 `json:"allowed"` // the share of the capacity, 0 to 1
}

// Cost is a month's price.
type Cost struct {
	Brokers   float64 `json:"brokers,omitempty"`
	Disk      float64 `json:"disk,omitempty"`
	CrossZone float64 `json:"cross_zone,omitempty"`
	Tiered    float64 `json:"tiered,omitempty"`
	Writes    float64 `json:"writes,omitempty"` // a service's fee for each byte written
	Total     float64 `json:"total"`

	Currency string `json:"currency,omitempty"` // empty if it is that of the prices given
	Partial  bool   `json:"partial,omitempty"`  // The total lacks a part that has no price.
	Unpriced string `json:"unpriced,omitempty"` // those parts, in words
}

// RulesOfThumb are the figures that people quote. They do not feed the plan.
type RulesOfThumb struct {
	Partitions  int     `json:"partitions"`
	Servers     int     `json:"servers"`
	DiskBytes   float64 `json:"disk_bytes"`   // of the whole cluster
	MemoryBytes float64 `json:"memory_bytes"` // to hold the whole retention, so an upper bound
}

// Setting is something to set on the topic.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Source is where an input came from.
type Source string

// The sources of an input.
const (
	Given    Source = "given"
	Measured Source = "measured"
	Assumed  Source = "assumed"
)

// Input is a value that the plan rests on.
type Input struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source Source `json:"source"`
}

// Formula is one step of the arithmetic.
type Formula struct {
	Name    string `json:"name"`
	Formula string `json:"formula"`
	Numbers string `json:"numbers"`
}

// CurvePoint is the plan for another target, with all else the same.
type CurvePoint struct {
	TargetMBps float64  `json:"target_mbps"`
	Brokers    int      `json:"brokers"`
	Binding    Resource `json:"binding"`
}

// WarningCode is the kind of a warning, such as "storage-decides". docs/results.md lists them.
type WarningCode string

// Warning is something to know before relying on the plan. Its code is stable; its message is not.
type Warning struct {
	Code    WarningCode `json:"code"`
	Message string      `json:"message"`
}

// Machine is the hardware of one broker, as the plan buys it.
type Machine struct {
	Provider    string  `json:"provider,omitempty"`
	Region      string  `json:"region,omitempty"`
	CPUs        float64 `json:"vcpus,omitempty"`
	MemoryBytes float64 `json:"memory_bytes,omitempty"`
	Disk        string  `json:"disk"` // local, managed, attached, or a kind of volume such as gp3
	DiskMBps    float64 `json:"disk_mbps,omitempty"`
	Source      string  `json:"source,omitempty"` // of its figures
	Date        string  `json:"date,omitempty"`   // of its price
}

// Option is the plan on one machine type.
type Option struct {
	Hardware           string   `json:"hardware"`
	Brokers            int      `json:"brokers"`
	Binding            Resource `json:"binding"`
	DiskBytesPerBroker float64  `json:"disk_bytes_per_broker"`
	MonthlyCost        Cost     `json:"monthly_cost"`
	Region             string   `json:"region,omitempty"`
	Date               string   `json:"date,omitempty"` // of its price
}

// Unfit is a machine type that cannot carry the load.
type Unfit struct {
	Hardware string `json:"hardware"`
	Reason   string `json:"reason"`
}

// WorkloadPlan is one workload's part of a plan.
type WorkloadPlan struct {
	Name        string  `json:"name"`
	TargetMBps  float64 `json:"target_mbps"`
	AverageMBps float64 `json:"average_mbps"`
	Topics      int     `json:"topics"`
	Partitions  int     `json:"partitions"` // of each topic
	Replication int     `json:"replication_factor"`
	Groups      int     `json:"consumer_groups"`
	Retention   string  `json:"retention"` // a time, "unlimited" or "compacted"

	BatchBytes  float64 `json:"batch_bytes"`
	Cores       float64 `json:"cores"`
	StoredBytes float64 `json:"stored_bytes"`
	RemoteBytes float64 `json:"remote_bytes,omitempty"`

	// The brokers' price is shared out by the use of their tightest resource, and the disks' by the bytes stored.
	// With no prices, CostShare is the share of that resource.
	MonthlyCost float64 `json:"monthly_cost,omitempty"`
	CostShare   float64 `json:"cost_share"`

	Apply  []Setting `json:"apply"`
	Inputs []Input   `json:"inputs"` // those that differ from the plan's
}

// Runway is how long one resource of the cluster, as priced, lasts. A time of over 100 years is given as 1200 months.
type Runway struct {
	Resource         Resource `json:"resource"`
	Months           float64  `json:"months"` // until it passes its margin
	MonthsUntilFull  float64  `json:"months_until_full"`
	MonthsIfEnlarged float64  `json:"months_if_enlarged,omitempty"` // within its margin, on the largest disk, if that is more
}

// Sensitivity is the plan with one input changed, in every workload, on the same machine type.
type Sensitivity struct {
	Input       string  `json:"input"`
	Change      string  `json:"change"`   // the new value, or "halved", "doubled" or "one more"
	Brokers     int     `json:"brokers"`  // that are then needed
	MaxMBps     float64 `json:"max_mbps"` // on the plan's own brokers
	MonthlyCost Cost    `json:"monthly_cost,omitzero"`
}
