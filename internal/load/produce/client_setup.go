package produce

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/units"
)

func (p *Producers) openClientEngine(
	ctx context.Context, number int, compressor kgo.Compressor, batchBytes int,
) (engine, error) {
	spec := &p.spec
	overall := spec.overall(number)

	e := &clientEngine{spec: spec, number: number, source: spec.Pool.Source(int64(overall))}
	e.scope, e.place = spec.Layout.Deal(number, spec.PerTopic)
	if spec.Ledger != nil {
		e.account = spec.Ledger.Accounts[e.place]
	}

	var err error
	e.cl, err = p.newClient(number, e.options(overall, compressor, batchBytes)...)
	if err != nil {
		return nil, err
	}

	brokers := spec.Leaders.Current().BrokersOf(e.scope)
	if err := e.cl.EnsureProduceConnectionIsOpen(ctx, brokers...); err != nil {
		return nil, err
	}
	e.envelopes = envelopes{headers: e.newHeaders, out: e.cl.BufferedProduceRecords}

	if spec.Client.Producer.Idempotent {
		err := refusal.Retry(ctx, func() error {
			_, _, err := e.cl.ProducerID(ctx)
			return refusal.In(kmsg.InitProducerID, err)
		})
		if err != nil {
			return nil, fmt.Errorf("cannot get a producer id: %w", err)
		}
	}

	return e, e.loadTopics(ctx)
}

// options translates the settings of Java's producer into franz-go's options.
func (e *clientEngine) options(overall int, compressor kgo.Compressor, batchBytes int) []kgo.Opt {
	settings := &e.spec.Client.Producer

	// Java sends a record that is larger than batch.size in a batch of its own, but franz-go would refuse it.
	// So the limit is never below the size of a batch that holds the largest record alone.
	const lengthPrefix, slack = 4, 4
	alone := lengthPrefix + recordbatch.HeaderBytes + recordbatch.RecordBytes(0, e.spec.Pool.Largest) + e.spec.Pool.LargestHeaders + slack
	for _, header := range e.newHeaders() {
		alone += len(header.Key) + len(header.Value) + slack
	}

	// A record that cannot fit the topic must fail here, alone. A broker's refusal would fail its partition's whole queue.
	const overestimate = 64 // of alone, and of franz-go's count before a broker has answered
	if limit := e.spec.Limit.Bytes; limit > 0 && alone > limit+overestimate && compressor == nil {
		alone = limit + lengthPrefix
	}

	batchBytes = min(batchBytes+lengthPrefix, settings.MaxRequestSize)
	batchBytes = max(batchBytes, alone)

	options := []kgo.Opt{
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(settings.Linger),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			if topic == "" { // franz-go checks its floor of 512 bytes with this call.
				return 512
			}
			return int32(batchBytes)
		}),
		kgo.BrokerMaxWriteBytes(int32(settings.MaxRequestSize)),
		kgo.MaxBufferedBytes(settings.BufferMemory),
		kgo.MaxBufferedRecords(e.bufferRecords(batchBytes)),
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
		// Producers that shared a transactional.id would fence each other.
		id := settings.TransactionalID
		if e.spec.Producers*e.spec.Workers > 1 {
			id = fmt.Sprintf("%s-%d", id, overall)
		}
		options = append(options, kgo.TransactionalID(id), kgo.TransactionTimeout(settings.TransactionTimeout))
	}
	return options
}

// bufferRecords returns how many records franz-go may buffer. Each takes about 250 bytes to keep track of,
// so buffer.memory alone does not bound memory when records are small. The limit leaves room for every
// partition's batches, and a longer queue would only add waiting.
func (e *clientEngine) bufferRecords(batchBytes int) int {
	const (
		fewest, most   = 50_000, 500_000
		waitingBatches = 3 // for each partition, beside those in flight
	)

	spec := e.spec
	settings := &spec.Client.Producer
	if settings.BufferMemoryGiven {
		return settings.BufferMemory // At one record for each byte, only the user's limit binds.
	}

	batches := (e.scope.To - e.scope.From) * (settings.MaxInFlight + waitingBatches)
	records := float64(batches) * float64(batchBytes) / spec.Pool.MeanSize
	records = min(max(records, fewest), most)

	// Thousands of producers with full queues would take gigabytes, here and in the brokers that read their requests.
	if spec.PerTopic {
		const sharedBytes, trackingBytes = 64 * units.MiB, 250
		records = min(records, sharedBytes/float64(spec.Producers)/(spec.Pool.MeanSize+trackingBytes))
	}
	return max(int(records), 1)
}

// loadTopics makes franz-go load each topic's metadata, which it does only when it is given a record for the
// topic. The partitioner turns these probe records down, so they never leave the client.
func (e *clientEngine) loadTopics(ctx context.Context) error {
	if err := e.begin(); err != nil {
		return err
	}

	answered := make(chan struct{}, len(e.scope.Topics))
	for _, topic := range e.scope.Topics {
		record := &kgo.Record{Topic: topic.Name, Partition: probe}
		e.cl.Produce(ctx, record, func(*kgo.Record, error) { answered <- struct{}{} })
	}

	for range e.scope.Topics {
		select {
		case <-answered:
		case <-ctx.Done():
			return fmt.Errorf("cannot load the topic's metadata: %w", ctx.Err())
		}
	}
	return nil
}
