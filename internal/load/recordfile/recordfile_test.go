package recordfile

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/verify"
)

// The first fixture is a released format, and the second is kcat's own output. Never regenerate either.
var fixtures = []string{"testdata/capture-v1.jsonl", "testdata/kcat-1.7.1.jsonl"}

// inFixtures is what both hold.
var inFixtures = []Record{
	{Key: []byte("k1"), Value: []byte("héllo \"x\" \\ /\t"), Headers: []kgo.RecordHeader{
		{Key: "a", Value: []byte("1")}, {Key: "a", Value: []byte("2")}, {Key: "nul"}, {Key: "e", Value: []byte{}},
		{Key: "b", Value: []byte("\xff\x01z")},
	}},
	{Key: []byte{}, Value: []byte{}},
	{Key: []byte("k")},
	{Value: []byte("\x00\x01\x7f\x80\xff\xfeab")},
}

func textOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBothDialectsGiveTheSameRecordsHoweverTheyWereSaved(t *testing.T) {
	for _, fixture := range fixtures {
		text := textOf(t, fixture)
		for form, saved := range map[string]string{
			"as it is": text, "with a BOM": "\ufeff" + text, "with CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
			"with blank lines": strings.ReplaceAll(text, "\n", "\n \n"), "with no last newline": strings.TrimSpace(text),
		} {
			file, err := parse(fixture, strings.NewReader(saved))
			if err != nil || !reflect.DeepEqual(file.Records, inFixtures) {
				t.Errorf("%s %s: got %+v and error %v, want %+v", fixture, form, file, err, inFixtures)
			}
		}
	}
}

func captureOf(records []Record) []byte {
	text := Heading{Topic: "orders", Partitions: 3, Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Records: len(records)}.Line()
	for i, r := range records {
		line, _ := Line(&kgo.Record{Offset: int64(i), Key: r.Key, Value: r.Value, Headers: r.Headers})
		text = append(text, line...)
	}
	return text
}

