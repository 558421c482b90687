package recordbatch

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// decode reads a batch with franz-go, which checks its CRC.
func decode(data []byte) kgo.FetchPartition {
	response := &kmsg.FetchResponseTopicPartition{RecordBatches: data}
	var options kgo.ProcessFetchPartitionOpts
	partition, _ := kgo.ProcessFetchPartition(options, response, kgo.DefaultDecompressor(), nil)
	return partition
}

const stampedSeconds = 1_700_000_000

func TestAnotherClientReadsStampedBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))

	for _, c := range []struct {
		name  string
		codec kgo.CompressionCodec
	}{
		{name: "none", codec: kgo.NoCompression()},
		{name: "gzip", codec: kgo.GzipCompression()},
		{name: "snappy", codec: kgo.SnappyCompression()},
		{name: "lz4", codec: kgo.Lz4Compression()},
		{name: "zstd", codec: kgo.ZstdCompression()},
	} {

		t.Run(c.name, func(t *testing.T) {
			compressor, _ := kgo.DefaultCompressor(c.codec)

			for range 10 {
				values := make([][]byte, 1+random.IntN(200))
				for i := range values {
					values[i] = bytes.Repeat([]byte{byte(i)}, random.IntN(300))
				}
				producer := Producer{ID: random.Int64(), Epoch: 3}

				// The second stamp must leave nothing of the first.
				batch := Encode(values, compressor)
				batch.Stamp(1, NoProducer, 0)
				batch.Stamp(stampedSeconds*1000, producer, 42)

				checkDecoded(t, batch, values, producer)
				checkReadFromSecondRecord(t, batch, values)
			}
		})
	}
}

// checkDecoded checks what franz-go reads in a batch.
func checkDecoded(t *testing.T, batch *Batch, values [][]byte, producer Producer) {
	t.Helper()

	decoded := decode(batch.Bytes)
	if decoded.Err != nil {
		t.Fatalf("decoding: got error %v, want none", decoded.Err)
	}
	if got, want := len(decoded.Records), len(values); got != want {
		t.Fatalf("got %d records, want %d", got, want)
	}

	for i, r := range decoded.Records {
		if !bytes.Equal(r.Value, values[i]) {
			t.Fatalf("record %d: got value %x, want %x", i, r.Value, values[i])
		}
		if r.Offset != int64(i) {
			t.Fatalf("record %d: got offset %d, want %d", i, r.Offset, i)
		}
		if r.ProducerID != producer.ID {
			t.Fatalf("record %d: got producer %d, want %d", i, r.ProducerID, producer.ID)
		}

		if got := r.Timestamp.Unix(); got != stampedSeconds {
			t.Fatalf("record %d: got Unix time %d, want %d", i, got, stampedSeconds)
		}
	}
}

// checkReadFromSecondRecord checks what this package reads in a batch from offset 1 on.
func checkReadFromSecondRecord(t *testing.T, batch *Batch, values [][]byte) {
	t.Helper()

	records, _ := View(batch.Bytes).Records(1, kgo.DefaultDecompressor())
	if records.Left == 0 {
		return
	}

	size, next, err := records.Read(records.Left)
	if err != nil {
		t.Fatalf("reading from offset 1: got error %v, want none", err)
	}
	if want := batch.ValueBytes - int64(len(values[0])); size != want {
		t.Fatalf("got %d payload bytes, want %d", size, want)
	}
	if next != batch.Records {
		t.Fatalf("got next offset %d, want %d", next, batch.Records)
	}
	if records.PlainBytes != batch.PlainBytes {
		t.Fatalf("got %d plain bytes, want %d", records.PlainBytes, batch.PlainBytes)
	}
}

func TestSequencesWrap(t *testing.T) {
	if got := NextSequence(math.MaxInt32-1, 5); got != 3 {
		t.Errorf("got sequence %d, want 3", got)
	}
}

func FuzzReadStaysInsideTheBatch(f *testing.F) {
	values := [][]byte{[]byte("a"), make([]byte, 200)}
	f.Add(Encode(values, nil).Bytes)

	f.Fuzz(func(t *testing.T, data []byte) {
		for batch := range All(data) {
			if batch.Codec() != kgo.CodecNone {
				continue
			}

			records, err := batch.Records(1, nil)
			if err != nil {
				continue
			}
			size, _, err := records.Read(records.Left)
			if err != nil {
				continue
			}

			if size < 0 || size > int64(len(batch)) {
				t.Fatalf("got %d payload bytes, want from 0 to the batch's %d", size, len(batch))
			}
		}
	})
}
