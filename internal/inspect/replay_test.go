package inspect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// shape is what a replay must keep of a topic.
type shape struct{ meanSize, spread, hottestKey, hottestPartition, ratio float64 }

func shapeOf(t *testing.T, fake *kafkatest.Fake, topic string) shape {
	t.Helper()
	count, stored := fake.Stored(topic)
	n := float64(count)

	var s shape
	var squares, plain float64
	keys, partitions := map[string]float64{}, map[int32]float64{}
	for _, r := range kafkatest.ReadAll(t, fake.Address, topic, int(count)) {
		size := float64(len(r.Key) + len(r.Value))
		s.meanSize += size / n
		squares += size * size / n

		plain += size
		for _, header := range r.Headers {
			plain += float64(len(header.Key) + len(header.Value))
		}

		if r.Key != nil {
			keys[string(r.Key)] += 1 / n
			partitions[r.Partition] += 1 / n
			s.hottestKey = max(s.hottestKey, keys[string(r.Key)])
			s.hottestPartition = max(s.hottestPartition, partitions[r.Partition])
		}
	}

	s.spread = math.Sqrt(squares - s.meanSize*s.meanSize)
	s.ratio = plain / float64(stored)
	return s
}

// writeOrders writes records in which each partition has words of its own, so that they compress well only beside
// their neighbours, and sizes of its own. Keys, if any, are skewed.
func writeOrders(t *testing.T, fake *kafkatest.Fake, topic string, records, partitions int, keyed bool) {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	zipf := rand.NewZipf(random, 1.2, 1, 5000)
	javas := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	cl := kafkatest.Client(t, fake.Address, kgo.ManualFlushing(), kgo.MaxBufferedRecords(records), kgo.ProducerBatchMaxBytes(48<<10),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.RecordPartitioner(kgo.ManualPartitioner()))

	for i := range records {
		r := &kgo.Record{Topic: topic, Partition: int32(i % partitions)}
		if keyed {
			r.Key = fmt.Appendf(nil, "customer-%d", zipf.Uint64())
			r.Partition = int32(javas.Partition(r, partitions))
		}

		r.Headers = []kgo.RecordHeader{{Key: "trace", Value: fmt.Appendf(nil, "%08x", random.Uint32())}}
		for range 1 + int(float64(2+2*r.Partition)*random.ExpFloat64()) {
			word := rand.NewPCG(uint64(r.Partition), random.Uint64N(100))
			r.Value = fmt.Appendf(r.Value, "%x%x,", word.Uint64(), word.Uint64())
		}
		cl.Produce(t.Context(), r, nil)
	}
	kafkatest.Must(t, cl.Flush(t.Context()))
}

func TestAReplayHasTheShapeOfItsSource(t *testing.T) {
	const records, partitions = 24_000, 6

	for _, keyed := range []bool{true, false} {
		t.Run(fmt.Sprint("keyed=", keyed), func(t *testing.T) {
			t.Parallel()
			fake := kafkatest.NewFake(t)
			kafkatest.Must(t, fake.CreateTopic("source", partitions, nil))
			writeOrders(t, fake, "source", records, partitions, keyed)
			want := shapeOf(t, fake, "source")

			cl := kafkatest.Client(t, fake.Address)
			path, _ := captureTo(t, cl, describeOne(t, cl, "source"), Bounds{Records: records / 3, Bytes: 1e7, Time: time.Minute})

			for _, engine := range []string{"client", "batch"} {
				kafkatest.Must(t, fake.CreateTopic(engine, partitions, nil))
				settings := kafkatest.Settings(fmt.Sprintf("bootstrap-server=%s topic=%s engine=%s num-records=%d producers=2 "+
					"compression=lz4 linger=200ms records-file=%s", fake.Address, engine, engine, records, path))
				_, err := new(perf.Runner).Run(t.Context(), perf.Workload{Mode: perf.ModeProduce, Settings: settings})
				kafkatest.Must(t, err)

				got := shapeOf(t, fake, engine)
				t.Logf("%s: got %+v, want %+v", engine, got, want)
				expectNear(t, engine+": mean size", got.meanSize, want.meanSize, 0.1)
				expectNear(t, engine+": spread of sizes", got.spread, want.spread, 0.1)
				expectNear(t, engine+": hottest key", got.hottestKey, want.hottestKey, 0.1)
				expectNear(t, engine+": hottest partition", got.hottestPartition, want.hottestPartition, 0.1)
				expectNear(t, engine+": compression ratio", got.ratio, want.ratio, 0.1)
			}
		})
	}
}
