//go:build unix

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const kperf = kafkatest.Binary("kperf") // TestMain puts it on the PATH

func isEmpty(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) == 0
}

func TestNothingOutlivesKill9(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	address, broker := kperf.Broker(t, "--brokers 1")
	result := kafkatest.Decode[perf.Result](t,
		kperf.Command(t, "produce --num-records 10 --format json --bootstrap-server "+address).Expect(0))
	if result.Cluster.Kind != perf.Embedded || isEmpty(temporary) {
		t.Fatalf("got the cluster %+v, want an embedded one with a folder", result.Cluster)
	}

	kafkatest.Must(t, broker.Process.Kill())
	kafkatest.Eventually(t, "the cluster and its folder are gone", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err == nil {
			conn.Close()
		}
		return err != nil && isEmpty(temporary)
	})
}

var someProduced = regexp.MustCompile(`(?m)^kperf_produced_records_total [1-9]`)

// underWay starts a long run, and returns once its metrics show records.
func underWay(t *testing.T, line string) *kafkatest.Process {
	address := fmt.Sprint("127.0.0.1:", kafkatest.FreePorts(t, 1)[0])
	process := kperf.Command(t, line+" --duration 5m --throughput 500 --metrics-listen "+address)
	process.Env = append(os.Environ(), "TMPDIR="+process.Dir)
	kafkatest.Must(t, process.Start())

	kafkatest.Eventually(t, "records are acknowledged", func() bool {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return someProduced.Match(body)
	})
	return process
}

func TestASignalDrainsReportsSavesAndCleansUp(t *testing.T) {
	for command, signal := range map[string]os.Signal{"produce": os.Interrupt, "e2e": syscall.SIGTERM} {
		process := underWay(t, command+" -o partial.json")
		kafkatest.Must(t, process.Process.Signal(signal))
		text, saved := process.Expect(130), filepath.Join(process.Dir, "partial.json")
		data, err := os.ReadFile(saved)
		kafkatest.Must(t, err)
		kafkatest.Must(t, os.Remove(saved))
		if r := kafkatest.Decode[perf.Result](t, string(data)); !r.Interrupted || r.Produce.Records == 0 ||
			!strings.Contains(text, "Interrupted") || !isEmpty(process.Dir) {
			t.Errorf("%s: got %s, want an interrupted report and nothing left behind", command, text)
		}
	}
}

func TestCleanupDeletesOnlyWhatACrashLeft(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	cluster := " --bootstrap-server " + fake.Address
	kafkatest.Must(t, fake.CreateTopic("kperf-0123456789abcd", 1, nil))
	kperf.Command(t, "produce --num-records 1 --keep-topic"+cluster).Expect(0)
	crashed := underWay(t, "produce"+cluster)
	underWay(t, "produce"+cluster)
	kafkatest.Must(t, crashed.Process.Kill())
	crashed.Expect(-1)

	admin := kadm.NewClient(kafkatest.Client(t, fake.Address))
	for _, c := range []struct {
		flags string
		left  int
	}{{"", 5}, {" --yes", 4}} {
		listed := kperf.Command(t, "cleanup"+cluster+c.flags).Expect(0)
		if topics, err := admin.ListTopics(t.Context()); strings.Count(listed, "\n") != 1 || len(topics) != c.left || err != nil {
			t.Errorf("cleanup%s listed %q and left %v, want one listed and %d left", c.flags, listed, topics.Names(), c.left)
		}
	}
}
