// Package expect reads expectations such as p99<50ms, and compares a figure with one.
package expect

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// Source is where in a result a figure comes from.
type Source int

// The sources of figures.
const (
	ScheduleLatency Source = iota
	SendLatency
	EndToEndLatency
	Throughput // of the producers if there are any, else of the consumers
	ConsumeThroughput
	Count
)

// Expectation is a condition on one figure.
type Expectation struct {
	Text    string
	Source  Source
	Figure  string  // a statistic of a latency, or the name of a count
	Bound   float64 // milliseconds, records or bytes a second, or a count
	InBytes bool

	operator string
}

var (
	statistics = []string{"mean", "p50", "p95", "p99", "p999", "max"}
	counts     = []string{"failed", "unconfirmed", "unsent", "lost", "duplicated", "reordered", "lag"}
	syntax     = regexp.MustCompile(`^\s*([\w.]+)\s*(<=|>=|==|!=|<|>|=)\s*(\S.*?)\s*$`)
	percentile = regexp.MustCompile(`(^|\.)p[\d.]+$`)

	metrics, names = listMetrics()
)

func listMetrics() (map[string]Expectation, []string) {
	all, names := map[string]Expectation{}, []string(nil)
	add := func(name string, source Source, figure string) {
		all[name], names = Expectation{Source: source, Figure: figure}, append(names, name)
	}
	for source, prefix := range []string{ScheduleLatency: "", SendLatency: "send.", EndToEndLatency: "e2e."} {
		for _, statistic := range statistics {
			add(prefix+statistic, Source(source), statistic)
		}
	}
	add("throughput", Throughput, "")
	add("consume.throughput", ConsumeThroughput, "")
	for _, name := range counts {
		add(name, Count, name)
	}
	return all, names
}

// Parse reads one expectation.
func Parse(text string) (Expectation, error) {
	parts := syntax.FindStringSubmatch(text)
	if parts == nil {
		return Expectation{}, fmt.Errorf("%q is not an expectation such as 'p99<50ms'; quote it, or the shell takes < and >", text)
	}
	name := strings.Replace(strings.ToLower(parts[1]), "p99.9", "p999", 1)
	e, known := metrics[name]
	if !known {
		hint := problem.Suggest(name, names)
		if percentile.MatchString(name) { // p90 is no slip for p50
			hint = "; a latency has " + strings.Join(statistics, ", ")
		}
		return e, fmt.Errorf("%q: unknown figure %q%s", text, parts[1], hint)
	}
	if e.Source != Count && !strings.ContainsAny(parts[2], "<>") {
		return e, fmt.Errorf("%q: a measured figure never equals a bound exactly; use < or >", text)
	}
	e.Text, e.operator = strings.TrimSpace(text), parts[2]
	var err error
	switch e.Source {
	case Throughput, ConsumeThroughput:
		var rate units.Rate
		rate, err = units.ParseRate(parts[3])
		e.Bound, e.InBytes = rate.PerSecond, rate.InBytes
	case Count:
		e.Bound, err = units.Number(parts[3])
	default:
		bound, durationErr := units.Duration(parts[3], 0)
		e.Bound, err = units.Milliseconds(bound), durationErr
	}
	if err != nil {
		return e, fmt.Errorf("%q: %w", text, err)
	}
	return e, nil
}

// ParseAll reads expectations that came from one place. Its error is a problem.List.
func ParseAll(where string, texts []string) ([]Expectation, error) {
	var problems problem.List
	all := make([]Expectation, len(texts))
	for i, text := range texts {
		var err error
		all[i], err = Parse(text)
		problems.Merge(where, err)
	}
	return all, problems.Err()
}

// NeedsConsumers reports whether only a run with consumers has the figure.
func (e Expectation) NeedsConsumers() bool {
	return e.Source == EndToEndLatency || e.Source == ConsumeThroughput ||
		e.Source == Count && e.Figure != "failed" && e.Figure != "unconfirmed" && e.Figure != "unsent"
}

// Holds compares a figure with the bound.
func (e Expectation) Holds(value float64) bool {
	if value < e.Bound {
		return strings.HasPrefix(e.operator, "<") || e.operator == "!="
	}
	if value > e.Bound {
		return strings.HasPrefix(e.operator, ">") || e.operator == "!="
	}
	return strings.HasSuffix(e.operator, "=") && e.operator != "!="
}
