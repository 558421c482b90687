//go:build refusals

package refusals_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/probe"
)

func TestInspectSaysWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	requests := []kmsg.Key{
		kmsg.Metadata, kmsg.ListOffsets, kmsg.DescribeConfigs, kmsg.DescribeLogDirs, kmsg.ListGroups, kmsg.DescribeGroups, kmsg.OffsetFetch,
	}

	for _, request := range requests {
		eachError(t, request, func(t *testing.T, code *kerr.Error) {
			fake := kafkatest.NewFake(t)
			kperf(t, fake, "e2e --topic orders --group billing --num-records 10").wantCode(t, 0)
			refuse(t, fake, request, code, always)
			if request == kmsg.Metadata {
				listOnlyByName(fake)
			}

			r := kperf(t, fake, "inspect --window 10ms --format json")
			if client.Denied(code) && r.code == 0 {
				r.wantWords(t, "may not read")
			} else {
				r.wantWords(t, code.Message)
			}
			if r.code == 0 && len(kafkatest.Decode[inspect.Result](t, r.out).Lacks) == 0 {
				t.Errorf("got a result that lacks nothing, want it to list what is missing: %s", r)
			}
		})
	}
}

// listOnlyByName turns a request for all topics into one for the fake's own, since only a named topic can be refused.
func listOnlyByName(fake *kafkatest.Fake) {
	fake.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		if metadata, ok := request.(*kmsg.MetadataRequest); ok && metadata.Topics == nil {
			metadata.Topics = []kmsg.MetadataRequestTopic{{Topic: kmsg.StringPtr(kafkatest.Topic)}}
		}
		return nil, nil, false
	})
}

func TestAProbeNamesARefusalAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, request := range []kmsg.Key{kmsg.CreateTopics, kmsg.DeleteTopics, kmsg.Produce, kmsg.DescribeCluster} {
		eachError(t, request, func(t *testing.T, code *kerr.Error) {
			fake := kafkatest.NewFake(t)
			refuse(t, fake, request, code, always)

			r := kperf(t, fake, "probe --format json")
			result := kafkatest.Decode[probe.Result](t, r.out)
			wantOnlyTopic(t, fake)

			// These errors are put in words, and the registry only adds to what Metadata says.
			worded := client.Denied(code) || code == kerr.NotController || code == kerr.RequestTimedOut
			named := strings.Contains(r.out, code.Message) || worded && len(result.Warnings) > 0
			if !named && request != kmsg.DescribeCluster {
				t.Errorf("got no %s, want it in: %s", code.Message, r)
			}
		})
	}
}

// These two only name the transaction that holds a reader up.
func TestAnOpenTransactionIsReportedWithoutItsName(t *testing.T) {
	t.Parallel()
	for _, request := range []kmsg.Key{kmsg.DescribeProducers, kmsg.ListTransactions} {
		eachError(t, request, func(t *testing.T, code *kerr.Error) {
			fake := kafkatest.NewFake(t)
			defer kafkatest.OpenTransaction(t, fake.Address, kafkatest.Topic, "billing")()
			refuse(t, fake, request, code, always)

			r := kperf(t, fake, "consume --topic orders --num-records 1 --timeout 2s --command-property isolation.level=read_committed")
			r.wantCode(t, 1)
			r.wantWords(t, "open transaction")
		})
	}
}
