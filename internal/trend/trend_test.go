package trend_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/trend"
)

var thorough = flag.Int("thorough", 1, "multiplies the number of trials; with -v, the tests print the rates in docs/nightly.md")

// deviation is that of the noise, as a share of the level.
const deviation = 0.03

// noise returns the logarithm of one result's error.
type noise func(*rand.Rand) float64

func normal(r *rand.Rand) float64 { return deviation * r.NormFloat64() }

func skewed(r *rand.Rand) float64 { return deviation * math.Exp(r.NormFloat64()) }

// heavy is Student's distribution with two degrees of freedom, which has no variance.
func heavy(r *rand.Rand) float64 { return normal(r) / math.Sqrt(r.ExpFloat64()) }

func none(*rand.Rand) float64 { return 0 }

// nights returns daily observations of latencies around 10 ms. Planted gives the first cell's shift, in deviations.
func nights(r *rand.Rand, count, cells int, draw noise, planted func(night int) float64) []trend.Observation {
	observations := make([]trend.Observation, count)
	for night := range observations {
		o := &observations[night]
		o.Kind = "sweep"
		o.File = fmt.Sprintf("night-%d.json", night)
		o.ID = o.File
		o.Started = time.Date(2026, 1, 1+night, 2, 0, 0, 0, time.UTC)

		for cell := range cells {
			logarithm := draw(r)
			if cell == 0 {
				logarithm += deviation * planted(night)
			}

			name := fmt.Sprint("cell ", cell)
			subject := trend.Subject{Experiment: name, Figure: "p99", Unit: "ms", LowerIsBetter: true}
			conditions := &trend.Conditions{Settings: map[string]string{"acks": "all"}}
			o.Readings = append(o.Readings, trend.Reading{Subject: subject, Key: name, Value: 10 * math.Exp(logarithm), Conditions: conditions})
		}
	}
	return observations
}

func flat(int) float64 { return 0 }

// during plants a shift from one night up to, and without, another.
func during(from, to int, size float64) func(int) float64 {
	return func(night int) float64 {
		if night >= from && night < to {
			return size
		}
		return 0
	}
}

func both(a, b func(int) float64) func(int) float64 {
	return func(night int) float64 { return a(night) + b(night) }
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(7, 7)) }

func analyze(t *testing.T, observations []trend.Observation) *trend.Result {
	t.Helper()
	result, err := trend.Analyze(observations, new(0.05))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// named lists the shifts of a series as in "step 20", and not a doubtful one.
func named(s trend.Series) string {
	var names []string
	for _, shift := range s.Findings() {
		if shift.Kind != trend.Doubtful {
			names = append(names, fmt.Sprint(shift.Kind, " ", shift.Result))
		}
	}
	return strings.Join(names, ", ")
}

func TestThirtyResultsThatDoNotDifferRarelyHaveAFinding(t *testing.T) {
	for _, c := range []struct {
		name          string
		draw          noise
		outlier       float64 // in one night, which is each in turn
		cells, trials int
	}{
		{"normal", normal, 0, 3, 90},
		{"skewed", skewed, 0, 3, 90},
		{"heavy-tailed", heavy, 0, 3, 90},
		{"one outlier", normal, 30, 3, 90},
		{"heavy-tailed in many cells", heavy, 0, 24, 40},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := seeded()
			trials := float64(c.trials * *thorough)

			var lasting, all float64
			for trial := range int(trials) {
				result := analyze(t, nights(r, 30, c.cells, c.draw, during(trial%30, trial%30+1, c.outlier)))
				if slices.ContainsFunc(result.Series, func(s trend.Series) bool { return len(s.Shifts) > 0 }) {
					lasting++
				}
				if slices.ContainsFunc(result.Series, func(s trend.Series) bool { return named(s) != "" }) {
					all++
				}
			}

			t.Logf("%s: a shift in %.1f%%, any finding in %.1f%%", c.name, 100*lasting/trials, 100*all/trials)
			most := 0.05 * trials
			if lasting > most {
				t.Errorf("got a shift in %v of %v trials, want at most 5%%", lasting, trials)
			}

			// With unconfirmed findings the true rate is near 5%, so the count may exceed that by its own standard error.
			if all > most+math.Sqrt(most) {
				t.Errorf("got a finding in %v of %v trials, want at most 5%%", all, trials)
			}
		})
	}
}

