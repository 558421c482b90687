// Package planner turns demand, hardware and measurements into a number of brokers. It is arithmetic only.
//
// Each resource of a broker gives the least number of brokers that keeps it within its margin, normally
// and after a failure. The plan takes the largest, and shows the usual rules of thumb beside it.
// Throughput is in MB/s, where MB is 10^6 bytes.
package planner

import (
	"math"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// Inputs maps the names of `kperf plan`'s flags to text that those flags accept, as in "retention": "7d".
type Inputs map[string]string

// Measurement holds figures from a real cluster. They replace assumptions, and Inputs replace them. Zero is not measured.
type Measurement struct {
	// BrokerMBps is a cluster's producer MB/s divided by its brokers, at the three figures after it.
	// The plan converts it to its own replication and consumer groups.
	BrokerMBps        float64
	BrokerReplication int
	BrokerGroups      int
	BrokerCompression float64

	Inputs   Inputs    // any others, such as producer-mbps
	Warnings []Warning // about these figures, passed on to the plan
}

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
	ReplicationFactor Resource = "replication-factor"
)

// Plan is a cluster for a load.
type Plan struct {
	Kind    string `json:"kind"` // "plan"
	Version int    `json:"version"`
	Command string `json:"command,omitempty"`

	TargetMBps    float64  `json:"target_mbps"` // with brokers alone as input, the most that they carry
	AverageMBps   float64  `json:"average_mbps"`
	Brokers       int      `json:"brokers"` // the input of that name, or else BrokersNeeded
	BrokersNeeded int      `json:"brokers_needed"`
	Fits          bool     `json:"fits"`
	Binding       Resource `json:"binding"`
	MaxMBps       float64  `json:"max_mbps"`
	Limits        []Limit  `json:"limits"`

	Partitions        int `json:"partitions"`
	PartitionsMinimum int `json:"partitions_minimum"`

	DailyBytes          float64 `json:"daily_bytes"`                      // before compression and replication
	ActiveRecordsPerSec float64 `json:"active_records_per_sec,omitempty"` // from traffic: the mean of the active hours
	StoredBytes         float64 `json:"stored_bytes"`                     // on all brokers
	RemoteBytes         float64 `json:"remote_bytes,omitempty"`           // in tiered storage
	NetworkInMBps       float64 `json:"network_in_mbps"`                  // of the whole cluster, as are the next three
	NetworkOutMBps      float64 `json:"network_out_mbps"`
	CrossZoneMBps       float64 `json:"cross_zone_mbps"`
	Cores               float64 `json:"cores"` // estimated, when fully used

	DiskBytesPerBroker        float64 `json:"disk_bytes_per_broker"`   // to buy
	MemoryBytesPerBroker      float64 `json:"memory_bytes_per_broker"` // advised
	LeastMemoryBytesPerBroker float64 `json:"least_memory_bytes_per_broker"`
	ReplicasPerBroker         float64 `json:"replicas_per_broker"`
	LeadersPerBroker          float64 `json:"leaders_per_broker"`
	LeadersInFailure          float64 `json:"leaders_in_failure,omitempty"`
	RefillSeconds             float64 `json:"refill_seconds,omitempty"` // of an empty broker; 0 if it never catches up

	MonthlyCost  Cost         `json:"monthly_cost,omitzero"`
	RulesOfThumb RulesOfThumb `json:"rules_of_thumb"`
	Apply        []Setting    `json:"apply"`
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

// Cost is a month's price, in the currency of the prices given.
type Cost struct {
	Brokers   float64 `json:"brokers,omitempty"`
	Disk      float64 `json:"disk,omitempty"`
	CrossZone float64 `json:"cross_zone,omitempty"`
	Total     float64 `json:"total"`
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

// Warning is something to know before relying on the plan. Its code is stable; its message is not.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// New plans a cluster. Its error names each input that is wrong, as a flag.
func New(inputs Inputs, measured Measurement) (*Plan, error) {
	m, used, err := newModel(inputs, measured)
	if err != nil {
		return nil, err
	}
	reverse := m.Target == 0
	if reverse {
		m = m.withTarget(m.withTarget(1).most(m.Brokers))
		if m.Target == 0 {
			return nil, problem.New("--brokers", "%s cannot carry any load with these inputs", units.Plural(m.Brokers, "broker"))
		}
	}
	p := &Plan{Kind: "plan", Version: 1, TargetMBps: m.Target, AverageMBps: m.Average, Inputs: used}
	if p.BrokersNeeded, p.Binding = m.size(); p.BrokersNeeded > mostBrokers {
		return nil, problem.New("--target-mbps", "%s would need over %s brokers; check the units of the inputs", p.Binding, units.Whole(mostBrokers))
	}
	if p.Brokers = m.Brokers; p.Brokers == 0 {
		p.Brokers = p.BrokersNeeded
	}
	if p.Fits, p.MaxMBps = p.Brokers >= p.BrokersNeeded, m.most(p.Brokers); reverse {
		p.Binding, _ = m.tightest(p.Brokers)
	}
	p.Warnings = append([]Warning{}, measured.Warnings...)
	m.describe(p)
	m.warn(p)
	p.Formulas, p.Curve = m.explain(p), m.curve()
	return p, nil
}

func (m model) describe(p *Plan) {
	const heapAndSystem, advisedCache, leastCache = 8 * units.GiB, 600, 30 // the caches are seconds of writes
	n, r := float64(p.Brokers), float64(m.Replication)
	for _, resource := range m.resources() {
		limit := Limit{Resource: resource.name, Brokers: m.least(resource), Unit: resource.unit, Capacity: resource.capacity}
		limit.Normal = Use{resource.use(m.dataShare(n), m.leaderShare(n)), resource.allowed}
		if serving := m.serving(n); resource.inFailure && serving >= 1 {
			limit.Failure = Use{resource.use(m.dataShare(n), m.leaderShare(serving)), m.FailureUtilization}
		}
		p.Limits = append(p.Limits, limit)
	}
	p.PartitionsMinimum = m.leastPartitions()
	p.Partitions, _ = m.partitions(p.Brokers)
	p.ReplicasPerBroker, p.LeadersPerBroker = float64(p.Partitions)*r/n, float64(p.Partitions)/n
	if serving := m.serving(n); m.Survive != survivesNothing && serving >= 1 {
		p.LeadersInFailure = math.Ceil(float64(p.Partitions) / serving)
	}

	p.DailyBytes = m.Average * units.MB * units.Day.Seconds()
	p.ActiveRecordsPerSec = m.DailyRecords * m.Growth / (m.ActiveHours * 3600)
	p.StoredBytes, p.RemoteBytes = r*m.storedOnce(), m.tiered()*m.wireAverage()*units.MB*m.Retention.Seconds()
	p.NetworkInMBps, p.NetworkOutMBps, p.CrossZoneMBps = r*m.wire(), m.wire()*m.readers(), m.wireAverage()*m.zoneCrossings()
	p.Cores = (p.NetworkInMBps + p.NetworkOutMBps/readsPerWrite) / mbpsPerCore

	storage, written := m.dataShare(n)*m.storedOnce(), m.dataShare(n)*m.wire()*units.MB
	p.DiskBytesPerBroker = storage / m.DiskFill
	p.MemoryBytesPerBroker, p.LeastMemoryBytesPerBroker = heapAndSystem+written*advisedCache, heapAndSystem+written*leastCache
	if spare := m.FailureUtilization*min(m.Network, m.DiskThroughput)*units.MB - written; spare > 0 {
		p.RefillSeconds = storage / spare
	}

	cost := Cost{
		Brokers: n * m.BrokerPrice, Disk: n * p.DiskBytesPerBroker / units.GB * m.DiskPrice,
		CrossZone: p.CrossZoneMBps * units.MB / units.GB * secondsPerMonth * m.CrossZonePrice,
	}
	cost.Total = cost.Brokers + cost.Disk + cost.CrossZone
	p.MonthlyCost, p.RulesOfThumb, p.Apply = cost, m.rulesOfThumb(), m.topicSettings(p)
}

func (m model) rulesOfThumb() RulesOfThumb {
	kept := m.Average * units.MB * m.Retention.Seconds() / ruleFill
	return RulesOfThumb{
		Partitions: roundUp(m.Target / min(m.Producer, m.consumer())), Servers: roundUp(m.ruleServers()),
		DiskBytes: kept * float64(m.Replication), MemoryBytes: kept,
	}
}

func (m model) ruleServers() float64 { return 2*(m.Target*float64(m.Replication)/100) + 1 }

func (m model) topicSettings(p *Plan) []Setting {
	whole := func(value float64) string { return units.Plain(math.Floor(value)) }
	// Each replica's share of the busiest broker's disk, so that a surge deletes old records before it fills that.
	sizeCap := whole(m.Disk * m.DiskFill / (m.dataShare(float64(p.Brokers)) * float64(p.Partitions)))
	apply := []Setting{
		{"partitions", whole(float64(p.Partitions))},
		{"replication-factor", whole(float64(m.Replication))},
		{"min.insync.replicas", whole(float64(m.MinInSync))},
		{"retention.ms", whole(units.Milliseconds(m.Retention))},
	}
	if m.LocalRetention == 0 {
		return append(apply, Setting{"retention.bytes", sizeCap})
	}
	return append(apply, Setting{"remote.storage.enable", "true"},
		Setting{"local.retention.ms", whole(units.Milliseconds(m.LocalRetention))}, Setting{"local.retention.bytes", sizeCap})
}

// curve plans for targets up to three times this one.
func (m model) curve() (points []CurvePoint) {
	const steps = 60
	for step := 1; step <= steps; step++ {
		other := m.withTarget(m.Target * 3 * float64(step) / steps)
		brokers, binding := other.size()
		points = append(points, CurvePoint{other.Target, brokers, binding})
	}
	return points
}
