package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUTF8(t *testing.T) {
	tests := []struct{ name, saved, want string }{
		{"nothing", "", ""},
		{"UTF-8", "né €", "né €"},
		{"UTF-8 with a mark", "\xef\xbb\xbfné", "né"},
		{"little-endian UTF-16", "\xff\xfen\x00\xe9\x00", "né"},
		{"big-endian UTF-16", "\xfe\xff\x00n\x00\xe9", "né"},
		{"UTF-16 that was cut short", "\xff\xfen\x00\xe9", "n\ufffd"},
		{"Windows-1252", "n\xe9 \x80", "né €"},
	}

	for _, test := range tests {
		if got := string(UTF8([]byte(test.saved))); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestWriteLeavesNoTemporaryFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "result.json")
	must(t, CheckWritable(path))
	must(t, Write(path, []byte("old")))
	must(t, Write(path, []byte("new")))

	// A folder cannot be replaced, so this write fails at its last step.
	taken := filepath.Join(folder, "taken")
	must(t, os.Mkdir(taken, 0o777))
	if err := Write(taken, nil); err == nil {
		t.Error("writing over a folder: got no error, want one")
	}

	entries, err := os.ReadDir(folder)
	must(t, err)
	if len(entries) != 2 {
		t.Errorf("got %v, want only result.json and taken", entries)
	}
}

func TestWriteErrorsNameOnlyTheUsersPath(t *testing.T) {
	folder := t.TempDir()
	for _, path := range []string{filepath.Join(folder, "missing", "result.json"), folder} {
		err := Write(path, nil)
		if err == nil || strings.Contains(err.Error(), ".kperf-") {
			t.Errorf("Write(%q): got %v, want an error that names no temporary file", path, err)
		}
	}
}
