package kafkatest

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

// disguises lets kfake store an idempotent producer's batches in any order. They go in under a negative producer id, whose
// sequence numbers it does not check, and get their own header back on the way to a consumer.
type disguises struct {
	mu      sync.Mutex
	headers map[string][]byte // the true part of a header, by its disguise
}

func (d *disguises) put(batch []byte) []byte {
	const atCRC, atAttributes, atProducerID = 17, 21, 43

	disguised := slices.Clone(batch)
	disguised[atProducerID] |= 0x80
	binary.BigEndian.PutUint32(disguised[atCRC:], crc32.Checksum(disguised[atAttributes:], crc32.MakeTable(crc32.Castagnoli)))

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.headers == nil {
		d.headers = map[string][]byte{}
	}
	d.headers[string(disguised[atCRC:recordbatch.HeaderBytes])] = slices.Clone(batch[atCRC:recordbatch.HeaderBytes])
	return disguised
}

func (d *disguises) lift(response []byte) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	for disguise, header := range d.headers {
		response = bytes.ReplaceAll(response, []byte(disguise), header)
	}
	return response
}

// Betray acknowledges the first two batches of a topic with one partition, and stores them in the given order, in which
// each may come any number of times. It returns a function that gives the number of records in the first.
func (f *Fake) Betray(order ...int) (firstRecords func() int64) {
	var records atomic.Int64
	var held [][]byte

	f.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.KeepControl()
		produce, _ := request.(*kmsg.ProduceRequest)
		topic := &produce.Topics[0]
		batch := f.disguises.put(topic.Partitions[0].Records)
		topic.Partitions[0].Records = batch

		switch len(held) {
		case 0:
			held = append(held, batch)
			records.Store(recordbatch.View(batch).Count())
			return &kmsg.ProduceResponse{Version: produce.Version, Topics: []kmsg.ProduceResponseTopic{
				{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: make([]kmsg.ProduceResponseTopicPartition, 1)},
			}}, nil, true
		case 1:
			held = append(held, batch)
			topic.Partitions = nil
			for _, i := range order {
				topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Records: held[i]})
			}
		}
		return nil, nil, false
	})
	return records.Load
}
