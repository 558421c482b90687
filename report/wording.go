package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func limiterName(l perf.Limiter) string {
	switch l {
	case perf.ByQuota:
		return "a quota"
	case perf.BySlowBroker:
		return "one slow broker"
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
func settingFacts(settings perf.Settings) (facts []document.Fact) {
	for _, dotted := range []bool{false, true} {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			if strings.Contains(name, ".") == dotted {
				facts = append(facts, document.Fact{Name: name, Value: settings[name]})
			}
		}
	}
	return facts
}

func clusterName(r *perf.Result) string {
	name := map[perf.ClusterKind]string{perf.Embedded: "embedded cluster", perf.Kafka: "local Apache Kafka"}[r.Cluster.Kind]
	if name == "" {
		name, _, _ = strings.Cut(r.Settings["bootstrap-server"], ",")
	}
	return name + ", " + units.Plural(r.Cluster.Brokers, "broker")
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
