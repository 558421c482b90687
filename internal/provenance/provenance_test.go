package provenance

import (
	"fmt"
	"runtime/debug"
	"testing"
)

func TestVersionIsKperfsOwnInAnyProgram(t *testing.T) {
	program := debug.Module{Path: "example.com/tool", Version: "v9.0.0"}
	library := &debug.Module{Path: module, Version: "v1.2.3"}
	replaced := &debug.Module{Path: module, Version: "v1.2.3", Replace: &debug.Module{Path: "../kperf"}}

	for name, c := range map[string]struct {
		info debug.BuildInfo
		want string
	}{
		"installed":  {debug.BuildInfo{Main: *library}, "v1.2.3"},
		"a checkout": {debug.BuildInfo{Main: debug.Module{Path: module, Version: "(devel)"}}, "devel"},
		"a library":  {debug.BuildInfo{Main: program, Deps: []*debug.Module{library}}, "v1.2.3"},
		"replaced":   {debug.BuildInfo{Main: program, Deps: []*debug.Module{replaced}}, "devel"},
	} {
		if got := versionIn(&c.info); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMergeListsHostsAndDropsLabelsThatDisagree(t *testing.T) {
	merged := Merge([]Provenance{
		{Labels{"env": "ci", "rack": "b"}, Environment{Kperf: "v1", Host: "b, c"}},
		{Labels{"env": "ci", "rack": "a", "team": "x"}, Environment{Kperf: "v1", Host: "a"}},
		{Labels{"rack": "b"}, Environment{Host: "c"}},
	})

	const want = "{map[env:ci team:x] {v1  a, b, c}}"
	if got := fmt.Sprint(merged); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPartKeepsOnlyAnEnvironmentThatTheWholeDoesNotSay(t *testing.T) {
	var whole Provenance
	first := Provenance{Labels{"env": "ci"}, Environment{Kafka: "4.0.0"}}
	second := Provenance{Labels{"env": "ci"}, Environment{Kafka: "4.1.0"}}
	Absorb(&whole, &first)
	Absorb(&whole, &second)

	const want = "{map[env:ci] { 4.0.0, 4.1.0 }} {map[] {  }} {map[] { 4.1.0 }}"
	if got := fmt.Sprint(whole, first, second); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatWasNotRecordedIsNoDifference(t *testing.T) {
	before := Provenance{Environment: Environment{Kperf: "v1"}}
	after := Provenance{Labels{"env": "ci"}, Environment{Kperf: "v2", Kafka: "4.1.0"}}

	const want = "[{kperf v1 v2} {label env  ci}]"
	if got := fmt.Sprint(Compare(before, after)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
