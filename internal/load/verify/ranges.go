package verify

import (
	"slices"
	"sort"
)

// span is the numbers from start up to, but not including, end.
type span struct{ start, end int64 }

// ranges is a set of numbers as sorted spans that do not touch.
type ranges []span

// add inserts n, and reports whether it is new.
func (r *ranges) add(n int64) bool {
	set := *r

	// Nearly always, n follows the largest number so far.
	last := len(set) - 1
	if last >= 0 && set[last].end == n {
		set[last].end++
		return true
	}

	// Find the first span that does not end before n.
	i := sort.Search(len(set), func(i int) bool { return set[i].end >= n })
	switch {
	case i == len(set) || n+1 < set[i].start:
		// n touches no span.
		*r = slices.Insert(set, i, span{start: n, end: n + 1})
	case n+1 == set[i].start:
		// n comes just before the span.
		set[i].start = n
	case n < set[i].end:
		// n is in the span.
		return false
	case set[i+1].start == n+1:
		// n closes the gap to the next span. There is one, because the end of the last was handled above.
		set[i].end = set[i+1].end
		*r = slices.Delete(set, i+1, i+2)
	default:
		// n comes just after the span.
		set[i].end++
	}
	return true
}

// end returns the number after the largest in the set.
func (r *ranges) end() int64 {
	if len(*r) == 0 {
		return 0
	}
	return (*r)[len(*r)-1].end
}

// cut removes n and all above it.
func (r *ranges) cut(n int64) {
	*r = slices.DeleteFunc(*r, func(s span) bool { return s.start >= n })
	if last := len(*r) - 1; last >= 0 {
		(*r)[last].end = min((*r)[last].end, n)
	}
}

// missingFrom counts the numbers of the set that other lacks.
func (r *ranges) missingFrom(other ranges) (count int64) {
	for _, s := range *r {
		count += s.end - s.start

		for len(other) > 0 && other[0].start < s.end {
			overlap := min(s.end, other[0].end) - max(s.start, other[0].start)
			count -= max(0, overlap)

			if other[0].end > s.end {
				break // This span of other may overlap the next span of the set too.
			}
			other = other[1:]
		}
	}
	return count
}
