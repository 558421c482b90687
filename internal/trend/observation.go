package trend

import (
	"cmp"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
)

// Observation is what a trend needs of one saved result.
type Observation struct {
	File    string
	Kind    string    // of the result
	ID      string    // of its first run
	Started time.Time // zero if no run started
	Unfair  string    // why the whole is no fair sample
	provenance.Provenance
	Readings []Reading
}

// Reading is one figure of one cell in one result.
type Reading struct {
	Subject
	Key     string // matches it with the readings of other results
	Value   float64
	Lacking string // why there is no value
	*Conditions
}

// Conditions are what a cell ran under. The readings of a cell share them.
type Conditions struct {
	Settings map[string]string
	Facts    map[string]string // what no setting says, such as the number of brokers
	Warnings []string          // their codes
}

// inOrder sorts observations by their own times. It refuses a result that is there twice, and those of another load.
func inOrder(observations []Observation) ([]Observation, error) {
	sorted := slices.Clone(observations)
	slices.SortStableFunc(sorted, func(a, b Observation) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) })

	var problems problem.List
	usual := mostTypical(sorted)
	for i, o := range sorted {
		switch {
		case i > 0 && o.sameAs(sorted[i-1]) && o.File == sorted[i-1].File:
			problems.Add(o.File, "is given twice")
		case i > 0 && o.sameAs(sorted[i-1]):
			problems.Add(o.File, "holds the same result as %s, which must not count twice", sorted[i-1].File)
		case o.Kind != usual.Kind:
			problems.Add(o.File, "is a %s, and %s is a %s; a trend takes results of one load", o.Kind, usual.File, usual.Kind)
		case o.fair() && !o.sharesReadingWith(usual):
			problems.Add(o.File, "is of another load than %s: %s, and not %s; a trend takes results of one load",
				usual.File, o.Readings[0].Name(), usual.Readings[0].Name())
		}
	}
	return sorted, problems.Err()
}

// mostTypical returns the latest observation of the commonest load, so that an error names the odd ones.
func mostTypical(observations []Observation) (typical Observation) {
	counts := map[[2]string]int{}
	most := 0
	for _, o := range observations {
		if !o.fair() {
			continue
		}

		load := [2]string{o.Kind, o.Readings[0].Key}
		counts[load]++
		if counts[load] >= most {
			typical, most = o, counts[load]
		}
	}

	if most == 0 {
		return observations[0]
	}
	return typical
}

func (o Observation) fair() bool { return o.Unfair == "" && len(o.Readings) > 0 }

func (o Observation) sameAs(other Observation) bool {
	return o.ID == other.ID && o.Started.Equal(other.Started) && (o.ID != "" || o.File == other.File)
}

func (o Observation) sharesReadingWith(other Observation) bool {
	return slices.ContainsFunc(o.Readings, func(a Reading) bool {
		return slices.ContainsFunc(other.Readings, func(b Reading) bool { return a.Key == b.Key })
	})
}

// Name names the cell, or its workload, without the figure.
func (s Subject) Name() string {
	name := s.Experiment
	if s.Cell != "" {
		name += " (" + s.Cell + ")"
	}
	if s.Workload != "" {
		name = s.Workload + " in " + name
	}
	return name
}
