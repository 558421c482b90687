package apache

import (
	"strings"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

func TestThreadsAreConsumersOnlyInTheShareTool(t *testing.T) {
	const linked = "consume --group-type=share --command-property=fetch.max.bytes=1048576 --format=apache "
	for line, want := range map[string]string{
		"bin/kafka-share-consumer-perf-test.sh --threads 3 --messages 5":  linked + "--consumers 3 --num-records 5",
		"kafka-share-consumer-perf-test --threads=3 --consumer.config f":  linked + "--consumers=3 --command-config f",
		"kperf consume --threads 3 --group-type share":                    "consume --consumers 3 --group-type share",
		"kperf consume --group-type=share --threads 3":                    "consume --group-type=share --consumers 3",
		"kperf consume --group-type share --group-type classic --threads": "consume --group-type share --group-type classic",
		"kperf consume --topic share --threads 3 --group-type":            "consume --topic share --group-type",
	} {
		words := strings.Fields(line)
		if got, _, err := Translate(words[0], words[1:]); strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: got %v, %v, want %s", line, got, err, want)
		}
	}
}

// sharePrinter returns a printer whose dates are the given pattern's, and what it prints to.
func sharePrinter(t *testing.T, pattern string) (*Printer, *strings.Builder) {
	t.Helper()

	config, err := settings.Draft{Mode: settings.Consume, Settings: map[string]string{"group-type": "share"}}.Resolve()
	kafkatest.Must(t, err)
	dates, err := ParseDateFormat(pattern)
	kafkatest.Must(t, err)

	out := new(strings.Builder)
	return &Printer{Out: out, Config: config, Date: dates, Interval: time.Second}, out
}

func TestShareSummaryIncludesTheJoin(t *testing.T) {
	printer, out := sharePrinter(t, "ss")
	printer.PerMember = true

	printer.Begin()
	printer.Finish(&perf.Result{
		Started:  time.Date(2026, 3, 7, 0, 0, 10, 0, time.UTC),
		Settings: perf.Settings{settings.ClientID: "id"},
		Failure:  "too few were read",
		Consume: &perf.Consume{
			Flow:        perf.Flow{Records: 400, Bytes: 8 * units.MiB, Seconds: 3},
			JoinSeconds: 5,
			Members:     []perf.Member{{Records: 300, Bytes: 2 * units.MiB}, {Records: 100, Bytes: 6 * units.MiB}},
		},
	})

	want := `start.time, end.time, data.consumed.in.MB, MB.sec, nMsg.sec, data.consumed.in.nMsg, fetch.time.ms
Share consumer 1 having client id id-1 consumption metrics- 05, 13, 2.0000, 0.2500, 37.5000, 300, 8000
Share consumer 2 having client id id-2 consumption metrics- 05, 13, 6.0000, 0.7500, 12.5000, 100, 8000
WARNING: Exiting before consuming the expected number of records: timeout (10000 ms) exceeded. ` +
		`You can use the --timeout option to increase the timeout.
05, 13, 8.0000, 1.0000, 50.0000, 400, 8000
`
	if got := out.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestDetailedShareRowsHaveTotalsAndTheIntervalsRates(t *testing.T) {
	printer, out := sharePrinter(t, "'at'")

	first := perf.Progress{Join: 3 * time.Second, Elapsed: time.Second}
	second := perf.Progress{Join: 3 * time.Second, Elapsed: 3 * time.Second}
	printer.detailShare(perf.Progress{}, first, []perf.Member{{Records: 100, Bytes: units.MiB}, {}})
	printer.detailShare(first, second, []perf.Member{{Records: 700, Bytes: 4 * units.MiB}, {Records: 10, Bytes: units.MiB}})

	want := `at, at, 1.0000, 0.2500, 25.0000, 100, 4000 for share consumer 1
at, at, 0.0000, 0.0000, 0.0000, 0, 4000 for share consumer 2
at, at, 4.0000, 1.5000, 300.0000, 700, 2000 for share consumer 1
at, at, 1.0000, 0.5000, 5.0000, 10, 2000 for share consumer 2
`
	if got := out.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
