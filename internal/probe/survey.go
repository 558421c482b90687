package probe

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// survey is what the cluster says of its own brokers and topics.
type survey struct {
	known   map[int32]bool // every broker that holds a replica or is registered
	pairs   map[pair]bool  // every leader and follower that share a partition
	lagging map[replica]int32
	err     error
}

// replica is a follower's copy of a partition. A survey maps those that are out of the ISR to their leaders.
type replica struct {
	topic             string
	partition, broker int32
}

// survey lists every partition, once.
func (p *probe) survey(ctx context.Context) survey {
	ctx, cancel := p.step(ctx, 2*surveyTimeout, createdBy)
	defer cancel()

	metadata, err := p.metadata(ctx, nil)
	s := readSurvey(metadata)
	s.err = err

	// Since Kafka 4.0, this shows a broker that is down even if it holds no replica that the account may see.
	registry := kmsg.NewPtrDescribeClusterRequest()
	registry.IncludeFencedBrokers = true
	_ = p.ask(ctx, surveyTimeout, func(ctx context.Context, to kmsg.Requestor) error { // Older brokers do not know the request.
		response, err := registry.RequestWith(ctx, to)
		if err == nil {
			for _, b := range response.Brokers {
				s.known[b.NodeID] = s.known[b.NodeID] || b.IsFenced
			}
		}
		return nil
	})
	maps.DeleteFunc(s.known, func(_ int32, known bool) bool { return !known })

	p.excuseMoves(ctx, s)
	return s
}

func readSurvey(topics []kmsg.MetadataResponseTopic) survey {
	s := survey{known: map[int32]bool{}, pairs: map[pair]bool{}, lagging: map[replica]int32{}}
	for _, topic := range topics {
		for _, partition := range topic.Partitions {
			for _, id := range partition.Replicas {
				s.known[id] = true
				if topic.Topic == nil || partition.Leader < 0 || id == partition.Leader {
					continue
				}

				s.pairs[pair{partition.Leader, id}] = true
				if !slices.Contains(partition.ISR, id) {
					s.lagging[replica{*topic.Topic, partition.Partition, id}] = partition.Leader
				}
			}
		}
	}
	return s
}

// excuseMoves forgets the replicas that a reassignment is adding, which are out of the ISR on a healthy broker.
func (p *probe) excuseMoves(ctx context.Context, s survey) {
	if len(s.lagging) == 0 {
		return
	}

	// Without the right to ask, they stay, and the finding names catching up as a cause.
	_ = p.ask(ctx, surveyTimeout, func(ctx context.Context, to kmsg.Requestor) error {
		response, err := kmsg.NewPtrListPartitionReassignmentsRequest().RequestWith(ctx, to)
		if err != nil {
			return err
		}

		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				for _, id := range partition.AddingReplicas {
					delete(s.lagging, replica{topic.Topic, partition.Partition, id})
				}
			}
		}
		return refusal.Of(kmsg.ListPartitionReassignments, response.ErrorCode, nil)
	})
}

// recheck forgets the replicas that have joined the ISR since the survey. If the cluster does not answer, all stay.
func (p *probe) recheck(ctx context.Context, s *survey) {
	names := map[string]bool{}
	for r := range s.lagging {
		names[r.topic] = true
	}
	if len(names) == 0 {
		return
	}

	ctx, cancel := p.step(ctx, surveyTimeout, doneBy)
	defer cancel()
	metadata, err := p.metadata(ctx, slices.Collect(maps.Keys(names)))
	if err != nil {
		return
	}

	now := readSurvey(metadata)
	maps.DeleteFunc(s.lagging, func(r replica, _ int32) bool {
		_, still := now.lagging[r]
		return !still
	})
}

func (s survey) behind() map[pair]int {
	counts := map[pair]int{}
	for p := range s.pairs {
		counts[p] = 0
	}
	for r, leader := range s.lagging {
		counts[pair{leader, r.broker}]++
	}
	return counts
}

// metadata describes the named topics, with what the account may do to them. With no names it lists every topic.
func (p *probe) metadata(ctx context.Context, names []string) (topics []kmsg.MetadataResponseTopic, err error) {
	err = p.ask(ctx, surveyTimeout, func(ctx context.Context, to kmsg.Requestor) error {
		question := kmsg.NewPtrMetadataRequest()
		question.IncludeTopicAuthorizedOperations = len(names) == 1
		for _, name := range names {
			question.Topics = append(question.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		}

		response, err := question.RequestWith(ctx, to)
		if err == nil {
			topics = response.Topics
		}
		return err
	})
	return topics, err
}
