//go:build drills

package drills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// crew is three processes, and a cluster of their own.
type crew struct {
	*testing.T
	kperf   kafkatest.Binary
	address string
}

const (
	workerTimeout = 15 * time.Second
	// windingUp is far more than a busy machine takes to drain and clean up, and far less than the runs that are cut short.
	windingUp = 30 * time.Second
)

// This test is not parallel with the drills, whose timing its fifty processes would upset.
func TestWorkersShareRunsSweepsAndSearches(t *testing.T) {
	kperf, err := kafkatest.Build(t.TempDir())
	kafkatest.Must(t, err)

	for name, check := range map[string]func(crew){
		"a mix adds up exactly":               crew.runMix,
		"a sweep adds up exactly":             crew.sweepExactly,
		"the batch engine adds up exactly":    crew.runBatches,
		"a search scales a file":              crew.scaleFile,
		"a command runs once":                 crew.runCommand,
		"a worker that differs is named":      crew.differ,
		"a killed worker ends a search":       crew.killInSearch,
		"an interrupted worker ends a run":    crew.interruptInRun,
		"a sweep that lost a worker resumes":  crew.resumeSweep,
		"the others end when worker 0 dies":   crew.killLeader,
		"worker 0 alone misses expectations":  crew.miss,
		"a rate too small to split is summed": crew.trickle,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address, _ := kperf.Broker(t, "")
			check(crew{T: t, kperf: kperf, address: address})
		})
	}
}

func (c crew) start(line string, own map[int][]string) []*kafkatest.Process {
	shared := fmt.Sprintf(" --bootstrap-server %s --run-id %d --worker-timeout %v", c.address, time.Now().UnixNano(), workerTimeout)
	return c.kperf.Workers(c, 3, line+shared, own)
}

// finish returns what worker 0 printed, once it and the others have exited with their codes and left nothing behind.
func (c crew) finish(workers []*kafkatest.Process, leader, others int) string {
	c.Helper()
	printed := workers[0].Expect(leader)

	for _, worker := range workers[1:] {
		saved, _ := os.ReadDir(worker.Dir)
		if out := worker.Expect(others); out != "" || len(saved) > 0 {
			c.Errorf("got the output %q and the files %v from another worker, want none", out, saved)
		}
	}
	c.wantNothingLeft()
	return printed
}

func (c crew) wantNothingLeft() {
	c.Helper()
	if left := kafkatest.Held(c, c.address); len(left) > 0 {
		c.Errorf("got %q left on the cluster, want nothing", left)
	}
}

// awaitRun returns when so many temporary topics have had records, and so the run of that number is under way.
func (c crew) awaitRun(number int) {
	c.Helper()
	admin := kadm.NewClient(kafkatest.Client(c, c.address))
	loaded := map[string]bool{}

	for deadline := time.Now().Add(2 * time.Minute); len(loaded) < number; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("got %d runs, want %d", len(loaded), number)
		}

		ends, _ := admin.ListEndOffsets(c.Context()) // A topic may be gone by now.
		ends.Each(func(end kadm.ListedOffset) {
			if end.Offset > 0 && !strings.HasSuffix(end.Topic, "-control") {
				loaded[end.Topic] = true
			}
		})
	}
}

func (c crew) wantIn(what, got, want string) {
	c.Helper()
	if !strings.Contains(got, want) {
		c.Errorf("%s: got %q, want %q in it", what, got, want)
	}
}

func (c crew) wantCount(what string, got, want int64) {
	c.Helper()
	if got != want {
		c.Errorf("%s: got %d, want %d", what, got, want)
	}
}

func (c crew) file(text string) string { return kafkatest.WriteFile(c, "shop.yaml", text) }

func (c crew) runMix() {
	file := c.file(`
settings: {record-size: 100, timeout: 60s}
expect: [lost==0]
workloads:
  - {name: orders, settings: {num-records: 1001, throughput: 500, consumer-groups: 2}}
  - {name: clicks, mode: produce, settings: {num-records: 200, throughput: 200, partitions: 1, start-after: 2s}}
  - {name: replay, mode: consume, settings: {num-records: 502}}
  - {name: audit, mode: consume, settings: {topic: feed, num-records: 300}}
  - {name: feed, settings: {num-records: 300, throughput: 300}}
`)
	mix := kafkatest.Decode[perf.MixResult](c, c.finish(c.start("run "+file, nil), 0, 0))

	for name, want := range map[string]int64{"orders": 1001, "clicks": 200, "replay": 502, "audit": 300} {
		c.wantCount("records of "+name, mix.Run(name).Flow().Records, want)
		c.wantCount("workers of "+name, int64(mix.Run(name).Workers.Merged), 3)
	}
	c.wantCount("orders read", mix.Run("orders").Consume.Records, 2002)
	c.wantCount("expectations of orders", int64(len(mix.Run("orders").Expectations)), 1)
	wantBetween(c.T, "the start of clicks", &mix.Workloads[1].StartSeconds, 1.9, 10)

	if orders, clicks := mix.Run("orders").Topics, mix.Run("clicks").Topics; len(orders) != 1 || slices.Equal(orders, clicks) {
		c.Errorf("got the topics %q and %q, want one of its own for each workload", orders, clicks)
	}
}

