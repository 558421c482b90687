package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/perf"
)

// withProvenance adds a result's labels and environment to the view of any kind.
type withProvenance struct {
	view
	origin perf.Provenance
}

func (v withProvenance) document() *document.Document {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(v.origin.Labels)) {
		labels = append(labels, key+"="+v.origin.Labels[key])
	}

	environment := v.origin.Environment
	facts := only([]document.Fact{
		{Name: "labels", Value: strings.Join(labels, ", ")},
		{Name: "Kafka", Value: environment.Kafka},
		{Name: "kperf", Value: environment.Kperf},
		{Name: "host", Value: environment.Host},
	}, func(fact document.Fact) bool { return fact.Value != "" })

	// A terminal shows them only for a result with labels, which someone means to keep.
	d := v.view.document()
	d.Add(document.Section{Heading: "Environment", Facts: facts, Detail: len(labels) == 0})
	return d
}

// sheet repeats the provenance in every row, so that the sheets of many results can be joined. Rows that stand for
// other results have theirs already.
func (v withProvenance) sheet() *sheet {
	s := v.view.sheet()
	if s.rowsHaveProvenance {
		return s
	}

	rows := s.rows
	s.rows = nil
	for _, row := range rows {
		s.rows = append(s.rows, row)
		s.provenance(v.origin)
	}
	return s
}

// provenance adds to the last row what is known of where it came from.
func (s *sheet) provenance(origin perf.Provenance) {
	if environment := origin.Environment; environment != (perf.Environment{}) {
		s.text("kperf_version", environment.Kperf)
		s.text("kafka_version", environment.Kafka)
		s.text("host", environment.Host)
	}

	for _, key := range slices.Sorted(maps.Keys(origin.Labels)) {
		s.text("label_"+key, origin.Labels[key])
	}
}
