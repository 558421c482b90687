//go:build release

// Package release tries what a new user gets: the archives of `make dist`, `go install`, and the README's commands.
package release

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
)

func checkout(t *testing.T) string {
	root, err := filepath.Abs("../..")
	kafkatest.Must(t, err)
	return root
}

func shell(t *testing.T, dir, script string, environment ...string) string {
	t.Helper()
	process := kafkatest.Command(t, "bash", "-euc", script)
	process.Dir, process.Env = dir, append(os.Environ(), environment...)
	return process.Expect(0) + process.Err.String()
}

func expectQuickstart(t *testing.T, output string) {
	t.Helper()
	if !strings.Contains(output, "Best throughput") || !strings.Contains(output, "kperf-quickstart.svg") {
		t.Errorf("got %s, want the best cell and the name of the chart", output)
	}
}

func TestAnArchiveRunsTheQuickstart(t *testing.T) {
	dist := filepath.Join(checkout(t), "dist")
	if sums := shell(t, dist, "shasum -a 256 -c SHA256SUMS"); strings.Count(sums, ": OK") != 6 {
		t.Errorf("got %s, want six good checksums", sums)
	}
	expectQuickstart(t, shell(t, t.TempDir(), `tar xzf "$DIST"/*-`+runtime.GOOS+"-"+runtime.GOARCH+`.tar.gz --strip-components 1
		test -f LICENSE; go version -m kperf | grep -q CGO_ENABLED=0; PATH= ./kperf sweep quickstart --runs 1`, "DIST="+dist))
}

// It installs what is committed. Dependencies come from the local module cache.
func TestGoInstallRunsTheQuickstart(t *testing.T) {
	root, dir := checkout(t), t.TempDir()
	shell(t, root, "go mod download")
	expectQuickstart(t, shell(t, dir, `git init -q -b main repository; git -C "$ROOT" archive HEAD | tar xf - -C repository
		git -C repository add -A; git -C repository -c user.name=test -c user.email=test@kperf.test commit -qm release
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download" GOSUMDB=off GOPRIVATE=github.com/kperf GOMODCACHE="$PWD/modules" GOBIN="$PWD" GOFLAGS=-modcacherw CGO_ENABLED=0
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$PWD/repository.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/kperf/kperf
		go install -trimpath github.com/kperf/kperf/cmd/kperf@main
		./kperf version | grep -q '^kperf v'; ./kperf sweep quickstart --runs 1`, "ROOT="+root))
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// The first command runs as it stands. Later ones are shortened, and get an embedded cluster for localhost:9092.
func TestTheReadmesCommandsRun(t *testing.T) {
	root, clone, bin := checkout(t), t.TempDir(), t.TempDir()
	readme, err := os.ReadFile(filepath.Join(root, "README.md"))
	kafkatest.Must(t, err)
	shell(t, root, `git ls-files -z --cached --others --exclude-standard | xargs -0 tar cf - | tar xf - -C "$CLONE"`, "CLONE="+clone)
	kperf, err := kafkatest.Build(t.TempDir())
	kafkatest.Must(t, err)
	address, _ := kperf.Broker(t, "")

	// This stands for an application, so that there is a load to inspect.
	application := kperf.Command(t, "produce --topic orders --throughput 50 --duration 15m --bootstrap-server "+address)
	kafkatest.Must(t, application.Start())

	shorter := map[string]string{
		"produce": " --duration 1s", "e2e": " --duration 1s", "run": " --duration 5s", "inspect": " --window 2s",
		"sweep": " --duration 300ms --warmup 0 --runs 1",
		"limit": " --duration 300ms --confirm 1s --max-time 10s",
	}

	ran := 0
	for _, block := range shellBlock.FindAllStringSubmatch(string(readme), -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
			line, _, _ = strings.Cut(strings.TrimSpace(line), "#")
			words := strings.Fields(line)
			if len(words) == 0 || strings.HasPrefix(line, "make test") { // CI runs that itself
				continue
			}
			if words[0] == "kperf" {
				line += shorter[words[1]]

				// A slow machine may miss an expectation.
				line = strings.ReplaceAll(line, "localhost:9092", address) + " || test $? = 3"
			}

			output := shell(t, clone, line, "GOBIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			ran++
			if ran == 1 {
				expectQuickstart(t, output)
			}
		}
	}

	if ran < 5 {
		t.Errorf("only %d commands were found", ran)
	}
}
