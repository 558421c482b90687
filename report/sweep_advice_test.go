package report

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// plantedSweep returns a finished sweep whose cells ran at about the given rates, in MB/s. They go round for each experiment.
func plantedSweep(t *testing.T, text string, rates ...float64) *sweep.Result {
	t.Helper()
	scenario, err := sweep.Parse("planted.yaml", []byte(text))
	kafkatest.Must(t, err)
	result, err := sweep.Prepare(scenario)
	kafkatest.Must(t, err)

	for _, e := range result.Experiments {
		for i := range e.Cells {
			cell := &e.Cells[i]
			for run := range e.Runs {
				flow := perf.Flow{Records: 1, BytesPerSec: rates[i] * 1e6 * (1 + 0.005*float64(run))}
				cell.Runs = append(cell.Runs, &perf.Result{Mode: e.Mode, Settings: cell.Settings, Produce: &perf.Produce{Flow: flow}})
			}
			cell.Summary = &sweep.Summary{Runs: e.Runs, Met: e.Runs, BytesPerSec: sweep.Spread{Median: rates[i] * 1e6}}
		}
		e.Cells[slices.Index(rates, slices.Max(rates))].Summary.Standing = sweep.Best
	}
	return result
}

func savedResult(t *testing.T, path string) Result {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", path))
	kafkatest.Must(t, err)
	result, err := Read(data)
	kafkatest.Must(t, err)
	return result
}

// liveLines returns the lines of a properties file that are no comment.
func liveLines(text string) string {
	lines := nonEmpty(strings.Split(text, "\n")...)
	return strings.Join(only(lines, func(line string) bool { return !strings.HasPrefix(line, "#") }), " ")
}

func TestAdviceInWordsAndAsProperties(t *testing.T) {
	const remote = "settings: {bootstrap-server: 'kafka.example:9092', duration: 1s, "

	for _, c := range []struct {
		name, scenario string
		rates          []float64
		answer         string
		properties     string
	}{
		{"a winner", "vary: {batch-size: [16KiB, 64KiB]}", []float64{100, 150},
			"Use batch-size 65536 (150 MB/s). That is 50% more throughput than the defaults give (batch-size 16384: 100 MB/s).",
			"batch.size=65536"},
		{"nothing to find", "vary: {acks: [1, all]}", []float64{101, 100},
			"That cell has weaker durability than the recommended one.", "acks=all"},
		{"a tie", "vary: {linger: [5ms, 1s]}", []float64{100, 101},
			"Keep the defaults: linger 5ms. It is the safest of 2 cells that cannot be told apart.", "linger.ms=5"},
		{"a gain that may be chance", "vary: {topic-config.min.insync.replicas: [1, 2]}", []float64{100, 101},
			"(min.insync.replicas 1: 100 MB/s), but these runs cannot tell that from chance.", ""},
		{"no defaults", "vary: {linger: [20ms, 1s]}", []float64{100, 150},
			"No cell ran with the defaults, so the gain is unknown. To measure it, include linger 5ms in the sweep.", "linger.ms=1000"},
		{"an unknown default", remote + "}\nvary: {topic-config.index.interval.bytes: [1024, 8192]}", []float64{100, 150},
			"kperf does not know the default of index.interval.bytes", ""},
		{"too few runs", "runs: 2\nvary: {compression: [none, lz4]}", []float64{100, 150}, "evidence is lacking", "compression.type=none"},
		{"a weaker winner", "vary: {acks: [1, all]}", []float64{150, 100},
			"Keep the defaults: acks all. Not recommended: acks 1 (150 MB/s) gives 50% more throughput", "acks=all"},
		{"weaker throughout", "settings: {acks: 1}\nvary: {compression: [none, lz4]}", []float64{100, 150},
			"acks 1 means weaker durability", "compression.type=lz4 acks=1 enable.idempotence=false"},
		{"idempotence off by choice", "settings: {enable.idempotence: false}\nvary: {acks: [1, all]}", []float64{100, 100},
			"enable.idempotence false means weaker durability", "acks=all enable.idempotence=false"},
		{"buffers of a scale model", "settings: {broker-network: 1MB/s}\nvary: {compression: [none, lz4]}", []float64{100, 150},
			"Use compression lz4", "compression.type=lz4"},
		{"a value that Java lacks", "vary: {linger: [500us, 5ms]}", []float64{150, 100}, "Use linger 500", ""},
		{"loads that agree", "vary: {record-size: [100, 1000], compression: [none, lz4]}", []float64{20, 10, 200, 100},
			"For every record-size: Keep the defaults: compression none.", "compression.type=none"},
		{"loads that differ", "vary: {record-size: [100, 1000], compression: [none, lz4]}", []float64{10, 20, 200, 100},
			"For record-size 100: Use compression lz4 (20.0 MB/s).", ""},
		{"several experiments", "experiments: [{name: a, vary: {compression: [none, lz4]}}, {name: b, vary: {linger: [5ms, 9ms]}}, " +
			"{name: c, vary: {acks: [0, 1]}}]", []float64{100, 150}, "c: acks 1 means weaker", "compression.type=lz4 linger.ms=9"},
		{"a login", remote + "security.protocol: SASL_PLAINTEXT, sasl.mechanism: PLAIN, sasl.username: example-user, " +
			"sasl.password: example-word, client.id: example-app}\nvary: {compression: [none, lz4]}", []float64{100, 150},
			"Use compression lz4", "compression.type=lz4"},
		{"two clusters", "settings: {duration: 1s}\nvary: {bootstrap-server: ['a.example:1', 'b.example:1'], compression: [none, lz4]}",
			[]float64{10, 20, 100, 200}, "For bootstrap-server a.example:1: Use compression lz4", "compression.type=lz4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := plantedSweep(t, c.scenario, c.rates...)

			if got := strings.Join(sweepView{result}.document().Answer, " "); !strings.Contains(got, c.answer) {
				t.Errorf("got the answer %q, want %q in it", got, c.answer)
			}

			file := written(t, Properties, result)
			if got := liveLines(file); got != c.properties {
				t.Errorf("got the properties %q, want %q, in:\n%s", got, c.properties, file)
			}
			if strings.Contains(file, "example") {
				t.Errorf("got %s, want nothing of the connection or the login", file)
			}
		})
	}
}

