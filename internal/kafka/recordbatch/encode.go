// Package recordbatch writes and reads Kafka's record batches (format 2) without a value for each record.
package recordbatch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Where the fields of a batch's header start.
const (
	atLength          = 8
	atLeaderEpoch     = 12
	atMagic           = 16
	atCRC             = 17
	atAttributes      = 21 // the CRC covers everything from here
	atLastOffsetDelta = 23
	atFirstTimestamp  = 27
	atMaxTimestamp    = 35
	atProducerID      = 43
	atProducerEpoch   = 51
	atSequence        = 53
	atCount           = 57

	// HeaderBytes is the size of a batch with no records.
	HeaderBytes = 61
)

// Batch is an encoded batch that can be stamped and sent again and again.
type Batch struct {
	Bytes      []byte
	Records    int64
	ValueBytes int64
	PlainBytes int64 // its size without compression

	bodyCRC, bodyShift uint32
}

// RecordBytes returns the encoded size of a record with no key, at a position in its batch.
func RecordBytes(position, valueBytes int) int {
	body := recordBodyBytes(position, valueBytes)
	return kbin.VarintLen(int32(body)) + body
}

func recordBodyBytes(position, valueBytes int) int {
	const fixed = 4 // attributes, timestamp delta, key length and header count
	return fixed + kbin.VarintLen(int32(position)) + kbin.VarintLen(int32(valueBytes)) + valueBytes
}

// Encode builds a batch of records with no keys. A nil compressor leaves it uncompressed.
func Encode(values [][]byte, compressor kgo.Compressor) *Batch {
	b := &Batch{Records: int64(len(values)), PlainBytes: HeaderBytes}
	for i, value := range values {
		b.ValueBytes += int64(len(value))
		b.PlainBytes += int64(RecordBytes(i, len(value)))
	}
	data := make([]byte, HeaderBytes, b.PlainBytes)
	for i, value := range values {
		data = kbin.AppendVarint(data, int32(recordBodyBytes(i, len(value))))
		data = kbin.AppendVarint(append(data, 0, 0), int32(i))
		data = kbin.AppendVarint(kbin.AppendVarint(data, -1), int32(len(value)))
		data = append(append(data, value...), 0)
	}
	if compressor != nil {
		compressed, codec := compressor.Compress(new(bytes.Buffer), data[HeaderBytes:])
		data = append(data[:HeaderBytes:HeaderBytes], compressed...)
		binary.BigEndian.PutUint16(data[atAttributes:], uint16(codec))
	}
	binary.BigEndian.PutUint32(data[atLength:], uint32(len(data)-atLeaderEpoch))
	binary.BigEndian.PutUint32(data[atLeaderEpoch:], ^uint32(0))
	data[atMagic] = 2
	binary.BigEndian.PutUint32(data[atLastOffsetDelta:], uint32(len(values)-1))
	binary.BigEndian.PutUint32(data[atCount:], uint32(len(values)))
	b.Bytes = data
	b.bodyCRC, b.bodyShift = crc32.Checksum(data[HeaderBytes:], castagnoli), shiftFor(len(data)-HeaderBytes)
	return b
}

// Producer identifies an idempotent sender.
type Producer struct {
	ID    int64
	Epoch int16
}

// NoProducer marks a batch that is not idempotent.
var NoProducer = Producer{-1, -1}

// Stamp sets the fields that change from send to send. It does not read the records again.
func (b *Batch) Stamp(unixMillis int64, producer Producer, sequence int32) {
	if producer == NoProducer {
		sequence = -1
	}
	header := b.Bytes[:HeaderBytes]
	binary.BigEndian.PutUint64(header[atFirstTimestamp:], uint64(unixMillis))
	binary.BigEndian.PutUint64(header[atMaxTimestamp:], uint64(unixMillis))
	binary.BigEndian.PutUint64(header[atProducerID:], uint64(producer.ID))
	binary.BigEndian.PutUint16(header[atProducerEpoch:], uint16(producer.Epoch))
	binary.BigEndian.PutUint32(header[atSequence:], uint32(sequence))
	headerCRC := crc32.Checksum(header[atAttributes:], castagnoli)
	binary.BigEndian.PutUint32(header[atCRC:], multiply(headerCRC, b.bodyShift)^b.bodyCRC)
}

// NextSequence returns the sequence of the batch after one of so many records. Sequences wrap at 2^31.
func NextSequence(sequence int32, records int64) int32 {
	return int32((int64(sequence) + records) % (1 << 31))
}
