package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

var outcomeWord = regexp.MustCompile(`\b(PASS|FAIL|INTERRUPTED|INCONCLUSIVE)\b`)

// wantOutcome checks that each format names this outcome and no other, or none if it is "".
func wantOutcome(t *testing.T, result report.Result, want string) {
	t.Helper()
	for _, format := range []report.Format{report.Text, report.Markdown} {
		if got := strings.Join(outcomeWord.FindAllString(render(t, format, result), -1), " "); got != want {
			t.Errorf("got the outcome %q in %s, want %q:\n%s", got, format, want, render(t, report.Text, result))
		}
	}
}

func wantPhrase(t *testing.T, format report.Format, result report.Result, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(render(t, format, result)), " "); !strings.Contains(got, want) {
		t.Errorf("got %s\nwant %q in it", got, want)
	}
}

func TestALoadPassesOnlyIfItShowedWhatWasAsked(t *testing.T) {
	warn := func(code perf.WarningCode) func(*perf.Result) {
		return func(r *perf.Result) { r.Warnings = []perf.Warning{{Code: code}} }
	}

	for _, c := range []struct {
		name, want string
		change     func(*perf.Result)
	}{
		{"goal met", "PASS", func(*perf.Result) {}},
		{"harmless warning", "PASS", warn(warning.SettingIgnored)},
		{"recovered", "PASS", func(r *perf.Result) { disrupt(r, "kill", 1, 6, 1) }},
		{"nothing asked", "", func(r *perf.Result) { r.Expectations = nil }},
		{"goal missed", "FAIL", func(r *perf.Result) { r.Expectations[0].Met = false }},
		{"failed with its goal met", "FAIL", func(r *perf.Result) { r.Failure = "Records failed." }},
		{"failed with nothing asked", "FAIL", func(r *perf.Result) { r.Failure, r.Expectations = "Records failed.", nil }},
		{"interrupted", "INTERRUPTED", func(r *perf.Result) { r.Interrupted = true }},
		{"interrupted and missed", "INTERRUPTED", func(r *perf.Result) { r.Interrupted, r.Expectations[0].Met = true, false }},
		{"under less load", "INCONCLUSIVE", warn(warning.RateMissed)},
		{"followers behind", "INCONCLUSIVE", warn(warning.FollowersBehind)},
		{"without its fault", "INCONCLUSIVE", warn(warning.FaultSkipped)},
		{"no recovery", "INCONCLUSIVE", func(r *perf.Result) { disrupt(r, "kill", 1, 6, 1).RecoverySeconds = nil }},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := calmRun(10)
			run.Expectations = []perf.Expectation{{Expression: "lost==0", Met: true, Observed: "0"}}
			c.change(run)
			wantOutcome(t, run, c.want)

			mix := mixOf(perf.WorkloadResult{Name: "calm", Run: calmRun(10)}, perf.WorkloadResult{Name: "orders", Run: run})
			mix.Interrupted, mix.Failure, mix.Warnings = run.Interrupted, run.Failure, run.Warnings
			wantOutcome(t, mix, c.want)
		})
	}
}

// searchOf makes up a search in which 1,000 records/s, or twice a mix's load, held, and two higher steps did not.
func searchOf(scaled bool) *sweep.Limit {
	limit := &sweep.Limit{Confirmed: true, RecordsPerSec: 1000, Limiter: perf.ByCluster, Trials: []sweep.Trial{
		{TargetPerSec: 1100, Reason: "too slow"}, {TargetPerSec: 1000, Passed: true, Answer: true}, {TargetPerSec: 2000, Reason: "far too slow"},
	}}

	for i, observed := range []string{"11 ms", "9 ms", "99 ms"} {
		run := calmRun(1)
		run.Expectations = []perf.Expectation{{Expression: "p99<10ms", Met: limit.Trials[i].Passed, Observed: observed}}
		run.Verdict = perf.Verdict{Limiter: perf.ByCluster, Evidence: "requests took " + observed}
		limit.Steps = append(limit.Steps, run)

		if scaled {
			limit.Scale, limit.BreaksFirst = 2, "orders"
			limit.Trials[i].Scale = limit.Trials[i].TargetPerSec / 500
			limit.Mixes = append(limit.Mixes, mixOf(perf.WorkloadResult{Name: "orders", Run: run}))
		}
	}
	return limit
}

func TestASearchPassesOnlyWithAConfirmedAnswer(t *testing.T) {
	for _, c := range []struct {
		name, want string
		change     func(*sweep.Limit)
	}{
		{"confirmed", "PASS", func(*sweep.Limit) {}},
		{"nothing asked", "", func(l *sweep.Limit) { l.Steps[1].Expectations = nil }},
		{"not confirmed", "INCONCLUSIVE", func(l *sweep.Limit) { l.Confirmed = false }},
		{"no rate held", "FAIL", func(l *sweep.Limit) { l.Confirmed, l.Trials[1] = false, sweep.Trial{} }},
		{"a step could not run", "FAIL", func(l *sweep.Limit) { l.Failure = "no broker answers" }},
		{"interrupted", "INTERRUPTED", func(l *sweep.Limit) { l.Interrupted = true }},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, scaled := range []bool{false, true} {
				limit := searchOf(scaled)
				c.change(limit)
				wantOutcome(t, limit, c.want)
			}
		})
	}

	belowItsLoad := searchOf(true)
	belowItsLoad.Scale = 0.5
	wantOutcome(t, belowItsLoad, "")
}

