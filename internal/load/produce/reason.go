package produce

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
)

// Error is one kind of error and the records that it ended.
type Error struct {
	Kind, Message string
	Records       int64
}

// NoAnswer is the kind of error of records about which the brokers said nothing.
const NoAnswer = "NO_ANSWER"

// provesNotStored reports whether an error rules out that the broker stored the records.
func (s *Spec) provesNotStored(err error) bool {
	code, refused := errors.AsType[*kerr.Error](err)

	switch code {
	case kerr.RequestTimedOut, kerr.NotEnoughReplicasAfterAppend, kerr.UnknownServerError, kerr.NetworkException:
		return false

	// A leader that has appended a batch gives these if it loses the partition while it waits for its followers.
	case kerr.NotLeaderForPartition, kerr.KafkaStorageError, kerr.UnknownTopicOrPartition:
		return s.Client.Producer.Acks != client.AcksAll
	}
	return refused
}

// reasons follows the brokers' answers, to name the errors that end records. franz-go drops a broker's own words, and an
// engine that gives up on retries knows only that it did. So this keeps the words, and keeps the brokers' last error
// until that partition takes records again.
type reasons struct {
	spec  *Spec
	last  atomic.Pointer[standingRefusal]
	words sync.Map // the first reason that a broker gave with each *kerr.Error

	// These two count the brokers' answers about batches, since the load began.
	accepted, refused atomic.Int64
}

type standingRefusal struct {
	err  error
	slot int // -1 if it is not about one partition
	at   time.Time
}

// hear is given the responses that the producers get.
func (r *reasons) hear(response kmsg.Response) {
	layout := r.spec.Layout

	switch response := response.(type) {
	case *kmsg.ProduceResponse:
		for _, topic := range response.Topics {
			name := layout.Name(topic.Topic, topic.TopicID)
			for i := range topic.Partitions {
				r.noteWrite(name, &topic.Partitions[i])
			}
		}

	// A client sends nothing to a partition whose metadata has an error.
	case *kmsg.MetadataResponse:
		for _, topic := range response.Topics {
			r.note(kmsg.Metadata, -1, topic.ErrorCode)
			for _, partition := range topic.Partitions {
				if topic.Topic != nil && partition.Leader < 0 {
					r.note(kmsg.Metadata, layout.Slot(*topic.Topic, partition.Partition), partition.ErrorCode)
				}
			}
		}

	// Nor does it send while it lacks a producer id, or its transaction's coordinator turns it down.
	case *kmsg.InitProducerIDResponse:
		r.note(kmsg.InitProducerID, -1, response.ErrorCode)
	case *kmsg.EndTxnResponse:
		r.note(kmsg.EndTxn, -1, response.ErrorCode)
	case *kmsg.AddPartitionsToTxnResponse:
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				r.note(kmsg.AddPartitionsToTxn, -1, partition.ErrorCode)
			}
		}
	}
}

func (r *reasons) noteWrite(topic string, answer *kmsg.ProduceResponseTopicPartition) {
	last := r.last.Load()
	if answer.ErrorCode == 0 {
		r.accepted.Add(1)
		if last != nil && (last.slot < 0 || last.slot == r.spec.Layout.Slot(topic, answer.Partition)) {
			r.last.CompareAndSwap(last, nil)
		}
		return
	}

	r.refused.Add(1)
	r.note(kmsg.Produce, r.spec.Layout.Slot(topic, answer.Partition), answer.ErrorCode)

	// The batch's message only wraps those of its first records.
	words := answer.ErrorMessage
	if len(answer.ErrorRecords) > 0 {
		words = cmp.Or(answer.ErrorRecords[0].ErrorMessage, words)
	}
	if words != nil {
		r.words.LoadOrStore(kerr.TypedErrorForCode(answer.ErrorCode), *words)
	}
}

func (r *reasons) note(request kmsg.Key, slot int, code int16) {
	if err := refusal.Of(request, code, nil); err != nil {
		r.last.Store(&standingRefusal{err: err, slot: slot, at: time.Now()})
	}
}

// standing returns the error that the brokers keep giving, or nil. A broker that has been silent for longer than one
// retry takes is no longer refusing.
func (r *reasons) standing() error {
	settings := r.spec.Client
	last := r.last.Load()
	if last == nil || time.Since(last.at) >= settings.RequestTimeout+2*settings.RetryBackoffMax {
		return nil
	}
	return last.err
}

// describe puts an error that holds a code into words.
func (r *reasons) describe(err error) Error {
	found, _ := errors.AsType[*refusal.Error](refusal.In(kmsg.Produce, err))
	refused := *found
	if words, heard := r.words.Load(refused.Code); heard {
		refused.Reason, _ = words.(string)
	}

	sentences := []string{refused.Explanation()}
	keyless := !r.spec.Pool.Keyed()

	switch code := refused.Code; {
	case keyless && (code == kerr.InvalidRecord || code == kerr.CorruptMessage):
		sentences = append(sentences, "A compacted topic needs keys, which --key-distribution gives.")
	case code == kerr.MessageTooLarge && r.spec.Limit.Bytes == 0:
		sentences = append(sentences, "With the ACL DescribeConfigs on the topic, kperf keeps its batches to that limit.")
	case code.Retriable:
		sentences = append(sentences, "If the cause passes, raise retries or delivery.timeout.ms.")
	}
	return Error{Kind: refused.Code.Message, Message: strings.Join(sentences, " ")}
}

// name says what ended records.
func (r *reasons) name(err error) Error {
	if _, refused := errors.AsType[*kerr.Error](err); refused {
		return r.describe(err)
	}
	if standing := r.standing(); standing != nil {
		return r.describe(standing)
	}

	gaveUp := errors.Is(err, kgo.ErrRecordTimeout) ||
		errors.Is(err, kgo.ErrClientClosed) ||
		errors.Is(err, context.Canceled)
	if gaveUp {
		return Error{Kind: NoAnswer, Message: "The broker did not answer in time."}
	}
	return Error{Kind: "CLIENT_ERROR", Message: err.Error()}
}