func TestASweepOfLoadsRecommendsNothing(t *testing.T) {
	result := plantedSweep(t, "vary: {record-size: [100, 1000]}", 10, 100)

	if got, want := (sweepView{result}).document().Answer[0], "That is no recommendation"; !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
	if err := Write(new(strings.Builder), Properties, result); err == nil {
		t.Error("got a properties file, want an error")
	}
}

func TestPropertiesReadBackToTheRecommendedSettings(t *testing.T) {
	for _, scenario := range []string{
		"settings: {compression: zstd, compression.zstd.level: 7, buffer.memory: 64MiB}\nvary: {linger: [5ms, 2s], batch-size: [16KiB, 1MB]}",
		"settings: {fetch.max.wait.ms: 1s}\nvary: {fetch-size: [1MiB, 4MiB], assignment-strategy: [range, cooperative-sticky]}",
		"settings: {partitioner.class: RoundRobinPartitioner}\nvary: {linger: [5ms, 2s], max.in.flight.requests.per.connection: [30, 20]}",
		"vary: {group.protocol: [classic, consumer], acks: [0, 1]}",
	} {
		result := plantedSweep(t, "mode: e2e\n"+scenario, 10, 20, 30, 40)
		path := filepath.Join(t.TempDir(), "best.properties")
		file := written(t, Properties, result)
		kafkatest.Must(t, os.WriteFile(path, []byte(file), 0o600))

		given := map[string]string{"command-config": path, "cluster": "embedded"}
		config, err := settings.Draft{Mode: settings.EndToEnd, Settings: given}.Resolve()
		kafkatest.Must(t, err)

		delete(config.Effective, "command-config")
		if want := result.Experiments[0].Cells[3].Settings; !maps.Equal(config.Effective, want) {
			t.Errorf("%s\ngot  %v\nwant %v", file, config.Effective, want)
		}
		if len(config.Notes) > 0 {
			t.Errorf("%s\ngot the notes %v, want none", file, config.Notes)
		}
	}
}

func TestSavedSweepsRecommend(t *testing.T) {
	for path, want := range map[string]string{"v1/sweep.json": "acks=all", "v1-mixes/mix-sweep.json": "linger.ms=0"} {
		if got := liveLines(written(t, Properties, savedResult(t, path))); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestOneWorkloadsOwnSettingIsNotSetForAll(t *testing.T) {
	result, _ := savedResult(t, "v1-mixes/mix-sweep.json").(*sweep.Result)
	e := &result.Experiments[0]
	e.Vary[0].Name = "linger"
	for _, cell := range e.Cells {
		cell.Settings["linger"] = cell.Settings["orders.linger"]
	}

	file := written(t, Properties, result)
	if got, want := liveLines(file), "linger.ms=0"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if want := "# In clicks:\n#acks=1\n"; !strings.Contains(file, want) {
		t.Errorf("got %s, want %q in it", file, want)
	}
}

func TestTheOutcomeOfASweep(t *testing.T) {
	for name, c := range map[string]struct {
		edit   func(*sweep.Result, *sweep.Cell)
		want   document.Outcome
		missed int
	}{
		"all met":     {func(*sweep.Result, *sweep.Cell) {}, document.Pass, 0},
		"a miss":      {func(_ *sweep.Result, c *sweep.Cell) { missIn(c, 2) }, document.Fail, 1},
		"a failure":   {func(_ *sweep.Result, c *sweep.Cell) { c.Runs[0].Failure = "lost" }, document.Fail, 0},
		"stopped":     {func(_ *sweep.Result, c *sweep.Cell) { c.Runs = c.Runs[:1] }, document.Fail, 0},
		"interrupted": {func(r *sweep.Result, _ *sweep.Cell) { r.Interrupted = true }, document.Interrupted, 0},
	} {
		result, _ := savedResult(t, "v1-mixes/mix-sweep.json").(*sweep.Result)
		c.edit(result, &result.Experiments[0].Cells[0])
		d := sweepView{result}.document()

		if d.Outcome != c.want {
			t.Errorf("%s: got the outcome %q, want %q", name, d.Outcome, c.want)
		}
		if missed := only(d.Goals, func(g document.Goal) bool { return !g.Met }); len(d.Goals) != 2 || len(missed) != c.missed {
			t.Errorf("%s: got the goals %v, want 2, of which %d missed", name, d.Goals, c.missed)
		}
		if got := parseJUnit(t, result).Failures > 0; got != (c.want != document.Pass) {
			t.Errorf("%s: got JUnit failures %v, want them unless it passed", name, got)
		}
	}

	d := sweepView{plantedSweep(t, "vary: {acks: [1, all]}", 1, 1)}.document()
	if d.Outcome != "" {
		t.Errorf("with no expectation: got the outcome %q, want none", d.Outcome)
	}
}

// missIn makes a run of a cell of mixes miss its first expectation.
func missIn(cell *sweep.Cell, run int) {
	cell.Runs[run].Expectations[0].Met = false
	cell.Mixes[run].Workloads[0].Run.Expectations[0].Met = false
}
