//go:build kafka

package kafka

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
)

func TestEveryTypeOfGroupPassesEndToEnd(t *testing.T) {
	t.Parallel()

	for _, kind := range []string{"classic", "consumer", "share"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			group := "typed-" + kind

			r := measure(t, "e2e --group-type %s --group %s --consumers 2 --partitions 3 --num-records 5000 --record-size 100 "+
				"--expect lost==0 --expect duplicated==0%s", kind, group, on)
			if r.Consume.Records != 5000 || r.EndToEnd.Unacknowledged != 0 {
				t.Errorf("got %d records and %+v, want 5000, all acknowledged", r.Consume.Records, r.EndToEnd)
			}

			listed, err := admin(t, shared).ListGroupsByType(t.Context(), []string{kind})
			kafkatest.Must(t, err)
			if _, found := listed[group]; !found {
				t.Errorf("got %s groups %v, want %s among them", kind, listed.Groups(), group)
			}
		})
	}
}

// The records are in a few large batches, each of which one member would take whole.
func TestSlowShareMembersBeyondThePartitionsAllWork(t *testing.T) {
	t.Parallel()
	r := measure(t, "consume --group-type share --partitions 2 --consumers 6 --processing-time 20ms --num-records 1200 "+
		"--record-size 100 --batch-size 500KB%s", on)

	for _, member := range r.Consume.Members {
		if member.Records < 20 {
			t.Errorf("member %d: got %d of 1200 records, want at least a tenth of an even share", member.Number, member.Records)
		}
	}
}

func TestAShareGroupReadsOnlyCommittedRecordsAndLeavesNothing(t *testing.T) {
	t.Parallel()

	measure(t, "produce --topic share-held --partitions 1 --num-records 100%s", on)
	commit := kafkatest.OpenTransaction(t, shared, "share-held", "share-7")
	defer commit()

	r := failingRun(t, "consume --group-type share --topic share-held --num-records 101 --timeout 5s "+
		"--command-property isolation.level=read_committed")
	if r.Consume.Records != 100 || !strings.Contains(r.Failure, "share-7") {
		t.Errorf("got %d records and failure %q, want the 100 before the open transaction, and its name", r.Consume.Records, r.Failure)
	}

	group := r.Consume.Members[0].Group
	listed, err := admin(t, shared).ListGroups(t.Context())
	kafkatest.Must(t, err)
	if _, found := listed[group]; found {
		t.Errorf("got group %s after the run, want it deleted", group)
	}

	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group, ConfigNames: []string{"share.isolation.level"}},
	}
	cl := kafkatest.Client(t, shared)
	kafkatest.Eventually(t, "the group's setting is gone", func() bool {
		response, err := request.RequestWith(t.Context(), cl)
		kafkatest.Must(t, err)
		return *response.Resources[0].Configs[0].Value == "read_uncommitted"
	})
}