func TestPlantedShiftsAreFoundWhereTheyAre(t *testing.T) {
	drift := func(size float64) func(int) float64 {
		return func(night int) float64 { return size * float64(night) / 29 }
	}

	for _, c := range []struct {
		name    string
		draw    noise
		planted func(int) float64
		want    string
		least   float64 // the share of trials that must find exactly that
	}{
		{"2 deviations", normal, during(20, 30, 2), "step 20", 0.15},
		{"3 deviations", normal, during(20, 30, 3), "step 20", 0.6},
		{"5 deviations", normal, during(20, 30, 5), "step 20", 0.8},
		{"5 deviations in heavy tails", heavy, during(20, 30, 5), "step 20", 0.5},
		{"5 deviations beside an outlier", normal, both(during(20, 30, 5), during(7, 8, 40)), "step 20", 0.8},
		{"two steps of 5", normal, both(during(10, 30, 5), during(20, 30, 5)), "step 10, step 20", 0.6},
		{"5 for five nights", normal, during(12, 17, 5), "step 12, step 17", 0.7},
		{"8 in the last two nights", normal, during(28, 30, 8), "step 28", 0.7},
		{"5 in the last night", normal, during(29, 30, 5), "unconfirmed 29", 0.6},
		{"8 in the last night", normal, during(29, 30, 8), "unconfirmed 29", 0.8},
		{"a drift of 6", normal, drift(6), "drift 0", 0.6},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := seeded()
			trials := 6 * *thorough

			var exact, noticed float64
			for range trials {
				got := named(analyze(t, nights(r, 30, 3, c.draw, c.planted)).Series[0])
				if got == c.want {
					exact += 1 / float64(trials)
				}
				if got != "" {
					noticed += 1 / float64(trials)
				}
			}

			t.Logf("%s: noticed in %.0f%%, exactly in %.0f%%", c.name, 100*noticed, 100*exact)
			if exact < c.least {
				t.Errorf("got %q in %.0f%% of trials, want at least %.0f%%", c.want, 100*exact, 100*c.least)
			}
		})
	}
}

func TestTheGateFailsWhileAFigureStaysWorse(t *testing.T) {
	const passes, fails, cannotTell = "passes", "fails", "cannot tell"
	fail := func(night int) func([]trend.Observation) {
		return func(o []trend.Observation) { o[night].Unfair = "It failed." }
	}

	for _, c := range []struct {
		name    string
		count   int
		planted func(int) float64
		spoil   func([]trend.Observation)
		want    string
	}{
		{"steady", 30, flat, nil, passes},
		{"worse since long", 30, during(10, 30, 10), nil, fails},
		{"worse tonight", 30, during(29, 30, 10), nil, fails},
		{"worse tonight, with ten results", 10, during(9, 10, 20), nil, fails},
		{"worse for two nights, with twelve results", 12, during(10, 12, 20), nil, fails},
		{"worse for five of ten results", 10, during(5, 10, 20), nil, fails},
		{"mended", 30, during(10, 20, 10), nil, passes},
		{"mended tonight", 30, during(10, 29, 10), nil, passes},
		{"half mended", 30, both(during(10, 20, 10), during(10, 30, 10)), nil, fails},
		{"better", 30, during(10, 30, -10), nil, passes},
		{"worse within the tolerance", 30, during(10, 30, 1.3), nil, passes},
		{"an outlier last night", 30, during(28, 29, 30), nil, passes},
		{"worse only in a failed result", 30, during(20, 21, 30), fail(20), passes},
		{"failed tonight", 30, flat, fail(29), cannotTell},
		{"too few", 9, during(5, 9, 20), nil, cannotTell},
		{"a cell is gone tonight", 30, flat, func(o []trend.Observation) { o[29].Readings = o[29].Readings[1:] }, cannotTell},
		{"a cell failed tonight", 30, flat, func(o []trend.Observation) { o[29].Readings[0].Lacking = "has no fair run" }, cannotTell},
		{"two loads by turns", 30, flat, func(o []trend.Observation) {
			for night := range o {
				o[night].Readings[0].Settings["record-size"] = fmt.Sprint(100 + night%2)
			}
		}, cannotTell},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			observations := nights(seeded(), c.count, 2, func(r *rand.Rand) float64 { return normal(r) / 3 }, c.planted)
			if c.spoil != nil {
				c.spoil(observations)
			}

			result := analyze(t, observations)
			got := passes
			if regressed, err := result.Gate(); regressed {
				got = fails
			} else if err != nil {
				got = cannotTell
			}
			if got != c.want {
				t.Errorf("got a gate that %s (%q, %q), want one that %s", got, named(result.Series[0]), result.Obstacles, c.want)
			}
		})
	}
}

