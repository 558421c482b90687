package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// simulatedMix is a cluster as each workload sees it. It treats one that it does not name as having no limit.
type simulatedMix map[string]simulated

// run takes the rates from the settings of the mix, so that it sees only what a real runner would.
func (cluster simulatedMix) run(_ context.Context, mix perf.Mix) (*perf.MixResult, error) {
	if err := mix.Check(); err != nil {
		return nil, err
	}

	length := settings.Saved(mix.Settings).Duration
	result := &perf.MixResult{Name: mix.Name, Seconds: length.Seconds()}
	mostShort := 0.0

	for _, w := range mix.Workloads {
		part := cluster[w.Name]
		part.capacity = cmp.Or(part.capacity, math.Inf(1))

		rate := settings.Saved(w.Settings).Throughput.PerSecond
		run := part.measure(rate, length)
		result.Workloads = append(result.Workloads, perf.WorkloadResult{Name: w.Name, Run: run})

		if short := 1 - run.Produce.RecordsPerSec/rate; run.Warned(warning.RateMissed) && short > mostShort {
			mostShort = short
			result.Verdict = perf.MixVerdict{Verdict: run.Verdict, Workload: w.Name}
		}
	}

	time.Sleep(length + 500*time.Millisecond)
	return result, nil
}

// searchOn searches in simulated time. In twoWorkloads, orders asks for 1,000 records a second, and clicks for 4,000.
func searchOn(t *testing.T, cluster simulatedMix, text string) (limit *Limit) {
	t.Helper()
	cell := mustPrepare(t, "mode: limit\n"+text).Cells[0]

	synctest.Test(t, func(t *testing.T) {
		var err error
		var s *search
		if s, err = searchScale(t.Context(), cell.load, cluster.run, nil); err == nil {
			limit, err = s.find(t.Context())
		}
		kafkatest.Must(t, err)
	})
	return limit
}

func TestTheSearchFindsTheScaleAndWhoBreaksFirst(t *testing.T) {
	for _, c := range []struct {
		name         string
		cluster      simulatedMix
		truth        float64
		breaks, says string
	}{
		{"first workload", simulatedMix{"orders": {capacity: 3300}, "clicks": {capacity: 40_000}},
			3.3, "orders", "orders breaks first: the rate was not reached"},
		{"second workload", simulatedMix{"orders": {capacity: 9000}, "clicks": {capacity: 10_000}},
			2.5, "clicks", "clicks breaks first"},
		{"both fail the first step that is too high", simulatedMix{"orders": {capacity: 3500}, "clicks": {knee: 10_000}},
			2.5, "clicks", "clicks breaks first: missed"},
		{"far above the load", simulatedMix{"orders": {capacity: 300_000}},
			300, "orders", "set by the cluster"},
		{"burst that a short step rides", simulatedMix{"orders": {capacity: 3000, burst: 10 * time.Second}},
			3, "orders", "orders breaks first"},
		{"load that does not hold", simulatedMix{"clicks": {capacity: 1600}},
			0.4, "clicks", "The load does not hold"},
		{"two together", simulatedMix{"orders": {capacity: 2020}, "clicks": {capacity: 8040}},
			2.01, "clicks", "clicks and orders break together"},
		{"generator", simulatedMix{"clicks": {capacity: 12_000, limiter: perf.ByGenerator}},
			3, "clicks", "the generator's limit, not the cluster's"},
	} {

		t.Run(c.name, func(t *testing.T) {
			limit := searchOn(t, c.cluster, twoWorkloads)

			if lowest := 0.95 * c.truth; limit.Scale < lowest || limit.Scale > c.truth {
				t.Errorf("scale: got %v, want %v to %v; the trials are %+v", limit.Scale, lowest, c.truth, limit.Trials)
			}
			wantEqual(t, "records a second", math.Round(limit.RecordsPerSec), math.Round(5000*limit.Scale))
			wantEqual(t, "confirmed", limit.Confirmed, true)
			wantEqual(t, "workload that breaks first", limit.BreaksFirst, c.breaks)
			wantText(t, "conclusion", limit.Conclusion, c.says)
			wantEqual(t, "scale of the first step", limit.Trials[0].Scale, 1)
			wantEqual(t, "mixes", len(limit.Mixes), len(limit.Steps))
		})
	}
}

