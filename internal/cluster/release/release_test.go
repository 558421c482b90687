package release_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/cluster/embedded"
	"github.com/kperf/kperf/internal/cluster/release"
	"github.com/kperf/kperf/internal/kafkatest"
)

// answer is that of a broker with a release's requests. Its levels of metadata.version are 0 under ZooKeeper.
func answer(version string, supported, finalized int16) *kmsg.ApiVersionsResponse {
	const feature = "metadata.version"

	r := kmsg.NewPtrApiVersionsResponse()
	kversion.FromString(version).EachMaxKeyVersion(func(key, highest int16) {
		r.ApiKeys = append(r.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key, MaxVersion: highest})
	})
	if supported > 0 {
		r.FinalizedFeaturesEpoch = 1
		r.SupportedFeatures = []kmsg.ApiVersionsResponseSupportedFeature{{Name: feature, MinVersion: 1, MaxVersion: supported}}
		r.FinalizedFeatures = []kmsg.ApiVersionsResponseFinalizedFeature{{Name: feature, MaxVersionLevel: finalized}}
	}
	return r
}

func TestABrokersVersionClaimsNoMoreThanItsAnswerShows(t *testing.T) {
	refused := answer("4.0", 25, 25)
	refused.ErrorCode = kerr.InvalidRequest.Code

	for name, c := range map[string]struct {
		clusterID string
		answer    *kmsg.ApiVersionsResponse
		want      string
	}{
		"KRaft":             {"", answer("4.0", 25, 25), "at least 4.0"},
		"not yet finalized": {"", answer("4.0", 25, 21), "at least 4.0 (metadata.version 3.9)"},
		"between releases":  {"", answer("4.0", 26, 25), "at least 4.0"},
		"ZooKeeper":         {"", answer("2.8", 0, 0), "v2.8 (guessed from its API versions)"},
		"embedded":          {embedded.SinkID, answer("4.0", 25, 25), release.Embedded},
		"refused":           {"", refused, ""},
		"silent":            {"", nil, ""},
	} {
		if got := release.Of(c.clusterID, c.answer); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAHomesVersionIsThatOfItsServerJar(t *testing.T) {
	for want, jars := range map[string][]string{
		"4.4.0":     {"kafka-clients-3.9.0.jar", "kafka_2.13-4.4.0.jar", "kafka_2.13-4.4.0-sources.jar", "kafka_2.13-4.4.0.jar.asc"},
		"7.9.1-ccs": {"kafka_2.13-7.9.1-ccs.jar"},
		"":          {"kafka_2.13-4.4.0.jar", "kafka_2.13-4.3.0.jar"},
	} {
		home := t.TempDir()
		kafkatest.Must(t, os.Mkdir(filepath.Join(home, "libs"), 0o755))
		for _, jar := range jars {
			kafkatest.Must(t, os.WriteFile(filepath.Join(home, "libs", jar), nil, 0o644))
		}

		if got := release.InHome(home); got != want {
			t.Errorf("got %q for %s, want %q", got, jars, want)
		}
	}
}
