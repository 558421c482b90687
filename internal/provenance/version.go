package provenance

import (
	"cmp"
	"runtime/debug"
	"strings"
	"sync"
)

const module = "github.com/kperf/kperf"

// Release is the version of an archive's binary. Any other program has its version from the Go toolchain.
var Release string

// Version returns kperf's version, also inside a program that uses it as a library.
func Version() string { return cmp.Or(Release, built()) }

var built = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unreleased
	}
	return versionIn(info)
})

const unreleased = "devel"

func versionIn(info *debug.BuildInfo) string {
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path == module {
			version := cmp.Or(m.Replace, m).Version
			return cmp.Or(strings.Trim(version, "()"), unreleased)
		}
	}
	return unreleased
}
