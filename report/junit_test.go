package report

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/render/junit"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

type parsedSuite struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Class   string  `xml:"classname,attr"`
		Name    string  `xml:"name,attr"`
		Failure *string `xml:"failure"`
		Skipped *string `xml:"skipped"`
	} `xml:"testcase"`

	failed, skipped []string
}

// parseJUnit also checks that the counts are right, and that a reader can tell the cases apart.
func parseJUnit(t *testing.T, result Result) parsedSuite {
	t.Helper()
	var file struct {
		XMLName xml.Name    `xml:"testsuites"`
		Suite   parsedSuite `xml:"testsuite"`
	}
	kafkatest.Must(t, xml.Unmarshal([]byte(written(t, JUnit, result)), &file))

	s := file.Suite
	names := map[string]bool{}
	for _, c := range s.Cases {
		name := c.Class + " " + c.Name
		names[name] = true
		if c.Failure != nil {
			s.failed = append(s.failed, name)
		}
		if c.Skipped != nil {
			s.skipped = append(s.skipped, name)
		}
	}

	got, want := [3]int{s.Tests, s.Failures, s.Skipped}, [3]int{len(names), len(s.failed), len(s.skipped)}
	if got != want || s.Tests == 0 {
		t.Errorf("got the counts %v, want %v, and at least one case", got, want)
	}
	return s
}

func editing[T Result](edit func(T)) func(Result) {
	return func(result Result) {
		if typed, ok := result.(T); ok {
			edit(typed)
		}
	}
}

func TestJUnitFailsWhatTheExitCodeFails(t *testing.T) {
	met := []perf.Expectation{{Expression: "p99<1s", Met: true}}
	regressed := []sweep.Change{{Experiment: "e", Figure: "p99", P: 0.01, Regression: true}}

	for _, c := range []struct {
		name, path      string
		edit            func(Result)
		failed, skipped string
	}{
		{"a run", "v1/produce.json", editing(func(r *perf.Result) { r.Expectations = met }), "", ""},
		{"a miss", "v1/produce.json", editing(func(r *perf.Result) { r.Expectations = []perf.Expectation{{Expression: "p99<1s"}} }),
			"kperf.produce p99<1s", ""},
		{"lost records", "v1/e2e.json", editing(func(r *perf.Result) { r.Expectations, r.Failure = met, "1 record was lost." }),
			"kperf.e2e the run succeeds", "kperf.e2e p99<1s"},
		{"an interrupt", "v1/e2e.json", editing(func(r *perf.Result) { r.Expectations, r.Interrupted = met, true }),
			"kperf.e2e the run succeeds", "kperf.e2e p99<1s"},
		{"a miss in a mix", "v1-mixes/mix.json", editing(func(m *perf.MixResult) {
			for _, w := range m.Workloads {
				w.Run.Expectations = []perf.Expectation{{Expression: "p99<1s", Met: w.Name != "clicks"}}
			}
		}), "kperf.clicks p99<1s", ""},
		{"a sweep", "v1/sweep.json", nil, "", ""},
		{"cells that failed or cannot exist", "v1/failed-cell.json", editing(func(r *sweep.Result) {
			r.Experiments[0].Cells = r.Experiments[0].Cells[:2]
		}), "kperf.sweep max.message.bytes 100, replication-factor 1: every run succeeds",
			"kperf.sweep max.message.bytes 100, replication-factor 4: every run succeeds"},
		{"a search", "v1/limit.json", nil, "", ""},
		{"an unconfirmed search", "v1-mixes/mix-limit.json", editing(func(l *sweep.Limit) { l.Confirmed, l.Scale = false, 0.5 }), "", ""},
		{"no rate held", "v1/limit.json", editing(func(l *sweep.Limit) { l.Steps, l.Trials = nil, nil }), "kperf.limit some rate holds", ""},
		{"a healthy cluster", "v1-probes/probe.json", editing(func(r *probe.Result) { r.Suspects, r.Findings = nil, nil }), "", ""},
		{"a suspect", "v1-probes/probe.json", editing(func(r *probe.Result) { r.Suspects = []int32{9} }),
			"kperf.probe broker 9 is no suspect", ""},
		{"a gate", "v1/compare.json", editing(func(c *sweep.Comparison) {
			*c = sweep.Comparison{Gated: true, Changes: regressed}
		}), "kperf.e p99 does not regress", ""},
		{"no gate", "v1/compare.json", editing(func(c *sweep.Comparison) { *c = sweep.Comparison{Changes: regressed} }),
			"", "kperf.e p99 does not regress"},
		{"a gate that could not fail", "v1/compare.json", editing(func(c *sweep.Comparison) {
			*c = sweep.Comparison{Tolerance: 0.05, Obstacles: []string{"a cell is missing"}}
		}), "kperf.compare the results can be compared", ""},
		{"a plan", "v1/plan.json", editing(func(p *planner.Plan) { p.Fits = true }), "", ""},
		{"too few brokers", "v1/plan.json", editing(func(p *planner.Plan) { p.Fits = false }), "kperf.plan the load fits", ""},
		{"an interrupted inspection", "v1/inspect.json", editing(func(r *inspect.Result) { r.Interrupted = true }),
			"kperf.inspect the inspection succeeds", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := savedResult(t, c.path)
			if c.edit != nil {
				c.edit(result)
			}

			suite := parseJUnit(t, result)
			if got := strings.Join(suite.failed, "; "); got != c.failed {
				t.Errorf("got the failures %q, want %q", got, c.failed)
			}
			if got := strings.Join(suite.skipped, "; "); got != c.skipped {
				t.Errorf("got %q skipped, want %q", got, c.skipped)
			}
		})
	}
}

func TestJUnitHoldsAnyText(t *testing.T) {
	const text = "]]></testcase>&\"'\x00\x1b\xff\uffff订单"
	run := &perf.Result{Failure: text, Expectations: []perf.Expectation{{Expression: text + "\x01"}, {Expression: text + "\x02"}}}

	suite := parseJUnit(t, run)
	if got := suite.failed; len(got) != 3 || !strings.Contains(got[2], "]]></testcase>&\"'") || !strings.Contains(got[2], "订单") {
		t.Errorf("got the failures %q, want three, with the text in the last", got)
	}
}

type otherKind struct{}

func (otherKind) ResultKind() string { return "other" }

func TestAKindWithNoCasesOfItsOwnGetsOne(t *testing.T) {
	for _, c := range []struct {
		d    document.Document
		want junit.Status
	}{
		{document.Document{}, junit.Passed},
		{document.Document{Bad: true}, junit.Passed},
		{document.Document{Outcome: document.Fail}, junit.Missed},
		{document.Document{Outcome: document.Pass, Bad: true}, junit.Passed},
	} {
		c.d.Answer = []string{"One.", "Two."}

		want := []junit.Case{{Class: "other", Name: "result", Status: c.want, Message: "One. Two."}}
		if got := casesOf(otherKind{}, &c.d); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
