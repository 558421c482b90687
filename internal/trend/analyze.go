package trend

import (
	"math"
	"slices"

	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/units"
)

// track is a series under analysis. Its positions count only the results that gave it a value.
type track struct {
	Series
	key        string
	results    []int // the index of the result at each position
	conditions []*Conditions
	logs       []float64 // of the values, because a figure's noise and shifts are shares of it
	cuts       []int     // the position at which each stretch but the first begins, in order
}

type analysis struct {
	*Result
	observations []Observation
	tracks       []*track
	latest       int // the index of the latest fair result, or -1
}

// Analyze finds the trend in at least one observation. Tolerance is a share such as 0.05, or nil for no gate.
// It returns an error of bad input if a result is there twice, or the results are not of one load.
func Analyze(observations []Observation, tolerance *float64) (*Result, error) {
	sorted, err := inOrder(observations)
	if err != nil {
		return nil, err
	}

	a := &analysis{observations: sorted, latest: -1, Result: &Result{
		Kind: "trend", Version: 1, Provenance: provenance.Here(), Tolerance: tolerance, Series: []Series{}, Obstacles: []string{},
	}}
	a.gather()

	tested := slices.DeleteFunc(slices.Clone(a.tracks), func(t *track) bool { return !t.Tested })
	findCuts(tested)
	for _, t := range tested {
		t.fit()
	}
	judgeLatest(tested, a.latest)

	for _, t := range a.tracks {
		a.markRegressions(t)
		a.explain(t)
		a.Series = append(a.Series, t.Series)
	}
	a.listChanges()
	a.findObstacles()
	return a.Result, nil
}

// gather makes the entries and the tracks.
func (a *analysis) gather() {
	byKey := map[string]*track{}
	for i, o := range a.observations {
		a.Results = append(a.Results, Entry{File: o.File, Started: o.Started, Unfair: o.Unfair, Provenance: o.Provenance})
		if o.Unfair != "" {
			continue
		}

		a.latest = i
		for _, reading := range o.Readings {
			if reading.Lacking != "" || reading.Value <= 0 {
				continue
			}

			if byKey[reading.Key] == nil {
				series := Series{Subject: reading.Subject, Values: make([]*float64, len(a.observations)), Shifts: []Shift{}}
				byKey[reading.Key] = &track{Series: series, key: reading.Key}
				a.tracks = append(a.tracks, byKey[reading.Key])
			}
			byKey[reading.Key].add(i, reading)
		}
	}

	for _, t := range a.tracks {
		t.Tested = len(t.logs) >= LeastResults
		t.Level = math.Exp(units.Median(t.logs))
	}
}

func (t *track) add(result int, reading Reading) {
	t.Values[result] = &reading.Value
	t.results = append(t.results, result)
	t.conditions = append(t.conditions, reading.Conditions)
	t.logs = append(t.logs, math.Log(reading.Value))
}

// stretch is the positions from one up to, and without, another.
type stretch struct{ from, to int }

func (s stretch) length() int { return s.to - s.from }

func (t *track) stretches() (all []stretch) {
	from := 0
	for _, cut := range t.cuts {
		all = append(all, stretch{from, cut})
		from = cut
	}
	return append(all, stretch{from, len(t.logs)})
}

func (t *track) in(s stretch) []float64 { return t.logs[s.from:s.to] }

// shift describes a change between two logarithms, at a position that is known to lie between two others.
func (t *track) shift(kind ShiftKind, at, from, to int, before, after float64) Shift {
	return Shift{
		Kind:   kind,
		Result: t.results[at],
		From:   t.results[from],
		To:     t.results[to],
		Old:    math.Exp(before),
		New:    math.Exp(after),
		Change: math.Expm1(after - before),
		Worse:  (after > before) == t.LowerIsBetter,
	}
}
