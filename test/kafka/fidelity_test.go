//go:build kafka

package kafka

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

func TestTheBatchEngineLoadsBrokersAsJavasProducerDoes(t *testing.T) {
	const (
		seconds   = 4
		tolerance = 0.15

		// Either producer makes larger batches while it waits for a core, so a busy machine gets further attempts.
		attempts = 4
	)

	classes := t.TempDir()
	classPath := filepath.Join(home, "libs", "*") + string(filepath.ListSeparator) + classes
	source, err := filepath.Abs("testdata/EvenProducer.java")
	kafkatest.Must(t, err)
	kafkatest.Command(t, "javac", "-proc:none", "-cp", classPath, "-d", classes, source).Expect(0)

	documents := jsonLines(t, 300)

	for _, c := range []struct {
		name       string
		partitions int32
		rate, keys int
		properties string
	}{
		{"defaults", 6, 2000, 0, "linger.ms=5"},
		{"keyed-lingering", 6, 3000, 1000, "linger.ms=20 compression.type=lz4"},
		{"keyed-full", 6, 10_000, 1000, "linger.ms=1000 compression.type=zstd"},
		{"keyed-replayed", 6, 15_000, 1000, "linger.ms=50 compression.type=lz4"},
		{"trickle", 6, 100, 1000, "linger.ms=0"},

		// With two partitions on a broker, tiny batches throw either producer's estimate of the ratio off at random.
		{"sticky-full", 3, 10_000, 0, "linger.ms=100 batch.size=32768 compression.type=lz4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			topic := "fidelity-" + c.name
			_, err := admin(t, shared).CreateTopics(t.Context(), c.partitions, 1, nil, topic)
			kafkatest.Must(t, err)

			records := int64(seconds * c.rate)
			loadOf := func(producer func(address string) *kafkatest.Process) brokerLoad {
				tap := newWiretap(t)
				producer(tap.address).Expect(0)
				return tap.steadyLoad(records)
			}

			javas := func(address string) *kafkatest.Process {
				line := fmt.Sprintf("EvenProducer %s %d %d %s %d bootstrap.servers=%s %s",
					topic, records, c.rate, documents, c.keys, address, c.properties)
				return kafkatest.Command(t, "java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", classPath}, strings.Fields(line)...)...)
			}
			kperfs := func(address string) *kafkatest.Process {
				line := fmt.Sprintf("produce --engine batch --topic %s --num-records %d --throughput %d --payload-file %s "+
					"--bootstrap-server %s --command-property %s", topic, records, c.rate, documents, address, c.properties)
				if c.keys > 0 {
					line += fmt.Sprint(" --key-distribution random --record-key-range ", c.keys)
				}
				return kperf.Command(t, line)
			}

			var furthest float64
			for range attempts {
				java, ours := loadOf(javas), loadOf(kperfs)

				rate := float64(c.rate)
				t.Logf("each second, Java / kperf: %.0f / %.0f requests, %.0f / %.0f batches, %.0f / %.0f bytes",
					rate*java.requests, rate*ours.requests, rate*java.batches, rate*ours.batches, rate*java.bytes, rate*ours.bytes)

				furthest = max(math.Abs(ours.requests/java.requests-1), math.Abs(ours.batches/java.batches-1),
					math.Abs(ours.bytes/java.bytes-1))
				if furthest <= tolerance {
					return
				}
			}
			t.Errorf("got a figure %s from Java's, want at most %s", units.Percent(furthest), units.Percent(tolerance))
		})
	}
}

// jsonLines writes a payload file of JSON documents, with enough of them that a batch holds few repeats.
func jsonLines(t *testing.T, size int) string {
	pool, err := payload.Store{}.NewPool(payload.Spec{Kind: payload.JSON, MinSize: size, MaxSize: size, Keys: payload.NoKeys}, units.MiB/4)
	kafkatest.Must(t, err)

	var lines strings.Builder
	for source := pool.Source(0); lines.Len() < 8*units.MiB; {
		lines.Write(source.Value(0, nil))
		lines.WriteByte('\n')
	}
	return kafkatest.WriteFile(t, "documents", lines.String())
}
