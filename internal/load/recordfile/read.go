package recordfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/units"
)

const whatIsWanted = "give a file from `kperf inspect --capture` or `kcat -C -J`, or use --payload-file for bare values"

// Read returns a file's records, of which there is at least one.
func Read(path string) (*File, error) {
	content, err := files.Open(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	defer content.Close()

	return parse(path, content)
}

// partition names a log. kcat can print several topics into one file.
type partition struct {
	Topic     string
	Partition int32
}

// line is a record in either dialect, or else a heading.
type line struct {
	partition
	Offset       int64
	Key, Payload raw
	Headers      raw

	Kind raw

	// kcat adds one of these where it has decoded Avro, or has failed to.
	KeySchema   raw `json:"key_schema_id"`
	ValueSchema raw `json:"value_schema_id"`
	KeyError    raw `json:"key_error"`
	ValueError  raw `json:"payload_error"`
}

type parser struct {
	File
	logs    map[partition]int
	names   map[string]string // of headers, so that records share them
	headers int
	items   []raw // of the last list of headers
}

func parse(name string, content io.Reader) (*File, error) {
	buffered := bufio.NewReader(content)
	start, _ := buffered.Peek(files.WrappingBytes) // The scanner meets any error again.
	if wrapping, wrapped := files.WrappingOf(start); wrapped {
		return nil, fmt.Errorf("%s looks like %s. %s first", name, wrapping.Name, wrapping.Remedy)
	}

	p := parser{logs: map[partition]int{}, names: map[string]string{}}
	lines := bufio.NewScanner(buffered)
	lines.Buffer(nil, maxLineBytes)

	number := 0
	for lines.Scan() {
		number++
		if err := p.add(lines.Bytes()); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}

	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: the line is longer than %s", name, number+1, units.Size(maxLineBytes))
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	case p.Heading != nil && len(p.Records) < p.Heading.Records:
		return nil, fmt.Errorf("%s:%d: the file ends after %s of its %s, so it was cut short; if you removed some yourself, "+
			"correct \"records\" in its first line", name, number, units.Whole(len(p.Records)), units.Plural(p.Heading.Records, "record"))
	case len(p.Records) == 0:
		return nil, fmt.Errorf("%s holds no records; %s", name, whatIsWanted)
	}
	return &p.File, nil
}

func (p *parser) add(text []byte) error {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}

	var l line
	if err := json.Unmarshal(text, &l); err != nil {
		return describe(err)
	}

	switch {
	case p.Heading != nil && !utf8.Valid(text):
		return errors.New("the line is not UTF-8, so the capture was damaged or saved in another encoding")
	case l.Payload != nil:
		return p.addRecord(&l)
	case string(l.Kind) != `"`+kind+`"`:
		return errors.New(`the line has no "payload"; ` + whatIsWanted)
	case p.Heading != nil || len(p.Records) > 0:
		return errors.New("another capture starts here; give one at a time")
	}
	return p.addHeading(text)
}

// describe puts an error of package json into words that quote nothing.
func describe(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the line has a value of the wrong type near byte %d; %s", mismatch.Offset, whatIsWanted)
	}

	syntax, ok := errors.AsType[*json.SyntaxError](err)
	switch {
	case !ok: // Only a heading's time has a parser of its own.
		return errors.New(`the "time" is not like 2026-01-02T03:04:05Z`)
	case strings.HasPrefix(syntax.Error(), "unexpected end"):
		return errors.New("the line ends before its JSON does: the file was cut short, or does not have one record a line")
	}
	return fmt.Errorf("the line is not valid JSON at byte %d; %s", syntax.Offset, whatIsWanted)
}

func (p *parser) addHeading(text []byte) error {
	p.Heading = new(Heading)
	err := json.Unmarshal(text, p.Heading)

	switch {
	case p.Heading.Version > version:
		return fmt.Errorf("the capture has version %d, and this kperf reads up to %d; use a newer one", p.Heading.Version, version)
	case err != nil:
		return describe(err)
	case p.Heading.Version < 1:
		return errors.New(`the capture has no "version"`)
	}
	return nil
}

func (p *parser) addRecord(l *line) error {
	captured := p.Heading != nil
	switch {
	case len(p.Records) == MaxRecords:
		return fmt.Errorf("the file has more than %s; take a smaller sample", units.Plural(MaxRecords, "record"))
	case captured && len(p.Records) >= p.Heading.Records:
		return errors.New(`the file has more records than its first line says; if you added some yourself, correct "records" there`)
	case l.KeySchema != nil || l.ValueSchema != nil || l.KeyError != nil || l.ValueError != nil:
		return errors.New("kcat decoded this record as Avro, so its bytes are not known; have kcat print it without -s")
	}

	var record Record
	var err error
	if record.Key, err = bytesOf(l.Key, captured); err != nil {
		return fmt.Errorf("the key %w", err)
	}
	if record.Value, err = bytesOf(l.Payload, captured); err != nil {
		return fmt.Errorf("the payload %w", err)
	}
	if record.Headers, err = p.readHeaders(l.Headers); err != nil {
		return err
	}

	// Append would grow a long list in small steps, and leave several times its size to the garbage collector.
	if len(p.Records) == cap(p.Records) {
		p.Records = slices.Grow(p.Records, len(p.Records))
	}

	record.Log = p.count(l)
	p.Records = append(p.Records, record)
	return nil
}

// count adds a record to its log, and returns the log's number.
func (p *parser) count(l *line) int {
	number, known := p.logs[l.partition]
	if !known {
		number = len(p.Logs)
		p.logs[l.partition] = number
		p.Logs = append(p.Logs, Log{})
	}

	p.Logs[number].Records++
	p.Logs[number].LastOffset = l.Offset
	return number
}

// readHeaders reads a list in which names and values take turns.
func (p *parser) readHeaders(list raw) ([]kgo.RecordHeader, error) {
	const mostCommas = 2 * MaxHeaders / 10

	if list == nil {
		return nil, nil
	}
	if bytes.Count(list, []byte(",")) > mostCommas { // Each item takes many times its size while it is read.
		return nil, errors.New("the record has too many headers")
	}

	err := json.Unmarshal(list, &p.items)
	items := p.items
	if err != nil || len(items)%2 != 0 {
		return nil, errors.New(`the headers are not a list of names and values, such as ["trace","a1","retry",null]`)
	}

	p.headers += len(items) / 2
	if p.headers > MaxHeaders {
		return nil, fmt.Errorf("the file has more than %s; take a smaller sample", units.Plural(MaxHeaders, "header"))
	}

	headers := make([]kgo.RecordHeader, len(items)/2)
	for i := range headers {
		name, err := bytesOf(items[2*i], p.Heading != nil)
		if err != nil || name == nil {
			return nil, fmt.Errorf("the name of header %d is not a string", i+1)
		}

		headers[i].Key = p.shared(name)
		headers[i].Value, err = bytesOf(items[2*i+1], p.Heading != nil)
		if err != nil {
			return nil, fmt.Errorf("header %d %w", i+1, err)
		}
	}
	return withoutStamp(headers), nil
}

func (p *parser) shared(name []byte) string {
	const mostShared = 1000

	text, known := p.names[string(name)]
	if known {
		return text
	}

	text = string(name)
	if len(p.names) < mostShared {
		p.names[text] = text
	}
	return text
}
