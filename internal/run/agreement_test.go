package run

import (
	"maps"
	"testing"

	"github.com/kperf/kperf/internal/settings"
)

func TestWorkersAgreeOnTheKindOfFileAndNotOnItsPath(t *testing.T) {
	agreed := func(name, path string) map[string]string {
		config, err := settings.Resolve(settings.Produce, settings.Given{name: {Text: path}})
		if err != nil {
			t.Fatal(err)
		}

		var agreement Agreement
		agreement.AddLoad(config)
		return agreement.Texts()
	}

	for _, name := range []string{settings.RecordsFile, settings.Schema} {
		here, there := agreed(name, "here/a"), agreed(name, "there/b")
		if !maps.Equal(here, there) {
			t.Errorf("%s: got %v and %v, want them equal", name, here, there)
		}
		if other := agreed("payload-file", "here/a"); here[name] == other[name] {
			t.Errorf("%s: got %q with it and without, want a difference", name, here[name])
		}
	}
}
