package perf_test

import (
	"fmt"
	"hash/crc32"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// holdVersion replaces the bench's cluster with one that knows a request only up to a version, or with -1 not at all.
func (b *bench) holdVersion(request kmsg.Key, version int16) {
	versions := kversion.Tip()
	versions.SetMaxKeyVersion(request.Int16(), version)
	b.Fake = kafkatest.NewFake(b.t, kfake.MaxVersions(versions))
}

// serveOldFormat answers fetches from offset 0 with five messages of format 1.
func (b *bench) serveOldFormat(valueBytes int) {
	const beforeMagic, beforeCRC = 16, 12

	var messages []byte
	for offset := range int64(5) {
		message := kmsg.MessageV1{Offset: offset, Magic: 1, Value: make([]byte, valueBytes)}
		encoded := message.AppendTo(nil)
		message.MessageSize = int32(len(encoded) - beforeCRC)
		message.CRC = int32(crc32.ChecksumIEEE(encoded[beforeMagic:]))
		messages = message.AppendTo(messages)
	}

	b.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		fetch, _ := request.(*kmsg.FetchRequest)
		if len(fetch.Topics) == 0 || fetch.Topics[0].Partitions[0].FetchOffset > 0 {
			return nil, nil, false
		}

		partition := kmsg.NewFetchResponseTopicPartition()
		partition.HighWatermark = 5
		partition.RecordBatches = messages
		topic := kmsg.FetchResponseTopic{TopicID: fetch.Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{partition}}
		return &kmsg.FetchResponse{Version: fetch.Version, Topics: []kmsg.FetchResponseTopic{topic}}, nil, true
	})
}

func TestAnOldMessageFormatStopsTheBatchEngineBeforeAnyCommit(t *testing.T) {
	atOnce(t, func(w *waiting) {
		for _, valueBytes := range []int{1, 100} {
			w.run(fmt.Sprint(valueBytes, " bytes"), "topic=old partitions=1 num-records=5", func(t *testing.T, b *bench) {
				b.succeed(perf.ModeProduce, "")
				b.serveOldFormat(valueBytes)

				wantContains(t, "failure", b.run(perf.ModeConsume, "group=g engine=batch check.crcs=false").Failure, "--engine client")
				wantEqual(t, "offsets committed by the batch engine", b.committedBy("g"), 0)

				b.succeed(perf.ModeConsume, "group=g engine=client")
				wantEqual(t, "offsets committed by the client engine", b.committedBy("g"), 5)
			})
		}
	})
}

func TestTopicsWithoutIDsAreRead(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.holdVersion(kmsg.Metadata, 9)
		b.fillEvenly(20)

		for range 2 {
			b.succeed(perf.ModeConsume, "num-records=30 group=g")
		}
		wantEqual(t, "offsets committed", b.committedBy("g"), 60)
	})
}

func TestTheConsumerProtocolNeverFallsBackToClassic(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		b.fillEvenly(20)
		b.succeed(perf.ModeConsume, "num-records=30 group.protocol=consumer")

		b.holdVersion(kmsg.ConsumerGroupHeartbeat, -1)
		b.fillEvenly(20)
		_, err := b.try(perf.ModeConsume, "num-records=30 group.protocol=consumer")
		wantErrorWith(t, "on a cluster that lacks it", err, "set group.protocol=classic")
	})
}

func TestAnOffsetThatTheLogLacksIsResetWithAWarning(t *testing.T) {
	cases := []struct {
		name, pairs        string
		committed, records int64
		warning            string
	}{
		{"before the start, from latest", "from-latest=true", 2, 0, "log's end, offset 30"},
		{"before the start", "", 2, 20, "log's start, offset 10"},
		{"past the end", "", 500, 0, "log's end, offset 30"},
		{"inside the log, from latest", "from-latest=true", 25, 5, ""},
	}

	atOnce(t, func(w *waiting) {
		for _, c := range cases {
			w.bothEngines(c.name, func(t *testing.T, b *bench) {
				b.succeed(perf.ModeProduce, "topic=trimmed partitions=1 num-records=30")
				b.commitAs("kperf", "g", "trimmed", c.committed)
				b.deleteBefore("trimmed", 10)()

				r := b.run(perf.ModeConsume, "topic=trimmed group=g num-records=30 timeout=1500ms "+c.pairs)
				wantEqual(t, "records", r.Consume.Records, c.records)
				wantEqual(t, "offset committed", b.committedBy("g"), 30)
				wantEqual(t, "warned of a reset", r.Warned("offset-reset"), c.warning != "")
				wantContains(t, "warning", warningText(r, "offset-reset"), c.warning)
			})
		}
	})
}
