package consume

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
)

// noEpoch stands for a leader epoch that is not known.
const noEpoch = -1

// inDoubt reports whether a leader may lack some of what was fetched, and may have given its offsets to other records.
func (c *cursor) inDoubt(leaderEpoch int32) bool {
	return c.epoch > noEpoch && leaderEpoch > max(c.epoch, c.agreesWith)
}

func lastEpoch(batches []byte) int32 {
	epoch := int32(noEpoch)
	for batch := range recordbatch.All(batches) {
		epoch = batch.LeaderEpoch()
	}
	return epoch
}

// findTruncations asks a new leader where the epoch of the last batch fetched ends in its log, as Java's consumer does
// (KIP-320). It moves back the cursors that are past that, and returns their jumps. After an error, some stay in doubt.
func (f fetcher) findTruncations(leadership *topics.Leadership) (jumps []fetched, retry error) {
	request, asked := f.nextEpochRequest(leadership)
	if len(asked) == 0 {
		return nil, nil
	}

	response, err := request.RequestWith(f.reading, f.cl.Broker(int(f.broker)))
	if err != nil {
		f.noteError(kmsg.OffsetForLeaderEpoch, err)
		return nil, err
	}

	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			part, wanted := asked[f.spec.Layout.Slot(topic.Topic, answer.Partition)]
			err := kerr.ErrorForCode(answer.ErrorCode)
			switch {
			case !wanted:
			case err != nil:
				retry = cmp.Or(retry, err)
				if !kerr.IsRetriable(err) {
					f.group.consumers.failReading(topic.Topic, kmsg.OffsetForLeaderEpoch, err)
				}
			case answer.EndOffset < 0 || answer.EndOffset >= part.from: // A leader that cannot tell answers -1.
				f.trust(part)
			case f.moveCursor(&part, place{offset: answer.EndOffset, epoch: answer.LeaderEpoch}):
				f.noteTruncation(part.slot, part.from, answer.EndOffset)
				part.jump = &jump{to: answer.EndOffset}
				jumps = append(jumps, part)
			}
		}
	}
	return jumps, retry
}

// nextEpochRequest makes a request for the broker's partitions that are in doubt, and returns those by slot.
func (f fetcher) nextEpochRequest(leadership *topics.Leadership) (request *kmsg.OffsetForLeaderEpochRequest, asked map[int]fetched) {
	const consumer = -1 // as a replica id

	f.mu.Lock()
	defer f.mu.Unlock()

	for _, slot := range leadership.Slots[f.broker] {
		c := f.cursors[slot]
		if c == nil || !c.inDoubt(leadership.Epochs[slot]) {
			continue
		}

		if asked == nil {
			request = &kmsg.OffsetForLeaderEpochRequest{ReplicaID: consumer}
			asked = map[int]fetched{}
		}
		asked[slot] = fetched{slot: slot, cursor: c, from: c.fetchAt, leaderEpoch: leadership.Epochs[slot]}

		partition := f.spec.Layout.Partitions[slot]
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != partition.Topic {
			request.Topics = append(request.Topics, kmsg.OffsetForLeaderEpochRequestTopic{Topic: partition.Topic})
		}
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.OffsetForLeaderEpochRequestTopicPartition{
			Partition:          partition.ID,
			CurrentLeaderEpoch: leadership.Epochs[slot],
			LeaderEpoch:        c.epoch,
		})
	}
	return request, asked
}

// trust notes that the leader has all that was fetched, unless the old leader has served more since it was asked.
func (f fetcher) trust(part fetched) {
	f.mu.Lock()
	defer f.mu.Unlock()

	if part.cursor.fetchAt == part.from {
		part.cursor.agreesWith = part.leaderEpoch
	}
}
