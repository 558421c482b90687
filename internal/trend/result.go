// Package trend puts many results of one load in time order, and finds where their figures shifted.
//
// A series is one figure of one cell, with a value from each result that is a fair sample. A cut parts a series into
// stretches. A permutation test over all series together decides whether there are cuts (scan.go). A robust fit then
// places them, and tells steps from a slow drift (fit.go). No test can tell a shift in the very last result from an
// outlier, so that result is judged apart, and what is found there is called unconfirmed (latest.go).
package trend

import (
	"slices"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
)

// LeastResults is the fewest fair results in which the permutation test can find a shift.
const LeastResults = 10

// Result is how the figures of one load went over time.
type Result struct {
	Kind    string `json:"kind"` // "trend"
	Version int    `json:"version"`
	Command string `json:"command,omitempty"`
	provenance.Provenance

	// Tolerance is the share by which a figure may get worse. It is nil if no gate was asked for.
	Tolerance *float64 `json:"tolerance,omitempty"`

	Results []Entry  `json:"results"` // the oldest first
	Series  []Series `json:"series"`
	// Obstacles says why a regression in the latest result could go unseen.
	Obstacles []string `json:"obstacles"`
}

// ResultKind returns "trend".
func (*Result) ResultKind() string { return "trend" }

// Entry is one of the results.
type Entry struct {
	File    string    `json:"file"`
	Started time.Time `json:"started,omitzero"`
	Unfair  string    `json:"unfair,omitempty"` // why it is no fair sample
	provenance.Provenance
	Changes []Change `json:"changes,omitempty"` // since the fair result before it
}

// Subject is what a series measures.
type Subject struct {
	Experiment    string `json:"experiment"`
	Cell          string `json:"cell,omitempty"`
	Workload      string `json:"workload,omitempty"` // of a mix
	Figure        string `json:"figure"`             // throughput, p99, e2e.p99 or recovery
	Unit          string `json:"unit"`
	LowerIsBetter bool   `json:"lower_is_better"`
}

// Series is one figure of one cell.
type Series struct {
	Subject
	Values []*float64 `json:"values"` // for each result, the median of its fair runs, or nil
	Tested bool       `json:"tested"` // It has enough values.
	Level  float64    `json:"level"`  // where it stands since its last shift
	Noise  float64    `json:"noise"`  // the standard deviation between results, as a share of the level; 0 if not tested

	Shifts []Shift `json:"shifts"`
	// Latest is set if the latest fair result lies far from the level.
	Latest *Shift `json:"latest,omitempty"`
}

// Shift is a change in the level of a series. Its places are indexes of Results.
type Shift struct {
	Kind   ShiftKind `json:"kind"`
	Result int       `json:"result"` // the first at the new level; for a drift, the first of the stretch
	// From and To hold the true place of a step with about 95% confidence. For a drift they are its ends.
	From int `json:"from"`
	To   int `json:"to"`

	Old    float64 `json:"old"`
	New    float64 `json:"new"`
	Change float64 `json:"change"` // new over old, less 1
	Worse  bool    `json:"worse"`
	// Regression means that the figure still stands worse than before this shift, by more than the tolerance.
	Regression bool `json:"regression"`

	Coinciding []Change `json:"coinciding,omitempty"` // what else changed from From to To
}

// ShiftKind is how a level changed, and how sure that is.
type ShiftKind string

// The kinds of shift. The last two are only of the latest result.
const (
	Step        ShiftKind = "step"
	Drift       ShiftKind = "drift"
	Unconfirmed ShiftKind = "unconfirmed" // It lies further out than the results before it did.
	Doubtful    ShiftKind = "doubtful"    // It lies far out, but so did earlier results that were no shift.
)

// Change is a label, a version, a setting or another condition that is not as it was in the result before.
type Change struct {
	provenance.Difference
	Result  int  `json:"result"`
	Routine bool `json:"routine,omitempty"` // It changes in most results, as the label of a commit does.
}

// Findings returns the shifts, and then what was found in the latest result.
func (s *Series) Findings() []Shift {
	if s.Latest == nil {
		return s.Shifts
	}
	return append(slices.Clone(s.Shifts), *s.Latest)
}

// Regressed reports whether the figure stands significantly worse than it did, by more than the tolerance.
func (s *Series) Regressed() bool {
	return slices.ContainsFunc(s.Findings(), func(shift Shift) bool { return shift.Regression })
}

// Gate reports whether any figure regressed. If none did but one could have unseen, it returns an error of bad input,
// because a gate that cannot fail must not pass.
func (r *Result) Gate() (regressed bool, err error) {
	if slices.ContainsFunc(r.Series, func(s Series) bool { return s.Regressed() }) {
		return true, nil
	}

	var problems problem.List
	for _, obstacle := range r.Obstacles {
		problems.Add("--fail-on-regression", "could not fail: %s", obstacle)
	}
	return false, problems.Err()
}

// Whole reports whether every index in a saved trend points at a result.
func (r *Result) Whole() bool {
	outside := func(index int) bool { return index < 0 || index >= len(r.Results) }
	astray := func(c Change) bool { return outside(c.Result) }
	broken := func(s Shift) bool {
		return outside(s.Result) || outside(s.From) || outside(s.To) || slices.ContainsFunc(s.Coinciding, astray)
	}

	return len(r.Results) > 0 && !slices.ContainsFunc(r.Series, func(s Series) bool {
		return len(s.Values) != len(r.Results) || slices.ContainsFunc(s.Findings(), broken)
	})
}
