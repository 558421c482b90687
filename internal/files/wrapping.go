package files

import (
	"fmt"
	"regexp"
)

// WrappingBytes is how many of a file's first bytes show its [Wrapping].
const WrappingBytes = 8

// Wrapping is a form in which a file does not hold its records as they are.
type Wrapping struct {
	Name, Remedy string
	start        *regexp.Regexp // matches the bytes in hexadecimal
}

var wrappings = []Wrapping{
	{"gzip", "Decompress it", regexp.MustCompile(`^1f8b08`)},
	{"zstd", "Decompress it", regexp.MustCompile(`^28b52ffd`)},
	{"LZ4", "Decompress it", regexp.MustCompile(`^04224d18`)},
	{"xz", "Decompress it", regexp.MustCompile(`^fd377a585a00`)},
	{"bzip2", "Decompress it", regexp.MustCompile(`^425a683.314159`)},
	{"a zip archive", "Unpack it", regexp.MustCompile(`^504b0304`)},
	{"an Avro container", "Export its records", regexp.MustCompile(`^4f626a01`)},
	{"Parquet", "Export its records", regexp.MustCompile(`^5041523115`)},
	{"UTF-16", "Save it as UTF-8", regexp.MustCompile(`^(fffe|feff)`)},
}

// WrappingOf knows a wrapping by the first bytes of data.
func WrappingOf(data []byte) (wrapping Wrapping, wrapped bool) {
	start := fmt.Sprintf("%.*x", WrappingBytes, data)
	for _, wrapping := range wrappings {
		if wrapping.start.MatchString(start) {
			return wrapping, true
		}
	}
	return Wrapping{}, false
}
