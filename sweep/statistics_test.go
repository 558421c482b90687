package sweep

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// enumeratedP deals the values out to the two sides in every way, and doubles the smaller tail of U.
func enumeratedP(a, b []float64) float64 {
	all := slices.Concat(a, b)
	rankSum := func(side uint) (sum int) {
		for i, value := range all {
			for _, other := range all {
				if side>>i&1 == 1 && value != other {
					sum += int(math.Copysign(1, value-other))
				}
			}
		}
		return sum
	}

	observed := rankSum(1<<len(a) - 1)
	var below, above, splits float64
	for side := range uint(1) << len(all) {
		if bits.OnesCount(side) != len(a) {
			continue
		}

		splits++
		sum := rankSum(side)
		if sum <= observed {
			below++
		}
		if sum >= observed {
			above++
		}
	}
	return min(1, 2*min(below, above)/splits)
}

func TestDifferAgreesWithEnumerationDespiteTies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(levels int) []float64 {
		values := make([]float64, leastRuns+random.IntN(3))
		for i := range values {
			values[i] = float64(random.IntN(levels))
		}
		return values
	}

	pairs := [][2][]float64{{{1, 1, 2, 3}, {1, 1, 1, 1, 1}}}
	for i := range 100 {
		pairs = append(pairs, [2][]float64{draw(1 + i%10), draw(1 + i%7)})
	}

	for _, pair := range pairs {
		want := enumeratedP(pair[0], pair[1])
		for first := range 2 {
			a, b := pair[first], pair[1-first]
			if got, _, enough := differ(a, b); !enough || math.Abs(got-want) > 1e-9 {
				t.Errorf("%v against %v: got p = %v and enough runs %v, want %v and true", a, b, got, enough, want)
			}
		}
	}
}
