package sweep

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/load/latency"
	"github.com/kperf/kperf/perf"
)

// madeUp returns a run in which every record took the same time.
func madeUp(mbps, ms float64, records int64, limiter perf.Limiter) *perf.Result {
	var h latency.Histogram
	h.Add(time.Duration(ms*1e6), records)
	flow := perf.Flow{Engine: "batch", Records: records, Bytes: 1000 * records, WireBytes: 1000 * records, BytesPerSec: mbps * 1e6,
		RecordsPerSec: mbps * 1e3, BatchBytes: 900}
	return &perf.Result{Mode: perf.ModeProduce, Settings: perf.Settings{}, Verdict: perf.Verdict{Limiter: limiter},
		Produce: &perf.Produce{Flow: flow, Latency: &perf.Latency{P99: ms, Max: ms, Count: records, Histogram: h.Encode()}}}
}

// filled returns an experiment whose cells each have so many runs, a little apart, around the given rates.
func filled(t *testing.T, vary string, runs int, limiter perf.Limiter, rates ...float64) *ExperimentResult {
	e := mustPrepare(t, "vary: {"+vary+"}")
	for i, rate := range rates {
		for run := range runs {
			e.Cells[i].Runs = append(e.Cells[i].Runs, madeUp(rate+float64(run), rate/10+float64(run)/100, 100, limiter))
		}
	}
	return e
}

func standings(e *ExperimentResult) (all []Standing) {
	for _, cell := range e.Cells {
		all = append(all, cell.Summary.Standing)
	}
	return all
}

func TestTheBestCellAndThoseThatCannotBeToldFromIt(t *testing.T) {
	e := filled(t, "producers: [1, 2, 3, 4]", 6, perf.ByCluster, 50, 100, 100.5, 200)
	e.Cells[3].Runs[0].Expectations = []perf.Expectation{{Met: false}}
	if e.analyze(BestThroughput); !slices.Equal(standings(e), []Standing{Worse, Tied, Best, ""}) {
		t.Errorf("by throughput: %v", standings(e))
	}
	if s := e.Cells[0].Summary.BytesPerSec; s != (Spread{52.5e6, 50e6, 55e6, true}) {
		t.Errorf("%+v", s)
	}
	if e.analyze(BestP99); e.Cells[0].Summary.Standing != Best {
		t.Errorf("by p99: %v", standings(e))
	}
	few := filled(t, "producers: [1, 2]", 3, perf.ByCluster, 50, 100)
	if few.analyze(BestThroughput); !slices.Equal(standings(few), []Standing{"", Best}) || few.Cells[0].Summary.BytesPerSec.Interval {
		t.Errorf("with three runs: %v", standings(few))
	}
}

func TestPercentilesArePooledAndFailedRunsLeftOut(t *testing.T) {
	e := mustPrepare(t, "name: one")
	failed := madeUp(1000, 5000, 1000, "")
	failed.Failure = "records failed"
	e.Cells[0].Runs = []*perf.Result{madeUp(10, 1, 9950, ""), madeUp(10, 1000, 50, ""), failed}
	e.analyze(BestThroughput)
	if s := e.Cells[0].Summary; s.Latency.P99 != 1 || s.Latency.P999 != 1000 || s.Runs != 2 || s.BytesPerSec.High != 10e6 ||
		s.Standing == Best {
		t.Errorf("%+v, %+v", s, s.Latency)
	}
}

func TestWhatAnAxisDid(t *testing.T) {
	for want, e := range map[Finding]*ExperimentResult{
		Mattered:          filled(t, "producers: [1, 2]", 6, perf.ByCluster, 50, 100),
		NoDifference:      filled(t, "producers: [1, 2]", 6, perf.ByCluster, 100, 101),
		TooFewRuns:        filled(t, "producers: [1, 2]", 3, perf.ByCluster, 50, 100),
		HiddenByThrottle:  filled(t, "producers: [1, 2]", 6, perf.ByThrottle, 100, 100),
		HiddenByGenerator: filled(t, "partitions: [1, 2]", 6, perf.ByGenerator, 100, 101),
		NoEffect:          filled(t, "batch-size: [1000, 100000]", 6, perf.ByThrottle, 100, 100),
	} {
		if e.analyze(BestThroughput); e.Effects[0].Finding != want {
			t.Errorf("want %s, got %+v", want, e.Effects)
		}
	}
}

