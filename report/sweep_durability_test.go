package report

import (
	"strings"
	"testing"
)

func TestTheQuickstartRecommendsTheDurableCell(t *testing.T) {
	result := savedSweep(t, "v1/sweep.json")

	answer := sweepView{result}.document().Answer
	for i, want := range []string{
		"Keep the defaults: replication-factor 3, acks all.",
		"Not recommended: replication-factor 1, acks all (391 MB/s) gives 310% more throughput than the recommended cell (95.5 MB/s), " +
			"but replication-factor 1 means weaker durability",
	} {
		if !strings.HasPrefix(answer[i], want) {
			t.Errorf("got the paragraph %q, want it to begin with %q", answer[i], want)
		}
	}

	if file := written(t, Properties, result); strings.Contains(file, "factor 1") || !strings.Contains(file, "replication-factor 3") {
		t.Errorf("got %s, want only replication-factor 3 in it", file)
	}
}

func TestAdviceBeginsByWarningIfOnlyWeakCellsPassed(t *testing.T) {
	result := plantedSweep(t, "vary: {acks: [1, all]}", 150, 100)
	result.Experiments[0].Cells[1].Runs[0].Failure = "records were lost"

	const want = "Every cell that ran and passed protects less than the defaults do."
	if got := (sweepView{result}).document().Answer[0]; !strings.HasPrefix(got, want+" Only if you accept that, use acks 1") {
		t.Errorf("got %q, want it to begin with %q and a condition", got, want)
	}
	if got := written(t, Properties, result); !strings.Contains(got, want) {
		t.Errorf("got %s, want %q in it", got, want)
	}
}

func TestAnUnknownDefaultIsNoReasonToWeaken(t *testing.T) {
	const onKafka = "settings: {bootstrap-server: 'kafka.example:9092', duration: 1s}\n"
	result := plantedSweep(t, onKafka+"vary: {topic-config.retention.ms: [1000, 2000]}", 150, 100)

	e := &result.Experiments[0]
	e.Vary[0].Name = "broker-config.offsets.topic.replication.factor"
	e.Vary[0].Values = []string{"1", "3"}
	for i, cell := range e.Cells {
		cell.Settings[e.Vary[0].Name] = e.Vary[0].Values[i]
		for _, run := range cell.Runs {
			run.Produce.BytesPerSec *= []float64{10, 1}[i] // Two starts of a cluster must differ by much.
		}
	}

	if got := result.Recommend()[0].Use[0].Value; got != "3" {
		t.Errorf("got the replication factor %s, want 3", got)
	}
}

func TestASweepThatLostItsMixesDoesNotPanic(t *testing.T) {
	result := savedSweep(t, "v1-mixes/mix-sweep.json")
	result.Experiments[0].Cells[0].Mixes = nil

	if got, want := written(t, Text, result), "orders.linger"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %q in it", got, want)
	}
}
