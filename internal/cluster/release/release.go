// Package release says which version of Kafka a broker runs, as far as that can be known.
//
// No request returns a broker's version. The answer to ApiVersions, which needs no ACL, has two hints: the highest
// metadata.version that a KRaft broker supports, and the versions of its requests. Neither shows a patch release, or
// tells Apache Kafka from another implementation of its protocol.
package release

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/cluster/embedded"
)

// Embedded stands for the version of the embedded cluster, whose answers imitate a recent Kafka.
const Embedded = "none (kperf's embedded stand-in)"

const metadataVersion = "metadata.version"

// Of describes a broker of a cluster by its answer to ApiVersions, which may be nil. It returns "" if nothing is known.
func Of(clusterID string, answer *kmsg.ApiVersionsResponse) string {
	switch {
	case strings.HasPrefix(clusterID, embedded.ID):
		return Embedded
	case answer == nil || answer.ErrorCode != 0 || len(answer.ApiKeys) == 0:
		return ""
	}

	versions := kversion.FromApiVersionsResponse(answer)
	supported := reachedBy(highestLevel(versions))
	if supported == "" {
		return versions.VersionGuess() + " (guessed from its API versions)"
	}

	text := "at least " + supported
	versions.EachFinalizedFeature(func(feature string, level int16) {
		// After an upgrade, the brokers behave as the older release until the operator raises the level.
		if finalized := introducing(level); feature == metadataVersion && finalized != "" && finalized != supported {
			text += " (" + metadataVersion + " " + finalized + ")"
		}
	})
	return text
}

// highestLevel returns the highest metadata.version that is supported, or 0.
func highestLevel(versions *kversion.Versions) (level int16) {
	versions.EachSupportedFeature(func(feature string, _, highest int16) {
		if feature == metadataVersion {
			level = highest
		}
	})
	return level
}

// milestone is a release that raised the highest metadata.version.
type milestone struct {
	name  string
	level int16
}

// milestones are those that franz-go knows, the oldest first.
var milestones = sync.OnceValue(func() (all []milestone) {
	var highest int16
	for _, name := range slices.Backward(kversion.VersionStrings()) {
		versions := kversion.FromString(name)
		if versions != nil && highestLevel(versions) > highest {
			highest = highestLevel(versions)
			all = append(all, milestone{strings.TrimPrefix(name, "v"), highest})
		}
	}
	return all
})

// reachedBy returns the newest release whose levels are all supported by a broker with this highest one, or "".
func reachedBy(level int16) (name string) {
	for _, m := range milestones() {
		if m.level <= level {
			name = m.name
		}
	}
	return name
}

// introducing returns the release that brought a level, or "" if it is newer than all that are known.
func introducing(level int16) string {
	for i, m := range milestones() {
		switch {
		case i == 0 && level < m.level: // The first release with levels also numbered those before it.
			return m.name + " or older"
		case level <= m.level:
			return m.name
		}
	}
	return ""
}

// serverJar matches the broker's own jar, whose name has the version of Scala and then that of Kafka.
var serverJar = regexp.MustCompile(`^kafka_[\d.]+-(\d[\w.-]*?)(-(sources|javadoc|scaladoc|test|test-sources))?\.jar$`)

// InHome returns the exact version of an unpacked Kafka, or "" unless its jars name exactly one.
func InHome(home string) string {
	jars, _ := os.ReadDir(filepath.Join(home, "libs")) // The version is then unknown.

	found := ""
	for _, jar := range jars {
		match := serverJar.FindStringSubmatch(jar.Name())
		switch {
		case match == nil:
		case found != "" && found != match[1]:
			return ""
		default:
			found = match[1]
		}
	}
	return found
}
