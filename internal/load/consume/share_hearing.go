package consume

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
)

// hearShare takes from a response what franz-go keeps to itself in a share group: the member's partitions, and the offsets
// whose acknowledgement a broker took or refused. It returns the bare response.
func (m *member) hearShare(response kmsg.Response) kmsg.Response {
	switch response := response.(type) {
	case *kmsg.ShareGroupHeartbeatResponse:
		if response.ErrorCode == 0 && !m.leaving.Load() {
			m.hearAssignment(response)
		}
	case *client.ShareExchange:
		m.hearAcknowledgements(response)
		return response.Response
	}
	return response
}

func (m *member) hearAssignment(response *kmsg.ShareGroupHeartbeatResponse) {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.shareEpoch = response.MemberEpoch
	if response.MemberID != nil {
		m.shareID = *response.MemberID
	}
	if response.Assignment == nil {
		return
	}

	m.reassigned = time.Now()
	clear(m.owned)
	for _, topic := range response.Assignment.TopicPartitions {
		for _, id := range topic.Partitions {
			m.owned[partitionKey{topic: m.spec.Layout.Name("", topic.TopicID), id: id}] = true
		}
	}
}

// acknowledgement is what a member said of some offsets, with either one type for all of them or a type for each.
type acknowledgement = kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch

func (m *member) hearAcknowledgements(exchange *client.ShareExchange) {
	slotOf := func(topic [16]byte, partition int32) int {
		return m.spec.Layout.Slot(m.spec.Layout.Name("", topic), partition)
	}

	taken := map[int]bool{} // by slot
	switch response := exchange.Response.(type) {
	case *kmsg.ShareFetchResponse:
		m.served.Store(true)
		m.group.shares.noteLock(time.Duration(response.AcquisitionLockTimeoutMillis) * time.Millisecond)
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				slot := slotOf(topic.TopicID, p.Partition)
				taken[slot] = response.ErrorCode == 0 && p.AcknowledgeErrorCode == 0
				m.meterShared(slot, &p)
				m.group.shares.acquire(slot, p.AcquiredRecords)
			}
		}
	case *kmsg.ShareAcknowledgeResponse:
		for _, topic := range response.Topics {
			for _, p := range topic.Partitions {
				taken[slotOf(topic.TopicID, p.Partition)] = response.ErrorCode == 0 && p.ErrorCode == 0
			}
		}
	}

	switch request := exchange.Request.(type) {
	case *kmsg.ShareFetchRequest:
		for _, topic := range request.Topics {
			for _, p := range topic.Partitions {
				slot := slotOf(topic.TopicID, p.Partition)
				for _, batch := range p.AcknowledgementBatches {
					m.group.answered(slot, acknowledgement(batch), taken[slot])
				}
			}
		}
	case *kmsg.ShareAcknowledgeRequest:
		for _, topic := range request.Topics {
			for _, p := range topic.Partitions {
				slot := slotOf(topic.TopicID, p.Partition)
				for _, batch := range p.AcknowledgementBatches {
					m.group.answered(slot, batch, taken[slot])
				}
			}
		}
	}
}

// answered notes a broker's answer to an acknowledgement.
func (g *Group) answered(slot int, a acknowledgement, taken bool) {
	if slot < 0 {
		return
	}

	for i, kind := range a.AcknowledgeTypes {
		from, to := a.FirstOffset, a.LastOffset+1
		if len(a.AcknowledgeTypes) > 1 {
			from += int64(i)
			to = from + 1
		}

		if kgo.AckStatus(kind) == kgo.AckRelease {
			continue
		}
		if taken { // This includes the offsets that hold no record, such as those of transaction markers.
			g.shares.finishSpan(slot, from, to)
		}
		if tell := g.consumers.spec.Accepted; tell != nil && kgo.AckStatus(kind) == kgo.AckAccept {
			tell(g.number, slot, from, to, taken)
		}
	}
}

// endsSharing is endsReading for a share group. A new leader or a new session cures an invalid state.
func endsSharing(err error) bool {
	return endsReading(err) && !errors.Is(err, kerr.InvalidRecordState) && !errors.Is(err, kerr.FencedStateEpoch)
}

// seeShared covers the responses to a member of a share group. Refused acknowledgements have their own count.
func (f *firstError) seeShared(response kmsg.Response) {
	switch r := response.(type) {
	case *kmsg.ShareGroupHeartbeatResponse:
		f.seeExplained(r.ErrorCode, r.ErrorMessage)
	case *kmsg.ShareFetchResponse:
		f.seeExplained(r.ErrorCode, r.ErrorMessage)
		for _, topic := range r.Topics {
			for _, partition := range topic.Partitions {
				f.seeExplained(partition.ErrorCode, partition.ErrorMessage)
			}
		}
	case *kmsg.AlterShareGroupOffsetsResponse:
		f.seeExplained(r.ErrorCode, r.ErrorMessage)
		for _, topic := range r.Topics {
			for _, partition := range topic.Partitions {
				f.seeExplained(partition.ErrorCode, partition.ErrorMessage)
			}
		}
	}
}
