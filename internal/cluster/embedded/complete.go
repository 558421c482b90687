package embedded

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
)

// complete does what must happen before a broker's response may go out, and reports whether it changed the response.
func (c *Cluster) complete(broker int32, h held, response kmsg.Response) (changed bool) {
	deadline := time.Now().Add(h.timeout)

	var names []string
	switch response := response.(type) {
	case *kmsg.ProduceResponse:
		changed = h.acksAll && c.completeProduce(broker, response, deadline)
		return dropFenced(c, &response.Brokers, func(b kmsg.ProduceResponseBroker) int32 { return b.NodeID }) || changed
	case *kmsg.FetchResponse:
		changed = c.completeFetch(broker, response, deadline)
		return dropFenced(c, &response.Brokers, func(b kmsg.FetchResponseBroker) int32 { return b.NodeID }) || changed
	case *kmsg.FindCoordinatorResponse:
		c.completeFindCoordinator(response)
		return true
	case *kmsg.ElectLeadersResponse:
		request, _ := h.request.(*kmsg.ElectLeadersRequest)
		c.completeElection(request, response)
		return true
	case *kmsg.MetadataResponse:
		c.completeMetadata(response)
		return true
	case *kmsg.DescribeClusterResponse:
		c.completeDescribeCluster(response)
		return true
	case *kmsg.ListOffsetsResponse:
		request, _ := h.request.(*kmsg.ListOffsetsRequest)
		c.completeListOffsets(broker, request, response)
		return true
	case *kmsg.OffsetForLeaderEpochResponse:
		request, _ := h.request.(*kmsg.OffsetForLeaderEpochRequest)
		c.completeEpochEnds(request, response)
		return true
	case *kmsg.DescribeLogDirsResponse:
		c.completeLogDirs(broker, response)
		return true
	case *kmsg.CreateTopicsResponse:
		for _, t := range response.Topics {
			names = append(names, t.Topic)
		}
	case *kmsg.CreatePartitionsResponse:
		for _, t := range response.Topics {
			names = append(names, t.Topic)
		}
	case *kmsg.DeleteTopicsResponse:
	default:
		return false
	}

	c.reconcile(names)
	return false
}

// dropFenced takes the fenced brokers out of a response's list, and reports whether there were any.
func dropFenced[Broker any](c *Cluster, brokers *[]Broker, id func(Broker) int32) bool {
	members := c.members.Load()
	listed := len(*brokers)
	*brokers = slices.DeleteFunc(*brokers, func(b Broker) bool { return members.isFenced(id(b)) })
	return len(*brokers) < listed
}

// completeProduce is acks=all: a batch that the followers lack at the deadline has timed out, though the leader has it.
func (c *Cluster) completeProduce(broker int32, response *kmsg.ProduceResponse, deadline time.Time) (changed bool) {
	for _, t := range response.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if p.ErrorCode != 0 {
				continue
			}

			wanted := topics.Partition{Topic: t.Topic, TopicID: t.TopicID, ID: p.Partition}
			if refusal := c.awaitCommit(broker, wanted, p.BaseOffset, deadline); refusal != nil {
				p.ErrorCode = refusal.Code
				p.BaseOffset = -1
				changed = true
			}
		}
	}
	return changed
}

// completeFetch stands in for the high watermark: consumers get no batch before the followers have it.
func (c *Cluster) completeFetch(broker int32, response *kmsg.FetchResponse, deadline time.Time) (changed bool) {
	for _, t := range response.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			wanted := topics.Partition{Topic: t.Topic, TopicID: t.TopicID, ID: p.Partition}
			watermark := c.partitionOf(t.Topic, t.TopicID, p.Partition).watermark()
			visible := 0
			for batch := range recordbatch.All(p.RecordBatches) {
				if batch.FirstOffset() >= watermark && c.awaitCommit(broker, wanted, batch.FirstOffset(), deadline) != nil {
					p.RecordBatches = p.RecordBatches[:visible]
					changed = true
					break
				}
				visible += len(batch)
			}
		}
	}
	return changed
}
