package apache

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// printMetrics prints the Java client's metrics that scripts look for. Rates are over the measurement, not Java's last minute.
func (p *Printer) printMetrics(r *perf.Result) {
	flow, group := r.Flow(), "producer-metrics"
	var requests, requestMs float64
	for _, b := range flow.Brokers {
		requests += float64(b.Requests)
		requestMs += b.MeanRequestMs * float64(b.Requests)
	}

	wireRate := units.Ratio(flow.WireBytes, flow.Seconds)
	var values map[string]float64
	if produce := r.Produce; produce != nil {
		values = map[string]float64{
			"batch-size-avg": flow.BatchBytes, "compression-rate-avg": units.Ratio(1, flow.CompressionRatio),
			"outgoing-byte-rate": wireRate,
			"record-send-rate":   flow.RecordsPerSec, "record-send-total": float64(flow.Records),
			"record-error-total":  float64(produce.Failed + produce.Unconfirmed),
			"request-latency-avg": units.Ratio(requestMs, requests), "request-total": requests,
			"records-per-request-avg":   units.Ratio(flow.Records, requests),
			"produce-throttle-time-avg": units.Ratio(1000*flow.ThrottleSeconds, requests),
		}
	} else if c := r.Consume; c != nil {
		group, values = "consumer-fetch-manager-metrics", map[string]float64{
			"records-consumed-total": float64(flow.Records), "records-consumed-rate": flow.RecordsPerSec,
			"records-lag-max":      float64(c.MaxPartitionLag),
			"bytes-consumed-total": float64(flow.WireBytes), "bytes-consumed-rate": wireRate,
			"fetch-latency-avg": units.Ratio(requestMs, requests), "fetch-total": requests,
		}
	}

	if ReadsShareGroup(p.Config) {
		group = "consumer-share-fetch-manager-metrics"
		delete(values, "records-lag-max") // A share consumer has no position of its own.
	}

	fullName := func(name string) string {
		return fmt.Sprintf("%s:%s:{client-id=%s}", group, name, r.Settings[settings.ClientID])
	}

	width := 0
	for name := range values {
		width = max(width, len(fullName(name)))
	}

	fmt.Fprintf(p.Out, "\n%-*s   Value\n", width, "Metric Name")
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(p.Out, "%-*s : %.3f\n", width, fullName(name), values[name])
	}
}
