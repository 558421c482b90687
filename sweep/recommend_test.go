package sweep

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// planted returns a sweep whose cells run at about the given rates, within 3%.
func planted(t *testing.T, scenario string, rates ...float64) *Result {
	t.Helper()
	return redraw(prepared(t, scenario), func(cell, run int) *perf.Result {
		noise := 1 + 0.005*float64(run)
		return sketched(rates[cell]*noise, rates[cell]*noise)
	})
}

// summed words the recommendations of a sweep briefly, and leaves out what is empty.
func summed(r *Result) string {
	r.analyze()

	var all []string
	for _, advice := range r.Recommend() {
		if advice.Cell == nil {
			all = append(all, "nothing")
			continue
		}

		words := []string{advice.Experiment.Label(advice.Cell), string(advice.Gain)}
		if slices.ContainsFunc(advice.Use, func(v AxisValue) bool { return v.Weakens }) {
			words = append(words, "weakens")
		}
		if advice.Safer != nil {
			words = append(words, "safer: "+advice.Experiment.Label(advice.Safer))
		}
		if advice.Riskier != nil {
			words = append(words, "riskier: "+advice.Experiment.Label(advice.Riskier))
		}
		if advice.TooFewRuns {
			words = append(words, "lacks evidence")
		}
		all = append(all, strings.Join(where(words, func(word string) bool { return word != "" }), "; "))
	}
	return strings.Join(all, " | ")
}

func TestWhatASweepRecommends(t *testing.T) {
	const batches = "vary: {batch-size: [16384, 65536, 262144]}"

	// The embedded cluster refuses most configs. No cluster is started.
	const onKafka = "settings: {cluster: kafka}\n"
	home := t.TempDir()
	kafkatest.Must(t, os.Mkdir(filepath.Join(home, "libs"), 0o700))
	t.Setenv("KAFKA_HOME", home)

	for _, c := range []struct {
		name, scenario string
		rates          []float64
		want           string
	}{
		{"a winner", batches, []float64{100, 150, 200}, "batch-size 262144; mattered"},
		{"two winners tie", batches, []float64{100, 200, 201}, "batch-size 65536; mattered"},
		{"nothing to find", batches, []float64{100, 100.5, 101}, "batch-size 16384; no-difference"},
		{"the defaults win", batches, []float64{200, 100, 100}, "batch-size 16384; no-difference"},
		{"too few runs", "runs: 3\n" + batches, []float64{100, 150, 200}, "batch-size 16384; no-difference; lacks evidence"},
		{"no cell has the defaults", "vary: {linger: [20ms, 1m]}", []float64{100, 200}, "linger 1m"},
		{"a tie of times", "vary: {linger: [1m, 20ms]}", []float64{101, 100}, "linger 20ms"},
		{"a weaker winner", "vary: {acks: [1, all], compression: [none, lz4]}", []float64{200, 300, 100, 150},
			"acks all, compression lz4; mattered; riskier: acks 1, compression lz4"},
		{"every cell is weaker, and the weakest wins", "vary: {acks: [0, 1]}", []float64{200, 100}, "acks 1; weakens; riskier: acks 0"},
		{"a weaker cell ties", "vary: {acks: [0, 1, all]}", []float64{101, 100.5, 100}, "acks all; no-difference"},
		{"durability before the defaults", "vary: {topic-config.min.insync.replicas: [1, 2]}", []float64{101, 100},
			"min.insync.replicas 2; no-difference"},
		{"a default that is weaker", "vary: {topic-config.min.insync.replicas: [1, 2]}", []float64{200, 100},
			"min.insync.replicas 1; no-difference; weakens; safer: min.insync.replicas 2"},
		{"every cell is weaker", "vary: {acks: [0, 1]}", []float64{100, 100}, "acks 1; weakens"},
		{"the default is durable enough", "settings: {brokers: 5}\nvary: {replication-factor: [1, 3, 5]}", []float64{300, 200, 100},
			"replication-factor 3; no-difference; weakens; safer: replication-factor 5; riskier: replication-factor 1"},
		{"flushes", onKafka + "vary: {topic-config.flush.messages: [1, 1000]}", []float64{100, 200},
			"flush.messages 1000; weakens; safer: flush.messages 1"},
		{"retries", "vary: {retries: [0, 2147483647]}", []float64{200, 100}, "retries 2147483647; no-difference; riskier: retries 0"},
		{"two starts of a cluster", onKafka + "vary: {broker-config.num.io.threads: [8, 16]}", []float64{100, 115},
			"num.io.threads 8; no-difference"},
		{"only the load", "vary: {record-size: [100, 1000], brokers: [3, 4]}", []float64{100, 100, 200, 300}, ""},
		{"one value", "vary: {acks: [1]}", []float64{100}, ""},
		{"each load by itself", "vary: {record-size: [100, 1000], compression: [none, lz4]}", []float64{10, 20, 200, 100},
			"record-size 100, compression lz4; mattered | record-size 1000, compression none; no-difference"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := planted(t, c.scenario, c.rates...)
			if got := summed(result); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}

			data, err := json.Marshal(result)
			kafkatest.Must(t, err)
			saved := new(Result)
			kafkatest.Must(t, json.Unmarshal(data, saved))
			if got := summed(saved); got != c.want {
				t.Errorf("once saved: got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTheLowestLatencyIsRecommended(t *testing.T) {
	result := planted(t, "vary: {linger: [0, 5ms, 20ms]}", 1, 6, 21)
	result.Goal = BestP99

	if got, want := summed(result), "linger 0s; mattered"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACellWithABadRunIsNotRecommended(t *testing.T) {
	for name, spoil := range map[string]func(*perf.Result){
		"failed":    func(r *perf.Result) { r.Failure = "records were lost" },
		"missed":    func(r *perf.Result) { r.Expectations = []perf.Expectation{{Met: false}} },
		"disturbed": func(r *perf.Result) { r.Verdict.Limiter = perf.ByOutage },
		"lagging":   func(r *perf.Result) { r.Warnings = []perf.Warning{{Code: "followers-behind"}} },
	} {
		result := planted(t, "vary: {compression: [none, lz4, zstd]}", 100, 150, 200)
		spoil(result.Experiments[0].Cells[2].Runs[3])

		if got, want := summed(result), "compression lz4; mattered"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}

	result := planted(t, "vary: {compression: [none, lz4]}", 100, 150)
	for _, cell := range result.Experiments[0].Cells {
		cell.Runs[0].Failure = "records were lost"
	}
	if got, want := summed(result), "nothing"; got != want {
		t.Errorf("with a failure in every cell: got %q, want %q", got, want)
	}
}

func TestNoiseRarelyRecommendsAChange(t *testing.T) {
	const trials, most = 100, 5

	random := rand.New(rand.NewPCG(5, 6))
	result := prepared(t, "vary: {acks: [1, all], batch-size: [16384, 65536]}")

	changes := 0
	for range trials {
		redraw(result, func(int, int) *perf.Result { return sketched(skewed(random), 1) }).analyze()
		if advice := result.Recommend()[0]; advice.Cell != advice.Defaults {
			changes++
		}
	}

	if changes > most {
		t.Errorf("got a change in %d of %d sweeps, want at most %d", changes, trials, most)
	}
}
