//go:build kafka

package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/scenarios"
	"github.com/kperf/kperf/sweep"
)

// A dead broker's session lasts for Kafka's default of 9 s from its last heartbeat, which is at most 2 s old.
const leastSessionSeconds = 6.5

// drills runs one drill after another on one cluster, which its runner mends in between.
type drills struct {
	runner *perf.Runner
	dir    string // holds the cluster's folder
}

// drilledCluster has links that are slow enough for JVMs that are warm in seconds.
var drilledCluster = perf.Settings{"cluster": "kafka", "brokers": "3", "broker-network": "15MB/s", "cluster-warmup": "2s"}

func TestDrills(t *testing.T) {
	d := drills{dir: t.TempDir()}
	t.Setenv("TMPDIR", d.dir)

	starts := 0
	d.runner = &perf.Runner{Executable: string(kperf), Notify: func(message string) {
		t.Log(message)
		if strings.HasPrefix(message, "Starting") {
			starts++
		}
	}}
	defer d.runner.Close()

	t.Run("acks=1 loses what the log lacks, and acks=all nothing", d.durability)
	t.Run("a stop recovers faster than a kill", d.stopAndKill)
	t.Run("a pause and a slow link lose nothing", d.pauseAndSlow)
	t.Run("a rolling restart loses nothing", d.roll)
	t.Run("an unclean election loses what was read already", d.uncleanElection)

	if starts != 1 {
		t.Errorf("got %d clusters, want one that is mended", starts)
	}
}

// steady returns a mix whose workloads are e2e at acks=all, unless their settings say otherwise.
func steady(duration, faults string, workloads ...perf.Workload) perf.Mix {
	return perf.Mix{Workloads: workloads, Settings: perf.Settings{
		"warmup": "2s", "duration": duration, "fault": faults,
		"throughput": "300", "record-size": "500", "partitions": "3", "topic-config.min.insync.replicas": "2",
	}}
}

func (d drills) run(ctx context.Context, t *testing.T, mix perf.Mix) *perf.MixResult {
	maps.Copy(mix.Settings, drilledCluster)
	result, err := d.runner.RunMix(ctx, mix)
	kafkatest.Must(t, err)

	saved, err := json.Marshal(result)
	kafkatest.Must(t, err)
	file, err := os.CreateTemp(t.ArtifactDir(), "*.json")
	kafkatest.Must(t, err)
	defer file.Close()
	_, err = file.Write(saved)
	kafkatest.Must(t, err)
	return result
}

var (
	orders      = perf.Workload{Name: "orders"}
	batches     = perf.Workload{Name: "batches", Mode: perf.ModeProduce, Settings: perf.Settings{"engine": "batch"}}
	transaction = perf.Workload{Name: "transactions", Settings: perf.Settings{"transaction-duration": "200ms"}}
)

// wantAllKept checks that every record of every workload was acknowledged, and read once and in order where there are consumers.
func wantAllKept(t *testing.T, workloads ...perf.WorkloadResult) {
	t.Helper()
	for _, w := range workloads {
		r := w.Run
		if r.Failure != "" || r.Produce.Records == 0 {
			t.Errorf("%s: got %d records and the failure %q, want records and no failure", w.Name, r.Produce.Records, r.Failure)
		}
		if e := r.EndToEnd; e != nil && (e.Lost+e.Duplicated+e.Reordered+e.Unread > 0 || r.Consume.Records != r.Produce.Records) {
			t.Errorf("%s: got %d of %d records read, with %+v, want each once and in order", w.Name, r.Consume.Records, r.Produce.Records, e)
		}
	}
}

// onlyDisruption returns the figures of a run's one disruption, which must have ended.
func onlyDisruption(t *testing.T, r *perf.Result) (recovery, writeGap float64) {
	t.Helper()
	if len(r.Disruptions) != 1 || r.Disruptions[0].RecoverySeconds == nil || !r.Disruptions[0].Planned {
		t.Fatalf("got the disruptions %+v, want a planned one that ends", r.Disruptions)
	}
	return *r.Disruptions[0].RecoverySeconds, *r.Disruptions[0].WriteGapSeconds
}

