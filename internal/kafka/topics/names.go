package topics

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// A temporary name is kperf-, eight random hex digits, and six more that are a checksum of those.
// So `kperf cleanup` cannot mistake a user's own kperf-something for a leftover.
var temporary = regexp.MustCompile(`^kperf-([0-9a-f]{8})([0-9a-f]{6})(-[a-z0-9-]+)?$`)

// Name returns a name for a topic or group that kperf makes. Equal seeds give equal names, and an empty seed
// gives a new one. A name to keep lacks the checksum on purpose, so that it is never taken for a leftover.
func Name(seed string, keep bool) string {
	if seed == "" {
		seed = rand.Text()
	}

	id := digest(seed)[:8]
	if keep {
		return "kperf-" + id
	}
	return "kperf-" + id + digest(id)[:6]
}

// Temporary reports whether kperf made the name, with any suffix, and meant to delete what has it.
func Temporary(name string) bool {
	parts := temporary.FindStringSubmatch(name)
	if parts == nil {
		return false
	}

	id, checksum := parts[1], parts[2]
	return digest(id)[:6] == checksum
}

// TemporaryGroup is Temporary for a group, whose name may have a user's prefix in front.
func TemporaryGroup(name string) bool { return Temporary(unprefixed(name)) }

// unprefixed drops whatever precedes the last "kperf-" in a name.
func unprefixed(name string) string {
	start := max(0, strings.LastIndex(name, "kperf-"))
	return name[start:]
}

// Numbered returns base for a count of one, else base-1, base-2 and so on.
func Numbered(base string, count int) []string {
	if count == 1 {
		return []string{base}
	}

	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%d", base, i+1)
	}
	return names
}

// digest returns a hash of the text in hex digits.
func digest(text string) string {
	sum := sha256.Sum256([]byte("kperf:" + text))
	return fmt.Sprintf("%x", sum)
}
