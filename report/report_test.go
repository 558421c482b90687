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

// fixture opens a result that a release saved. The files in testdata/v1 are never regenerated: every later release must open them.
func fixture(t testing.TB, name string) ([]byte, report.Result) {
	data, err := os.ReadFile(filepath.Join("testdata", "v1", name))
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

func TestSavedResultsOpenWholeAndRenderInEveryFormat(t *testing.T) {
	entries, err := os.ReadDir("testdata/v1")
	kafkatest.Must(t, err)
	kinds := map[string]bool{}
	for _, entry := range entries {
		data, result := fixture(t, entry.Name())
		kinds[result.ResultKind()] = true
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			kept := leaves("", json.RawMessage(render(t, report.JSON, result)))
			for _, leaf := range leaves("", data) {
				if _, found := slices.BinarySearch(kept, leaf); !found {
					t.Fatalf("%.100s was lost", leaf)
				}
			}
			text, svg := render(t, report.Text, result), render(t, report.SVG, result)
			for line := range strings.Lines(text) {
				if new(runewidth.Condition).StringWidth(strings.TrimSuffix(line, "\n")) > 80 {
					t.Errorf("too wide: %s", line)
				}
			}
			rows, err := csv.NewReader(strings.NewReader(render(t, report.CSV, result))).ReadAll()
			_, pngErr := png.Decode(strings.NewReader(render(t, report.PNG, result)))
			if err != nil || pngErr != nil || len(rows) < 2 || svgText(t, svg) == "" {
				t.Errorf("%d rows, %v, %v", len(rows), err, pngErr)
			}
			if whole, ok := result.(*sweep.Result); ok && len(rows)-1 != whole.Count().Done {
				t.Errorf("%d rows for %d runs", len(rows)-1, whole.Count().Done)
			}
			all := text + svg + render(t, report.Markdown, result)
			if strings.Contains(all, "NaN") || strings.Contains(all, "Inf") || strings.Contains(all, "%!") {
				t.Errorf("a broken figure in:\n%s", text)
			}
		})
	}
	if len(kinds) != 6 {
		t.Errorf("there are fixtures only of %v", kinds)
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
			t.Errorf("%s:\n%.2000s", format, out)
		}
	}
	if text := svgText(t, render(t, report.SVG, result)); !strings.Contains(text, "<script>x</script>") {
		t.Error(text)
	}
	if out := render(t, report.Markdown, result); !strings.Contains(out, `\|"a" \*b\* \[c\](d)`) {
		t.Error(out)
	}
	rows, err := csv.NewReader(strings.NewReader(render(t, report.CSV, result))).ReadAll()
	if err != nil || rows[1][0] != "'"+name || rows[1][1] != "'"+name {
		t.Errorf("%q, %v", rows[1][:2], err)
	}
}

func TestFilesThatAreNotWholeResultsAreExplained(t *testing.T) {
	whole, _ := fixture(t, "sweep.json")
	for text, want := range map[string]string{
		string(whole[:len(whole)/2]): "cut off", `{"kind": "ru`: "cut off", "": "not a kperf result", "a,b\n1,2": "not a kperf result", "[1]": "not a kperf result",
		`{"name": "left-pad", "version": "1.3.0"}`: "not a kperf result", `{"kind": "Pod", "version": 1}`: "not a kperf result",
		`{"version": 2, "kind": "run"}`: "newer kperf", `{"kind": "run", "version": 1, "produce": 5}`: "damaged",
		`{"kind": "sweep", "version": 1, "experiments": [{"cells": [{"runs": [null]}]}]}`: "damaged",
	} {
		if _, err := report.Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}

func FuzzWhatOpensAlsoRenders(f *testing.F) {
	f.Add([]byte(`{"kind":"run","version":1,"settings":{},"produce":{"records":1,"send_latency_ms":{"histogram":"x"}},"series":[{"seconds":1}]}`))
	f.Add([]byte(`{"kind":"sweep","version":1,"experiments":[{"vary":[{"name":"a","values":["1","2"]}],"cells":[{"runs":[{"settings":{}}],"summary":{}}]}]}`))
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
		if e.Cells = append(e.Cells, cell); i < 50 {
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
