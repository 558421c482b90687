package report_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
)

// steady is a made-up workload that writes 100 records in each second from its start, with the given p99 in each.
func steady(name string, start float64, p99s ...float64) perf.WorkloadResult {
	run := &perf.Result{Mode: perf.ModeProduce, Settings: perf.Settings{}, Produce: &perf.Produce{}}
	run.Produce.Seconds = float64(len(p99s))
	if start > 0 {
		run.Settings["start-after"] = fmt.Sprint(start, "s")
	}

	for second, p99 := range p99s {
		run.Series = append(run.Series, perf.Point{At: float64(second), Seconds: 1, Produced: 100, P99: p99})
	}
	return perf.WorkloadResult{Name: name, StartSeconds: start, Run: run}
}

func mixOf(workloads ...perf.WorkloadResult) *perf.MixResult {
	return &perf.MixResult{Kind: "mix", Version: 1, Name: "made-up", Workloads: workloads}
}

// rowsAfterStart returns the rows of a workload in the tables of late starts, with one space between their cells.
func rowsAfterStart(t *testing.T, mix *perf.MixResult, name string) (rows []string) {
	for _, section := range strings.Split(render(t, report.Markdown, mix), "\n## ") {
		if !strings.HasPrefix(section, "Before and after") {
			continue
		}

		for line := range strings.Lines(section) {
			if cells := strings.Fields(strings.ReplaceAll(line, "|", " ")); len(cells) > 0 && cells[0] == name {
				rows = append(rows, strings.Join(cells[1:], " "))
			}
		}
	}
	return rows
}

func TestALateStartIsComparedWithTheTimeBeforeIt(t *testing.T) {
	starved := steady("web", 0, 10, 10, 10, 10, 10, 10)
	for i := 3; i < 6; i++ {
		starved.Run.Series[i].Produced = 25
	}

	warmedUp := steady("web", 0, 10, 10, 10, 10, 10, 10)
	warmedUp.Run.Series = append([]perf.Point{{At: -1, Seconds: 1, Produced: 5, P99: 900}}, warmedUp.Run.Series...)

	bulk := steady("bulk", 3, 1, 1, 1)

	// A row has the rates before and after, the typical p99s, their ratio, and the worst p99s.
	for _, c := range []struct {
		name string
		mix  *perf.MixResult
		want []string
	}{
		{"latency that triples", mixOf(steady("web", 0, 10, 10, 10, 30, 30, 30), bulk),
			[]string{"100 100 10.0 30.0 3.0× 10.0 30.0"}},
		{"nothing to find", mixOf(steady("web", 0, 9, 10, 11, 11, 9, 10), bulk),
			[]string{"100 100 10.0 10.0 1.0× 11.0 11.0"}},
		{"one bad second", mixOf(steady("web", 0, 10, 10, 10, 10, 500, 10), bulk),
			[]string{"100 100 10.0 10.0 1.0× 10.0 500"}},
		{"a rate that falls", mixOf(starved, bulk),
			[]string{"100 25.0 10.0 10.0 1.0× 10.0 10.0"}},
		{"a slow warm-up", mixOf(warmedUp, bulk),
			[]string{"100 100 10.0 10.0 1.0× 10.0 10.0"}},
		{"calm after the late workload has ended", mixOf(steady("web", 0, 10, 10, 10, 30, 30, 30, 10, 10, 10, 10), bulk),
			[]string{"100 100 10.0 30.0 3.0× 10.0 30.0"}},
		{"two starts", mixOf(steady("web", 0, 10, 10, 10, 20, 20, 20, 80, 80, 80), steady("a", 3, 1, 1, 1, 1, 1, 1), steady("b", 6, 1, 1, 1)),
			[]string{"100 100 10.0 20.0 2.0× 10.0 20.0", "100 100 20.0 80.0 4.0× 20.0 80.0"}},
		{"too few seconds before", mixOf(steady("web", 0, 10, 10, 30, 30, 30), steady("bulk", 2, 1, 1, 1)), nil},
		{"no late start", mixOf(steady("web", 0, 10, 10, 10, 30, 30, 30), steady("bulk", 0, 1, 1, 1)), nil},
	} {

		t.Run(c.name, func(t *testing.T) {
			got := rowsAfterStart(t, c.mix, "web")

			if fmt.Sprint(got) != fmt.Sprint(c.want) {
				t.Errorf("got rows %q, want %q", got, c.want)
			}
		})
	}
}

func TestALargeMixShowsWhatMissedOnATerminalAndAllInItsFiles(t *testing.T) {
	mix := mixOf()
	for i := range 300 {
		mix.Workloads = append(mix.Workloads, steady(fmt.Sprintf("a-workload-with-a-long-name-%03d", i), 0, 10, 10))
	}
	culprit := mix.Workloads[250]
	culprit.Run.Expectations = []perf.Expectation{{Expression: "p99<1ms"}}

	text := render(t, report.Text, mix)
	wantNarrow(t, text)
	if lines := strings.Count(text, "\n"); lines > 50 || !strings.Contains(text, culprit.Name) {
		t.Errorf("got %d lines, want at most 50 that name %s:\n%s", lines, culprit.Name, text)
	}

	for _, format := range []report.Format{report.CSV, report.HTML} {
		out := render(t, format, mix)
		for _, w := range mix.Workloads {
			if !strings.Contains(out, w.Name) {
				t.Fatalf("got %s without %s, want every workload", format, w.Name)
			}
		}
	}
}

func TestTheNamesOfWorkloadsStayText(t *testing.T) {
	const inJSON = `=1+1 <script>x</script> é订单\u001b[2J\n# e`

	for _, name := range []string{"mix.json", "mix-limit.json", "mix-sweep.json", "mix-compare.json"} {
		t.Run(name, func(t *testing.T) {
			saved, _ := fixture(t, name)
			result, err := report.Read([]byte(strings.ReplaceAll(string(saved), "orders", inJSON)))
			kafkatest.Must(t, err)

			for _, format := range []report.Format{report.Text, report.Markdown, report.SVG, report.HTML} {
				out, _, _ := strings.Cut(render(t, format, result), "## To repeat") // The command is in a code block.
				markup := format != report.Text && strings.Contains(out, "<script>x")
				if markup || strings.Contains(out, "\x1b") || strings.Contains(out, "\n# e") {
					t.Errorf("got %s in which the name is markup, want it as text:\n%.2000s", format, out)
				}
			}

			rows, err := csv.NewReader(strings.NewReader(render(t, report.CSV, result))).ReadAll()
			kafkatest.Must(t, err)
			if cells := fmt.Sprintf("%q", rows); strings.Contains(cells, `"=1+1`) || !strings.Contains(cells, `"'=1+1`) {
				t.Errorf("got the cells %.2000s, want a quote in front of each formula", cells)
			}
		})
	}
}
