package report

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

func savedForCharts[R Result](t *testing.T, name string) R {
	data, err := os.ReadFile("testdata/" + name + ".json")
	kafkatest.Must(t, err)

	result, err := Read(data)
	kafkatest.Must(t, err)

	typed, ok := result.(R)
	if !ok {
		t.Fatalf("got a %T from %s, want a %T", result, name, typed)
	}
	return typed
}

// chartedRun is a made-up e2e run of 1,000 records of 2 kB a second, unthrottled, which met the given expectations.
func chartedRun(t *testing.T, expectations ...string) *perf.Result {
	latency := savedForCharts[*perf.Result](t, "v1/e2e").EndToEnd.Latency
	flow := perf.Flow{Records: 4000, Bytes: 8e6, Seconds: 4, RecordsPerSec: 1000, BytesPerSec: 2e6}
	run := &perf.Result{
		Mode:     perf.ModeEndToEnd,
		Produce:  &perf.Produce{Flow: flow, Latency: new(*latency), SendLatency: new(*latency)},
		Consume:  &perf.Consume{Flow: flow},
		EndToEnd: &perf.EndToEnd{Latency: latency, MaxLag: 5},
	}
	for second := range 4 {
		run.Series = append(run.Series,
			perf.Point{At: float64(second), Seconds: 1, ProducedBytes: 2e6, ConsumedBytes: 2e6, P99: 8, Max: 12, EndToEndP99: 10, Lag: 5})
	}

	expectOf(run, expectations...)
	return run
}

func expectOf(run *perf.Result, expectations ...string) {
	run.Expectations = nil
	for _, text := range expectations {
		run.Expectations = append(run.Expectations, perf.Expectation{Expression: text, Met: true})
	}
}

func panelsOf(t *testing.T, result Result) []chart.Panel {
	v, err := viewOf(result)
	kafkatest.Must(t, err)
	return v.charts()
}

func panelTitled(t *testing.T, result Result, title string) chart.Panel {
	t.Helper()
	panels := panelsOf(t, result)
	index := slices.IndexFunc(panels, func(p chart.Panel) bool { return strings.HasSuffix(p.Title, title) })
	if index < 0 {
		t.Fatalf("got %d panels, want one with the title %q", len(panels), title)
	}
	return panels[index]
}

// wantGoalLines checks every line of an expectation in a result's charts, each as "panel/series/value".
func wantGoalLines(t *testing.T, result Result, want ...string) {
	t.Helper()
	var got []string
	for _, panel := range panelsOf(t, result) {
		for _, goal := range only(panel.Goals, func(g chart.Goal) bool { return !g.Dotted }) {
			line := fmt.Sprintf("%s/%s/%.4g", panel.Title, goal.Of, goal.Value)
			if goal.Only != nil && goal.Only.From == goal.Only.To {
				line += fmt.Sprint(" at 1 in ", goal.Only.From)
			}
			got = append(got, line)
		}
	}

	if !slices.Equal(got, want) {
		t.Errorf("got the goals %q, want %q", got, want)
	}
}

func TestARunsGoalIsDrawnOnItsOwnFigureOnly(t *testing.T) {
	const spectrum = "Latency spectrum of the whole run"
	for expectation, want := range map[string][]string{
		"p99<50ms":                  {"Latency over time/p99 from schedule/50"},
		"e2e.p99<1s":                {"Latency over time/p99 end to end/1000", spectrum + "/end to end/1000 at 1 in 100"},
		"max<2s":                    {"Latency over time/max from schedule/2000"},
		"e2e.p99.9<70ms":            {spectrum + "/end to end/70 at 1 in 1000"},
		"send.p95<7ms":              {spectrum + "/from send/7 at 1 in 20"},
		"e2e.mean<9ms":              {"The whole run's end-to-end mean latency//9"},
		"throughput>1.5MB/s":        {"Throughput over time/produced/1.5"},
		"throughput>900":            {"Throughput over time/produced/1.8"},
		"consume.throughput>1MB/s":  {"Throughput over time/consumed/1"},
		"lag<20":                    {"Consumer lag over time//20"},
		"recovery<30s":              nil, // Nothing disrupted the run.
		"lost==0":                   nil,
		"figure.of.the.future<10ms": nil,
	} {
		t.Run(expectation, func(t *testing.T) { wantGoalLines(t, chartedRun(t, expectation), want...) })
	}
}

