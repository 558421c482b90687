package cli

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func TestALineOfProgressGivesTheP99OfItsWholeInterval(t *testing.T) {
	t.Parallel()
	const stall = 700 * time.Millisecond

	fake := kafkatest.NewFake(t)
	fake.OnProduce(func(number int, _ *kmsg.ProduceRequest) bool {
		if number == 1 {
			time.Sleep(stall)
		}
		return true
	})

	var out bytes.Buffer
	runner := perf.Runner{Progress: newStatus(&out).watchRun(2500 * time.Millisecond)}
	settings := kafkatest.Settings("topic=orders throughput=100 duration=3s bootstrap-server=" + fake.Address)
	_, err := runner.Run(t.Context(), perf.Workload{Mode: perf.ModeProduce, Settings: settings})
	kafkatest.Must(t, err)

	found := regexp.MustCompile(`p99 ([\d,.]+) ms`).FindStringSubmatch(out.String())
	if found == nil {
		t.Fatalf("got %q, want a line with a p99", &out)
	}
	p99, err := strconv.ParseFloat(strings.ReplaceAll(found[1], ",", ""), 64)
	kafkatest.Must(t, err)
	if p99 < 600 {
		t.Errorf("got %q, want a p99 near the stall of %v in the first second", &out, stall)
	}
}

func TestEventsAreSaidWithTheirTimes(t *testing.T) {
	events := []perf.Event{
		{At: -4, Kind: perf.EventFault, Text: "slow broker 1"},
		{At: 10.04, Kind: perf.EventFault, Text: "kill\rbroker 2"},
		{At: 12.5, Kind: perf.EventLeadersMoved},
	}
	const kill = "At 10.0 s of the measurement: kill broker 2\n"

	var run, search, sweep bytes.Buffer
	for _, event := range events {
		newStatus(&run).sayEvent(event)
		newStatus(&search).sayMajorEvent(event)
		(&sweepWatch{status: newStatus(&sweep)}).event(event)
	}

	for got, want := range map[*bytes.Buffer]string{
		&run:    "Before the measurement: slow broker 1\n" + kill + "At 12.5 s of the measurement: leaders-moved\n",
		&search: kill,
		&sweep:  "Run 1. " + kill,
	} {
		if got.String() != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
