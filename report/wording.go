package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// limitedBy names a verdict's limiter, with its resource.
func limitedBy(v perf.Verdict) string {
	return limiterName(v.Limiter) + when(v.Resource != "", " ("+string(v.Resource)+")")
}

// nextSteps returns what to try next, if there is any advice. That for the generator is in a warning already.
func nextSteps(limiter perf.Limiter, next string) []string {
	return nonEmpty(when(limiter != perf.ByGenerator, next))
}

func limiterName(l perf.Limiter) string {
	switch l {
	case perf.ByRoundTrip:
		return "the round trip"
	case perf.ByOutage:
		return "an outage"
	case perf.ByUnknown:
		return "an unknown cause"
	case perf.ByQuota:
		return "a quota"
	case perf.BySlowBroker:
		return "one slow broker"
	case perf.ByArrivals:
		return "the arrival of new records"
	default:
		return "the " + string(l)
	}
}

func mbps(bytesPerSec float64) string { return units.Figure(bytesPerSec / units.MB) }

func warningsOf(warnings ...perf.Warning) (out []warning.Warning) {
	for _, w := range warnings {
		out = append(out, warning.Warning{Code: warning.Code(w.Code), Message: w.Message})
	}
	return out
}

// settingFacts lists the named settings before Kafka's own keys.
func settingFacts(texts perf.Settings) (facts []document.Fact) {
	for _, dotted := range []bool{false, true} {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if strings.Contains(name, ".") == dotted {
				facts = append(facts, document.Fact{Name: name, Value: texts[name]})
			}
		}
	}
	return facts
}

// commonSettings returns the settings that have one value in all of the given ones.
func commonSettings(each []perf.Settings) (common perf.Settings) {
	for _, one := range each {
		if common == nil {
			common = maps.Clone(one)
		}
		maps.DeleteFunc(common, func(name, value string) bool { return one[name] != value })
	}
	return common
}

// clusterPlace names a cluster by its kind if kperf started it, and else by its first address.
func clusterPlace(cluster perf.Cluster, texts perf.Settings) string {
	switch cluster.Kind {
	case perf.Embedded:
		return "embedded cluster"
	case perf.Kafka:
		return "local Apache Kafka"
	default:
		first, _, _ := strings.Cut(texts["bootstrap-server"], ",")
		return first
	}
}

func clusterName(cluster perf.Cluster, texts perf.Settings) string {
	return clusterPlace(cluster, texts) + ", " + units.Plural(cluster.Brokers, "broker")
}

const interruptedText = "Interrupted: this result is partial."

func afterWarmup(saved *settings.Config) string {
	return when(saved.Warmup > 0, ", after "+units.DurationText(saved.Warmup)+" of warm-up")
}

func checkText(e *perf.EndToEnd) string {
	return fmt.Sprintf("%s lost, %s duplicated", units.Whole(e.Lost), units.Whole(e.Duplicated)) +
		when(!e.Unordered, ", "+units.Whole(e.Reordered)+" out of order") +
		when(e.Unordered || e.Redelivered > 0, ", "+units.Whole(e.Redelivered)+" redelivered") +
		when(e.Unacknowledged > 0, ", "+units.Whole(e.Unacknowledged)+" never acknowledged")
}

func errorLines(run *perf.Result) (lines []string) {
	if run.Produce == nil {
		return nil
	}
	for _, e := range run.Produce.Errors {
		lines = append(lines, fmt.Sprintf("%s × %s: %s", units.Whole(e.Records), e.Kind, e.Message))
	}
	return lines
}

// clockText prints a time on the clock of a mix, to a tenth of a second.
func clockText(seconds float64) string { return strings.TrimSuffix(units.Grouped(seconds, 1), ".0") }

// scaleText prints how many times its own rates a mix was run at.
func scaleText(scale float64) string { return units.Short(scale) + "×" }

// figureIfAny leaves a cell empty for 0, which stands for a figure that was not measured.
func figureIfAny(value float64) string { return when(value > 0, units.Figure(value)) }

var workloadColumn = document.Column{Title: "workload", Names: true}

// spare returns a column of numbers that a terminal may drop, the highest rank first.
func spare(title string, rank int) document.Column {
	return document.Column{Title: title, Number: true, Spare: rank}
}

// numbers returns right-aligned columns.
func numbers(titles ...string) (columns []document.Column) {
	for _, title := range titles {
		columns = append(columns, document.Column{Title: title, Number: true})
	}
	return columns
}

// table returns a table of one text column and some of numbers.
func table(first string, rest ...string) *document.Table {
	return &document.Table{Columns: append([]document.Column{{Title: first}}, numbers(rest...)...)}
}

func either(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

func when(condition bool, text string) string { return either(condition, text, "") }

func p99Text(l *perf.Latency) string {
	if l == nil {
		return ""
	}
	return units.Figure(l.P99)
}

func signedPercent(share float64) string {
	return either(math.Abs(share) < 0.005, "0%", fmt.Sprintf("%+.0f%%", 100*share))
}
