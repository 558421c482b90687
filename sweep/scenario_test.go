package sweep

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kperf/kperf/internal/kafkatest"
)

func prepare(text string) (*Result, error) {
	scenario, err := Parse("s.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return Prepare(scenario)
}

func mustPrepare(t *testing.T, text string) *ExperimentResult {
	t.Helper()
	result, err := prepare(text)
	kafkatest.Must(t, err)
	return &result.Experiments[0]
}

// The file is never changed: every later release must read it the same way.
func TestAScenarioOfTheFirstReleaseKeepsItsMeaning(t *testing.T) {
	data, err := os.ReadFile("testdata/v1/every-key.yaml")
	kafkatest.Must(t, err)
	result, err := prepare(string(data))
	kafkatest.Must(t, err)
	var got []string
	for _, e := range result.Experiments {
		got = append(got, fmt.Sprintln(e.Name, e.Mode, e.Runs, len(e.Cells), e.Settings, e.Vary, e.Expect))
	}

	const shared = "command-property.max.request.size:2MB duration:2s record-size:200 topic-config.retention.ms:60000"
	want := []string{
		"writes produce 4 6 map[" + shared + "] [{acks [0 1 all]} {batch-size [16384 65536]}] [failed==0]\n",
		"loop e2e 1 1 map[" + shared + "] [] [e2e.p99<1s lost==0]\n",
		"reads consume 4 1 map[" + shared + "] [] [failed==0]\n",
		"search limit 4 1 map[" + shared + "] [] [failed==0]\n",
		"members rebalance 4 1 map[broker-config.message.max.bytes:2000000 " + shared + "] [] [failed==0]\n",
	}

	if !slices.Equal(got, want) {
		t.Errorf("got experiments:\n%swant:\n%s", strings.Join(got, ""), strings.Join(want, ""))
	}
}

func TestFilesAsPeopleSaveThemMeanTheSame(t *testing.T) {
	const clean = "settings:\n  batch-size: 16384\n  num-records: 1000000\n  record-size: 16000\n  topic-config.retention.ms: " +
		"5\nvary:\n  acks: [1, all]\n  producers: [2]\n"
	cells := func(text string) string {
		encoded, _ := json.Marshal(mustPrepare(t, text).Cells)
		return string(encoded)
	}

	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	variants := []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n" + clean + "---\n"}
	for _, change := range [][2]string{
		{"all", "ALL"}, {"all", "-1"}, {"[1,", `["1",`}, {"16384", "16KiB"}, {"16000", "16 KB"}, {"1000000", "1_000_000"},
		{"1000000", "1e6"},
		{"batch-size", "batch_size"}, {"batch-size", "batch.size"}, {"[2]", "2"}, {"settings", "Settings"}, {": 16384", ":\u00a016384"},
		{"  batch-size: 16384", "  <<: &base {batch-size: 16384, num-records: 7}"},
		{"topic-config.retention.ms: 5", "topic-config: {retention.ms: 5}"},
		{"topic-config.retention.ms: 5", "topic_config: [retention.ms=5]"},
	} {
		variants = append(variants, strings.Replace(clean, change[0], change[1], 1))
	}

	for _, variant := range variants {
		if got, want := cells(variant), cells(clean); got != want {
			t.Errorf("cells of %q:\ngot  %s\nwant %s", variant, got, want)
		}
	}
}

func TestMistakesGetTheirLine(t *testing.T) {
	laughs := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'j'; c++ {
		laughs += fmt.Sprintf("%c: &%[1]c [%s]\n", c, strings.Repeat(fmt.Sprintf("*%c,", c-1), 9))
	}

	hundred := "[" + strings.Repeat("1,", 101) + "]"
	for text, want := range map[string]string{
		"settings:\n  lingr: 5ms": `s.yaml:2: unknown setting "lingr"; did you mean "linger"?`,
		"name: a\nvery: {}":       `s.yaml:2: unknown key "very"; did you mean "vary"?`,
		"acks: 1":                 "belongs under settings",
		"settings:\n  batch-size: 1\n  batch_size: 2":      "s.yaml:3",
		"vary:\n  acks:\n    - 1\n    - 2":                 `s.yaml:4: acks: "2" is not one of`,
		"vary:\n  acks: [all, -1]":                         "the value all twice",
		"vary:\n  linger: [1,000]":                         "without commas",
		"vary:\n  acks: []":                                "s.yaml:2: acks has no value",
		"settings: {record-size: 0}\nvary: {acks: 1}":      "s.yaml:1: record-size: must be at least 1",
		"settings: {acks: [0, 1]}":                         "move it under vary",
		"vary: {consumers: [1, 2]}":                        "no effect on produce",
		"vary: {command-property.lingr.ms: [1, 2]}":        "no effect on produce",
		"vary: {broker-config.num.io.threads: [1, 2]}":     "--cluster kafka",
		"vary: {partitions: [1, 2]}\nsettings: {topic: t}": "fresh topic",
		"vary: {replication-factor: [4, 5]}":               "3 brokers",
		"expect: [p99<5]":                                  "s.yaml:1",
		"runs: 0":                                          "s.yaml:1",
		"settings:\n\tacks: 1":                             "tabs",
		"":                                                 "empty",
		"name: a\n---\nname: b":                            "second YAML document",
		"experiments: [quickstrat]":                        `did you mean "quickstart"`,
		laughs:                                             "too many aliases",
		"a: &a [*a]":                                       "too much nesting",
		"a: " + strings.Repeat("[", 50_000):                "not valid YAML",
		"#" + strings.Repeat("x", 1_000_000):               "larger than 1 MB",
		"vary: {linger: " + hundred + ", producers: " + hundred + "}": "over 10,000 cells",
	} {
		if _, err := prepare(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got error %v, want one with %q", text, err, want)
		}
	}
}

func TestAnAxisChangesOneThing(t *testing.T) {
	for text, want := range map[string][2]string{
		"vary: {brokers: [2, 3]}":          {"replication-factor", "2"},
		"vary: {compression: [none, lz4]}": {"engine", "client"},
		"vary: {linger: [0, 5]}":           {"engine", "client"},
		"vary: {acks: [1, all]}":           {"command-property.enable.idempotence", "false"},
		"vary: {batch-size: [1, 2]}":       {"engine", "batch"},
	} {
		for _, cell := range mustPrepare(t, text).Cells {
			if got := cell.Settings[want[0]]; got != want[1] {
				t.Errorf("%s: got %s %q, want %q", text, want[0], got, want[1])
			}
		}
	}
}

func TestImpossibleCellsAreSkippedAndRoundsShuffledWithinEachCluster(t *testing.T) {
	e := mustPrepare(t, "settings: {duration: 2s, throughput: 1MB/s}\nvary: {brokers: [1, 3], replication-factor: [1, 3], "+
		"producers: [1, 2]}")
	if got, want := e.Cells[2].Skipped, "1 broker"; !strings.Contains(got, want) {
		t.Errorf("cell 2: got the reason to skip %q, want one with %q", got, want)
	}
	if got, want := e.Cells[0].Estimate, (Estimate{Seconds: 2, Bytes: 2e6}); got != want {
		t.Errorf("cell 0: got estimate %+v, want %+v", got, want)
	}

	order, restarts, firsts := e.order(), 0, map[*Cell]bool{}
	for i, cell := range order {
		if i > 0 && cell.cluster != order[i-1].cluster {
			restarts++
		}
		if i%4 == 0 {
			firsts[cell] = true

			round := map[*Cell]bool{}
			for _, other := range order[i : i+4] {
				round[other] = true
			}
			if len(round) != 4 {
				t.Errorf("round %d: got %d different cells, want 4", i/4, len(round))
			}
		}
	}

	if len(order) != 48 {
		t.Errorf("runs: got %d, want 48", len(order))
	}
	if restarts != 1 {
		t.Errorf("restarts of the cluster: got %d, want 1", restarts)
	}
	if len(firsts) < 4 {
		t.Errorf("different cells that start a round: got %d, want at least 4", len(firsts))
	}
}

func FuzzScenario(f *testing.F) {
	f.Add("name: a\nsettings: &s {acks: 1, topic-config: [a=b]}\nvary: {linger: [0, 5]}\nexperiments: [{settings: {<<: *s}}, acks]")
	f.Add(twoWorkloads + "vary: {orders.linger: [0, 5], clicks: {acks: [1, all]}}\nexpect: [lost==0]")
	f.Add("mode: limit\nworkloads: [{name: a.b, settings: {throughput: 1..9}}, {name: a, start-after: 1s, settings: {topic: a.b}}]")
	f.Add("workloads: [&w {name: a, expect: [p99<1s]}, {<<: *w, name: b}]\nexperiments: [{vary: {b.group: [x]}}, shop]")

	f.Fuzz(func(t *testing.T, text string) {
		scenario, err := Parse("s.yaml", []byte(text))
		if err != nil {
			return
		}
		if len(scenario.Experiments) == 0 {
			t.Fatal("got neither an experiment nor an error, want one of them")
		}

		// The rest must not panic. Prepare is left out, because it would open whatever files the text names.
		_, _ = scenario.Override(Overrides{Mode: "limit", Vary: scenario.Experiments[0].Vary})
		for _, e := range scenario.Experiments {
			for _, axis := range e.Vary {
				_ = e.checkTarget(e.targetOf(axis))
			}
		}
	})
}