func TestASearchInWhichNoScaleHolds(t *testing.T) {
	limit := searchOn(t, simulatedMix{"clicks": {knee: 0.001}}, twoWorkloads)

	wantEqual(t, "scale", limit.Scale, 0)
	wantEqual(t, "answer", limit.Answer(), nil)
	wantEqual(t, "failure", limit.Failure, "")
	wantEqual(t, "workload that breaks first", limit.BreaksFirst, "clicks")
	wantText(t, "conclusion", limit.Conclusion, "No rate held")
	wantText(t, "conclusion", limit.Conclusion, "clicks: missed")
}

func TestASearchStopsAtMaxThroughput(t *testing.T) {
	for most, want := range map[int]float64{2500: 0.5, 5000: 1, 5750: 1.15, 16_699: 3.33, 50_000: 10} {
		t.Run(fmt.Sprint(most), func(t *testing.T) {
			limit := searchOn(t, nil, twoWorkloads+fmt.Sprintf("settings: {max-throughput: %d}", most))
			highest := slices.MaxFunc(limit.Trials, func(a, b Trial) int { return cmp.Compare(a.Scale, b.Scale) })

			wantEqual(t, "scale", limit.Scale, want)
			wantEqual(t, "highest scale that was tried", highest.Scale, want)
			wantEqual(t, "limiter", limit.Limiter, perf.ByThrottle)
			wantEqual(t, "workload that breaks first", limit.BreaksFirst, "")
			wantText(t, "conclusion", limit.Conclusion, "max-throughput allows no more")
		})
	}
}

func mustScale(t *testing.T, text string) *scaler {
	t.Helper()
	s, err := newScaler(mustPrepare(t, "mode: limit\n"+text).Cells[0].load)
	kafkatest.Must(t, err)
	kafkatest.Must(t, s.mix.Load())
	return s
}

func TestAStepScalesEachRateInItsOwnUnit(t *testing.T) {
	for _, c := range []struct{ name, own, want string }{
		{"records", "throughput: 1k", "2500"},
		{"bytes", "throughput: 2MB/s", "5MB/s"},
		{"few bytes", "throughput: 100B/s", "0.00025MB/s"},
		{"rising ramp", "throughput: 100..400", "1000"},
		{"falling ramp", "throughput: 4MB/s..1MB/s", "10MB/s"},
		{"shared rate", "acks: 1", "25"},
		{"no rate", "throughput: max", "max"},
	} {

		t.Run(c.name, func(t *testing.T) {
			s := mustScale(t, "settings: {throughput: 10}\nworkloads: [{name: a, settings: {"+c.own+"}}, {name: b}]")

			s.step(7, time.Second) // An earlier step must leave no trace.
			mix := s.step(2.5, 3*time.Second)

			wantEqual(t, "throughput", mix.Workloads[0].Settings["throughput"], c.want)
			wantEqual(t, "duration", mix.Settings["duration"], "3s")
			wantEqual(t, "error", mix.Check(), nil)
		})
	}
}

func TestAStepPassesOverWhatIsNotSteadyWithAWarning(t *testing.T) {
	for _, c := range []struct{ own, named string }{
		{"start-after: 1h", "start-after (s.yaml:5)"},
		{"settings: {duration: 1s}", "duration (s.yaml:5)"},
		{"settings: {num-records: 10}", "num-records (s.yaml:5)"},
		{"expect: [throughput>10]", "throughput>10 (s.yaml:5)"},
	} {

		t.Run(c.own, func(t *testing.T) {
			s := mustScale(t, twoWorkloads+"  - {name: reread, mode: consume, "+c.own+"}")
			reread := s.step(1, time.Second).Workloads[2]

			wantEqual(t, "settings", fmt.Sprint(reread.Settings), "map[]")
			wantEqual(t, "expectations", fmt.Sprint(reread.Expect), "[]")
			wantText(t, "warnings", fmt.Sprint(s.warnings()), "the search passes over "+c.named)
		})
	}
}

func TestASearchWarnsOfAProducerThatItCannotScale(t *testing.T) {
	wantEqual(t, "warnings if all have rates", len(mustScale(t, twoWorkloads).warnings()), 0)

	limit := searchOn(t, simulatedMix{"orders": {capacity: 2000}, "bulk": {capacity: 100}}, twoWorkloads+"  - name: bulk")

	wantText(t, "warnings", fmt.Sprint(limit.Warnings), "The scale does not apply to bulk")
}
