//go:build refusals

package refusals_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const (
	readingRecords = 60 // in the topic, and in each run
	// readingHang is how long a run may take before it counts as hung.
	readingHang = 90 * time.Second
)

// readingRequest is a request that consumers send, with the errors that the protocol lists for it.
type readingRequest struct {
	key      kmsg.Key
	topLevel bool   // the error is for the whole response, and not for a group or partition in it
	pairs    string // the settings under which it is sent
	errors   []*kerr.Error
}

// readingOfCoordinator adds the errors that any request to a group's coordinator can meet.
func readingOfCoordinator(more ...*kerr.Error) []*kerr.Error {
	return append(more, kerr.GroupAuthorizationFailed, kerr.CoordinatorNotAvailable, kerr.NotCoordinator,
		kerr.CoordinatorLoadInProgress, kerr.UnknownServerError)
}

// readingSlowly makes a run last for several heartbeats.
const readingSlowly = "throughput=60"

var readingRequests = []readingRequest{
	{key: kmsg.FindCoordinator, errors: []*kerr.Error{
		kerr.CoordinatorNotAvailable, kerr.GroupAuthorizationFailed, kerr.InvalidRequest, kerr.UnknownServerError,
	}},
	{key: kmsg.FindCoordinator, pairs: "group=g", errors: []*kerr.Error{kerr.CoordinatorNotAvailable, kerr.GroupAuthorizationFailed}},
	{key: kmsg.DescribeGroups, pairs: "group=g", errors: readingOfCoordinator(kerr.InvalidGroupID, kerr.GroupIDNotFound)},
	{key: kmsg.ConsumerGroupDescribe, pairs: "group=g", errors: readingOfCoordinator(
		kerr.InvalidRequest, kerr.InvalidGroupID, kerr.GroupIDNotFound, kerr.TopicAuthorizationFailed,
	)},
	{key: kmsg.JoinGroup, errors: readingOfCoordinator(
		kerr.InvalidGroupID, kerr.InvalidSessionTimeout, kerr.InconsistentGroupProtocol, kerr.UnknownMemberID,
		kerr.MemberIDRequired, kerr.GroupMaxSizeReached, kerr.FencedInstanceID, kerr.RebalanceInProgress,
	)},
	{key: kmsg.SyncGroup, errors: readingOfCoordinator(
		kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.RebalanceInProgress, kerr.FencedInstanceID, kerr.InconsistentGroupProtocol,
	)},
	{key: kmsg.Heartbeat, pairs: readingSlowly, errors: readingOfCoordinator(
		kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.RebalanceInProgress, kerr.FencedInstanceID,
	)},
	{key: kmsg.LeaveGroup, errors: readingOfCoordinator(kerr.UnknownMemberID, kerr.FencedInstanceID)},
	{key: kmsg.ConsumerGroupHeartbeat, pairs: "group.protocol=consumer", errors: readingOfCoordinator(
		kerr.InvalidRequest, kerr.UnknownMemberID, kerr.FencedMemberEpoch, kerr.UnsupportedAssignor, kerr.UnreleasedInstanceID,
		kerr.GroupMaxSizeReached, kerr.InvalidRegularExpression, kerr.TopicAuthorizationFailed, kerr.GroupIDNotFound,
		kerr.UnsupportedVersion,
	)},
	{key: kmsg.OffsetFetch, errors: readingOfCoordinator(kerr.UnknownMemberID, kerr.StaleMemberEpoch, kerr.GroupIDNotFound)},
	{key: kmsg.OffsetFetch, pairs: "group=g", errors: readingOfCoordinator()},
	{key: kmsg.OffsetCommit, errors: readingOfCoordinator(
		kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.TopicAuthorizationFailed, kerr.OffsetMetadataTooLarge,
		kerr.InvalidCommitOffsetSize, kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.RebalanceInProgress,
		kerr.FencedInstanceID, kerr.StaleMemberEpoch, kerr.GroupIDNotFound,
	)},
	{key: kmsg.Fetch, errors: []*kerr.Error{
		kerr.OffsetOutOfRange, kerr.TopicAuthorizationFailed, kerr.ReplicaNotAvailable, kerr.NotLeaderForPartition,
		kerr.FencedLeaderEpoch, kerr.UnknownLeaderEpoch, kerr.UnknownTopicOrPartition, kerr.KafkaStorageError,
		kerr.UnsupportedCompressionType, kerr.CorruptMessage, kerr.UnknownTopicID, kerr.InconsistentTopicID,
		kerr.OffsetNotAvailable, kerr.OffsetMovedToTieredStorage, kerr.UnknownServerError,
	}},
	{key: kmsg.Fetch, topLevel: true, errors: []*kerr.Error{
		kerr.FetchSessionIDNotFound, kerr.InvalidFetchSessionEpoch, kerr.FetchSessionTopicIDError, kerr.UnknownServerError,
	}},
}

