package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// Comparison is how one result differs from an earlier one.
type Comparison struct {
	Kind            string `json:"kind"` // "compare"
	Version         int    `json:"version"`
	Command         string `json:"command,omitempty"`
	perf.Provenance        // of the comparison itself

	Tolerance   float64      `json:"tolerance"`       // the share by which a figure may get worse
	Gated       bool         `json:"gated,omitempty"` // --fail-on-regression was given
	Changes     []Change     `json:"changes"`
	Differences []Difference `json:"differences"`
	// Circumstances are the versions, the host and the labels that differ.
	Circumstances []Difference `json:"circumstances,omitempty"`
	// Obstacles says why a regression could go unseen: too few runs, missing cells or other engines.
	Obstacles []string `json:"obstacles"`
	// Level is the p-value below which a change is significant. It is 0 in a saved comparison whose p-values
	// were not adjusted for their number.
	Level float64 `json:"level,omitempty"`
}

// ResultKind returns "compare".
func (*Comparison) ResultKind() string { return "compare" }

// Change is one figure of one cell, on both sides.
type Change struct {
	Experiment  string  `json:"experiment"`
	Cell        string  `json:"cell"`
	Figure      string  `json:"figure"` // throughput, p99, e2e.p99 or recovery
	Unit        string  `json:"unit"`
	Old         float64 `json:"old"` // the median run
	New         float64 `json:"new"`
	OldRuns     int     `json:"old_runs"`
	NewRuns     int     `json:"new_runs"`
	Change      float64 `json:"change"`      // new over old, less 1
	P           float64 `json:"p,omitempty"` // adjusted for all the changes; 0 with too few runs
	Significant bool    `json:"significant"`
	Regression  bool    `json:"regression"`         // significantly worse, by more than the tolerance
	Workload    string  `json:"workload,omitempty"` // of a mix
}

// Difference is a setting or a circumstance that is not the same on both sides.
type Difference struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Compare matches experiments by name, cells by their values of the axes, and the workloads of a mix by name.
// Tolerance is a share, such as 0.05. Where nothing changed, under 5% of comparisons find any significant change.
func Compare(before, after *Result, tolerance float64) *Comparison {
	c := &comparer{Comparison: &Comparison{
		Kind:        "compare",
		Version:     1,
		Provenance:  provenance.Here(),
		Tolerance:   tolerance,
		Changes:     []Change{},
		Differences: []Difference{},
		Obstacles:   []string{},
		Level:       falseAlarms,
	}}

	c.Circumstances = asDifferences(provenance.Compare(before.Provenance, after.Provenance))

	olds := cellsOf(before, len(after.Experiments) == 1)
	news := cellsOf(after, len(before.Experiments) == 1)
	c.match(olds, news, c.compareCell)
	c.judge()
	return c.Comparison
}

// comparer is a comparison in the making. No change can be judged until all are known.
type comparer struct {
	*Comparison
	tests   family
	pending []pendingChange
}

type pendingChange struct {
	Change
	test  *test   // nil with too few runs
	worse float64 // the sign of a change for the worse
}

func (c *comparer) judge() {
	c.tests.adjust()

	for _, pending := range c.pending {
		change := pending.Change
		if pending.test != nil {
			change.P = pending.test.p
		}
		change.Significant = pending.test.confirms(change.Old, change.New)
		change.Regression = change.Significant && pending.worse*change.Change > c.Tolerance
		c.Changes = append(c.Changes, change)
	}
}

// Gate reports whether any figure regressed. It returns an error that matches [perf.ErrBadInput] if
// a regression could have gone unseen, because a gate that cannot fail must not pass.
func (c *Comparison) Gate() (regressed bool, err error) {
	var problems problem.List
	for _, obstacle := range c.Obstacles {
		problems.Add("--fail-on-regression", "could not fail: %s", obstacle)
	}

	regressed = slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Regression })
	return regressed, problems.Err()
}

// labelled is a cell, or one workload of a cell, with what names it and what matches it with its counterpart.
type labelled struct {
	*Cell
	experiment, label, workload, key string
}

// cellsOf ignores the name of a lone experiment if the other side has a lone one too.
func cellsOf(r *Result, otherIsLone bool) (cells []labelled) {
	for i := range r.Experiments {
		e := &r.Experiments[i]
		for j := range e.Cells {
			cell := &e.Cells[j]
			if cell.Skipped != "" {
				continue
			}

			values := map[string]string{}
			for _, axis := range e.Vary {
				values[axis.Name] = cell.Settings[axis.Name]
			}

			key := fmt.Sprint(values) // This sorts them by name.
			if !otherIsLone || len(r.Experiments) > 1 {
				key = e.Name + key
			}
			cells = append(cells, labelled{Cell: cell, experiment: e.Name, label: e.Label(cell), key: key})
		}
	}
	return cells
}

func (l labelled) workloads() (parts []labelled) {
	for _, name := range l.workloadNames() {
		parts = append(parts, labelled{Cell: l.of(name), experiment: l.experiment, label: l.label, workload: name, key: name})
	}
	return parts
}

func (c *Comparison) match(olds, news []labelled, compare func(then, now labelled)) {
	unmatched := map[string]labelled{}
	for _, now := range news {
		unmatched[now.key] = now
	}

	for _, then := range olds {
		now, ok := unmatched[then.key]
		delete(unmatched, then.key)
		if ok {
			compare(then, now)
		} else {
			c.obstacle(then, "is missing from the new result")
		}
	}

	for _, now := range news {
		if _, ok := unmatched[now.key]; ok {
			c.obstacle(now, "is missing from the old result")
		}
	}
}