func TestASearchShowsTheAnswersGoalsAndWhatBrokeJustAboveIt(t *testing.T) {
	const reason = "did not hold: too slow. It was limited by the cluster: requests took 11 ms."
	wantPhrase(t, report.Text, searchOf(false), "The step at 1,100 records/s "+reason+" ✓ met p99<10ms: 9 ms")
	wantPhrase(t, report.Text, searchOf(true), "The step at 2.2× "+reason+" ✓ met p99<10ms in orders: 9 ms")

	keptItsRate := searchOf(false)
	keptItsRate.Steps[0].Verdict.Limiter = perf.ByThrottle
	wantPhrase(t, report.Text, keptItsRate, "did not hold: too slow. ✓ met")
}

func TestTheOutcomesOfProbesPlansAndInspections(t *testing.T) {
	wantOutcome(t, &probe.Result{}, "PASS")
	wantOutcome(t, &probe.Result{Suspects: []int32{1}}, "FAIL")
	wantOutcome(t, &probe.Result{Interrupted: true}, "INTERRUPTED")
	wantOutcome(t, &probe.Result{Warnings: []warning.Warning{{Code: warning.ProbeIncomplete}}}, "INCONCLUSIVE")

	wantOutcome(t, planOf(t, smallPlan), "")
	wantOutcome(t, planOf(t, "brokers=6 target-mbps=100"), "FAIL")

	wantOutcome(t, &inspect.Result{}, "")
	wantOutcome(t, &inspect.Result{Interrupted: true}, "INTERRUPTED")
}

func TestTheLeadingFiguresClaimOnlyWhatWasMeasured(t *testing.T) {
	for want, change := range map[string]func(*perf.Result){
		"**Records lost**: 0; of 10,000":                   func(*perf.Result) {},
		"**Records lost**: unknown":                        func(r *perf.Result) { r.EndToEnd.Unread = 1 },
		"**Not acknowledged**: 3;":                         func(r *perf.Result) { r.Produce.Failed, r.Produce.Unsent = 1, 2 },
		"**End-to-end p99**: 8.00 ms; 99% took no longer":  func(*perf.Result) {},
		"**End-to-end p99**: 8.00 ms; only of the records": func(r *perf.Result) { r.EndToEnd.Lost = 1 },
		"**End-to-end p99**: over 8.00 ms":                 func(r *perf.Result) { r.Warnings = []perf.Warning{{Code: warning.DrainHurried}} },
	} {
		run := calmRun(10)
		run.EndToEnd.Latency = &perf.Latency{P99: 8}
		change(run)
		wantPhrase(t, report.Markdown, run, want)
	}
}

func TestAPlansCostAlwaysSaysWhichCurrencyItIsIn(t *testing.T) {
	const mixed = "give --cross-zone-price if your prices are not in USD"

	assumed := planOf(t, smallPlan)
	wantPhrase(t, report.Markdown, assumed, "**What it costs**: 1,752 USD a month (partial); it leaves out brokers, disk")
	wantNotInProse(t, assumed, mixed)

	wantInProse(t, planOf(t, smallPlan+" broker-price=100"), "2,052 a month in your currency", mixed)
	wantNotInProse(t, planOf(t, smallPlan+" broker-price=100 cross-zone-price=0.01"), "USD")
	wantNotInProse(t, planOf(t, smallPlan+" hardware=kafka.m5.large broker-price=100"), "your currency")
}

func TestARunThatMissedItsRateSaysSoFirst(t *testing.T) {
	const shortfall = "The load was not carried"

	run := calmRun(10)
	if got := render(t, report.Text, run); strings.Contains(got, shortfall) {
		t.Errorf("got %s, want no shortfall in a run that got its rate", got)
	}

	run.Produce.RecordsPerSec = 700
	run.Warnings = []perf.Warning{{Code: warning.RateMissed}}
	wantPhrase(t, report.Markdown, run, shortfall+": it got 70% of its rate.")

	mix := mixOf(perf.WorkloadResult{Name: "calm", Run: calmRun(10)}, perf.WorkloadResult{Name: "orders", Run: run})
	wantPhrase(t, report.Markdown, mix, shortfall+": orders got 70% of its rate.")
}

func TestARecoveryOfTheClientsIsNotOneOfTheReplicas(t *testing.T) {
	const outOfSync = "not all seen back in the ISR"

	run := calmRun(30)
	killed := disrupt(run, "kill", 1, 6, 1)
	killed.ResyncSeconds = seconds(3)
	if got := render(t, report.Markdown, run); strings.Contains(got, outOfSync) {
		t.Errorf("got %s, want no word of replicas that stayed out", got)
	}

	killed.ResyncSeconds = nil
	wantPhrase(t, report.Markdown, run, outOfSync)
}

func TestASweepSaysWhenItsCapMayHideAGain(t *testing.T) {
	_, result := fixture(t, "sweep.json")
	swept, _ := result.(*sweep.Result)

	// The recommended cell of this sweep carries about 95 MB/s.
	for ceiling, want := range map[string]bool{"100MB/s": true, "1000MB/s": false} {
		for _, cell := range swept.Experiments[0].Cells {
			for _, run := range cell.Runs {
				run.Settings["max-throughput"] = ceiling
			}
		}

		if got := strings.Contains(render(t, report.Markdown, swept), "may hide a larger gain"); got != want {
			t.Errorf("under %s: got a word of the cap: %t, want %t", ceiling, got, want)
		}
	}
}

func TestAPlanSaysIfItsPriceDoesNotCoverAYearsGrowth(t *testing.T) {
	for growth, want := range map[string]bool{"monthly-growth=8%": true, "": false} {
		if got := strings.Contains(render(t, report.Markdown, planOf(t, smallPlan+" "+growth)), "To buy ahead"); got != want {
			t.Errorf("with %q: got the advice to buy ahead: %t, want %t", growth, got, want)
		}
	}
}
