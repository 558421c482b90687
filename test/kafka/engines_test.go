//go:build kafka

package kafka

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func TestEndOffsetsEqualTheReportAndApacheReadsItAllBack(t *testing.T) {
	var records, bytes int64
	for _, engine := range []string{"client", "batch"} {
		for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
			for _, acks := range []string{"0", "1", "all"} {
				topic := fmt.Sprintf("matrix-%s-%s-%s", engine, codec, acks)
				p := measure(t, "produce%s --topic %s --partitions 3 --engine %s --compression %s --acks %s --num-records 3001 "+
					"--record-size 50..300 --payload json", on, topic, engine, codec, acks).Produce
				expectStored(t, shared, topic, p.Records)
				records, bytes = records+p.Records, bytes+p.Bytes
			}
		}
	}

	flags := fmt.Sprintf("%s --include matrix-.* --num-records %d --timeout 60000 --command-property check.crcs=true", on, records)
	rows := strings.Split(strings.TrimSpace(apache(t, "ConsumerPerformance", flags).Expect(0)), "\n")
	if row := strings.Split(rows[len(rows)-1], ", "); records != 30*3001 || row[4] != fmt.Sprint(records) ||
		row[2] != fmt.Sprintf("%.4f", float64(bytes)/(1<<20)) {
		t.Errorf("kperf wrote %d records of %d bytes, and Apache's consumer read %v", records, bytes, rows)
	}

	for _, more := range []string{"--engine batch --consumers 2", "--engine client",
		"--engine batch --consumers 2 --command-property group.protocol=consumer"} {
		if c := measure(t, "consume%s %s", flags, more).Consume; c.Records != records || c.Bytes != bytes {
			t.Errorf("%s read %d records of %d bytes", more, c.Records, c.Bytes)
		}
	}
}

func TestTransactionsAreReadOnceCommitted(t *testing.T) {
	r := measure(t, "e2e%s --num-records 5000 --throughput 2000 --producers 2 --transaction-duration 300ms --timeout 60s", on)
	if r.Consume.Records != 5000 || r.Settings["command-property.isolation.level"] != "read_committed" || r.EndToEnd.Latency.Max < 250 {
		t.Errorf("%d read, end to end %+v", r.Consume.Records, r.EndToEnd)
	}
}

func TestAKilledLeaderCostsTimeAndNoRecord(t *testing.T) {
	brokers, err := kafka.Start(t.Context(), kafka.Config{Home: home, Brokers: 3, Dir: t.TempDir()})
	kafkatest.Must(t, err)
	defer brokers.Close()

	address, runs := strings.Join(brokers.Addresses(), ","), map[string]*kafkatest.Process{}
	for topic, command := range map[string]string{"client": "produce --engine client", "batch": "produce --engine batch",
		"e2e": "e2e --timeout 90s"} {
		runs[topic] = kperf.Command(t, command+" --topic "+topic+" --bootstrap-server "+address+
			" --topic-config min.insync.replicas=2 --acks all --throughput 1000 --record-size 200 --num-records 30000 --format json")
		kafkatest.Must(t, runs[topic].Start())
	}

	cl := admin(t, address)
	kafkatest.Eventually(t, "all three are under way", func() bool {
		ends, _ := cl.ListEndOffsets(t.Context(), "client", "batch", "e2e")
		started := 0
		for _, partitions := range ends {
			started += int(min(1, max(0, partitions[0].Offset)))
		}
		return started == 3
	})

	kafkatest.Must(t, brokers.Crash(2)) // it leads two of each topic's six partitions
	for topic, run := range runs {
		r := kafkatest.Decode[perf.Result](t, run.Expect(0))
		expectStored(t, address, topic, 30000)
		stalled := slices.ContainsFunc(r.Series, func(p perf.Point) bool { return p.At > 0 && p.Seconds > 0.9 && p.Produced < 500 })
		if p := r.Produce; p.Records != 30000 || p.Latency.P95 < 2000 || !stalled {
			t.Errorf("%s: %d records, p95 %v ms, series %+v", topic, p.Records, p.Latency.P95, r.Series)
		}
		if e := r.EndToEnd; topic == "e2e" && (e.Lost+e.Duplicated+e.Reordered+e.Unread > 0 || r.Consume.Records != 30000) {
			t.Errorf("got %+v, want all 30,000 records read once and in order", e)
		}
	}
}

