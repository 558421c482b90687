package inspect

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
)

const sampledPartitions, sampledRecords = 12, 1000

// sample fetches the last records of some partitions, as a plain reader with no group. It returns nil for an empty topic.
func (in *inspection) sample(ctx context.Context, topic *Topic) (*Sample, error) {
	var s Sample
	var batches, payloadBytes, plainBytes, wireBytes int64
	decompressor := kgo.DefaultDecompressor()
	for _, p := range topic.Partitions {
		if p.EndOffset <= p.StartOffset || len(s.Batches) == sampledPartitions {
			continue
		}

		data, err := in.fetch(ctx, topic.Name, p)
		if err != nil {
			return nil, err
		}

		var last Batch
		for batch := range recordbatch.All(data) {
			if batch.Control() || batch.Count() == 0 || int(batch.Codec()) >= len(client.Codecs) {
				continue
			}

			records, err := batch.Records(0, decompressor)
			size, _, readErr := records.Read(records.Left)
			err = cmp.Or(err, readErr)
			if err != nil {
				return nil, err
			}

			batches++
			s.Records += batch.Count()
			payloadBytes += size
			plainBytes += records.PlainBytes
			wireBytes += int64(len(batch))
			last = Batch{p.ID, batch.FirstOffset(), batch.NextOffset() - 1, batch.Count(), len(batch), string(client.Codecs[batch.Codec()])}
		}

		if last.Records > 0 {
			s.Batches = append(s.Batches, last)
		}
	}

	if batches == 0 {
		return nil, nil
	}

	s.RecordBytes = units.Ratio(payloadBytes, s.Records)
	s.BatchRecords = units.Ratio(s.Records, batches)
	s.CompressionRatio = units.Ratio(plainBytes, wireBytes)
	return &s, nil
}

func (in *inspection) fetch(ctx context.Context, topic string, p Partition) ([]byte, error) {
	request := kmsg.NewPtrFetchRequest()
	wanted := topics.Partition{Topic: topic, TopicID: in.metadata.Topics[topic].ID, ID: p.ID}
	wanted.AddTo(request, max(p.StartOffset, p.EndOffset-sampledRecords), 2*units.MiB)
	response, err := request.RequestWith(ctx, in.cl.Broker(int(p.Leader)))
	if err != nil {
		return nil, err
	}

	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil, kerr.ErrorForCode(response.ErrorCode)
	}

	answer := response.Topics[0].Partitions[0]
	return answer.RecordBatches, kerr.ErrorForCode(answer.ErrorCode)
}