func (c *Comparison) obstacle(cell labelled, format string, args ...any) {
	name := cmp.Or(cell.label, cell.experiment)
	if cell.workload != "" {
		name = cell.workload + " in " + name
	}
	c.Obstacles = append(c.Obstacles, name+" "+fmt.Sprintf(format, args...))
}

func (c *comparer) compareCell(then, now labelled) {
	olds, news := len(then.sound()), len(now.sound())
	if min(olds, news) < leastRuns {
		c.obstacle(now, "has %d and %d good runs, and significance needs %d a side%s", olds, news, leastRuns, unfairNote(then, now))
	}

	wasMix, isMix := len(then.Mixes) > 0, len(now.Mixes) > 0
	switch {
	case olds == 0 || news == 0:
	case wasMix != isMix:
		c.obstacle(now, "is a mix of workloads on one side only")
	case isMix:
		c.noteDifferences(differences(then.Mixes[0].Settings, now.Mixes[0].Settings, "group"))
		c.match(then.workloads(), now.workloads(), c.compareWorkload)
	default:
		c.noteDifferences(differences(then.sound()[0].Settings, now.sound()[0].Settings, "group"))
		c.compareRuns(then, now)
	}
}

// unfairNote accounts for the runs that are no fair sample, if there are any.
func unfairNote(then, now labelled) string {
	unfair := slices.DeleteFunc(slices.Concat(then.Runs, now.Runs), func(r *perf.Result) bool { return r.Disturbance() == "" })
	if len(unfair) == 0 {
		return ""
	}
	return fmt.Sprintf("; the cluster changed in %s (%s)", units.Plural(len(unfair), "other run"), unfair[0].Disturbance())
}

func (c *comparer) compareWorkload(then, now labelled) {
	olds, news := then.sound(), now.sound()
	if len(olds) != len(then.Runs) || len(news) != len(now.Runs) || len(olds) == 0 || len(news) == 0 {
		c.obstacle(now, "has runs in which it moved no record")
		return
	}

	for _, d := range differences(olds[0].Settings, news[0].Settings, "group") {
		if shared := slices.Contains(c.Differences, d); !shared {
			d.Name = target{now.workload, d.Name}.String()
			c.noteDifferences([]Difference{d})
		}
	}
	c.compareRuns(then, now)
}

func (c *Comparison) noteDifferences(found []Difference) {
	for _, d := range found {
		if !slices.Contains(c.Differences, d) {
			c.Differences = append(c.Differences, d)
		}
	}
}

// compareRuns takes the medians of the runs, for percentiles too: one stalled run would set a pooled p99, and hide
// a change in all the others.
func (c *comparer) compareRuns(then, now labelled) {
	olds, news := then.sound(), now.sound()
	if a, b := olds[0], news[0]; a.Mode != b.Mode || a.Flow().Engine != b.Flow().Engine {
		c.obstacle(now, "was measured in different ways: %s with the %s engine, then %s with the %s engine",
			a.Mode, a.Flow().Engine, b.Mode, b.Flow().Engine)
	}

	if slices.ContainsFunc(slices.Concat(olds, news), hurried) {
		c.obstacle(now, neverCaughtUp)
	}

	// The runs that recovered would show only the better part of their side.
	stuckThen, stuckNow := countUnrecovered(olds), countUnrecovered(news)
	stuck := stuckThen+stuckNow > 0
	if stuck {
		c.obstacle(now, "did not recover in %d old and %d new runs, so its recovery cannot be compared", stuckThen, stuckNow)
	}

	for _, f := range comparedFigures {
		a, b := f.figure.of(olds), f.figure.of(news)
		if len(a) == 0 || len(b) == 0 || stuck && f.name == recoveryFigure {
			continue
		}

		change := Change{Experiment: now.experiment, Cell: now.label, Workload: now.workload, Figure: f.name, Unit: f.unit}
		change.Old, change.New = spreadOf(a).Median/f.scale, spreadOf(b).Median/f.scale
		change.OldRuns, change.NewRuns = len(a), len(b)
		change.Change = units.Ratio(max(change.New, f.least)-max(change.Old, f.least), max(change.Old, f.least))

		c.pending = append(c.pending, pendingChange{change, c.tests.add(atLeast(f.least, a), atLeast(f.least, b)), f.worse})
	}
}

func atLeast(least float64, values []float64) (raised []float64) {
	for _, value := range values {
		raised = append(raised, max(least, value))
	}
	return raised
}

const endToEndFigure, recoveryFigure = "e2e.p99", "recovery"

const neverCaughtUp = "has a run whose consumers never caught up, so its end-to-end latency is too low"

type comparedFigure struct {
	name, unit string
	figure     figure
	scale      float64
	worse      float64 // the sign of a change for the worse
	least      float64 // what a lower value counts as, because no change is a share of 0
}

// comparedFigures begins with the throughput, which every run has.
var comparedFigures = []comparedFigure{
	{"throughput", "MB/s", bytesPerSec, units.MB, -1, 0},
	{"p99", "ms", produceLatency.p99, 1, +1, 0},
	{endToEndFigure, "ms", endToEndLatency.p99, 1, +1, 0},
	{recoveryFigure, "s", recovery, 1, +1, recoveryResolution},
}

func differences(before, after perf.Settings, ignored ...string) []Difference {
	return asDifferences(provenance.Differences(before, after, ignored...))
}

func asDifferences(found []provenance.Difference) (converted []Difference) {
	for _, d := range found {
		converted = append(converted, Difference(d))
	}
	return converted
}
