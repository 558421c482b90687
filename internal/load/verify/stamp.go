// Package verify checks that every acknowledged record is read once and in order. It finds the records that
// a cluster lost, duplicated or reordered.
//
// Each record carries a [Stamp] in a header, which names its run and its producer, and says when it was due.
// A stream is the records of one producer to one partition, and the stamp's sequence numbers them from 0.
// These are kperf's own numbers, not the sequence numbers of Kafka's idempotent producer. Partitions go by
// slot, which is their index among all the partitions of the run.
//
// The batch engine's records carry no stamp. Their batch has an [Entry] in the ledger, which says what a stamp
// would, and the producer id and sequence number in the batch's header lead to it by way of an alias.
//
// The [Ledger] is the producers' side, where each has an [Account] of the sequences that were acknowledged.
// A [Checker] is one consumer group's side: it keeps the sequences that were seen, and measures end-to-end
// latency. Both keep sequences as ranges, so memory grows with the number of faults and not with the number
// of records. [Settle] compares the two sides when the reading has ended.
package verify

import (
	"encoding/binary"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// HeaderKey names the record header that holds a stamp. A header leaves the user's payload as it is.
const HeaderKey = "kperf"

// Purpose is why a record was sent.
type Purpose uint8

// The purposes of a record.
const (
	Warmup Purpose = iota
	Measured
	Backlog
)

// Stamp is the value of the header. It holds, in big-endian order: the run (4 bytes), the purpose (1),
// the producer (2), the sequence (6) and the due time (8).
type Stamp [21]byte

// Set fills in all but the sequence, which it clears. Due is measured from the ledger's origin.
func (s *Stamp) Set(run uint32, purpose Purpose, producer int, due time.Duration) {
	binary.BigEndian.PutUint32(s[0:], run)
	s[4] = byte(purpose)
	binary.BigEndian.PutUint64(s[5:], uint64(producer)<<48)
	binary.BigEndian.PutUint64(s[13:], uint64(due))
}

// setSequence writes the producer again, because it shares one 64-bit word with the sequence.
func (s *Stamp) setSequence(sequence int64) {
	binary.BigEndian.PutUint64(s[5:], uint64(s.producer())<<48|uint64(sequence))
}

func (s *Stamp) run() uint32        { return binary.BigEndian.Uint32(s[0:]) }
func (s *Stamp) purpose() Purpose   { return Purpose(s[4]) }
func (s *Stamp) producer() int      { return int(binary.BigEndian.Uint16(s[5:])) }
func (s *Stamp) sequence() int64    { return int64(binary.BigEndian.Uint64(s[5:]) & (1<<48 - 1)) }
func (s *Stamp) due() time.Duration { return time.Duration(binary.BigEndian.Uint64(s[13:])) }

// StampOf returns a record's stamp, which is its first header, or nil if it has none.
func StampOf(record *kgo.Record) *Stamp {
	if len(record.Headers) == 0 {
		return nil
	}

	header := &record.Headers[0]
	if header.Key != HeaderKey || len(header.Value) != len(Stamp{}) {
		return nil
	}
	return (*Stamp)(header.Value)
}
