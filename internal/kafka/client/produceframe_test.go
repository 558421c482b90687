package client

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAProduceFrameIsTheRequestThatKmsgWouldWrite(t *testing.T) {
	config := &Config{ID: "kperf", RequestTimeout: 30 * time.Second, Producer: Producer{Acks: AcksAll}}
	batches := []ProduceBatch{
		{Topic: "orders", TopicID: [16]byte{1}, Partition: 0, Header: []byte("small"), Body: []byte("body")},
		{Topic: "orders", TopicID: [16]byte{1}, Partition: 7, Header: []byte("large"), Body: bytes.Repeat([]byte("x"), 2*gatheredBytes)},
		{Topic: "clicks", TopicID: [16]byte{2}, Partition: 3, Header: []byte("medium"), Body: bytes.Repeat([]byte("y"), 2*copiedBytes)},
	}

	request := kmsg.ProduceRequest{Acks: -1, TimeoutMillis: 30_000}
	for _, ofTopic := range [][]ProduceBatch{batches[:2], batches[2:]} {
		topic := kmsg.ProduceRequestTopic{Topic: ofTopic[0].Topic, TopicID: ofTopic[0].TopicID}
		for _, batch := range ofTopic {
			records := slices.Concat(batch.Header, batch.Body)
			topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: batch.Partition, Records: records})
		}
		request.Topics = append(request.Topics, topic)
	}

	for request.Version = firstProduce; request.Version <= lastProduce; request.Version++ {
		for _, scatter := range []bool{true, false} {
			frame := produceFrame{config: config, version: request.Version, scatter: scatter}

			for correlation := int32(1); correlation <= 2; correlation++ {
				var got bytes.Buffer
				frame.build(batches)
				err := frame.writeTo(&got)

				want := kmsg.NewRequestFormatter(kmsg.FormatterClientID("kperf")).AppendRequest(nil, &request, correlation)
				if err != nil || !bytes.Equal(got.Bytes(), want) {
					t.Errorf("version %d, request %d, scatter %t: got error %v and %d bytes that differ from kmsg's %d",
						request.Version, correlation, scatter, err, got.Len(), len(want))
				}
			}
		}
	}
}
