//go:build drills

package drills_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
)

func TestWritesStallUntilACrashedBrokersSessionExpires(t *testing.T) {
	t.Parallel()

	for _, c := range []struct {
		mode          perf.Mode
		engine, fault string
	}{
		{perf.ModeEndToEnd, "client", "5s kill broker 1 for 15s"},
		{perf.ModeProduce, "batch", "5s kill broker 1 for 15s"},
		{perf.ModeEndToEnd, "batch", "5s kill broker 1 for 15s"},
		{perf.ModeEndToEnd, "client", "5s pause broker 1 for 6s"},
		{perf.ModeProduce, "batch", "5s pause broker 1 for 6s"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()

			r := run(t, c.mode, settingsOf(trickle+"duration=35s engine="+c.engine, c.fault), "recovery<25s", "recovery<2s", "failed==0")
			d := only(t, r)

			wantStory(t, r.Events, "fault 1", "out-of-sync 1", "fault 1", "in-sync 1")
			wantStory(t, r.Events, "broker-down 1", "leaders-moved 1")
			wantStory(t, r.Events, "broker-down 1", "broker-up 1")
			wantBetween(t, "start", &d.At, 4.5, 7)
			wantBetween(t, "write gap", d.WriteGapSeconds, sessionSeconds-1, 14)
			wantBetween(t, "recovery", d.RecoverySeconds, sessionSeconds-1, 25)
			wantBetween(t, "resync", d.ResyncSeconds, 6, 30)

			if d.During.P99 < 2500 || d.Before.P99 > d.During.P99/2 || d.After.P99 > d.During.P99/2 || d.After.Seconds == 0 {
				t.Errorf("got %+v, want a p99 of seconds in the middle phase alone", d)
			}
			if e := r.Expectations; !e[0].Met || e[1].Met || !e[2].Met {
				t.Errorf("got %+v, want only the second missed", e)
			}
			if r.Warned(warning.SlowBroker) || r.Warned(warning.FollowersBehind) {
				t.Errorf("got warnings %+v, want none that blames a broker or its followers", r.Warnings)
			}
			if !d.Planned || !r.Warned(warning.ClusterChanged) || r.Disturbance() != "" {
				t.Errorf("got %+v and warnings %+v, want a planned change and a fair sample", d, r.Warnings)
			}
		})
	}
}

func TestACleanStopDoesNotWaitForTheSession(t *testing.T) {
	t.Parallel()

	r := run(t, perf.ModeEndToEnd, settingsOf(trickle+"duration=25s broker-config.broker.session.timeout.ms=60000", "5s stop broker 2"))
	d := only(t, r)

	for _, sign := range signsOfAStop {
		wantStory(t, r.Events, "fault 2", sign)
	}
	wantBetween(t, "recovery", d.RecoverySeconds, 0, 15)
	if d.ResyncSeconds != nil {
		t.Errorf("got a resync after %v s, want none for a broker that stays down", *d.ResyncSeconds)
	}
}

func TestConsumersAloneRecover(t *testing.T) {
	t.Parallel()

	// The cap keeps what the consumers have fetched to about a second of records.
	const pairs = "max-throughput=100KB/s record-size=1KB num-records=3000 brokers=1 broker-config.broker.session.timeout.ms=60000"
	d := only(t, run(t, perf.ModeConsume, settingsOf(pairs, "6s pause broker 0 for 6s")))

	wantBetween(t, "recovery", d.RecoverySeconds, 4, 20)
	if d.WriteGapSeconds != nil {
		t.Errorf("got a write gap of %v s, want none without producers", *d.WriteGapSeconds)
	}
}

func TestALoadThatNeverRecoversMissesItsExpectation(t *testing.T) {
	t.Parallel()

	r := run(t, perf.ModeProduce, settingsOf(trickle+"duration=14s brokers=1 record-size=1KB", "5s slow broker 0 to 100KB/s"), "recovery<1h")
	if d := only(t, r); d.RecoverySeconds != nil || d.Unrecovered == "" || d.After.Seconds != 0 || r.Met() {
		t.Errorf("got %+v and %+v, want no recovery, a reason and a miss", d, r.Expectations)
	}
}

func TestAZoneIsOneDisruption(t *testing.T) {
	t.Parallel()

	r := run(t, perf.ModeEndToEnd, settingsOf(trickle+"duration=20s brokers=6 zones=3", "4s stop zone 2"))
	only(t, r)

	keptUp := !r.Warned(warning.RateMissed) && !r.Warned(warning.ConsumersBehind) && !r.Warned(warning.LatencyGrowing)
	if keptUp && r.Verdict.Limiter == perf.ByOutage {
		t.Errorf("got the verdict %+v, want no outage as the limit of a drill that kept its rate", r.Verdict)
	}

	// The two brokers stop at once, so either may be seen to go first.
	wantStory(t, r.Events, "fault 1", "broker-down 1")
	wantStory(t, r.Events, "fault 4", "broker-down 4")
}