func (c crew) runBatches() {
	file := c.file(`
settings: {engine: batch, compression: lz4, partitions: 6, header: [a=b], timeout: 60s}
workloads:
  - {name: orders, settings: {num-records: 3001, throughput: 2000, key-distribution: zipf, consumer-groups: 2}}
  - {name: loose, settings: {num-records: 5002, record-size: 100}}
  - {name: clicks, mode: produce, settings: {num-records: 1000, key-distribution: range, record-key-range: 1}}
`)
	mix := kafkatest.Decode[perf.MixResult](c, c.finish(c.start("run "+file, nil), 0, 0))

	for name, want := range map[string]int64{"orders": 3001, "loose": 5002, "clicks": 1000} {
		c.wantCount("records of "+name, mix.Run(name).Produce.Records, want)
		c.wantIn("the engine of "+name, string(mix.Run(name).Produce.Engine), "batch")
	}
	for name, want := range map[string]int64{"orders": 6002, "loose": 5002} {
		check := mix.Run(name).EndToEnd
		c.wantCount("records timed of "+name, check.Latency.Count, want)
		c.wantCount("faults of "+name, check.Lost+check.Duplicated+check.Reordered+check.Unread, 0)
	}

	hasAll := func(p perf.PartitionShare) bool { return p.Records == 1000 }
	if shares := mix.Run("clicks").Produce.Partitions; !slices.ContainsFunc(shares, hasAll) {
		c.Errorf("got %+v, want all workers' records of one key in one partition", shares)
	}
}

func (c crew) sweepExactly() {
	avro, subjects := c.avro()
	workers := c.start("sweep --mode e2e --vary num-records=100,301 --vary partitions=2,3 --runs 2 --timeout 60s"+avro, nil)
	result := kafkatest.Decode[sweep.Result](c, c.finish(workers, 0, 0))
	c.wantCount("subjects left", subjects(), 0)

	topics := map[string]bool{}
	for _, cell := range result.Experiments[0].Cells {
		if cell.Settings["partitions"] == "2" {
			c.wantIn("why a cell was skipped", cell.Skipped, "each of the 3 workers reads partitions of its own")
		}

		for _, run := range cell.Runs {
			c.wantIn("records read", fmt.Sprint(run.Consume.Records), cell.Settings["num-records"])
			topics[strings.Join(run.Topics, " ")] = true
		}
	}
	c.wantCount("topics of the runs", int64(len(topics)), 4)
	c.wantIn("what worker 1 said", workers[1].Err.String(), "Run 4: this worker's share was")
}

// scaleFile has consumers that take 20 ms for a record, so the three carry 150 records/s, which is below 4 times the load.
func (c crew) scaleFile() {
	file := c.file("workloads: [{name: orders, settings: {throughput: 60, record-size: 100, processing-time: 20ms, partitions: 3}}]")
	workers := c.start("limit "+file+" --duration 3s --confirm 3s --max-time 40s", nil)
	limit := kafkatest.Decode[sweep.Limit](c, c.finish(workers, 0, 0))

	wantBetween(c.T, "the scale", &limit.Scale, 0.2, 2.9)
	for i, mix := range limit.Mixes {
		asked := limit.Trials[i].TargetPerSec
		wantBetween(c.T, "the rate that the workers asked for", &mix.Run("orders").Produce.TargetPerSec, asked-1, asked+1)
	}
}

func (c crew) runCommand() {
	marks := filepath.Join(c.TempDir(), "marks")
	file := c.file(fmt.Sprintf("settings: {duration: 5s, throughput: 90}\nfaults: ['1s run echo ran >> %s']\nworkloads: [{name: a}]", marks))
	mix := kafkatest.Decode[perf.MixResult](c, c.finish(c.start("run --allow-commands "+file, nil), 0, 0))

	ran, err := os.ReadFile(marks)
	kafkatest.Must(c, err)
	c.wantCount("times that the command ran", int64(strings.Count(string(ran), "ran")), 1)
	c.wantCount("disruptions", int64(len(mix.Run("a").Disruptions)), 1)
}

func (c crew) differ() {
	workers := c.start("sweep --num-records 30 --vary acks=1,all", map[int][]string{2: {"--record-size", "7"}})
	c.finish(workers, 1, 1)

	c.wantIn("what worker 0 said", workers[0].Err.String(), "worker 2 differs from worker 0 in record-size")
	c.wantIn("what worker 1 said", workers[1].Err.String(), "worker 2 differs from worker 0 in record-size")
	c.wantIn("what worker 2 said", workers[2].Err.String(), "differ from worker 0's in record-size")
}

