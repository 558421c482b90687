package embedded

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// kfake knows only the leaders' logs. The methods here correct what it says of racks, replicas, offsets and sizes.

// rack returns a broker's rack, or kfake's if the cluster has no zones.
func (c *Cluster) rack(broker int32, kfakes *string) *string {
	if len(c.config.Racks) == 0 {
		return kfakes
	}
	return &c.config.Racks[broker]
}

func (c *Cluster) completeMetadata(response *kmsg.MetadataResponse) {
	members := c.members.Load()
	response.ControllerID = members.controller()
	dropFenced(c, &response.Brokers, func(b kmsg.MetadataResponseBroker) int32 { return b.NodeID })
	for i, b := range response.Brokers {
		response.Brokers[i].Rack = c.rack(b.NodeID, b.Rack)
	}

	for _, t := range response.Topics {
		if t.Topic == nil {
			continue
		}
		for i := range t.Partitions {
			answer := &t.Partitions[i]
			p := c.partitionOf(*t.Topic, t.TopicID, answer.Partition)
			if answer.ErrorCode != 0 || !p.holds(answer.Leader) {
				continue
			}

			answer.Replicas, answer.ISR = p.brokers, p.isr
			for _, broker := range p.brokers {
				if members.fenced[broker] {
					answer.OfflineReplicas = append(answer.OfflineReplicas, broker)
				}
			}
			if p.leader == noBroker {
				answer.ErrorCode, answer.Leader = kerr.LeaderNotAvailable.Code, noBroker
			}
		}
	}
}

func (c *Cluster) completeDescribeCluster(response *kmsg.DescribeClusterResponse) {
	response.ControllerID = c.members.Load().controller()
	dropFenced(c, &response.Brokers, func(b kmsg.DescribeClusterResponseBroker) int32 { return b.NodeID })
	for i, b := range response.Brokers {
		response.Brokers[i].Rack = c.rack(b.NodeID, b.Rack)
	}
}

// completeListOffsets gives a consumer the high watermark as the latest offset, and the debugging id the end of the
// replica on the broker that it asked.
func (c *Cluster) completeListOffsets(broker int32, request *kmsg.ListOffsetsRequest, response *kmsg.ListOffsetsResponse) {
	const latestTimestamp, debuggingReplica = -1, -2

	latest := map[key]bool{}
	for _, t := range request.Topics {
		for _, p := range t.Partitions {
			latest[key{t.Topic, p.Partition}] = p.Timestamp == latestTimestamp
		}
	}

	for _, t := range response.Topics {
		for i := range t.Partitions {
			answer := &t.Partitions[i]
			p := c.partitionOf(t.Topic, [16]byte{}, answer.Partition)
			if answer.ErrorCode != 0 || !p.known() {
				continue
			}

			if request.ReplicaID == debuggingReplica && !p.holds(broker) {
				answer.ErrorCode, answer.Offset = kerr.NotLeaderForPartition.Code, -1
			}
			if !latest[key{t.Topic, answer.Partition}] {
				continue
			}

			if request.ReplicaID != debuggingReplica {
				answer.Offset = min(answer.Offset, p.watermark())
			} else if r := p.replicaOn(broker); r != nil {
				answer.Offset = min(answer.Offset, r.end.Load())
			}
		}
	}
}

// completeEpochEnds ends a past leader epoch at the log's end if no later one has records. kfake gives -1 or 0 then, from
// which a consumer would conclude that the log was truncated.
func (c *Cluster) completeEpochEnds(request *kmsg.OffsetForLeaderEpochRequest, response *kmsg.OffsetForLeaderEpochResponse) {
	asked := map[key]int32{}
	for _, t := range request.Topics {
		for _, p := range t.Partitions {
			asked[key{t.Topic, p.Partition}] = p.LeaderEpoch
		}
	}

	c.withFake(func(fake *kfake.Cluster) {
		for _, t := range response.Topics {
			for i := range t.Partitions {
				answer := &t.Partitions[i]
				epoch := asked[key{t.Topic, answer.Partition}]
				log := fake.PartitionInfo(t.Topic, answer.Partition)
				if answer.ErrorCode == 0 && log != nil && epoch >= 0 && epoch < log.Epoch && answer.EndOffset < log.LogStartOffset {
					answer.LeaderEpoch, answer.EndOffset = epoch, log.HighWatermark
				}
			}
		}
	})
}

// completeLogDirs keeps the replicas that a broker holds, each with its own size.
func (c *Cluster) completeLogDirs(broker int32, response *kmsg.DescribeLogDirsResponse) {
	c.withFake(func(fake *kfake.Cluster) {
		for i := range response.Dirs {
			dir := &response.Dirs[i]
			for j := range dir.Topics {
				dir.Topics[j].Partitions = c.replicaSizes(fake, broker, dir.Topics[j])
			}
			dir.Topics = slices.DeleteFunc(dir.Topics, func(t kmsg.DescribeLogDirsResponseDirTopic) bool { return len(t.Partitions) == 0 })
		}
	})
}

func (c *Cluster) replicaSizes(
	fake *kfake.Cluster, broker int32, listed kmsg.DescribeLogDirsResponseDirTopic,
) (held []kmsg.DescribeLogDirsResponseDirTopicPartition) {
	logs := map[int32]*kfake.PartitionInfo{}
	for _, log := range fake.PartitionInfos(listed.Topic) {
		logs[log.Partition] = log
	}

	for _, answer := range listed.Partitions {
		p := c.partitionOf(listed.Topic, [16]byte{}, answer.Partition)
		log := logs[answer.Partition]
		if log == nil || !p.holds(broker) {
			continue
		}

		answer.Size = log.NumBytes
		if r := p.replicaOn(broker); r != nil && r.end.Load() < log.HighWatermark {
			answer.Size = min(answer.Size, r.bytesFrom(log.LogStartOffset))
		}
		held = append(held, answer)
	}
	return held
}
