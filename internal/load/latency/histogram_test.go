package latency

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/units"
)

func TestExtremesAreKept(t *testing.T) {
	var h Histogram
	longest := 2*time.Hour + 7*time.Microsecond
	for _, d := range []time.Duration{0, 70 * time.Second, longest} {
		h.Add(d, 1)
	}
	if h.Count() != 3 || h.Max() != longest || h.Percentile(50).Truncate(time.Second) != 70*time.Second || h.Percentile(100) != longest {
		t.Errorf("got count %d, max %v and p50 %v, want 3, %v and 70s", h.Count(), h.Max(), h.Percentile(50), longest)
	}
}

func TestMergedPercentilesAreThoseOfThePooledSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var merged Histogram
	var pooled []time.Duration
	for part := 1; part <= 4; part++ {
		var h Histogram
		for range 2500 * part {
			d := time.Duration(random.ExpFloat64()*float64(part*part)*1000) * time.Microsecond
			h.Add(d, 1)
			pooled = append(pooled, d)
		}
		restored, err := Decode(h.Encode(), units.Milliseconds(h.Mean()), units.Milliseconds(h.Max()))
		if err != nil {
			t.Fatal(err)
		}
		merged.Merge(restored)
	}

	slices.Sort(pooled)
	for _, p := range []float64{50, 95, 99, 99.9, 100} {
		want := pooled[int(p/100*float64(len(pooled))+0.5)-1]
		if got := merged.Percentile(p); (got - want).Abs() > want/1000 {
			t.Errorf("p%v = %v, want %v", p, got, want)
		}
	}
}
