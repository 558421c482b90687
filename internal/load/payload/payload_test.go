package payload

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
)

func pool(t *testing.T, spec Spec) *Pool {
	t.Helper()
	p, err := Store{}.NewPool(spec, 0)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPoolsOfOneStoreGiveTheRecordsThatEachWouldGiveAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "payloads")
	if err := os.WriteFile(path, []byte("a,b;cc,dd;eee"), 0o600); err != nil {
		t.Fatal(err)
	}

	store := Store{}
	for i, spec := range []Spec{
		{Kind: Letters, MinSize: 10, MaxSize: 10},
		{Kind: Letters, MinSize: 20, MaxSize: 90, Keys: RangeKeys, KeyRange: 1000},
		{Kind: Letters, MinSize: 10, MaxSize: 10, Seed: 7},
		{Kind: Random, MinSize: 10, MaxSize: 10},
		{Kind: JSON, MinSize: 100, MaxSize: 100},
		{Kind: JSON, MinSize: 100, MaxSize: 200},
		{File: path, Delimiter: regexp.MustCompile(",")},
		{File: path, Delimiter: regexp.MustCompile(";")},
		{File: path, Delimiter: regexp.MustCompile(";"), Keys: RandomKeys, KeyRange: 10},
	} {
		shared, err := store.NewPool(spec, 0)
		if err != nil {
			t.Fatal(err)
		}

		if !reflect.DeepEqual(shared, pool(t, spec)) {
			t.Errorf("spec %d: got another pool from a store in use, want the same as from an empty one", i)
		}
	}

	// Only the second spec and the last can use the values of an earlier one.
	if len(store) != 7 {
		t.Errorf("got %d sets of values, want 7", len(store))
	}
}

func TestValuesHaveTheKindAndSizesAskedFor(t *testing.T) {
	const minSize, maxSize = 1, 300
	valid := map[Kind]func([]byte) bool{
		Letters: regexp.MustCompile(`^[A-Z]+$`).Match,
		Zeros:   regexp.MustCompile(`^\x00+$`).Match,
		JSON:    json.Valid,
	}

	for kind, isValid := range valid {
		t.Run(string(kind), func(t *testing.T) {
			source := pool(t, Spec{Kind: kind, MinSize: minSize, MaxSize: maxSize, Keys: NoKeys}).Source(0)

			// So many values take more than one pass over the pool.
			sizes := map[int]bool{}
			for i := range int64(8000) {
				value := source.Value(i, nil)
				if !isValid(value) {
					t.Fatalf("value %d: got %q, want %s", i, value, kind)
				}
				sizes[len(value)] = true
			}

			if got, want := len(sizes), maxSize-minSize+1; got != want {
				t.Errorf("different sizes: got %d, want %d", got, want)
			}
			for _, size := range []int{minSize, maxSize} {
				if !sizes[size] {
					t.Errorf("values of %d bytes: got none, want some", size)
				}
			}
		})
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
		t.Errorf("records of 10,000 with the hottest key: got %d, want 1600 to 2000", hottest)
	}
}

func TestFileIsSplitLikeJavasScanner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "payloads")
	if err := os.WriteFile(path, []byte(";a;;bc;"), 0o600); err != nil {
		t.Fatal(err)
	}

	p := pool(t, Spec{File: path, Delimiter: regexp.MustCompile(";"), Keys: NoKeys})
	var got []string
	for i := range p.Entries() {
		got = append(got, string(p.entries.at(i)))
	}

	want := []string{"a", "", "bc"}
	if !slices.Equal(got, want) {
		t.Errorf("entries: got %q, want %q", got, want)
	}
}