func TestALongDriftIsNoStaircase(t *testing.T) {
	t.Parallel()
	drift := func(night int) float64 { return float64(night) / 20 }
	observations := nights(seeded(), 200, 1, normal, both(drift, during(150, 200, 10)))

	if got := named(analyze(t, observations).Series[0]); !strings.HasPrefix(got, "drift 0, step 150") {
		t.Errorf("got %q, want a drift from the start, and the one step at 150", got)
	}
}

func TestAShiftTooSmallToMatterHasNoName(t *testing.T) {
	if got := named(analyze(t, nights(seeded(), 30, 1, none, during(15, 30, 0.1))).Series[0]); got != "" {
		t.Errorf("got %q for a shift of 0.3%%, want none", got)
	}
}

func TestTheLatestResultIsDoubtfulIfAnEarlierOneStrayedFurther(t *testing.T) {
	result := analyze(t, nights(seeded(), 30, 1, normal, both(during(5, 6, 30), during(29, 30, 15))))
	if latest := result.Series[0].Latest; latest == nil || latest.Kind != trend.Doubtful || latest.Regression {
		t.Errorf("got %+v, want a doubtful finding that is no regression", latest)
	}
}

func TestAShiftComesWithWhatElseChanged(t *testing.T) {
	observations := nights(seeded(), 20, 1, none, during(12, 20, 10))
	for night := range observations {
		o := &observations[night]
		o.Labels = provenance.Labels{"commit": fmt.Sprint(night)}
		o.Environment.Kafka = "at least 4.0"
		if night >= 5 {
			o.Readings[0].Settings["linger"] = "5ms"
		}
		if night >= 12 {
			o.Environment.Kafka = "at least 4.1"
			o.Readings[0].Warnings = []string{"followers-behind"}
		}
	}
	observations[11].Unfair = "It failed."
	slices.Reverse(observations)

	shift := analyze(t, observations).Series[0].Shifts[0]
	const want = "[{{Kafka at least 4.0 at least 4.1} 12 false} {{label commit 10 12} 12 true} {{warning  followers-behind} 12 false}]"
	if got := fmt.Sprint(shift.Coinciding); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if want := math.Expm1(10 * deviation); math.Abs(shift.Change-want) > 1e-9 {
		t.Errorf("got a change of %v, want %v", shift.Change, want)
	}
}

func TestResultsThatCannotMakeATrendAreRefused(t *testing.T) {
	for want, spoil := range map[string]func([]trend.Observation){
		"night-0.json: is given twice":                  func(o []trend.Observation) { o[1] = o[0] },
		"copy.json: holds the same result as night-0":   func(o []trend.Observation) { o[1] = o[0]; o[1].File = "copy.json" },
		"night-3.json: is a run, and night-2.json is a": func(o []trend.Observation) { o[3].Kind = "run" },
		"night-0.json: is of another load":              func(o []trend.Observation) { o[0].Readings[0].Key = "other" },
	} {
		observations := nights(seeded(), 4, 1, normal, flat)
		spoil(observations)

		_, err := trend.Analyze(observations, nil)
		if !errors.Is(err, problem.ErrBadInput) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want bad input: %s", err, want)
		}
	}
}
