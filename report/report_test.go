package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

var formats = []report.Format{report.Text, report.JSON, report.CSV, report.Markdown, report.SVG, report.PNG, report.HTML}

// fixtures maps the name of each saved result to its path. They are never regenerated: every later release must open them.
func fixtures(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*/*.json")
	kafkatest.Must(t, err)

	byName := map[string]string{}
	for _, path := range paths {
		byName[filepath.Base(path)] = path
	}
	return byName
}

func fixture(t testing.TB, name string) ([]byte, report.Result) {
	data, err := os.ReadFile(fixtures(t)[name])
	kafkatest.Must(t, err)

	result, err := report.Read(data)
	kafkatest.Must(t, err)
	return data, result
}

func render(t testing.TB, format report.Format, result report.Result) string {
	var out strings.Builder
	kafkatest.Must(t, report.Write(&out, format, result))
	return out.String()
}

// leaves lists every value of a JSON document with its path.
func leaves(path string, data json.RawMessage) (all []string) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	if json.Unmarshal(data, &object) != nil && json.Unmarshal(data, &list) != nil {
		return []string{path + "=" + string(data)}
	}

	for key, value := range object {
		all = append(all, leaves(path+"."+key, value)...)
	}

	for i, value := range list {
		all = append(all, leaves(fmt.Sprint(path, ".", i), value)...)
	}

	slices.Sort(all)
	return all
}

func svgText(t *testing.T, svg string) (text string) {
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		}
		kafkatest.Must(t, err)
		if data, ok := token.(xml.CharData); ok {
			text += string(data)
		}
	}
}

func wantNarrow(t *testing.T, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if width := new(runewidth.Condition).StringWidth(strings.TrimSuffix(line, "\n")); width > 80 {
			t.Errorf("got a line of %d columns, want at most 80: %s", width, line)
		}
	}
}

func TestEveryKindOfResultHasAFixture(t *testing.T) {
	var kinds []string
	for name := range fixtures(t) {
		_, result := fixture(t, name)
		kinds = append(kinds, result.ResultKind())
	}
	slices.Sort(kinds)

	const want = "compare inspect limit mix plan probe run sweep trend"
	if got := strings.Join(slices.Compact(kinds), " "); got != want {
		t.Errorf("got fixtures of %s, want %s", got, want)
	}
}

func TestSavedResultsOpenWhole(t *testing.T) {
	for name := range fixtures(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, result := fixture(t, name)

			kept := leaves("", json.RawMessage(render(t, report.JSON, result)))
			for _, leaf := range leaves("", data) {
				if _, found := slices.BinarySearch(kept, leaf); !found {
					t.Fatalf("got JSON without %.100s, want every value kept", leaf)
				}
			}
		})
	}
}

func TestSavedResultsRenderInEveryFormat(t *testing.T) {
	for name := range fixtures(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, result := fixture(t, name)

			text := render(t, report.Text, result)
			wantNarrow(t, text)

			_, err := png.Decode(strings.NewReader(render(t, report.PNG, result)))
			kafkatest.Must(t, err)

			svg := render(t, report.SVG, result)
			if svgText(t, svg) == "" {
				t.Error("got a chart with no text, want labels")
			}

			rows, err := csv.NewReader(strings.NewReader(render(t, report.CSV, result))).ReadAll()
			kafkatest.Must(t, err)
			if len(rows) < 2 {
				t.Errorf("got %d rows of CSV, want a header and more", len(rows))
			}
			if whole, ok := result.(*sweep.Result); ok {
				if want := whole.Count().Done * max(1, len(whole.Experiments[0].Workloads)); len(rows)-1 != want {
					t.Errorf("got %d rows of CSV, want %d: one for each workload of each run", len(rows)-1, want)
				}
			}

			all := text + svg + render(t, report.Markdown, result)
			for _, broken := range []string{"NaN", "Inf", "%!"} {
				if strings.Contains(all, broken) {
					t.Errorf("got %q in the report, want only figures:\n%s", broken, text)
				}
			}
		})
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "=1+1 <script>x</script> |\"a\" *b* [c](d) é订单\x1b[2J\n# e"
	_, saved := fixture(t, "sweep.json")
	result, _ := saved.(*sweep.Result)
	e := &result.Experiments[0]
	result.Name, result.Command, e.Name = name, name, name
	old := e.Vary[0].Values[0]
	e.Vary[0].Values[0] = name
	for _, cell := range e.Cells {
		if cell.Settings[e.Vary[0].Name] == old {
			cell.Settings[e.Vary[0].Name] = name
		}
	}

	for _, format := range []report.Format{report.Text, report.Markdown, report.SVG, report.HTML} {
		out := render(t, format, result)
		markup := format != report.Text && strings.Contains(strings.Split(out, "## To repeat")[0], "<script>x")
		if !strings.Contains(out, "é订单") || strings.Contains(out, "\x1b") || strings.Contains(out, "\n# e") || markup {
			t.Errorf("got %s in which the name is lost or is markup, want it as text:\n%.2000s", format, out)
		}
	}

	if text := svgText(t, render(t, report.SVG, result)); !strings.Contains(text, "<script>x</script>") {
		t.Errorf("got the labels %s, want the name among them", text)
	}
	if out := render(t, report.Markdown, result); !strings.Contains(out, `\|"a" \*b\* \[c\](d)`) {
		t.Errorf("got %s, want the name with its Markdown escaped", out)
	}

	rows, err := csv.NewReader(strings.NewReader(render(t, report.CSV, result))).ReadAll()
	if err != nil || rows[1][0] != "'"+name || rows[1][1] != "'"+name {
		t.Errorf("got %q, %v, want the name behind a quote", rows[1][:2], err)
	}
}

func TestFilesThatAreNotWholeResultsAreExplained(t *testing.T) {
	whole, _ := fixture(t, "sweep.json")
	for text, want := range map[string]string{
		string(whole[:len(whole)/2]): "cut off", `{"kind": "ru`: "cut off", "": "not a kperf result", "a,b\n1,2": "not a kperf result", "[1]": "not a kperf result",
		`{"name": "left-pad", "version": "1.3.0"}`: "not a kperf result", `{"kind": "Pod", "version": 1}`: "not a kperf result",
		`{"version": 2, "kind": "run"}`: "newer kperf", `{"kind": "run", "version": 1, "produce": 5}`: "damaged",
		`{"kind": "sweep", "version": 1, "experiments": [{"cells": [{"runs": [null]}]}]}`:  "damaged",
		`{"kind": "sweep", "version": 1, "experiments": [{"cells": [{"mixes": [null]}]}]}`: "damaged",
		`{"kind": "mix", "version": 1}`:                                                          "damaged",
		`{"kind": "mix", "version": 1, "workloads": [{"name": "a"}]}`:                            "damaged",
		`{"kind": "limit", "version": 1, "mixes": [{"workloads": [{"run": {"settings": {}}}]}]}`: "damaged",
	} {
		if _, err := report.Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got error %v, want one with %q", text, err, want)
		}
	}
}

func FuzzWhatOpensAlsoRenders(f *testing.F) {
	f.Add([]byte(`{"kind":"run","version":1,"settings":{},"produce":{"records":1,"send_latency_ms":{"histogram":"x"}},"series":[{"seconds":1}]}`))
	f.Add([]byte(`{"kind":"sweep","version":1,"experiments":[{"vary":[{"name":"a","values":["1","2"]}],"cells":[{"runs":[{"settings":{}}],"summary":{}}]}]}`))
	f.Add([]byte(`{"kind":"mix","version":1,"workloads":[{"name":"a","start_seconds":1,"run":{"settings":{"start-after":"1s"},"produce":{"seconds":1},"series":[{"seconds":1}]}}]}`))
	f.Add([]byte(`{"kind":"limit","version":1,"scale":1,"trials":[{"answer":true}],"steps":[{"settings":{}}],"mixes":[{"workloads":[{"run":{"settings":{}}}]}]}`))
	f.Add([]byte(`{"kind":"plan","version":1,"brokers":1,"fits":true,"limits":[{}],"options":[{},{}],"workloads":[{},{}],"runway":[{}],"sensitivity":[{}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if result, err := report.Read(data); err == nil {
			for _, format := range []report.Format{report.Text, report.CSV, report.HTML} {
				render(t, format, result)
			}
		}
	})
}

// BenchmarkTenThousandRuns opens a saved sweep and renders it in every format.
func BenchmarkTenThousandRuns(b *testing.B) {
	_, saved := fixture(b, "sweep.json")
	result, _ := saved.(*sweep.Result)
	e := &result.Experiments[0]
	model := e.Cells[0]

	e.Runs, e.Cells, e.Vary = 4, nil, []sweep.Axis{{Name: "producers"}, {Name: "partitions"}}
	for i := range 2500 {
		cell := model
		cell.Runs, cell.Settings = nil, perf.Settings{"producers": fmt.Sprint(1 + i/50), "partitions": fmt.Sprint(1 + i%50)}
		e.Cells = append(e.Cells, cell)
		if i < 50 {
			e.Vary[0].Values, e.Vary[1].Values = append(e.Vary[0].Values, fmt.Sprint(1+i)), append(e.Vary[1].Values, fmt.Sprint(1+i))
		}
	}

	// The runs are spliced in, because encoding them would set a higher peak of memory than rendering does.
	runs, _ := json.MarshalIndent(model.Runs[:4], "     ", " ")
	data := []byte(render(b, report.JSON, result))

	data = bytes.ReplaceAll(data, []byte(`"runs": null`), append([]byte(`"runs": `), runs...))
	for b.Loop() {
		opened, err := report.Read(data)
		kafkatest.Must(b, err)
		for _, format := range slices.DeleteFunc(slices.Clone(formats), func(f report.Format) bool { return f == report.JSON }) {
			kafkatest.Must(b, report.Write(io.Discard, format, opened))
		}
	}

	b.ReportMetric(float64(host.Used().PeakMemory)/1e6, "peak-MB")
	b.ReportMetric(float64(len(data))/1e6, "file-MB")
}

func ExampleWrite() {
	plan, err := planner.New(planner.Inputs{"target-mbps": "20"}, planner.Measurement{})
	var out bytes.Buffer
	if err == nil {
		err = report.Write(&out, report.CSV, plan)
	}
	for line := range strings.Lines(out.String()) {
		fmt.Println(strings.Split(line, ",")[:3], err)
	}
	// Output:
	// [target_mbps brokers binding] <nil>
	// [20 3 replication-factor] <nil>
}
