package sweep_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/scenarios"
	"github.com/kperf/kperf/sweep"
)

func parse(t *testing.T, text string) *sweep.Scenario {
	scenario, err := sweep.Parse("s.yaml", []byte(text))
	kafkatest.Must(t, err)
	return scenario
}

func TestAFailedRunIsRecordedAndAnInterruptedSweepResumes(t *testing.T) {
	t.Parallel()
	text := "runs: 2\nsettings: {num-records: 100, bootstrap-server: '" + kafkatest.NewFake(t).Address + "'}\n" +
		"vary: {topic-config.max.message.bytes: [100, 100000], replication-factor: [1, 4]}"
	ctx, interrupt := context.WithCancel(t.Context())
	var saved []byte
	first, err := sweep.Run(ctx, new(perf.Runner), parse(t, text), sweep.Options{After: func(r *sweep.Result) (err error) {
		saved, err = json.Marshal(r)
		if r.Count().Done == 3 {
			interrupt()
		}
		return err
	}})
	interrupt()
	kafkatest.Must(t, err)
	if !first.Interrupted {
		t.Fatal("got a finished sweep, want an interrupted one")
	}
	if got := first.Count().Done; got != 3 {
		t.Fatalf("runs before the interruption: got %d, want 3", got)
	}

	made := 0
	options := sweep.Options{Resume: kafkatest.Decode[sweep.Result](t, string(saved)),
		After: func(*sweep.Result) error { made++; return nil }}
	whole, err := sweep.Run(t.Context(), new(perf.Runner), parse(t, text), options)
	kafkatest.Must(t, err)

	if got, want := whole.Count(), (sweep.Counts{Total: 4, Done: 4, Failed: 2}); got != want {
		t.Errorf("counts: got %+v, want %+v", got, want)
	}
	if want := 1 + first.Count().Failed; made != want {
		t.Errorf("runs after resuming: got %d, want %d", made, want)
	}

	cells := whole.Experiments[0].Cells
	if cells[1].Skipped == "" {
		t.Error("cell 1: got no reason to skip it, want one")
	}
	if got := cells[2].Summary.Standing; got != sweep.Best {
		t.Errorf("cell 2: got standing %q, want %q", got, sweep.Best)
	}
	if topic := cells[2].Runs[0].Topics[0]; topic == cells[2].Runs[1].Topics[0] {
		t.Errorf("cell 2: got topic %s in both runs, want a fresh one in each", topic)
	}

	changed := parse(t, text)
	changed.Experiments[0].Settings["record-size"] = "5"
	if _, err := sweep.Run(t.Context(), new(perf.Runner), changed, options); err == nil {
		t.Error("resuming with other settings: got no error, want one")
	}
}

func TestTheTopLevelOverridesABundledScenario(t *testing.T) {
	e := parse(t, "runs: 1\nexpect: [p99<1us]\nvary: {acks: [0], linger: [5]}\nexperiments: [quickstart]").Experiments[0]
	const want = "1 [p99<1us] [{replication-factor [1 3]} {acks [0]} {linger [5]}]"
	if got := fmt.Sprint(e.Runs, e.Expect, e.Vary); got != want {
		t.Errorf("runs, expectations and axes: got %s, want %s", got, want)
	}
}

func TestASearchThatNoRateSatisfiesIsAMissAndNotAFailure(t *testing.T) {
	t.Parallel()
	scenario := parse(t, "mode: limit\nruns: 1\nexpect: [p99<1us]\nsettings: {max-throughput: 200, duration: 100ms, confirm: 100ms, "+
		"bootstrap-server: '"+kafkatest.NewFake(t).Address+"'}")
	if _, err := sweep.Run(t.Context(), new(perf.Runner), scenario, sweep.Options{Goal: "latency"}); err == nil {
		t.Error("an unknown goal: got no error, want one")
	}
	result, err := sweep.Run(t.Context(), new(perf.Runner), scenario, sweep.Options{})
	kafkatest.Must(t, err)
	if got, want := result.Count(), (sweep.Counts{Total: 1, Done: 1, Missed: 1}); got != want {
		t.Errorf("counts: got %+v, want %+v", got, want)
	}
}

func TestASearchWithConsumersKeepsTheBatchEngine(t *testing.T) {
	t.Parallel()
	workload := perf.Workload{Expect: []string{"lost==0"}, Settings: kafkatest.Settings("engine=batch max-throughput=200 duration=100ms " +
		"confirm=100ms bootstrap-server=" + kafkatest.NewFake(t).Address)}

	limit, err := sweep.FindLimit(t.Context(), new(perf.Runner), workload)
	kafkatest.Must(t, err)
	if step := limit.Steps[0]; step.EndToEnd == nil || step.Consume.Engine != perf.BatchEngine || !step.Met() {
		t.Errorf("got the first step %+v, want an end-to-end run of the batch engine that lost nothing", step)
	}

	workload.Settings["processing-time"] = "1ms"
	if _, err := sweep.FindLimit(t.Context(), new(perf.Runner), workload); !errors.Is(err, perf.ErrBadInput) {
		t.Errorf("with processing-time: got error %v, want bad input", err)
	}
}

// The scenarios that need real Kafka run with the tests that have it, and drills with the tests that wait.
func TestBundledScenariosRunShortened(t *testing.T) {
	for _, name := range scenarios.Names() {
		data, _ := scenarios.Read(name)
		scenario := parse(t, string(data))
		if scenario.Experiments[0].Settings["cluster"] == "kafka" || scenario.Experiments[0].Settings[settings.Fault] != "" {
			continue
		}

		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for i := range scenario.Experiments {
				e := &scenario.Experiments[i]
				e.Runs = 1
				maps.Copy(e.Settings, kafkatest.Settings("num-records=200 warmup=0 duration=20s heartbeat.interval.ms=20"))
				maps.DeleteFunc(e.Settings,
					func(name, _ string) bool { return !settings.Applies(name, settings.Mode(e.Mode)) && e.Mode != "" })
				if e.Mode == perf.ModeRebalance {
					e.Settings["duration"] = "20ms"
				}
			}
			var runner perf.Runner
			defer runner.Close()
			result, err := sweep.Run(t.Context(), &runner, scenario, sweep.Options{})
			kafkatest.Must(t, err)

			counts := result.Count()
			if counts.Done != counts.Total {
				t.Errorf("runs done: got %d, want %d", counts.Done, counts.Total)
			}
			if counts.Failed > 0 {
				t.Errorf("runs failed: got %d, want 0", counts.Failed)
			}
		})
	}
}

func ExampleRun() {
	scenario := &sweep.Scenario{Experiments: []sweep.Experiment{{
		Name:     "codecs",
		Runs:     1,
		Settings: perf.Settings{"num-records": "2000", "payload": "json"},
		Vary:     []sweep.Axis{{Name: "compression", Values: []string{"none", "zstd"}}},
	}}}
	var runner perf.Runner
	defer runner.Close()

	result, err := sweep.Run(context.Background(), &runner, scenario, sweep.Options{Goal: sweep.BestWireBytes})
	if err != nil {
		log.Print(err)
		return
	}

	for _, cell := range result.Experiments[0].Cells {
		if cell.Summary.Standing == sweep.Best {
			fmt.Println("the fewest bytes on the wire:", cell.Settings["compression"])
		}
	}
	// Output: the fewest bytes on the wire: zstd
}
