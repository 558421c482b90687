package inspect

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafkatest"
)

// inspectAround inspects a cluster on which exactly the given things happen, in a window that counts as one second.
func inspectAround(t *testing.T, fake *kafkatest.Fake, happen func()) *inspection {
	t.Helper()
	ctx := t.Context()
	in, err := begin(ctx, kafkatest.Client(t, fake.Address), "")
	kafkatest.Must(t, err)

	read := func(id int32, at time.Time) (starts, ends, sizes reading) {
		starts.at, ends.at, sizes.at = at, at, at
		starts.values, starts.err = in.offsets(ctx, in.ledBy(id), topics.Earliest)
		ends.values, ends.err = in.offsets(ctx, in.ledBy(id), topics.Latest)
		sizes.values, sizes.err = in.sizes(ctx, id)
		return starts, ends, sizes
	}

	in.watched = map[int32]*watched{}
	for _, id := range in.metadata.Brokers.NodeIDs() {
		w := new(watched)
		w.starts.before, w.ends.before, w.sizes.before = read(id, in.Time)
		in.watched[id] = w
	}

	happen()
	for id, w := range in.watched {
		w.starts.after, w.ends.after, w.sizes.after = read(id, in.Time.Add(time.Second))
	}

	in.describe(ctx, Options{SampleBusy: true})
	return in
}

// write sends batches of records of a size, whose keys go round so many. With 0 they have none.
func write(t *testing.T, cl *kgo.Client, topic string, batches, records, size, keys int) {
	t.Helper()
	for batch := range batches {
		for i := range records {
			record := &kgo.Record{Topic: topic}
			if keys > 0 {
				record.Key = fmt.Appendf(nil, "secret%04d", (batch*records+i)%keys)
			}
			record.Value = make([]byte, size-len(record.Key))
			_, _ = rand.Read(record.Value[:len(record.Value)/4]) // It never fails.
			cl.Produce(t.Context(), record, nil)
		}
		kafkatest.Must(t, cl.Flush(t.Context()))
	}
}

func writer(t *testing.T, fake *kafkatest.Fake, options ...kgo.Opt) *kgo.Client {
	plain := []kgo.Opt{kgo.ManualFlushing(), kgo.ProducerBatchCompression(kgo.NoCompression())}
	return kafkatest.Client(t, fake.Address, append(plain, options...)...)
}

func expectNear(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if math.Abs(got-want) > share*want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestRatesAreThoseWrittenWhateverElseHappensToTheLog(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	for _, name := range []string{"plain", "deleted", "transactional", "large"} {
		kafkatest.Must(t, fake.CreateTopic(name, 1, nil))
	}
	kafkatest.Must(t, fake.CreateTopic("compacted", 1, map[string]string{"cleanup.policy": "compact"}))

	cl := writer(t, fake)
	write(t, cl, "deleted", 10, 10, 100, 0)
	write(t, cl, "compacted", 2, 10, 1000, 5)

	in := inspectAround(t, fake, func() {
		write(t, cl, "plain", 10, 10, 1000, 0)

		write(t, cl, "deleted", 10, 10, 1000, 0)
		kafkatest.Must(t, fake.DeleteRecords("deleted", 0, 150))

		fake.Compact()
		write(t, cl, "compacted", 10, 10, 1000, 5)

		transactor := writer(t, fake, kgo.TransactionalID("one"))
		for range 10 {
			kafkatest.Must(t, transactor.BeginTransaction())
			write(t, transactor, "transactional", 1, 1, 10_000, 0)
			write(t, transactor, "large", 1, 1, 400_000, 0)
			kafkatest.Must(t, transactor.EndTransaction(t.Context(), kgo.TryCommit))
		}
	})

	tests := map[string]struct{ records, bytes float64 }{
		"plain": {100, 100_000}, "deleted": {100, 100_000}, "compacted": {100, 100_000},
		"transactional": {10, 100_000}, "large": {10, 4_000_000}, kafkatest.Topic: {0, 0},
	}
	for name, want := range tests {
		expectNear(t, name+": records a second", in.topic(name).RecordsPerSec, want.records, 0.001)
		expectNear(t, name+": bytes a second", *in.topic(name).BytesPerSec, want.bytes, 0.03)
	}
	if len(in.Lacks) > 0 {
		t.Errorf("got %v, want no evidence lacking", in.Notes)
	}
}

func TestASampleShowsKeysCodecAndBatchesButNoContent(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	kafkatest.Must(t, fake.CreateTopic("wide", 24, nil))
	kafkatest.Must(t, fake.CreateTopic("zipped", 1, nil))

	in := inspectAround(t, fake, func() {
		write(t, writer(t, fake), "wide", 1, 6000, 50, 2000)
		write(t, writer(t, fake, kgo.ProducerBatchCompression(kgo.ZstdCompression())), "zipped", 5, 20, 1000, 0)
	})

	expectNear(t, "keys, from half of the partitions", in.topic("wide").Sample.Keys.Estimate, 2000, 0.15)

	zipped := in.topic("zipped").Sample
	expectNear(t, "compression ratio", zipped.CompressionRatio, 4, 0.1)
	if zipped.Codec != client.Zstd || zipped.Keys != nil || zipped.BatchRecords != 20 || zipped.RecordBytes != 1000 || zipped.Producers != 1 {
		t.Errorf("got %+v, want one producer's zstd batches of 20 records, of 1,000 bytes and no key", zipped)
	}
	if sample := in.topic(kafkatest.Topic).Sample; sample != nil {
		t.Errorf("an idle topic: got the sample %+v, want none", sample)
	}

	saved, err := json.Marshal(in.Result)
	kafkatest.Must(t, err)
	if strings.Contains(string(saved), "secret") {
		t.Error("got a key in the result, want none")
	}
}

func TestAPartitionCountsInASampleByWhatWasWrittenToIt(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	kafkatest.Must(t, fake.CreateTopic("compacted", 2, map[string]string{"cleanup.policy": "compact"}))
	kafkatest.Must(t, fake.CreateTopic("deleted", 2, nil))
	kafkatest.Must(t, fake.CreateTopic("zipped", 2, nil))

	into := func(id int, options ...kgo.Opt) *kgo.Client {
		always := func(string) func(*kgo.Record, int) int { return func(*kgo.Record, int) int { return id } }
		return writer(t, fake, append(options, kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(always)))...)
	}

	in := inspectAround(t, fake, func() {
		for _, topic := range []string{"compacted", "deleted"} {
			write(t, into(0), topic, 20, 1000, 100, 50)
			write(t, into(1), topic, 4, 10, 10_000, 50)
		}
		kafkatest.Must(t, fake.DeleteRecords("deleted", 0, 1000))

		write(t, into(0, kgo.ProducerBatchCompression(kgo.ZstdCompression())), "zipped", 20, 1000, 100, 0)
		write(t, into(1), "zipped", 4, 10, 10_000, 0)
	})

	const payloadBytes, records, framing = 20_000*100 + 40*10_000, 20_040, 9
	for _, name := range []string{"compacted", "deleted", "zipped"} {
		expectNear(t, name+": bytes of a record", in.topic(name).Sample.RecordBytes, float64(payloadBytes)/records, 0.001)
	}
	for _, name := range []string{"compacted", "deleted"} {
		expectNear(t, name+": bytes a second", *in.topic(name).BytesPerSec, payloadBytes+records*framing, 0.02)
	}
	if got := in.topic("zipped").Sample.Codec; got != client.Zstd {
		t.Errorf("got the codec %s, want zstd, which has the most bytes", got)
	}
}

