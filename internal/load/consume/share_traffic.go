package consume

import (
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/traffic"
)

// meterShared counts a share group's batches, of which franz-go tells no hook. A broker sends a batch whole even where it
// gives the member only some of its records, so one batch may cross the wire many times.
func (m *member) meterShared(slot int, p *kmsg.ShareFetchResponseTopicPartition) {
	if slot < 0 || len(p.Records) == 0 {
		return
	}
	meter := m.group.consumers.traffic
	broker := m.spec.Leaders.Current().Of[slot]

	for batch := range recordbatch.All(p.Records) {
		var records int64
		for _, acquired := range p.AcquiredRecords {
			records += max(0, min(acquired.LastOffset+1, batch.NextOffset())-max(acquired.FirstOffset, batch.FirstOffset()))
		}

		if size := int64(len(batch)); !batch.Control() {
			records = min(records, batch.Count())
			meter.Batch(broker, slot, records, size, size)
			meter.Withhold(batch.Count() - records)
		}
	}
}

// meteredDecompressor adds to the traffic what meterShared cannot see: how much larger the batches are without compression.
type meteredDecompressor struct {
	kgo.Decompressor
	meter *traffic.Meter
}

func (d meteredDecompressor) Decompress(compressed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	plain, err := d.Decompressor.Decompress(compressed, codec)
	if err == nil {
		d.meter.Expand(int64(len(plain) - len(compressed)))
	}
	return plain, err
}
