package produce

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/client"
	"github.com/kperf/kperf/internal/pace"
	"github.com/kperf/kperf/internal/payload"
	"github.com/kperf/kperf/internal/recordbatch"
	"github.com/kperf/kperf/internal/verify"
)

// yieldEvery is how many records a sender hands over before it lets franz-go's goroutines run. With few cores they
// otherwise wait behind it, and a run can cost half as much CPU again.
const yieldEvery = 512

// clientEngine is a producer as an application would use one.
type clientEngine struct {
	spec    *Spec
	number  int
	cl      *kgo.Client
	source  *payload.Source
	account *verify.Account    // nil unless records are stamped
	headers []kgo.RecordHeader // the user's

	// The sender and the promises each write their part for every record, from different cores.
	_     cacheLine
	spare []*envelope
	_     cacheLine

	mu       sync.Mutex
	returned []*envelope // by promises; franz-go owns a record until its promise runs
	open     transaction
}

// envelope is a record with its times. Envelopes are reused, so a record costs no allocation.
type envelope struct {
	kgo.Record
	sending   *Sending
	due, sent time.Duration
	promise   func(*kgo.Record, error)
	scratch   []byte
}

// plainBatchBytes converts batch.size, which Java estimates after compression, to what franz-go counts: bytes before it.
func plainBatchBytes(spec *Spec, compressor kgo.Compressor) int {
	const javasMargin = 1.05
	size := spec.Client.Producer.BatchSize
	if compressor == nil {
		return size
	}
	var values [][]byte
	for source, total := spec.Pool.Source(0), 0; total <= size; total += recordbatch.RecordBytes(0, len(values[len(values)-1])) {
		values = append(values, source.Value(int64(len(values)), new([]byte)))
	}
	sample := recordbatch.Encode(values, compressor)
	return int(float64(size) * max(1, float64(sample.PlainBytes)/float64(len(sample.Bytes))/javasMargin))
}

func (p *Producers) openClientEngine(ctx context.Context, number int, compressor kgo.Compressor, batchBytes int) (engine, error) {
	spec, overall := &p.spec, p.spec.Worker*p.spec.Producers+number
	e := &clientEngine{spec: spec, number: number, source: spec.Pool.Source(int64(overall))}
	if spec.Ledger != nil {
		e.account = spec.Ledger.Accounts[number]
	}
	records := spec.Pool.Spec
	for range records.Headers {
		e.headers = append(e.headers, kgo.RecordHeader{
			Key: string(bytes.Repeat([]byte{'H'}, records.HeaderKeySize)), Value: bytes.Repeat([]byte{'V'}, records.HeaderSize),
		})
	}
	var err error
	if e.cl, err = p.connect(ctx, number, e.options(overall, compressor, batchBytes)...); err != nil {
		return nil, err
	}
	if spec.Client.Producer.Idempotent {
		if err := retry(ctx, func() error { _, _, err := e.cl.ProducerID(ctx); return err }); err != nil {
			return nil, fmt.Errorf("cannot get a producer id: %w", err)
		}
	}
	return e, e.loadTopics(ctx)
}

func (e *clientEngine) options(overall int, compressor kgo.Compressor, batchBytes int) []kgo.Opt {
	settings := &e.spec.Client.Producer
	// Java sends a record that is larger than batch.size alone; franz-go would refuse it.
	const lengthPrefix, slack = 4, 4
	alone := lengthPrefix + recordbatch.HeaderBytes + recordbatch.RecordBytes(0, e.spec.Pool.Largest) + slack
	for _, header := range e.newHeaders() {
		alone += len(header.Key) + len(header.Value) + slack
	}
	batchBytes = max(min(batchBytes+lengthPrefix, settings.MaxRequestSize), alone)
	options := []kgo.Opt{
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(settings.Linger),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			if topic == "" { // franz-go checks its floor of 512 bytes with this call
				return 512
			}
			return int32(batchBytes)
		}),
		kgo.BrokerMaxWriteBytes(int32(settings.MaxRequestSize)),
		kgo.MaxBufferedBytes(settings.BufferMemory),
		kgo.MaxBufferedRecords(settings.BufferRecords),
		kgo.RecordDeliveryTimeout(max(settings.DeliveryTimeout, time.Second)),
		kgo.UnknownTopicRetries(-1),
		kgo.RecordPartitioner(&partitioner{engine: e, batchBytes: batchBytes}),
	}
	if settings.Retries < math.MaxInt32 {
		options = append(options, kgo.RecordRetries(settings.Retries))
	}
	if compressor != nil {
		options = append(options, kgo.WithCompressor(compressor))
	}
	if settings.TransactionDuration > 0 {
		id := settings.TransactionalID
		if e.spec.Producers*e.spec.Workers > 1 {
			id = fmt.Sprintf("%s-%d", id, overall)
		}
		options = append(options, kgo.TransactionalID(id), kgo.TransactionTimeout(settings.TransactionTimeout))
	}
	return options
}

