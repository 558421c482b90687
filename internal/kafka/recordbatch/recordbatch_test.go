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
	partition, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{},
		&kmsg.FetchResponseTopicPartition{RecordBatches: data}, kgo.DefaultDecompressor(), nil)
	return partition
}

func TestAnotherClientReadsStampedBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(),
		kgo.ZstdCompression()} {
		compressor, _ := kgo.DefaultCompressor(codec)
		for range 10 {
			values := make([][]byte, 1+random.IntN(200))
			for i := range values {
				values[i] = bytes.Repeat([]byte{byte(i)}, random.IntN(300))
			}
			batch, producer := Encode(values, compressor), Producer{random.Int64(), 3}
			batch.Stamp(1, NoProducer, 0)
			batch.Stamp(1_700_000_000_000, producer, 42)
			got := decode(batch.Bytes)
			if got.Err != nil || len(got.Records) != len(values) {
				t.Fatalf("%d of %d records, %v", len(got.Records), len(values), got.Err)
			}
			for i, r := range got.Records {
				if !bytes.Equal(r.Value, values[i]) || r.Offset != int64(i) || r.ProducerID != producer.ID ||
					r.Timestamp.Unix() != 1_700_000_000 {
					t.Fatalf("record %d is %+v", i, r)
				}
			}
			records, _ := View(batch.Bytes).Records(1, kgo.DefaultDecompressor())
			if records.Left == 0 {
				continue
			}
			size, next, err := records.Read(records.Left)
			if err != nil || size != batch.ValueBytes-int64(len(values[0])) || next != batch.Records ||
				records.PlainBytes != batch.PlainBytes {
				t.Fatalf("reading from offset 1 gave %d bytes, next offset %d, %v", size, next, err)
			}
		}
	}
}

func TestSequencesWrap(t *testing.T) {
	if got := NextSequence(math.MaxInt32-1, 5); got != 3 {
		t.Errorf("got %d", got)
	}
}

func FuzzReadStaysInsideTheBatch(f *testing.F) {
	f.Add(Encode([][]byte{[]byte("a"), make([]byte, 200)}, nil).Bytes)
	f.Fuzz(func(t *testing.T, data []byte) {
		for batch := range All(data) {
			if batch.Codec() != kgo.CodecNone {
				continue
			}
			if records, err := batch.Records(1, nil); err == nil {
				if size, _, err := records.Read(records.Left); err == nil && (size < 0 || size > int64(len(batch))) {
					t.Fatalf("%d payload bytes in a batch of %d", size, len(batch))
				}
			}
		}
	})
}
