package trend

import (
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/provenance"
)

// NewWarning is the name of a change that is a warning which the result before did not have. Its code is the new value.
const NewWarning = "warning"

func (c *Conditions) changesSince(before *Conditions) []provenance.Difference {
	found := slices.Concat(provenance.Differences(before.Facts, c.Facts), provenance.Differences(before.Settings, c.Settings))
	for _, code := range c.Warnings {
		if !slices.Contains(before.Warnings, code) {
			found = append(found, provenance.Difference{Name: NewWarning, New: code})
		}
	}
	return found
}

// explain says what else changed where a track shifted.
func (a *analysis) explain(t *track) {
	if len(t.Findings()) == 0 {
		return
	}

	var all []Change
	for i := 1; i < len(t.results); i++ {
		then, now := a.observations[t.results[i-1]], a.observations[t.results[i]]
		differences := slices.Concat(provenance.Compare(then.Provenance, now.Provenance), t.conditions[i].changesSince(t.conditions[i-1]))
		for _, d := range differences {
			all = append(all, Change{Difference: d, Result: t.results[i]})
		}
	}
	markRoutine(all, len(t.results))

	for i := range t.Shifts {
		t.Shifts[i].pickCoinciding(all)
	}
	if t.Latest != nil {
		t.Latest.pickCoinciding(all)
	}
}

// pickCoinciding takes a routine change only from the very result of a step, since every other result has one too.
func (s *Shift) pickCoinciding(changes []Change) {
	for _, c := range changes {
		near := c.Result >= s.From && c.Result <= s.To && !c.Routine
		if near || c.Result == s.Result && s.Kind != Drift {
			s.Coinciding = append(s.Coinciding, c)
		}
	}
}

// markRoutine marks what changes in most of so many results.
func markRoutine(changes []Change, results int) {
	places := map[string]map[int]bool{}
	for _, c := range changes {
		if places[c.Name] == nil {
			places[c.Name] = map[int]bool{}
		}
		places[c.Name][c.Result] = true
	}

	for i, c := range changes {
		changes[i].Routine = c.Name != NewWarning && len(places[c.Name]) > max(1, results/2)
	}
}

// listChanges gives each fair result what changed since the one before it, in any cell.
func (a *analysis) listChanges() {
	var all, ofSettings []Change
	var before *Observation
	fair := 0

	for i := range a.observations {
		now := &a.observations[i]
		if now.Unfair != "" {
			continue
		}

		if before != nil {
			differences, settings := now.changesSince(before)
			for _, d := range differences {
				all = append(all, Change{Difference: d, Result: i})
			}
			for _, d := range settings {
				ofSettings = append(ofSettings, Change{Difference: d, Result: i})
			}
		}
		before = now
		fair++
	}

	markRoutine(all, fair)
	for _, c := range all {
		a.Results[c.Result].Changes = append(a.Results[c.Result].Changes, c)
	}
	a.noticeMixedLoads(ofSettings, fair)
}

// changesSince returns all differences from an earlier result, and again one for each setting among them.
func (o *Observation) changesSince(before *Observation) (all, settings []provenance.Difference) {
	earlier := map[string]*Conditions{}
	for _, reading := range before.Readings {
		earlier[reading.Key] = reading.Conditions
	}

	all = provenance.Compare(before.Provenance, o.Provenance)
	bySetting := map[string]provenance.Difference{}
	var compared *Conditions
	for _, reading := range o.Readings {
		then, now := earlier[reading.Key], reading.Conditions
		if then == nil || now == nil || now == compared {
			continue
		}

		compared = now
		for _, d := range now.changesSince(then) {
			if !slices.Contains(all, d) {
				all = append(all, d)
			}
			if then.Settings[d.Name] != now.Settings[d.Name] {
				bySetting[d.Name] = d
			}
		}
	}
	return all, slices.Collect(maps.Values(bySetting))
}

// noticeMixedLoads looks for a setting that keeps going back to an earlier value, as when a pattern matches the files
// of two jobs. Their difference would pass for noise, and hide any shift.
func (a *analysis) noticeMixedLoads(changes []Change, results int) {
	had := map[[2]string]bool{}
	returns := map[string]int{}
	for _, c := range changes {
		had[[2]string{c.Name, c.Old}] = true
		if had[[2]string{c.Name, c.New}] {
			returns[c.Name]++
		}
	}

	for _, name := range slices.Sorted(maps.Keys(returns)) {
		if returns[name] > max(1, results/10) {
			a.obstacle("%s goes back and forth, so the results seem to be of different loads; give each load its own trend", name)
		}
	}
}