func TestChartsHaveNoGoalIfNoneWasSet(t *testing.T) {
	for _, panel := range panelsOf(t, chartedRun(t)) {
		if len(panel.Goals) > 0 {
			t.Errorf("%s: got %+v, want no goal and no rate", panel.Title, panel.Goals)
		}
	}
	wantGoalLines(t, savedForCharts[*sweep.Result](t, "v1/sweep"))
}

func TestAGoalSaysWhetherItIsOfTheWholeRunAndWasMet(t *testing.T) {
	run := chartedRun(t, "p99<5ms", "max<2s")
	run.Expectations[0].Met = false

	var got []string
	for _, goal := range panelTitled(t, run, "Latency over time").Goals {
		got = append(got, goal.Label)
	}
	if want := []string{"whole-run goal p99<5ms: missed", "goal max<2s: met"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheRateAskedForIsDrawn(t *testing.T) {
	for _, test := range []struct {
		throughput string
		target     float64 // records a second, of 2 kB
		want       string
	}{
		{"2000", 2000, "4 to 4 MB/s in 2 s"},
		{"1MB/s..3MB/s", 1000, "1 to 3 MB/s in 4 s"},
		{"500..2500", 1000, "1 to 3 MB/s in 4 s"}, // It was interrupted halfway.
		{"100..300", 1000, ""},                    // It is a merge of several runs.
	} {
		run := chartedRun(t)
		run.Settings = perf.Settings{"throughput": test.throughput}
		run.Produce.TargetPerSec = test.target

		var got string
		for _, line := range panelTitled(t, run, "Throughput over time").Goals {
			got += fmt.Sprintf("%.3g to %.3g MB/s in %.3g s", line.Value, line.Value+line.Rise, line.Only.To-line.Only.From)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.throughput, got, test.want)
		}
	}
}

func TestAMixDrawsEachWorkloadsGoals(t *testing.T) {
	clicks := chartedRun(t, "p99<30ms", "e2e.p99<1s", "p50<4ms")
	clicks.Expectations[1].Met = false
	mix := &perf.MixResult{Workloads: []perf.WorkloadResult{
		{Name: "orders", Run: chartedRun(t, "p99<50ms", "e2e.p99<1s")},
		{Name: "clicks", Run: clicks},
	}}

	wantGoalLines(t, mix,
		"p99 from schedule over time/orders/50", "p99 from schedule over time/clicks/30",
		"End-to-end p99 over time//1000", "The whole run's p50//4")

	got := panelTitled(t, mix, "End-to-end p99 over time").Goals[0].Label
	if want := "e2e.p99<1s of orders and clicks: missed by clicks"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestASearchDrawsTheFigureThatItsGoalIsOn(t *testing.T) {
	limit := savedForCharts[*sweep.Limit](t, "v1/limit")
	limit.Expect = []string{"p99<15ms", "p999<40ms"}
	expectOf(limit.Answer())
	wantGoalLines(t, limit, "Latency against rate/p99/15", "Each step's p99.9 against rate/p99.9/40")

	answer := chart.Point{X: limit.Answer().Produce.TargetPerSec, Y: limit.Answer().Produce.Latency.P999}
	points := panelTitled(t, limit, "p99.9 against rate").Series[0].Points
	if !slices.ContainsFunc(points, func(p chart.Point) bool { return p.Y == answer.Y }) {
		t.Errorf("got %v, want the answer's %v among them", points, answer)
	}
}

func TestAGoalOnTheAcknowledgementStaysOffTheEndToEndLine(t *testing.T) {
	limit := savedForCharts[*sweep.Limit](t, "v1-mixes/mix-limit")
	for _, mix := range limit.Mixes {
		expectOf(mix.Run("orders"), "p99<20ms") // Orders is end to end, and clicks only produces.
		expectOf(mix.Run("clicks"), "p99<90ms")
	}

	panels := panelsOf(t, limit)
	for i, want := range []string{"clicks 90", "orders 20"} {
		goal := panels[i].Goals[0]
		if got := fmt.Sprint(goal.Of, " ", goal.Value); got != want {
			t.Errorf("panel %d: got the goal %q first, want %q", i, got, want)
		}
	}
	if got := len(panels[0].Goals); got != 1 {
		t.Errorf("got %d goals beside the end-to-end p99, want 1", got)
	}
}

func TestASweepDrawsItsGoals(t *testing.T) {
	result := savedForCharts[*sweep.Result](t, "v1/sweep")
	result.Experiments[0].Expect = []string{"p99<20ms", "throughput>100k"}

	wantGoalLines(t, result,
		"quickstart: p99 by replication-factor//20", "quickstart: throughput by replication-factor//1e+05",
		"quickstart: p99 by acks//20", "quickstart: throughput by acks//1e+05",
		"quickstart: latency spectrum//20 at 1 in 100")
	for _, panel := range panelsOf(t, result) {
		if len(panel.Goals) > 0 && strings.Contains(panel.Y.Label, "MB/s") {
			t.Errorf("%s: got a goal in records on an axis of %s, want it on one of records", panel.Title, panel.Y.Label)
		}
	}
}

func TestASweepOfAMixDrawsEachWorkloadsGoals(t *testing.T) {
	result := savedForCharts[*sweep.Result](t, "v1-mixes/mix-sweep")
	for _, cell := range result.Experiments[0].Cells {
		for _, mix := range cell.Mixes {
			expectOf(mix.Run("orders"), "e2e.p99<40ms")
			expectOf(mix.Run("clicks"), "max<70ms")
		}
	}

	wantGoalLines(t, result,
		"shop: end-to-end p99 of orders by orders.linger//40",
		"shop: each workload's p99 by orders.linger/orders/40",
		"shop: each workload's max latency by orders.linger/clicks/70",
		"shop: end-to-end latency spectrum of orders//40 at 1 in 100")
}

func TestASweepOfDrillsChartsRecovery(t *testing.T) {
	cell := func(fault string, summary sweep.Summary) sweep.Cell {
		return sweep.Cell{Settings: perf.Settings{"fault": fault}, Summary: &summary}
	}
	result := &sweep.Result{Experiments: []sweep.ExperimentResult{{
		Experiment: sweep.Experiment{
			Name: "drill", Expect: []string{"recovery<30s"}, Vary: []sweep.Axis{{Name: "fault", Values: []string{"stop", "kill"}}},
		},
		Cells: []sweep.Cell{
			cell("stop", sweep.Summary{Recovery: &sweep.Spread{Median: 2, Low: 1, High: 4}}),
			cell("kill", sweep.Summary{Recovery: &sweep.Spread{Median: 1}, Unrecovered: 1}),
		},
	}}}

	wantGoalLines(t, result, "drill: recovery time by fault//30")
	got := panelTitled(t, result, "recovery time by fault").Series[0].Points
	if want := []chart.Point{{X: 0, Y: 2, Low: 1, High: 4}, {X: 1, Endless: true}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	for _, panel := range panelsOf(t, savedForCharts[*sweep.Result](t, "v1/sweep")) {
		if strings.Contains(panel.Title, "recovery") {
			t.Errorf("got %q in a sweep with no fault, want no such chart", panel.Title)
		}
	}
}

func TestAResourceIsABarAgainstItsLimit(t *testing.T) {
	plan := savedForCharts[*planner.Plan](t, "v1-plans/plan-mix")
	plan.Limits = []planner.Limit{{
		Resource: planner.NetworkOut, Unit: "MB/s", Capacity: 200,
		Normal: planner.Use{Amount: 50, Allowed: 0.5}, Failure: planner.Use{Amount: 180, Allowed: 0.75},
	}}

	var got []chart.Point
	for _, series := range panelTitled(t, plan, "brokers uses").Series {
		got = append(got, series.Points...)
	}
	want := []chart.Point{{X: 25, Limit: 50, Text: "50 of 200 MB/s"}, {X: 90, Limit: 75, Text: "180 of 200 MB/s"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMoneyInAChartHasItsCurrency(t *testing.T) {
	plan := savedForCharts[*planner.Plan](t, "v1-plans/plan-mix")
	for _, title := range []string{"Cost by machine type", "Cost by workload"} {
		panel := panelTitled(t, plan, title)
		texts := []string{panel.X.Label}
		for _, point := range panel.Series[len(panel.Series)-1].Points {
			texts = append(texts, point.Text)
		}

		if !every(texts, func(text string) bool { return strings.Contains(text, "USD") }) || len(texts) != 1+len(panel.Y.Names) {
			t.Errorf("%s: got %q, want USD on the axis and beside each of %d bars", title, texts, len(panel.Y.Names))
		}
	}
}

func TestBrokerMetricsShowTheBusiestBrokerAgainstTheLimit(t *testing.T) {
	run := chartedRun(t)
	for id, busy := range []float64{0.25, 0.75, 0.5} {
		figures := []perf.MetricFigure{{Name: "cpu_busy", Mean: busy}, {Name: "cpu_cores", Mean: 3}}
		run.BrokerMetrics = append(run.BrokerMetrics, perf.BrokerMetrics{Broker: new(int32(id)), Figures: figures})
	}

	got := panelTitled(t, run, "against its limit").Series[0].Points
	if want := []chart.Point{{X: 75, Limit: 100, Text: "75%, broker 1"}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEveryChartOverTimeMarksRebalancesAndLateStarts(t *testing.T) {
	orders := chartedRun(t)
	orders.Rebalance = []perf.RebalanceStep{{At: 0}, {At: 1.5}}
	cpu := perf.MetricFigure{Name: "cpu_busy", Mean: 0.5, Series: []perf.MetricPoint{{Seconds: 1, Value: 0.5}}}
	orders.BrokerMetrics = []perf.BrokerMetrics{{URL: "http://b", Figures: []perf.MetricFigure{cpu}}}
	mix := &perf.MixResult{
		Workloads: []perf.WorkloadResult{{Name: "orders", Run: orders}, {Name: "late", StartSeconds: 2, Run: chartedRun(t)}},
		Events:    []perf.Event{{At: 2, Kind: perf.EventWorkloadStart, Workload: "late"}},
	}

	overTime := only(panelsOf(t, mix), func(p chart.Panel) bool { return p.X.Label == timeLabel })
	if len(overTime) != 5 {
		t.Fatalf("got %d charts over time, want 5", len(overTime))
	}
	for _, panel := range overTime {
		rings := only(panel.Events, func(e chart.Events) bool { return e.Sign == chart.Ring })
		if got, want := fmt.Sprint(rings[0].At, panel.Moments.At), "[1.5] [2]"; got != want {
			t.Errorf("%s: got rebalances and starts at %s, want %s", panel.Title, got, want)
		}
	}
}

func TestAbsurdGoalsStillDraw(t *testing.T) {
	huge := strings.Repeat("9", 300)
	run := chartedRun(t, "p99<0ms", "mean<0ms", "lag<"+huge, "throughput>"+huge, "e2e.max<100000h", "e2e.p50<1ns")

	var svg strings.Builder
	kafkatest.Must(t, Write(&svg, SVG, run))
	if got := svg.String(); strings.Contains(got, "NaN") || strings.Contains(got, "Inf") || !strings.Contains(got, "far above") {
		t.Errorf("got %.500s, want finite coordinates, and goals that are said to be far above", got)
	}
}