func TestOnlyGroupsThatAreAtWorkCountAsReading(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	kafkatest.Must(t, fake.CreateTopic("one", 1, nil))
	cl := writer(t, fake)
	write(t, cl, "one", 1, 10, 10, 0)

	commit := func(group string, at int64) {
		var offsets kadm.Offsets
		offsets.AddOffset("one", 0, at, -1)
		kafkatest.Must(t, kadm.NewClient(cl).CommitAllOffsets(t.Context(), group, offsets))
	}
	commit("stopped", 10)
	commit("moved-on", 5)
	commit("far-behind", 1)

	kafkatest.Client(t, fake.Address, kgo.ConsumerGroup("moved-on"), kgo.ConsumeTopics(kafkatest.Topic), kgo.FetchMaxWait(50*time.Millisecond))
	_, err := fake.WaitGroupStable(t.Context(), "moved-on", 1)
	kafkatest.Must(t, err)

	in := inspectAround(t, fake, func() {
		write(t, cl, "one", 1, 10, 10, 0)
		commit("self-assigned", 15)
		commit("far-behind", 3)
	})

	want := map[string]map[string]int{
		"stopped": {}, "moved-on": {kafkatest.Topic: 1}, "self-assigned": {"one": 1}, "far-behind": {"one": 1},
	}
	got := map[string]map[string]int{}
	for _, group := range in.Groups {
		got[group.Name] = group.Reading
	}
	if !maps.EqualFunc(got, want, maps.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhatAnAccountMayNotReadIsNamed(t *testing.T) {
	t.Parallel()
	tests := map[Evidence]kfake.Fault{
		OfRecords: {Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed},
		OfConfigs: {Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.TopicAuthorizationFailed},
		OfSizes:   {Keys: []kmsg.Key{kmsg.DescribeLogDirs}, Err: kerr.ClusterAuthorizationFailed, TopLevel: true},
	}

	for evidence, fault := range tests {
		fake := kafkatest.NewFake(t)
		fault.Count = -1
		fake.Fault(fault)

		in := inspectAround(t, fake, func() { write(t, writer(t, fake), kafkatest.Topic, 1, 10, 100, 0) })
		if !slices.Equal(in.Lacks, []Evidence{evidence}) {
			t.Errorf("got %v lacking, want %s", in.Lacks, evidence)
		}
		expectNear(t, "records a second without "+string(evidence), in.topic(kafkatest.Topic).RecordsPerSec, 10, 0)
	}
}
