package embedded

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafkatest"
)

type harness struct {
	*Cluster
	t       *testing.T
	address string
	admin   *kadm.Client
}

func start(t *testing.T, maxDisk int64) *harness {
	return startWith(t, Config{Brokers: 3, MaxDisk: maxDisk})
}

func startWith(t *testing.T, config Config) *harness {
	t.Parallel()
	config.Dir = t.TempDir()
	c, err := Start(config)
	kafkatest.Must(t, err)
	t.Cleanup(c.Close)
	address := strings.Join(c.Addresses(), ",")
	return &harness{c, t, address, kadm.NewClient(kafkatest.Client(t, address, kgo.AlwaysRetryEOF()))}
}

// create makes the topic "t".
func (h *harness) create(partitions int32, replication int16) {
	_, err := h.admin.CreateTopic(h.t.Context(), partitions, replication, nil, "t")
	kafkatest.Must(h.t, err)
}

func (h *harness) producer(options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.AlwaysRetryEOF()) // Otherwise a broker that fails during a handshake fails the records.
	return kafkatest.Client(h.t, h.address, append(options, kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(20_000), kgo.ProducerLinger(0))...)
}

func (h *harness) write(cl *kgo.Client, topic string, count int) error {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Value: bytes.Repeat([]byte{byte(i)}, 1000)}
	}
	return cl.ProduceSync(h.t.Context(), records...).FirstErr()
}

// diskBytes sums the files under a folder, any of which retention may remove meanwhile.
func diskBytes(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// checkFollowers reads every follower's files, which must hold each batch that the leader has kept.
func (h *harness) checkFollowers(topic string, followers int) {
	h.t.Helper()
	for id, p := range h.allTopics()[0].partitions {
		for _, r := range p.replicas {
			r.mu.Lock()
			leader := h.fake.PartitionInfo(topic, int32(id))
			names, _ := filepath.Glob(filepath.Join(r.dir, "*.log"))

			next := leader.LogStartOffset
			for _, name := range names {
				data, err := os.ReadFile(name)
				kafkatest.Must(h.t, err)
				for batch := range recordbatch.All(data) {
					if batch.Intact() && batch.FirstOffset() <= next {
						next = max(next, batch.NextOffset())
					}
				}
			}
			r.mu.Unlock()
			if next != leader.HighWatermark || next == 0 || len(p.replicas) != followers {
				h.t.Errorf("broker %d holds partition %d up to %d of %d", r.broker, id, next, leader.HighWatermark)
			}
		}
	}
}

func TestMetadataTellsWhereTheReplicasAre(t *testing.T) {
	h := start(t, 1e9)
	h.create(4, 2)
	_, err := h.admin.CreatePartitions(t.Context(), 2, "t")
	kafkatest.Must(t, err)
	described, err := h.admin.ListTopics(t.Context(), "t")
	kafkatest.Must(t, err)

	for id, p := range h.allTopics()[0].partitions {
		want := []int32{int32(id % 3), int32((id + 1) % 3)}
		if got := described["t"].Partitions[int32(id)]; got.Leader != want[0] || !slices.Equal(got.Replicas, want) ||
			p.replicas[0].broker != want[1] {
			t.Errorf("partition %d: got %+v, want its leader and first follower to be %v", id, got, want)
		}
	}

	kafkatest.Must(t, h.write(h.producer(), "t", 60))
	h.checkFollowers("t", 1)
}

func TestFollowersHoldWhatAcksAllAcknowledgedAndDropADeletedTopic(t *testing.T) {
	h := start(t, 1e9)
	for range 2 { // the second time under the same name
		cl := h.producer(kgo.AllowAutoTopicCreation(), kgo.TransactionalID("tx"))
		kafkatest.Must(t, cl.BeginTransaction())
		kafkatest.Must(t, h.write(cl, "made-on-demand", 600))
		h.checkFollowers("made-on-demand", 2)
		kafkatest.Must(t, cl.EndTransaction(t.Context(), kgo.TryCommit))
		kafkatest.ReadAll(t, h.address, "made-on-demand", 600, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
		_, err := h.admin.DeleteTopic(t.Context(), "made-on-demand")
		kafkatest.Must(t, err)
		if left := diskBytes(h.config.Dir); left > 50_000 {
			t.Errorf("got %d bytes left, want at most 50,000", left)
		}
	}
}

func TestAPausedFollowerBlocksAcksAllAndConsumersButNotAcksOne(t *testing.T) {
	h := start(t, 1e9)
	h.create(1, 3)
	h.followers[2].paused.Lock()
	leaderOnly := h.write(h.producer(kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite()), "t", 1)
	batch := recordbatch.Encode([][]byte{{1}}, nil)
	batch.Stamp(1, recordbatch.NoProducer, 0)
	request := &kmsg.ProduceRequest{TimeoutMillis: 200, Topics: []kmsg.ProduceRequestTopic{
		{TopicID: h.allTopics()[0].id, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.Bytes}}},
	}}
	response, all := request.RequestWith(t.Context(), h.producer().Broker(0))
	if all == nil {
		all = kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 700*time.Millisecond)
	defer cancel()
	early := kafkatest.Client(t, h.address, kgo.ConsumeTopics("t")).PollFetches(ctx).NumRecords()
	h.followers[2].paused.Unlock()
	if leaderOnly != nil || !errors.Is(all, kerr.RequestTimedOut) || early > 0 {
		t.Errorf("got errors %v at acks=1 and %v at acks=all, and %d records read early; want only a timeout at acks=all", leaderOnly, all, early)
	}

	kafkatest.Must(t, h.write(h.producer(), "t", 1))
	h.checkFollowers("t", 2)
}