// readingAdvice is the setting or right that a report of an error must name.
var readingAdvice = map[*kerr.Error]string{
	kerr.InvalidSessionTimeout:     "group.min.session.timeout.ms",
	kerr.GroupMaxSizeReached:       "group.max.size",
	kerr.GroupAuthorizationFailed:  "Read on the group",
	kerr.TopicAuthorizationFailed:  "Read on the topic",
	kerr.CoordinatorNotAvailable:   "offsets.topic.replication.factor",
	kerr.InconsistentGroupProtocol: "partition.assignment.strategy",
	kerr.UnsupportedAssignor:       "group.remote.assignor",
	kerr.OffsetMetadataTooLarge:    "offset.metadata.max.bytes",
}

// readingIsNoRefusal reports whether an error is an answer with which a run does all that it was asked.
func readingIsNoRefusal(key kmsg.Key, err *kerr.Error) bool {
	switch key {
	case kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe:
		return err == kerr.GroupIDNotFound
	case kmsg.Heartbeat:
		return err == kerr.RebalanceInProgress
	case kmsg.LeaveGroup:
		return err == kerr.UnknownMemberID
	case kmsg.OffsetFetch:
		return err == kerr.GroupIDNotFound // franz-go takes it for a group with no offsets.
	default:
		return false
	}
}

func TestEveryRefusalOfAConsumerIsNamed(t *testing.T) {
	t.Parallel()

	for _, request := range readingRequests {
		for i, err := range request.errors {
			// The engines differ only in how they fetch, so they take turns with the other requests.
			engines := []string{"client", "batch"}
			if request.key != kmsg.Fetch {
				engines = engines[i%2 : i%2+1]
			}

			for _, engine := range engines {
				for when, count := range map[string]int{"always": -1, "once": 1} {
					fault := kfake.Fault{Keys: []kmsg.Key{request.key}, TopLevel: request.topLevel, Err: err, Count: count}
					t.Run(fmt.Sprintf("%s/%s/%s/%s %s", request.key.Name(), err.Message, when, engine, request.pairs), func(t *testing.T) {
						t.Parallel()
						readingCheck(t, readingFake(t), fault, "engine="+engine+" "+request.pairs)
					})
				}
			}
		}
	}
}

func TestARefusalOfOnePartitionsOffsetIsNamed(t *testing.T) {
	t.Parallel()

	for _, err := range []*kerr.Error{
		kerr.UnstableOffsetCommit, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.TopicAuthorizationFailed,
	} {
		for when, count := range map[string]int{"always": -1, "once": 1} {
			t.Run(err.Message+"/"+when, func(t *testing.T) {
				t.Parallel()

				// The fake refuses a single partition only in a group that exists, which joining sees to.
				fault := kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Topic: kafkatest.Topic, Partitions: []int32{1}, Err: err, Count: count}
				readingCheck(t, readingFake(t), fault, "")
			})
		}
	}
}

// The client engine asks where a leader's epoch ended when a fetch is fenced after it has read something.
func TestARefusedCheckForTruncationIsNamed(t *testing.T) {
	t.Parallel()

	for _, err := range []*kerr.Error{
		kerr.TopicAuthorizationFailed, kerr.ReplicaNotAvailable, kerr.NotLeaderForPartition, kerr.FencedLeaderEpoch,
		kerr.UnknownLeaderEpoch, kerr.UnknownTopicOrPartition, kerr.KafkaStorageError, kerr.UnknownServerError,
	} {
		for when, count := range map[string]int{"always": -1, "once": 1} {
			t.Run(err.Message+"/"+when, func(t *testing.T) {
				t.Parallel()

				fake := readingFake(t)
				fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.FencedLeaderEpoch, When: func(request kmsg.Request) bool {
					fetch, _ := request.(*kmsg.FetchRequest)
					return len(fetch.Topics) > 0 && fetch.Topics[0].Partitions[0].FetchOffset == readingRecords/6
				}})

				fault := kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetForLeaderEpoch}, Err: err, Count: count}
				readingCheck(t, fake, fault, "engine=client fetch-size=1")
			})
		}
	}
}

