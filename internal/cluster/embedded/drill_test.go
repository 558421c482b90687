package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/link"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafkatest"
)

const (
	shortSession = 400 * time.Millisecond
	longSession  = time.Hour
)

func drillConfig(session time.Duration) Config {
	settings := map[string]string{"broker.session.timeout.ms": strconv.FormatInt(session.Milliseconds(), 10)}
	return Config{Brokers: 3, MaxDisk: 1e9, Drilled: true, BrokerConfigs: settings}
}

func linked(t *testing.T, config Config) Config {
	config.Links = link.New(link.Shape{})
	t.Cleanup(config.Links.Close)
	return config
}

// at returns a new connection to one broker.
func (h *harness) at(broker int32) *kgo.Broker {
	return kafkatest.Client(h.t, h.Addresses()[broker]).SeedBrokers()[0]
}

// metadata is what a broker says of the cluster, with the partitions of "t" in order.
func (h *harness) metadata(from *kgo.Broker) (brokers []int32, partitions []kmsg.MetadataResponseTopicPartition) {
	h.t.Helper()
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new("t")}}}
	response, err := request.RequestWith(h.t.Context(), from)
	kafkatest.Must(h.t, err)

	for _, b := range response.Brokers {
		brokers = append(brokers, b.NodeID)
	}
	partitions = response.Topics[0].Partitions
	slices.SortFunc(partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return int(a.Partition - b.Partition) })
	return brokers, partitions
}

// state gives the brokers, and then each partition as leader and ISR: "[0 1] 0[0 1] 1[1 0]".
func (h *harness) state(from *kgo.Broker) string {
	brokers, partitions := h.metadata(from)
	state := fmt.Sprint(brokers)
	for _, p := range partitions {
		state += fmt.Sprintf(" %d%v", p.Leader, p.ISR)
	}
	return state
}

func (h *harness) expect(asked int32, want string) {
	h.t.Helper()
	if got := h.state(h.at(asked)); got != want {
		h.t.Fatalf("got the state %s, want %s", got, want)
	}
}

func (h *harness) await(asked int32, want string) {
	h.t.Helper()
	from := h.at(asked)
	kafkatest.Eventually(h.t, "the state is "+want, func() bool { return h.state(from) == want })
}

// produce sends one record to partition 0 of "t", without retries.
func (h *harness) produce(to *kgo.Broker) error {
	batch := recordbatch.Encode([][]byte{{1}}, nil)
	batch.Stamp(1, recordbatch.NoProducer, 0)
	request := &kmsg.ProduceRequest{Topics: []kmsg.ProduceRequestTopic{
		{TopicID: h.allTopics()[0].id, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.Bytes}}},
	}, TimeoutMillis: 60_000}

	response, err := request.RequestWith(h.t.Context(), to)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}