// killInSearch kills a worker in the confirmation, which would go on for minutes.
func (c crew) killInSearch() {
	workers := c.start("limit --consumers 1 --record-size 100 --max-throughput 90 --duration 3s --confirm 5m", nil)
	c.awaitRun(3)
	kafkatest.Must(c, workers[2].Process.Kill())
	killed := time.Now()

	printed := c.finish(workers[:2], 1, 1)
	wantBetween(c.T, "seconds until the end", new(time.Since(killed).Seconds()), 0, (workerTimeout + windingUp).Seconds())

	saved, err := os.ReadFile(filepath.Join(workers[0].Dir, "kperf-limit.json"))
	kafkatest.Must(c, err)
	for _, text := range []string{printed, string(saved)} {
		limit := kafkatest.Decode[sweep.Limit](c, text)
		c.wantIn("the failure", limit.Failure, "worker 2 died")
		c.wantIn("the conclusion", limit.Conclusion, "it found no limit")

		partial := slices.ContainsFunc(limit.Steps, func(r *perf.Result) bool { return r.Workers.Merged != 3 })
		if limit.Confirmed || len(limit.Steps) < 2 || partial {
			c.Errorf("got %d steps and confirmed %t, want two or more, all whole, and no confirmation", len(limit.Steps), limit.Confirmed)
		}
	}
	c.wantIn("what worker 1 said", workers[1].Err.String(), "worker 2 died")

	shown := c.kperf.Command(c, "report", filepath.Join(workers[0].Dir, "kperf-limit.json")).Expect(0)
	if strings.Contains(shown, "passed: the answer") {
		c.Errorf("got %q, want no step called the answer", shown)
	}
}

func (c crew) interruptInRun() {
	workers := c.start("run "+c.file("settings: {duration: 5m, throughput: 90}\nworkloads: [{name: a}]"), nil)
	c.awaitRun(1)
	kafkatest.Must(c, workers[2].Process.Signal(os.Interrupt))
	workers[2].Expect(130)

	mix := kafkatest.Decode[perf.MixResult](c, c.finish(workers[:2], 1, 1))
	c.wantIn("the failure", mix.Failure, "partial: worker 2 was interrupted")
}

func (c crew) resumeSweep() {
	const line = "sweep --vary acks=1,all --runs 2 --num-records 90 --throughput 30"
	saved := filepath.Join(c.TempDir(), "sweep.json")

	workers := c.start(line, map[int][]string{0: {"-o", saved}})
	c.awaitRun(2)
	kafkatest.Must(c, workers[2].Process.Kill())
	partial := kafkatest.Decode[sweep.Result](c, c.finish(workers[:2], 1, 1)).Count()
	c.wantIn("what worker 0 said", workers[0].Err.String(), "worker 2 died")
	c.wantCount("failed runs", int64(partial.Failed), 1)

	workers = c.start(line, map[int][]string{0: {"--resume=" + saved}})
	whole := kafkatest.Decode[sweep.Result](c, c.finish(workers, 0, 0)).Count()
	c.wantCount("good runs", int64(whole.Done-whole.Failed), 4)
	c.wantCount("runs that were made again", int64(strings.Count(workers[1].Err.String(), "share was")), int64(4-partial.Done+1))
}

func (c crew) killLeader() {
	avro, subjects := c.avro()
	workers := c.start("sweep --mode e2e --vary acks=1,all --duration 5m --throughput 90"+avro, nil)
	c.awaitRun(1)
	c.wantCount("subjects during the run", subjects(), 1)
	kafkatest.Must(c, workers[0].Process.Kill())
	killed := time.Now()

	for _, worker := range workers[1:] {
		worker.Expect(1)
		c.wantIn("what another worker said", worker.Err.String(), "worker 0 died")
	}
	wantBetween(c.T, "seconds until the end", new(time.Since(killed).Seconds()), 0, (workerTimeout + windingUp).Seconds())

	c.wantNothingLeft()
	c.wantCount("subjects left", subjects(), 0)
}

// avro returns the flags for a schema and a new registry, and a function that counts its subjects.
func (c crew) avro() (flags string, subjects func() int64) {
	registry := srfake.New()
	c.Cleanup(registry.Close)
	api, err := sr.NewClient(sr.URLs(registry.URL()))
	kafkatest.Must(c, err)

	flags = fmt.Sprintf(" --schema %s --schema-registry %s", kafkatest.WriteFile(c, "text.avsc", `"string"`), registry.URL())
	return flags, func() int64 {
		names, err := api.Subjects(sr.WithParams(c.Context(), sr.ShowDeleted))
		kafkatest.Must(c, err)
		return int64(len(names))
	}
}

func (c crew) miss() {
	file := c.file("settings: {num-records: 30}\nexpect: ['p99<0.001ms']\nworkloads: [{name: a, mode: produce}]")
	c.finish(c.start("run "+file, nil), 3, 0)
}

// trickle has two records due, at 0 and 2 s, so one worker sends none.
func (c crew) trickle() {
	file := c.file("settings: {duration: 3s, throughput: 0.5}\nworkloads: [{name: a}]")
	mix := kafkatest.Decode[perf.MixResult](c, c.finish(c.start("run "+file, nil), 0, 0))

	c.wantCount("records written", mix.Run("a").Produce.Records, 2)
	c.wantCount("records read", mix.Run("a").Consume.Records, 2)
}