func TestACaptureIsWrittenInTheReleasedFormat(t *testing.T) {
	if got, want := string(captureOf(inFixtures)), textOf(t, fixtures[0]); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnyBytesSurviveACapture(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", `"`, `\`, "\n", "\x00", "\xff", "é", "\u2028", "\ufffd", "\ufeff", "😀", "<", `\u0041`, "\xed\xa0\x80"}
	draw := func() []byte {
		data := []byte{}
		for range random.IntN(5) {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		return data
	}

	var want []Record
	for range 2000 {
		want = append(want, Record{Key: draw(), Value: draw(), Headers: []kgo.RecordHeader{{Key: string(draw()), Value: draw()}}})
	}

	file, err := parse("f", bytes.NewReader(captureOf(want)))
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range file.Records {
		if !reflect.DeepEqual(got, want[i]) {
			t.Fatalf("record %d: got %+v, want %+v", i, got, want[i])
		}
	}
}

func TestKperfsStampIsNeitherWrittenNorRead(t *testing.T) {
	stamp := strings.Repeat("s", len(verify.Stamp{}))
	line, _ := Line(&kgo.Record{Headers: []kgo.RecordHeader{{Key: verify.HeaderKey, Value: []byte(stamp)}}})
	if bytes.Contains(line, []byte("headers")) {
		t.Errorf("got %s, want no headers", line)
	}

	text := fmt.Sprintf(`{"headers":[%q,%q,"a","\ud83d\ude00"],"payload":"v"}`, verify.HeaderKey, stamp)
	file, err := parse("f", strings.NewReader(text))
	if want := []kgo.RecordHeader{{Key: "a", Value: []byte("😀")}}; err != nil || !reflect.DeepEqual(file.Records[0].Headers, want) {
		t.Errorf("got %+v and error %v, want the headers %v", file, err, want)
	}
}

func TestABadFileIsRefusedAtItsLineAndNotQuoted(t *testing.T) {
	const good = `{"key":"SECRET","payload":"SECRET"}` + "\n"
	heading := func(records int) string { return string(Heading{Records: records}.Line()) }

	for _, test := range []struct{ text, want string }{
		{"", "f holds no records"},
		{heading(0), "f holds no records"},
		{"\x1f\x8b\x08\x00SECRET", "f looks like gzip"},
		{"\xff\xfe{\x00", "f looks like UTF-16"},
		{good + `{"key":"SECRET","payl`, "f:2: the line ends before its JSON does"},
		{"{\n" + `"payload": "SECRET"}`, "f:1: the line ends before its JSON does"},
		{good + "SECRET\n", "f:2: the line is not valid JSON at byte 1"},
		{`{"payload":"SECRET"},`, "f:1: the line is not valid JSON at byte 21"},
		{`["SECRET"]`, "f:1: the line has a value of the wrong type"},
		{`{"partition":"SECRET","payload":""}`, "f:1: the line has a value of the wrong type"},
		{`{"SECRET":1}`, `f:1: the line has no "payload"`},
		{`{"payload":{"base64":"SECRET=="}}`, "f:1: the payload is neither a string nor null"},
		{`{"payload":"SECRET","value_schema_id":7}`, "f:1: kcat decoded this record"},
		{`{"payload":null,"payload_error":"SECRET"}`, "f:1: kcat decoded this record"},
		{`{"key":"SECRET\ud83d","payload":""}`, "f:1: the key has half of a UTF-16 surrogate pair"},
		{`{"headers":["SECRET"],"payload":""}`, "f:1: the headers are not a list"},
		{`{"headers":[null,"SECRET"],"payload":""}`, "f:1: the name of header 1 is not a string"},
		{heading(1) + `{"payload":{"base64":"SECRET!"}}`, "f:2: the payload is not valid base64"},
		{heading(1) + "{\"payload\":\"SECRET\xe9\"}", "f:2: the line is not UTF-8"},
		{heading(2) + good, "f:2: the file ends after 1 of its 2 records"},
		{heading(1) + good + good, "f:3: the file has more records than its first line says"},
		{heading(1) + good + heading(1), "f:3: another capture starts here"},
		{`{"kind":"records","version":2,"records":"SECRET"}`, "f:1: the capture has version 2"},
		{`{"kind":"records","version":1,"time":"SECRET"}`, `f:1: the "time" is not like`},
		{good + strings.Repeat("x", maxLineBytes), "f:2: the line is longer than 16"},
	} {
		_, err := parse("f", strings.NewReader(test.text))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, test.want) || strings.Contains(got, "SECRET") {
			t.Errorf("%.60q: got %s, want %s and nothing from the file", test.text, got, test.want)
		}
	}
}

func TestAFileOverTheLimitsIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); !strings.Contains(fmt.Sprint(err), "is larger than 100") {
		t.Errorf("got %v, want it to be too large", err)
	}

	for want, p := range map[string]*parser{
		"more than 250,000 records":   {File: File{Records: make([]Record, MaxRecords)}},
		"more than 1,000,000 headers": {headers: MaxHeaders},
	} {
		if err := p.add([]byte(`{"headers":["a","b"],"payload":""}`)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzParse checks that whatever is read can be written, and is then read the same.
func FuzzParse(f *testing.F) {
	for _, fixture := range fixtures {
		f.Add(textOf(f, fixture))
	}
	f.Add(`{"key":"\ud83d\ude00\u00e9\b","headers":null,"payload":"\/"}`)

	f.Fuzz(func(t *testing.T, text string) {
		first, err := parse("f", strings.NewReader(text))
		if err != nil {
			return
		}

		written := captureOf(first.Records)
		second, err := parse("f", bytes.NewReader(written))
		if err != nil {
			t.Fatalf("reading %q: got %v, want no error", written, err)
		}
		if again := captureOf(second.Records); !bytes.Equal(again, written) {
			t.Errorf("got %q, want %q", again, written)
		}
	})
}
