package probe

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
)

// glance is too short to compare times, so that a busy machine cannot make a suspect.
var glance = schedule{window: 150 * time.Millisecond, interval: 50 * time.Millisecond}

func probeAt(ctx context.Context, t *testing.T, s schedule, address, more string) *Result {
	t.Helper()
	given := settings.Given{}
	for name, text := range kafkatest.Settings("bootstrap-server=" + address + " " + more) {
		kafkatest.Must(t, given.Set(name, text, name))
	}
	config, err := settings.ResolveClient(given)
	kafkatest.Must(t, err)

	result, err := s.run(ctx, &config.Client)
	kafkatest.Must(t, err)
	return result
}

func wantNothingLeft(t *testing.T, fake *kafkatest.Fake) {
	t.Helper()
	listed, err := kadm.NewClient(kafkatest.Client(t, fake.Address)).ListTopics(t.Context())
	kafkatest.Must(t, err)
	if got := listed.Names(); !slices.Equal(got, []string{kafkatest.Topic}) {
		t.Errorf("got the topics %v, want only %s", got, kafkatest.Topic)
	}
}

func wantWarning(t *testing.T, r *Result, code warning.Code, want string) {
	t.Helper()
	if got := warnings(r, code); !strings.Contains(got, want) {
		t.Errorf("got the warnings %v, want %s with %q", r.Warnings, code, want)
	}
}

// refuseTopics makes a cluster refuse the topics that a policy does not allow.
func refuseTopics(fake *kafkatest.Fake, allowed func(kmsg.CreateTopicsRequestTopic) bool) {
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Err: kerr.PolicyViolation, Count: -1, When: func(request kmsg.Request) bool {
		creation, _ := request.(*kmsg.CreateTopicsRequest)
		return !allowed(creation.Topics[0])
	}})
}

func TestASlowBrokerIsNamedAndNothingIsLeft(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	fake.AnswerDelay[1].Store(int64(200 * time.Millisecond))

	r := probeAt(t.Context(), t, schedule{window: 2 * time.Second, interval: 100 * time.Millisecond}, fake.Address, "")
	if got := summary(r.Findings); got != "1 slow-round-trip" || !slices.Equal(r.Suspects, []int32{1}) {
		t.Fatalf("got %v, want broker 1 alone", r.Findings)
	}
	if got := *r.Brokers[1].RoundTripMs; got < 200 {
		t.Errorf("got a round trip of %v ms, want at least the 200 that were added", got)
	}
	if r.Environment.Kafka == "" {
		t.Errorf("got the environment %+v, want Kafka's version in it", r.Environment)
	}
	wantNothingLeft(t, fake)
}

func TestWritesUseBothAcksAndKeepToTheSchedule(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	var leader, all atomic.Int64
	fake.OnProduce(func(_ int, request *kmsg.ProduceRequest) bool {
		map[int16]*atomic.Int64{1: &leader, -1: &all}[request.Acks].Add(1)
		return true
	})

	r := probeAt(t.Context(), t, glance, fake.Address, "")
	if leader.Load() == 0 || all.Load() == 0 || leader.Load() > 9 || all.Load() > 12 {
		t.Errorf("got %d writes with acks=1 and %d with acks=all, want 1 to 9 and 1 to 12", leader.Load(), all.Load())
	}
	if want := (leader.Load() + all.Load()) * int64(r.RecordBytes); r.WrittenBytes != want {
		t.Errorf("got %d bytes written, want %d", r.WrittenBytes, want)
	}
}

func TestAnyNumberOfBrokersIsProbed(t *testing.T) {
	t.Parallel()
	for _, count := range []int{1, 2, 100} {
		cluster, err := kfake.NewCluster(kfake.NumBrokers(count))
		kafkatest.Must(t, err)
		defer cluster.Close()

		r := probeAt(t.Context(), t, glance, cluster.ListenAddrs()[0], "")
		if len(r.Brokers) != count || len(r.Paths) == 0 || len(r.Suspects) > 0 {
			t.Errorf("got %d brokers, %d paths and %v, want %d with paths and no suspect", len(r.Brokers), len(r.Paths), r.Findings, count)
		}
		if count == 1 {
			wantWarning(t, r, warning.ProbeIncomplete, "one broker")
		}
	}
}

