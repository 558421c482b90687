package recordbatch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
)

// FieldBytes returns the encoded size of a record's key, value and headers, which is the same anywhere in a batch.
func FieldBytes(key, value []byte, headers []kgo.RecordHeader) int {
	size := prefixedBytes(len(key)) + prefixedBytes(len(value)) + varintBytes(len(headers))
	for _, header := range headers {
		size += prefixedBytes(len(header.Key)) + prefixedBytes(len(header.Value))
	}
	return size
}

// FramedBytes returns the encoded size of a record with so many [FieldBytes], at a position in its batch.
func FramedBytes(position, fieldBytes int) int {
	return prefixedBytes(leadBytes(position) + fieldBytes)
}

// RecordBytes returns the encoded size of a record with no key and no headers, at a position in its batch.
func RecordBytes(position, valueBytes int) int {
	const keyLengthAndHeaderCount = 2
	return FramedBytes(position, prefixedBytes(valueBytes)+keyLengthAndHeaderCount)
}

// leadBytes returns the size of a record's attributes, timestamp delta and offset delta.
func leadBytes(position int) int { return 2 + varintBytes(position) }

func prefixedBytes(length int) int { return varintBytes(length) + length }

// varintBytes returns the size of a number that is not negative. It takes a bit for its sign, and a byte holds seven.
func varintBytes(n int) int { return int(uint(bits.Len(uint(n)))/7) + 1 }

// Builder encodes one batch after another in the same memory. The zero value is empty.
type Builder struct{ batch Batch }

// Reset empties the builder. The batch that it sealed is then no longer valid.
func (b *Builder) Reset() { b.batch = Batch{Bytes: b.batch.Bytes[:0]} }

// Add appends a record. A nil key or value is a null.
func (b *Builder) Add(key, value []byte, headers []kgo.RecordHeader) {
	const attributes, timestampDelta = 0, 0

	position := int(b.batch.Records)
	data := b.batch.Bytes
	if position == 0 {
		data = append(data, make([]byte, HeaderBytes)...)
	}

	data = kbin.AppendVarint(data, int32(leadBytes(position)+FieldBytes(key, value, headers)))
	data = append(data, attributes, timestampDelta)
	data = kbin.AppendVarint(data, int32(position))
	data = kbin.AppendVarintBytes(data, key)
	data = kbin.AppendVarintBytes(data, value)
	data = kbin.AppendVarint(data, int32(len(headers)))
	for _, header := range headers {
		data = kbin.AppendVarintString(data, header.Key)
		data = kbin.AppendVarintBytes(data, header.Value)
	}

	b.batch.Bytes = data
	b.batch.Records++
	b.batch.KeyBytes += int64(len(key))
	b.batch.ValueBytes += int64(len(value))
}

var compressionBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Seal finishes a batch of at least one record, which lies in the builder's memory. A nil compressor leaves it uncompressed.
func (b *Builder) Seal(compressor kgo.Compressor) *Batch {
	batch := &b.batch
	data := batch.Bytes
	batch.PlainBytes = int64(len(data))

	if compressor != nil {
		buffer, _ := compressionBuffers.Get().(*bytes.Buffer)
		buffer.Reset()
		compressed, codec := compressor.Compress(buffer, data[HeaderBytes:])
		data = append(data[:HeaderBytes], compressed...)
		compressionBuffers.Put(buffer)
		binary.BigEndian.PutUint16(data[atAttributes:], uint16(codec))
	}

	const noLeaderEpoch = ^uint32(0)
	binary.BigEndian.PutUint32(data[atLength:], uint32(len(data)-atLeaderEpoch))
	binary.BigEndian.PutUint32(data[atLeaderEpoch:], noLeaderEpoch)
	data[atMagic] = currentFormat
	binary.BigEndian.PutUint32(data[atLastOffsetDelta:], uint32(batch.Records-1))
	binary.BigEndian.PutUint32(data[atCount:], uint32(batch.Records))

	body := data[HeaderBytes:]
	batch.Bytes = data
	batch.bodyCRC = crc32.Checksum(body, castagnoli)
	batch.bodyShift = shiftFor(len(body))
	return batch
}

// Clone returns a copy with memory of its own.
func (b *Batch) Clone() *Batch {
	clone := *b
	clone.Bytes = slices.Clone(b.Bytes)
	return &clone
}

// Encode builds a batch of one or more records with no keys. A nil compressor leaves it uncompressed.
func Encode(values [][]byte, compressor kgo.Compressor) *Batch {
	var b Builder
	for _, value := range values {
		b.Add(nil, value, nil)
	}
	return b.Seal(compressor)
}