func TestAnEndToEndRunNamesWhatItsConsumersWereRefused(t *testing.T) {
	t.Parallel()
	fake := readingFake(t)
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError, Count: -1})

	r, err := readingRun(t, new(perf.Runner), fake, perf.ModeEndToEnd, "")
	kafkatest.Must(t, err)
	readingWant(t, r.Failure, "KAFKA_STORAGE_ERROR")
}

func TestAMemberThatKeepsLosingItsGroupCountsNoRecordTwice(t *testing.T) {
	t.Parallel()

	for _, engine := range []string{"client", "batch"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			fake := readingFake(t)
			fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat, kmsg.OffsetCommit}, Err: kerr.IllegalGeneration, Count: -1})

			r, err := readingRun(t, new(perf.Runner), fake, perf.ModeConsume, "num-records=1000 timeout=4s "+readingSlowly+" engine="+engine)
			kafkatest.Must(t, err)
			if r.Consume.Records != readingRecords {
				t.Errorf("got %d records, want the topic's %d", r.Consume.Records, readingRecords)
			}
		})
	}
}

func TestConsumersOfAPausedClusterEndAndSayWhatTheyWaitFor(t *testing.T) {
	t.Parallel()

	for _, engine := range []string{"client", "batch"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			fake := readingFake(t)

			var mu sync.Mutex
			var notes []string
			runner := &perf.Runner{
				Notify: func(message string) {
					mu.Lock()
					defer mu.Unlock()
					notes = append(notes, message)
				},
				Progress: func(p perf.Progress) {
					if p.Consumed > 0 {
						fake.Paused.Store(true)
					}
				},
			}

			r, err := readingRun(t, runner, fake, perf.ModeConsume, "group=g duration=1s throughput=20 engine="+engine)
			kafkatest.Must(t, err)
			readingWant(t, r.Consume.CommitError, "did not answer")

			mu.Lock()
			defer mu.Unlock()
			readingWant(t, strings.Join(notes, "\n"), "last commits")
		})
	}
}

// readingBeside starts members of group g that pass for kperf's. The range assignor goes by member id, so they come
// first for partitions.
func readingBeside(t *testing.T, fake *kafkatest.Fake, members int, heartbeat time.Duration) (clients []*kgo.Client) {
	for range members {
		clients = append(clients, kafkatest.Client(t, fake.Address, kgo.ClientID("a-via-kperf"), kgo.ConsumerGroup("g"),
			kgo.DisableAutoCommit(), kgo.ConsumeTopics(kafkatest.Topic), kgo.Balancers(kgo.RangeBalancer()),
			kgo.HeartbeatInterval(heartbeat)))
	}

	_, err := fake.WaitGroupStable(t.Context(), "g", members)
	kafkatest.Must(t, err)
	return clients
}

func TestACountedRunWithNoShareOfItsGroupWaitsForOne(t *testing.T) {
	t.Parallel()
	fake := readingFake(t)
	others := readingBeside(t, fake, 3, 50*time.Millisecond)

	// The wait is announced after the time in which a group with no outsiders must have formed.
	runner := &perf.Runner{Notify: func(message string) {
		if strings.Contains(message, "own all the partitions") {
			for _, other := range others {
				go other.Close()
			}
		}
	}}

	r, err := readingRun(t, runner, fake, perf.ModeConsume, "group=g")
	kafkatest.Must(t, err)
	if r.Failure != "" || r.Consume.Records != readingRecords {
		t.Errorf("got %d records and failure %q, want %d and none", r.Consume.Records, r.Failure, readingRecords)
	}
}

func TestAMemberThatEndsInARebalanceStillLeaves(t *testing.T) {
	t.Parallel()
	fake := readingFake(t)
	readingBeside(t, fake, 1, 40*time.Second) // It holds the next rebalance up.

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	runner := &perf.Runner{Notify: func(string) { interrupt() }}

	settings := kafkatest.Settings("topic=orders group=g num-records=1 bootstrap-server=" + fake.Address)
	_, err := runner.Run(ctx, perf.Workload{Mode: perf.ModeConsume, Settings: settings})
	readingWant(t, fmt.Sprint(err), context.Canceled.Error())

	described, err := kadm.NewClient(kafkatest.Client(t, fake.Address)).DescribeGroups(t.Context(), "g")
	kafkatest.Must(t, err)
	if got := len(described["g"].Members); got != 1 {
		t.Errorf("got %d members, want only the other one", got)
	}
}