func TestOldSegmentsGoUnlessTheTopicKeepsAll(t *testing.T) {
	const maxDisk = 6e6
	h := start(t, maxDisk)
	h.create(3, 3)
	cl := h.producer()
	for range 30 {
		kafkatest.Must(t, h.write(cl, "t", 300))
	}

	kafkatest.Eventually(t, "the logs fit", func() bool { return diskBytes(h.config.Dir) <= maxDisk })
	h.checkFollowers("t", 2)
	_, err := h.admin.CreateTopic(t.Context(), 1, 3, map[string]*string{"retention.bytes": new("-1")}, "kept")
	kafkatest.Must(t, err)
	kafkatest.Must(t, h.write(cl, "kept", 3000))
	h.withFake(func(fake *kfake.Cluster) { h.trim(fake, h.allTopics()) })
	if start := h.fake.PartitionInfo("kept", 0).LogStartOffset; start != 0 {
		t.Errorf("%d records of a topic that keeps all were dropped", start)
	}
}

func TestGarbageOnThePortIsSurvived(t *testing.T) {
	h := start(t, 1e9)
	frames := [][]byte{[]byte("GET / HTTP/1.1\r\n\r\n"), {0xff, 0xff, 0xff, 0xff}, {0, 0, 0, 0},
		{0, 0, 0, 10, 0x7f, 0x7f, 0, 0, 0, 0, 0, 1, 0xff, 0xff}}

	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 { // a sound header on a body of noise
		frame := make([]byte, 14+random.IntN(40))
		for i := range frame[14:] {
			frame[14+i] = byte(random.IntN(3) * random.IntN(2))
		}
		binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
		frame[5], frame[7] = byte(random.IntN(95)), byte(random.IntN(12))
		frames = append(frames, frame)
	}

	for _, frame := range frames {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", h.Addresses()[0])
		kafkatest.Must(t, err)
		_, err = conn.Write(frame)
		kafkatest.Must(t, errors.Join(err, conn.SetReadDeadline(time.Now().Add(5*time.Millisecond))))
		_, _ = io.ReadAtLeast(conn, frame, 1) // an answer or a hang-up will do
		conn.Close()
	}

	if _, err := h.admin.CreateTopic(t.Context(), 2e9, 1, nil, "huge"); !errors.Is(err, kerr.InvalidPartitions) {
		t.Errorf("got error %v for two billion partitions, want INVALID_PARTITIONS", err)
	}

	h.create(3, 3)
	kafkatest.Must(t, h.write(h.producer(), "t", 10))
	if !strings.HasPrefix(h.address, "127.0.0.1:") {
		t.Errorf("got the address %s, want one on loopback", h.address)
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		c, err := Start(Config{Brokers: 3, Dir: b.TempDir(), MaxDisk: 1e9})
		kafkatest.Must(b, err)
		c.Close()
	}
}
