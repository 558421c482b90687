package report_test

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
)

func seconds(value float64) *float64 { return &value }

// calmRun is a made-up e2e run of 1,000 records a second, in which nothing happens.
func calmRun(length int) *perf.Result {
	records := int64(1000 * length)
	flow := perf.Flow{
		Engine: perf.ClientEngine, Records: records, Bytes: 1000 * records, WireBytes: 1000 * records, Seconds: float64(length),
		RecordsPerSec: 1000, BytesPerSec: 1e6, TargetPerSec: 1000, BatchRecords: 5, BatchBytes: 5000,
	}
	run := &perf.Result{
		Kind: "run", Version: 1, Mode: perf.ModeEndToEnd,
		Settings: perf.Settings{"throughput": "1000", "acks": "all", "duration": fmt.Sprint(length, "s")},
		Cluster:  perf.Cluster{Kind: perf.Kafka, Brokers: 3},
		Produce:  &perf.Produce{Flow: flow},
		Consume:  &perf.Consume{Flow: flow, Members: []perf.Member{{Group: "g", Number: 1, Partitions: []int32{0}, Records: records}}},
		EndToEnd: &perf.EndToEnd{},
	}

	for second := range length {
		run.Series = append(run.Series, perf.Point{
			At: float64(second), Seconds: 1, Produced: 1000, ProducedBytes: 1e6, Consumed: 1000, ConsumedBytes: 1e6,
			P99: 8, Max: 12, EndToEndP99: 10, Lag: 5,
		})
	}
	return run
}

// disrupt makes up a fault that hurts a run for so many seconds, with the events that go with it.
func disrupt(run *perf.Result, action string, broker, at, length int) *perf.Disruption {
	for second := at; second < at+length; second++ {
		p := &run.Series[second]
		p.ProducedBytes, p.ConsumedBytes = 7e5, 6e5
		p.P99, p.Max, p.EndToEndP99, p.Lag = 900, 1000, 1200, 800
	}

	from, took := float64(at), float64(length)
	name := fmt.Sprint("broker ", broker)
	run.Events = append(run.Events,
		perf.Event{At: from, Kind: perf.EventFault, Text: action + " " + name},
		perf.Event{At: from + 0.4, Kind: perf.EventBrokerDown, Text: name + " is down"},
		perf.Event{At: from + took/2, Kind: perf.EventLeadersMoved, Text: "the leaders of 2 partitions moved from " + name},
		perf.Event{At: from + took/2, Kind: perf.EventOutOfSync, Text: name + " left the ISR of 6 partitions"},
		perf.Event{At: from + took + 1, Kind: perf.EventFault, Text: "start " + name},
		perf.Event{At: from + took + 2, Kind: perf.EventBrokerUp, Text: name + " is up"},
		perf.Event{At: from + took + 3, Kind: perf.EventInSync, Text: name + " is back in the ISR"},
	)

	calm := func(from float64) perf.Phase {
		return perf.Phase{At: from, Seconds: 5, RecordsPerSec: 1000, BytesPerSec: 1e6, P99: 8, EndToEndP99: 10, MaxLag: 5}
	}
	run.Disruptions = append(run.Disruptions, perf.Disruption{
		At: from, Cause: action + " " + name, Planned: true,
		RecoverySeconds: seconds(took), WriteGapSeconds: seconds(took / 2), ResyncSeconds: seconds(took + 3),
		Before: calm(from - 5),
		During: perf.Phase{At: from, Seconds: took, RecordsPerSec: 700, BytesPerSec: 7e5, P99: 900, EndToEndP99: 1200, MaxLag: 800, Refusals: 4},
		After:  calm(from + took),
	})
	return &run.Disruptions[len(run.Disruptions)-1]
}

func killThatRecovers() *perf.Result {
	run := calmRun(40)
	disrupt(run, "kill", 2, 10, 12)
	return run
}

func killThatNeverRecovers() *perf.Result {
	run := calmRun(40)
	d := disrupt(run, "kill", 2, 10, 30)
	d.RecoverySeconds, d.ResyncSeconds, d.After = nil, nil, perf.Phase{}
	d.Unrecovered = "p99 was still 900 ms when the run ended"
	d.During.Errors = 250

	run.Settings["fault"] = "before slow broker 3 to 1MB/s\n10s kill broker 2"
	early := perf.Event{At: -3, Kind: perf.EventLeadersMoved, Text: "the leader of 1 partition moved from broker 1"}
	run.Events = append([]perf.Event{early}, run.Events[:4]...)
	run.Produce.Unconfirmed = 250
	run.EndToEnd.Lost = 42
	run.Failure = "The log lacks 42 records."
	return run
}

