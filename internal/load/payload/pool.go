// Package payload makes the keys and values of records.
//
// Values come from a [Pool] that is filled before the clock starts, so that making them is not measured. A
// generated pool is large enough for a batch never to hold the same bytes twice, because repeats would
// flatter the compression ratio, unless its spec asks for only a few values. It holds either a stream, which is one run of
// bytes that values are cut from, or whole values: JSON or Avro documents, values that end in zeros, or the entries of a
// payload file. A records file gives whole records, with their keys and headers.
//
// A [Source] draws keys and values from a pool for one producer. The same seed gives the same records.
package payload

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/load/avro"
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
	MinSize, MaxSize int          // of a generated value, in bytes
	ZeroShare        float64      // of a generated value, at its end
	Distinct         int          // above 0, there are only this many generated values
	File             string       // replaces Kind and the sizes
	RecordsFile      string       // replaces those, File and the keys
	Schema           *avro.Schema // replaces Kind; with no sizes, values have their natural ones
	Delimiter        *regexp.Regexp
	Keys             Keys
	KeyRange         int64
	KeySize          int // above 0, every record has one key of this size
	Headers          int
	HeaderKeySize    int
	HeaderSize       int
	NamedHeaders     []kgo.RecordHeader // come before the made-up ones
	Seed             int64
}

// Pool holds values for any number of sources, which never change it.
type Pool struct {
	Spec     Spec
	MeanSize float64 // mean size of a record's key and value together
	Largest  int     // largest size of a record's key and value together

	Headers     []kgo.RecordHeader // those that every record has
	HeaderBytes float64            // mean size of the keys and values of a record's headers

	// LargestHeaders is the most bytes that the headers of one record take in a batch.
	LargestHeaders int

	values
}

// values has at most one of its sources set. The kind Index needs none.
type values struct {
	stream    []byte   // bytes that values are cut from
	documents [][]byte // whole values to take in turn
	entries   entries  // the parts of a payload file
	replay    *replay  // the records of a records file

	// Doubt, if set, says why a file's entries are probably not the records that were meant.
	Doubt string
}

// recipe is all that decides a pool's values.
type recipe struct {
	kind             Kind
	seed             int64
	bytes            int // to generate
	minSize, maxSize int // of a document
	zeroShare        float64
	distinct         int
	schema           *avro.Schema
	file, delimiter  string
	recordsFile      string
}

// Store keeps the values that it has made, which take a megabyte or more, so that pools can share them.
// Records of any size and with any keys are cut from the same stream.
type Store map[recipe]values

const maxFileBytes = 256 * units.MB

// NewPool makes the values that the store lacks. Window is the most bytes that are compressed together,
// or 0 with no compression.
func (store Store) NewPool(spec Spec, window int) (*Pool, error) {
	recipe := spec.recipe(window)
	if _, made := store[recipe]; !made {
		values, err := spec.makeValues(recipe.bytes)
		if err != nil {
			return nil, err
		}
		store[recipe] = values
	}

	p := &Pool{Spec: spec, values: store[recipe], Headers: spec.headers()}
	plain, encoded := headerSizes(p.Headers)
	p.HeaderBytes, p.LargestHeaders = float64(plain), encoded

	p.measureValues()
	if p.MeanSize == 0 && spec.FromFile() {
		return nil, fmt.Errorf("%s holds no payload", cmp.Or(spec.RecordsFile, spec.File))
	}

	keySize := spec.KeySize
	if spec.Keys != NoKeys {
		keySize = len(strconv.FormatInt(spec.KeyRange-1, 10))
	}
	p.MeanSize += float64(keySize)
	p.Largest += keySize
	return p, nil
}

// FromFile reports whether records come from a file of the user's, so that only a pool knows their sizes.
func (s *Spec) FromFile() bool { return s.File != "" || s.RecordsFile != "" }

func (s *Spec) recipe(window int) recipe {
	if s.RecordsFile != "" {
		return recipe{recordsFile: s.RecordsFile}
	}
	if s.File != "" {
		return recipe{file: s.File, delimiter: s.Delimiter.String()}
	}

	r := recipe{kind: s.Kind, seed: s.Seed, bytes: max(units.MiB, min(32*window, 64*units.MiB), 2*s.MaxSize)}
	if s.Kind == JSON || s.Schema != nil || s.shaped() {
		r.schema = s.Schema
		r.zeroShare, r.distinct = s.ZeroShare, s.Distinct
		r.minSize, r.maxSize = s.MinSize, s.MaxSize
	}
	return r
}

func (s *Spec) makeValues(bytes int) (values, error) {
	var v values
	random := rand.New(rand.NewPCG(uint64(s.Seed), 0))

	switch {
	case s.RecordsFile != "":
		return readReplay(s.RecordsFile)
	case s.File != "":
		return s.readFile()
	case s.Schema != nil:
		return s.avroValues(random, bytes), nil
	case s.Kind == JSON || s.shaped():
		return s.wholeValues(random, bytes), nil
	case s.Kind != Index:
		v.stream = make([]byte, bytes+8) // fill may leave the last few bytes, so no value is cut from them.
		fill(v.stream, s.Kind, random)
	}
	return v, nil
}

// measureValues sets the sizes of a record before it gets a made-up key.
func (p *Pool) measureValues() {
	switch {
	case p.replay != nil:
		p.measureReplay()
	case p.Spec.File != "":
		total := 0
		for i := range p.Entries() {
			size := len(p.entries.at(i))
			total += size
			p.Largest = max(p.Largest, size)
		}
		p.MeanSize = units.Ratio(total, p.Entries())
	case p.Spec.Schema != nil || p.Spec.Distinct > 0:
		p.MeanSize, p.Largest = p.documentSizes()
	case p.Spec.Kind == Index:
		p.MeanSize = 6
		p.Largest = len(strconv.Itoa(1 << 62))
	default:
		p.MeanSize = float64(p.Spec.MinSize+p.Spec.MaxSize) / 2
		p.Largest = p.Spec.MaxSize
	}
}

func (s *Spec) drawSize(random *rand.Rand) int {
	if s.MinSize == s.MaxSize {
		return s.MinSize
	}
	return s.MinSize + random.IntN(s.MaxSize-s.MinSize+1)
}

// fill writes bytes of the given kind over zeroed data, eight at a time.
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
			data[i] = 'A' + byte(bits%26)
			bits /= 26
		}
	}
}

func (s *Spec) readFile() (values, error) {
	data, err := files.Read(s.File, maxFileBytes)
	if err != nil {
		return values{}, err
	}

	file := cutFile{name: s.File, data: data, delimiter: s.Delimiter, entries: split(data, s.Delimiter)}
	return values{entries: file.entries, Doubt: file.doubt()}, nil
}

// Entries returns how many values a payload file or a records file gave, or how many the spec asked for.
func (p *Pool) Entries() int {
	if p.replay != nil {
		return len(p.replay.records)
	}
	return cmp.Or(p.entries.count(), p.Spec.Distinct)
}

// RepeatsWithin reports whether more than a tenth of a batch of so many records will be repeats,
// which compress far better than real data. For a records file, [Pool.Shortfall] tells.
func (p *Pool) RepeatsWithin(records float64) bool {
	// Of n draws from m entries, a share of about (n-1)/2m are repeats.
	drawn := p.Spec.File != "" || p.Spec.Distinct > 0
	return drawn && records-1 > 0.2*float64(p.Entries())
}
