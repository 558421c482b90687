package report

import (
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/lists"
)

func groupBy[T any, K comparable](all []T, key func(T) K) [][]T { return lists.GroupBy(all, key) }

// nonEmpty returns the lines that say something.
func nonEmpty(lines ...string) []string {
	return only(lines, func(line string) bool { return line != "" })
}

// joinNames names a part by what holds it, as in "experiment: cell: workload". It skips the names that are empty.
func joinNames(names ...string) string { return strings.Join(nonEmpty(names...), ": ") }

// foremost returns at most so many elements, those that sort first, in the order that they had.
func foremost[T any](all []T, most int, compare func(a, b T) int) []T {
	places := make([]int, len(all))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return compare(all[a], all[b]) })

	places = places[:min(most, len(places))]
	slices.Sort(places)

	kept := make([]T, len(places))
	for i, place := range places {
		kept[i] = all[place]
	}
	return kept
}

// only returns the elements for which something holds.
func only[T any](all []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(element T) bool { return !holds(element) })
}
