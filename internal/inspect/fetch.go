package inspect

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
)

// largeBatchBytes holds the largest batch that Kafka takes by default, and a little more.
const largeBatchBytes = 1100 << 10

// excerpt is a place in a partition to read from.
type excerpt struct {
	topic     *Topic
	partition Partition
	from      int64
	standsFor int64 // offsets: those of the window, or else all of the partition

	committedOnly bool // read as a read_committed consumer does; the excerpts of one fetch must agree
}

// receiver gets what was fetched for an excerpt.
type receiver func(e *excerpt, answer kmsg.FetchResponseTopicPartition, err error)

// fetchAll sends each leader one request for all its excerpts. It calls receive once for each, and never twice at a time.
func (in *inspection) fetchAll(ctx context.Context, excerpts []*excerpt, bytes int32, receive receiver) {
	byLeader := map[int32][]*excerpt{}
	for _, e := range excerpts {
		byLeader[e.partition.Leader] = append(byLeader[e.partition.Leader], e)
	}

	var turn sync.Mutex
	inTurn := func(e *excerpt, answer kmsg.FetchResponseTopicPartition, err error) {
		turn.Lock()
		defer turn.Unlock()
		receive(e, answer, err)
	}

	var leaders sync.WaitGroup
	for _, led := range byLeader {
		leaders.Go(func() { in.fetchFromLeader(ctx, led, bytes, inTurn) })
	}
	leaders.Wait()
}

func (in *inspection) fetchFromLeader(ctx context.Context, led []*excerpt, bytes int32, receive receiver) {
	var again []*excerpt
	in.fetch(ctx, led, bytes, func(e *excerpt, answer kmsg.FetchResponseTopicPartition, err error) {
		whole, _ := recordbatch.Extent(answer.RecordBatches)
		switch {
		case answer.ErrorCode == kerr.OffsetOutOfRange.Code:
			e.from = in.startNow(ctx, e)
			again = append(again, e)
		case err == nil && (whole == 0 || whole > int(bytes)):
			again = append(again, e)
		default:
			receive(e, answer, err)
		}
	})

	// Only the first partition of a request gets a batch that is over the limit, and not the marker that may follow it.
	for alone := range slices.Chunk(again, 1) {
		in.fetch(ctx, alone, max(bytes, largeBatchBytes), receive)
	}
}

// startNow returns where a partition starts, after retention has overtaken an excerpt.
func (in *inspection) startNow(ctx context.Context, e *excerpt) int64 {
	// If this fails, so does the next fetch, and that is noted.
	starts, _ := in.offsets(ctx, []topics.Partition{{Topic: e.topic.Name, ID: e.partition.ID}}, topics.Earliest)
	return starts[partition{topic: e.topic.Name, id: e.partition.ID}]
}

// fetch reads excerpts that have one leader.
func (in *inspection) fetch(ctx context.Context, led []*excerpt, bytes int32, answered receiver) {
	request := kmsg.NewPtrFetchRequest()
	if led[0].committedOnly {
		request.IsolationLevel = 1
	}

	names := map[[16]byte]string{}
	for _, e := range led {
		wanted := topics.Partition{Topic: e.topic.Name, TopicID: in.metadata.Topics[e.topic.Name].ID, ID: e.partition.ID}
		wanted.AddTo(request, e.from, bytes)
		names[wanted.TopicID] = wanted.Topic
	}

	answers := map[partition]kmsg.FetchResponseTopicPartition{}
	response, err := client.Fetch(ctx, in.cl.Broker(int(led[0].partition.Leader)), request)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
		for _, topic := range response.Topics {
			name := cmp.Or(topic.Topic, names[topic.TopicID]) // Newer versions of the protocol give only the id.
			for _, answer := range topic.Partitions {
				answers[partition{topic: name, id: answer.Partition}] = answer
			}
		}
	}

	for _, e := range led {
		answer := answers[partition{topic: e.topic.Name, id: e.partition.ID}]
		answered(e, answer, cmp.Or(err, kerr.ErrorForCode(answer.ErrorCode)))
	}
}
