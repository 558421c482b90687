package embedded

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// completeElection answers ElectLeaders in the place of kfake, which would pass each partition to the next broker.
func (c *Cluster) completeElection(request *kmsg.ElectLeadersRequest, response *kmsg.ElectLeadersResponse) {
	const preferredElection = 0

	asked := request.Topics
	if asked == nil {
		asked = c.allPartitions()
	}

	needed := map[key]bool{}
	for _, t := range asked {
		for _, id := range t.Partitions {
			p := c.partitionOf(t.Topic, [16]byte{}, id)
			displaced := p.known() && p.leader != p.brokers[0]
			needed[key{t.Topic, id}] = displaced && (request.ElectionType == preferredElection || p.leader == noBroker)
		}
	}

	unavailable := kerr.EligibleLeadersNotAvailable
	if request.ElectionType == preferredElection {
		unavailable = kerr.PreferredLeaderNotAvailable
		c.withFake(func(fake *kfake.Cluster) {
			c.elect(fake, func(topic string, id int32) bool { return needed[key{topic, id}] })
		})
	}

	for _, t := range asked {
		answers := kmsg.ElectLeadersResponseTopic{Topic: t.Topic}
		for _, id := range t.Partitions {
			answer := kmsg.ElectLeadersResponseTopicPartition{Partition: id}
			p := c.partitionOf(t.Topic, [16]byte{}, id)
			switch {
			case !needed[key{t.Topic, id}] && request.Topics == nil:
				continue // Kafka leaves these out of an election of everything.
			case !p.known():
				answer.ErrorCode = kerr.UnknownTopicOrPartition.Code
			case !needed[key{t.Topic, id}]:
				answer.ErrorCode = kerr.ElectionNotNeeded.Code
			case p.leader != p.brokers[0]:
				answer.ErrorCode = unavailable.Code
			}
			answers.Partitions = append(answers.Partitions, answer)
		}
		response.Topics = append(response.Topics, answers)
	}
}

func (c *Cluster) allPartitions() (all []kmsg.ElectLeadersRequestTopic) {
	for _, t := range c.allTopics() {
		listed := kmsg.ElectLeadersRequestTopic{Topic: t.name}
		for id := range t.partitions {
			listed.Partitions = append(listed.Partitions, int32(id))
		}
		all = append(all, listed)
	}
	return all
}
