package produce

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

const (
	// freshBytesPerSecond is how much the batch engine encodes while the clock runs, if it has the choice. A load of no more
	// than that needs no stock.
	freshBytesPerSecond = 4 * units.MB

	// cachedBytes bounds the stock's encoded batches, whatever the number of producers and partitions.
	cachedBytes = 24 * units.MiB
)

// outrunsEncoding reports whether the batch engine takes a load's batches from a stock.
func (s *Spec) outrunsEncoding(load Load) bool {
	const framing = 10

	size := s.Pool.MeanSize + s.Pool.HeaderBytes + framing
	slow := load.Schedule.Paced() && load.Schedule.Peak()*size <= freshBytesPerSecond
	small := load.Records > 0 && float64(load.Records)*size <= freshBytesPerSecond
	return !slow && !small && s.Pool.Spec.Kind != payload.Index
}

// stock is a sample of a load's records, which all producers replay. Its tape says where each record of the sample goes, so
// the partitions get their true shares. A batch is an excerpt from the shelf that holds a partition's records, and is
// encoded only the first time.
type stock struct {
	packing *packing
	sample  []payload.Record
	fields  []int32 // the size of each
	tape    []place
	shelves []*shelf // by slot; partitions that no key goes to share one
	keyed   bool     // some keys decide where their records go

	mu     sync.Mutex
	cache  map[excerpt]*recordbatch.Batch
	cached int    // bytes
	used   []bool // which of the sample's records were ever encoded
}

// newStock draws the sample and encodes its full batches, which are about batchBytes before compression.
func newStock(spec *Spec, packing *packing, batchBytes int) *stock {
	k := &stock{packing: packing, cache: map[excerpt]*recordbatch.Batch{}}
	k.draw(spec, sampleSize(spec, batchBytes))

	// Few records in rotation make few batches to encode, but their mean size has to be within about 2% of the truth.
	const leastBytes, mostBytes, tolerance = units.MiB / 2, 16 * units.MiB, 0.02
	mean, variation := k.sizes()
	rotating := max(leastBytes/mean, variation/(tolerance*tolerance), min(float64(spec.Pool.Round()), mostBytes/mean))

	var builder recordbatch.Builder
	emptyBuilder := func() *recordbatch.Builder {
		builder.Reset()
		return &builder
	}

	encoded := 0
	for _, h := range k.shelves {
		if h.rotation > 0 {
			continue
		}
		h.rotation = min(len(h.records), int(math.Ceil(rotating*float64(len(h.records))/float64(len(k.sample)))))
		h.exactBelow = int(2 * variation / tolerance)

		h.full = map[int]filling{}
		for start := 0; encoded < mostBytes/2; {
			full := h.fill(start)
			h.full[start] = full
			encoded += int(k.batch(emptyBuilder, excerpt{h, start, full.records}).PlainBytes)
			if start = h.after(start, full.records); start == 0 {
				break
			}
		}
	}
	return k
}

func sampleSize(spec *Spec, batchBytes int) int {
	const unkeyed, keyed, perPartition, most = 1 << 14, 1 << 17, 32, 1 << 18

	size := max(unkeyed, 2*batchBytes/int(spec.Pool.MeanSize+spec.Pool.HeaderBytes+8))
	if spec.Pool.Keyed() {
		size = max(size, keyed, perPartition*len(spec.Layout.Partitions))
	}
	size = min(size, most)

	// A part of a records file would not have the sizes and keys of the whole.
	if round := spec.Pool.Round(); round > 0 {
		return max(1, size/round) * round
	}
	return size
}

