package report

import (
	"fmt"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// mostMet is how many lines the expectations that were met may take.
const mostMet = 8

// ownedExpectation is an expectation, and the workload that was held to it.
type ownedExpectation struct {
	perf.Expectation
	workload string
}

func (v mixView) expectations() (missed, met []ownedExpectation) {
	for _, w := range v.Workloads {
		for _, e := range w.Run.Expectations {
			if e.Met {
				met = append(met, ownedExpectation{e, w.Name})
			} else {
				missed = append(missed, ownedExpectation{e, w.Name})
			}
		}
	}
	return missed, met
}

// expectationLines shows every miss, however many there are. Many that were met are only counted.
func (v mixView) expectationLines() []string {
	missed, met := v.expectations()

	lines := oneLineEach(missed)
	if len(missed) > mostRows {
		lines = packMissed(missed)
	}

	if len(met) > mostMet {
		return append(lines, countMet(met)...)
	}
	return append(lines, oneLineEach(met)...)
}

func oneLineEach(expectations []ownedExpectation) (lines []string) {
	for _, e := range expectations {
		lines = append(lines, fmt.Sprintf("%s %s in %s: %s", outcomeMark(e.Met), e.Expression, e.workload, e.Observed))
	}
	return lines
}

func byExpression(expectations []ownedExpectation) [][]ownedExpectation {
	return groupBy(expectations, func(e ownedExpectation) string { return e.Expression })
}

// packMissed gives each expression one paragraph, which holds all the workloads that missed it.
func packMissed(missed []ownedExpectation) (lines []string) {
	for _, group := range byExpression(missed) {
		var each []string
		for _, e := range group {
			each = append(each, e.workload+": "+e.Observed)
		}

		lines = append(lines, fmt.Sprintf("%s %s in %s. %s",
			outcomeMark(false), group[0].Expression, units.Plural(len(group), "workload"), strings.Join(each, "; ")))
	}
	return lines
}

func countMet(met []ownedExpectation) (lines []string) {
	rest := len(met)
	for _, group := range byExpression(met) {
		if len(lines) == mostMet {
			return append(lines, outcomeMark(true)+" "+units.Plural(rest, "more expectation"))
		}
		rest -= len(group)

		if len(group) == 1 {
			lines = append(lines, oneLineEach(group)...)
			continue
		}
		lines = append(lines, fmt.Sprintf("%s %s in %s", outcomeMark(true), group[0].Expression, units.Plural(len(group), "workload")))
	}
	return lines
}

// expectationTable has what was observed where the answer only counts. It is empty if the answer has it all.
func (v mixView) expectationTable() *document.Table {
	missed, met := v.expectations()
	if len(met) <= mostMet {
		return nil
	}

	t := &document.Table{Columns: []document.Column{workloadColumn, {Title: "expectation"}, {Title: "outcome"}, {Title: "observed"}}}
	for _, e := range append(missed, met...) {
		t.Add(e.workload, e.Expression, outcomeMark(e.Met), e.Observed)
	}
	return t
}
