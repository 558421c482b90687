package consume

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
)

// Shares reports whether the groups are share groups.
func (s *Spec) Shares() bool { return s.Client.Consumer.Protocol == client.Share }

// shareOptions returns what the client of a share group's member needs.
func (m *member) shareOptions() []kgo.Opt {
	// Records that are fetched ahead wait with their locks running, while another member may be idle.
	const longWork = time.Second
	work := m.spec.Processing.Seconds() * float64(m.spec.Client.Consumer.MaxPollRecords)

	return append(m.spec.Client.ShareOptions(m.group.Name, work < longWork.Seconds()),
		kgo.WithPools(new(recordPool)),
		kgo.WithDecompressor(meteredDecompressor{kgo.DefaultDecompressor(), m.group.consumers.traffic}),
		kgo.ShareAckCallback(func(_ *kgo.Client, results kgo.ShareAckResults) {
			for _, result := range results {
				m.group.consumers.noteCommit(refusal.In(kmsg.ShareAcknowledge, result.Err))
			}
		}),
	)
}

// openShare connects to the brokers, keeps the member from the partitions of other workers, and returns the function that reads.
func (m *member) openShare(ctx context.Context) (read func()) {
	others := map[string][]int32{}
	for _, topic := range m.group.scope.Topics {
		for id := range int32(topic.Partitions) {
			if m.spec.Layout.Slot(topic.Name, id) < 0 {
				others[topic.Name] = append(others[topic.Name], id)
			}
		}
	}
	m.cl.PauseFetchPartitions(others)

	m.openClientEngine(ctx)
	return m.pollShare
}

// pollShare reads as an application's share consumer would, and accepts each record once it is processed. The records that
// it holds when it ends go back to the group as the client closes.
func (m *member) pollShare() {
	m.cl.ResumeFetchTopics(m.group.scope.Names()...)

	var free time.Time // when the simulated work on earlier records ends
	more := true
	for more && m.reading.Err() == nil { // Another poll would accept what the last one left unprocessed.
		fetches := m.cl.PollRecords(m.reading, m.spec.Client.Consumer.MaxPollRecords)
		m.polled = time.Now()

		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if p.Topic != "" && endsSharing(p.Err) {
				m.group.consumers.failReading(p.Topic, kmsg.ShareFetch, p.Err)
			}

			slot := m.spec.Layout.Slot(p.Topic, p.Partition)
			if more && slot >= 0 && len(p.Records) > 0 {
				more = m.process(slot, m.group.wanted(slot, p.Records), &free)
			}
		})
		fetches.EachRecord((*kgo.Record).Recycle)
	}
}

// pass notes that records are counted.
func (m *member) pass(slot int, records []*kgo.Record) {
	if !m.spec.Shares() {
		m.advance(slot, records[len(records)-1].Offset+1)
		return
	}

	if lock := m.group.shares.lockDuration(); lock > 0 && time.Since(m.polled) > lock {
		m.forfeit(slot, records)
	} else {
		m.cl.MarkAcks(kgo.AckAccept, records...)
	}
	m.group.shares.finish(slot, records)
}

// forfeit gives back records whose lock has run out. Accepting them would prove nothing, because a broker answers with no
// error for a record that it has given up meanwhile.
func (m *member) forfeit(slot int, records []*kgo.Record) {
	m.cl.MarkAcks(kgo.AckRelease, records...)

	if tell := m.spec.Accepted; tell != nil {
		for _, record := range records {
			tell(m.group.number, slot, record.Offset, record.Offset+1, false)
		}
	}
}

// AwaitAcknowledgements waits briefly for the brokers' answers to all that stopped share groups have accepted.
func (c *Consumers) AwaitAcknowledgements() {
	c.onAllMembers(func(m *member) {
		ctx, cancel := context.WithTimeout(m.cl.Context(), partingTimeout)
		defer cancel()
		_ = m.cl.FlushAcks(ctx) // The check counts what stays unanswered.
	})
}

// identity returns the member's id and its generation or epoch. franz-go does not tell those of a share group's member.
func (m *member) identity() (id string, generation int32) {
	if !m.spec.Shares() {
		return m.cl.GroupMetadata()
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	return m.shareID, m.shareEpoch
}
