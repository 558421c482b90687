package sweep

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

// simulated is a cluster as the search sees it. Rates are records a second.
type simulated struct {
	capacity float64
	knee     float64       // above it p99 is missed; 0 for never
	burst    time.Duration // for which it takes twice its capacity
	quota    bool          // the capacity is a quota, with ten seconds' worth of burst
	limiter  perf.Limiter
}

func (c simulated) run(rate float64, length time.Duration) (step, error) {
	time.Sleep(length + 500*time.Millisecond)
	return step{whole: c.measure(rate, length)}, nil
}

// measure returns the result of a run, and takes no time.
func (c simulated) measure(rate float64, length time.Duration) *perf.Result {
	seconds := length.Seconds()
	capacity := c.capacity
	if c.quota {
		capacity *= max(1, 10.5/seconds)
	} else if length <= c.burst {
		capacity *= 2
	}

	achieved := min(cmp.Or(rate, capacity), capacity)
	run := madeUp(achieved/1000, 1, int64(achieved*seconds), perf.ByThrottle)
	run.Produce.Seconds = seconds
	run.Produce.TargetPerSec = rate
	run.Expectations = []perf.Expectation{{Met: c.knee == 0 || achieved <= c.knee}}
	if achieved == rate {
		return run
	}

	run.Verdict.Limiter = cmp.Or(c.limiter, perf.ByCluster)
	if rate > 0 {
		run.Warnings = []perf.Warning{{Code: "rate-missed"}}
	}
	if c.quota {
		run.Produce.ThrottleSeconds = 5
	}
	return run
}

var usualTiming = &settings.Config{Duration: 5 * time.Second, Confirm: 30 * time.Second, MaxTime: 3 * time.Minute}

func TestTheSearchFindsTheLimitInTime(t *testing.T) {
	for name, c := range map[string]struct {
		cluster   simulated
		low, high float64
		says      string
	}{
		"capped":    {simulated{capacity: 5000}, 4750, 5000, "set by the cluster"},
		"latency":   {simulated{capacity: 1e6, knee: 31_000}, 29_500, 31_000, "set by the cluster"},
		"burst":     {simulated{capacity: 5000, burst: 10 * time.Second}, 4500, 5000, "The limit is"},
		"quota":     {simulated{capacity: 5000, quota: true, limiter: perf.ByQuota}, 4250, 5000, "set by the quota"},
		"generator": {simulated{capacity: 5000, limiter: perf.ByGenerator}, 4750, 5000, "generator's limit"},
		"hopeless":  {simulated{capacity: 5000, knee: 0.1}, 0, 0, "No rate held"},
	} {

		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			s := newSearch(usualTiming, nil)
			s.run = c.cluster.run

			limit, err := s.find(t.Context())
			kafkatest.Must(t, err)
			if limit.RecordsPerSec < c.low || limit.RecordsPerSec > c.high || limit.Confirmed != (c.high > 0) ||
				!strings.Contains(limit.Conclusion, c.says) ||
				time.Since(began) > 181*time.Second {
				t.Errorf("%s, after %v: %s %+v", name, time.Since(began), limit.Conclusion, limit.Trials)
			}
		})
	}
}

// searchWith searches a cluster of 5,000 records a second in simulated time. spoil may change each step's result.
func searchWith(t *testing.T, spoil func(number int, rate float64, run *perf.Result)) (limit *Limit) {
	t.Helper()

	synctest.Test(t, func(t *testing.T) {
		s := newSearch(usualTiming, nil)
		s.run = func(rate float64, length time.Duration) (step, error) {
			tried, err := simulated{capacity: 5000}.run(rate, length)
			spoil(len(s.limit.Steps)+1, rate, tried.whole)
			return tried, err
		}

		var err error
		limit, err = s.find(t.Context())
		kafkatest.Must(t, err)
	})
	return limit
}

