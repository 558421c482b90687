package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// Comparison is how one result differs from an earlier one.
type Comparison struct {
	Kind    string `json:"kind"` // "compare"
	Version int    `json:"version"`
	Command string `json:"command,omitempty"`

	Tolerance   float64      `json:"tolerance"` // the share by which a figure may get worse
	Changes     []Change     `json:"changes"`
	Differences []Difference `json:"differences"`
	// Obstacles says why a regression could go unseen: too few runs, missing cells or other engines.
	Obstacles []string `json:"obstacles"`
}

// ResultKind returns "compare".
func (*Comparison) ResultKind() string { return "compare" }

// Change is one figure of one cell, on both sides.
type Change struct {
	Experiment  string  `json:"experiment"`
	Cell        string  `json:"cell"`
	Figure      string  `json:"figure"` // throughput, p99 or e2e.p99
	Unit        string  `json:"unit"`
	Old         float64 `json:"old"` // the median run
	New         float64 `json:"new"`
	OldRuns     int     `json:"old_runs"`
	NewRuns     int     `json:"new_runs"`
	Change      float64 `json:"change"`      // new over old, less 1
	P           float64 `json:"p,omitempty"` // of the Mann-Whitney test; 0 with too few runs
	Significant bool    `json:"significant"`
	Regression  bool    `json:"regression"`         // significantly worse, by more than the tolerance
	Workload    string  `json:"workload,omitempty"` // of a mix
}

// Difference is a setting that is not the same on both sides.
type Difference struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Compare matches experiments by name, and cells by their values of the axes. Tolerance is a share, such as 0.05.
func Compare(before, after *Result, tolerance float64) *Comparison {
	c := &Comparison{Kind: "compare", Version: 1, Tolerance: tolerance, Changes: []Change{}, Differences: []Difference{},
		Obstacles: []string{}}
	olds, news := cellsOf(before, len(after.Experiments) == 1), cellsOf(after, len(before.Experiments) == 1)
	matches := map[string]labelled{}
	for _, now := range news {
		matches[now.key] = now
	}
	for _, then := range olds {
		now, ok := matches[then.key]
		if delete(matches, then.key); ok {
			c.compareCell(then, now)
		} else {
			c.obstacle(then, "is missing from the new result")
		}
	}
	for _, now := range news {
		if _, unmatched := matches[now.key]; unmatched {
			c.obstacle(now, "is missing from the old result")
		}
	}
	return c
}

type labelled struct {
	*Cell
	experiment, label, key string
}

// cellsOf ignores the name of a lone experiment if the other side has a lone one too.
func cellsOf(r *Result, otherIsLone bool) (cells []labelled) {
	for i := range r.Experiments {
		e := &r.Experiments[i]
		for j := range e.Cells {
			cell, values := &e.Cells[j], map[string]string{}
			for _, axis := range e.Vary {
				values[axis.Name] = cell.Settings[axis.Name]
			}
			key := fmt.Sprint(values) // sorted by name
			if !otherIsLone || len(r.Experiments) > 1 {
				key = e.Name + key
			}
			if cell.Skipped == "" {
				cells = append(cells, labelled{cell, e.Name, e.Label(cell), key})
			}
		}
	}
	return cells
}

func (c *Comparison) obstacle(cell labelled, format string, args ...any) {
	c.Obstacles = append(c.Obstacles, cmp.Or(cell.label, cell.experiment)+" "+fmt.Sprintf(format, args...))
}

func (c *Comparison) compareCell(then, now labelled) {
	olds, news := then.sound(), now.sound()
	if min(len(olds), len(news)) < leastRuns {
		c.obstacle(now, "has %d and %d good runs, and significance needs %d a side", len(olds), len(news), leastRuns)
	}
	if len(olds) == 0 || len(news) == 0 {
		return
	}
	if a, b := olds[0], news[0]; a.Mode != b.Mode || a.Flow().Engine != b.Flow().Engine {
		c.obstacle(now, "was measured in different ways: %s with the %s engine, then %s with the %s engine", a.Mode, a.Flow().Engine,
			b.Mode, b.Flow().Engine)
	}
	for _, d := range differences(olds[0].Settings, news[0].Settings, "group") {
		if !slices.Contains(c.Differences, d) {
			c.Differences = append(c.Differences, d)
		}
	}
	if slices.ContainsFunc(slices.Concat(olds, news), func(r *perf.Result) bool { return r.Warned(warning.DrainHurried) }) {
		c.obstacle(now, "has a run whose consumers never caught up, so its end-to-end latency is too low")
	}
	// Medians of the runs, for percentiles too: one stalled run would set a pooled p99, and hide a change in all the others.
	add := func(name, unit string, f figure, scale float64, worse int) {
		a, b := f.of(olds), f.of(news)
		if len(a) == 0 || len(b) == 0 {
			return
		}
		before, after := spreadOf(a).Median/scale, spreadOf(b).Median/scale
		change := Change{Experiment: now.experiment, Cell: now.label, Figure: name, Unit: unit, Old: before, New: after,
			OldRuns: len(a), NewRuns: len(b), Change: units.Ratio(after-before, before)}
		if p, significant, enough := differ(a, b); enough {
			change.P, change.Significant = p, significant
		}
		change.Regression = change.Significant && float64(worse)*change.Change > c.Tolerance
		c.Changes = append(c.Changes, change)
	}
	add("throughput", "MB/s", bytesPerSec, units.MB, -1)
	add("p99", "ms", produceLatency.p99, 1, +1)
	add("e2e.p99", "ms", endToEndLatency.p99, 1, +1)
}

func differences(before, after perf.Settings, ignored ...string) (found []Difference) {
	all := maps.Clone(before)
	if all == nil {
		all = perf.Settings{}
	}
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] && !slices.Contains(ignored, name) {
			found = append(found, Difference{name, before[name], after[name]})
		}
	}
	return found
}
