package produce

import (
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

// maxStockBytes bounds the batch engine's memory, whatever the number of producers and partitions.
const maxStockBytes = 256 * units.MiB

// stock holds the encoded batches of all producers. A lane borrows a batch, stamps it in place and
// brings it back when it is answered, so its bytes are copied only into the request.
type stock struct {
	batchSize  int
	compressor kgo.Compressor

	mu       sync.Mutex
	returned sync.Cond
	source   *payload.Source
	drawn    []byte               // a value that did not fit its batch; dropping it would favour small ones
	ring     []*recordbatch.Batch // those in stock are at next and after it
	next     int
	lent     int
	mostLent int
}

// parcel is a borrowed batch on its way to a partition.
type parcel struct {
	*recordbatch.Batch
	borrowed    *recordbatch.Batch // differs from Batch for the short one that ends a load
	due         time.Duration
	slot        int
	producer    recordbatch.Producer
	stamped     bool
	mayBeStored bool
	err         error // of the last attempt
	settled     bool
}

func newStock(spec Spec, compressor kgo.Compressor, batchBytes int) *stock {
	settings := &spec.Client.Producer
	k := &stock{batchSize: min(batchBytes, settings.MaxRequestSize-requestOverhead), source: spec.Pool.Source(int64(spec.Worker))}
	k.returned.L, k.compressor = &k.mu, compressor
	k.ring = []*recordbatch.Batch{k.encode(endless)}
	size, plainSize, inFlight := len(k.ring[0].Bytes), int(k.ring[0].PlainBytes), 0
	for _, slots := range spec.Leaders.Current().Slots {
		inFlight += settings.MaxInFlight * min(len(slots), max(1, settings.MaxRequestSize/size))
	}
	k.mostLent = max(1, min(spec.Producers*min(inFlight, settings.BufferMemory/size), maxStockBytes/plainSize))
	wanted := max(k.mostLent, units.MiB/plainSize) // enough that a range of sizes is fairly drawn
	if spec.MostRecords > 0 {
		wanted = int(min(int64(wanted), spec.MostRecords/k.ring[0].Records+1))
	}
	for len(k.ring) < wanted {
		k.ring = append(k.ring, k.encode(endless))
	}
	k.mostLent = min(k.mostLent, len(k.ring))
	return k
}

// encode makes a full batch, or one of exactly so many records. As in Java, a record too large for a batch goes alone.
func (k *stock) encode(records int64) *recordbatch.Batch {
	var values [][]byte
	for size := recordbatch.HeaderBytes; int64(len(values)) < records; {
		if k.drawn == nil {
			k.drawn = k.source.Value(0, nil)
		}
		size += recordbatch.RecordBytes(len(values), len(k.drawn))
		if records == endless && len(values) > 0 && size > k.batchSize {
			break
		}
		values, k.drawn = append(values, k.drawn), nil
	}
	return recordbatch.Encode(values, k.compressor)
}

// borrow takes the batch for the load's next records. A batch is due when its last record is.
// With room below endless it is one more for a request: it must be in stock, be due and fit.
func (k *stock) borrow(s *Sending, now time.Duration, room int) (parcel, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	first := room == endless
	for first && k.lent == k.mostLent {
		k.returned.Wait()
	}
	if k.lent == k.mostLent || s.claimed >= s.limit {
		return parcel{}, false
	}
	batch := k.ring[k.next]
	records := min(batch.Records, s.limit-s.claimed)
	p := parcel{Batch: batch, borrowed: batch, due: s.dueAt(s.claimed+records-1, now)}
	if !first && (p.due > now || len(batch.Bytes) > room) {
		return parcel{}, false
	}
	if records < batch.Records {
		p.Batch = k.encode(records)
	}
	k.next, k.lent, s.claimed = (k.next+1)%len(k.ring), k.lent+1, s.claimed+records
	return p, true
}

func (k *stock) giveBack(parcels ...parcel) {
	k.mu.Lock()
	for _, p := range parcels {
		k.ring[(k.next+len(k.ring)-k.lent)%len(k.ring)] = p.borrowed
		k.lent--
	}
	k.mu.Unlock()
	k.returned.Broadcast()
}
