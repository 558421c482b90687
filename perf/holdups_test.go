package perf_test

import (
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// holdAt100 writes 100 records, opens another producer's transaction, and writes 200 more.
func (b *bench) holdAt100() (commit func()) {
	b.succeed(perf.ModeProduce, "num-records=100")
	commit = kafkatest.OpenTransaction(b.t, b.Address, "held", "billing-7")
	b.succeed(perf.ModeProduce, "num-records=200")
	return commit
}

func TestAnOpenTransactionIsNamedOnlyIfItHoldsConsumersBack(t *testing.T) {
	const topic, committed = "topic=held partitions=1", " isolation.level=read_committed"

	atOnce(t, func(w *waiting) {
		for _, mode := range []perf.Mode{perf.ModeConsume, perf.ModeEndToEnd} {
			w.run(string(mode), topic, func(t *testing.T, b *bench) {
				b.holdAt100()
				r := b.run(mode, "num-records=300 timeout=2s"+committed)
				wantContains(t, "failure", r.Failure, `"billing-7" at offset 100`)
				wantContains(t, "warning", warningText(r, "open-transaction"), `"billing-7"`)

				wantNoWarning(t, b.succeed(mode, "num-records=300"), "open-transaction")
			})
		}

		w.run("a timed run that has read all that is stable", topic, func(t *testing.T, b *bench) {
			b.holdAt100()
			r := b.succeed(perf.ModeConsume, "duration=1m timeout=1s"+committed)
			wantEqual(t, "records", r.Consume.Records, 100)
			wantContains(t, "warning", warningText(r, "open-transaction"), `"billing-7"`)
			wantNoWarning(t, r, "stalled")
		})

		w.run("with no right to ask whose it is", topic, func(t *testing.T, b *bench) {
			b.holdAt100()
			b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeProducers}, Err: kerr.TopicAuthorizationFailed, Count: -1})
			r := b.run(perf.ModeConsume, "num-records=300 timeout=2s"+committed)
			wantContains(t, "failure", r.Failure, "an open transaction at offset 100")
		})

		w.run("ended during the run", topic, func(t *testing.T, b *bench) {
			commit := sync.OnceFunc(b.holdAt100())

			// The transaction lasts until kperf has asked whose it is.
			asked := b.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListTransactions}, TopLevel: true, Observe: true, Count: -1})
			b.runner.Progress = func(perf.Progress) {
				if asked.Hits() > 0 {
					commit()
				}
			}

			r := b.succeed(perf.ModeEndToEnd, "num-records=50"+committed)
			wantContains(t, "warning", warningText(r, "open-transaction"), `"billing-7"`)
		})

		w.run("never reached", topic, func(t *testing.T, b *bench) {
			b.holdAt100()
			wantNoWarning(t, b.succeed(perf.ModeConsume, "num-records=50 throughput=25"+committed), "open-transaction")
		})

		w.run("the run's own", topic, func(t *testing.T, b *bench) {
			wantNoWarning(t, b.succeed(perf.ModeEndToEnd, "throughput=100 duration=2s transaction-duration=2s"), "open-transaction")
		})
	})
}
