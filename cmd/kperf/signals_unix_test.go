//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
)

// sending starts a command that would go on for minutes, in a process group of its own. It returns once the cluster
// has had so many produce requests.
func sending(t *testing.T, line string, requests int, out io.Writer) (*kafkatest.Process, *kafkatest.Fake) {
	fake := kafkatest.NewFake(t)
	var reached atomic.Bool
	fake.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool {
		reached.Store(number >= requests)
		return true
	})

	process := kperf.Command(t, line+" --bootstrap-server "+fake.Address)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if out != nil {
		process.Stdout, process.Stderr = out, out
	}
	kafkatest.Must(t, process.Start())

	kafkatest.Eventually(t, "records arrive", reached.Load)
	return process, fake
}

func wantInterruptedResult(t *testing.T, process *kafkatest.Process, fake *kafkatest.Fake, name string) {
	t.Helper()
	process.Expect(130)

	saved, err := os.ReadFile(filepath.Join(process.Dir, name))
	if err != nil || !strings.Contains(string(saved), `"interrupted": true`) {
		t.Errorf("got %.100q and error %v, want an interrupted result in %s", saved, err, name)
	}

	topics, err := kadm.NewClient(kafkatest.Client(t, fake.Address)).ListTopics(t.Context())
	if err != nil || len(topics) != 1 {
		t.Errorf("got the topics %v and error %v, want only orders", topics.Names(), err)
	}
}

func TestOneEventIsOneInterrupt(t *testing.T) {
	t.Parallel()

	for name, test := range map[string]struct {
		line    string
		signals []syscall.Signal
	}{
		"timeout":           {"produce --duration 5m --throughput 500", []syscall.Signal{syscall.SIGTERM, syscall.SIGTERM}},
		"a service manager": {"limit --duration 1m --max-throughput 500", []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP}},
		"the quit key":      {"sweep --runs 1000 --num-records 1", []syscall.Signal{syscall.SIGQUIT}},
		"a watchdog":        {"probe", []syscall.Signal{syscall.SIGABRT}},
		"a CPU limit":       {"produce --duration 5m --throughput 500", []syscall.Signal{syscall.SIGXCPU}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			process, fake := sending(t, test.line+" -o r.json", 5, nil)

			for _, signal := range test.signals {
				kafkatest.Must(t, syscall.Kill(-process.Process.Pid, signal))
			}

			wantInterruptedResult(t, process, fake, "r.json")
		})
	}
}

func TestAResultOutlivesItsReader(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	kafkatest.Must(t, err)
	defer writer.Close()
	process, fake := sending(t, "produce --duration 5m --throughput 500", 5, writer)

	kafkatest.Must(t, reader.Close())
	kafkatest.Must(t, process.Process.Signal(syscall.SIGTERM))

	wantInterruptedResult(t, process, fake, "kperf-run.json")
}
