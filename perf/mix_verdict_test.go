package perf

import (
	"slices"
	"testing"

	"github.com/kperf/kperf/internal/warning"
)

// pacedWorkload returns a workload that asked for 100 records a second.
func pacedWorkload(name string, got float64, limiter Limiter, codes ...WarningCode) WorkloadResult {
	run := &Result{
		Produce: &Produce{Flow: Flow{TargetPerSec: 100, RecordsPerSec: got, Seconds: 10}},
		Verdict: Verdict{Limiter: limiter, Evidence: "that of " + name},
	}
	for _, code := range codes {
		run.Warnings = append(run.Warnings, Warning{Code: code, Message: "It happened."})
	}
	return WorkloadResult{Name: name, Run: run}
}

func TestTheVerdictOfAMixIsThatOfTheWorkloadThatFaredWorst(t *testing.T) {
	held := pacedWorkload("held", 100, ByThrottle)
	caughtUp := pacedWorkload("caught-up", 100, ByArrivals)
	flatOut := pacedWorkload("flat-out", 100, ByCluster)
	short := pacedWorkload("short", 80, ByCluster, warning.RateMissed)
	shorter := pacedWorkload("shorter", 30, ByQuota, warning.RateMissed)

	calledOff := pacedWorkload("called-off", 0, "")
	calledOff.Run.Failure = "It was not measured."
	refused := pacedWorkload("refused", 0, "")
	refused.Run.Failure = "Records failed."
	refused.Run.Produce.Errors = []ErrorCount{{Kind: "MESSAGE_TOO_LARGE"}}

	for _, c := range []struct {
		workloads []WorkloadResult
		limiter   Limiter
		workload  string
		failure   string
	}{
		{workloads: []WorkloadResult{held, caughtUp}, limiter: ByThrottle},
		{workloads: []WorkloadResult{held, flatOut}, limiter: ByCluster, workload: "flat-out"},
		{workloads: []WorkloadResult{flatOut, short, held}, limiter: ByCluster, workload: "short"},
		{workloads: []WorkloadResult{short, shorter}, limiter: ByQuota, workload: "shorter"},
		{workloads: []WorkloadResult{held, pacedWorkload("never-ran", 0, "")}},
		{workloads: []WorkloadResult{calledOff, shorter, refused}, workload: "refused", failure: "refused: Records failed."},
	} {
		mix := &MixResult{Workloads: c.workloads}
		mix.judge()

		if mix.Verdict.Limiter != c.limiter || mix.Verdict.Workload != c.workload {
			t.Errorf("got %q in %q, want %q in %q", mix.Verdict.Limiter, mix.Verdict.Workload, c.limiter, c.workload)
		}
		if mix.Failure != c.failure {
			t.Errorf("got failure %q, want %q", mix.Failure, c.failure)
		}
	}
}

func TestAMixWarnsOnceOnEachSubjectAndSaysWhoseItIs(t *testing.T) {
	mix := &MixResult{Workloads: []WorkloadResult{
		pacedWorkload("orders", 100, ByThrottle, warning.ShortRun),
		pacedWorkload("clicks", 50, ByCluster, warning.ShortRun, warning.RateMissed),
	}}
	mix.judge()

	want := []Warning{{warning.ShortRun, "It happened."}, {warning.RateMissed, "clicks: It happened."}}
	if !slices.Equal(mix.Warnings, want) {
		t.Errorf("got %+v, want %+v", mix.Warnings, want)
	}
}

func TestAMixSaysWhenItsWorkloadsCompetedInsideTheGenerator(t *testing.T) {
	for busyWhileLateRan, want := range map[float64]bool{0.3: false, 0.95: true} {
		late := pacedWorkload("late", 100, ByThrottle)
		late.Run.Generator = Generator{Busy: busyWhileLateRan, Cores: 2}

		mix := &MixResult{Generator: Generator{Busy: 0.2, Cores: 2}, Workloads: []WorkloadResult{pacedWorkload("early", 100, ByThrottle), late}}
		mix.judge()

		if got := mix.Total().Warned(warning.GeneratorBound); got != want {
			t.Errorf("busy %v: got a warning %v, want %v", busyWhileLateRan, got, want)
		}
	}
}