// draw fills the sample, the tape and the shelves.
func (k *stock) draw(spec *Spec, size int) {
	states := newTopicStates(spec, spec.Worker)
	size += len(states) - 1
	size -= size % len(states) // The topics take the records in turn.

	k.sample = make([]payload.Record, size)
	k.fields = make([]int32, size)
	k.used = make([]bool, size)
	k.tape = make([]place, size)
	own := make([][]int32, len(spec.Layout.Partitions))
	loose := &shelf{stock: k}

	source := spec.Pool.Source(int64(spec.Worker))
	for i := range k.sample {
		r := &k.sample[i]
		source.Draw(int64(i*max(spec.Workers, 1)+spec.Worker), r)
		k.fields[i] = int32(recordbatch.FieldBytes(r.Key, r.Value, r.Headers))

		where := states[i%len(states)].place(r.Key)
		k.tape[i] = where

		// Where keyed and unkeyed records mix, each partition has its share of the unkeyed.
		slot := int(where)
		if where.sticky() {
			slot = len(loose.records) % len(own)
			loose.add(int32(i))
		} else {
			k.keyed = true
		}
		own[slot] = append(own[slot], int32(i))
	}

	for _, records := range own {
		h := loose
		if k.keyed && len(records) > 0 {
			h = &shelf{stock: k}
			h.add(records...)
		}
		k.shelves = append(k.shelves, h)
	}

	if len(loose.records) == 0 {
		loose.add(0) // No record goes to the partitions that have this shelf.
	}
}

// sizes returns the mean size of the sample's records, and their variance as a multiple of its square.
func (k *stock) sizes() (mean, variation float64) {
	var sum, squares float64
	for _, size := range k.fields {
		sum += float64(size)
		squares += float64(size) * float64(size)
	}

	mean = sum / float64(len(k.fields))
	return mean, max(0, squares/sum/mean-1)
}

// batch returns an excerpt's batch, which nobody may change. If it is not in the cache, it lies in an empty builder.
func (k *stock) batch(builder func() *recordbatch.Builder, x excerpt) *recordbatch.Batch {
	k.mu.Lock()
	batch := k.cache[x]
	k.mu.Unlock()

	if batch == nil {
		batch = k.encode(builder(), x)
		k.keep(x, batch)
	}
	return batch
}

// keep puts a copy of a batch into the cache. Once that is full it takes only a few, since each leaves another as garbage.
func (k *stock) keep(x excerpt, batch *recordbatch.Batch) {
	const overhead = 200 // of an entry in the cache
	const oneIn = 32

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cache[x] != nil || k.cached >= cachedBytes && rand.IntN(oneIn) > 0 {
		return
	}

	// A map is walked from a random place, so this drops batches at random.
	for other, dropped := range k.cache {
		if k.cached < cachedBytes {
			break
		}
		delete(k.cache, other)
		k.cached -= len(dropped.Bytes) + overhead
	}

	k.cache[x] = batch.Clone()
	k.cached += len(batch.Bytes) + overhead
}

// encode builds an excerpt's batch in an empty builder.
func (k *stock) encode(builder *recordbatch.Builder, x excerpt) *recordbatch.Batch {
	for position := range x.count {
		key, rest := x.shelf.at(x.start, position)
		builder.Add(k.sample[key].Key, k.sample[rest].Value, k.sample[rest].Headers)
	}

	k.mu.Lock()
	for position := range x.count {
		key, _ := x.shelf.at(x.start, position)
		k.used[key] = true
	}
	k.mu.Unlock()

	return builder.Seal(k.packing.compressor)
}

// Replayed reports whether a load's batches come from a stock. Otherwise each record is drawn and encoded.
func (s *Sending) Replayed() bool { return s.stock() != nil }

// ReplayedKeys counts the distinct keys in the batches that were taken from the stock of a replayed load.
func (s *Sending) ReplayedKeys() int {
	k := s.stock()
	k.mu.Lock()
	defer k.mu.Unlock()

	distinct := map[string]bool{}
	for i, used := range k.used {
		if key := k.sample[i].Key; used && key != nil {
			distinct[string(key)] = true
		}
	}
	return len(distinct)
}

// stock returns the stock that a load replays, or nil.
func (s *Sending) stock() *stock {
	if !s.producers.spec.outrunsEncoding(s.Load) {
		return nil
	}
	return s.producers.stock
}