func roll(brokers int) *perf.Result {
	run := calmRun(20*brokers + 10)
	run.Cluster.Brokers = brokers
	for i := range brokers {
		disrupt(run, "stop", i+1, 10+20*i, 2+i*5%7)
	}
	return run
}

// drilledMix has a workload that recovers, one that does not, and a late one that only reads and is not hurt.
func drilledMix() *perf.MixResult {
	orders := killThatRecovers()

	clicks := calmRun(40)
	clicks.Mode, clicks.Consume, clicks.EndToEnd = perf.ModeProduce, nil, nil
	d := disrupt(clicks, "kill", 2, 10, 30)
	d.RecoverySeconds, d.Unrecovered, d.After = nil, "p99 was still 900 ms when the run ended", perf.Phase{}
	d.During.EndToEndP99, d.During.MaxLag, d.ResyncSeconds = 0, 0, seconds(15)

	backfill := calmRun(36)
	backfill.Mode, backfill.Produce, backfill.EndToEnd = perf.ModeConsume, nil, nil
	backfill.Settings["start-after"] = "4s"
	backfill.Disruptions = []perf.Disruption{{
		At: 6, Cause: "kill broker 2", Planned: true, RecoverySeconds: seconds(0), ResyncSeconds: seconds(15),
		Before: perf.Phase{Seconds: 6, RecordsPerSec: 1000}, After: perf.Phase{At: 6, Seconds: 30, RecordsPerSec: 1000},
	}}

	mix := mixOf(
		perf.WorkloadResult{Name: "orders", Run: orders},
		perf.WorkloadResult{Name: "clicks", Run: clicks},
		perf.WorkloadResult{Name: "backfill", StartSeconds: 4, Run: backfill},
	)
	mix.Cluster, mix.Seconds = orders.Cluster, 40
	mix.Events = append([]perf.Event{{At: 4, Kind: perf.EventWorkloadStart, Workload: "backfill"}}, orders.Events...)
	return mix
}

func TestDrillsMatchTheirGoldenFiles(t *testing.T) {
	drills := map[string]report.Result{
		"drill-kill": killThatRecovers(), "drill-unrecovered": killThatNeverRecovers(), "drill-roll": roll(6), "drill-mix": drilledMix(),
	}
	for name, result := range drills {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantNarrow(t, render(t, report.Text, result))
			compareWithGoldenFiles(t, filepath.Join("testdata", "golden", name), result)
		})
	}
}

// flatText returns the text report with one space between all words.
func flatText(t *testing.T, result report.Result) string {
	return strings.Join(strings.Fields(render(t, report.Text, result)), " ")
}

func TestTheAnswerOfADrillClaimsOnlyWhatWasSeen(t *testing.T) {
	for want, change := range map[string]func(*perf.Result){
		`Recovered in 12 s from "kill broker 2" at 10 s. The longest write gap was 6 s. No acknowledged record was lost.`: func(*perf.Result) {},

		"a loss cannot be ruled out":    func(r *perf.Result) { r.EndToEnd.Unread = 1 },
		"until the rate was back":       func(r *perf.Result) { r.Produce, r.EndToEnd = nil, nil },
		"1 record was lost":             func(r *perf.Result) { r.EndToEnd.Lost = 1 },
		"Loss was not checked":          func(r *perf.Result) { r.EndToEnd = nil },
		"lost; 3 records failed":        func(r *perf.Result) { r.Produce.Failed = 3 },
		"at 10 s (unplanned).":          func(r *perf.Result) { r.Disruptions[0].Planned = false },
		"stayed normal through":         func(r *perf.Result) { r.Disruptions[0].RecoverySeconds = seconds(0) },
		"Recovery not seen: the run":    func(r *perf.Result) { r.Disruptions[0].RecoverySeconds = nil },
		"Write gap not seen: no write":  func(r *perf.Result) { r.Disruptions[0].WriteGapSeconds = nil },
		"Resync not seen: the run":      func(r *perf.Result) { r.Disruptions[0].ResyncSeconds = nil },
		"before none during":            func(r *perf.Result) { r.Disruptions[0].Before = perf.Phase{} },
		"seen from 1 of 2 disruptions,": func(r *perf.Result) { disrupt(r, "stop", 1, 30, 2).RecoverySeconds = nil },
	} {
		run := killThatRecovers()
		change(run)
		if got := flatText(t, run); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant it to say %q", got, want)
		}
	}
}

