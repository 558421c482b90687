package payload

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/recordfile"
)

// kcatLines returns lines of one partition, whose keys start with its number. Keyless records have that in their values.
func kcatLines(partition, firstOffset, count int, keyed bool) string {
	var text strings.Builder
	for i := range count {
		key := "null"
		if keyed {
			key = fmt.Sprintf(`"%d-%04d"`, partition, i)
		}
		fmt.Fprintf(&text, `{"partition":%d,"offset":%d,"key":%s,"headers":["n","%04d"],"payload":"%d..."}`+"\n",
			partition, firstOffset+i, key, i, partition)
	}
	return text.String()
}

func replayOf(t *testing.T, text string, spec Spec) *Pool {
	t.Helper()
	spec.Keys = NoKeys
	spec.RecordsFile = filepath.Join(t.TempDir(), "records.jsonl")
	if err := os.WriteFile(spec.RecordsFile, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}

	pool, err := Store{}.NewPool(spec, 0)
	if err != nil {
		t.Fatal(err)
	}
	return pool
}

func TestEachStretchOfAReplayHasThePartitionsSharesAndEachRoundEveryRecord(t *testing.T) {
	pool := replayOf(t, kcatLines(0, 0, 300, true)+kcatLines(1, 0, 100, true), Spec{})

	firsts := map[string]bool{}
	for sequence := range int64(8) {
		source := pool.Source(sequence)
		keys := map[string]bool{}
		var r Record
		for range 10 {
			ofFirst := 0
			for range 40 {
				source.Draw(0, &r)
				keys[string(r.Key)] = true
				if r.Key[0] == '0' {
					ofFirst++
				}
			}
			if ofFirst < 29 || ofFirst > 31 {
				t.Errorf("records of partition 0 among 40: got %d, want about 30", ofFirst)
			}
		}

		if len(keys) != 400 {
			t.Errorf("keys in one round: got %d, want 400", len(keys))
		}
		firsts[string(r.Key)] = true
	}

	if len(firsts) != 8 {
		t.Errorf("places at which 8 sources start: got %d, want 8", len(firsts))
	}
}

func TestKeylessRecordsStayWithTheirNeighbours(t *testing.T) {
	var mixed strings.Builder
	for i := range 200 {
		mixed.WriteString(kcatLines(i%2, i/2, 1, false))
	}
	pool := replayOf(t, mixed.String(), Spec{})

	source, changes := pool.Source(0), 0
	var r Record
	for range 200 {
		before := string(r.Value)
		source.Draw(0, &r)
		if string(r.Value) != before {
			changes++
		}
	}
	if changes > 3 || pool.Keyed() {
		t.Errorf("got %d runs and keyed %v, want at most 3 and false", changes, pool.Keyed())
	}
}

func TestARecordsOwnHeadersComeBeforeTheUsersAtNoAllocation(t *testing.T) {
	pool := replayOf(t, kcatLines(0, 0, 3, true), Spec{NamedHeaders: []kgo.RecordHeader{{Key: "run", Value: []byte("7")}}})
	if pool.MeanSize != 10 || pool.Largest != 10 || pool.HeaderBytes != 9 || pool.LargestHeaders != 13 || !pool.Keyed() {
		t.Errorf("got %+v, want keyed records of 10 bytes, with 9 of headers that take 13", pool)
	}

	source := pool.Source(0)
	var r Record
	for i := range 6 {
		source.Draw(0, &r)
		if got, want := fmt.Sprintf("%s", r.Headers), fmt.Sprintf("[{n 000%d} {run 7}]", i%3); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := testing.AllocsPerRun(100, func() { source.Draw(0, &r) }); got != 0 {
		t.Errorf("allocations: got %v, want 0", got)
	}
}

func TestNeighboursAreTheRecordsThatGoToOnePartition(t *testing.T) {
	pool := replayOf(t, kcatLines(0, 0, 30, true)+kcatLines(1, 0, 30, true), Spec{})
	source := pool.Neighbours(func(key []byte) int { return int(key[0]) })

	keys, values := map[string]bool{}, map[string]bool{}
	var r Record
	for range pool.Round() {
		source.Draw(0, &r)
		keys[string(r.Key)], values[string(r.Value)] = true, true
	}
	if len(keys) != 30 || len(values) != 1 {
		t.Errorf("got %d keys and the values %v, want the 30 keys and the one value of a partition", len(keys), values)
	}
}

func TestAValueAloneIsAlsoFromTheFile(t *testing.T) {
	if got := replayOf(t, kcatLines(4, 0, 3, true), Spec{}).Source(0).Value(0, nil); string(got) != "4..." {
		t.Errorf("got %q, want 4...", got)
	}
}

func TestDoubtsAboutARecordsFile(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{kcatLines(0, 0, 50, true) + kcatLines(1, 0, 50, true), ""},
		{kcatLines(0, 9000, 50, true) + kcatLines(1, 9100, 50, true), ""},
		{kcatLines(0, 9000, 50, true) + kcatLines(1, 3000, 50, true), "the skew between partitions is lost"},
		{"{\"payload\":\"\xff\xef\xbf\xbd\"}", ""},
		{`{"payload":"\u0000\ufffd"}`, "U+FFFD"},
	} {
		if got := replayOf(t, test.text, Spec{}).Doubt; !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%.80q: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestAFileIsTooSmallOnlyForWhatItCannotKeep(t *testing.T) {
	keyed := replayOf(t, kcatLines(0, 0, 1000, true), Spec{})
	keyless := replayOf(t, kcatLines(0, 0, 1000, false), Spec{})
	captured := replayOf(t, string(recordfile.Heading{Partitions: 12, Records: 1000}.Line())+kcatLines(0, 0, 1000, true), Spec{})

	for i, test := range []struct {
		pool       *Pool
		partitions int
		compressed float64
		want       string
	}{
		{keyless, 12, 900, ""},
		{keyless, 12, 1500, "flatters the compression ratio. This run needs at least 1,500."},
		{keyed, 2, 400, ""},
		{keyed, 12, 0, "load 12 partitions. This run needs at least 4,800."},
		{captured, 12, 0, ""},
		{captured, 12, 100, "flatters the compression ratio. This run needs at least 1,200."},
		{captured, 24, 0, "load 24 partitions"},
	} {
		got := test.pool.Shortfall(test.partitions, test.compressed)
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("case %d: got %q, want %q", i, got, test.want)
		}
	}
}
