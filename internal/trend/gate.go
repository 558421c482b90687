package trend

import (
	"fmt"
	"math"
	"slices"

	"github.com/kperf/kperf/internal/units"
)

// markRegressions marks each shift for the worse that the figure has not come back from. A cell that the latest result
// no longer has cannot regress.
func (a *analysis) markRegressions(t *track) {
	if t.Values[a.latest] == nil {
		return
	}

	tolerance := 0.0
	if a.Tolerance != nil {
		tolerance = *a.Tolerance
	}

	parts := t.stretches()
	now, support := t.Level, parts[len(parts)-1].length()
	var counted []*Shift
	for i := range t.Shifts {
		counted = append(counted, &t.Shifts[i])
	}
	if t.Latest != nil && t.Latest.Kind == Unconfirmed {
		counted = append(counted, t.Latest)
		now, support = t.Latest.New, 1
	}

	for i, shift := range counted {
		least := tolerance
		if slices.ContainsFunc(counted[i:], func(later *Shift) bool { return !later.Worse }) {
			// What is left of the shift after a later gain may be only the error of the two levels.
			least = max(least, leastChange, outlying*t.Noise*math.Sqrt(1/float64(support)+1.0/LeastResults))
		}

		harm := now/shift.Old - 1
		if !t.LowerIsBetter {
			harm = -harm
		}
		shift.Regression = shift.Worse && harm > least
	}
}

func (a *analysis) obstacle(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.Obstacles, text) {
		a.Obstacles = append(a.Obstacles, text)
	}
}

// findObstacles lists what keeps the latest result from being judged.
func (a *analysis) findObstacles() {
	var fair []Observation
	for _, o := range a.observations {
		if o.Started.IsZero() {
			a.obstacle("%s has no run that started, so it may be the latest result; leave it out", o.File)
		}
		if o.Unfair == "" {
			fair = append(fair, o)
		}
	}

	if last := a.observations[len(a.observations)-1]; last.Unfair != "" {
		a.obstacle("the latest result, %s, is no fair sample", last.File)
	}
	if len(fair) < LeastResults {
		a.obstacle("a trend needs %d fair results, and has %d", LeastResults, len(fair))
		return
	}

	latest, before := fair[len(fair)-1], fair[len(fair)-2]
	present := map[string]bool{}
	for _, reading := range latest.Readings {
		present[reading.Key] = true
		if reading.Lacking != "" {
			a.obstacle("in %s, %s %s", latest.File, reading.Name(), reading.Lacking)
		}
	}
	for _, reading := range before.Readings {
		if !present[reading.Key] {
			a.obstacle("%s has no %s of %s, which the result before it has", latest.File, reading.Figure, reading.Name())
		}
	}

	for _, t := range a.tracks {
		if !t.Tested && present[t.key] {
			a.obstacle("%s has %s, and a trend needs %d", t.Name(), units.Plural(len(t.logs), "fair result"), LeastResults)
		}
	}
}
