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
	p.BrokersNeeded, p.Binding = m.size()
	if p.BrokersNeeded > mostBrokers {
		return nil, problem.New("--target-mbps", "%s would need over %s brokers; check the units of the inputs", p.Binding,
			units.Whole(mostBrokers))
	}

	p.Brokers = m.Brokers
	if p.Brokers == 0 {
		p.Brokers = p.BrokersNeeded
	}

	p.Fits = p.Brokers >= p.BrokersNeeded
	p.MaxMBps = m.most(p.Brokers)
	if reverse {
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
	p.ReplicasPerBroker = float64(p.Partitions) * r / n
	p.LeadersPerBroker = float64(p.Partitions) / n
	if serving := m.serving(n); m.Survive != survivesNothing && serving >= 1 {
		p.LeadersInFailure = math.Ceil(float64(p.Partitions) / serving)
	}

	p.DailyBytes = m.Average * units.MB * units.Day.Seconds()
	p.ActiveRecordsPerSec = m.DailyRecords * m.Growth / (m.ActiveHours * 3600)
	p.StoredBytes = r * m.storedOnce()
	p.RemoteBytes = m.tiered() * m.wireAverage() * units.MB * m.Retention.Seconds()
	p.NetworkInMBps = r * m.wire()
	p.NetworkOutMBps = m.wire() * m.readers()
	p.CrossZoneMBps = m.wireAverage() * m.zoneCrossings()
	p.Cores = (p.NetworkInMBps + p.NetworkOutMBps/readsPerWrite) / mbpsPerCore

	storage := m.dataShare(n) * m.storedOnce()
	written := m.dataShare(n) * m.wire() * units.MB
	p.DiskBytesPerBroker = storage / m.DiskFill
	p.MemoryBytesPerBroker = heapAndSystem + written*advisedCache
	p.LeastMemoryBytesPerBroker = heapAndSystem + written*leastCache
	if spare := m.FailureUtilization*min(m.Network, m.DiskThroughput)*units.MB - written; spare > 0 {
		p.RefillSeconds = storage / spare
	}

	cost := Cost{
		Brokers: n * m.BrokerPrice, Disk: n * p.DiskBytesPerBroker / units.GB * m.DiskPrice,
		CrossZone: p.CrossZoneMBps * units.MB / units.GB * secondsPerMonth * m.CrossZonePrice,
	}
	cost.Total = cost.Brokers + cost.Disk + cost.CrossZone
	p.MonthlyCost = cost
	p.RulesOfThumb = m.rulesOfThumb()
	p.Apply = m.topicSettings(p)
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
	// Each replica's share of the disk to buy, so that a surge deletes old records before it fills the busiest broker.
	const surgeFill = 0.9
	room := min(p.DiskBytesPerBroker*max(m.DiskFill, surgeFill), m.Disk*m.DiskFill)

	sizeCap := whole(room / (m.dataShare(float64(p.Brokers)) * float64(p.Partitions)))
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
