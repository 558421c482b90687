// Package verify checks that every acknowledged record is read once and in order.
// Each producer numbers its records for each partition. Both sides keep those numbers as ranges,
// so memory grows with the number of faults and not with the number of records.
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

// Stamp is the value of the header: run (4 bytes), purpose (1), producer (2), sequence (6) and due time (8).
type Stamp [21]byte

// Set fills in all but the sequence. Due is measured from the ledger's origin.
func (s *Stamp) Set(run uint32, purpose Purpose, producer int, due time.Duration) {
	binary.BigEndian.PutUint32(s[0:], run)
	s[4] = byte(purpose)
	binary.BigEndian.PutUint64(s[5:], uint64(producer)<<48)
	binary.BigEndian.PutUint64(s[13:], uint64(due))
}

func (s *Stamp) setSequence(sequence int64) {
	binary.BigEndian.PutUint64(s[5:], uint64(s.producer())<<48|uint64(sequence))
}

func (s *Stamp) run() uint32        { return binary.BigEndian.Uint32(s[0:]) }
func (s *Stamp) purpose() Purpose   { return Purpose(s[4]) }
func (s *Stamp) producer() int      { return int(binary.BigEndian.Uint16(s[5:])) }
func (s *Stamp) sequence() int64    { return int64(binary.BigEndian.Uint64(s[5:]) & (1<<48 - 1)) }
func (s *Stamp) due() time.Duration { return time.Duration(binary.BigEndian.Uint64(s[13:])) }

// StampOf returns a record's stamp, or nil if it has none.
func StampOf(record *kgo.Record) *Stamp {
	if len(record.Headers) == 0 || record.Headers[0].Key != HeaderKey || len(record.Headers[0].Value) != len(Stamp{}) {
		return nil
	}
	return (*Stamp)(record.Headers[0].Value)
}
