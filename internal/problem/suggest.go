package problem

import (
	"fmt"
	"slices"
	"strings"
)

// Suggest returns `; did you mean "x"?` for the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	const longest = 100
	if len(word) > longest {
		return ""
	}
	best, nearest := "", min(3, 1+len(word)/4)+1
	for _, candidate := range known {
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d < nearest {
			best, nearest = candidate, d
		}
	}
	if i := slices.IndexFunc(known, func(candidate string) bool { return strings.HasPrefix(candidate, word+"-") }); best == "" && i >= 0 {
		best = known[i] // only its first words were given
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance is the number of one-byte edits that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
