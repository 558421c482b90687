package perf_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func TestWatchingAsksOnceASecondAndFindsNothingInACalmCluster(t *testing.T) {
	b := newBench(t, "")

	var measuring atomic.Bool
	var requests atomic.Int64
	b.runner.Progress = func(p perf.Progress) { measuring.Store(p.Stage == perf.StageMeasure && p.Fraction < 1) }
	b.ControlKey(kmsg.Metadata.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.KeepControl()
		if measuring.Load() {
			requests.Add(1)
		}
		return nil, nil, false
	})

	began := time.Now()
	r := b.succeed(perf.ModeProduce, "topic=orders engine=batch throughput=100 duration=3s")

	const ofTheClients = 2
	wantAtMost(t, "requests for metadata", requests.Load(), int64(time.Since(began).Seconds())+ofTheClients)
	wantEqual(t, "events and disruptions", len(r.Events)+len(r.Disruptions), 0)
	wantNoWarning(t, r, warning.ClusterChanged)
}

func TestMergedRunsShareTheDisruptionThatBothMet(t *testing.T) {
	part := func(started int64, at, recovery, rate float64) *perf.Result {
		phase := perf.Phase{At: at, Seconds: recovery, RecordsPerSec: rate, P99: 1000 * recovery, Errors: 1}
		return &perf.Result{
			ID:          strconv.FormatInt(started, 10),
			Mode:        perf.ModeProduce,
			Started:     time.Unix(started, 0),
			Settings:    perf.Settings{},
			Produce:     &perf.Produce{},
			Events:      []perf.Event{{At: at, Kind: perf.EventBrokerDown, Broker: new(int32(2))}},
			Disruptions: []perf.Disruption{{At: at, RecoverySeconds: &recovery, During: phase}},
		}
	}

	merged, err := perf.Merge(part(100, 20, 9, 100), part(105, 15.5, 11, 50), part(110, 60, 1, 10))
	kafkatest.Must(t, err)
	if len(merged.Events) != 2 || len(merged.Disruptions) != 2 {
		t.Fatalf("got %+v and %+v, want two of each", merged.Events, merged.Disruptions)
	}

	shared := merged.Disruptions[0]
	wantEqual(t, "recovery", *shared.RecoverySeconds, 11)
	wantEqual(t, "during", shared.During, perf.Phase{At: 20.5, Seconds: 11, RecordsPerSec: 150, P99: 11_000, Errors: 2})
	wantEqual(t, "start of the other", merged.Disruptions[1].At, 70)
	wantWarning(t, merged, warning.ClusterChanged)
}
