package sweep

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// countedMix ends after so many records, so that its counts do not depend on the speed of the machine.
const countedMix = `workloads:
  - {name: orders, settings: {num-records: 30, group: billing}, expect: [lost==0]}
  - {name: clicks, mode: produce, settings: {num-records: 50}}
`

func onFake(t *testing.T, more string) string {
	return fmt.Sprintf("settings: {bootstrap-server: '%s', %s}\n", kafkatest.NewFake(t).Address, more)
}

func TestAnInterruptedSweepOfAMixResumes(t *testing.T) {
	t.Parallel()
	text := countedMix + onFake(t, "partitions: 1") + "runs: 2\nvary: {orders.linger: [0, 2ms]}"

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()

	first, err := Run(ctx, new(perf.Runner), mustParse(t, text), Options{After: func(r *Result) error {
		if r.Count().Done == 3 {
			interrupt()
		}
		return nil
	}})
	kafkatest.Must(t, err)

	wantEqual(t, "interrupted", first.Interrupted, true)
	wantEqual(t, "counts before resuming", first.Count(), Counts{Total: 4, Done: 3})

	saved, err := json.Marshal(first)
	kafkatest.Must(t, err)

	// The saved result holds its scenario, so resuming needs no file.
	earlier := kafkatest.Decode[Result](t, string(saved))
	scenario := &Scenario{Experiments: []Experiment{earlier.Experiments[0].Experiment}}

	made := 0
	options := Options{Resume: earlier, Before: func(*ExperimentResult, *Cell, Counts) { made++ }}
	whole, err := Run(t.Context(), new(perf.Runner), scenario, options)
	kafkatest.Must(t, err)

	wantEqual(t, "runs after resuming", made, 1)
	wantEqual(t, "counts", whole.Count(), Counts{Total: 4, Done: 4})

	groups := map[string]bool{}
	for _, cell := range whole.Experiments[0].Cells {
		wantEqual(t, "mixes of a cell", len(cell.Mixes), 2)
		wantEqual(t, "summaries of workloads", len(cell.Workloads), 2)

		for i, mix := range cell.Mixes {
			wantEqual(t, "linger of orders", mix.Run("orders").Settings["linger"], cell.Settings["orders.linger"])
			wantEqual(t, "linger of clicks", mix.Run("clicks").Settings["linger"], "5ms")
			wantEqual(t, "records of clicks", mix.Run("clicks").Flow().Records, 50)
			wantEqual(t, "records of the focus", cell.Runs[i].Flow().Records, 30)
			groups[mix.Run("orders").Settings["group"]] = true
		}
	}
	wantEqual(t, "different groups", len(groups), 4)

	changed := strings.Replace(text, "num-records: 50", "num-records: 51", 1)
	_, err = Run(t.Context(), new(perf.Runner), mustParse(t, changed), options)

	wantBadInput(t, err, "cannot be mixed with new ones")
}

func runOnce(t *testing.T, text string) Once {
	t.Helper()
	once, err := RunOnce(t.Context(), new(perf.Runner), mustParse(t, text).Experiments[0])
	kafkatest.Must(t, err)
	return once
}

func TestRunOnceRunsOneWorkload(t *testing.T) {
	t.Parallel()

	once := runOnce(t, onFake(t, "num-records: 20"))

	if once.Run == nil || once != (Once{Run: once.Run}) {
		t.Fatalf("got %+v, want only a run", once)
	}
	wantEqual(t, "records", once.Run.Flow().Records, 20)
}

func TestRunOnceRunsAMix(t *testing.T) {
	t.Parallel()

	once := runOnce(t, countedMix+onFake(t, "partitions: 1")+"name: shop")

	if once.Mix == nil || once != (Once{Mix: once.Mix}) {
		t.Fatalf("got %+v, want only a mix", once)
	}
	wantEqual(t, "name", once.Mix.Name, "shop")
	wantEqual(t, "records", once.Mix.Total().Flow().Records, 80)
	wantEqual(t, "expectations met", once.Mix.Met(), true)
}

// No machine meets the expectation, so the outcome does not depend on its speed.
func TestRunOnceSearchesOverAMix(t *testing.T) {
	t.Parallel()
	const search = `mode: limit
workloads:
  - {name: clicks, mode: produce, settings: {throughput: 50}, expect: [p99<1us]}
  - {name: views, mode: produce, settings: {throughput: 50}, expect: [p99<1us]}
`

	once := runOnce(t, search+onFake(t, "duration: 200ms, confirm: 200ms"))

	if once.Limit == nil || once != (Once{Limit: once.Limit}) {
		t.Fatalf("got %+v, want only a limit", once)
	}
	wantEqual(t, "scale of the first step", once.Limit.Trials[0].Scale, 1)
	wantEqual(t, "rate asked of clicks in it", once.Limit.Mixes[0].Run("clicks").Flow().TargetPerSec, 50)
	wantText(t, "conclusion", once.Limit.Conclusion, "No rate held")
}

func TestRunOnceRefusesASweep(t *testing.T) {
	scenario := mustParse(t, twoWorkloads+"vary: {linger: [0, 5]}")

	_, err := RunOnce(t.Context(), new(perf.Runner), scenario.Experiments[0])

	wantBadInput(t, err, "use `kperf sweep`")
}
