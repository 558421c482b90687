package ranges

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

const universe = 60

// model is the plain form of a set.
type model map[int64]bool

// spans returns the only Set that holds the model's numbers.
func (m model) spans() (set Set) {
	for _, n := range slices.Sorted(maps.Keys(m)) {
		if m[n-1] {
			set[len(set)-1].end++
		} else {
			set = append(set, span{start: n, end: n + 1})
		}
	}
	return set
}

func wantSame(t *testing.T, what string, got Set, want model) {
	t.Helper()
	if !slices.Equal(got, want.spans()) || got.Count() != int64(len(want)) {
		t.Fatalf("%s: got %v with a count of %d, want %v", what, got, got.Count(), want.spans())
	}
}

func randomSet(t *testing.T, random *rand.Rand) (Set, model) {
	var set Set
	numbers := model{}

	for range random.IntN(20) {
		n := random.Int64N(universe)
		want := n
		for want < 2*universe && numbers[want] == numbers[n] {
			want++
		}
		if held, until := set.Holds(n); held != numbers[n] || min(until, 2*universe) != want {
			t.Fatalf("Holds(%d) of %v: got %v until %d, want %v until %d", n, set, held, until, numbers[n], want)
		}

		set.AddSpan(n, n+1)
		numbers[n] = true

		start := random.Int64N(universe)
		end := start + random.Int64N(8) - 2
		covered := set.Covers(start, end)
		before := len(numbers)
		set.AddSpan(start, end)
		for n := start; n < end; n++ {
			numbers[n] = true
		}

		wantSame(t, "after adding", set, numbers)
		if want := len(numbers) == before; covered != want {
			t.Fatalf("Covers(%d, %d): got %v, want %v", start, end, covered, want)
		}
	}
	return set, numbers
}

func TestSetsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		first, inFirst := randomSet(t, random)
		second, inSecond := randomSet(t, random)

		onlyFirst := maps.Clone(inFirst)
		maps.DeleteFunc(onlyFirst, func(n int64, _ bool) bool { return inSecond[n] })
		wantSame(t, "difference", first.Without(second), onlyFirst)

		first.AddAll(second)
		maps.Copy(inFirst, inSecond)
		wantSame(t, "union", first, inFirst)

		from := random.Int64N(universe)
		first.Cut(from)
		maps.DeleteFunc(inFirst, func(n int64, _ bool) bool { return n >= from })
		wantSame(t, "after the cut", first, inFirst)
	}
}
