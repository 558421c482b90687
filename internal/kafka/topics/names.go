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

// Name returns a name for a topic or group that kperf makes. Equal seeds give equal names; "" gives a new one.
// A name to keep fails the checksum on purpose.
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
	return parts != nil && digest(parts[1])[:6] == parts[2]
}

// TemporaryGroup is Temporary for a group, whose name may have a user's prefix in front.
func TemporaryGroup(name string) bool { return Temporary(unprefixed(name)) }

func unprefixed(name string) string { return name[max(0, strings.LastIndex(name, "kperf-")):] }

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

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("kperf:"+text))) }