func wantLimitNear(t *testing.T, limit *Limit, truth float64) {
	t.Helper()
	if limit.RecordsPerSec < truth/precision || limit.RecordsPerSec > truth || !limit.Confirmed {
		t.Errorf("got %q from %+v, want %v or up to 5%% less, confirmed", limit.Conclusion, limit.Trials, truth)
	}
}

func TestAStepFailsIfAnythingGrows(t *testing.T) {
	for _, code := range []perf.WarningCode{warning.LatencyGrowing, warning.ConsumersBehind, warning.FollowersBehind} {
		limit := searchWith(t, func(_ int, rate float64, run *perf.Result) {
			if rate > 3000 {
				run.Warnings = append(run.Warnings, perf.Warning{Code: code})
			}
		})
		wantLimitNear(t, limit, 3000)
	}
}

func TestOneHiccupDoesNotSetTheLimit(t *testing.T) {
	// The probe is low, so that the steps after it are well within what the cluster carries.
	for spoiled := 2; spoiled <= 4; spoiled++ {
		limit := searchWith(t, func(number int, _ float64, run *perf.Result) {
			switch number {
			case 1:
				run.Produce.RecordsPerSec = 2500
			case spoiled:
				run.Warnings = append(run.Warnings, perf.Warning{Code: warning.RateMissed})
			}
		})
		wantLimitNear(t, limit, 5000)
	}
}

func TestALimitThatIsNotTheClustersIsALowerBound(t *testing.T) {
	for limiter, want := range map[perf.Limiter]bool{
		perf.ByCluster: false, perf.BySlowBroker: false, perf.ByGenerator: true, perf.ByRoundTrip: true, perf.ByUnknown: true, perf.ByOutage: true,
	} {
		limit := searchWith(t, func(_ int, rate float64, run *perf.Result) {
			if rate == 0 || rate > 5000 {
				run.Verdict.Limiter = limiter
			}
		})

		if limit.Limiter != limiter || limit.AtLeast != want || strings.Contains(limit.Conclusion, "at least") != want {
			t.Errorf("%s: got %q with the limiter %s, want it to be a lower bound: %t", limiter, limit.Conclusion, limit.Limiter, want)
		}
	}
}

func TestABrokerSetsTheLimitOnlyIfItIsSlowUnderMoreLoadToo(t *testing.T) {
	first := int32(1)
	slowBroker := perf.Verdict{Limiter: perf.BySlowBroker, Broker: &first}

	for name, c := range map[string]struct {
		unthrottled perf.Verdict
		want        perf.Limiter
	}{
		"it is":                        {slowBroker, perf.BySlowBroker},
		"all are equal under the most": {perf.Verdict{Limiter: perf.ByCluster}, perf.ByCluster},
		"the heaviest says nothing":    {perf.Verdict{Limiter: perf.ByUnknown}, perf.BySlowBroker},
	} {
		limit := searchWith(t, func(_ int, rate float64, run *perf.Result) {
			if rate == 0 {
				run.Verdict = c.unthrottled
			}
			if rate > 5000 {
				run.Verdict = slowBroker
			}
		})

		if limit.Limiter != c.want || (limit.Broker != nil) != (c.want == perf.BySlowBroker) {
			t.Errorf("%s: got %q with the limiter %s, want %s", name, limit.Conclusion, limit.Limiter, c.want)
		}
	}
}

func TestASearchThatIsCutShortClaimsNoLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSearch(usualTiming, nil)
		s.run = func(rate float64, length time.Duration) (step, error) {
			if length == usualTiming.Confirm {
				return step{}, errors.New("worker 2 died")
			}
			return simulated{capacity: 5000}.run(rate, length)
		}

		limit, err := s.find(t.Context())
		kafkatest.Must(t, err)
		if !limit.AtLeast || limit.Limiter != perf.ByUnknown || !strings.HasPrefix(limit.Conclusion, cutShort) {
			t.Errorf("got %q with the limiter %s, want a lower bound with no limiter known", limit.Conclusion, limit.Limiter)
		}
	})
}
