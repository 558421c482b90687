package sweep

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/perf"
)

// parts returns the run of each workload, in each step if it is a search.
func (o Once) parts() (runs []*perf.Result) {
	mixes := []*perf.MixResult{o.Mix}
	switch {
	case o.Run != nil:
		return []*perf.Result{o.Run}
	case o.Limit != nil && len(o.Limit.Mixes) == 0:
		return o.Limit.Steps
	case o.Limit != nil:
		mixes = o.Limit.Mixes
	}

	for _, mix := range mixes {
		for _, w := range mix.Workloads {
			runs = append(runs, w.Run)
		}
	}
	return runs
}

// failure says why the figures are no sample of their cell, or is "". A miss of an expectation is not a failure,
// and the answer of a search that was not confirmed is.
func (o Once) failure() string {
	unfair := ""
	if disturbance := o.disturbance(); disturbance != "" {
		unfair = "The cluster changed (" + disturbance + "), so the run is no fair sample and is left out."
	}

	switch {
	case o.Run != nil:
		return cmp.Or(o.Run.Failure, unfair)
	case o.Mix != nil:
		return cmp.Or(o.Mix.Failure, unfair)
	case o.Limit.sample() < 0:
		return cmp.Or(o.Limit.Failure, unfair, o.Limit.Conclusion)
	}
	return cmp.Or(o.Limit.Steps[o.Limit.sample()].Failure, unfair)
}

// disturbance lets a search off a change of the cluster that did not decide its answer, because it repeats such a step.
func (o Once) disturbance() string {
	switch {
	case o.Run != nil:
		return o.Run.Disturbance()
	case o.Mix != nil:
		return o.Mix.Disturbance()
	case o.Limit.Limiter == perf.ByOutage:
		return "in the step that ended the search"
	case o.Limit.sample() >= 0:
		return o.Limit.Steps[o.Limit.sample()].Disturbance()
	}
	return ""
}

// sample returns the index of the step that confirmed a search or, if every rate missed an expectation, of the last
// one. Otherwise it is -1.
func (l *Limit) sample() int {
	last := len(l.Steps) - 1

	switch {
	case l.Confirmed:
		return slices.Index(l.Steps, l.Answer())
	case l.Answer() == nil && l.Failure == "" && last >= 0 && !l.Steps[last].Met():
		return last
	}
	return -1
}

// add records a run in its cell, failed or not.
func (e *ExperimentResult) add(cell *Cell, once Once) {
	failure := once.failure()

	switch {
	case once.Limit != nil:
		e.addLimit(cell, once.Limit, failure)
	case once.Mix != nil:
		once.Mix.Failure = failure
		cell.Mixes = append(cell.Mixes, once.Mix)
		cell.Runs = append(cell.Runs, focusOn(e.Focus, once.Mix))
	default:
		once.Run.Failure = failure
		cell.Runs = append(cell.Runs, once.Run)
		takeTopicShape(cell.Settings, once.Run)
	}
}

func (e *ExperimentResult) addLimit(cell *Cell, limit *Limit, failure string) {
	cell.Limits = append(cell.Limits, limit)

	switch {
	case failure != "":
		e.addFailure(cell, failure)
	case e.isMix():
		e.add(cell, Once{Mix: limit.Mixes[limit.sample()]})
	default:
		e.add(cell, Once{Run: limit.Steps[limit.sample()]})
	}
}

func (e *ExperimentResult) addFailure(cell *Cell, reason string) {
	failed := &perf.Result{Kind: "run", Version: 1, Mode: e.Mode, Settings: cell.Settings, Warnings: []perf.Warning{}, Failure: reason}
	cell.Runs = append(cell.Runs, failed)
}

// recorded returns what was added to a cell, as it was added.
func (c *Cell) recorded() (all []Once) {
	switch {
	case len(c.Limits) > 0:
		for _, limit := range c.Limits {
			all = append(all, Once{Limit: limit})
		}
	case len(c.Mixes) > 0:
		for _, mix := range c.Mixes {
			all = append(all, Once{Mix: mix})
		}
	default:
		for _, run := range c.Runs {
			all = append(all, Once{Run: run})
		}
	}
	return all
}

// topicShape names the settings that a running cluster decides.
var topicShape = []string{"partitions", "replication-factor"}

func takeTopicShape(into perf.Settings, run *perf.Result) {
	for _, name := range topicShape {
		if text := run.Settings[name]; text != "" {
			into[name] = text
		}
	}
}