func TestAPolicyGetsTheTopicThatItAllows(t *testing.T) {
	t.Parallel()
	for name, allowed := range map[string]func(kmsg.CreateTopicsRequestTopic) bool{
		"three replicas": func(topic kmsg.CreateTopicsRequestTopic) bool {
			return topic.ReplicationFactor == 3 || len(topic.ReplicaAssignment) > 0 && len(topic.ReplicaAssignment[0].Replicas) == 3
		},
		"no assignment": func(topic kmsg.CreateTopicsRequestTopic) bool { return len(topic.ReplicaAssignment) == 0 },
		"the default replication": func(topic kmsg.CreateTopicsRequestTopic) bool {
			return len(topic.ReplicaAssignment) == 0 && topic.ReplicationFactor == -1
		},
	} {
		fake := kafkatest.NewFake(t)
		refuseTopics(fake, allowed)

		r := probeAt(t.Context(), t, glance, fake.Address, "")
		if len(r.Paths) == 0 || slices.ContainsFunc(r.Paths, func(p Path) bool { return len(p.Followers) != 2 }) {
			t.Errorf("%s: got the paths %v, want some with two followers each", name, r.Paths)
		}
		wantWarning(t, r, warning.ProbeIncomplete, "The cluster ")
		wantNothingLeft(t, fake)
	}
}

func TestWithoutTheRightsOnlyRoundTripsAreTimed(t *testing.T) {
	t.Parallel()
	needed := []kmsg.ACLOperation{kmsg.ACLOperationCreate, kmsg.ACLOperationWrite, kmsg.ACLOperationDelete}
	for _, lacking := range [][]kmsg.ACLOperation{nil, needed[:1], needed[1:2], needed[2:], needed} {
		var acls []kfake.ACL
		for _, operation := range needed {
			if !slices.Contains(lacking, operation) {
				acls = append(acls, kfake.ACL{
					Resource: kmsg.ACLResourceTypeTopic, Name: "kperf-", Pattern: kmsg.ACLResourcePatternTypePrefixed,
					Operation: operation, Allow: true,
				})
			}
		}
		fake := kafkatest.NewFake(t, kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("PLAIN", "app", "secret", acls...))

		r := probeAt(t.Context(), t, glance, fake.Address,
			"security.protocol=SASL_PLAINTEXT sasl.mechanism=PLAIN sasl.username=app sasl.password=secret")
		if wrote := len(r.Paths) > 0; wrote != (lacking == nil) || len(r.Suspects) > 0 {
			t.Errorf("without %v: got the paths %v and %v, want paths only with every right, and no suspect", lacking, r.Paths, r.Findings)
		}
		if lacking != nil {
			wantWarning(t, r, warning.ProbeIncomplete, "Only round trips were timed")
			wantWarning(t, r, warning.ProbeIncomplete, "lacks the permission")
		}
		if got := warnings(r, warning.CleanupFailed); got != "" {
			t.Errorf("without %v: got %q, want no topic that cannot be deleted", lacking, got)
		}
	}
}

func TestNoTopicIsMadeWhereNoneCanBeDeleted(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DeleteTopics}, Err: kerr.TopicDeletionDisabled, Count: -1})

	wantWarning(t, probeAt(t.Context(), t, glance, fake.Address, ""), warning.ProbeIncomplete, "TOPIC_DELETION_DISABLED")
	wantNothingLeft(t, fake)
}

func TestATopicWhoseCreationTimedOutIsDeleted(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Err: kerr.RequestTimedOut, Count: -1})

	wantWarning(t, probeAt(t.Context(), t, glance, fake.Address, ""), warning.ProbeIncomplete, "Only round trips")
	wantNothingLeft(t, fake)
}

func TestAFailedDeletionIsReported(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	var created atomic.Bool
	refuseTopics(fake, func(kmsg.CreateTopicsRequestTopic) bool { created.Store(true); return true })
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DeleteTopics}, Count: -1, When: func(kmsg.Request) bool { return created.Load() }})

	wantWarning(t, probeAt(t.Context(), t, glance, fake.Address, ""), warning.CleanupFailed, "kperf cleanup")
}