func TestOneStalledRunDoesNotHideARegression(t *testing.T) {
	before, after := filled(t, "producers: [1]", 10, perf.ByCluster, 100), filled(t, "producers: [1]", 10, perf.ByCluster, 1000)
	before.Cells[0].Runs[0] = madeUp(100, 500, 100, perf.ByCluster)
	c := Compare(&Result{Experiments: []ExperimentResult{*before}}, &Result{Experiments: []ExperimentResult{*after}}, 0.05)
	if p99 := c.Changes[1]; !p99.Regression || p99.Change < 8 {
		t.Errorf("%+v", p99)
	}
}

func TestCompare(t *testing.T) {
	side := func(runs int, rates ...float64) *Result {
		return &Result{Experiments: []ExperimentResult{*filled(t, "producers: ["+"1,2,3"[:2*len(rates)-1]+"]", runs, perf.ByCluster,
			rates...)}}
	}
	var regressions []string
	c := Compare(side(6, 200, 200, 200), side(6, 150, 192, 250), 0.05)
	for _, change := range c.Changes {
		if change.Regression {
			regressions = append(regressions, change.Cell+" "+change.Figure)
		}
	}
	if !slices.Equal(regressions, []string{"producers 1 throughput", "producers 3 p99"}) || !c.Changes[2].Significant ||
		len(c.Obstacles) > 0 {
		t.Errorf("%v, %+v", regressions, c)
	}
	other := side(6, 200)
	other.Experiments[0].Cells[0].Runs[0].Produce.Engine = "client"
	other.Experiments[0].Cells[0].Runs[0].Settings["engine"] = "client"
	for want, after := range map[string]*Result{"4 a side": side(3, 100), "missing from the old": side(6, 200, 200),
		"client engine": other} {
		if c := Compare(side(6, 200), after, 0.05); len(c.Obstacles) != 1 || !strings.Contains(c.Obstacles[0], want) ||
			(len(c.Differences) > 0) != (after == other) {
			t.Errorf("want %q, got %+v", want, c)
		}
	}
}

// The best and the worst of many values differ by chance far more often than two values do.
func TestAnAxisOfPureNoiseRarelyMatters(t *testing.T) {
	const trials = 300
	random := rand.New(rand.NewPCG(1, 2))
	for _, values := range []int{2, 3, 8} {
		e, mattered := filled(t, "producers: ["+"1,2,3,4,5,6,7,8"[:2*values-1]+"]", 6, perf.ByCluster, make([]float64, values)...), 0
		for range trials {
			for i := range e.Cells {
				for _, run := range e.Cells[i].Runs {
					run.Produce.BytesPerSec = 100 + 10*random.NormFloat64()
				}
				e.Cells[i].Summary = &Summary{BytesPerSec: spreadOf(figure(bytesPerSec).of(e.Cells[i].Runs))}
			}
			if e.analyze(BestThroughput); e.Effects[0].Finding == Mattered {
				mattered++
			}
		}
		if mattered > trials*8/100 {
			t.Errorf("an axis of %d values mattered in %d of %d sweeps", values, mattered, trials)
		}
	}
}

func TestOneValueAmongManyCanMatter(t *testing.T) {
	e := filled(t, "producers: [1, 2, 3, 4, 5, 6, 7, 8]", 4, perf.ByCluster, 100, 100, 100, 50, 100, 100, 100, 100)
	if e.analyze(BestThroughput); e.Effects[0].Finding != Mattered {
		t.Errorf("%+v", e.Effects)
	}
}

func TestASmallDifferenceBetweenTwoStartsOfAClusterIsNoFinding(t *testing.T) {
	for rate, want := range map[float64]Finding{115: TooFewRuns, 200: Mattered} {
		e := filled(t, "broker-config.log.retention.ms: [60000, 120000]", 6, perf.ByCluster, 100, rate)
		if e.analyze(BestThroughput); e.Effects[0].Finding != want {
			t.Errorf("want %s, got %+v", want, e.Effects)
		}
	}
}

func TestAClusterThatChangesBetweenRoundsIsNoticed(t *testing.T) {
	for last, want := range map[float64]string{1: "", 0.9: "", 0.5: "ran 0.5", 2: "ran 2.0"} {
		e := filled(t, "producers: [1, 2]", 6, perf.ByCluster, 1000, 5000)
		for _, cell := range e.Cells {
			for _, run := range cell.Runs[4:] {
				run.Produce.BytesPerSec *= last
			}
		}
		e.analyze(BestThroughput)
		if got := fmt.Sprint(e.Warnings); !strings.Contains(got, want) || (want == "") != (len(e.Warnings) == 0) {
			t.Errorf("last rounds at %v: %s", last, got)
		}
	}
}
