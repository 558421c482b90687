package sweep

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// disturb gives a run changes of the cluster that no fault caused.
func disturb(run *perf.Result, kinds ...perf.EventKind) {
	for _, kind := range kinds {
		run.Events = append(run.Events, perf.Event{At: 1, Kind: kind, Text: string(kind)})
	}
	run.Disruptions = append(run.Disruptions, perf.Disruption{At: 1, Cause: string(kinds[0])})
}

// drill gives a run a planned outage for each time of recovery. A negative one is never.
func drill(run *perf.Result, recoveries ...float64) {
	run.Verdict.Limiter = perf.ByOutage
	for _, seconds := range recoveries {
		d := perf.Disruption{Planned: true, WriteGapSeconds: new(max(0, seconds/2))}
		if seconds >= 0 {
			d.RecoverySeconds = new(seconds)
		}
		run.Events = append(run.Events, perf.Event{Kind: perf.EventFault}, perf.Event{Kind: perf.EventBrokerDown})
		run.Disruptions = append(run.Disruptions, d)
	}
}

const sixRuns = "settings: {bootstrap-server: '127.0.0.1:1', num-records: 10}"

func sweepOfSix(t *testing.T, edit func(try int, run *perf.Result)) *Result {
	t.Helper()
	result, _, err := (&standIn{edit: edit}).sweep(t, sixRuns, Options{})
	kafkatest.Must(t, err)
	return reopened(t, result)
}

func TestASweepOfADrillLeavesOutOnlyTheRunThatMetAnotherChange(t *testing.T) {
	result := sweepOfSix(t, func(try int, run *perf.Result) {
		drill(run, 1, float64(10*try))
		if try == 6 {
			disturb(run, perf.EventLeadersMoved)
		}
	})

	cell := result.Experiments[0].Cells[0]
	wantEqual(t, "counts", result.Count(), Counts{Total: 6, Done: 6, Failed: 1})
	wantText(t, "failure", cell.Runs[5].Failure, "(leaders-moved), so the run is no fair sample")
	wantEqual(t, "recovery", *cell.Summary.Recovery, Spread{Median: 30, Low: 10, High: 50})
	wantEqual(t, "write gap", cell.Summary.WriteGap.Median, 15)
}

func TestACalmSweepHasNoRecovery(t *testing.T) {
	summary := sweepOfSix(t, nil).Experiments[0].Cells[0].Summary
	if summary.Runs != 6 || summary.Recovery != nil || summary.WriteGap != nil || summary.Unrecovered != 0 {
		t.Errorf("got %+v, want six runs and no figure of a drill", summary)
	}
}

func TestRecoveryIsCompared(t *testing.T) {
	taking := func(seconds float64) *Result {
		return sweepOfSix(t, func(try int, run *perf.Result) { drill(run, seconds*(1+float64(try)/100)) })
	}
	onceStuck := sweepOfSix(t, func(try int, run *perf.Result) { drill(run, float64(try-2)) })

	for name, c := range map[string]struct {
		before, after       *Result
		compared, regressed bool
		obstacle            string
	}{
		"the same":       {taking(10), taking(10), true, false, ""},
		"slower":         {taking(10), taking(20), true, true, ""},
		"faster":         {taking(20), taking(10), true, false, ""},
		"none, still":    {taking(0), taking(0), true, false, ""},
		"none, and some": {taking(0), taking(20), true, true, ""},
		"none, a trifle": {taking(0), taking(0.5), true, false, ""},
		"one side only":  {sweepOfSix(t, nil), taking(10), false, false, ""},
		"once never":     {taking(10), onceStuck, false, false, "did not recover in 0 old and 1 new runs"},
	} {
		comparison := Compare(c.before, c.after, 0.05)
		regressed, err := comparison.Gate()
		compared := slices.ContainsFunc(comparison.Changes, func(c Change) bool { return c.Figure == "recovery" })

		wantEqual(t, name+": compared", compared, c.compared)
		wantEqual(t, name+": regressed", regressed, c.regressed)
		wantEqual(t, name+": has an obstacle", err != nil, c.obstacle != "")
		wantText(t, name, fmt.Sprint(err), c.obstacle)
	}
}

