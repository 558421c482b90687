//go:build kafka

package kafka

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/kperf/kperf/internal/kafkatest"
)

// processesIn returns the state of each process that names a folder in its environment.
func processesIn(t *testing.T, dir string) (states []string) {
	all, err := procfs.AllProcs()
	kafkatest.Must(t, err)

	for _, process := range all {
		environment, _ := process.Environ() // Here and below, a process that has just ended has nothing to show.
		stat, _ := process.Stat()
		if strings.Contains(strings.Join(environment, " "), dir) {
			states = append(states, stat.State)
		}
	}
	return states
}

func TestAnEndInTheMiddleOfAPauseLeavesNothingBehind(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			dir := t.TempDir()
			run := kperf.Command(t, "produce --cluster kafka --brokers 1 --cluster-warmup 0 --throughput 100 --duration 5m",
				"--fault", "1s pause broker 1 for 4m")
			run.Env = append(os.Environ(), "TMPDIR="+dir)
			kafkatest.Must(t, run.Start())
			kafkatest.Eventually(t, "the broker is paused", func() bool { return slices.Contains(processesIn(t, dir), "T") })

			kafkatest.Must(t, run.Process.Signal(signal))
			run.Expect(map[os.Signal]int{os.Interrupt: 130, os.Kill: -1}[signal])

			// The cluster's own process shares kperf's standard error, so Expect has waited for that too.
			files, err := os.ReadDir(dir)
			kafkatest.Must(t, err)
			if left := processesIn(t, dir); len(left) > 0 || len(files) > 0 {
				t.Errorf("got processes in the states %v and the files %v, want none", left, files)
			}
		})
	}
}
