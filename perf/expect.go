package perf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const noData = "no data"

func (r *Result) check(expectations []expect.Expectation) {
	r.Expectations = nil
	for _, e := range expectations {
		value, observed, ok := r.figure(e)
		r.Expectations = append(r.Expectations, Expectation{Expression: e.Text, Met: ok && e.Holds(value), Observed: observed})
	}
}

// checkParts gives a merged result the expectations of its parts, and keeps every miss. A bound on a latency or a count
// must hold of the whole as well. A bound on a rate was set for one part's load, and says nothing of the sum.
func (r *Result) checkParts(parts []*Result) error {
	var texts []string
	byText := map[string][]Expectation{}
	for _, part := range parts {
		for _, e := range part.Expectations {
			if byText[e.Expression] == nil {
				texts = append(texts, e.Expression)
			}
			byText[e.Expression] = append(byText[e.Expression], e)
		}
	}

	expectations, err := expect.ParseAll("expectations", texts)
	if err != nil {
		return err
	}
	r.check(expectations)

	for i, e := range expectations {
		whole := &r.Expectations[i]
		inParts := byText[texts[i]]
		misses := slices.DeleteFunc(slices.Clone(inParts), func(e Expectation) bool { return e.Met })

		switch {
		case len(misses) > 0:
			whole.Met = false
			whole.Observed = observedIn(misses, len(parts))
		case e.IsOfThroughput():
			whole.Met = true
			whole.Observed = observedIn(inParts, len(parts))
		}
	}
	return nil
}

// observedIn lists what some of the merged runs showed.
func observedIn(some []Expectation, runs int) string {
	const most = 3

	var figures []string
	for _, e := range some {
		if !slices.Contains(figures, e.Observed) {
			figures = append(figures, e.Observed)
		}
	}
	if len(figures) > most {
		figures = append(figures[:most], "…")
	}
	return fmt.Sprintf("%s (in %d of %s)", strings.Join(figures, "; "), len(some), units.Plural(runs, "run"))
}

// figure returns what an expectation is about, as a number and as text. It is not ok if the run cannot say.
func (r *Result) figure(e expect.Expectation) (value float64, observed string, ok bool) {
	switch e.Source {
	case expect.Throughput:
		return throughputFigure(r.Flow(), e)
	case expect.ConsumeThroughput:
		if r.Consume == nil {
			return 0, noData, false
		}
		return throughputFigure(r.Consume.Flow, e)
	case expect.Recovery:
		return r.recoveryFigure()
	case expect.Count:
		count, ok := r.counts()[e.Figure]
		if !ok {
			return 0, noData, false
		}
		return float64(count), units.Whole(count), true
	default:
		return r.latencyFigure(e)
	}
}

func throughputFigure(flow Flow, e expect.Expectation) (float64, string, bool) {
	switch {
	case flow.Records == 0:
		return 0, noData, false
	case e.InBytes:
		return flow.BytesPerSec, units.Figure(flow.BytesPerSec/units.MB) + " MB/s", true
	}
	return flow.RecordsPerSec, units.Figure(flow.RecordsPerSec) + " records/s", true
}

// counts holds only what the run really counted: with nothing sent, "failed==0" proves nothing.
func (r *Result) counts() map[string]int64 {
	counts := map[string]int64{}
	if p := r.Produce; p != nil && p.Records+p.Failed+p.Unconfirmed > 0 {
		counts["failed"], counts["unconfirmed"], counts["unsent"] = p.Failed+p.Unconfirmed, p.Unconfirmed, p.Unsent
	}
	if e := r.EndToEnd; e != nil && r.Produce.Records > 0 {
		counts["duplicated"], counts["redelivered"], counts["lag"] = e.Duplicated, e.Redelivered, e.MaxLag
		if !e.Unordered {
			counts["reordered"] = e.Reordered
		}
		if e.Unread+e.Expired == 0 || e.Lost > 0 {
			counts["lost"] = e.Lost
		}
	}
	return counts
}

func (r *Result) latencyFigure(e expect.Expectation) (float64, string, bool) {
	if r.Produce == nil {
		return 0, noData, false
	}

	l := r.Produce.Latency
	absent := r.Produce.Failed + r.Produce.Unconfirmed + r.Produce.Unsent
	switch {
	case e.Source == expect.SendLatency:
		l = r.Produce.SendLatency
		absent -= r.Produce.Unsent
	case e.Source == expect.EndToEndLatency && r.EndToEnd != nil:
		l = r.EndToEnd.Latency
		absent += r.EndToEnd.unseen()
	case e.Source == expect.EndToEndLatency:
		l = nil
	}

	if l == nil {
		return 0, noData, false
	}

	statistic := map[string]struct{ value, tail float64 }{
		"mean": {l.Mean, 0}, "p50": {l.P50, 0.5}, "p95": {l.P95, 0.05}, "p99": {l.P99, 0.01}, "p999": {l.P999, 0.001}, "max": {l.Max, 0},
	}[e.Figure]

	observed := units.Figure(statistic.value) + " ms"
	switch {
	case e.Source == expect.EndToEndLatency && r.Warned(warning.DrainHurried):
		return 0, "over " + observed + ", since the consumers never caught up at their own pace", false
	case r.Warned(warning.ThroughputCapped):
		return 0, observed + ", but under less load than was asked for", false
	case e.Source != expect.EndToEndLatency && r.EndToEnd != nil:
		observed += " to the acknowledgement (e2e." + e.Figure + " is end to end)"
	}

	// A record that never arrived is infinitely late. If they fill the tail, the percentile is theirs.
	timed := l.Count
	if e.Source == expect.EndToEndLatency { // Each group times a record, but an absent one counts once.
		timed = min(timed, max(0, r.Produce.Records-r.EndToEnd.unseen()))
	}
	if float64(absent) > statistic.tail*float64(absent+timed) {
		return 0, fmt.Sprintf("%s, but %s never arrived", observed, units.Plural(absent, "due record")), false
	}
	return statistic.value, observed, true
}

// unseen counts the acknowledged records that some group never got.
func (e *EndToEnd) unseen() int64 { return e.Lost + e.Unread + e.Superseded + e.Expired }