func TestTheGateSaysWhyItLeftRunsOut(t *testing.T) {
	after := sweepOfSix(t, nil)
	for _, run := range after.Experiments[0].Cells[0].Runs[:3] {
		disturb(run, perf.EventBrokerDown)
	}

	_, err := Compare(sweepOfSix(t, nil), after, 0.05).Gate()

	wantText(t, "error", fmt.Sprint(err), "has 6 and 3 good runs, and significance needs 4 a side; the cluster changed in 3 other runs")
}

func TestASearchRepeatsAStepInWhichTheClusterChanged(t *testing.T) {
	limit := searchWith(t, func(number int, _ float64, run *perf.Result) {
		if number == 2 || number == 3 {
			disturb(run, perf.EventOutOfSync, perf.EventLeadersMoved)
		}
	})

	wantLimitNear(t, limit, 5000)
	wantEqual(t, "rate of the fair step", limit.Trials[3].TargetPerSec, limit.Trials[1].TargetPerSec)
	wantEqual(t, "a lower bound", limit.AtLeast, false)
	wantText(t, "warnings", fmt.Sprint(limit.Warnings), "repeated 2 steps")
}

func TestASearchSaysSoIfItGetsNoFairStep(t *testing.T) {
	for above, want := range map[float64]string{3000: "got no fair step", 0: "That step was no fair sample"} {
		limit := searchWith(t, func(_ int, rate float64, run *perf.Result) {
			if rate > above {
				disturb(run, perf.EventLeadersMoved)
			}
		})

		wantText(t, "conclusion", limit.Conclusion, want)
		wantEqual(t, "limiter", limit.Limiter, perf.ByOutage)
	}
}

func TestALoadThatShrinksTheISRIsAboveTheLimit(t *testing.T) {
	limit := searchWith(t, func(_ int, rate float64, run *perf.Result) {
		if rate == 0 || rate > 3000 {
			disturb(run, perf.EventOutOfSync, perf.EventInSync)
		}
	})

	wantLimitNear(t, limit, 3000)
	wantText(t, "conclusion", limit.Conclusion, "set by the cluster (replication)")
	wantEqual(t, "warnings", len(limit.Warnings), 0)
}

func TestAStepOfAMixIsJudgedByItsWarmupToo(t *testing.T) {
	for kind, unfair := range map[perf.EventKind]bool{perf.EventOutOfSync: false, perf.EventBrokerDown: true} {
		run := paced(10, 0)
		run.Events = []perf.Event{{At: -1, Kind: kind}}
		mix := &perf.MixResult{Workloads: []perf.WorkloadResult{{Name: "a", Run: run}}}
		tried := step{whole: mix.Total(), mix: mix}

		wantEqual(t, "workloads that failed at "+string(kind), len(tried.broken()), 1)
		wantEqual(t, "unfair at "+string(kind), tried.unfair(), unfair)
	}
}

func TestASearchKeepsOnlyTheFaultsThatLast(t *testing.T) {
	given := mustPrepare(t, `settings: {brokers: 5, duration: 30m}
faults: ["10m kill broker 1", "11m restart broker 2", "12m pause broker 3 for 5s"]
expect: ["recovery<30s", "lost==0"]
workloads: [{name: a, settings: {throughput: 100}, expect: ["recovery<5s"]}]
`).Cells[0].load
	given.Settings["duration"] = "5s"

	s, err := newScaler(given)
	kafkatest.Must(t, err)
	kafkatest.Must(t, s.mix.Load())
	next := s.step(1, time.Second)

	wantEqual(t, "faults", next.Settings["fault"], "before kill broker 1")
	wantEqual(t, "expectations", fmt.Sprint(next.Expect, next.Workloads[0].Expect), "[lost==0] []")
	for _, want := range []string{"'10m kill broker 1' as 'before'", "leaves out '11m restart broker 2'", "recovery<30s"} {
		wantText(t, "warnings", fmt.Sprint(s.warnings()), want)
	}
}