func TestARunWithoutEventsSaysNothingOfDrills(t *testing.T) {
	for _, format := range []report.Format{report.Text, report.CSV, report.SVG} {
		got := strings.ToLower(render(t, format, calmRun(10)))
		for _, word := range []string{"recover", "disrupt", "event", "fault"} {
			if strings.Contains(got, word) {
				t.Errorf("got %q in the %s, want no word of drills", word, format)
			}
		}
	}
}

func TestAHugeDrillStaysShortAndKeepsItsWorstRow(t *testing.T) {
	t.Parallel()
	mix := mixOf()
	for i := range 50 {
		run := roll(40)
		mix.Events = run.Events
		mix.Workloads = append(mix.Workloads, perf.WorkloadResult{Name: fmt.Sprint("a-workload-with-a-long-name-", i), Run: run})
	}
	mix.Workloads[49].Run.Disruptions[39].RecoverySeconds = seconds(17.25)

	text := render(t, report.Text, mix)
	wantNarrow(t, text)
	if lines := strings.Count(text, "\n"); lines > 130 {
		t.Errorf("got %d lines, want at most 130:\n%s", lines, text)
	}
	if got := strings.Count(text, "17.25"); got != 2 {
		t.Errorf("got the worst recovery %d times, want it among the disruptions and among the workloads:\n%s", got, text)
	}
	if want := "These are 20 of 280 events"; !strings.Contains(text, want) {
		t.Errorf("got %s, want %q", text, want)
	}
}

func TestEventsBeyondAChartDoNotStretchIt(t *testing.T) {
	calm := calmRun(10)
	want := render(t, report.SVG, calm)

	calm.Events = []perf.Event{{At: -300, Kind: perf.EventBrokerDown}, {At: 300, Kind: perf.EventBrokerUp}}
	if got := render(t, report.SVG, calm); got != want {
		t.Errorf("got the labels %s, want the chart of a run without events: %s", wordsOnly(got), wordsOnly(want))
	}
}

func TestTheTextOfAnEventStaysText(t *testing.T) {
	t.Parallel()
	const text = "<script>x|*b*\x1b[2J\n# é订单"
	run := killThatNeverRecovers()
	run.Disruptions[0].Cause, run.Disruptions[0].Unrecovered = text, text
	for i := range run.Events {
		run.Events[i].Text = text
	}

	for _, format := range []report.Format{report.Text, report.Markdown, report.SVG, report.HTML} {
		out := render(t, format, run)
		markup := format != report.Text && strings.Contains(out, "<script>x") || format == report.Markdown && strings.Contains(out, "|*b*")
		if !strings.Contains(out, "é订单") || strings.Contains(out, "\x1b") || strings.Contains(out, "\n# é") || markup {
			t.Errorf("got %s in which the event is lost or is markup, want it as text:\n%.2000s", format, out)
		}
	}
}

func TestCSVHasTheWorstOfARunsDisruptions(t *testing.T) {
	run := roll(3) // Its recoveries take 2, 7 and 5 seconds.
	lastCells := func() []string {
		rows, err := csv.NewReader(strings.NewReader(render(t, report.CSV, run))).ReadAll()
		kafkatest.Must(t, err)
		return rows[1][slices.Index(rows[0], "disruptions"):]
	}

	if got, want := lastCells(), []string{"3", "0", "7", "3.5", "10"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	run.Disruptions[2].RecoverySeconds, run.Disruptions[0].ResyncSeconds = nil, nil
	if got, want := lastCells(), []string{"3", "1", "", "3.5", ""}; !slices.Equal(got, want) {
		t.Errorf("with times that were not seen: got %q, want %q", got, want)
	}
}

func TestADisruptionIsNotBlamedOnALateWorkload(t *testing.T) {
	got := rowsAfterStart(t, drilledMix(), "clicks")
	want := []string{"1,000 1,000 8.00 8.00 1.0× 8.00 8.00"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q: the kill came 6 s after the start", got, want)
	}
}

func TestLatencyIsDottedAcrossSecondsWithoutARecord(t *testing.T) {
	run := killThatRecovers()
	dashed := func() int { return strings.Count(render(t, report.SVG, run), "stroke-dasharray") }
	solid := dashed()

	run.Series[12].P99, run.Series[13].P99 = 0, 0
	if got := dashed() - solid; got != 1 {
		t.Errorf("got %d dotted stretches, want 1", got)
	}
}
