package run

import (
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// warnOfShortfall says if a records file was too small for a load. It goes by the batches that were sent, because the
// pace and the compression ratio decide how many records those hold.
func (w *workload) warnOfShortfall(sent *Sent) {
	var compressed float64
	if w.client.Producer.Codec != client.Uncompressed {
		compressed = units.Ratio(sent.Traffic.Records, sent.Traffic.Batches)
	}

	partitions := max(1, len(w.layout.Partitions)/len(w.layout.Topics))
	if shortfall := w.Pool.Shortfall(partitions, compressed); shortfall != "" {
		w.warn(warning.PayloadShape, "%s", shortfall)
	}
}
