package recordbatch

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Producer returns who the header says sent the batch. A broker keeps that, even where it rewrites the batch.
func (v View) Producer() Producer {
	return Producer{ID: int64(binary.BigEndian.Uint64(v[atProducerID:])), Epoch: int16(binary.BigEndian.Uint16(v[atProducerEpoch:]))}
}

// Sequence returns the sequence number that belongs to the batch's first offset.
func (v View) Sequence() int32 { return int32(binary.BigEndian.Uint32(v[atSequence:])) }

// LeaderEpoch returns the epoch of the leader that stored the batch, or -1 if the broker gives none.
func (v View) LeaderEpoch() int32 { return int32(binary.BigEndian.Uint32(v[atLeaderEpoch:])) }

// Body identifies the records of a batch as they are encoded. Unlike the header's CRC, it stays the same when a broker
// sets the batch's timestamp.
type Body struct {
	CRC   uint32
	Codec kgo.CompressionCodecType
}

// Body reads all the batch's bytes, but does not decompress them.
func (v View) Body() Body {
	return Body{CRC: crc32.Checksum(v[HeaderBytes:], castagnoli), Codec: v.Codec()}
}

// Body returns what a view of the batch would, without reading the records again.
func (b *Batch) Body() Body { return Body{CRC: b.bodyCRC, Codec: View(b.Bytes).Codec()} }
