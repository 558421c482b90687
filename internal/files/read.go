// Package files reads what users wrote, however their editor saved it, and writes results atomically.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kperf/kperf/internal/units"
)

// MaxConfigBytes bounds a scenario, a properties file or a key store.
const MaxConfigBytes = 1_000_000

// pipes remembers what came from paths such as /dev/stdin, which give their content only once.
var pipes sync.Map

// Read returns a file of at most limit bytes. It refuses one that [Reserve] has set aside for writing.
func Read(path string, limit int64) ([]byte, error) {
	if err := checkNotReserved(path); err != nil {
		return nil, err
	}
	if seen, ok := pipes.Load(path); ok {
		data, _ := seen.([]byte)
		return data, nil
	}

	file, err := os.Open(path)
	if err != nil {
		return nil, describe("read", path, err)
	}
	defer file.Close()

	info, err := file.Stat()
	if err != nil {
		return nil, describe("read", path, err)
	}

	// The buffer is sized at once, because growing by doubling would triple the memory of a large result.
	var buffer bytes.Buffer
	buffer.Grow(int(min(info.Size(), limit)) + bytes.MinRead)
	size, err := buffer.ReadFrom(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, describe("read", path, err)
	}
	if size > limit {
		return nil, tooLarge(path, limit)
	}

	if !info.Mode().IsRegular() {
		pipes.Store(path, buffer.Bytes())
	}
	return buffer.Bytes(), nil
}

// Open is Read for a file that need not be in memory all at once.
func Open(path string, limit int64) (io.ReadCloser, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		data, err := Read(path, limit)
		return io.NopCloser(bytes.NewReader(data)), err
	}

	if err := checkNotReserved(path); err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, tooLarge(path, limit)
	}

	file, err := os.Open(path)
	if err != nil {
		return nil, describe("read", path, err)
	}
	return file, nil
}

func checkNotReserved(path string) error {
	if output, taken := reservedAs(path); taken {
		return fmt.Errorf("%s is an input, and the output %s would overwrite it; save under another name", path, output)
	}
	return nil
}

func tooLarge(path string, limit int64) error {
	return fmt.Errorf("%s is larger than %s", path, units.Size(float64(limit)))
}

// ReadText returns a configuration file as UTF-8.
func ReadText(path string) (string, error) {
	data, err := Read(path, MaxConfigBytes)
	return string(UTF8(data)), err
}

// UTF8 returns text as UTF-8 with no byte-order mark. A mark says whether the text is UTF-8 or UTF-16.
// Text that has none and is not valid UTF-8 is read as Windows-1252, which Java's properties files need.
func UTF8(data []byte) []byte {
	if utf8.Valid(data) {
		// A decoder would copy the text, and a saved result can be hundreds of megabytes long.
		return bytes.TrimPrefix(data, []byte("\ufeff"))
	}

	decoder := unicode.BOMOverride(charmap.Windows1252.NewDecoder())
	decoded, _, _ := transform.Bytes(decoder, data) // These decoders replace bad input and never fail.
	return decoded
}

// describe names the user's path once, and never a temporary one.
func describe(verb, path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}