// loadTopics makes franz-go load each topic's metadata, which it does only for a record.
// The partitioner turns these probes down, so they never leave the client.
func (e *clientEngine) loadTopics(ctx context.Context) error {
	if err := e.begin(); err != nil {
		return err
	}
	answered := make(chan struct{}, len(e.spec.Layout.Topics))
	for _, topic := range e.spec.Layout.Topics {
		e.cl.Produce(ctx, &kgo.Record{Topic: topic.Name, Partition: probe}, func(*kgo.Record, error) { answered <- struct{}{} })
	}
	for range e.spec.Layout.Topics {
		select {
		case <-answered:
		case <-ctx.Done():
			return fmt.Errorf("cannot load the topic's metadata: %w", ctx.Err())
		}
	}
	return nil
}

func (e *clientEngine) send(s *Sending) {
	schedule, allTopics := s.Load.Schedule, e.spec.Layout.Topics
	var sinceOrigin time.Duration
	if e.account != nil {
		sinceOrigin = s.Start.Sub(e.spec.Ledger.Origin)
	}
	commitAt, topic := e.nextCommit(0), 0
	for i, count := int64(e.number), int64(0); i < s.limit; i, count = i+int64(e.spec.Producers), count+1 {
		now := s.elapsed()
		due := s.dueAt(i, now)
		if max(now, due) >= commitAt {
			pace.SleepUntil(s.running, s.Start.Add(commitAt))
			e.commit(s)
			now = s.elapsed()
			commitAt = e.nextCommit(max(now, due))
		}
		if now < due {
			pace.SleepUntil(s.running, s.Start.Add(due))
			now = s.elapsed()
		}
		if now < due || s.over(now) {
			break
		}
		if !s.Load.timed() {
			due = now
		}
		r, index := e.nextEnvelope(), schedule.Overall(s.first+i)
		r.sending, r.due, r.sent, r.scratch = s, due, now, r.scratch[:0]
		r.Topic, r.Partition, r.Timestamp = allTopics[topic].Name, 0, s.Start.Add(now)
		if topic++; topic == len(allTopics) {
			topic = 0
		}
		r.Value = e.source.Value(index, &r.scratch)
		r.Key = e.source.Key(index, &r.scratch)
		if e.account != nil {
			verify.StampOf(&r.Record).Set(e.spec.Ledger.Run, s.Load.Purpose, e.number, sinceOrigin+due)
		}
		s.sent[e.number].Add(1)
		e.cl.Produce(context.Background(), &r.Record, r.promise)
		if count%yieldEvery == 0 {
			runtime.Gosched()
		}
		if s.Load.AfterEach != nil && !s.Load.AfterEach(s.running) {
			s.stop(errors.New("a record was not read in time"))
			break
		}
	}
	e.commit(s)
}

func (e *clientEngine) nextEnvelope() *envelope {
	if len(e.spare) == 0 {
		e.mu.Lock()
		e.spare, e.returned = e.returned, e.spare
		e.mu.Unlock()
		slices.Reverse(e.spare) // so that they are used in the order they were made, which the CPU prefetches
	}
	if len(e.spare) == 0 {
		block := make([]envelope, 256)
		for i := range slices.Backward(block) {
			r := &block[i]
			r.Headers, r.promise = e.newHeaders(), func(_ *kgo.Record, err error) { e.answer(r, err) }
			e.spare = append(e.spare, r)
		}
	}
	r := e.spare[len(e.spare)-1]
	e.spare = e.spare[:len(e.spare)-1]
	return r
}

func (e *clientEngine) newHeaders() []kgo.RecordHeader {
	if e.account == nil {
		return e.headers
	}
	return slices.Concat([]kgo.RecordHeader{{Key: verify.HeaderKey, Value: new(verify.Stamp)[:]}}, e.headers)
}

func (e *clientEngine) answer(r *envelope, err error) {
	s, size := r.sending, int64(len(r.Key)+len(r.Value))
	if err != nil {
		s.tally(e.number).fail(1, err, false, s.elapsed())
	} else {
		s.tally(e.number).acknowledge(1, size, int64(len(r.Key)), r.due, r.sent, s.elapsed())
		if e.account != nil {
			if e.spec.Client.Producer.Acks == client.AcksNone {
				r.Offset = -1 // franz-go makes one up
			}
			e.account.Acknowledge(e.spec.Layout.Slot(r.Topic, r.Partition), verify.StampOf(&r.Record), r.Offset)
		}
	}
	e.mu.Lock()
	e.open.add(size, int64(len(r.Key)), err)
	e.returned = append(e.returned, r)
	e.mu.Unlock()
}