func TestATimedRunWithNoShareOfItsGroupEndsAndSaysSo(t *testing.T) {
	t.Parallel()
	fake := readingFake(t)
	readingBeside(t, fake, 3, 50*time.Millisecond)

	r, err := readingRun(t, new(perf.Runner), fake, perf.ModeConsume, "group=g duration=2s timeout=1s num-records=")
	kafkatest.Must(t, err)
	if r.Failure != "" || !r.Warned("shared-group") || !r.Warned("idle-consumers") {
		t.Errorf("got failure %q and warnings %v, want none, and shared-group and idle-consumers", r.Failure, r.Warnings)
	}
}

// readingFake returns a cluster whose topic has two batches in each partition.
func readingFake(t *testing.T) *kafkatest.Fake {
	fake := kafkatest.NewFake(t)
	cl := kafkatest.Client(t, fake.Address, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing(),
		kgo.ProducerBatchCompression(kgo.NoCompression()))
	defer cl.Close()

	for range 2 {
		for i := range int32(readingRecords / 2) {
			cl.Produce(t.Context(), &kgo.Record{Topic: kafkatest.Topic, Partition: i % 3, Value: []byte("news")}, nil)
		}
		kafkatest.Must(t, cl.Flush(t.Context()))
	}
	return fake
}

// readingRun runs a workload that must not hang. A setting with no value takes a default of the test's away.
func readingRun(t *testing.T, runner *perf.Runner, fake *kafkatest.Fake, mode perf.Mode, pairs string) (*perf.Result, error) {
	ctx, cancel := context.WithTimeout(t.Context(), readingHang)
	defer cancel()

	settings := kafkatest.Settings(fmt.Sprintf("bootstrap-server=%s topic=%s num-records=%d timeout=2s record-size=100 "+
		"heartbeat.interval.ms=200 retry.backoff.max.ms=400 %s", fake.Address, kafkatest.Topic, readingRecords, pairs))
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })

	result, err := runner.Run(ctx, perf.Workload{Mode: mode, Settings: settings})
	if ctx.Err() != nil {
		t.Fatalf("got no end within %v, want one", readingHang)
	}
	return result, err
}

// readingCheck reads the topic while the cluster has a fault. The run must name the error, unless it got past a single
// one and did all that it was asked.
func readingCheck(t *testing.T, fake *kafkatest.Fake, fault kfake.Fault, pairs string) {
	if fault.TopLevel {
		// The empty fetch that opens a connection would use a single error up, and an instant answer would spin the reader.
		fault.When = func(request kmsg.Request) bool {
			fetch, _ := request.(*kmsg.FetchRequest)
			return len(fetch.Topics) > 0
		}
		for i := range fake.AnswerDelay {
			fake.AnswerDelay[i].Store(int64(10 * time.Millisecond))
		}
	}
	faulty := fake.Fault(fault)

	r, err := readingRun(t, new(perf.Runner), fake, perf.ModeConsume, pairs)
	if faulty.Hits() == 0 {
		t.Fatalf("got no %s that the fault applies to, want one; the run's error is %v", fault.Keys[0].Name(), err)
	}
	faulty.Remove()

	report := fmt.Sprint(err)
	complete := false
	if err == nil {
		report = fmt.Sprint(r.Failure, r.Warnings)
		complete = r.Failure == ""
		readingCheckCount(t, fake, r, pairs)
	}

	if complete && (fault.Count == 1 || readingIsNoRefusal(fault.Keys[0], fault.Err)) {
		return
	}
	readingWant(t, report, fault.Err.Message)
	readingWant(t, report, readingAdvice[fault.Err])
}

// readingCheckCount compares a result's count with what the topic holds, and with what a named group has committed.
func readingCheckCount(t *testing.T, fake *kafkatest.Fake, r *perf.Result, pairs string) {
	read := r.Consume.Records
	if read > readingRecords || (read == readingRecords) != (r.Failure == "") {
		t.Errorf("got %d records and failure %q, want either all %d or a failure", read, r.Failure, readingRecords)
	}
	if !slices.Contains(strings.Fields(pairs), "group=g") {
		return
	}

	offsets, err := kadm.NewClient(kafkatest.Client(t, fake.Address)).FetchOffsets(t.Context(), "g")
	kafkatest.Must(t, err)

	var committed int64
	offsets.Each(func(o kadm.OffsetResponse) { committed += o.At })
	if committed != read {
		t.Errorf("got %d offsets committed, want the %d that were read", committed, read)
	}
}

func readingWant(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("got %q, want it to contain %q", got, part)
	}
}