func TestInspectAgreesWithTheCluster(t *testing.T) {
	written := measure(t, "produce%s --topic seen --partitions 2 --num-records 900 --record-size 300 --compression gzip", on).Produce
	groups := []string{"a", "billing", "polygenelubricants", "订单"} // the third hashes to the lowest int32
	for _, group := range groups {
		measure(t, "consume%s --topic seen --num-records 400 --group %s", on, group)
	}

	found := kafkatest.Decode[inspect.Result](t, kperf.Command(t, "inspect --topic seen --window 100ms --format json"+on).Expect(0))
	if topic := found.Topics[0]; *topic.Bytes != written.WireBytes || topic.Sample.RecordBytes != 300 || topic.Replication != 3 ||
		found.Controller != 1 || len(found.Groups) != len(groups) {
		t.Errorf("%d wire bytes were written: %+v", written.WireBytes, found)
	}

	offsets, err := admin(t, shared).Metadata(t.Context(), "__consumer_offsets")
	kafkatest.Must(t, err)
	for _, group := range found.Groups {
		if group.Lag != 500 || offsets.Topics["__consumer_offsets"].Partitions[*group.OffsetsPartition].Leader != group.Coordinator {
			t.Errorf("got %+v, want a lag of 500 and the leader of its offsets as coordinator", group)
		}
	}
}

func TestWorkersMergeExactlyAndADeadOneIsNamed(t *testing.T) {
	start := func(topic, flags string) (workers []*kafkatest.Process) {
		for index := range 4 {
			workers = append(workers, kperf.Command(t,
				fmt.Sprintf("produce%s --topic %s --run-id %[2]s --workers 4 --worker %d --format json %s", on, topic, index, flags)))
			kafkatest.Must(t, workers[index].Start())
		}
		return workers
	}
	// With one record for each worker, each sample is known exactly.
	var samples []float64
	workers := start("four", "--num-records 4")
	merged := kafkatest.Decode[perf.Result](t, workers[0].Expect(0)).Produce.Latency
	own := 4 * merged.Mean
	for _, worker := range workers[1:] {
		samples = append(samples, kafkatest.Decode[perf.Result](t, worker.Expect(0)).Produce.Latency.Max)
		own -= samples[len(samples)-1]
	}
	samples = slices.Sorted(slices.Values(append(samples, own)))
	if near := func(a, b float64) bool { return max(a-b, b-a) <= 0.002+b/900 }; !near(merged.P50, samples[1]) ||
		!near(merged.P99, samples[3]) {
		t.Errorf("the samples are %v, and the merge has %+v", samples, merged)
	}

	whole := kafkatest.Decode[perf.Result](t, start("whole", "--num-records 40003 --record-size 100")[0].Expect(0))
	expectStored(t, shared, "whole", whole.Produce.Records)
	if whole.Produce.Records != 40003 || whole.Produce.Latency.Count != 40003 {
		t.Errorf("got %+v, want 40,003 records and as many latencies", whole.Produce)
	}

	workers = start("partial", "--duration 8s --throughput 400 --worker-timeout 10s")
	cl := admin(t, shared)
	kafkatest.Eventually(t, "the workers have started", func() (started bool) {
		ends, _ := cl.ListEndOffsets(t.Context(), "partial")
		ends.Each(func(end kadm.ListedOffset) { started = started || end.Offset > 0 })
		return started
	})
	kafkatest.Must(t, workers[2].Process.Kill())
	if r := kafkatest.Decode[perf.Result](t, workers[0].Expect(1)); !slices.Equal(r.Workers.Missing, []int{2}) || r.Workers.Merged != 3 {
		t.Errorf("got %q with %+v, want three merged and worker 2 missing", r.Failure, r.Workers)
	}
}

func TestTheBrokersAndTheirFolderGoWithKperf(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	failed := kperf.Command(t, "produce --cluster kafka --brokers 1 --broker-config num.io.threads=none")
	failed.Expect(1)
	if !strings.Contains(failed.Err.String(), "num.io.threads") {
		t.Errorf("the broker's log is not shown: %s", &failed.Err)
	}

	_, broker := kperf.Broker(t, "--cluster kafka --brokers 1")
	kafkatest.Command(t, "pgrep", "-f", temporary).Expect(0)
	kafkatest.Must(t, broker.Process.Kill())
	kafkatest.Eventually(t, "the folder is gone", func() bool {
		time.Sleep(100 * time.Millisecond)
		left, _ := os.ReadDir(temporary)
		return len(left) == 0
	})
	kafkatest.Command(t, "pgrep", "-f", temporary).Expect(1)
}
