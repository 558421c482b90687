package report

import (
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/trend"
)

// steadyExcept returns the gated trend of 20 steady nights, of which some have another throughput.
func steadyExcept(t *testing.T, bytesPerSec map[string]float64) *trend.Result {
	r := savedSweep(t, "v1/one-cell.json")

	var observations []trend.Observation
	eachNight(r, 20, 20, func(file string) {
		if rate, planted := bytesPerSec[file]; planted {
			for _, run := range r.Experiments[0].Cells[0].Runs {
				run.Produce.BytesPerSec = rate
			}
		}
		observations = append(observations, observe(r, file))
	})

	found, err := trend.Analyze(observations, new(0.05))
	kafkatest.Must(t, err)
	return found
}

func TestALatestResultWithoutAUsableFigureDoesNotPass(t *testing.T) {
	for _, rate := range []float64{0, -1, 1.7e308} {
		found := steadyExcept(t, map[string]float64{"night-19.json": rate})

		if _, err := found.Gate(); err == nil || !strings.Contains(err.Error(), "night-19.json has no throughput") {
			t.Errorf("%v B/s: got the error %v, want one that names the missing throughput", rate, err)
		}
		if got := newTrendView(found).document().Outcome; got != document.Fail {
			t.Errorf("%v B/s: got the outcome %q, want %q", rate, got, document.Fail)
		}
		written(t, JSON, found)
	}
}

func TestADoubtfulNightIsNotCalledClean(t *testing.T) {
	d := newTrendView(steadyExcept(t, map[string]float64{"night-5.json": 50e6, "night-19.json": 50e6})).document()

	if got := d.Goals[0].Observed; d.Outcome != document.Pass || !strings.HasPrefix(got, "fell 50%") || len(d.Next) != 1 {
		t.Errorf("got %s with %q and the next steps %q, want a pass that gives the fall and a next step", d.Outcome, got, d.Next)
	}
}
