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
	ring     []*recordbatch.Batch // the batches in stock start at next, and the lent places lie before it
	next     int
	lent     int
	mostLent int // how many batches may be out at once
}

// parcel is a borrowed batch on its way to a partition.
type parcel struct {
	*recordbatch.Batch
	borrowed    *recordbatch.Batch // what goes back to the stock; not Batch if that is a load's short last one
	due         time.Duration
	slot        int
	producer    recordbatch.Producer // the producer id and epoch that the batch is stamped with
	stamped     bool                 // the batch's header has its timestamp, producer and sequence number
	mayBeStored bool                 // an attempt ended without proof that the broker did not store it
	err         error                // the answer to the last attempt
	settled     bool                 // it is acknowledged or given up
}

// newStock encodes the batches that the producers will need.
func newStock(spec Spec, compressor kgo.Compressor, batchBytes int) *stock {
	settings := &spec.Client.Producer
	k := &stock{
		batchSize:  min(batchBytes, settings.MaxRequestSize-requestOverhead),
		compressor: compressor,
		source:     spec.Pool.Source(int64(spec.Worker)),
	}
	k.returned.L = &k.mu

	// The first batch shows how large they all are.
	sample := k.encode(endless)
	size := len(sample.Bytes)
	plainSize := int(sample.PlainBytes)
	k.ring = []*recordbatch.Batch{sample}

	// A producer has out as many batches as fit both its requests in flight and its buffer.memory.
	inFlight := 0
	for _, slots := range spec.Leaders.Current().Slots {
		perRequest := min(len(slots), max(1, settings.MaxRequestSize/size))
		inFlight += settings.MaxInFlight * perRequest
	}
	perProducer := min(inFlight, settings.BufferMemory/size)
	k.mostLent = max(1, min(spec.Producers*perProducer, maxStockBytes/plainSize))

	// A mebibyte of batches is enough for a range of record sizes to be fairly drawn.
	wanted := max(k.mostLent, units.MiB/plainSize)
	if spec.MostRecords > 0 {
		mostBatches := spec.MostRecords/sample.Records + 1
		wanted = int(min(int64(wanted), mostBatches))
	}
	for len(k.ring) < wanted {
		k.ring = append(k.ring, k.encode(endless))
	}

	k.mostLent = min(k.mostLent, len(k.ring))
	return k
}

// encode makes a batch of exactly so many records, or a full batch if records is endless.
// As in Java, a record that is larger than batch.size gets a batch of its own.
func (k *stock) encode(records int64) *recordbatch.Batch {
	var values [][]byte
	size := recordbatch.HeaderBytes
	for int64(len(values)) < records {
		if k.drawn == nil {
			k.drawn = k.source.Value(0, nil)
		}

		size += recordbatch.RecordBytes(len(values), len(k.drawn))
		full := len(values) > 0 && size > k.batchSize
		if records == endless && full {
			break
		}

		values = append(values, k.drawn)
		k.drawn = nil
	}
	return recordbatch.Encode(values, k.compressor)
}

// borrow takes the batch for the load's next records. A batch is due when its last record is.
//
// For the first batch of a request, room is endless, and borrow waits until one is in stock. For a further
// batch, room is the bytes left in the request, and borrow reports false unless one is in stock, is due and
// fits. It always reports false once all of the load's records are claimed.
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
	due := s.dueAt(s.claimed+records-1, now)
	if !first && (due > now || len(batch.Bytes) > room) {
		return parcel{}, false
	}

	p := parcel{Batch: batch, borrowed: batch, due: due}
	if records < batch.Records {
		p.Batch = k.encode(records)
	}

	k.next = (k.next + 1) % len(k.ring)
	k.lent++
	s.claimed += records
	return p, true
}

// giveBack puts the parcels' batches behind those that are in stock.
func (k *stock) giveBack(parcels ...parcel) {
	k.mu.Lock()
	for _, p := range parcels {
		vacant := (k.next + len(k.ring) - k.lent) % len(k.ring)
		k.ring[vacant] = p.borrowed
		k.lent--
	}
	k.mu.Unlock()
	k.returned.Broadcast()
}
