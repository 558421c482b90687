package inspect

import (
	"bytes"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/load/recordfile"
)

func describeOne(t *testing.T, cl *kgo.Client, topic string) *Topic {
	t.Helper()
	result, err := Read(t.Context(), cl, Options{Topic: topic, Window: time.Millisecond})
	kafkatest.Must(t, err)
	return &result.Topics[0]
}

// captureTo captures a topic into a new file, and returns its path and its records.
func captureTo(t *testing.T, cl *kgo.Client, topic *Topic, bounds Bounds) (string, *recordfile.File) {
	t.Helper()
	captured, err := Capture(t.Context(), cl, topic, bounds)
	kafkatest.Must(t, err)
	if captured.Bytes > bounds.Bytes || captured.Records > bounds.Records {
		t.Errorf("got %d records in %d bytes, want them within %+v", captured.Records, captured.Bytes, bounds)
	}

	path := filepath.Join(t.TempDir(), "captured.jsonl")
	kafkatest.Must(t, files.WritePrivate(path, captured.Content()))
	file, err := recordfile.Read(path)
	kafkatest.Must(t, err)
	return path, file
}

func TestACaptureHoldsTheCommittedRecordsAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	cl := writer(t, fake, kgo.TransactionalID("app"), kgo.RecordPartitioner(kgo.ManualPartitioner()))

	want := []recordfile.Record{
		{Key: []byte("tombstone")},
		{Key: []byte{}, Value: []byte{0, 0xff}, Headers: []kgo.RecordHeader{{Key: "h", Value: []byte{0xfe}}, {Key: "h"}}},
		{Value: []byte{}},
	}
	end := func(record *kgo.Record, how kgo.TransactionEndTry) {
		record.Topic = kafkatest.Topic
		kafkatest.Must(t, cl.BeginTransaction())
		cl.Produce(t.Context(), record, nil)
		kafkatest.Must(t, cl.Flush(t.Context()))
		kafkatest.Must(t, cl.EndTransaction(t.Context(), how))
	}
	for _, r := range want {
		end(&kgo.Record{Value: []byte("aborted")}, kgo.TryAbort)
		end(&kgo.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}, kgo.TryCommit)
	}
	kafkatest.OpenTransaction(t, fake.Address, kafkatest.Topic, "open")

	reader := kafkatest.Client(t, fake.Address)
	topic := describeOne(t, reader, kafkatest.Topic)
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		switch key := kmsg.Key(request.Key()); key {
		case kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.Fetch, kmsg.GetTelemetrySubscriptions, kmsg.PushTelemetry:
		default:
			t.Errorf("got a request %s, want only reads", key.Name())
		}
		return nil, nil, false
	})

	if _, file := captureTo(t, reader, topic, LargestCapture); !reflect.DeepEqual(file.Records, want) {
		t.Errorf("got %+v, want %+v", file.Records, want)
	}
}

func TestPartitionsKeepTheirSharesWhicheverBoundIsReached(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	cl := writer(t, fake, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for id, records := range []int{6000, 3000, 1000} {
		for range records {
			value := bytes.Repeat([]byte("x"), 50*(1+3*id))
			cl.Produce(t.Context(), &kgo.Record{Topic: kafkatest.Topic, Partition: int32(id), Value: value}, nil)
		}
		kafkatest.Must(t, cl.Flush(t.Context()))
	}

	for _, test := range []struct {
		name           string
		records, bytes int
		written        []int64
		want           []float64
	}{
		{"all", 100_000, 1e7, []int64{0, 0, 0}, []float64{0.6, 0.3, 0.1}},
		{"records", 1000, 1e7, []int64{0, 0, 0}, []float64{0.6, 0.3, 0.1}},
		{"bytes", 100_000, 2e5, []int64{0, 0, 0}, []float64{0.6, 0.3, 0.1}},
		{"a quiet window", 1000, 1e7, []int64{0, 0, 7}, []float64{0.6, 0.3, 0.1}},
		{"a busy window", 100_000, 1e7, []int64{400, 600, 1000}, []float64{0.2, 0.3, 0.5}},
	} {
		topic := describeOne(t, cl, kafkatest.Topic)
		for id, written := range test.written {
			topic.Partitions[id].Written = written
		}

		_, file := captureTo(t, cl, topic, Bounds{Records: test.records, Bytes: test.bytes, Time: time.Minute})
		for id, want := range test.want {
			got := float64(file.Logs[id].Records) / float64(len(file.Records))
			expectNear(t, fmt.Sprint(test.name, ": share of partition ", id), got, want, 0.02)
		}
	}
}

func TestACaptureSaysWhyItHasNothing(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	cl := writer(t, fake)
	expect := func(topic *Topic, bounds Bounds, want string) {
		t.Helper()
		if _, err := Capture(t.Context(), cl, topic, bounds); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	topic := describeOne(t, cl, kafkatest.Topic)
	expect(topic, LargestCapture, "it is empty")

	write(t, cl, kafkatest.Topic, 1, 3, 5000, 0)
	expect(topic, Bounds{Records: 10, Bytes: 1000, Time: time.Minute}, "too large for a file of 1")

	answerWith := func(code int16) {
		fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			if code == 0 {
				fake.KeepControl()
			}
			response, _ := request.ResponseKind().(*kmsg.FetchResponse)
			response.ErrorCode = code
			return response, nil, true
		})
	}
	answerWith(kerr.TopicAuthorizationFailed.Code)
	expect(topic, LargestCapture, "may not read topic orders")

	answerWith(0)
	expect(topic, Bounds{Records: 10, Bytes: 1e6, Time: 300 * time.Millisecond}, "within 300ms")
}
