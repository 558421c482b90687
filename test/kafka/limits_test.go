//go:build kafka

package kafka

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// setQuota puts a quota on one client.id of the shared cluster.
func setQuota(t *testing.T, client, key string, value float64) {
	t.Helper()
	quota := kadm.AlterClientQuotaEntry{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &client}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: key, Value: value}},
	}

	altered, err := admin(t, shared).AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{quota})
	kafkatest.Must(t, err)
	kafkatest.Must(t, altered[0].Err)
}

func TestARealCompactedTopicKeepsItsValuesAndSaysThatItNeedsKeys(t *testing.T) {
	t.Parallel()
	const keyed = "produce --topic accounts --num-records 10 --key-distribution range --record-key-range 10"

	measure(t, keyed+" --topic-config cleanup.policy=compact%s", on)
	kperf.Command(t, keyed+on).Expect(2)

	for _, engine := range []string{"batch", "client"} {
		refusal := failingRun(t, "produce --topic accounts --num-records 10 --engine "+engine).Produce.Errors[0].Message
		if !strings.Contains(refusal, "Compacted topic cannot accept") || !strings.Contains(refusal, "--key-distribution") {
			t.Errorf("%s: got %q, want the broker's reason and the flag", engine, refusal)
		}
	}
	expectStored(t, shared, "accounts", 10)
}

func TestRecordsThatFitARealTopicsLimitAreStoredOnce(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--engine batch", "--engine client", "--compression zstd", "--engine batch --compression gzip --payload random"} {
		measure(t, "produce --topic small --topic-config max.message.bytes=10000 --record-size 500 --num-records 2000 %s%s", flags, on)
	}
	expectStored(t, shared, "small", 8000)
}

func TestARunUnderARealQuotaEndsWithoutItsQueue(t *testing.T) {
	t.Parallel()
	setQuota(t, "rationed", "producer_byte_rate", 50_000)

	r := measure(t, "produce --topic rationed --duration 2s --engine client --command-property client.id=rationed%s", on)
	if !r.Warned("queue-dropped") || r.Verdict.Limiter != perf.ByQuota {
		t.Errorf("got verdict %+v and warnings %+v, want the quota named and the queue dropped", r.Verdict, r.Warnings)
	}
	expectStored(t, shared, "rationed", r.Produce.Records)
}

// The quota allows a burst of 11 partitions, and one a second after that.
func TestASweepOutwaitsARealControllerQuota(t *testing.T) {
	t.Parallel()
	setQuota(t, "creator", "controller_mutation_rate", 1)

	sweep := kperf.Command(t, "sweep --vary acks=1,all --runs 1 --num-records 10 --partitions 12 --command-property client.id=creator"+on)
	if report := sweep.Expect(0); !strings.Contains(sweep.Err.String(), "THROTTLING_QUOTA_EXCEEDED") || strings.Contains(report, "deleted") {
		t.Errorf("got %s%s, want a wait for the quota and no topic left", &sweep.Err, report)
	}
}
