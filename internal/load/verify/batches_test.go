package verify

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/internal/load/pace"
)

const valueBytes = 10

var idempotent = recordbatch.Producer{ID: 7}

// shipper is one producer of one partition, with the groups that read it. Its record n is due n ms after the origin.
type shipper struct {
	t        *testing.T
	ledger   *Ledger
	checkers []*Checker
	producer recordbatch.Producer
	sequence int32
	purpose  Purpose
	sent     int64
}

func newShipper(t *testing.T, producer recordbatch.Producer, groups int) *shipper {
	s := &shipper{t: t, ledger: NewLedger(1, 1), producer: producer, purpose: Measured}
	for range groups {
		s.checkers = append(s.checkers, NewChecker(s.ledger, []int64{0}))
	}
	s.checkers[0].KeepHistory()
	return s
}

func encoded(records int) *recordbatch.Batch {
	values := make([][]byte, records)
	for i := range values {
		values[i] = bytes.Repeat([]byte{byte(i)}, valueBytes)
	}
	return recordbatch.Encode(values, nil)
}

// send enters and stamps a batch, and leaves it without an answer.
func (s *shipper) send(records int64) (*Entry, *recordbatch.Batch) {
	batch := encoded(int(records))
	shipment := Shipment{Purpose: s.purpose, Records: records, PayloadBytes: records * valueBytes, Start: s.ledger.Origin}
	for range records {
		shipment.Dues = append(shipment.Dues, pace.Due{At: time.Duration(s.sent) * time.Millisecond, Records: 1})
		s.sent++
	}

	entry := s.ledger.Accounts[0].Enter(shipment)
	entry.Stamp(batch, 1, s.producer, s.sequence)
	s.sequence = recordbatch.NextSequence(s.sequence, records)
	return entry, batch
}

// ship returns acknowledged batches of the given sizes.
func (s *shipper) ship(sizes ...int64) (batches []recordbatch.View) {
	for _, records := range sizes {
		entry, batch := s.send(records)
		entry.Acknowledge(-1)
		batches = append(batches, batch.Bytes)
	}
	return batches
}

// logOf returns copies of batches in the given order, with offsets from the first on, and the offset after them.
func logOf(first int64, batches []recordbatch.View, order ...int) (log []recordbatch.View, end int64) {
	end = first
	for _, i := range order {
		batch := slices.Clone(batches[i])
		binary.BigEndian.PutUint64(batch, uint64(end))
		log = append(log, batch)
		end = batch.NextOffset()
	}
	return log, end
}

// read has a group read batches an hour after the origin.
func (s *shipper) read(group int, from int64, log ...recordbatch.View) (sum Counted) {
	s.t.Helper()
	for _, batch := range log {
		arrival := Arrival{Batch: batch, From: from, At: s.ledger.Origin.Add(time.Hour)}
		counted, err := s.checkers[group].ReadBatch(arrival, kgo.DefaultDecompressor())
		if err != nil {
			s.t.Fatalf("got error %v, want none", err)
		}
		sum.Records += counted.Records
		sum.Bytes += counted.Bytes
	}
	return sum
}

func (s *shipper) wantSettled(log Log, want Settlement) {
	s.t.Helper()
	if got := Settle(s.ledger, s.checkers, []Log{log}); got != want {
		s.t.Errorf("got %+v, want %+v", got, want)
	}
}

func withAndWithoutIdempotence(t *testing.T, name string, test func(t *testing.T, producer recordbatch.Producer)) {
	t.Run(name+"/idempotent", func(t *testing.T) { test(t, idempotent) })
	t.Run(name+"/not idempotent", func(t *testing.T) { test(t, recordbatch.NoProducer) })
}

