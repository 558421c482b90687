package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kperf/kperf/perf"
)

func regressions(c *Comparison) string {
	var found []string
	for _, change := range c.Changes {
		if change.Regression {
			found = append(found, strings.TrimSpace(change.Cell+" "+change.Workload+" "+change.Figure))
		}
	}
	return strings.Join(found, "; ")
}

func TestARegressionIsFoundInTheWorkloadThatHasIt(t *testing.T) {
	for _, c := range []struct {
		name, vary    string
		before, after truth
		tolerance     float64
		want          string
	}{
		{"equal", "", allAlike, allAlike, 0.05, ""},
		{"slower", "", allAlike, slowerIn(0, "w1"), 0.05, "w1 p99"},
		{"faster", "", slowerIn(0, "w1"), allAlike, 0.05, ""},
		{"slower within the tolerance", "", allAlike, slowerIn(0, "w1"), 2.5, ""},
		{"one slower and another faster", "", slowerIn(0, "w0"), slowerIn(0, "w2"), 0.05, "w2 p99"},
		{"out of focus in one cell", lingerOfW0, allAlike, slowerIn(1, "w2"), 0.05, "w0.linger 20ms w2 p99"},
	} {

		t.Run(c.name, func(t *testing.T) {
			before := swept(t, c.vary+manyWorkloads(3), c.before)
			after := swept(t, c.vary+manyWorkloads(3), c.after)

			comparison := Compare(before, after, c.tolerance)
			regressed, err := comparison.Gate()

			wantEqual(t, "regressions", regressions(comparison), c.want)
			wantEqual(t, "gate closed", regressed, c.want != "")
			wantEqual(t, "error of the gate", err, nil)
		})
	}
}

func TestWorkloadsAreComparedByNameAndNotByPlace(t *testing.T) {
	before := swept(t, "workloads: [{name: a}, {name: b}]", slowerIn(0, "a"))
	after := swept(t, "workloads: [{name: b}, {name: a}]", slowerIn(0, "a"))

	comparison := Compare(before, after, 0.05)

	wantEqual(t, "regressions", regressions(comparison), "")
	wantEqual(t, "figures compared", len(comparison.Changes), 4)
}

func TestAGateThatCouldMissARegressionIsAnError(t *testing.T) {
	idle := func(_, run int, workload string) *perf.Result {
		result := paced(10, run)
		if workload == "w1" {
			result.Produce.Records = 0
		}
		return result
	}
	alone := &Result{Experiments: []ExperimentResult{*filled(t, "", 6, perf.ByThrottle, 1)}}

	for _, c := range []struct {
		name  string
		after *Result
		want  string
	}{
		{"workload gone", swept(t, manyWorkloads(2), allAlike), "w2 in s is missing from the new result"},
		{"workload added", swept(t, manyWorkloads(4), allAlike), "w3 in s is missing from the old result"},
		{"workload idle", swept(t, manyWorkloads(3), idle), "w1 in s has runs in which it moved no record"},
		{"few runs", swept(t, "runs: 3\n"+manyWorkloads(3), allAlike), "s has 6 and 3 good runs"},
		{"no mix", alone, "s is a mix of workloads on one side only"},
	} {

		t.Run(c.name, func(t *testing.T) {
			comparison := Compare(swept(t, manyWorkloads(3), allAlike), c.after, 0.05)
			regressed, err := comparison.Gate()

			wantEqual(t, "obstacles", len(comparison.Obstacles), 1)
			wantEqual(t, "gate closed", regressed, false)
			wantBadInput(t, err, c.want)
		})
	}
}

func TestAnObstacleDoesNotHideARegressionInAnotherWorkload(t *testing.T) {
	before := swept(t, manyWorkloads(3), allAlike)
	after := swept(t, manyWorkloads(2), slowerIn(0, "w1"))

	regressed, err := Compare(before, after, 0.05).Gate()

	wantEqual(t, "gate closed", regressed, true)
	wantBadInput(t, err, "w2 in s is missing")
}

func TestADifferenceNamesItsWorkloadUnlessItIsShared(t *testing.T) {
	side := func(acks, linger string) *Result {
		return swept(t, "settings: {acks: "+acks+"}\n"+manyWorkloads(2), func(_, run int, workload string) *perf.Result {
			result := paced(10, run)
			result.Settings["acks"] = acks
			if workload == "w1" {
				result.Settings["linger"] = linger
			}
			return result
		})
	}

	comparison := Compare(side("1", "5ms"), side("all", "9ms"), 0.05)

	wantEqual(t, "differences", fmt.Sprint(comparison.Differences), "[{acks 1 all} {w1.linger 5ms 9ms}]")
}
