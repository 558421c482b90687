//go:build drills

package drills_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func TestARunNoticesWhatOthersDoToTheCluster(t *testing.T) {
	t.Parallel()

	running, err := cluster.Start(t.Context(), cluster.Spec{Kind: cluster.Embedded, Brokers: 3, Drilled: true})
	kafkatest.Must(t, err)
	defer running.Stop()

	var stop sync.Once
	var told []perf.Event
	runner := perf.Runner{
		OnEvent: func(e perf.Event) { told = append(told, e) },
		Progress: func(p perf.Progress) {
			if p.Elapsed > 5*time.Second {
				stop.Do(func() { err = running.Do(t.Context(), cluster.Request{Operation: cluster.StopBroker, Broker: 2}) })
			}
		},
	}

	settings := settingsOf("throughput=200 linger=200ms duration=20s bootstrap-server=" + running.Addresses[0])
	r, runErr := runner.Run(t.Context(), perf.Workload{Mode: perf.ModeEndToEnd, Settings: settings})
	kafkatest.Must(t, runErr)
	kafkatest.Must(t, err)

	d := only(t, r)
	wantBetween(t, "start", &d.At, 4.5, 10)
	for _, sign := range signsOfAStop {
		wantStory(t, r.Events, sign)
		wantStory(t, told, sign)
	}
	if d.Planned || !r.Warned(warning.ClusterChanged) || r.Disturbance() == "" {
		t.Errorf("got %+v and warnings %+v, want an unplanned change and no fair sample", d, r.Warnings)
	}
}

func TestACommandRunsOnceAndItsArgumentsAreNotSaved(t *testing.T) {
	t.Parallel()

	file := filepath.Join(t.TempDir(), "hunter2")
	r := run(t, perf.ModeProduce, settingsOf(trickle+"duration=12s", "4s run echo ran >> "+file))
	d := only(t, r)

	written, err := os.ReadFile(file)
	kafkatest.Must(t, err)
	saved, err := json.Marshal(r)
	kafkatest.Must(t, err)

	if string(written) != "ran\n" || strings.Contains(string(saved), "hunter2") {
		t.Errorf("got %q from the command and the result %s, want one line, and a result without its arguments", written, saved)
	}
	if unfelt := d.RecoverySeconds != nil && *d.RecoverySeconds == 0; r.Warned(warning.ClusterChanged) || r.Warned(warning.FaultUnseen) != unfelt {
		t.Errorf("got warnings %+v for %+v, want fault-unseen unless the load suffered, and no cluster-changed", r.Warnings, d)
	}
}

func TestACommandThatFailsFailsTheRun(t *testing.T) {
	t.Parallel()

	wantFailure(t, run(t, perf.ModeProduce, settingsOf(trickle+"duration=2s", "1s run exit 7")), "exit status 7")
	wantFailure(t, run(t, perf.ModeProduce, settingsOf(trickle+"duration=2s", "1s run sleep 3; exit 8")), "exit status 8")
	wantFailure(t, run(t, perf.ModeProduce, settingsOf(trickle+"duration=2s", "1s run sleep 600")), "still running")
}

func TestAnInterruptEndsACommandAndAllThatItStarted(t *testing.T) {
	t.Parallel()

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()

	beats := filepath.Join(t.TempDir(), "beats")
	size := func() int {
		written, _ := os.ReadFile(beats) // It is missing until the command has begun.
		return len(written)
	}

	runner := perf.Runner{AllowCommands: true, Progress: func(perf.Progress) {
		if size() > 0 {
			interrupt()
		}
	}}
	defer runner.Close()

	settings := settingsOf(trickle+"duration=10m", "1s run (for i in $(seq 600); do echo >> "+beats+"; sleep 0.1; done) & wait")
	r, err := runner.Run(ctx, perf.Workload{Mode: perf.ModeProduce, Settings: settings})
	kafkatest.Must(t, err)

	before := size()
	time.Sleep(time.Second)
	if after := size(); after != before || !r.Interrupted || strings.Contains(r.Failure, "fault") {
		t.Errorf("got %d more beats and failure %q, want an interrupted run whose command has ended", after-before, r.Failure)
	}
}

func TestWorkersRunACommandOnceAndAddUpTheirFigures(t *testing.T) {
	t.Parallel()

	address := kafkatest.NewFake(t).Address
	file := filepath.Join(t.TempDir(), "ran")
	pairs := "throughput=400 duration=12s workers=2 run-id=drill bootstrap-server=" + address

	results := make([]*perf.Result, 2)
	var workers errgroup.Group
	for worker := range results {
		workers.Go(func() (err error) {
			runner := perf.Runner{AllowCommands: true}
			settings := settingsOf(fmt.Sprint(pairs, " worker=", worker), "6s run echo ran >> "+file)
			results[worker], err = runner.Run(t.Context(), perf.Workload{Mode: perf.ModeProduce, Settings: settings})
			return err
		})
	}
	kafkatest.Must(t, workers.Wait())

	written, err := os.ReadFile(file)
	kafkatest.Must(t, err)
	if string(written) != "ran\n" {
		t.Errorf("got %q from the command, want one line", written)
	}
	wantBetween(t, "rate before", new(only(t, results[0]).Before.RecordsPerSec), 250, 500)
}
