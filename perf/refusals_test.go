package perf_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/perf"
)

func wantOnlyError(t *testing.T, r *perf.Result, kind, advice string) {
	t.Helper()
	errs := r.Produce.Errors
	if len(errs) != 1 {
		t.Fatalf("got errors %+v, want only %s", errs, kind)
	}
	wantEqual(t, "kind of error", errs[0].Kind, kind)
	wantContains(t, "its message", errs[0].Message, advice)
	wantEqual(t, "its records", errs[0].Records, r.Produce.Failed+r.Produce.Unconfirmed)
}

func TestRecordsThatTimeOutGetTheBrokersStandingReason(t *testing.T) {
	settings := map[*kerr.Error]string{
		kerr.NotEnoughReplicas:            "min.insync.replicas",
		kerr.NotEnoughReplicasAfterAppend: "min.insync.replicas",
		kerr.KafkaStorageError:            "log.dirs",
	}

	atOnce(t, func(w *waiting) {
		for refusal, setting := range settings {
			w.bothEngines(refusal.Message, func(t *testing.T, b *bench) {
				b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: refusal, Count: -1})
				r := b.run(perf.ModeProduce, "num-records=100 delivery.timeout.ms=2000 request.timeout.ms=1900")
				wantOnlyError(t, r, refusal.Message, setting)
			})
		}

		w.bothEngines("an error that passed before a silence", func(t *testing.T, b *bench) {
			b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas})
			b.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool { return number <= 2 })

			r := b.run(perf.ModeProduce, "topic=lone partitions=1 num-records=100 batch-size=1000 acks=1 "+
				"max.in.flight.requests.per.connection=1 delivery.timeout.ms=2000 request.timeout.ms=1900")
			wantOnlyError(t, r, "NO_ANSWER", "did not answer")
		})
	})
}

func TestAnAbortedTransactionLeavesNoLatency(t *testing.T) {
	b := newBench(t, "topic=orders")
	ends := 0
	b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Err: kerr.ProducerFenced, Count: -1, When: func(kmsg.Request) bool {
		ends++
		return ends > 1
	}})

	p := b.run(perf.ModeProduce, "throughput=200 duration=5s transaction-duration=200ms").Produce
	wantAtLeast(t, "records committed", p.Records, 1)
	wantAtLeast(t, "records aborted", p.Failed, 1)
	wantEqual(t, "records timed from schedule", p.Latency.Count, p.Records)
	wantEqual(t, "records timed from send", p.SendLatency.Count, p.Records)
	wantEqual(t, "commits timed", p.CommitLatency.Count, 1)
}
