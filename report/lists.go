package report

import "slices"

// groupBy gathers the elements that have the same key. The groups are in the order of their first elements.
func groupBy[T any, K comparable](all []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, element := range all {
		place, known := places[key(element)]
		if !known {
			place = len(groups)
			places[key(element)] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], element)
	}
	return groups
}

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
