package consume

import (
	"cmp"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/pace"
	"github.com/kperf/kperf/internal/recordbatch"
	"github.com/kperf/kperf/internal/topics"
)

// recheck is how often an idle reader looks for partitions and leaders that it did not have.
const recheck = 20 * time.Millisecond

// fetched is one partition's part of a fetch response.
type fetched struct {
	slot    int
	cursor  *cursor
	from    int64
	batches []byte
}

// fetchBatches is the batch engine: one fetcher for each broker that leads something.
func (m *member) fetchBatches() {
	started := map[int32]bool{}
	for more := true; more; more = pace.Sleep(m.reading, recheck) {
		for _, broker := range m.spec.Leaders.Current().Brokers {
			if !started[broker] {
				started[broker] = true
				m.readers.Go(func() { m.fetchFrom(broker) })
			}
		}
	}
}

// fetchFrom has the next fetch under way while the last one is counted.
func (m *member) fetchFrom(broker int32) {
	responses := make(chan []fetched)
	defer close(responses)
	m.readers.Go(func() {
		decompressor := kgo.DefaultDecompressor(new(reusedBuffer))
		for response := range responses {
			for _, part := range response {
				if err := m.count(broker, part, decompressor); err != nil {
					m.group.consumers.failFetch(m.spec.Layout.Partitions[part.slot].Topic, err)
				}
			}
		}
	})
	for turn := 0; m.reading.Err() == nil; turn++ {
		request, asked := m.nextFetch(broker, turn)
		if len(asked) == 0 {
			pace.Sleep(m.reading, recheck)
			continue
		}
		response, err := request.RequestWith(m.reading, m.cl.Broker(int(broker)))
		if err == nil {
			var parts []fetched
			parts, err = m.accept(response, asked)
			responses <- parts
		}
		if err != nil && pace.Sleep(m.reading, m.spec.Client.RetryBackoff) {
			m.spec.Leaders.Refresh(m.reading, m.cl, m.spec.Client.RetryBackoff)
		}
	}
}

func newFetch(spec *Spec, wait time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis = int32(wait.Milliseconds())
	request.MinBytes, request.MaxBytes = int32(spec.Client.Consumer.FetchMinBytes), int32(spec.Client.Consumer.FetchMaxBytes)
	return request
}

// nextFetch asks for the member's partitions that a broker leads. Each turn starts with another,
// because a broker fills a response in the order asked.
func (m *member) nextFetch(broker int32, turn int) (*kmsg.FetchRequest, map[int]fetched) {
	request, asked := newFetch(m.spec, m.spec.Client.Consumer.FetchMaxWait), map[int]fetched{}
	slots := m.spec.Leaders.Current().Slots[broker]
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range slots {
		slot := slots[(i+turn)%len(slots)]
		c, partition := m.cursors[slot], m.spec.Layout.Partitions[slot]
		if c == nil {
			continue
		}
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != partition.Topic {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: partition.Topic, TopicID: partition.TopicID})
		}
		wanted := kmsg.NewFetchRequestTopicPartition()
		wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition.ID, c.fetchAt, int32(m.spec.Client.Consumer.FetchSize)
		topic := &request.Topics[len(request.Topics)-1]
		topic.Partitions = append(topic.Partitions, wanted)
		asked[slot] = fetched{slot: slot, cursor: c, from: c.fetchAt}
	}
	return request, asked
}

// accept moves the cursors past a response's batches. Its error is one that fresh leaders may cure.
func (m *member) accept(response *kmsg.FetchResponse, asked map[int]fetched) (parts []fetched, retry error) {
	retry = kerr.ErrorForCode(response.ErrorCode)
	for _, topic := range response.Topics {
		name := m.spec.Layout.Name(topic.Topic, topic.TopicID)
		for _, answer := range topic.Partitions {
			part, wanted := asked[m.spec.Layout.Slot(name, answer.Partition)]
			size, next := recordbatch.Extent(answer.RecordBatches)
			switch err := kerr.ErrorForCode(answer.ErrorCode); {
			case !wanted:
			case errors.Is(err, kerr.OffsetOutOfRange): // retention overtook the reader
				earliest, err := topics.Offsets(m.reading, m.cl, m.spec.Layout, topics.Earliest)
				if retry = cmp.Or(retry, err); err == nil {
					m.moveCursor(part, earliest[part.slot])
				}
			case kerr.IsRetriable(err):
				retry = err
			case err != nil:
				m.group.consumers.failFetch(name, err)
			case size > 0:
				wrap := m.spec.RereadFrom != nil && next >= m.spec.RereadFrom[part.slot]
				m.group.note(answer.HighWatermark-next, wrap)
				if wrap {
					next = m.spec.Start[part.slot]
				}
				if m.moveCursor(part, next) {
					part.batches = answer.RecordBatches
					parts = append(parts, part)
				}
			}
		}
	}
	return parts, retry
}

// moveCursor reports false if another fetcher got there first, as one can while a leader changes.
func (m *member) moveCursor(part fetched, to int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if part.cursor.fetchAt != part.from {
		return false
	}
	part.cursor.fetchAt = to
	return true
}

// count walks a partition's batches in place, for the exact size of their keys and values.
func (m *member) count(broker int32, part fetched, decompressor kgo.Decompressor) error {
	m.counting.RLock()
	defer m.counting.RUnlock()
	m.mu.Lock()
	owned := m.cursors[part.slot] == part.cursor
	m.mu.Unlock()
	for batch := range recordbatch.All(part.batches) {
		if !owned || m.reading.Err() != nil {
			return nil
		}
		if m.spec.Client.Consumer.CheckCRCs && !batch.Intact() {
			return recordbatch.ErrCorrupt
		}
		if batch.Control() || batch.Count() == 0 {
			m.advance(part.slot, batch.NextOffset())
			continue
		}
		records, err := batch.Records(part.from, decompressor)
		if err != nil {
			return err
		}
		for first := true; records.Left > 0; first = false {
			c := m.group.claim(records.Left)
			if c.records == 0 {
				m.stop()
				return nil
			}
			if first {
				m.group.consumers.traffic.Batch(broker, part.slot, batch.Count(), records.PlainBytes, int64(len(batch)))
			}
			bytes, next, err := records.Read(c.records)
			if err != nil {
				m.group.credit(m, c, 0, 0)
				return err
			}
			m.advance(part.slot, next)
			m.group.credit(m, c, c.records, bytes)
		}
	}
	return nil
}

// reusedBuffer is a kgo.PoolDecompressBytes for a reader that is done with one batch before it takes the next.
type reusedBuffer struct{ bytes []byte }

func (b *reusedBuffer) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	if likely := 8 * len(compressed); cap(b.bytes) < likely {
		b.bytes = make([]byte, likely)
	}
	return b.bytes[:0]
}

func (*reusedBuffer) PutDecompressBytes([]byte) {}
