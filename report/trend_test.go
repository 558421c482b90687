package report

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

func openSweep(t testing.TB, data []byte) *sweep.Result {
	result, err := Read(data)
	kafkatest.Must(t, err)

	opened, _ := result.(*sweep.Result)
	return opened
}

func savedSweep(t testing.TB, name string) *sweep.Result {
	data, err := os.ReadFile("testdata/" + name)
	kafkatest.Must(t, err)
	return openSweep(t, data)
}

func written(t testing.TB, format Format, result Result) string {
	var out strings.Builder
	kafkatest.Must(t, Write(&out, format, result))
	return out.String()
}

// eachNight shows a saved sweep as that of one night after another, with 2% of noise. From the night slow on, its first cell
// has 30% less throughput, on a newer Kafka.
func eachNight(r *sweep.Result, nights, slow int, visit func(file string)) {
	random := rand.New(rand.NewPCG(1, 1))
	for night := range nights {
		r.Labels = perf.Labels{"commit": fmt.Sprint("=<b>", night)}
		r.Environment.Kafka = either(night < slow, "at least 4.0", "at least 4.1")

		for i, cell := range r.Experiments[0].Cells {
			rate := 100e6 * (1 + 0.02*random.NormFloat64())
			if i == 0 && night >= slow {
				rate *= 0.7
			}

			p99 := 10 * (1 + 0.02*random.NormFloat64())
			for _, run := range cell.Runs {
				run.Started = time.Date(2026, 1, 1+night, 2, 0, 0, 0, time.UTC)
				run.Produce.BytesPerSec = rate
				run.Produce.Latency.P99 = p99
			}
		}
		visit(fmt.Sprintf("night-%d.json", night))
	}
}

func observe(r *sweep.Result, file string) trend.Observation {
	o := trend.ObserveSweep(r)
	o.File = file
	return o
}

func trendOf(t *testing.T, nights, slow int) *trend.Result {
	r := savedSweep(t, "v1/one-cell.json")

	var observations []trend.Observation
	eachNight(r, nights, slow, func(file string) {
		r.Interrupted = file == "night-3.json"
		observations = append(observations, observe(r, file))
	})

	found, err := trend.Analyze(observations, new(0.05))
	kafkatest.Must(t, err)
	return found
}

func TestATrendSaysWhatItFound(t *testing.T) {
	for _, c := range []struct {
		nights, slow int
		outcome      document.Outcome
		want         []string
	}{
		{20, 12, document.Fail, []string{"First shift: throughput fell", "in night-12.json", "Kafka from at least 4.0 to at least 4.1"}},
		{20, 19, document.Fail, []string{"No lasting shift", "The latest result stands out: throughput fell", "in night-19.json"}},
		{20, 20, document.Pass, []string{"No lasting shift in 2 figures over 19 results."}},
		{10, 5, document.Fail, []string{"Evidence is lacking", "Of these 10, 9 can be used."}},
	} {
		d := newTrendView(trendOf(t, c.nights, c.slow)).document()
		if d.Outcome != c.outcome || len(d.Goals) == 0 || (len(d.Next) > 0) != (c.outcome == document.Fail) {
			t.Errorf("got %s with goals %v and next %q, want %s", d.Outcome, d.Goals, d.Next, c.outcome)
		}

		for _, want := range c.want {
			if got := strings.Join(d.Answer, " "); !strings.Contains(got, want) {
				t.Errorf("got %q, want it to say %q", got, want)
			}
		}
	}
}

func TestASavedTrendShowsTheSameAndKeepsLabelsAsText(t *testing.T) {
	found := trendOf(t, 20, 12)
	saved := written(t, JSON, found)
	reopened, err := Read([]byte(saved))
	kafkatest.Must(t, err)

	for format, want := range map[Format]string{
		Text: "night-3.json: It was interrupted.", Markdown: "night-12.json", CSV: ",'=<b>12\n", HTML: "=&lt;b&gt;12", SVG: ">Jan 5<",
	} {
		got := written(t, format, reopened)
		if got != written(t, format, found) || !strings.Contains(got, want) {
			t.Errorf("got %s that differs once saved, or lacks %q:\n%.2000s", format, want, got)
		}
	}

	if _, err := Read([]byte(strings.Replace(saved, `"to": 12`, `"to": 20`, 1))); err == nil {
		t.Error("got no error for a shift beyond the last result, want one")
	}
}

func TestAComparisonHasGoalsOnlyWithAGate(t *testing.T) {
	before, after := savedSweep(t, "v1/sweep.json"), savedSweep(t, "v1/sweep.json")
	for _, run := range after.Experiments[0].Cells[0].Runs {
		run.Produce.BytesPerSec /= 10
	}

	for _, c := range []struct {
		after     *sweep.Result
		tolerance float64
		want      document.Outcome
	}{{after, 0, ""}, {after, 0.05, document.Fail}, {before, 0.05, document.Pass}} {
		d := newCompareView(sweep.Compare(before, c.after, c.tolerance)).document()
		missed := slices.ContainsFunc(d.Goals, func(g document.Goal) bool { return strings.HasPrefix(g.Observed, "-90%") })
		if d.Outcome != c.want || missed != (c.want == document.Fail) {
			t.Errorf("got %q with goals %v, want %q", d.Outcome, d.Goals, c.want)
		}
	}
}

// BenchmarkAYearOfNightlySweeps opens 365 saved sweeps, finds their trend, and renders it as text and as a page.
func BenchmarkAYearOfNightlySweeps(b *testing.B) {
	var saved [][]byte
	r := savedSweep(b, "v1/sweep.json")
	eachNight(r, 365, 200, func(string) { saved = append(saved, []byte(written(b, JSON, r))) })
	b.SetBytes(int64(len(bytes.Join(saved, nil))))

	for b.Loop() {
		var observations []trend.Observation
		for night, data := range saved {
			observations = append(observations, observe(openSweep(b, data), fmt.Sprint(night)))
		}

		found, err := trend.Analyze(observations, nil)
		kafkatest.Must(b, err)
		kafkatest.Must(b, Write(io.Discard, Text, found))
		kafkatest.Must(b, Write(io.Discard, HTML, found))
	}
}