func TestFaultsOfBatchesAreCountedInRecords(t *testing.T) {
	for name, test := range map[string]struct {
		log  []int // of four batches with 1, 20, 300 and 4 records
		want Settlement
	}{
		"clean":             {log: []int{0, 1, 2, 3}},
		"dropped":           {log: []int{0, 2, 3}, want: Settlement{Lost: 20}},
		"tail dropped":      {log: []int{0, 1}, want: Settlement{Lost: 304}},
		"doubled":           {log: []int{0, 1, 1, 2, 3}, want: Settlement{Duplicated: 20}},
		"doubled much late": {log: []int{0, 1, 2, 3, 0}, want: Settlement{Duplicated: 1}},
		"swapped":           {log: []int{0, 2, 1, 3}, want: Settlement{Reordered: 20}},
	} {
		withAndWithoutIdempotence(t, name, func(t *testing.T, producer recordbatch.Producer) {
			s := newShipper(t, producer, 2)

			// The header's sequence numbers wrap inside the second batch.
			s.sequence, s.ledger.firstSequence = sequenceWrap-5, sequenceWrap-5
			log, end := logOf(0, s.ship(1, 20, 300, 4), test.log...)

			// Each group reads the log again, as after a rebalance.
			records := 325 - test.want.Lost
			for group := range s.checkers {
				got := s.read(group, 0, slices.Concat(log, log)...)
				if want := (Counted{Records: records, Bytes: records * valueBytes}); got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
				if got := s.checkers[group].Findings().Redelivered; got != end {
					t.Errorf("records read again: got %d, want %d", got, end)
				}
			}
			s.wantSettled(Log{End: end}, test.want)
		})
	}
}

func TestBatchesAndStampedRecordsGetTheSameFindings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		const batches, size = 6, 3
		s := newShipper(t, idempotent, 1)
		sent := s.ship(slices.Repeat([]int64{size}, batches)...)

		ledger := NewLedger(1, 1)
		stamps := written(ledger, batches*size)
		checker := NewChecker(ledger, []int64{0})
		checker.KeepHistory()

		// Each round cuts the log back, and reads a random choice of batches from there.
		var end int64
		for range 3 {
			cut := random.Int64N(end/size+1) * size
			checker.Truncate(0, cut)
			s.checkers[0].Truncate(0, cut)

			end = cut
			for range random.IntN(batches) {
				i := random.IntN(batches)
				records := stored(stamps, i*size, i*size+1, i*size+2)
				for _, record := range records {
					record.Offset += end
				}
				checker.Read(0, records, time.Now())

				var log []recordbatch.View
				log, end = logOf(end, sent, i)
				s.read(0, 0, log...)
			}
		}

		s.wantSettled(Log{End: end}, Settle(ledger, []*Checker{checker}, []Log{{End: end}}))
		if got, want := s.checkers[0].Findings(), checker.Findings(); got.Seen != want.Seen || got.Vanished != want.Vanished {
			t.Fatalf("got %+v, want the counts of %+v", got, want)
		}
	}
}

