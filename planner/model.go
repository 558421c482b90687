package planner

import (
	"cmp"
	"math"
	"sort"

	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
)

const (
	mbpsPerCore       = 20   // Google's figure for its managed Kafka; the weakest constant here
	readsPerWrite     = 4    // a byte out costs a quarter of the CPU of a byte in
	replicasPerBroker = 4000 // Amazon MSK's advice
	partitionHeadroom = 0.8
	ruleFill          = 0.7
	secondsPerMonth   = 365 * 24 * 3600 / 12
	mostBrokers       = 100_000
	epsilon           = 1e-9 // so that 15.000000000000002 is 15

	survivesNothing = planinput.SurviveNone
)

// model is the inputs, with the arithmetic on them.
type model struct {
	planinput.Values
	networkGiven, diskGiven bool
	measured                Measurement // what BrokerMBps was converted from, if anything
}

func roundUp(value float64) int { return int(math.Ceil(min(value, 1e15) * (1 - epsilon))) }

// withTarget keeps the ratio of average to target.
func (m model) withTarget(target float64) model {
	if m.Target == 0 {
		m.Target, m.Average = 1, 1
	}
	m.Target, m.Average = target, target*m.Average/m.Target
	return m
}

func (m model) wire() float64        { return m.Target / m.Compression }
func (m model) wireAverage() float64 { return m.Average / m.Compression }

// storedOnce is the bytes of one copy of what brokers keep.
func (m model) storedOnce() float64 {
	return m.wireAverage() * units.MB * cmp.Or(m.LocalRetention, m.Retention).Seconds()
}

// tiered is 1 if every byte is also read once for upload, else 0.
func (m model) tiered() float64 { return math.Min(1, float64(m.LocalRetention)) }

// readers is how often a leader sends each byte.
func (m model) readers() float64 { return float64(m.Replication-1+m.Groups) + m.tiered() }

// consumer is what one partition's consumer sustains.
func (m model) consumer() float64 {
	if m.Processing == 0 {
		return m.Consumer
	}
	return min(m.Consumer, m.RecordSize/units.MB/m.Processing.Seconds())
}

// partitionMBps is what the plan lets one partition carry.
func (m model) partitionMBps() float64 {
	if m.NoMargins {
		return min(m.Producer, m.consumer())
	}
	return partitionHeadroom * min(m.Producer, m.consumer())
}

func (m model) leastPartitions() int { return max(roundUp(m.Target/m.partitionMBps()), m.Consumers) }

// zoneCrossings is how often each byte crosses zones: from its producer, to followers, and to each group.
func (m model) zoneCrossings() float64 {
	z, r := float64(m.Zones), float64(m.Replication)
	toConsumer := (z - 1) / z
	if m.FollowerFetch {
		toConsumer = max(0, 1-r/z)
	}
	return (z-1)/z + r - math.Ceil(r/z) + float64(m.Groups)*toConsumer
}

// serving is the brokers left after the failure to survive.
func (m model) serving(brokers float64) float64 {
	switch m.Survive {
	case planinput.SurviveBroker:
		return brokers - 1
	case planinput.SurviveZone:
		return brokers - brokers/float64(m.Zones)
	default:
		return brokers
	}
}

// dataShare is the busiest broker's share of the data, ρ. A failure moves leaders, not replicas, so it stays.
func (m model) dataShare(brokers float64) float64 {
	return min(1, m.Skew*float64(m.Replication)/brokers)
}

// leaderShare is the busiest broker's share of the leaders, λ.
func (m model) leaderShare(serving float64) float64 { return min(1, m.Skew/serving) }

type resource struct {
	name      Resource
	unit      string
	capacity  float64
	allowed   float64 // normally
	inFailure bool    // it is checked again in failure
	use       func(dataShare, leaderShare float64) float64
}

