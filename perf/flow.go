package perf

import (
	"math"
	"time"

	"github.com/kperf/kperf/internal/load/traffic"
	"github.com/kperf/kperf/internal/units"
)

// scale returns amount × part / whole.
func scale(amount, part, whole int64) int64 {
	if part == whole {
		return amount
	}
	return int64(math.Round(float64(amount) * units.Ratio(part, whole)))
}

// flow describes counted records. The wire may have carried more, such as a consumer's last fetch, and is scaled to the count.
func (s *session) flow(records, bytes int64, window time.Duration, wire traffic.Totals) Flow {
	f := Flow{
		Engine: Engine(s.config.Engine), Records: records, Bytes: bytes, WireBytes: scale(wire.WireBytes, records, wire.Records),
		BatchRecords: units.Ratio(wire.Records, wire.Batches), BatchBytes: units.Ratio(wire.WireBytes, wire.Batches),
		CompressionRatio: units.Ratio(wire.PlainBytes, wire.WireBytes),
	}
	f.setWindow(window.Seconds())
	for _, b := range wire.Brokers {
		f.ThrottleSeconds = max(f.ThrottleSeconds, b.Throttled.Seconds())
		f.Brokers = append(f.Brokers, BrokerShare{
			ID: b.ID, Records: scale(b.Records, records, wire.Records), WireBytes: scale(b.WireBytes, records, wire.Records),
			Requests:      b.Requests,
			MeanRequestMs: units.Ratio(units.Milliseconds(b.RequestTime), b.Requests), MaxRequestMs: units.Milliseconds(b.SlowestRequest),
			Busy: min(1, units.Ratio(b.Busy.Seconds(), f.Seconds)),
		})
	}
	for slot, count := range wire.Partitions {
		partition := s.layout.Partitions[slot]
		f.Partitions = append(f.Partitions, PartitionShare{partition.Topic, partition.ID, scale(count, records, wire.Records)})
	}
	return f
}

func (f *Flow) setWindow(seconds float64) {
	f.Seconds, f.RecordsPerSec, f.BytesPerSec = seconds, units.Ratio(f.Records, seconds), units.Ratio(f.Bytes, seconds)
}
