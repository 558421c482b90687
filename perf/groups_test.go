package perf_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// fillEvenly writes so many records to each partition of the fake's topic.
func (b *bench) fillEvenly(each int) {
	cl := kafkatest.Client(b.t, b.Address, kgo.RecordPartitioner(kgo.ManualPartitioner()))

	var records []*kgo.Record
	for i := range 3 * each {
		records = append(records, &kgo.Record{Topic: kafkatest.Topic, Partition: int32(i % 3), Value: []byte("old")})
	}
	kafkatest.Must(b.t, cl.ProduceSync(b.ctx, records...).FirstErr())
}

// commitAs commits an offset in a topic's partition 0.
func (b *bench) commitAs(metadata, group, topic string, at int64) {
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, At: at, LeaderEpoch: -1, Metadata: metadata})
	kafkatest.Must(b.t, kadm.NewClient(kafkatest.Client(b.t, b.Address)).CommitAllOffsets(b.ctx, group, offsets))
}

// committedBy returns the sum of a group's offsets.
func (b *bench) committedBy(group string) (sum int64) {
	offsets, err := kadm.NewClient(kafkatest.Client(b.t, b.Address)).FetchOffsets(b.ctx, group)
	if !errors.Is(err, kerr.GroupIDNotFound) {
		kafkatest.Must(b.t, err)
	}
	offsets.Each(func(o kadm.OffsetResponse) { sum += o.At })
	return sum
}

func wantGroupRefused(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !errors.Is(err, perf.ErrBadInput) {
		t.Errorf("got error %v, want bad input", err)
	}
	for _, part := range append(parts, "--group", "--force") {
		wantErrorWith(t, "refusal", err, part)
	}
}

func TestAGroupIsRefusedUnlessKperfCommittedItsOffsets(t *testing.T) {
	const uuid = "-0b6e8a52-7c1d-4f3a-9e55-2d41c7a9b310"
	cases := []struct {
		name, metadata, topic, pairs string
		refused                      bool
	}{
		{"an application in Java", "", "orders", "", true},
		{"an application on another topic", "", "other", "", true},
		{"an application on franz-go", "kgo" + uuid, "orders", "", true},
		{"an application whose client.id the run has", "billing" + uuid, "orders", "client.id=billing", true},
		{"an application named like kperf", "kperf-billing" + uuid, "orders", "", true},
		{"this release", "kperf", "orders", "client.id=nightly", false},
		{"the first release", "kperf" + uuid, "orders", "", false},
		{"the first release as Apache's tool", "perf-consumer-client" + uuid, "orders", "", false},
		{"the first release on the embedded cluster", "kperf-0b6e8a527c1d4f3a9e552d41c7a9b310", "orders", "", false},
		{"the first release with a client.id of its own", "kperf-ci" + uuid, "orders", "client.id=kperf-ci", false},
	}

	atOnce(t, func(w *waiting) {
		for _, c := range cases {
			w.run(c.name, "topic=orders group=g num-records=30 "+c.pairs, func(t *testing.T, b *bench) {
				b.fillEvenly(20)
				kafkatest.Must(t, b.CreateTopic("other", 1, nil))
				b.commitAs(c.metadata, "g", c.topic, 5)

				force := ""
				if c.refused {
					for _, mode := range []perf.Mode{perf.ModeConsume, perf.ModeEndToEnd} {
						_, err := b.try(mode, "")
						wantGroupRefused(t, err, "offsets that kperf did not commit", "topic "+c.topic)
					}
					wantEqual(t, "offsets after the refusals", b.committedBy("g"), 5)
					force = "force=true"
				}

				wantNoWarning(t, b.succeed(perf.ModeConsume, force), "shared-group")
				wantEqual(t, "offsets after the run", b.committedBy("g"), 35)
			})
		}
	})
}

func TestAGroupWithAnApplicationsMemberIsRefused(t *testing.T) {
	classic := []kgo.Opt{kgo.ConsumerGroup("g"), kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(50 * time.Millisecond)}
	cases := []struct {
		name, clientID string
		options        []kgo.Opt
		want           string
	}{
		{"classic", "billing", classic, `"billing"`},
		{"with the run's client.id", "shop", classic, `"shop"`},
		{"named like Apache's tool", "perf-consumer-client", classic, `"perf-consumer-client"`},
		{"consumer", "billing", []kgo.Opt{kgo.ConsumerGroup("g"), kgo.ServerSideBalancer()}, `"billing"`},
		{"connect", "kperf", append([]kgo.Opt{kgo.GroupProtocol("connect")}, classic...), "connect group"},
		{"share", "kperf", []kgo.Opt{kgo.ShareGroup("g")}, "share group"},
	}

	atOnce(t, func(w *waiting) {
		for _, c := range cases {
			w.run(c.name, "topic=orders group=g num-records=1 client.id=shop", func(t *testing.T, b *bench) {
				b.fillEvenly(20)

				// A member fetches only once it has joined.
				fetching := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch, kmsg.ShareFetch}, Observe: true, Count: -1})
				options := append([]kgo.Opt{kgo.ClientID(c.clientID), kgo.ConsumeTopics("orders")}, c.options...)
				kafkatest.Client(t, b.Address, options...)
				kafkatest.Eventually(t, "the application fetches", func() bool { return fetching.Hits() > 0 })

				_, err := b.try(perf.ModeConsume, "")
				wantGroupRefused(t, err, c.want)

				if c.name == "classic" {
					wantWarning(t, b.succeed(perf.ModeConsume, "force=true"), "shared-group")
				}
			})
		}
	})
}