func (h *harness) leaderOnly() *kgo.Client {
	return h.producer(kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
}

func (h *harness) refuses(broker int32) bool {
	conn, err := new(net.Dialer).DialContext(h.t.Context(), "tcp", h.Addresses()[broker])
	if err == nil {
		conn.Close()
	}
	return err != nil
}

func (h *harness) endOffset() int64 {
	ends, err := h.admin.ListEndOffsets(h.t.Context(), "t")
	kafkatest.Must(h.t, errors.Join(err, ends.Error()))
	return ends["t"][0].Offset
}

func TestAStoppedBrokerHandsOverAndReturnsAsAFollower(t *testing.T) {
	sink := drillConfig(longSession)
	sink.Sink = true
	configs := map[string]Config{"plain": drillConfig(longSession), "linked": linked(t, drillConfig(longSession)), "sink": sink}

	t.Parallel()
	for name, config := range configs {
		t.Run(name, func(t *testing.T) {
			h := startWith(t, config)
			h.create(3, 3)
			cl := h.producer()
			kafkatest.Must(t, h.write(cl, "t", 30))
			_, before := h.metadata(h.at(1))

			kafkatest.Must(t, h.Stop(t.Context(), 0))
			h.expect(1, "[1 2] 1[1 2] 1[1 2] 2[2 1]")
			_, after := h.metadata(h.at(1))
			if after[0].LeaderEpoch != before[0].LeaderEpoch+1 || after[1].LeaderEpoch != before[1].LeaderEpoch {
				t.Errorf("got the partitions %+v after %+v, want the epoch to rise only where the leader moved", after, before)
			}
			if !h.refuses(0) {
				t.Error("got a connection to a stopped broker, want a refusal")
			}
			kafkatest.Must(t, h.write(cl, "t", 30))

			kafkatest.Must(t, h.Revive(t.Context(), 0))
			h.await(0, "[0 1 2] 1[0 1 2] 1[1 2 0] 2[2 0 1]")
			kafkatest.Must(t, h.ElectPreferred(t.Context()))
			h.expect(0, "[0 1 2] 0[0 1 2] 1[1 2 0] 2[2 0 1]")
			kafkatest.Must(t, h.write(cl, "t", 30))
		})
	}
}

func TestACrashedBrokerCountsUntilItsSessionEnds(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(2, 3)
	kafkatest.Must(t, h.Crash(1))

	written := make(chan error, 1)
	go func() { written <- h.produce(h.at(0)) }()
	select {
	case err := <-written:
		t.Errorf("got the answer %v at acks=all, want it to wait for the crashed follower", err)
	case <-time.After(500 * time.Millisecond):
	}

	h.expect(0, "[0 1 2] 0[0 1 2] 1[1 2 0]")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := h.Revive(ctx, 1); !errors.Is(err, context.DeadlineExceeded) || !h.refuses(1) {
		t.Errorf("got %v from a start within the old session, want it to wait with its port closed", err)
	}
}

func TestACrashedBrokerIsFencedAndWritesGoOn(t *testing.T) {
	h := startWith(t, drillConfig(shortSession))
	h.create(2, 3)

	crashed := time.Now()
	kafkatest.Must(t, h.Crash(1))
	kafkatest.Must(t, h.produce(h.at(0)))
	if waited := time.Since(crashed); waited < shortSession {
		t.Errorf("got an answer after %v, want none before the session's %v", waited, shortSession)
	}
	h.expect(0, "[0 2] 0[0 2] 2[2 0]")
}

func TestAPausedLeaderAnswersLateThatItNoLongerLeads(t *testing.T) {
	h := startWith(t, drillConfig(shortSession))
	h.create(1, 3)
	leader := h.at(0)
	kafkatest.Must(t, h.produce(leader))

	kafkatest.Must(t, h.Pause(0))
	written := make(chan error, 1)
	go func() { written <- h.produce(leader) }()
	h.await(1, "[1 2] 1[1 2]")
	if len(written) > 0 || h.refuses(0) {
		t.Fatal("got an answer or a refusal from a paused broker, want silence")
	}

	kafkatest.Must(t, h.Resume(0))
	if err := <-written; !errors.Is(err, kerr.NotLeaderForPartition) {
		t.Errorf("got %v after the pause, want NOT_LEADER_OR_FOLLOWER", err)
	}
	h.await(0, "[0 1 2] 1[0 1 2]")
}

func TestAPauseWithinTheSessionChangesNothing(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(1, 3)
	kafkatest.Must(t, h.Pause(0))
	time.AfterFunc(200*time.Millisecond, func() { _ = h.Resume(0) })

	kafkatest.Must(t, h.produce(h.at(0)))
	h.expect(0, "[0 1 2] 0[0 1 2]")
}

func TestAPartitionWaitsForItsLastReplicaInSync(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(1, 2)
	kafkatest.Must(t, h.Stop(t.Context(), 1))
	kafkatest.Must(t, h.produce(h.at(0)))
	kafkatest.Must(t, h.Stop(t.Context(), 0))
	kafkatest.Must(t, h.Revive(t.Context(), 1))

	h.expect(1, "[1 2] -1[0]")
	if _, partitions := h.metadata(h.at(1)); partitions[0].ErrorCode != kerr.LeaderNotAvailable.Code {
		t.Errorf("got the error code %d, want LEADER_NOT_AVAILABLE", partitions[0].ErrorCode)
	}
	if err := h.produce(h.at(1)); !errors.Is(err, kerr.NotLeaderForPartition) {
		t.Errorf("got %v from the replica that is behind, want NOT_LEADER_OR_FOLLOWER", err)
	}

	kafkatest.Must(t, h.Revive(t.Context(), 0))
	h.await(1, "[0 1 2] 0[0 1]")
	kafkatest.Must(t, h.produce(h.at(0)))
	h.checkFollowers("t", 1)
}

func TestTooFewReplicasInSyncRefuseAcksAllAndHideTheRest(t *testing.T) {
	config := drillConfig(longSession)
	config.BrokerConfigs["min.insync.replicas"] = "3" // As in Kafka, the replication factor caps it.
	h := startWith(t, config)
	h.create(1, 2)
	kafkatest.Must(t, h.produce(h.at(0)))

	kafkatest.Must(t, h.Stop(t.Context(), 1))
	if err := h.produce(h.at(0)); !errors.Is(err, kerr.NotEnoughReplicas) {
		t.Errorf("got %v at acks=all, want NOT_ENOUGH_REPLICAS", err)
	}
	kafkatest.Must(t, h.write(h.leaderOnly(), "t", 5))
	if got := h.endOffset(); got != 1 {
		t.Errorf("got the high watermark %d, want it to stay at 1", got)
	}

	kafkatest.Must(t, h.Revive(t.Context(), 1))
	h.await(0, "[0 1 2] 0[0 1]")
	kafkatest.Must(t, h.produce(h.at(0)))
	if got := h.endOffset(); got != 7 {
		t.Errorf("got the high watermark %d, want 7: the refused record must not be stored", got)
	}
}

func TestNewTopicsAvoidAFencedBrokerWhileTheyCan(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	kafkatest.Must(t, h.Stop(t.Context(), 2)) // It is kfake's controller.
	h.create(2, 2)
	h.expect(0, "[0 1] 0[0 1] 1[1 0]")
	_, err := h.admin.DeleteTopic(t.Context(), "t")
	kafkatest.Must(t, err)

	h.create(2, 3)
	h.expect(0, "[0 1] 0[0 1] 1[1 0]")
	kafkatest.Must(t, h.write(h.producer(), "t", 10))
	kafkatest.Must(t, h.Revive(t.Context(), 2))
	h.await(0, "[0 1 2] 0[0 1 2] 1[1 0 2]")
	h.checkFollowers("t", 2)
}

func TestAReplicaRejoinsOnlyOnceItHasCaughtUp(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(1, 3)
	cl := h.producer()
	kafkatest.Must(t, h.write(cl, "t", 50))
	kafkatest.Must(t, h.Stop(t.Context(), 0))
	held := h.fake.PartitionInfo("t", 0).NumBytes
	kafkatest.Must(t, h.write(cl, "t", 50))

	size := func() int64 {
		dirs, err := kadm.NewClient(h.producer()).DescribeBrokerLogDirs(t.Context(), 0, nil)
		kafkatest.Must(t, err)
		return dirs.Size()
	}

	h.followers[0].paused.Lock()
	kafkatest.Must(t, h.Revive(t.Context(), 0))
	time.Sleep(4 * reviewInterval)
	kafkatest.Must(t, h.ElectPreferred(t.Context()))
	state, behind := h.state(h.at(0)), size()
	h.followers[0].paused.Unlock()
	if want := "[0 1 2] 1[1 2]"; state != want || behind != held {
		t.Errorf("got the state %s and %d bytes before it has copied, want %s and %d", state, behind, want, held)
	}

	h.await(0, "[0 1 2] 1[0 1 2]")
	if got, want := size(), h.fake.PartitionInfo("t", 0).NumBytes; got != want {
		t.Errorf("got %d bytes once it is in sync, want the leader's %d", got, want)
	}
}

func TestAFollowerBehindASlowLinkLeavesTheISROnlyInADrill(t *testing.T) {
	t.Parallel()
	for drilled, want := range map[bool]string{true: "[0 1 2] 0[0 1]", false: "[0 1 2] 0[0 1 2]"} {
		t.Run(fmt.Sprint(drilled), func(t *testing.T) {
			const maxLag = 500 * time.Millisecond
			config := linked(t, drillConfig(longSession))
			config.Drilled = drilled
			config.BrokerConfigs["replica.lag.time.max.ms"] = fmt.Sprint(maxLag.Milliseconds())
			h := startWith(t, config)
			h.create(1, 3)

			kafkatest.Must(t, config.Links.Slow(2, 10_000))
			kafkatest.Must(t, h.write(h.leaderOnly(), "t", 1000))
			time.Sleep(2 * maxLag)
			h.await(0, want)

			kafkatest.Must(t, config.Links.Restore(2))
			h.await(0, "[0 1 2] 0[0 1 2]")
		})
	}
}

func TestCoordinatorsMoveWithTheirGroupsAndTransactions(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(1, 3)
	kafkatest.Must(t, h.write(h.producer(), "t", 10))

	var groups []string // one for each broker
	for n := 0; len(groups) < 3; n++ {
		if name := fmt.Sprint("g", n); int(h.fake.CoordinatorFor(name)) == len(groups) {
			groups = append(groups, name)
			offsets := kadm.Offsets{"t": {0: {Topic: "t", At: 4, LeaderEpoch: -1}}}
			kafkatest.Must(t, h.admin.CommitAllOffsets(t.Context(), name, offsets))
		}
	}
	transactional := h.producer(kgo.TransactionalID(groups[1]))
	kafkatest.Must(t, transactional.BeginTransaction())
	kafkatest.Must(t, h.write(transactional, "t", 5))

	newAdmin := func() *kadm.Client { return kadm.NewClient(kafkatest.Client(t, h.Addresses()[0])) }
	coordinator := func() int32 {
		return newAdmin().FindGroupCoordinators(t.Context(), groups[1])[groups[1]].NodeID
	}
	kafkatest.Must(t, h.Stop(t.Context(), 1))
	if got := coordinator(); got != 2 {
		t.Errorf("got the coordinator %d, want 2", got)
	}

	kafkatest.Must(t, transactional.EndTransaction(t.Context(), kgo.TryCommit))
	read := kafkatest.ReadAll(t, h.Addresses()[0], "t", 11, kgo.ConsumerGroup(groups[1]), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if read[0].Offset != 4 {
		t.Errorf("got the first offset %d, want the committed 4", read[0].Offset)
	}

	admin := newAdmin()
	kafkatest.Must(t, admin.FetchManyOffsets(t.Context(), groups...).Error())
	described, err := admin.DescribeGroups(t.Context()) // It lists them first.
	kafkatest.Must(t, errors.Join(err, described.Error()))
	if got := slices.Sorted(maps.Keys(described)); !slices.Equal(got, slices.Sorted(slices.Values(groups))) {
		t.Errorf("got the groups %v, want %v", got, groups)
	}

	kafkatest.Must(t, h.Revive(t.Context(), 1))
	answer, err := (&kmsg.HeartbeatRequest{Group: groups[1]}).RequestWith(t.Context(), h.at(1))
	kafkatest.Must(t, err)
	if answer.ErrorCode != kerr.NotCoordinator.Code {
		t.Errorf("got the error code %d from the former coordinator, want NOT_COORDINATOR", answer.ErrorCode)
	}

	kafkatest.Must(t, h.ElectPreferred(t.Context()))
	if got := coordinator(); got != 1 {
		t.Errorf("got the coordinator %d after the election, want 1", got)
	}
}

func TestElectLeadersPrefersTheFirstReplica(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(2, 3)
	elect := func(want error) {
		t.Helper()
		results, err := h.admin.ElectLeaders(t.Context(), kadm.ElectPreferredReplica, kadm.TopicsSet{"t": {0: {}}})
		kafkatest.Must(t, err)
		if got, ok := results["t"][0]; !ok || !errors.Is(got.Err, want) {
			t.Errorf("got the result %+v, want the error %v", results, want)
		}
	}

	elect(kerr.ElectionNotNeeded)
	kafkatest.Must(t, h.Stop(t.Context(), 0))
	elect(kerr.PreferredLeaderNotAvailable)
	kafkatest.Must(t, h.Revive(t.Context(), 0))
	h.await(0, "[0 1 2] 1[0 1 2] 1[1 2 0]")
	elect(nil)
	h.expect(0, "[0 1 2] 0[0 1 2] 1[1 2 0]")
}

// hangUps counts the connections that a client has lost.
type hangUps struct{ atomic.Int64 }

func (h *hangUps) OnBrokerDisconnect(kgo.BrokerMetadata, net.Conn) { h.Add(1) }

func TestAFormerLeaderHangsUpOnAProducerWithoutAcks(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(1, 3)
	kafkatest.Must(t, h.Stop(t.Context(), 0))
	kafkatest.Must(t, h.Revive(t.Context(), 0))
	h.await(0, "[0 1 2] 1[0 1 2]")

	var lost hangUps
	cl := h.producer(kgo.RequiredAcks(kgo.NoAck()), kgo.DisableIdempotentWrite(), kgo.WithHooks(&lost))
	kafkatest.Must(t, h.write(cl, "t", 1))
	kafkatest.Eventually(t, "the record has arrived", func() bool { return h.endOffset() == 1 })
	if got := lost.Load(); got != 0 {
		t.Errorf("got %d hang-ups from the leader, want none", got)
	}

	kafkatest.Must(t, h.ElectPreferred(t.Context()))
	kafkatest.Must(t, h.write(cl, "t", 1))
	kafkatest.Eventually(t, "the former leader has hung up", func() bool { return lost.Load() > 0 })
}

func TestAConsumerFindsNothingTruncatedAfterALeaderHasMoved(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	h.create(1, 3)
	kafkatest.Must(t, h.write(h.producer(), "t", 10))
	consumer := kafkatest.Client(t, h.address, kgo.ConsumeTopics("t"))
	read := func(from, to int64) {
		t.Helper()
		for next := from; next < to; next++ {
			fetches := consumer.PollRecords(t.Context(), 1)
			kafkatest.Must(t, fetches.Err())
			if got := fetches.Records()[0].Offset; got != next {
				t.Fatalf("got the offset %d, want %d", got, next)
			}
		}
	}
	read(0, 10)

	_, before := h.metadata(h.at(1))
	kafkatest.Must(t, h.Stop(t.Context(), 0))
	for _, deleted := range []int64{0, 10} {
		kafkatest.Must(t, h.fake.DeleteRecords("t", 0, deleted))
		ends, err := h.admin.OffsetForLeaderEpoch(t.Context(), kadm.OffsetForLeaderEpochRequest{"t": {0: before[0].LeaderEpoch}})
		kafkatest.Must(t, err)
		if got := ends["t"][0]; got.EndOffset != 10 || got.LeaderEpoch != before[0].LeaderEpoch {
			t.Errorf("got %+v with %d records deleted, want the old epoch to end at 10", got, deleted)
		}
	}

	kafkatest.Must(t, h.write(h.producer(), "t", 10))
	read(10, 20)
}

func TestNoRecordIsLostOrRepeatedWhileEachBrokerFailsInTurn(t *testing.T) {
	h := startWith(t, drillConfig(shortSession))
	h.create(3, 3)
	cl := h.producer()

	drill := make(chan error, 1)
	go func() {
		ctx := t.Context()
		err := errors.Join(h.Stop(ctx, 0), h.Revive(ctx, 0), h.Crash(1), h.Revive(ctx, 1), h.Pause(2))
		time.Sleep(2 * shortSession)
		drill <- errors.Join(err, h.Resume(2))
	}()

	sent := 0
	for ; len(drill) == 0; sent++ {
		cl.Produce(t.Context(), &kgo.Record{Topic: "t", Value: []byte(strconv.Itoa(sent))}, func(_ *kgo.Record, err error) {
			if err != nil {
				t.Errorf("got %v, want every record acknowledged", err)
			}
		})
		time.Sleep(2 * time.Millisecond)
	}
	kafkatest.Must(t, errors.Join(<-drill, cl.Flush(t.Context())))

	distinct := map[string]bool{}
	for _, record := range kafkatest.ReadAll(t, h.address, "t", sent) {
		distinct[string(record.Value)] = true
	}
	var stored int64
	for _, log := range h.fake.PartitionInfos("t") {
		stored += log.HighWatermark
	}
	if len(distinct) != sent || stored != int64(sent) {
		t.Errorf("got %d distinct records of %d stored, want the %d sent", len(distinct), stored, sent)
	}
}

func TestOperationsThatCannotHappenAreErrors(t *testing.T) {
	h := startWith(t, drillConfig(longSession))
	kafkatest.Must(t, errors.Join(h.Crash(0), h.Pause(1), h.Revive(t.Context(), 2), h.Resume(2)))

	for want, err := range map[string]error{
		"there is no broker 3":       h.Crash(3),
		"broker 0 is not running":    h.Stop(t.Context(), 0),
		"broker 1 is already paused": h.Pause(1),
	} {
		if err == nil || err.Error() != want {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
