package payload

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestAFileInAnotherFormIsDoubted(t *testing.T) {
	const (
		indented = "{\n  \"id\": 1,\n  \"item\": \"urn\"\n}\n"
		gzip     = "\x1f\x8b\x08\x00\x00\n\xcbH"
	)

	for _, test := range []struct{ name, content, delimiter, want string }{
		{"lines", "one\ntwo\n", `\n`, ""},
		{"one line", "one two", `\n`, ""},
		{"Latin-1", "n\xe9\ncaf\xe9\n", `\n`, ""},
		{"FIX", "8=FIX\x019=5\x01\n8=FIX\x019=6\x01\n", `\n`, ""},
		{"a log", "[2026-01-02] up\n[2026-01-03] down\n", `\n`, ""},
		{"a log with tags", "<info> up\n<warn> down\n", `\n`, ""},
		{"syslog", "<34>Oct 11 up\n<34>Oct 12 down\n", `\n`, ""},

		{"JSON lines", "{\"a\":\"x\\ny\"}\n[1]\n", `\n`, ""},
		{"JSON lines that were cut short", "{\"a\":1}\n{\"a\":\n", `\n`, ""},
		{"many JSON lines", strings.Repeat("{\"a\": 1234}\n", 30_000), `\n`, ""},
		{"indented JSON", indented, `\n`, "indented JSON"},
		{"indented JSON from Windows", "\ufeff" + strings.ReplaceAll(indented, "\n", "\r\n"), `\n`, "indented JSON"},
		{"indented JSON after a compact line", "{}\n" + indented, `\n`, "indented JSON"},
		{"a long array", "[\n" + strings.Repeat("{\"a\":1},\n", 40_000) + "{}]", `\n`, "indented JSON"},
		{"JSON cut at commas", `{"a":1,"b":2}`, `,`, "inside a document"},
		{"indented JSON between separators", indented + "---\n" + indented, `\n---\n`, ""},
		{"indented JSON, whole", indented, NoDelimiter, ""},
		{"indented JSON, whole by a word", indented, `NEVER`, ""},

		{"XML lines", "<a><b/></a>\n<?xml version=\"1.0\"?><a>&nbsp;</a>\n", `\n`, ""},
		{"indented XML", "<a>\n <b>1</b>\n</a>\n", `\n`, "indented XML"},
		{"XML under its declaration", "<?xml version=\"1.0\" encoding=\"latin1\"?>\n<a/>\n", `\n`, "indented XML"},

		{"gzip", gzip, `\n`, "gzip, and is cut into 2"},
		{"gzip with no newline", gzip[:5], `\n`, "gzip, and is sent raw"},
		{"gzip cut at a letter", gzip + "x", `H`, "gzip"},
		{"gzip records", gzip + "<>" + gzip, `<>`, ""},
		{"gzip, whole", gzip, NoDelimiter, ""},
		{"zstd", "\x28\xb5\x2f\xfd\x00", `\n`, "zstd"},
		{"UTF-16", "\xff\xfea\x00\n\x00b\x00", `\n`, "UTF-16"},
		{"UTF-16 cut at commas", "\xfe\xff\x00a\x00,\x00b", `,`, "UTF-16"},
		{"UTF-16 with no mark", "a\x00\n\x00b\x00", `\n`, "binary"},
		{"protobuf", "\n\x03urn\x10\x01", `\n`, "binary"},
		{"binary with no newline", "\x00\x01\r\xff", `\n`, ""},
		{"binary records", "\x00\n\x01<>\x00\n\x02", `<>`, ""},

		{"CRLF", "one\r\ntwo\r\n", `\n`, "carriage return"},
		{"CRLF, as advised", "one\r\ntwo\r\n", `\r?\n`, ""},
		{"CR", "one\rtwo\r", `\n`, "no match"},
		{"the wrong separator", "one,two", `;`, "no match"},
		{"JSON lines with the wrong separator", "{}\n{}\n", `\r\n`, "no match"},
		{"a byte-order mark", "\ufeffone\ntwo\n", `\n`, "byte-order mark"},
		{"blank lines", "one\n\ntwo\n\n", `\n`, "50% of the records are empty"},
		{"blank lines, as advised", "one\n\ntwo\n\n", `(\n)+`, ""},
	} {
		path := filepath.Join(t.TempDir(), "sample")
		if err := os.WriteFile(path, []byte(test.content), 0o600); err != nil {
			t.Fatal(err)
		}

		doubt := pool(t, Spec{File: path, Delimiter: regexp.MustCompile(test.delimiter)}).Doubt
		if got := strings.TrimPrefix(doubt, path); !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: got the doubt %q, want %q", test.name, got, test.want)
		}
	}
}

func FuzzEntriesAreTheBytesBetweenMatches(f *testing.F) {
	for _, pattern := range []string{`\n`, `;;`, `\r?\n`, `(?m)^;`, `^;$`, `\b`, `(?i)A`, `\x{fffd}`, NoDelimiter} {
		for _, data := range []string{"", ";", ";;;", "\n\n", ";a;;b\xff\x00\r\n;;c\n", "[\n1]<a>\n</a>"} {
			f.Add([]byte(data), pattern)
		}
	}

	f.Fuzz(func(t *testing.T, data []byte, pattern string) {
		delimiter, err := regexp.Compile(pattern)
		if err != nil || delimiter.MatchString("") {
			t.Skip("the setting refuses this pattern")
		}

		var want []string
		start := 0
		for _, match := range append(delimiter.FindAllIndex(data, -1), []int{len(data), len(data)}) {
			if match[0] > 0 && start < len(data) {
				want = append(want, string(data[start:match[0]]))
			}
			start = match[1]
		}

		file := cutFile{data: data, delimiter: delimiter, entries: split(data, delimiter)}
		file.doubt() // It must neither panic nor change an entry.

		var got []string
		for i := range file.entries.count() {
			got = append(got, string(file.entries.at(i)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q cut at %q: got %q, want %q", data, pattern, got, want)
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	data := []byte(strings.Repeat("123456789\n", 100_000))

	for name, pattern := range map[string]string{"text": `\n`, "pattern": `\r?\n`} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()

			delimiter := regexp.MustCompile(pattern)
			for b.Loop() {
				split(data, delimiter)
			}
		})
	}
}
