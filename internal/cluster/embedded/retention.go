package embedded

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kperf/kperf/internal/wait"
)

const (
	retentionInterval = 100 * time.Millisecond
	// retainedShare of the disk allowed is kept; the rest is room for what arrives between two checks.
	retainedShare = 0.85
)

func (c *Cluster) enforceRetention() {
	for check := 1; wait.For(c.life, retentionInterval); check++ {
		c.withFake(func(fake *kfake.Cluster) {
			all := c.allTopics()
			// kfake's own retention reads the index of every batch, so it runs seldom, and only if asked for.
			if check%10 == 0 && slices.ContainsFunc(all, func(t *topic) bool { return t.expires }) {
				fake.ApplyRetention()
			}
			c.trim(fake, all)
		})
	}
}

// trim drops the same share of old records from every partition when the logs outgrow the disk allowed,
// and lets the followers drop what their leaders have.
func (c *Cluster) trim(fake *kfake.Cluster, all []*topic) {
	logs := make([][]*kfake.PartitionInfo, len(all))
	var live, unfreed float64
	for i, t := range all {
		logs[i] = fake.PartitionInfos(t.name)
		for _, log := range logs[i] {
			if !t.keepAll {
				live += float64(log.NumBytes) * float64(t.replication)
			}
			if log.LogStartOffset > 0 && log.NumBytes > 0 { // Part of its oldest segment is already deleted.
				unfreed += float64(t.segmentBytes) * float64(t.replication)
			}
		}
	}

	excess := 0.0
	if allowed := max(0, retainedShare*float64(c.config.MaxDisk)-unfreed); live > allowed {
		excess = 1 - allowed/live
	}

	for i, t := range all {
		for id, log := range logs[i][:min(len(logs[i]), len(t.partitions))] {
			start := log.LogStartOffset
			if drop := int64(excess * float64(log.HighWatermark-start)); drop > 0 && !t.keepAll &&
				fake.DeleteRecords(t.name, log.Partition, start+drop) == nil {
				start += drop
			}
			for _, r := range t.partitions[id].replicas {
				r.trim(start)
			}
		}
	}
}