func TestARollWaitsForTheISR(t *testing.T) {
	t.Parallel()

	r := run(t, perf.ModeEndToEnd, settingsOf(trickle+"duration=45s topic-config.min.insync.replicas=2", "4s restart each broker for 2s"))
	if r.Failure != "" || len(r.Disruptions) != 3 {
		t.Fatalf("got failure %q and disruptions %+v, want no failure and three", r.Failure, r.Disruptions)
	}
	wantStory(t, r.Events, "out-of-sync 0", "in-sync 0", "fault 1", "out-of-sync 1", "in-sync 1", "fault 2", "out-of-sync 2", "in-sync 2")
}

func TestADrillThatWasCutShortFails(t *testing.T) {
	t.Parallel()

	wantFailure(t, run(t, perf.ModeProduce, settingsOf(trickle+"duration=4s", "2s restart each broker")), "of 3 brokers had had their turn")
	wantFailure(t, run(t, perf.ModeProduce, settingsOf("num-records=10", "10m kill broker 1")), "before it was due")

	// The consumers take far longer than the producers.
	slowReading := "num-records=1000 partitions=1 processing-time=20ms timeout=1m"
	wantFailure(t, run(t, perf.ModeEndToEnd, settingsOf(slowReading, "12s restart broker 1")), "no load was running")
}

func TestThereIsNothingToFindWithoutATimedFault(t *testing.T) {
	t.Parallel()

	for _, faults := range [][]string{nil, {"before stop broker 0"}, {"before kill broker 0"}, {"before pause broker 0"}} {
		t.Run(fmt.Sprint(faults), func(t *testing.T) {
			t.Parallel()

			r := run(t, perf.ModeEndToEnd, settingsOf(trickle+"duration=6s", faults...), "recovery<1h")
			if r.Failure != "" || len(r.Events)+len(r.Disruptions) > 0 || r.Warned(warning.ClusterChanged) || r.Met() {
				t.Errorf("got failure %q, events %q, warnings %+v and %+v, want nothing but a missed expectation",
					r.Failure, story(r.Events), r.Warnings, r.Expectations)
			}
			if got, want := len(r.Produce.Brokers), 3-len(faults); got != want {
				t.Errorf("got writes to %d brokers, want %d", got, want)
			}
		})
	}
}

func TestAWorkloadThatStartsAfterTheFaultHasNothingToRecoverFrom(t *testing.T) {
	t.Parallel()

	var runner perf.Runner
	defer runner.Close()

	m, err := runner.RunMix(t.Context(), perf.Mix{
		Settings:  settingsOf(trickle+"duration=25s", "3s restart broker 1 for 2s"),
		Workloads: []perf.Workload{{Name: "early"}, {Name: "late", Settings: perf.Settings{"start-after": "18s"}}},
		Expect:    []string{"recovery<20s"},
	})
	kafkatest.Must(t, err)

	only(t, m.Run("early"))
	only(t, m.Total())
	wantStory(t, m.Events, "fault 1", "in-sync 1", "workload-start")
	if late := m.Run("late"); len(late.Disruptions) > 0 || !m.Met() || !late.Warned(warning.FaultSkipped) {
		t.Errorf("got %+v and %+v, want no disruption of the late workload, and no miss", late.Disruptions, m.Total().Expectations)
	}
}

func TestRecordsThatAreStillStuckAtAnInterruptAreAWriteGap(t *testing.T) {
	t.Parallel()

	for _, engine := range []string{"client", "batch"} {
		ctx, interrupt := context.WithCancel(t.Context())
		runner := perf.Runner{Progress: func(p perf.Progress) {
			if p.Elapsed > 18*time.Second {
				interrupt()
			}
		}}

		// Without keys, chance could keep the records away from the dead broker's partitions.
		settings := settingsOf(trickle+"duration=10s replication-factor=1 key-distribution=range engine="+engine, "4s kill broker 1")
		r, err := runner.Run(ctx, perf.Workload{Mode: perf.ModeProduce, Settings: settings, Expect: []string{"recovery<1h"}})
		interrupt()
		runner.Close()
		kafkatest.Must(t, err)

		d := r.Disruptions[0]
		wantBetween(t, engine+"'s write gap", d.WriteGapSeconds, 8, 60)
		if unanswered := r.Produce.Failed + r.Produce.Unconfirmed; r.Met() || unanswered == 0 || d.During.Errors != unanswered {
			t.Errorf("%s: got %+v and %+v, want no recovery and all %d errors", engine, d, r.Expectations, unanswered)
		}
	}
}

func TestAProducerThatWaitsInACommitHasAWriteGap(t *testing.T) {
	t.Parallel()

	// One of the two brokers leads the partition, and either may coordinate the transactions.
	for broker := range 2 {
		t.Run(fmt.Sprint("broker ", broker), func(t *testing.T) {
			t.Parallel()

			const pairs = "duration=35s brokers=2 partitions=1 transactional-id=t transaction-duration=200ms " +
				"broker-config.broker.session.timeout.ms=60000"
			r := run(t, perf.ModeEndToEnd, settingsOf(trickle+pairs, fmt.Sprintf("10s pause broker %d for 6s", broker)))
			d := only(t, r)

			if r.Warned(warning.OpenTransaction) {
				t.Errorf("got warnings %+v, want none about a transaction of the run's own", r.Warnings)
			}
			wantBetween(t, "write gap", d.WriteGapSeconds, 4, 12)
			wantBetween(t, "recovery "+d.Unrecovered, d.RecoverySeconds, 5, 20)
		})
	}
}
