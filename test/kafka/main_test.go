//go:build kafka

// Package kafka tests kperf against real Apache Kafka, with Apache's own tools as the judge.
// It fails, and never skips, if something that it needs is missing.
package kafka

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

var (
	kperf kafkatest.Binary
	home  = os.Getenv("KAFKA_HOME")
	// shared is the address of three brokers that the tests share, and on is the flag for them.
	shared, on string
	sharedDir  string
)

func TestMain(m *testing.M) {
	code, err := withCluster(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func withCluster(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "kperf-test-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)

	if kperf, err = kafkatest.Build(dir); err != nil {
		return 0, err
	}

	running, err := cluster.StartChild(context.Background(), string(kperf), cluster.Spec{Kind: cluster.Kafka, Brokers: 3, KafkaHome: home})
	if err != nil {
		return 0, err
	}
	defer running.Stop()

	shared, sharedDir = strings.Join(running.Addresses, ","), running.Dir
	on = " --bootstrap-server " + shared
	return m.Run(), nil
}

// apache prepares one of Apache's tools.
func apache(t *testing.T, class, line string) *kafkatest.Process {
	return kafkatest.Command(t, "java",
		append([]string{"-XX:TieredStopAtLevel=1", "-cp", filepath.Join(home, "libs", "*"), "org.apache.kafka.tools." + class},
			strings.Fields(line)...)...)
}

// measure runs a kperf command that must succeed.
func measure(t *testing.T, format string, args ...any) *perf.Result {
	t.Helper()
	return kafkatest.Decode[perf.Result](t, kperf.Command(t, fmt.Sprintf(format, args...), "--format=json").Expect(0))
}

func admin(t *testing.T, address string) *kadm.Client {
	return kadm.NewClient(kafkatest.Client(t, address))
}

// expectStored waits for the end offsets to add up to a count: at acks=1 they trail the acknowledgements.
func expectStored(t *testing.T, address, topic string, want int64) {
	t.Helper()
	cl := admin(t, address)
	var stored int64
	kafkatest.Eventually(t, fmt.Sprint(topic, " holds ", want), func() bool {
		ends, _ := cl.ListEndOffsets(t.Context(), topic) // an error leaves the sum short
		stored = 0
		ends.Each(func(end kadm.ListedOffset) { stored += end.Offset })
		return stored >= want
	})

	if stored != want {
		t.Errorf("%s holds %d records, and kperf reported %d", topic, stored, want)
	}
}
