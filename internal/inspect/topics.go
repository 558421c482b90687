package inspect

import (
	"context"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/units"
)

func (in *inspection) describeTopics(ctx context.Context, before, after snapshot) {
	retentions := in.retentions(ctx)
	for _, name := range in.names {
		detail := in.metadata.Topics[name]
		topic := Topic{Name: name, Internal: detail.IsInternal, Replication: detail.Partitions.NumReplicas(), RetentionMs: retentions[name]}
		var stored int64

		var written float64
		for _, p := range detail.Partitions.Sorted() {
			leader := replica{p.Leader, p.Partition, name}
			start, _ := after.starts.Lookup(name, p.Partition)
			end, _ := after.ends.Lookup(name, p.Partition)
			topic.Partitions = append(topic.Partitions,
				Partition{p.Partition, p.Leader, p.Replicas, p.ISR, start.Offset, end.Offset, after.sizes[leader]})
			topic.OutOfSync += len(p.Replicas) - len(p.ISR)
			stored += after.sizes[leader]
			earlierStart, _ := before.starts.Lookup(name, p.Partition)
			earlierEnd, known := before.ends.Lookup(name, p.Partition)
			if !known || earlierEnd.Err != nil || end.Err != nil {
				continue
			}

			records := end.Offset - earlierEnd.Offset
			grown := after.sizes[leader] - before.sizes[leader]
			topic.RecordsPerSec += float64(records) / in.Seconds
			// Retention deleted some meanwhile, so use the mean record.
			if grown < 0 || start.Offset != earlierStart.Offset {
				written += float64(records) * units.Ratio(after.sizes[leader], end.Offset-start.Offset)
			} else {
				written += float64(grown)
			}
		}

		if before.sizes != nil && after.sizes != nil {
			topic.Bytes = &stored
			topic.BytesPerSec = new(written / in.Seconds)
		}
		in.Topics = append(in.Topics, topic)
	}
}

func (in *inspection) retentions(ctx context.Context) map[string]int64 {
	retentions := map[string]int64{}
	described, err := in.admin.DescribeTopicConfigs(ctx, in.names...)
	in.note("Topic configurations", err)
	for _, topic := range described {
		if i := slices.IndexFunc(topic.Configs, func(c kadm.Config) bool { return c.Key == "retention.ms" }); i >= 0 {
			retentions[topic.Name], _ = strconv.ParseInt(topic.Configs[i].MaybeValue(), 10, 64) // 0 is unknown
		}
	}
	return retentions
}
