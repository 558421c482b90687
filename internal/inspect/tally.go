package inspect

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
)

var keySeed = maphash.MakeSeed()

// tally sums the batches of one topic on their way to a Sample. It keeps no record, and only hashes of keys.
// Partitions may differ in both their rates and their records, so each counts by the offsets that it stands for.
type tally struct {
	coverage float64 // the share of the partitions that is sampled
	unseen   float64 // each sampled partition's part of the offsets of the others

	weighted sums
	hottest  float64 // the records of the commonest key, weighted likewise
	records  int64   // that were read

	storedBytes map[int32]float64 // of a record, by partition
	producers   map[int64]bool
	keys        map[uint64]int64
	last        []Batch
}

// sums are of one partition's excerpt, or of several.
type sums struct {
	records, keyed, batches, markers float64
	offsets                          float64 // that the batches and markers span, with the gaps that compaction has left
	payloadBytes, headerBytes        float64
	plainBytes, wireBytes            float64
	markerBytes                      float64
	byCodec                          map[client.Codec]float64
}

func newSums() sums { return sums{byCodec: map[client.Codec]float64{}} }

func (s *sums) add(other *sums, weight float64) {
	s.records += weight * other.records
	s.keyed += weight * other.keyed
	s.batches += weight * other.batches
	s.markers += weight * other.markers
	s.offsets += weight * other.offsets

	s.payloadBytes += weight * other.payloadBytes
	s.headerBytes += weight * other.headerBytes
	s.plainBytes += weight * other.plainBytes
	s.wireBytes += weight * other.wireBytes
	s.markerBytes += weight * other.markerBytes
	for codec, bytes := range other.byCodec {
		s.byCodec[codec] += weight * bytes
	}
}

func (s *sums) storedBytes() float64 { return units.Ratio(s.wireBytes+s.markerBytes, s.records) }

func newTally(chosen, passedOver []*excerpt) *tally {
	t := &tally{
		coverage: units.Ratio(len(chosen), len(chosen)+len(passedOver)),
		weighted: newSums(), storedBytes: map[int32]float64{}, producers: map[int64]bool{}, keys: map[uint64]int64{},
	}
	for _, e := range passedOver {
		t.unseen += units.Ratio(e.standsFor, len(chosen))
	}
	return t
}

// add takes what was fetched from one partition.
func (t *tally) add(e *excerpt, data []byte, decompressor kgo.Decompressor) error {
	read := partitionTally{sums: newSums(), keys: map[uint64]int64{}, producers: t.producers}
	if err := read.addBatches(e.partition.ID, data, decompressor); err != nil {
		return err
	}

	t.weighted.add(&read.sums, units.Ratio(float64(e.standsFor)+t.unseen, read.offsets))
	t.records += int64(read.records)
	for key, count := range read.keys {
		t.keys[key] += count
		t.hottest = max(t.hottest, float64(count)*units.Ratio(e.standsFor, read.offsets))
	}

	if read.records > 0 {
		t.storedBytes[e.partition.ID] = read.storedBytes()
		t.last = append(t.last, read.last)
	}
	return nil
}

// partitionTally counts one excerpt.
type partitionTally struct {
	sums
	keys      map[uint64]int64
	producers map[int64]bool
	last      Batch
}

func (t *partitionTally) addBatches(id int32, data []byte, decompressor kgo.Decompressor) error {
	if recordbatch.OldFormat(data) {
		return recordbatch.ErrOldFormat
	}

	for batch := range recordbatch.All(data) {
		if !batch.Intact() || int(batch.Codec()) >= len(client.Codecs) {
			return recordbatch.ErrCorrupt
		}

		t.offsets += float64(batch.NextOffset() - batch.FirstOffset())
		if batch.Control() {
			t.markers++
			t.markerBytes += float64(len(batch))
			continue
		}
		if batch.Count() == 0 {
			continue
		}

		if err := t.addBatch(batch, decompressor); err != nil {
			return err
		}
		t.last = Batch{id, batch.FirstOffset(), batch.NextOffset() - 1, batch.Count(), len(batch), string(client.Codecs[batch.Codec()])}
	}
	return nil
}

func (t *partitionTally) addBatch(batch recordbatch.View, decompressor kgo.Decompressor) error {
	var plainBytes int
	measure := func(metrics kgo.FetchBatchMetrics) { plainBytes = recordbatch.HeaderBytes + metrics.UncompressedBytes }

	answer := kmsg.FetchResponseTopicPartition{RecordBatches: batch}
	read, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{DisableCRCValidation: true}, &answer, decompressor, measure)
	if read.Err != nil {
		return read.Err
	}

	t.batches++
	t.plainBytes += float64(plainBytes)
	t.wireBytes += float64(len(batch))
	t.byCodec[client.Codecs[batch.Codec()]] += float64(plainBytes)
	for _, record := range read.Records {
		t.addRecord(record)
	}
	return nil
}

func (t *partitionTally) addRecord(record *kgo.Record) {
	headers := record.Headers
	if verify.StampOf(record) != nil {
		headers = headers[1:]
	}

	var headerBytes int
	for _, header := range headers {
		headerBytes += len(header.Key) + len(header.Value)
	}

	payloadBytes := len(record.Key) + len(record.Value)
	t.records++
	t.payloadBytes += float64(payloadBytes)
	t.headerBytes += float64(headerBytes)

	if record.ProducerID >= 0 {
		t.producers[record.ProducerID] = true
	}
	if record.Key != nil {
		t.keyed++
		t.keys[maphash.Bytes(keySeed, record.Key)]++
	}
}

func (t *tally) sample() *Sample {
	all := &t.weighted
	s := &Sample{
		Records:          t.records,
		RecordBytes:      units.Ratio(all.payloadBytes, all.records),
		HeaderBytes:      units.Ratio(all.headerBytes, all.records),
		StoredBytes:      all.storedBytes(),
		BatchRecords:     units.Ratio(all.records, all.batches),
		CompressionRatio: units.Ratio(all.plainBytes, all.wireBytes),
		Codec:            client.Uncompressed,
		Producers:        len(t.producers),
		MarkerShare:      units.Ratio(all.markers, all.offsets),
		Keys:             t.countKeys(),
		Batches:          t.last,
		storedBytesIn:    t.storedBytes,
	}

	slices.SortFunc(s.Batches, func(a, b Batch) int { return cmp.Compare(a.Partition, b.Partition) })
	for _, codec := range client.Codecs {
		if all.byCodec[codec] > all.byCodec[s.Codec] {
			s.Codec = codec
		}
	}
	return s
}

// countKeys estimates the keys that were missed from those seen once and twice (the bias-corrected Chao1 estimator).
// A key lives in one partition, so the partitions that were not sampled have keys of their own.
func (t *tally) countKeys() *Keys {
	if 2*t.weighted.keyed < t.weighted.records {
		return nil
	}

	var once, twice int64
	for _, count := range t.keys {
		switch count {
		case 1:
			once++
		case 2:
			twice++
		}
	}

	seen := int64(len(t.keys))
	missed := units.Ratio(once*(once-1), 2*(twice+1))
	return &Keys{
		Seen:         seen,
		Repeated:     seen - once,
		Estimate:     math.Round((float64(seen) + missed) / t.coverage),
		HottestShare: units.Ratio(t.hottest, t.weighted.records),
	}
}
