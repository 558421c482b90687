package consume

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

// loan is a response whose memory goes back to the fetcher part by part.
type loan struct {
	parts   []fetched
	release chan<- int
}

func (f fetcher) countAll(loans <-chan loan) {
	decompressor := kgo.DefaultDecompressor(new(reusedBuffer))
	for l := range loans {
		counted := 0
		for _, part := range l.parts {
			if err := f.count(part, decompressor); err != nil {
				f.group.consumers.failFetch(f.spec.Layout.Partitions[part.slot].Topic, err)
			}
			counted += len(part.batches)
			l.release <- counted
		}
		close(l.release)
	}
}

// count walks a partition's batches in place, for the exact size of their keys and values.
func (f fetcher) count(part fetched, decompressor kgo.Decompressor) error {
	f.counting.RLock()
	defer f.counting.RUnlock()
	f.mu.Lock()
	owned := f.cursors[part.slot] == part.cursor
	f.mu.Unlock()
	for batch := range recordbatch.All(part.batches) {
		if !owned || f.reading.Err() != nil {
			return nil
		}
		if f.spec.Client.Consumer.CheckCRCs && !batch.Intact() {
			return recordbatch.ErrCorrupt
		}
		if batch.Control() || batch.Count() == 0 {
			f.advance(part.slot, batch.NextOffset())
			continue
		}
		records, err := batch.Records(part.from, decompressor)
		if err != nil {
			return err
		}
		for first := true; records.Left > 0; first = false {
			c := f.group.claim(records.Left)
			if c.records == 0 {
				f.stop()
				return nil
			}
			if first {
				f.group.consumers.traffic.Batch(f.broker, part.slot, batch.Count(), records.PlainBytes, int64(len(batch)))
			}
			bytes, next, err := records.Read(c.records)
			if err != nil {
				f.group.credit(f.member, c, 0, 0)
				return err
			}
			f.advance(part.slot, next)
			f.group.credit(f.member, c, c.records, bytes)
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