func (m model) resources() (all []resource) {
	w, measured := m.wire(), m.BrokerMBps > 0
	flow := func(name Resource, unit string, capacity float64, use func(data, leaders float64) float64) {
		all = append(all, resource{name, unit, capacity, m.MaxUtilization, m.Survive != survivesNothing, use})
	}

	if !measured || m.networkGiven {
		flow(NetworkIn, "MB/s", m.Network, func(data, _ float64) float64 { return data * w })
		flow(NetworkOut, "MB/s", m.Network, func(_, leaders float64) float64 { return leaders * w * m.readers() })
	}

	if !measured || m.diskGiven {
		flow(DiskThroughput, "MB/s", m.DiskThroughput, func(data, leaders float64) float64 {
			return data*w + leaders*w*(float64(m.Replaying)+m.tiered())
		})
	}

	if measured {
		flow(CPU, "MB/s", m.BrokerMBps, func(_, leaders float64) float64 { return leaders * m.Target })
	} else {
		flow(CPU, "cores", m.CPUs, func(data, leaders float64) float64 {
			return (data*w + leaders*w*m.readers()/readsPerWrite) / mbpsPerCore
		})
	}

	return append(all,
		resource{Storage, "bytes", m.Disk, m.DiskFill, false, func(data, _ float64) float64 { return data * m.storedOnce() }},
		resource{Replicas, "replicas", replicasPerBroker, 1, false,
			func(data, _ float64) float64 { return data * float64(m.leastPartitions()) }})
}

// strain is a resource's use over what is allowed, in the worse of its two checks. Up to 1 fits.
func (m model) strain(r resource, brokers int) float64 {
	n := float64(brokers)
	strain := r.use(m.dataShare(n), m.leaderShare(n)) / (r.allowed * r.capacity)
	if !r.inFailure {
		return strain
	}
	if m.serving(n) < 1 {
		return math.Inf(1)
	}
	return max(strain, m.strainInFailure(r, n, m.leaderShare(m.serving(n))))
}

func (m model) strainInFailure(r resource, brokers, leaderShare float64) float64 {
	return r.use(m.dataShare(brokers), leaderShare) / (m.FailureUtilization * r.capacity)
}

// least returns the fewest brokers on which a resource fits, or more than mostBrokers.
func (m model) least(r resource) int {
	return 1 + sort.Search(mostBrokers, func(i int) bool { return m.strain(r, i+1) <= 1+epsilon })
}

// size returns the brokers needed, and what decides that.
func (m model) size() (brokers int, binding Resource) {
	brokers, binding = m.Replication, ReplicationFactor
	for _, r := range m.resources() {
		if least := m.least(r); least > brokers {
			brokers, binding = least, r.name
		}
	}
	return (brokers + m.Zones - 1) / m.Zones * m.Zones, binding
}

// tightest returns the resource that a growing load exhausts first on so many brokers, and the target at which it does.
func (m model) tightest(brokers int) (name Resource, target float64) {
	target = math.Inf(1)
	for _, r := range m.resources() {
		most := m.Target / m.strain(r, brokers)
		if r.name == Replicas { // Partitions are whole, so they are not in proportion to the target.
			partitions := math.Floor(r.capacity / m.dataShare(float64(brokers)) * (1 + epsilon/2))
			most = partitions * m.partitionMBps()
			if partitions < float64(m.Consumers) {
				most = 0
			}
		}
		if most < target*(1-epsilon) {
			name, target = r.name, most
		}
	}
	return name, target
}

func (m model) most(brokers int) float64 {
	_, target := m.tightest(brokers)
	return target
}

// partitions returns a count whose whole leaders still spread well enough after a failure, and whether one was found.
func (m model) partitions(brokers int) (count int, spreads bool) {
	if m.NoMargins {
		return max(m.leastPartitions(), brokers), true
	}

	n, resources := float64(brokers), m.resources()
	for count = (m.leastPartitions() + brokers - 1) / brokers * brokers; ; count += brokers {
		spreads = true
		for _, r := range resources {
			if r.inFailure {
				leaderShare := math.Ceil(float64(count)/m.serving(n)-epsilon) / float64(count)
				spreads = spreads && m.strainInFailure(r, n, leaderShare) <= 1+epsilon
			}
		}
		if spreads || count >= 10*brokers {
			return count, spreads
		}
	}
}
