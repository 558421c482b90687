package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/kperf/kperf/perf"
)

// drill is what happened to the cluster during a run or a mix, and what that did to the workloads.
// A run is treated as a mix of one workload with no name.
type drill struct {
	events      []perf.Event
	disruptions []disruption // in order of time
	workloads   []perf.WorkloadResult
}

// disruption is one fault or change of the cluster, with its impact on each workload that was running.
type disruption []impact

// impact is what one disruption did to one workload.
type impact struct {
	perf.Disruption
	workload perf.WorkloadResult
}

func (v runView) drill() drill { return newDrill(v.Events, []perf.WorkloadResult{{Run: v.Result}}) }

func (v mixView) drill() drill { return newDrill(v.Events, v.Workloads) }

func newDrill(events []perf.Event, workloads []perf.WorkloadResult) drill {
	var impacts []impact
	for _, w := range workloads {
		for _, d := range w.Run.Disruptions {
			impacts = append(impacts, impact{d, w})
		}
	}

	d := drill{events: events, workloads: workloads}
	for _, i := range impacts {
		place := slices.IndexFunc(d.disruptions, func(known disruption) bool { return known.includes(i) })
		if place < 0 {
			place = len(d.disruptions)
			d.disruptions = append(d.disruptions, nil)
		}
		d.disruptions[place] = append(d.disruptions[place], i)
	}

	slices.SortStableFunc(d.disruptions, func(a, b disruption) int { return cmp.Compare(a[0].at(), b[0].at()) })
	return d
}

// includes reports whether an impact is that of the same disruption on another workload.
func (d disruption) includes(i impact) bool {
	const sameMoment = 1 // This many seconds allow for the workloads' clocks, each of which starts on its own.

	if d[0].Cause != i.Cause || math.Abs(d[0].at()-i.at()) > sameMoment {
		return false
	}
	return !slices.ContainsFunc(d, func(known impact) bool { return known.workload.Run == i.workload.Run })
}

// at returns when the disruption began, on the clock of the mix.
func (i impact) at() float64 { return i.workload.StartSeconds + i.At }

// onlyReads reports whether the workload has no producers, and so no latency, write gap or errors.
func (i impact) onlyReads() bool { return i.workload.Run.Produce == nil }

func (i impact) unrecovered() bool { return i.RecoverySeconds == nil }

// whyUnrecovered is never empty, even for a result that gives no reason.
func (i impact) whyUnrecovered() string {
	return cmp.Or(i.Unrecovered, "the run did not see latency and lag return to normal")
}

func (d drill) impacts() []impact { return slices.Concat(d.disruptions...) }

func (d drill) unrecovered() bool { return slices.ContainsFunc(d.impacts(), impact.unrecovered) }

// worseFirst orders impacts by their recovery, of which none is the worst, and then by their write gap.
func worseFirst(a, b impact) int {
	return cmp.Or(
		cmp.Compare(secondsOr(b.RecoverySeconds, math.Inf(1)), secondsOr(a.RecoverySeconds, math.Inf(1))),
		cmp.Compare(secondsOr(b.WriteGapSeconds, 0), secondsOr(a.WriteGapSeconds, 0)),
	)
}

// worstOf needs at least one impact. Of equals it returns the first.
func worstOf(impacts []impact) impact { return slices.MinFunc(impacts, worseFirst) }

func secondsOr(seconds *float64, ifUnseen float64) float64 {
	if seconds == nil {
		return ifUnseen
	}
	return *seconds
}

// longestWriteGap is nil if no impact has one.
func longestWriteGap(impacts []impact) (longest *float64) {
	for _, i := range impacts {
		if secondsOr(i.WriteGapSeconds, -1) > secondsOr(longest, -1) {
			longest = i.WriteGapSeconds
		}
	}
	return longest
}