func TestAnInterruptionLeavesNothingAndNamesNobody(t *testing.T) {
	t.Parallel()
	for _, during := range []kmsg.Key{kmsg.CreateTopics, kmsg.Produce} {
		fake := kafkatest.NewFake(t)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		fake.ControlKey(during.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			interrupt()
			return nil, nil, false
		})

		r := probeAt(ctx, t, standard, fake.Address, "")
		if !r.Interrupted || len(r.Suspects) > 0 {
			t.Errorf("during %s: got interrupted %v and %v, want a partial result with no suspect", during.Name(), r.Interrupted, r.Findings)
		}
		wantNothingLeft(t, fake)
	}
}

func TestRefusedWritesAreSaidAndBlameNobody(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.MessageTooLarge, Count: -1})

	r := probeAt(t.Context(), t, glance, fake.Address, "")
	wantWarning(t, r, warning.ProbeIncomplete, "MESSAGE_TOO_LARGE")
	if len(r.Suspects) > 0 || r.Brokers[0].LeaderWriteMs != nil {
		t.Errorf("got %v and %+v, want no suspect and no time for a write", r.Findings, r.Brokers[0])
	}
}

func TestAQuotaEndsTheWrites(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t)
	fake.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return &kmsg.ProduceResponse{Version: request.GetVersion(), ThrottleMillis: 300}, nil, true
	})

	r := probeAt(t.Context(), t, glance, fake.Address, "")
	wantWarning(t, r, warning.QuotaThrottled, "quota")
	if most := int64((3 + len(r.Paths)) * r.RecordBytes); r.WrittenBytes > most || len(r.Suspects) > 0 {
		t.Errorf("got %d bytes written and %v, want at most %d and no suspect", r.WrittenBytes, r.Findings, most)
	}
}

func TestOlderBrokersAreProbed(t *testing.T) {
	t.Parallel()
	fake := kafkatest.NewFake(t, kfake.MaxVersions(kversion.V2_1_0()))

	r := probeAt(t.Context(), t, glance, fake.Address, "")
	if r.WrittenBytes == 0 || len(r.Suspects) > 0 {
		t.Errorf("got %d bytes written, %v and %v, want some and no suspect", r.WrittenBytes, r.Findings, r.Warnings)
	}
	wantNothingLeft(t, fake)
}

// showPartition makes a cluster describe the partition 0 of its topic in some way, to one or more questions about it.
func showPartition(fake *kafkatest.Fake, describe func(again bool) kmsg.MetadataResponseTopicPartition) {
	fake.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		question, _ := request.(*kmsg.MetadataRequest)
		again := len(question.Topics) == 1 && *question.Topics[0].Topic == kafkatest.Topic
		if question.Topics != nil && !again {
			return nil, nil, false
		}

		topic := kmsg.MetadataResponseTopic{Topic: new(kafkatest.Topic)}
		topic.Partitions = append(topic.Partitions, describe(again))
		return &kmsg.MetadataResponse{Version: question.Version, Topics: []kmsg.MetadataResponseTopic{topic}}, nil, true
	})
}

func TestTheClustersOwnPartitionsShowWhoIsDownOrOutOfSync(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		replicas, before, after, adding []int32
		want                            string
	}{
		"down":        {[]int32{0, 1, 7}, []int32{0, 1}, []int32{0, 1}, nil, "7 down"},
		"out of sync": {[]int32{0, 1, 2}, []int32{0, 1}, []int32{0, 1}, nil, "2 out-of-sync"},
		"caught up":   {[]int32{0, 1, 2}, []int32{0, 1}, []int32{0, 1, 2}, nil, ""},
		"being moved": {[]int32{0, 1, 2}, []int32{0, 1}, []int32{0, 1}, []int32{2}, ""},
	}
	for name, c := range cases {
		fake := kafkatest.NewFake(t)
		showPartition(fake, func(again bool) kmsg.MetadataResponseTopicPartition {
			return kmsg.MetadataResponseTopicPartition{Replicas: c.replicas, ISR: map[bool][]int32{false: c.before, true: c.after}[again]}
		})
		fake.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			return &kmsg.ListPartitionReassignmentsResponse{Version: request.GetVersion(), Topics: []kmsg.ListPartitionReassignmentsResponseTopic{{
				Topic: kafkatest.Topic, Partitions: []kmsg.ListPartitionReassignmentsResponseTopicPartition{{AddingReplicas: c.adding}},
			}}}, nil, true
		})

		if got := summary(probeAt(t.Context(), t, glance, fake.Address, "").Findings); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
