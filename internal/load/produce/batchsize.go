package produce

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

// BatchLimit is what the topics allow of one batch.
type BatchLimit struct {
	Bytes        int  // their least max.message.bytes, or 0 if it is not known
	Recompressed bool // the brokers store batches in another codec, so the size as sent proves nothing
}

// plainBatchBytes converts batch.size to uncompressed bytes, which is what franz-go counts. Java applies
// batch.size to an estimate of the compressed size, so this compresses a sample batch to find the ratio.
func plainBatchBytes(spec *Spec, compressor kgo.Compressor) int {
	size := spec.Client.Producer.BatchSize
	if compressor == nil {
		return size
	}

	// Real records compress much better in a full batch than in one of batch.size before compression.
	if spec.Pool.Round() > 0 {
		return int(float64(size) / min(1, newPacking(spec, compressor).meanRatio*javasMargin))
	}

	source := spec.Pool.Source(0)
	var values [][]byte
	for total := 0; total <= size; {
		value := source.Value(int64(len(values)), nil)
		values = append(values, value)
		total += recordbatch.RecordBytes(0, len(value))
	}

	sample := recordbatch.Encode(values, compressor)
	ratio := float64(sample.PlainBytes) / float64(len(sample.Bytes))
	return int(float64(size) * max(1, ratio/javasMargin))
}

// holdToLimit lowers the uncompressed bytes of a batch to what the topics are sure to take, and reports whether it did.
// Java instead splits a batch after MESSAGE_TOO_LARGE, which franz-go cannot do.
func holdToLimit(spec *Spec, plainBytes int) (int, bool) {
	settings := &spec.Client.Producer
	limit := spec.Limit.Bytes
	compressed := settings.Codec != client.Uncompressed

	// A batch that compresses half as well as the sample did would still fit.
	roomy := compressed && !spec.Limit.Recompressed && 2*settings.BatchSize <= limit
	if limit == 0 || roomy {
		return plainBytes, false
	}

	// What does not compress grows by its codec's framing.
	if compressed || spec.Limit.Recompressed {
		limit -= min(limit/2, 64+limit/200)
	}

	if min(plainBytes, settings.MaxRequestSize) <= limit {
		return plainBytes, false
	}
	return limit, true
}
