// Package recordbatch writes and reads Kafka's record batches (format 2) without making a Go value for each
// record.
//
// A batch is a header of fixed size and a body, which holds the records and may be compressed. A producer
// encodes a [Batch] once, and stamps it before each send: it writes the time, its own identity and the
// sequence number into the header, and works out the new CRC without reading the body again.
//
// A consumer looks at a batch through a [View], which reads the header's fields where they lie. [Records]
// steps through the body, to add up sizes and find offsets. The plain size of a batch is its size without
// compression, and the payload of a record is its key and its value.
package recordbatch

import (
	"encoding/binary"
	"hash/crc32"
)

// These are the positions at which the fields of a batch's header start.
const (
	atLength          = 8
	atLeaderEpoch     = 12
	atMagic           = 16
	atCRC             = 17
	atAttributes      = 21 // The CRC covers everything from here on.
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
	KeyBytes   int64
	ValueBytes int64
	PlainBytes int64 // This is its size without compression.

	// These are the two terms that the body adds to the CRC.
	bodyCRC   uint32
	bodyShift uint32
}

// Split returns the batch's body, and a batch that holds only a copy of its header, in the given memory. That one is
// stamped in its place, so any number of senders can share the body.
func (b *Batch) Split(header *[HeaderBytes]byte) (head Batch, body []byte) {
	copy(header[:], b.Bytes)
	head = *b
	head.Bytes = header[:]
	return head, b.Bytes[HeaderBytes:]
}

// Producer identifies an idempotent sender.
type Producer struct {
	ID    int64
	Epoch int16
}

// NoProducer marks a batch that is not idempotent.
var NoProducer = Producer{ID: -1, Epoch: -1}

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
