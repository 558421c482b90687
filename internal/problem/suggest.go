package problem

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `; did you mean "x"?` for the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	const longest = 100
	if len(word) > longest {
		return ""
	}

	best := cmp.Or(nearest(word, known), completion(word, known))
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// nearest returns the known word that is the fewest edits away, if it is near enough for word to be a slip.
func nearest(word string, known []string) string {
	best := ""
	mostEdits := min(3, 1+len(word)/4)
	for _, candidate := range known {
		edits := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if edits <= mostEdits {
			best = candidate
			mostEdits = edits - 1
		}
	}
	return best
}

// completion returns the first known name that starts with the given words, as batch-size does with batch.
func completion(words string, known []string) string {
	for _, candidate := range known {
		if strings.HasPrefix(candidate, words+"-") {
			return candidate
		}
	}
	return ""
}
