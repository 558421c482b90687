// Package lists arranges the things that a report lists.
package lists

// GroupBy gathers the elements that have the same key. The groups are in the order of their first elements.
func GroupBy[T any, K comparable](all []T, key func(T) K) (groups [][]T) {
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
