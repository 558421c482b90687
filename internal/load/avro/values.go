package avro

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/twmb/avro/atype"
)

const (
	// prefixBytes is the size of what the wire format puts before a value: a zero byte, and the schema's id.
	prefixBytes = 5
	// naturalBudget is the cost at which a value with no size of its own begins to end, unless its schema is wide.
	naturalBudget = 20_000
)

// Values makes values in the wire format, with the id 0, until they take about so many bytes.
// If size is not nil, each is stretched towards the size that it draws.
func (s *Schema) Values(random *rand.Rand, total int, size func() int) (values [][]byte) {
	const (
		fewest     = 16
		leastSpent = 32 // bounds the number of tiny values
		repayment  = 4  // values share the correction of the sizes before them
	)

	w := &writer{random: random, words: vocabulary(), inside: map[*shape]int{}}
	w.stretchesAll = !slices.ContainsFunc(s.shapes, (*shape).stretches)

	var sizes sizing
	if size != nil {
		sizes = s.measure(w)
	}

	owed := 0
	for spent := 0; spent < total || size != nil && len(values) < fewest && spent < 4*total; {
		if size == nil {
			s.write(w, 1, 0)
		} else {
			wanted := size()
			aim := wanted + min(owed/repayment, wanted/2)
			s.write(w, sizes.stretchFor(aim), aim)
			owed += wanted - len(w.out)
		}

		values = append(values, bytes.Clone(w.out))
		spent += max(len(w.out), w.parts/4, leastSpent)
	}
	return values
}

// stretches reports whether a shape can be longer and still look as its name suggests.
func (s *shape) stretches() bool {
	isFree := s.kind == atype.Bytes || s.kind == atype.String && s.theme == free
	return isFree && s.logical == "" || s.kind == atype.Array || s.kind == atype.Map
}

// write replaces the writer's value with a new one, which has room for about size bytes.
func (s *Schema) write(w *writer, stretch float64, size int) {
	const perShape, perByte = 64, 4

	w.out = append(w.out[:0], make([]byte, prefixBytes)...)
	w.parts = 0
	w.budget = naturalBudget + s.root.least + perShape*len(s.shapes) + perByte*max(size, 0)

	// The wire format leaves out the length of a value that is only bytes.
	if s.root.kind == atype.Bytes {
		w.write(s.root, stretch)
		_, lengthBytes := binary.Varint(w.out[prefixBytes:])
		w.out = slices.Delete(w.out, prefixBytes, prefixBytes+lengthBytes)
		return
	}
	w.write(s.root, stretch)
}

// sizing is the mean size of a schema's values at three stretches.
type sizing struct{ none, natural, long float64 }

const longStretch = 8

func (s *Schema) measure(w *writer) sizing {
	const samples, effort = 500, 2_000_000

	mean := func(stretch float64) float64 {
		count, size := 0, 0
		for cost := 0; count < samples && cost < effort; count++ {
			s.write(w, stretch, longStretch*naturalBudget)
			size += len(w.out)
			cost += w.cost()
		}
		return float64(size) / float64(count)
	}
	return sizing{mean(0), mean(1), mean(longStretch)}
}

func (z sizing) stretchFor(size int) float64 {
	const leastGrowth = 0.1 // bytes for each unit of stretch

	wanted := float64(size)
	growth := (z.long - z.natural) / (longStretch - 1)

	switch {
	case wanted <= z.none:
		return 0
	case wanted < z.natural:
		return (wanted - z.none) / (z.natural - z.none)
	case growth < leastGrowth:
		return 1
	}
	return 1 + (wanted-z.natural)/growth
}

// WithID returns a copy of values that names a schema's id in the registry.
func WithID(values [][]byte, id int) [][]byte {
	joined := slices.Concat(values...)
	named := make([][]byte, len(values))

	for i, value := range values {
		named[i] = joined[:len(value):len(value)]
		joined = joined[len(value):]
		binary.BigEndian.PutUint32(named[i][1:], uint32(id))
	}
	return named
}
