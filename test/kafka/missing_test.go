//go:build kafka

package kafka

import (
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func failingRun(t *testing.T, line string) *perf.Result {
	t.Helper()
	return kafkatest.Decode[perf.Result](t, kperf.Command(t, line+on, "--format=json").Expect(1))
}

func TestAnOpenTransactionIsNamedByRealBrokers(t *testing.T) {
	t.Parallel()
	const flags = " --topic held --partitions 1 --timeout 2s --command-property isolation.level=read_committed"

	measure(t, "produce --topic held --partitions 1 --num-records 100%s", on)
	commit := kafkatest.OpenTransaction(t, shared, "held", "billing-7")
	defer commit()

	for _, line := range []string{"e2e --throughput 200 --duration 2s", "consume --num-records 300"} {
		r := failingRun(t, line+flags)
		if !strings.Contains(r.Failure, `"billing-7" at offset 100`) || !r.Warned("open-transaction") {
			t.Errorf("%s: got failure %q and warnings %+v, want both to name the transaction", line, r.Failure, r.Warnings)
		}
	}
}

// The first request is far over the quota, so the broker reads nothing more from that connection for several seconds.
func TestRecordsThatAQuotaHoldsInTheSocketAreNotFailed(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"client", "batch"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			name := "muted-" + engine
			setQuota(t, name, "producer_byte_rate", 10_000)

			r := measure(t, "produce --acks 0 --topic %s --partitions 1 --engine %s --command-property client.id=%[1]s "+
				"--record-size 170KB --num-records 2%[3]s", name, engine, on)
			if p := r.Produce; p.Records != 2 || p.Seconds < 4 {
				t.Errorf("got %d records in %.1f s, want 2 after the quota's pause of over 4 s", p.Records, p.Seconds)
			}
			expectStored(t, shared, name, 2)
		})
	}
}

// The cleaner wakes every 15 s, so the consumers stay behind for longer than that.
func TestRealCompactionIsNotLoss(t *testing.T) {
	t.Parallel()
	r := measure(t, "e2e --partitions 1 --throughput 500 --duration 20s --record-size 1000 --key-distribution range --record-key-range 10 "+
		"--processing-time 20ms --consumer-groups 2 --fetch-size 50000 --timeout 5s --topic-config cleanup.policy=compact "+
		"--topic-config segment.ms=500 --topic-config min.cleanable.dirty.ratio=0.01%s", on)

	e := r.EndToEnd
	if e.Lost != 0 || e.Superseded == 0 || e.Superseded >= r.Produce.Records || !r.Warned("compacted") {
		t.Errorf("got %d lost and %d superseded of %d, and warnings %+v; want only some superseded, and a warning of it",
			e.Lost, e.Superseded, r.Produce.Records, r.Warnings)
	}
}
