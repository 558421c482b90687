// Package planner turns demand, hardware and measurements into a number of brokers and their price.
// It connects to nothing.
//
// Each resource of a broker gives the least number of brokers that keeps it within its margin, normally
// and after a failure. The plan takes the largest, and shows the usual rules of thumb beside it.
// Throughput is in MB/s, where MB is 10^6 bytes.
package planner

import (
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/units"
)

// Inputs maps the names of `kperf plan`'s flags to text that those flags accept, as in "retention": "7d".
type Inputs map[string]string

// Origins maps the names of inputs to where each was written, such as "shop.yaml:12", for errors to name.
type Origins map[string]string

// Mix is workloads that share a cluster. With no workloads, its inputs describe the one load.
type Mix struct {
	Name      string
	Inputs    Inputs // of the cluster, and defaults for each workload
	Origins   Origins
	Workloads []Workload
}

// Workload is one topic's load, or that of several equal topics.
type Workload struct {
	Name    string
	Inputs  Inputs
	Origins Origins // with the key "name" for the workload as a whole
}

// New plans a cluster for one load. Its error names each input that is wrong, as a flag.
func New(inputs Inputs, measured Measurement) (*Plan, error) {
	return NewMix(Mix{Inputs: inputs}, measured)
}

// NewMix plans one cluster for all workloads. Its error names each input that is wrong, by its origin or else as a flag.
func NewMix(mix Mix, measured Measurement) (*Plan, error) {
	q, err := readQuestion(mix, measured)
	if err != nil {
		return nil, err
	}

	choice, err := q.chooseMachine()
	if err != nil {
		return nil, err
	}

	m := choice.model
	if q.reversed() {
		// The partitions are those for about the load that fits, and the load is then what fits with those partitions.
		m = m.scaled(m.mostScale(m.Brokers)).settled()
		m = m.scaled(m.mostScale(m.Brokers))
		if m.target() == 0 {
			return nil, q.shared.problem("brokers", "%s cannot carry any load with these inputs", units.Plural(m.Brokers, "broker"))
		}
	}

	p := &Plan{Kind: "plan", Version: 1, Name: mix.Name, Options: choice.options, Unfit: choice.unfit}
	p.Provenance = provenance.Here()
	p.BrokersNeeded, p.Binding = m.size()
	if p.BrokersNeeded > mostBrokers {
		return nil, q.tooLarge(p.Binding)
	}

	p.Brokers = m.brokersFor(p.BrokersNeeded)
	p.Fits = m.whyUnfit(p.BrokersNeeded, p.Binding) == ""
	if q.reversed() {
		p.Binding = m.tightest(p.Brokers)
	}

	m.describe(p)
	q.listInputs(m, p)
	p.Runway = m.runway(p.Brokers)
	p.Sensitivity = m.sensitivity(p, q.reversed())
	p.Warnings = append(append([]Warning{}, measured.Warnings...), q.warnings(m, p, choice.demoted)...)
	p.Formulas = m.explain(p)
	p.Curve = m.curve()
	return p, nil
}

func (q *question) tooLarge(binding Resource) error {
	const message = "%s would need over %s brokers; check the units of the inputs"
	if len(q.workloads) > 0 {
		return problem.New(q.shared.origins["workloads"], message, binding, units.Whole(mostBrokers))
	}
	return q.shared.problem(q.shared.peakName(), message, binding, units.Whole(mostBrokers))
}

// curve plans for targets up to three times this one.
func (m *model) curve() (points []CurvePoint) {
	const steps = 60
	for step := 1; step <= steps; step++ {
		other := m.scaled(3 * float64(step) / steps).settled()
		brokers, binding := other.size()
		points = append(points, CurvePoint{other.target(), brokers, binding})
	}
	return points
}
