package consume

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/wait"
)

// loan is a fetch response whose memory goes back to the fetcher part by part.
type loan struct {
	parts   []fetched
	release chan<- int // takes how many bytes of batches are counted so far, and is closed at the end
}

// countAll counts the responses that a fetcher lends, until the channel is closed.
func (f fetcher) countAll(loans <-chan loan) {
	decompressor := kgo.DefaultDecompressor(new(reusedBuffer))
	for l := range loans {
		counted := 0
		for _, part := range l.parts {
			f.awaitTurn(part)
			if err := f.count(part, decompressor); err != nil {
				topic := f.spec.Layout.Partitions[part.slot].Topic
				f.group.consumers.failFetch(topic, err)
			}

			part.cursor.turn.Add(1)
			counted += len(part.batches)
			l.release <- counted
		}
		close(l.release)
	}
}

// awaitTurn keeps a partition's records in order when its leader changes: the old leader's fetcher may still be counting.
func (f fetcher) awaitTurn(part fetched) {
	for part.cursor.turn.Load() != part.turn {
		if !wait.For(f.reading, time.Millisecond) {
			return
		}
	}
}

// count walks a partition's batches in place, to find the exact size of their keys and values.
func (f fetcher) count(part fetched, decompressor kgo.Decompressor) error {
	owned := f.whileOwned(part, func() {
		f.passOver(part.slot, part.logStart)
		if part.jump != nil {
			f.land(part.slot, part.from, *part.jump)
		}
	})

	for batch := range recordbatch.All(part.batches) {
		if !owned || f.reading.Err() != nil {
			return nil
		}
		if f.spec.Client.Consumer.CheckCRCs && !batch.Intact() {
			return recordbatch.ErrCorrupt
		}

		if f.spec.InspectBatch != nil && (batch.Control() || batch.Count() > 0) {
			var err error
			owned = f.whileOwned(part, func() { err = f.inspect(part, batch, decompressor) })
			if err != nil {
				return err
			}
			continue
		}

		// A transaction marker, or a batch that compaction has emptied, only moves the offset on.
		if batch.Control() || batch.Count() == 0 {
			owned = f.whileOwned(part, func() { f.advance(part.slot, batch.NextOffset()) })
			continue
		}

		records, err := batch.Records(part.from, decompressor)
		if err != nil {
			return err
		}

		// A batch may take several claims, but it counts as traffic only once.
		whole := records.Left
		for owned && err == nil && records.Left > 0 && f.reading.Err() == nil {
			owned = f.whileOwned(part, func() { err = f.countClaim(part.slot, &records) })
		}
		if records.Left < whole {
			f.group.consumers.traffic.Batch(f.broker, part.slot, batch.Count(), records.PlainBytes, int64(len(batch)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inspect counts a batch by what Spec.InspectBatch says of it.
func (f fetcher) inspect(part fetched, batch recordbatch.View, decompressor kgo.Decompressor) error {
	c := f.group.claim(max(1, batch.Count()))
	if c.records == 0 {
		f.stop()
		return nil
	}

	arrival := verify.Arrival{Slot: part.slot, Batch: batch, From: part.from, At: time.Now()}
	counted, err := f.spec.InspectBatch(f.group.number, arrival, decompressor)
	if err == nil {
		f.advance(part.slot, batch.NextOffset())
	}
	if err == nil && !batch.Control() {
		f.group.consumers.traffic.Batch(f.broker, part.slot, batch.Count(), counted.PlainBytes, int64(len(batch)))
	}

	f.group.credit(f.member, c, counted.Records, counted.Bytes)
	return err
}

// countClaim counts as many of a batch's records as the group allows at once. It stops the member if that is none.
func (f fetcher) countClaim(slot int, records *recordbatch.Records) error {
	c := f.group.claim(records.Left)
	if c.records == 0 {
		f.stop()
		return nil
	}

	bytes, next, err := records.Read(c.records)
	if err != nil {
		f.group.credit(f.member, c, 0, 0)
		return err
	}

	f.advance(slot, next)
	f.group.credit(f.member, c, c.records, bytes)
	return nil
}

// whileOwned takes a step unless a rebalance has taken the partition away since it was fetched, and reports whether it
// did. A rebalance waits only for the step, because a throttled reader can spend minutes on one response.
func (f fetcher) whileOwned(part fetched, step func()) bool {
	f.counting.RLock()
	defer f.counting.RUnlock()

	if part.cursor.givenUp {
		return false
	}
	step()
	return true
}

// reusedBuffer is a kgo.PoolDecompressBytes with a single buffer. It suits a reader that is done with one
// batch before it takes the next.
type reusedBuffer struct{ bytes []byte }

func (b *reusedBuffer) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	if likely := 8 * len(compressed); cap(b.bytes) < likely {
		b.bytes = make([]byte, likely)
	}
	return b.bytes[:0]
}

func (*reusedBuffer) PutDecompressBytes([]byte) {}
