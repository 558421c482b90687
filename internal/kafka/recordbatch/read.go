package recordbatch

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"

	"github.com/twmb/franz-go/pkg/kgo"
)

// These are parts of the second byte of a batch's attributes.
const (
	codecBits  = 0x07
	controlBit = 0x20
)

// currentFormat is the magic byte of a record batch. The messages of formats 0 and 1 have theirs in the same place.
const currentFormat = 2

// ErrOldFormat means that a log holds messages in place of record batches.
var ErrOldFormat = errors.New("the log is in a format older than Kafka 0.11")

// OldFormat reports whether data begins with a message of format 0 or 1, which may be shorter than a batch's header.
func OldFormat(data []byte) bool { return len(data) > atMagic && data[atMagic] < currentFormat }

// View is one whole batch inside a fetch response or a log file.
type View []byte

// All yields the whole batches in data. A broker may cut the last one short, and that one is left out.
// It stops before a message of another format, whose fields lie elsewhere.
func All(data []byte) iter.Seq[View] {
	return func(yield func(View) bool) {
		for len(data) >= HeaderBytes && data[atMagic] == currentFormat {
			size := atLeaderEpoch + int64(binary.BigEndian.Uint32(data[atLength:]))
			if size < HeaderBytes || size > int64(len(data)) {
				return
			}

			if !yield(View(data[:size])) {
				return
			}
			data = data[size:]
		}
	}
}

// Extent returns the size of the whole batches in data, and the offset after the last of them.
func Extent(data []byte) (size int, nextOffset int64) {
	for batch := range All(data) {
		size += len(batch)
		nextOffset = batch.NextOffset()
	}
	return size, nextOffset
}

// FirstOffset returns the offset that the batch starts at.
func (v View) FirstOffset() int64 { return int64(binary.BigEndian.Uint64(v)) }

// NextOffset returns the offset after the batch.
func (v View) NextOffset() int64 {
	return v.FirstOffset() + int64(binary.BigEndian.Uint32(v[atLastOffsetDelta:])) + 1
}

// Count returns the number of records. After compaction it is less than the span of offsets.
func (v View) Count() int64 { return int64(binary.BigEndian.Uint32(v[atCount:])) }

// Codec returns how the records are compressed.
func (v View) Codec() kgo.CompressionCodecType {
	return kgo.CompressionCodecType(v[atAttributes+1] & codecBits)
}

// Control reports whether the batch is a transaction marker.
func (v View) Control() bool { return v[atAttributes+1]&controlBit != 0 }

// Intact reports whether the batch matches its CRC.
func (v View) Intact() bool {
	return crc32.Checksum(v[atAttributes:], castagnoli) == binary.BigEndian.Uint32(v[atCRC:])
}

// ErrCorrupt means that a batch does not hold the records its header promises.
var ErrCorrupt = errors.New("corrupt record batch")

// Records steps through a batch.
type Records struct {
	Left       int64 // So many records are not yet read.
	PlainBytes int64 // This is the batch's size without compression.

	first int64
	data  []byte
}

// Records decompresses the batch if need be, and stands before the first record at or after an offset.
func (v View) Records(from int64, decompressor kgo.Decompressor) (Records, error) {
	r := Records{Left: v.Count(), first: v.FirstOffset(), data: v[HeaderBytes:]}
	if v.Codec() != kgo.CodecNone {
		plain, err := decompressor.Decompress(r.data, v.Codec())
		if err != nil {
			return Records{}, errors.Join(ErrCorrupt, err)
		}
		r.data = plain
	}
	r.PlainBytes = int64(HeaderBytes + len(r.data))

	// A record's offset is known only once it is read, so a copy reads ahead.
	for from > r.first && r.Left > 0 {
		ahead := r
		_, next, err := ahead.Read(1)
		if err != nil || next > from {
			return r, err
		}
		r = ahead
	}
	return r, nil
}

// Read steps over n records, at least one and at most Left. It returns the size of their keys and values,
// and the offset after the last.
func (r *Records) Read(n int64) (payloadBytes, nextOffset int64, err error) {
	data := r.data
	var offsetDelta int64

	for range n {
		length, at := varint(data, 0)
		end := int64(at) + length
		if length < 0 || end > int64(len(data)) {
			return 0, 0, ErrCorrupt
		}
		record := data[:end]

		// One byte of attributes and the timestamp delta come before the offset delta.
		_, at = varint(record, at+1)
		offsetDelta, at = varint(record, at)

		// A null key or value has the length -1. The upper bound keeps a corrupt length from overflowing.
		keyBytes, at := varint(record, at)
		keyBytes = min(max(keyBytes, 0), end)
		valueBytes, at := varint(record, at+int(keyBytes))
		valueBytes = min(max(valueBytes, 0), end)

		// At least the count of headers must follow the value.
		if int64(at)+valueBytes >= end {
			return 0, 0, ErrCorrupt
		}

		payloadBytes += keyBytes + valueBytes
		data = data[end:]
	}

	r.data = data
	r.Left -= n
	return payloadBytes, r.first + offsetDelta + 1, nil
}

// varint reads a zigzag number. If data ends first, the next position is past its end.
func varint(data []byte, at int) (value int64, next int) {
	var bits uint64
	for shift := uint(0); at < len(data); shift += 7 {
		b := data[at]
		at++
		bits |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return int64(bits>>1) ^ -int64(bits&1), at
		}
	}
	return -1, len(data) + 1
}
