package payload

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

func pool(t *testing.T, spec Spec) *Pool {
	t.Helper()
	p, err := NewPool(spec, 0)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestValuesHaveTheKindAndSizesAskedFor(t *testing.T) {
	valid := map[Kind]func([]byte) bool{
		Letters: regexp.MustCompile(`^[A-Z]+$`).Match,
		Zeros:   regexp.MustCompile(`^\x00+$`).Match,
		JSON:    json.Valid,
	}
	for kind, isValid := range valid {
		source := pool(t, Spec{Kind: kind, MinSize: 1, MaxSize: 300, Keys: NoKeys}).Source(0)
		sizes := map[int]bool{}
		for i := range int64(8000) { // more than one pass over the pool
			value := source.Value(i, nil)
			if !isValid(value) {
				t.Fatalf("%s: %q", kind, value)
			}
			sizes[len(value)] = true
		}
		if len(sizes) != 300 || !sizes[1] || !sizes[300] {
			t.Errorf("%s: %d different sizes", kind, len(sizes))
		}
	}
}

func TestZipfKeysHaveAHotKey(t *testing.T) {
	source := pool(t, Spec{Kind: Zeros, MinSize: 1, MaxSize: 1, Keys: ZipfKeys, KeyRange: 1000}).Source(0)
	hottest := 0
	for i := range int64(10_000) {
		if string(source.Key(i, nil)) == "0" {
			hottest++
		}
	}
	if hottest < 1600 || hottest > 2000 {
		t.Errorf("the hottest key has %d of 10,000 records", hottest)
	}
}

func TestFileIsSplitLikeJavasScanner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "payloads")
	if err := os.WriteFile(path, []byte(";a;;bc;"), 0o600); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range pool(t, Spec{File: path, Delimiter: regexp.MustCompile(";"), Keys: NoKeys}).entries {
		got = append(got, string(entry))
	}
	if !slices.Equal(got, []string{"a", "", "bc"}) {
		t.Errorf("entries %q", got)
	}
}
