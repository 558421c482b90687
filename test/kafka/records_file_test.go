//go:build kafka

package kafka

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafkatest"
)

// contentsOf counts a topic's committed records by all that a replay must keep of them.
func contentsOf(t *testing.T, topic string, count int) map[string]int {
	t.Helper()
	contents := map[string]int{}
	for _, r := range kafkatest.ReadAll(t, shared, topic, count, kgo.FetchIsolationLevel(kgo.ReadCommitted())) {
		contents[fmt.Sprintf("%d %#v %#v %#v", r.Partition, r.Key, r.Value, r.Headers)]++
	}
	return contents
}

func TestACaptureAndKcatsLinesReplayATopicByteForByte(t *testing.T) {
	const records, source = 600, "to-capture"

	_, err := admin(t, shared).CreateTopic(t.Context(), 3, 1, nil, source)
	kafkatest.Must(t, err)

	random := rand.New(rand.NewPCG(1, 2))
	draw := func() []byte {
		if random.IntN(10) == 0 {
			return nil
		}
		data := make([]byte, random.IntN(40))
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		return data
	}

	cl := kafkatest.Client(t, shared, kgo.TransactionalID(source), kgo.UnknownTopicRetries(-1))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		kafkatest.Must(t, cl.BeginTransaction())
		for range records / 2 {
			headers := []kgo.RecordHeader{{Key: "h", Value: draw()}, {Key: "h", Value: draw()}}
			cl.Produce(t.Context(), &kgo.Record{Topic: source, Key: append(draw(), 'k'), Value: draw(), Headers: headers}, nil)
		}
		kafkatest.Must(t, cl.Flush(t.Context()))
		kafkatest.Must(t, cl.EndTransaction(t.Context(), end))
	}
	want := contentsOf(t, source, records)

	captured := filepath.Join(t.TempDir(), "captured.jsonl")
	kperf.Command(t, "inspect --window 10ms --topic "+source+on, "--capture", captured).Expect(0)
	printed := kafkatest.Command(t, "kcat", "-C", "-b", shared, "-t", source, "-e", "-J", "-q").Expect(0)

	for name, path := range map[string]string{"capture": captured, "kcat": kafkatest.WriteFile(t, "kcat.jsonl", printed)} {
		for _, engine := range []string{"client", "batch"} {
			topic := "replayed-" + name + "-" + engine
			measure(t, "produce --topic %s --partitions 3 --engine %s --records-file %s --num-records %d%s", topic, engine, path, records, on)
			if got := contentsOf(t, topic, records); !maps.Equal(got, want) {
				t.Errorf("%s: got %d different records, want the source's %d", topic, len(got), len(want))
			}
		}
	}
}
