package consume

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/recordbatch"
)

// count walks a partition's batches in place, for the exact size of their keys and values.
func (m *member) count(broker int32, part fetched, decompressor kgo.Decompressor) error {
	m.counting.RLock()
	defer m.counting.RUnlock()
	m.mu.Lock()
	owned := m.cursors[part.slot] == part.cursor
	m.mu.Unlock()
	for batch := range recordbatch.All(part.batches) {
		if !owned || m.reading.Err() != nil {
			return nil
		}
		if m.spec.Client.Consumer.CheckCRCs && !batch.Intact() {
			return recordbatch.ErrCorrupt
		}
		if batch.Control() || batch.Count() == 0 {
			m.advance(part.slot, batch.NextOffset())
			continue
		}
		records, err := batch.Records(part.from, decompressor)
		if err != nil {
			return err
		}
		for first := true; records.Left > 0; first = false {
			c := m.group.claim(records.Left)
			if c.records == 0 {
				m.stop()
				return nil
			}
			if first {
				m.group.consumers.traffic.Batch(broker, part.slot, batch.Count(), records.PlainBytes, int64(len(batch)))
			}
			bytes, next, err := records.Read(c.records)
			if err != nil {
				m.group.credit(m, c, 0, 0)
				return err
			}
			m.advance(part.slot, next)
			m.group.credit(m, c, c.records, bytes)
		}
	}
	return nil
}

// reusedBuffer is a kgo.PoolDecompressBytes for a reader that is done with one batch before it takes the next.
type reusedBuffer struct{ bytes []byte }

func (b *reusedBuffer) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	if likely := 8 * len(compressed); cap(b.bytes) < likely {
		b.bytes = make([]byte, likely)
	}
	return b.bytes[:0]
}

func (*reusedBuffer) PutDecompressBytes([]byte) {}