func (d drills) stopAndKill(t *testing.T) {
	// Broker 1 would be the controller too in a cluster that is not drilled.
	stopped := d.run(t.Context(), t, steady("16s", "5s stop broker 1", orders, batches))
	killed := d.run(t.Context(), t, steady("26s", "5s kill broker 1", orders, batches))
	wantAllKept(t, slices.Concat(stopped.Workloads, killed.Workloads)...)

	for _, name := range []string{orders.Name, batches.Name} {
		stopRecovery, stopGap := onlyDisruption(t, stopped.Run(name))
		killRecovery, killGap := onlyDisruption(t, killed.Run(name))
		if killGap < leastSessionSeconds || killRecovery < leastSessionSeconds || stopGap >= killGap || stopRecovery >= killRecovery {
			t.Errorf("%s: got a recovery of %v s and a gap of %v s for the stop, and %v s and %v s for the kill; "+
				"want the kill to take longer, and at least a session", name, stopRecovery, stopGap, killRecovery, killGap)
		}
	}
}

func (d drills) pauseAndSlow(t *testing.T) {
	const faults = "4s pause broker 2 for 11s; 21s slow broker 3 to 0.1MB/s for 2s"
	result := d.run(t.Context(), t, steady("28s", faults, orders, batches, transaction))
	wantAllKept(t, result.Workloads...)

	// The pause outlasts the broker's session.
	for _, kind := range []perf.EventKind{perf.EventBrokerDown, perf.EventLeadersMoved, perf.EventOutOfSync, perf.EventInSync} {
		if !slices.ContainsFunc(result.Events, func(e perf.Event) bool { return e.Kind == kind && *e.Broker == 2 }) {
			t.Errorf("got the events %+v, want %s of broker 2", result.Events, kind)
		}
	}
}

func (d drills) roll(t *testing.T) {
	// A JVM's start can take any time, so the run is ended a little after the last turn.
	ctx, end := context.WithCancel(t.Context())
	defer end()
	d.runner.OnEvent = func(e perf.Event) {
		if e.Kind == perf.EventInSync && *e.Broker == 3 {
			time.AfterFunc(6*time.Second, end)
		}
	}
	defer func() { d.runner.OnEvent = nil }()

	result := d.run(ctx, t, steady("5m", "5s restart each broker", orders, batches, transaction))
	wantAllKept(t, result.Workloads...)

	var returned []int32
	for _, e := range result.Events {
		if e.Kind == perf.EventBrokerUp {
			returned = append(returned, *e.Broker)
		}
	}
	if want := []int32{1, 2, 3}; !slices.Equal(returned, want) {
		t.Errorf("got the brokers %v back, want %v", returned, want)
	}
}

func (d drills) durability(t *testing.T) {
	text, err := scenarios.Read("durability")
	kafkatest.Must(t, err)
	scenario, err := sweep.Parse("durability.yaml", text)
	kafkatest.Must(t, err)

	// Named topics outlast the run. Without a warm-up, every record in them counts.
	bundled := scenario.Experiments[0]
	bundled.Settings["warmup"] = "0"
	for _, w := range bundled.Workloads {
		w.Settings["topic"] = w.Name
	}

	result := d.run(t.Context(), t, perf.Mix{Settings: bundled.Settings, Workloads: bundled.Workloads})
	d.wantLossAsInLog(t, result.Run("acks-1"), "acks-1")
	if e := result.Run("acks-1").EndToEnd; e.FinalLag >= e.Lost {
		t.Errorf("got %+v, want a final lag without the lost records", e)
	}

	wantAllKept(t, result.Workloads[1])
	if missing := d.missingFromLog(t, result.Run("acks-all"), "acks-all"); missing != 0 {
		t.Errorf("got %d records missing from the log at acks=all, want 0", missing)
	}
}