func TestAGroupThatCannotBeCheckedIsRefusedUnlessForced(t *testing.T) {
	cases := []struct {
		request kmsg.Key
		err     *kerr.Error
		want    string
	}{
		{kmsg.DescribeGroups, kerr.UnknownServerError, "DescribeGroups was refused with UNKNOWN_SERVER_ERROR"},
		{kmsg.DescribeGroups, kerr.GroupAuthorizationFailed, "Read on the group"},
		{kmsg.ConsumerGroupDescribe, kerr.UnknownServerError, "ConsumerGroupDescribe was refused with UNKNOWN_SERVER_ERROR"},
		{kmsg.ConsumerGroupDescribe, kerr.UnsupportedVersion, ""},
	}

	atOnce(t, func(w *waiting) {
		for _, c := range cases {
			w.run(c.request.Name()+" "+c.err.Message, "topic=orders group=g num-records=10", func(t *testing.T, b *bench) {
				b.fillEvenly(20)
				b.Fault(kfake.Fault{Keys: []kmsg.Key{c.request}, Err: c.err, Count: -1})

				if c.want == "" {
					b.succeed(perf.ModeConsume, "")
					return
				}
				_, err := b.try(perf.ModeConsume, "")
				wantGroupRefused(t, err, c.want)
				b.succeed(perf.ModeConsume, "force=true")
			})
		}
	})
}

func TestOnlyAGroupThatTheRunMadeIsDeleted(t *testing.T) {
	b := newBench(t, "topic=orders num-records=10")
	b.fillEvenly(20)

	fresh := "team-" + topics.Name("", false)
	b.succeed(perf.ModeConsume, "group="+fresh)
	wantEqual(t, "offsets of a new group with a temporary name", b.committedBy(fresh), 0)

	taken := "team-" + topics.Name("", false)
	b.commitAs("", taken, "orders", 5)
	_, err := b.try(perf.ModeConsume, "group="+taken)
	wantGroupRefused(t, err)

	b.succeed(perf.ModeConsume, "force=true group="+taken)
	wantEqual(t, "offsets of an application's group with such a name", b.committedBy(taken), 15)
}

func TestProcessesThatShareAGroupEachReadTheirCountOnce(t *testing.T) {
	cases := []struct {
		name, pairs string
		processes   int
	}{
		{"batch", "engine=batch", 3},
		{"client", "engine=client client.id=nightly", 3},
		{"cooperative", "assignment-strategy=cooperative-sticky", 3},
		{"consumer protocol", "group.protocol=consumer client.id=nightly", 3},
		{"more than partitions", "", 4},
	}

	atOnce(t, func(w *waiting) {
		for _, c := range cases {
			w.run(c.name, "topic=orders group=g num-records=100 throughput=100 "+c.pairs, func(t *testing.T, b *bench) {
				quick := map[string]string{"group.consumer.heartbeat.interval.ms": "50"}
				b.Fake = kafkatest.NewFake(t, kfake.BrokerConfigs(quick))
				b.fillEvenly(500)

				results := make([]*perf.Result, c.processes)
				errs := make([]error, c.processes)
				var all sync.WaitGroup
				for i := range results {
					process := bench{Fake: b.Fake, ctx: b.ctx, shared: b.shared}
					all.Go(func() { results[i], errs[i] = process.try(perf.ModeConsume, "") })
				}
				all.Wait()
				kafkatest.Must(t, errors.Join(errs...))

				warned := 0
				for i, r := range results {
					wantEqual(t, fmt.Sprint("failure of process ", i), r.Failure, "")
					wantEqual(t, fmt.Sprint("records of process ", i), r.Consume.Records, 100)
					if r.Warned("shared-group") {
						warned++
					}
				}
				wantAtLeast(t, "results that call the group shared", warned, 2)
				wantEqual(t, "offsets committed", b.committedBy("g"), int64(100*c.processes))

				wantNoWarning(t, b.succeed(perf.ModeConsume, "throughput=100k"), "shared-group")
				wantEqual(t, "offsets after a latecomer", b.committedBy("g"), int64(100*c.processes+100))
			})
		}
	})
}
