package payload

import (
	"bytes"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Record is what a producer sends. Its bytes may belong to the pool, so nobody may change them.
type Record struct {
	Key, Value []byte // nil is a null
	Headers    []kgo.RecordHeader
}

// Draw replaces a record with the source's next, which has the given index among all the records of a load.
// It may build the key, the value and the list of headers in the memory of the record that it replaces.
func (s *Source) Draw(index int64, r *Record) {
	if s.pool.replay != nil {
		s.drawReplayed(r)
		return
	}

	r.Value = s.Value(index, r.Value)
	r.Key = s.Key(index, r.Key)
	r.Headers = s.pool.Headers
}

// Keyed reports whether any record has a key.
func (p *Pool) Keyed() bool {
	return p.Spec.Keys != NoKeys || p.Spec.KeySize > 0 || p.replay != nil && p.replay.keyed > 0
}

// HeaderBytes returns the size of the keys and values of the headers that every record gets.
func (s *Spec) HeaderBytes() int {
	size := s.Headers * (s.HeaderKeySize + max(s.HeaderSize, 0))
	for _, header := range s.NamedHeaders {
		size += len(header.Key) + len(header.Value)
	}
	return size
}

// headers returns those that every record gets.
func (s *Spec) headers() []kgo.RecordHeader {
	headers := slices.Clone(s.NamedHeaders)
	for range s.Headers {
		headers = append(headers, kgo.RecordHeader{
			Key:   string(bytes.Repeat([]byte{'H'}, s.HeaderKeySize)),
			Value: bytes.Repeat([]byte{'V'}, s.HeaderSize),
		})
	}
	return slices.Clip(headers)
}
