package consume

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/pace"
)

// openClientEngine connects to each broker that leads a partition, and returns the function that reads.
func (m *member) openClientEngine(ctx context.Context) (read func()) {
	var opening sync.WaitGroup
	for _, broker := range m.spec.Leaders.Current().BrokersOf(m.group.scope) {
		opening.Go(func() {
			// An empty fetch opens the connection. If the broker is down, the reader copes with that later.
			_, _ = m.spec.Client.FetchRequest(0).RequestWith(ctx, m.cl.Broker(int(broker)))
		})
	}
	opening.Wait()
	return m.poll
}

// poll is the client engine: a consumer as an application would use one. A rebalance is held back from each
// poll until its records are counted.
func (m *member) poll() {
	defer m.cl.AllowRebalance()
	m.cl.ResumeFetchTopics(m.group.scope.Names()...)

	var free time.Time // when the simulated work on earlier records ends
	more := true
	for more {
		fetches := m.cl.PollRecords(m.reading, m.spec.Client.Consumer.MaxPollRecords)
		if m.reading.Err() != nil {
			return
		}

		// franz-go may list a truncation after the records that it has read since.
		fetches.EachError(func(topic string, partition int32, err error) {
			loss, truncated := errors.AsType[*kgo.ErrDataLoss](err)
			if slot := m.spec.Layout.Slot(topic, partition); truncated && slot >= 0 {
				m.rewind(slot, loss.ConsumedTo, loss.ResetTo)
			}
		})

		var outOfRange []int // slots
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if p.Topic != "" && endsReading(p.Err) {
				m.group.consumers.failFetch(p.Topic, p.Err)
			}

			slot := m.spec.Layout.Slot(p.Topic, p.Partition)
			if slot >= 0 && errors.Is(p.Err, kerr.OffsetOutOfRange) {
				outOfRange = append(outOfRange, slot)
			}
			if !more || slot < 0 || len(p.Records) == 0 {
				return
			}

			next := p.Records[len(p.Records)-1].Offset + 1
			m.group.note(p.HighWatermark-next, false)
			m.passOver(slot, min(p.LogStartOffset, p.Records[0].Offset))
			more = m.process(slot, p.Records, &free)
		})

		fetches.EachRecord((*kgo.Record).Recycle)
		m.resetOffsets(outOfRange)
		m.rewindAtEnd()
		m.cl.AllowRebalance()
	}
}

// resetOffsets moves franz-go on in partitions that lack the offset that it asked for. If that fails, the next fetch
// brings the same error.
func (m *member) resetOffsets(slots []int) {
	seeks := offsetsByTopic{}
	for _, slot := range slots {
		m.mu.Lock()
		c := m.cursors[slot]
		m.mu.Unlock()
		if c == nil {
			continue
		}

		// Only this goroutine moves the count while a poll holds rebalances back.
		if j, err := m.findJump(slot, c.counted); err == nil {
			m.land(slot, c.counted, j)
			seeks.set(m.spec.Layout.Partitions[slot], j.to)
		}
	}

	if len(seeks) > 0 {
		m.cl.SetOffsets(seeks)
	}
}

// endsReading reports whether a partition's fetch error is a refusal that neither a retry nor an offset
// reset can cure.
func endsReading(err error) bool {
	refusal, ok := errors.AsType[*kerr.Error](err)
	return ok && !refusal.Retriable && refusal != kerr.OffsetOutOfRange
}

// process counts records of one partition, and reports whether the group wants more.
// It moves free on by the processing time that it simulates.
func (m *member) process(slot int, records []*kgo.Record, free *time.Time) bool {
	slow := m.group.consumers.slow
	for len(records) > 0 && m.reading.Err() == nil {
		// A step is all the records that are left, or only one while each takes processing time.
		step := len(records)
		working := m.spec.Processing > 0 && slow.Err() == nil
		if working {
			step = 1
		}

		// Transaction markers are passed over and not counted, unless Inspect is there to see them.
		if m.spec.Inspect == nil {
			step = untilMarker(records[:step])
			if step == 0 {
				m.advance(slot, records[0].Offset+1)
				records = records[1:]
				continue
			}
		}

		c := m.group.claim(int64(step))
		if c.records == 0 {
			return false
		}
		taken := records[:c.records]
		now := time.Now()

		var count, bytes int64
		if m.spec.Inspect != nil {
			count, bytes = m.spec.Inspect(m.group.number, slot, taken, now)
		} else {
			for _, record := range taken {
				count++
				bytes += int64(len(record.Key) + len(record.Value))
			}
		}

		if working {
			// A sleep that overran is made up on the next records, so the mean time is the one asked for.
			if now.Sub(*free) > time.Millisecond {
				*free = now
			}
			*free = free.Add(m.spec.Processing)
			pace.SleepUntil(slow, *free)
		}

		m.pass(slot, taken)
		m.group.credit(m, c, count, bytes)
		records = records[c.records:]
	}
	return true
}

// untilMarker counts the records before the first transaction marker.
func untilMarker(records []*kgo.Record) int {
	for i, record := range records {
		if record.Attrs.IsControl() {
			return i
		}
	}
	return len(records)
}

// advance notes that a partition is counted up to an offset, if the member still owns it.
func (m *member) advance(slot int, offset int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.cursors[slot]; c != nil {
		c.counted = offset
	}
}

// rewindAtEnd seeks back to the start once all of the member's partitions have reached Spec.RereadFrom.
// It waits for all of them because a seek drops franz-go's buffered fetches, and so must be rare.
func (m *member) rewindAtEnd() {
	if m.spec.RereadFrom == nil {
		return
	}

	m.mu.Lock()
	for slot, c := range m.cursors {
		if c.counted < m.spec.RereadFrom[slot] {
			m.mu.Unlock()
			return
		}
	}

	starts := offsetsByTopic{}
	for slot, c := range m.cursors {
		c.counted = m.spec.Start[slot]
		starts.set(m.spec.Layout.Partitions[slot], c.counted)
	}
	m.mu.Unlock()

	m.cl.SetOffsets(starts)
	m.group.note(0, true)
}
