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

// These are the sources of figures.
const (
	ScheduleLatency Source = iota
	SendLatency
	EndToEndLatency
	Throughput // Throughput is the producers' if there are any, and otherwise the consumers'.
	ConsumeThroughput
	Count
	Recovery // Recovery is the longest of any disruption.
)

// Expectation is a condition on one figure.
type Expectation struct {
	Text    string
	Source  Source
	Figure  string  // Figure is a statistic of a latency, or the name of a count.
	Bound   float64 // Bound is in milliseconds, in records or bytes a second, or a count.
	InBytes bool

	operator string
}

var (
	statistics = []string{"mean", "p50", "p95", "p99", "p999", "max"}
	counts     = []string{"failed", "unconfirmed", "unsent", "lost", "duplicated", "redelivered", "reordered", "lag"}
	syntax     = regexp.MustCompile(`^\s*([\w.]+)\s*(<=|>=|==|!=|<|>|=)\s*(\S.*?)\s*$`)
	percentile = regexp.MustCompile(`(^|\.)p[\d.]+$`)

	metrics, names = listMetrics()
)

// listMetrics returns an expectation with no bound for the name of each figure, and the names in order.
func listMetrics() (map[string]Expectation, []string) {
	all := map[string]Expectation{}
	var names []string
	add := func(name string, source Source, figure string) {
		all[name] = Expectation{Source: source, Figure: figure}
		names = append(names, name)
	}

	for source, prefix := range []string{ScheduleLatency: "", SendLatency: "send.", EndToEndLatency: "e2e."} {
		for _, statistic := range statistics {
			add(prefix+statistic, Source(source), statistic)
		}
	}
	add("throughput", Throughput, "")
	add("consume.throughput", ConsumeThroughput, "")
	add("recovery", Recovery, "")
	for _, name := range counts {
		add(name, Count, name)
	}
	return all, names
}

// Parse reads one expectation.
func Parse(text string) (Expectation, error) {
	parts := syntax.FindStringSubmatch(text)
	if parts == nil {
		return Expectation{}, fmt.Errorf(
			"%q is not an expectation such as 'p99<50ms'; quote it, or the shell takes < and >", text)
	}
	figure := parts[1]
	operator := parts[2]
	bound := parts[3]

	name := strings.Replace(strings.ToLower(figure), "p99.9", "p999", 1)
	e, known := metrics[name]
	if !known {
		return e, fmt.Errorf("%q: unknown figure %q%s", text, figure, hint(name))
	}
	if e.Source != Count && !strings.ContainsAny(operator, "<>") {
		return e, fmt.Errorf("%q: a measured figure never equals a bound exactly; use < or >", text)
	}

	e.Text = strings.TrimSpace(text)
	e.operator = operator
	if err := e.setBound(bound); err != nil {
		return e, fmt.Errorf("%q: %w", text, err)
	}
	return e, nil
}

// hint says what could be written in place of an unknown figure. Someone who asks for p90 has not
// mistyped p50, so a percentile gets the whole list.
func hint(name string) string {
	if percentile.MatchString(name) {
		return "; a latency has " + strings.Join(statistics, ", ")
	}
	return problem.Suggest(name, names)
}

// setBound reads the bound as a rate, a count or a time, whichever the figure is.
func (e *Expectation) setBound(text string) error {
	switch e.Source {
	case Throughput, ConsumeThroughput:
		rate, err := units.ParseRate(text)
		e.Bound, e.InBytes = rate.PerSecond, rate.InBytes
		return err
	case Count:
		count, err := units.Number(text)
		e.Bound = count
		return err
	default:
		latency, err := units.Duration(text, 0)
		e.Bound = units.Milliseconds(latency)
		return err
	}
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
	if e.Source == Count {
		return e.Figure != "failed" && e.Figure != "unconfirmed" && e.Figure != "unsent"
	}
	return e.Source == EndToEndLatency || e.Source == ConsumeThroughput
}

// IsOfThroughput reports whether the figure is a rate, of producers or of consumers.
func (e Expectation) IsOfThroughput() bool {
	return e.Source == Throughput || e.Source == ConsumeThroughput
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