// uncleanElection leaves broker 1 alone in the ISR, so that consumers read what only it has, and then makes broker 2 lead.
// Broker 1 returns later, because the group's offsets have no unclean election.
func (d drills) uncleanElection(t *testing.T) {
	mix := perf.Mix{
		Settings: perf.Settings{"duration": "36s", "fault": "1s stop broker 2 for 7s; 1s stop broker 3; 7s kill broker 1 for 10s"},
	}
	for _, engine := range []string{"client", "batch"} {
		name := "unclean-" + engine
		mix.Workloads = append(mix.Workloads, perf.Workload{Name: name, Settings: perf.Settings{
			"topic": name, "engine": engine, "partitions": "1", "throughput": "300", "producers": "2", "acks": "1", "timeout": "60s",
			"topic-config.unclean.leader.election.enable": "true",
		}})
	}
	result := d.run(t.Context(), t, mix)

	for _, workload := range mix.Workloads {
		r := result.Run(workload.Name)
		d.wantLossAsInLog(t, r, workload.Name)
		if !r.Warned(warning.OffsetReset) || !strings.Contains(r.Failure, "before the log was truncated") {
			t.Errorf("%s: got the failure %q and the warnings %v, want word of the truncation in both", workload.Name, r.Failure, r.Warnings)
		}
	}
}

func (d drills) wantLossAsInLog(t *testing.T, r *perf.Result, topic string) {
	t.Helper()
	if missing := d.missingFromLog(t, r, topic); missing <= 0 || r.EndToEnd.Lost != missing || r.EndToEnd.Unread != 0 {
		t.Errorf("got %+v, want the loss of the %d records that the log lacks, which must be some", r.EndToEnd, missing)
	}
}

// missingFromLog reads a topic with a plain client, and returns how many fewer distinct records it holds than were acknowledged.
func (d drills) missingFromLog(t *testing.T, r *perf.Result, topic string) int64 {
	t.Helper()
	if p := r.Produce; p.Failed+p.Unconfirmed > 0 {
		t.Fatalf("got %d failed and %d unconfirmed records, want all acknowledged", p.Failed, p.Unconfirmed)
	}

	address := d.address(t, "broker-2")
	ends, err := admin(t, address).ListEndOffsets(t.Context(), topic)
	kafkatest.Must(t, err)
	kafkatest.Must(t, ends.Error())

	stored := 0
	for _, end := range ends[topic] {
		stored += int(end.Offset)
	}

	type identity struct {
		partition int32
		stamp     string
	}
	distinct := map[identity]bool{}
	for _, record := range kafkatest.ReadAll(t, address, topic, stored, kgo.FetchMaxBytes(1e6)) {
		// The batch engine's records have no stamp, but its producers differ in their epochs.
		stamp := fmt.Sprint(record.ProducerEpoch, record.Timestamp, string(record.Value))
		if len(record.Headers) > 0 {
			stamp = string(record.Headers[0].Value)
		}
		distinct[identity{record.Partition, stamp}] = true
	}
	return r.Produce.Records - int64(len(distinct))
}

// address reads where a broker listens from its settings.
func (d drills) address(t *testing.T, broker string) string {
	files, err := filepath.Glob(filepath.Join(d.dir, "kperf-cluster-*", broker, "server.properties"))
	kafkatest.Must(t, err)
	text, err := os.ReadFile(files[0])
	kafkatest.Must(t, err)
	return "127.0.0.1:" + string(regexp.MustCompile(`(?m)^listeners=.*u003a(\d+)$`).FindSubmatch(text)[1])
}

func TestWithoutAFaultThereIsNoEventAndNoDisruption(t *testing.T) {
	r := measure(t, "e2e%s --throughput 300 --duration 6s", on)
	if len(r.Events) > 0 || len(r.Disruptions) > 0 || r.Warned(warning.ClusterChanged) {
		t.Errorf("got the events %+v, the disruptions %+v and the warnings %v, want none", r.Events, r.Disruptions, r.Warnings)
	}
}
