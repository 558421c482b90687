//go:build kafka

package kafka

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// wantCommitted checks the sum of a group's offsets.
func wantCommitted(t *testing.T, group string, want int64) {
	t.Helper()
	offsets, err := admin(t, shared).FetchOffsets(t.Context(), group)
	kafkatest.Must(t, err)

	var got int64
	offsets.Each(func(o kadm.OffsetResponse) { got += o.At })
	if got != want {
		t.Errorf("offsets of group %s: got %d, want %d", group, got, want)
	}
}

func wantGroupRefused(t *testing.T, line, reason string) {
	t.Helper()
	process := kperf.Command(t, line+on)
	process.Expect(2)
	if got := strings.Join(strings.Fields(process.Err.String()), " "); !strings.Contains(got, reason) {
		t.Errorf("%s: got %q, want it to contain %q", line, got, reason)
	}
}

func TestAnApplicationsGroupIsLeftAlone(t *testing.T) {
	measure(t, "produce%s --topic invoices --partitions 1 --num-records 1000 --record-size 100", on)
	const consume = "consume --topic invoices --num-records 300 --group "

	// The application has read 100 records and stopped.
	application := kafkatest.Client(t, shared, kgo.ConsumerGroup("invoicing"), kgo.ConsumeTopics("invoices"), kgo.DisableAutoCommit())
	var read []*kgo.Record
	for len(read) < 100 {
		fetches := application.PollRecords(t.Context(), 100-len(read))
		kafkatest.Must(t, fetches.Err())
		read = append(read, fetches.Records()...)
	}
	wantGroupRefused(t, consume+"invoicing", "a member that is not kperf's")
	kafkatest.Must(t, application.CommitRecords(t.Context(), read...))
	application.Close()

	wantGroupRefused(t, consume+"invoicing", "offsets that kperf did not commit")
	wantGroupRefused(t, "e2e --topic invoices --num-records 300 --group invoicing", "offsets that kperf did not commit")
	wantCommitted(t, "invoicing", 100)

	measure(t, consume+"invoicing --force%s", on)
	wantCommitted(t, "invoicing", 400)

	for range 2 {
		measure(t, consume+"kperfs-own --command-property group.protocol=consumer%s", on)
	}
	wantCommitted(t, "kperfs-own", 600)

	kafkatest.Client(t, shared, kgo.ShareGroup("queue"), kgo.ConsumeTopics("invoices"))
	kafkatest.Eventually(t, "the share group exists", func() bool {
		described, err := admin(t, shared).DescribeShareGroups(t.Context(), "queue")
		return err == nil && len(described["queue"].Members) > 0
	})
	wantGroupRefused(t, consume+"queue", "share group")
}

func TestProcessesShareOneGroup(t *testing.T) {
	measure(t, "produce%s --topic jobs --partitions 3 --num-records 120000 --record-size 100 --key-distribution range", on)

	cases := []struct {
		group, flags string
		processes    int
		apart        time.Duration
	}{
		{"at-once", "", 3, 0},
		{"more-than-partitions", "--engine client --command-property client.id=job", 4, 0},
		{"in-turn", "--throughput 1500", 3, 4 * time.Second},
		{"cooperative", "--throughput 1500 --assignment-strategy cooperative-sticky", 3, 4 * time.Second},
		{"kip-848", "--throughput 1500 --command-property group.protocol=consumer", 3, time.Second},
	}

	for _, c := range cases {
		t.Run(c.group, func(t *testing.T) {
			t.Parallel()

			var processes []*kafkatest.Process
			for range c.processes {
				line := fmt.Sprintf("consume%s --topic jobs --num-records 10000 --format json --group %s %s", on, c.group, c.flags)
				process := kperf.Command(t, line)
				kafkatest.Must(t, process.Start())
				processes = append(processes, process)
				time.Sleep(c.apart)
			}

			sharing := 0
			for i, process := range processes {
				r := kafkatest.Decode[perf.Result](t, process.Expect(0))
				if r.Consume.Records != 10000 {
					t.Errorf("process %d: got %d records, want 10000", i, r.Consume.Records)
				}
				if r.Warned("shared-group") {
					sharing++
				}
			}

			// Processes at full speed may each be done before the next one joins.
			if sharing == 0 && strings.Contains(c.flags, "--throughput") {
				t.Error("got no result that calls the group shared, want one")
			}
			wantCommitted(t, c.group, int64(10000*c.processes))
		})
	}
}
