package payload

import (
	"bytes"
	"math/rand/v2"
	"strconv"
)

// zipfExponent gives the hottest of 1,000 keys 18% of the records.
const zipfExponent = 1.1

// Source draws records from a pool. It is not safe for concurrent use.
type Source struct {
	pool     *Pool
	random   *rand.Rand
	zipf     *rand.Zipf
	fixedKey []byte
	next     int // position in the pool's stream, documents or replay
}

// Source returns one of many independent, repeatable sequences of records.
func (p *Pool) Source(sequence int64) *Source {
	random := rand.New(rand.NewPCG(uint64(p.Spec.Seed), uint64(sequence)+1))
	s := &Source{pool: p, random: random}

	// Each source starts at another place in the pool.
	s.next = random.IntN(max(1, p.Entries(), len(p.documents), len(p.stream)/2))
	if p.replay != nil {
		s.next = p.replay.start(p.Spec.Seed, sequence)
	}

	if p.Spec.Keys == ZipfKeys {
		s.zipf = rand.NewZipf(random, zipfExponent, 1, uint64(p.Spec.KeyRange-1))
	}
	if p.Spec.KeySize > 0 {
		s.fixedKey = bytes.Repeat([]byte{'K'}, p.Spec.KeySize)
	}
	return s
}

// Value returns a record's value, which the caller must not change. It may be built in spent,
// which is nil or an earlier value that is no longer needed.
func (s *Source) Value(index int64, spent []byte) []byte {
	p := s.pool
	switch {
	case p.stream != nil:
		size := p.Spec.drawSize(s.random)
		if s.next+size > len(p.stream)-8 {
			// Starting again at a random place makes each pass cut the stream into other values.
			s.next = s.random.IntN(size)
		}
		start, end := s.next, s.next+size
		s.next = end
		return p.stream[start:end:end]

	case p.replay != nil:
		return s.nextReplayed().Value

	case p.Spec.File != "":
		return p.entries.at(s.random.IntN(p.Entries()))

	case p.Spec.Distinct > 0:
		return p.documents[s.random.IntN(len(p.documents))]

	case p.documents != nil:
		s.next = (s.next + 1) % len(p.documents)
		return p.documents[s.next]

	default:
		return decimal(spent, index)
	}
}

// Key returns a record's key, or nil. It may be built in spent, which is nil or an earlier key.
func (s *Source) Key(index int64, spent []byte) []byte {
	spec := &s.pool.Spec
	switch spec.Keys {
	case RangeKeys:
		return decimal(spent, index%spec.KeyRange)
	case RandomKeys:
		return decimal(spent, s.random.Int64N(spec.KeyRange))
	case ZipfKeys:
		return decimal(spent, int64(s.zipf.Uint64()))
	default:
		return s.fixedKey
	}
}

func decimal(spent []byte, n int64) []byte { return strconv.AppendInt(spent[:0], n, 10) }
