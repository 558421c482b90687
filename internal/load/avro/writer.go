package avro

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/twmb/avro/atype"
)

const (
	// deepestRecursion is how often a record may be inside itself before the rest of it is as small as can be.
	deepestRecursion = 3
	// nullShare is that of a union's values, if it allows null.
	nullShare = 0.2
	// meanItems is the natural length of an array or a map.
	meanItems = 3
)

// writer makes up values in Avro's binary encoding, whose integers are those of [binary.AppendVarint].
type writer struct {
	random       *rand.Rand
	words        []string
	stretchesAll bool // The schema has no free text or collection, so names and ids stretch too.

	out    []byte
	parts  int            // in the value so far
	budget int            // the cost from which the rest of the value is as small as can be
	inside map[*shape]int // how many times each record is open
	ending int            // the open records that are too deep inside themselves
}

func (w *writer) cost() int { return w.parts + len(w.out) }

// frugal reports whether the value must end as soon as its schema allows.
func (w *writer) frugal() bool { return w.ending > 0 || w.cost() > w.budget }

func (w *writer) long(n int64) { w.out = binary.AppendVarint(w.out, n) }

// countBefore puts a count in front of what was written from start on.
func (w *writer) countBefore(start, count int) {
	var buffer [binary.MaxVarintLen64]byte
	w.out = slices.Insert(w.out, start, binary.AppendVarint(buffer[:0], int64(count))...)
}

func (w *writer) write(s *shape, stretch float64) {
	w.parts++
	if s.logical != "" && w.writeLogical(s) {
		return
	}

	switch s.kind {
	case atype.Boolean:
		w.long(-w.random.Int64N(2)) // These encode as the bytes 0 and 1.
	case atype.Int:
		w.long(w.integer(s.theme, math.MaxInt32))
	case atype.Long:
		w.long(w.integer(s.theme, math.MaxInt64))
	case atype.Float:
		w.out = binary.LittleEndian.AppendUint32(w.out, math.Float32bits(float32(w.fraction())))
	case atype.Double:
		w.out = binary.LittleEndian.AppendUint64(w.out, math.Float64bits(w.fraction()))
	case atype.Enum:
		w.long(int64(w.skewed(s.size)))
	case atype.Fixed:
		w.noise(s.size)
	case atype.String, atype.Bytes:
		start := len(w.out)
		w.content(s, stretch)
		w.countBefore(start, len(w.out)-start)
	case atype.Record:
		w.record(s, stretch)
	case atype.Array, atype.Map:
		w.collection(s, stretch)
	case union:
		branch := w.branch(s)
		w.long(int64(branch))
		w.write(s.parts[branch], stretch)
	}
}

func (w *writer) record(s *shape, stretch float64) {
	w.inside[s]++
	tooDeep := w.inside[s] > deepestRecursion
	if tooDeep {
		w.ending++
	}

	for _, field := range s.parts {
		w.write(field, stretch)
	}

	if tooDeep {
		w.ending--
	}
	w.inside[s]--
}

func (w *writer) branch(s *shape) int {
	if w.frugal() || len(s.parts) == 1 {
		return s.cheapest
	}

	null := slices.IndexFunc(s.parts, func(branch *shape) bool { return branch.kind == atype.Null })
	switch {
	case null < 0:
		return w.random.IntN(len(s.parts))
	case w.random.Float64() < nullShare:
		return null
	}
	return (null + 1 + w.random.IntN(len(s.parts)-1)) % len(s.parts)
}

// collection writes one block, as Java does. Its items do not grow with it, so that its size is linear in the stretch.
func (w *writer) collection(s *shape, stretch float64) {
	wanted := w.stretched(w.random.IntN(2*meanItems+1), meanItems, stretch)
	start, firstKey := len(w.out), w.skewed(len(w.words))

	count := 0
	for ; count < wanted && !w.frugal(); count++ {
		if s.kind == atype.Map {
			w.key(firstKey, count)
		}
		w.write(s.parts[0], min(stretch, 1))
	}

	if count > 0 {
		w.countBefore(start, count)
	}
	w.long(0)
}

// key writes one that differs from those at the other positions of its map.
func (w *writer) key(first, position int) {
	key := w.words[(first+position)%len(w.words)]
	if position >= len(w.words) {
		key += strconv.Itoa(position / len(w.words))
	}

	w.long(int64(len(key)))
	w.out = append(w.out, key...)
}

// stretched returns a length whose mean is the natural mean times the stretch. A long one varies no more than a natural one.
func (w *writer) stretched(natural, mean int, stretch float64) int {
	length := float64(natural) * stretch
	if stretch > 1 {
		length = float64(natural) + float64(mean)*(stretch-1)
	}
	return int(min(length+w.random.Float64(), float64(w.budget)))
}

// skewed returns a number below n. Low ones are the most common, as some words and states are.
func (w *writer) skewed(n int) int {
	x := w.random.Float64()
	return min(int(x*x*float64(n)), n-1)
}

func (w *writer) noise(bytes int) {
	end := len(w.out) + bytes
	for len(w.out) < end {
		w.out = binary.LittleEndian.AppendUint64(w.out, w.random.Uint64())
	}
	w.out = w.out[:end]
}
