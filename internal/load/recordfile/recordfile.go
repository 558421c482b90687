// Package recordfile writes and reads files of real records, one JSON object a line.
//
// It reads two dialects. A capture is what `kperf inspect --capture` writes: its first line is a [Heading], and bytes
// that are not text are in base64. The other is what `kcat -J` prints: it has no heading, and its strings hold a
// record's bytes as they are, whether or not they are UTF-8.
//
// The records are somebody's data, so no error quotes anything from a file.
package recordfile

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
)

// The limits of a file, which bound the memory that it takes once it is read.
const (
	MaxBytes   = 100 * units.MB
	MaxRecords = 250_000
	MaxHeaders = 1_000_000

	maxLineBytes = 16 * units.MB
)

const (
	kind    = "records"
	version = 1
	notice  = "This file holds real data: the keys, headers and values of a topic's records. Guard it as you guard the topic."
)

// Heading is the first line of a capture.
type Heading struct {
	Kind       string    `json:"kind"`
	Version    int       `json:"version"`
	Notice     string    `json:"notice"`
	Topic      string    `json:"topic"`
	Partitions int       `json:"partitions"`
	Time       time.Time `json:"time"`
	Records    int       `json:"records"` // shows whether the file is whole
}

// Record is one line of a file.
type Record struct {
	Key, Value []byte // nil is a null
	Headers    []kgo.RecordHeader
	Log        int // numbers the partitions in the order in which the file first names them
}

// File is what a file holds.
type File struct {
	Heading *Heading // nil unless the file is a capture
	Records []Record
	Logs    []Log
}

// Log is what a file holds of one partition.
type Log struct {
	Records    int
	LastOffset int64
}

// withoutStamp returns the headers that an application wrote. The stamp of an earlier run would confuse a later one.
func withoutStamp(headers []kgo.RecordHeader) []kgo.RecordHeader {
	if verify.StampOf(&kgo.Record{Headers: headers}) != nil {
		return headers[1:]
	}
	return headers
}
