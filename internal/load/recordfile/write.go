package recordfile

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Line returns the heading as a capture's first line.
func (h Heading) Line() []byte {
	h.Kind, h.Version, h.Notice = kind, version, notice

	line, _ := json.Marshal(h) // Its fields are all plain.
	return append(line, '\n')
}

// Line returns a record as a line of a capture, and whether that is short enough to be read again.
func Line(record *kgo.Record) (line []byte, fits bool) {
	line = fmt.Appendf(nil, `{"partition":%d,"offset":%d,"key":`, record.Partition, record.Offset)
	line = appendBytes(line, record.Key)

	if headers := withoutStamp(record.Headers); len(headers) > 0 {
		line = append(line, `,"headers":[`...)
		for _, header := range headers {
			line = append(appendBytes(line, []byte(header.Key)), ',')
			line = append(appendBytes(line, header.Value), ',')
		}
		line[len(line)-1] = ']'
	}

	line = append(line, `,"payload":`...)
	line = append(appendBytes(line, record.Value), "}\n"...)
	return bytes.Clone(line), len(line) < maxLineBytes // The copy has no spare capacity.
}

// appendBytes leaves text readable, so that people can see what they are about to share.
func appendBytes(line, data []byte) []byte {
	if data == nil {
		return append(line, "null"...)
	}

	if !utf8.Valid(data) || bytes.ContainsFunc(data, isBinary) {
		line = append(line, `{"base64":"`...)
		line = base64.StdEncoding.AppendEncode(line, data)
		return append(line, `"}`...)
	}

	buffer := bytes.NewBuffer(line)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(data)) // Any string can be encoded.
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func isBinary(r rune) bool { return r < ' ' && r != '\n' && r != '\r' && r != '\t' }
