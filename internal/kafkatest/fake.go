// Package kafkatest helps tests: a fake cluster that misbehaves on demand, and the kperf binary as a user runs it.
package kafkatest

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic is the topic that a Fake starts with. Broker i leads its partition i.
const Topic = "orders"

// Fake is three kfake brokers, which kperf takes for someone else's cluster.
type Fake struct {
	*kfake.Cluster
	Address string
	// The delays, in nanoseconds, of each broker's answers and of a connection's first answer.
	AnswerDelay  [3]atomic.Int64
	ConnectDelay atomic.Int64
	// While Paused is set, the brokers leave what they are sent unread, as a stopped process does.
	Paused atomic.Bool

	disguises disguises
}

// NewFake starts a cluster for one test.
func NewFake(t testing.TB, options ...kfake.Opt) *Fake {
	t.Helper()
	f, next := new(Fake), 0
	listen := kfake.ListenFn(func(network, address string) (net.Listener, error) {
		inner, err := new(net.ListenConfig).Listen(context.Background(), network, address)
		next++
		return slowListener{inner, f, next - 1}, err
	})
	var err error
	f.Cluster, err = kfake.NewCluster(append(options, listen, kfake.SeedTopics(3, Topic))...)
	Must(t, err)
	t.Cleanup(f.Close)
	t.Cleanup(func() { f.Paused.Store(false) })
	for i := range int32(3) {
		Must(t, f.MoveTopicPartition(Topic, i, i))
	}

	f.Address = strings.Join(f.ListenAddrs(), ",")
	return f
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition, for longer than any busy machine needs.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// Client returns a plain client for one test.
func Client(t testing.TB, address string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	cl, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(address, ",")...), kgo.MetadataMinAge(10*time.Millisecond))...)
	Must(t, err)
	t.Cleanup(cl.Close)
	return cl
}

// ReadAll returns so many records from the start of a topic.
func ReadAll(t testing.TB, address, topic string, count int, options ...kgo.Opt) (records []*kgo.Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for cl := Client(t, address, append(options, kgo.ConsumeTopics(topic))...); len(records) < count; {
		fetches := cl.PollFetches(ctx)
		Must(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

// Stored returns the records and batch bytes in a topic.
func (f *Fake) Stored(topic string) (records, bytes int64) {
	for _, p := range f.PartitionInfos(topic) {
		records, bytes = records+p.HighWatermark, bytes+p.NumBytes
	}
	return records, bytes
}

// OnProduce sees each produce request, counted from 1, before the cluster does. It reports false to leave one unanswered.
func (f *Fake) OnProduce(see func(number int, request *kmsg.ProduceRequest) (answer bool)) {
	number := 0
	f.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.KeepControl()
		produce, _ := request.(*kmsg.ProduceRequest)
		number++
		return nil, nil, !see(number, produce)
	})
}

// Faults are ways for a cluster to betray a producer, by what each adds to the count of lost, duplicated and reordered records.
var Faults = map[[3]int64]func([]kmsg.Record) []kmsg.Record{
	{1, 0, 0}: func(r []kmsg.Record) []kmsg.Record { return r[1:] },
	{0, 1, 0}: func(r []kmsg.Record) []kmsg.Record { return append(r, r[0]) },
	{0, 0, 1}: func(r []kmsg.Record) []kmsg.Record { r[0], r[1] = r[1], r[0]; return r },
}

// Tamper edits a request's first batch, and reports false if that has too few records.
func Tamper(request *kmsg.ProduceRequest, edit func([]kmsg.Record) []kmsg.Record) bool {
	raw := &request.Topics[0].Partitions[0].Records
	var batch kmsg.RecordBatch
	if batch.ReadFrom(*raw) != nil || batch.NumRecords < 2 {
		return false
	}

	records, _ := kfake.BatchRecords(batch) // The batch is kperf's, so it is valid.
	records, batch.Records = edit(records), nil
	for i, record := range records {
		record.OffsetDelta, record.Length = int32(i), 0
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}

	batch.NumRecords = int32(len(records))
	batch.LastOffsetDelta = int32(len(records) - 1)
	batch.Length = int32(49 + len(batch.Records))
	*raw = batch.AppendTo(nil)
	binary.BigEndian.PutUint32((*raw)[17:], crc32.Checksum((*raw)[21:], crc32.MakeTable(crc32.Castagnoli)))
	return true
}

type slowListener struct {
	net.Listener
	fake   *Fake
	broker int
}

func (l slowListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &slowConn{conn, l, l.fake.ConnectDelay.Load()}, err
}

type slowConn struct {
	net.Conn
	from  slowListener
	first int64
}

func (c *slowConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	for c.from.fake.Paused.Load() {
		time.Sleep(10 * time.Millisecond)
	}
	return n, err
}

func (c *slowConn) Write(p []byte) (int, error) {
	time.Sleep(time.Duration(c.first + c.from.fake.AnswerDelay[c.from.broker].Load()))
	c.first = 0
	return c.Conn.Write(c.from.fake.disguises.lift(p))
}
