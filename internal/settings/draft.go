package settings

import (
	"cmp"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/expect"
)

// Draft is a workload, or what the workloads of a mix share, as the user wrote it.
type Draft struct {
	Name     string
	Mode     Mode
	Settings map[string]string
	Expect   []string
	// Origins holds the place of each setting by its name, of each expectation and fault by its text, and of the
	// draft itself under "name". What it lacks is taken to come from a flag.
	Origins map[string]string
}

// Resolve checks a workload that runs alone. It reports the mistakes of its settings and expectations together.
func (d Draft) Resolve() (*Config, error) {
	var problems problem.List
	given, expectations := d.read(&problems)

	config, err := resolveAlone(d.Mode, given, expectations)
	if len(problems) > 0 || err != nil && config == nil {
		problems.Merge("", err)
		return nil, problems
	}
	return config, err
}

func (d Draft) read(problems *problem.List) (Given, []expect.Expectation) {
	given, err := Placed(d.Settings, d.Origins)
	problems.Merge("", err)

	var expectations []expect.Expectation
	for _, text := range d.Expect {
		expectation, err := expect.Parse(text)
		problems.Merge(d.whereExpected(text), err)
		expectations = append(expectations, expectation)
	}
	return given, expectations
}

func (d Draft) where() string { return cmp.Or(d.Origins["name"], "workload "+d.Name) }

func (d Draft) whereExpected(text string) string { return cmp.Or(d.Origins[text], "--expect") }

// Answers reports whether a run of the mode has the figure that an expectation is about.
func (m Mode) Answers(e expect.Expectation) bool {
	switch {
	case e.Source == expect.Throughput, e.Source == expect.Recovery:
		return true
	case e.Source == expect.ConsumeThroughput:
		return m.Reads()
	case e.NeedsConsumers():
		return m.Reads() && m.Writes()
	}
	return m.Writes()
}
