// Package payload makes the keys and values of records. Values come from a pool that is filled
// before the clock starts, and that is large enough for a batch never to hold the same bytes twice.
package payload

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/units"
)

// Kind is what values hold.
type Kind string

// The kinds of value.
const (
	Letters Kind = "letters" // A to Z, as in Apache's tool
	Random  Kind = "random"
	JSON    Kind = "json"
	Zeros   Kind = "zeros"
	Index   Kind = "index" // the record's index in decimal
)

// Keys is how keys are drawn.
type Keys string

// The distributions of keys.
const (
	NoKeys     Keys = "none"
	RangeKeys  Keys = "range"
	RandomKeys Keys = "random"
	ZipfKeys   Keys = "zipf"
)

// Spec describes the records of a run.
type Spec struct {
	Kind             Kind
	MinSize, MaxSize int    // of a generated value, in bytes
	File             string // replaces Kind and the sizes
	Delimiter        *regexp.Regexp
	Keys             Keys
	KeyRange         int64
	KeySize          int // above 0, every record has one key of this size
	Headers          int
	HeaderKeySize    int
	HeaderSize       int
	Seed             int64
}

// Pool holds values for any number of sources, which never change it.
type Pool struct {
	Spec     Spec
	MeanSize float64 // of a key and value
	Largest  int     // key and value

	stream  []byte   // values are cut from here,
	entries [][]byte // or else picked from here
}

const maxFileBytes = 256 * units.MB

// NewPool makes the values. Window is the most bytes that are compressed together, or 0 with no compression.
func NewPool(spec Spec, window int) (*Pool, error) {
	p := &Pool{Spec: spec, MeanSize: float64(spec.MinSize+spec.MaxSize) / 2, Largest: spec.MaxSize}
	size := max(units.MiB, min(32*window, 64*units.MiB), 2*spec.MaxSize)
	random := rand.New(rand.NewPCG(uint64(spec.Seed), 0))
	switch {
	case spec.File != "":
		if err := p.load(); err != nil {
			return nil, err
		}
	case spec.Kind == Index:
		p.MeanSize, p.Largest = 6, len(strconv.Itoa(1<<62))
	case spec.Kind == JSON:
		for total := 0; total < size; {
			document := jsonDocument(random, spec.drawSize(random))
			p.entries, total = append(p.entries, document), total+max(len(document), 32)
		}
	default:
		p.stream = make([]byte, size+8)
		fill(p.stream, spec.Kind, random)
	}
	keySize := spec.KeySize
	if spec.Keys != NoKeys {
		keySize = len(strconv.FormatInt(spec.KeyRange-1, 10))
	}
	p.MeanSize, p.Largest = p.MeanSize+float64(keySize), p.Largest+keySize
	return p, nil
}

func (s *Spec) drawSize(random *rand.Rand) int {
	if s.MinSize == s.MaxSize {
		return s.MinSize
	}
	return s.MinSize + random.IntN(s.MaxSize-s.MinSize+1)
}

func fill(data []byte, kind Kind, random *rand.Rand) {
	if kind == Zeros {
		return
	}
	for ; len(data) >= 8; data = data[8:] {
		bits := random.Uint64()
		if kind == Random {
			binary.LittleEndian.PutUint64(data, bits)
			continue
		}
		for i := range 8 {
			data[i], bits = 'A'+byte(bits%26), bits/26
		}
	}
}

// load splits the file as Java's Scanner does: a delimiter at either end makes no entry.
func (p *Pool) load() error {
	data, err := files.Read(p.Spec.File, maxFileBytes)
	if err != nil {
		return err
	}
	start, total := 0, 0
	for _, delimiter := range append(p.Spec.Delimiter.FindAllIndex(data, -1), []int{len(data), len(data)}) {
		if delimiter[0] > 0 && start < len(data) {
			p.entries = append(p.entries, data[start:delimiter[0]])
		}
		start = delimiter[1]
	}
	p.Largest = 0
	for _, entry := range p.entries {
		p.Largest, total = max(p.Largest, len(entry)), total+len(entry)
	}
	if total == 0 {
		return fmt.Errorf("%s holds no payload", p.Spec.File)
	}
	p.MeanSize = float64(total) / float64(len(p.entries))
	return nil
}

// Entries returns how many values a payload file gave.
func (p *Pool) Entries() int { return len(p.entries) }

// RepeatsWithin reports whether more than a tenth of a batch of so many records will be repeats,
// which compress far better than real data.
func (p *Pool) RepeatsWithin(records float64) bool {
	// Of n draws from m entries, a share of about (n-1)/2m are repeats.
	return p.Spec.File != "" && records-1 > 0.2*float64(len(p.entries))
}
