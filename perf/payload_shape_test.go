package perf_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func TestValuesComeFromThePoolAndEndInZeros(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.succeed(perf.ModeEndToEnd, "num-records=500 payload-zeros=70% payload-pool=7", "lost==0")

		distinct := map[string]bool{}
		for _, record := range kafkatest.ReadAll(t, b.Address, "orders", 500) {
			distinct[string(record.Value)] = true
		}

		wantEqual(t, "distinct values", len(distinct), 7)
		for value := range distinct {
			wantEqual(t, "size", len(value), 100)
			wantEqual(t, "letters before the first zero", bytes.IndexByte([]byte(value), 0), 30)
			wantEqual(t, "zeros", bytes.Count([]byte(value), []byte{0}), 70)
		}
	})
}

// The load is large enough for the batch engine to replay a sample.
func TestShapedValuesCompressAsTheirRandomBytesAllow(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		const records, size = 5000, 1000

		for i, c := range []struct {
			shape       string
			least, most float64 // the share of the bytes that is stored
			repeats     bool
		}{
			{"payload-zeros=50%", 0.5, 0.6, false},
			{"payload-zeros=0", 1, 1.1, false},
			{"payload-zeros=50% payload-pool=1", 0, 0.2, true},
		} {
			topic := fmt.Sprint("shaped-", i)
			result := b.succeed(perf.ModeProduce, fmt.Sprintf(
				"topic=%s partitions=1 num-records=%d record-size=%d payload=random compression=lz4 linger=100ms %s", topic, records, size, c.shape))

			_, stored := b.Stored(topic)
			wantAtLeast(t, c.shape, float64(stored)/(records*size), c.least)
			wantAtMost(t, c.shape, float64(stored)/(records*size), c.most)

			warned := slices.ContainsFunc(result.Warnings, func(w perf.Warning) bool { return w.Code == warning.PayloadRepeats })
			wantEqual(t, c.shape+": a warning of repeats", warned, c.repeats)
		}
	})
}
