// Package ranges keeps sets of offsets or sequence numbers, in memory that grows with their gaps and not with their size.
package ranges

import (
	"math"
	"slices"
	"sort"
)

// span is the numbers from start up to, but not including, end.
type span struct{ start, end int64 }

// Set is a set of numbers, as sorted spans that do not touch. The zero value is empty.
type Set []span

// Holds reports whether n is in the set, and returns the next number of which the opposite is true.
func (s *Set) Holds(n int64) (held bool, until int64) {
	if n >= s.End() {
		return false, math.MaxInt64
	}

	set := *s
	next := set[sort.Search(len(set), func(i int) bool { return set[i].end > n })]
	if next.start <= n {
		return true, next.end
	}
	return false, next.start
}

// AddSpan inserts the numbers from start up to, but not including, end.
func (s *Set) AddSpan(start, end int64) {
	if start >= end {
		return
	}

	// Nearly always, the numbers follow the largest so far.
	set := *s
	if last := len(set) - 1; last >= 0 && set[last].end == start {
		set[last].end = end
		return
	}

	// The spans from first up to last touch the new one, and become a part of it.
	first := sort.Search(len(set), func(i int) bool { return set[i].end >= start })
	last := sort.Search(len(set), func(i int) bool { return set[i].start > end })
	if first < last {
		start = min(start, set[first].start)
		end = max(end, set[last-1].end)
	}
	*s = slices.Replace(set, first, last, span{start: start, end: end})
}

// AddAll inserts the numbers of another set.
func (s *Set) AddAll(other Set) {
	for _, next := range other {
		s.AddSpan(next.start, next.end)
	}
}

// Cut removes n and all above it.
func (s *Set) Cut(n int64) {
	*s = slices.DeleteFunc(*s, func(next span) bool { return next.start >= n })
	if last := len(*s) - 1; last >= 0 {
		(*s)[last].end = min((*s)[last].end, n)
	}
}

// Covers reports whether the set holds every number from start up to, but not including, end.
func (s *Set) Covers(start, end int64) bool {
	if start >= end {
		return true
	}

	set := *s
	i := sort.Search(len(set), func(i int) bool { return set[i].end >= end })
	return i < len(set) && set[i].start <= start
}

// End returns the number after the largest in the set.
func (s *Set) End() int64 {
	if len(*s) == 0 {
		return 0
	}
	return (*s)[len(*s)-1].end
}

// Count returns how many numbers the set holds.
func (s *Set) Count() (count int64) {
	for _, next := range *s {
		count += next.end - next.start
	}
	return count
}

// Without returns the numbers of the set that other lacks.
func (s *Set) Without(other Set) (rest Set) {
	for _, next := range *s {
		for len(other) > 0 && other[0].start < next.end {
			rest.AddSpan(next.start, other[0].start)
			next.start = max(next.start, other[0].end)

			if other[0].end > next.end {
				break // This span of other may overlap the next span of the set too.
			}
			other = other[1:]
		}
		rest.AddSpan(next.start, next.end)
	}
	return rest
}
