// Package traffic counts what crosses the wire, by broker and by partition: record batches, requests, and
// the throttle time that quotas impose.
//
// A [Meter] watches either Produce or Fetch requests. Plain bytes are a batch's size before compression, and
// wire bytes its size after it. A slot is a partition's index in the run's [topics.Layout].
package traffic

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
)

// Broker is the traffic with one broker.
type Broker struct {
	ID                 int32
	Records, WireBytes int64
	Requests           int64
	RequestTime        time.Duration // summed over requests
	SlowestRequest     time.Duration
	Busy               time.Duration // while at least one request was out
	Throttled          time.Duration // while a quota held a client back
	ThrottledUntil     time.Time     // when the last such pause ends

	busyUntil time.Time
}

// Totals is the traffic since the last reset.
type Totals struct {
	Batches, Records      int64
	Withheld              int64 // more records in those batches, which a share group's member was not given
	PlainBytes, WireBytes int64 // of batches, before and after compression
	Brokers               []Broker
	Partitions            []int64 // records, by slot
}

// WithoutRequests returns only the counts of batches.
func (t Totals) WithoutRequests() Totals {
	t.Brokers = slices.Clone(t.Brokers)
	for i, broker := range t.Brokers {
		t.Brokers[i] = Broker{ID: broker.ID, Records: broker.Records, WireBytes: broker.WireBytes}
	}
	return t
}

// Meter counts traffic. It is a franz-go hook, and the batch engines call it directly with what franz-go
// does not see. It is safe for concurrent use.
type Meter struct {
	key    kmsg.Key
	layout *topics.Layout

	mu      sync.Mutex
	since   time.Time // when it was last reset
	totals  Totals
	brokers map[int32]*Broker
}

// NewMeter watches one kind of request, Produce or Fetch.
func NewMeter(key kmsg.Key, layout *topics.Layout) *Meter {
	m := &Meter{key: key, layout: layout}
	m.Reset()
	return m
}

// Reset forgets what came before.
func (m *Meter) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.since = time.Now()
	m.brokers = map[int32]*Broker{}
	m.totals = Totals{Partitions: make([]int64, len(m.layout.Partitions))}
}

// Totals returns a copy of the counts, with the brokers in order of id.
func (m *Meter) Totals() Totals {
	m.mu.Lock()
	defer m.mu.Unlock()

	totals := m.totals
	totals.Partitions = slices.Clone(totals.Partitions)

	for _, broker := range m.brokers {
		totals.Brokers = append(totals.Brokers, *broker)
	}
	slices.SortFunc(totals.Brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	return totals
}

// broker returns a broker's counts, which it makes on first use. The caller holds the lock.
func (m *Meter) broker(id int32) *Broker {
	broker := m.brokers[id]
	if broker == nil {
		broker = &Broker{ID: id, busyUntil: m.since}
		m.brokers[id] = broker
	}
	return broker
}

// Batch counts a batch that a broker took or served. Slot is negative for a partition outside the layout.
func (m *Meter) Batch(brokerID int32, slot int, records, plainBytes, wireBytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.totals.Batches++
	m.totals.Records += records
	m.totals.PlainBytes += plainBytes
	m.totals.WireBytes += wireBytes
	if slot >= 0 {
		m.totals.Partitions[slot] += records
	}

	broker := m.broker(brokerID)
	broker.Records += records
	broker.WireBytes += wireBytes
}

// Withhold counts records that came in a batch, and were not for the member that fetched it.
func (m *Meter) Withhold(records int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.totals.Withheld += records
}

// Expand adds to the plain bytes, for a batch that was counted before it was decompressed.
func (m *Meter) Expand(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.totals.PlainBytes += bytes
}

// OnProduceBatchWritten implements kgo.HookProduceBatchWritten. A written batch counts just as a fetched one.
func (m *Meter) OnProduceBatchWritten(
	broker kgo.BrokerMetadata, topic string, partition int32, batch kgo.ProduceBatchMetrics,
) {
	m.OnFetchBatchRead(broker, topic, partition, kgo.FetchBatchMetrics(batch))
}

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (m *Meter) OnFetchBatchRead(
	broker kgo.BrokerMetadata, topic string, partition int32, batch kgo.FetchBatchMetrics,
) {
	// franz-go's sizes leave out the batch's header.
	plainBytes := int64(recordbatch.HeaderBytes + batch.UncompressedBytes)
	wireBytes := int64(recordbatch.HeaderBytes + batch.CompressedBytes)

	slot := m.layout.Slot(topic, partition)
	m.Batch(broker.NodeID, slot, int64(batch.NumRecords), plainBytes, wireBytes)
}

// OnBrokerE2E implements kgo.HookBrokerE2E.
func (m *Meter) OnBrokerE2E(meta kgo.BrokerMetadata, key int16, request kgo.BrokerE2E) {
	if key == m.key.Int16() {
		m.Request(meta.NodeID, request.DurationE2E())
	}
}

// Request counts a request that has just ended.
func (m *Meter) Request(brokerID int32, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()

	now := time.Now()
	broker := m.broker(brokerID)
	broker.Requests++
	broker.RequestTime += took
	broker.SlowestRequest = max(broker.SlowestRequest, took)

	// Requests overlap, so only the time since the previous one ended is added.
	broker.Busy += min(took, now.Sub(broker.busyUntil))
	broker.busyUntil = now
}

// OnBrokerThrottle implements kgo.HookBrokerThrottle.
func (m *Meter) OnBrokerThrottle(meta kgo.BrokerMetadata, pause time.Duration, _ bool) {
	m.Throttle(meta.NodeID, pause)
}

// Throttle counts a pause that a broker has just asked for in throttle_time_ms. Each request in flight
// reports the same pause, so the time by which pauses overlap counts once.
func (m *Meter) Throttle(brokerID int32, pause time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()

	broker := m.broker(brokerID)
	until := time.Now().Add(pause)
	if until.After(broker.ThrottledUntil) {
		broker.Throttled += min(pause, until.Sub(broker.ThrottledUntil))
		broker.ThrottledUntil = until
	}
}