func TestEachRecordOfABatchIsTimedFromItsOwnDueTime(t *testing.T) {
	s := newShipper(t, idempotent, 1)
	s.purpose = Warmup
	warmup := s.ship(10)
	s.purpose = Measured
	_, unanswered := s.send(11)

	// The first fetch ends with the warm-up, and the next starts inside the measured batch.
	log, _ := logOf(0, append(warmup, unanswered.Bytes), 0, 1)
	s.read(0, 0, log[0])
	if got, want := s.read(0, 16, log[1]), (Counted{Records: 5, Bytes: 5 * valueBytes}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	var h latency.Histogram
	s.checkers[0].CutLatency(&h)
	if h.Count() != 5 || h.Max() != time.Hour-16*time.Millisecond || h.Mean() != time.Hour-18*time.Millisecond {
		t.Errorf("got %d samples with the mean %v and the maximum %v, want those of records 16 to 20", h.Count(), h.Mean(), h.Max())
	}
}

func TestAnotherRunsBatchesAreForeign(t *testing.T) {
	s, other := newShipper(t, recordbatch.NoProducer, 1), newShipper(t, recordbatch.NoProducer, 1)
	other.ledger.firstEpoch = s.ledger.firstEpoch
	other.ledger.firstSequence = s.ledger.firstSequence ^ 1<<20

	plain := encoded(5)
	plain.Stamp(1, recordbatch.NoProducer, 0)
	log, end := logOf(0, slices.Concat(s.ship(5), other.ship(5), []recordbatch.View{plain.Bytes}), 1, 2)

	s.read(0, 0, log...)
	s.wantSettled(Log{End: end}, Settlement{Lost: 5})
	if got := s.checkers[0].Findings().Foreign; got != 10 {
		t.Errorf("foreign records: got %d, want 10", got)
	}
}

func TestABatchIsKnownUnderEachHeaderThatItHad(t *testing.T) {
	s := newShipper(t, idempotent, 1)

	// The broker refuses one batch, and the next gets its sequence number.
	refused, _ := s.send(3)
	refused.Abandon()
	s.sequence = 0
	next := s.ship(4)

	// The third is stored under both of its producer ids.
	entry, batch := s.send(5)
	first := slices.Clone(batch.Bytes)
	entry.Stamp(batch, 2, recordbatch.Producer{ID: 8}, 0)
	entry.Acknowledge(9)

	log, end := logOf(0, append(next, first, batch.Bytes), 0, 1, 2)
	s.read(0, 0, log...)
	s.wantSettled(Log{End: end}, Settlement{Duplicated: 5})
}

func TestAHeaderThatHasWrappedMeansTheNearestRecord(t *testing.T) {
	var all aliases
	all.add(idempotent, 100, 0, 3*sequenceWrap)

	for near, want := range map[int64]int64{0: 5, sequenceWrap - 9: sequenceWrap + 5, 9 * sequenceWrap: 2*sequenceWrap + 5} {
		if got, _ := all.resolve(idempotent, 105, near); got != want {
			t.Errorf("near %d: got sequence %d, want %d", near, got, want)
		}
	}
}

// rebuilt returns a batch as a broker would store it after an edit. Records keep their offsets, unless the edit moves them.
func rebuilt(t *testing.T, view recordbatch.View, edit func(*kmsg.RecordBatch, []kmsg.Record) []kmsg.Record) recordbatch.View {
	var batch kmsg.RecordBatch
	if err := batch.ReadFrom(slices.Clone(view)); err != nil {
		t.Fatal(err)
	}

	records := make([]kmsg.Record, batch.NumRecords)
	for i := range records {
		if err := records[i].ReadFrom(batch.Records); err != nil {
			t.Fatal(err)
		}
		batch.Records = batch.Records[1+records[i].Length:]
	}

	records = edit(&batch, records)
	batch.Records = nil
	for _, record := range records {
		record.Length = 0
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}
	if batch.Attributes == int16(kgo.CodecGzip) {
		gzip, _ := kgo.DefaultCompressor(kgo.GzipCompression())
		batch.Records, _ = gzip.Compress(new(bytes.Buffer), batch.Records)
	}

	batch.NumRecords = int32(len(records))
	return batch.AppendTo(nil)
}

func TestOnlyWhatABrokerMayRewriteIsStillSeen(t *testing.T) {
	type batch = kmsg.RecordBatch
	type records = []kmsg.Record

	for name, test := range map[string]struct {
		edit      func(*batch, records) records // of the first of two batches with five records each
		rewritten int64
		want      Settlement
	}{
		"LogAppendTime": {edit: func(b *batch, r records) records {
			b.Attributes, b.MaxTimestamp, b.CRC = 0x08, 99, 1
			return r
		}},
		"recompressed": {rewritten: 5, edit: func(b *batch, r records) records {
			b.Attributes = int16(kgo.CodecGzip)
			return r
		}},
		"compacted": {rewritten: 2, want: Settlement{Superseded: 3}, edit: func(_ *batch, r records) records {
			return records{r[1], r[3]}
		}},
		"a byte changed": {want: Settlement{Lost: 5, Altered: 5}, edit: func(_ *batch, r records) records {
			r[2].Value[0]++
			return r
		}},
		"a record dropped": {want: Settlement{Lost: 5, Altered: 4}, edit: func(b *batch, r records) records {
			b.LastOffsetDelta--
			return r[:4]
		}},
		"a record added": {want: Settlement{Lost: 5, Altered: 6}, edit: func(b *batch, r records) records {
			b.LastOffsetDelta++
			return append(r, kmsg.Record{OffsetDelta: 5})
		}},
		"recompressed and cut short": {want: Settlement{Lost: 5, Altered: 5}, edit: func(b *batch, r records) records {
			b.Attributes = int16(kgo.CodecGzip)
			r[0].Value = r[0].Value[1:]
			return r
		}},
	} {
		withAndWithoutIdempotence(t, name, func(t *testing.T, producer recordbatch.Producer) {
			s := newShipper(t, producer, 1)
			sent := s.ship(5, 5)
			sent[0] = rebuilt(t, sent[0], test.edit)
			log, end := logOf(0, sent, 0, 1)

			seen := 10 - test.want.Lost - test.want.Superseded
			if got, want := s.read(0, 0, log...), (Counted{Records: seen, Bytes: seen * valueBytes}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if got := s.checkers[0].Findings().Rewritten; got != test.rewritten {
				t.Errorf("records whose bytes were not compared: got %d, want %d", got, test.rewritten)
			}
			s.wantSettled(Log{End: end, Compacted: true}, test.want)
		})
	}
}

func TestEntriesLastOnlyUntilEveryGroupHasSeenThem(t *testing.T) {
	s := newShipper(t, idempotent, 2)
	s.ship(2) // This one is lost.

	var end int64
	for range 1000 {
		var log []recordbatch.View
		log, end = logOf(end, s.ship(2), 0)
		s.read(0, 0, log...)
		s.read(1, 0, log...)
	}

	stream := &s.ledger.Accounts[0].streams[0]
	if got := stream.shelf.entries; len(got) > 2*leastKept || s.ledger.room.used.Load() != got[0].size() || len(stream.aliases) != 1 {
		t.Errorf("got %d entries in %d bytes and %d aliases, want the lost entry alone to take room, and one alias",
			len(got), s.ledger.room.used.Load(), len(stream.aliases))
	}
	s.wantSettled(Log{End: end}, Settlement{Lost: 2})
}

func TestAStuckGroupTakesBoundedMemoryAndIsStillChecked(t *testing.T) {
	const batches, size = 3000, 2
	s := newShipper(t, idempotent, 2)
	s.ledger.room.limit, s.ledger.room.summaries = 10_000, 16

	// Batch 100 is lost, and batch 200 is stored twice. One group keeps up, and the other starts at the end.
	var whole []recordbatch.View
	var end int64
	for i := range batches {
		copies := map[int]int{100: -1, 200: 1}[i] + 1
		var log []recordbatch.View
		log, end = logOf(end, s.ship(size), make([]int, copies)...)
		s.read(0, 0, log...)
		whole = append(whole, log...)
	}

	shelf := &s.ledger.Accounts[0].streams[0].shelf
	if used := s.ledger.room.used.Load(); used > 10_000 || len(shelf.summaries) > 16 {
		t.Errorf("got %d bytes of entries and %d summaries, want at most 10000 and 16", used, len(shelf.summaries))
	}
	summarized := shelf.entries[0].sequence - size

	const seen = (batches - 1) * size
	if got, want := s.read(1, 0, whole...), (Counted{Records: seen, Bytes: seen * valueBytes}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	s.wantSettled(Log{End: end}, Settlement{Lost: size, Duplicated: size})

	var exact, estimated latency.Histogram
	for group, want := range []int64{0, summarized} {
		if got := s.checkers[group].Findings().Summarized; got != want {
			t.Errorf("records of group %d that were summarized: got %d, want %d", group, got, want)
		}
	}
	s.checkers[0].CutLatency(&exact)
	s.checkers[1].CutLatency(&estimated)
	if off := (estimated.Mean() - exact.Mean()).Abs(); off > time.Millisecond {
		t.Errorf("mean latency: got %v, want %v within a batch's time", estimated.Mean(), exact.Mean())
	}
}
