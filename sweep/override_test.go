package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

const longMix = `settings: {duration: 30m, warmup: 1m, acks: 1, brokers: 5}
expect: [failed==0]
workloads:
  - {name: orders, settings: {throughput: 1000, linger: 1ms}, expect: [lost==0]}
  - {name: burst, mode: produce, settings: {throughput: 4000, duration: 20s}}
`

func overridden(t *testing.T, text string, overrides Overrides) *ExperimentResult {
	t.Helper()
	scenario := mustParse(t, text)

	_, err := scenario.Override(overrides)
	kafkatest.Must(t, err)

	result, err := Prepare(scenario)
	kafkatest.Must(t, err)
	return &result.Experiments[0]
}

func TestAFlagBeatsTheFile(t *testing.T) {
	for _, c := range []struct{ name, flags, workload, setting, want string }{
		{"shared value", "acks=all", "orders", "acks", "all"},
		{"workload's own value", "linger=9ms", "orders", "linger", "9ms"},
		{"other spelling", "linger.ms=9", "orders", "linger", "9ms"},
		{"value that no flag names", "acks=all", "orders", "linger", "1ms"},
		{"setting that only some workloads have", "consumers=2", "orders", "consumers", "2"},
		{"duration of the run", "duration=1m", "orders", "duration", "1m"},
		{"own duration within the run's", "duration=1m", "burst", "duration", "20s"},
		{"own duration beyond the run's", "duration=3s", "burst", "duration", "3s"},
		{"address in place of brokers to start", "bootstrap-server=127.0.0.1:1", "orders", "brokers", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := overridden(t, longMix, Overrides{Settings: kafkatest.Settings(c.flags)})

			wantEqual(t, c.setting, settingOf(t, &e.Cells[0], c.workload, c.setting), c.want)
		})
	}
}

func TestExpectationsOfFlagsLeaveThoseOfEachWorkload(t *testing.T) {
	e := overridden(t, longMix, Overrides{Expect: []string{"p99<1s"}})

	wantEqual(t, "shared expectations", fmt.Sprint(e.Expect), "[p99<1s]")
	wantEqual(t, "expectations of orders", fmt.Sprint(e.Workloads[0].Expect), "[lost==0]")
}

func TestOverridingOneExperimentLeavesTheWorkloadsThatItShares(t *testing.T) {
	scenario := mustParse(t, longMix)
	original := scenario.Experiments[0]

	_, err := scenario.Override(Overrides{Mode: perf.ModeLimit, Settings: perf.Settings{"linger": "9ms"}})
	kafkatest.Must(t, err)

	wantEqual(t, "linger of orders", original.Workloads[0].Settings["linger"], "1ms")
	wantEqual(t, "duration", original.Settings["duration"], "30m")
}

func TestAnAxisOfAFlagReplacesOrJoinsThoseOfTheFile(t *testing.T) {
	for axis, want := range map[string]string{
		"orders.linger.ms": "[{orders.linger [7ms 8ms]}]",
		"burst.linger":     "[{orders.linger [1ms 2ms]} {burst.linger [7ms 8ms]}]",
	} {
		e := overridden(t, longMix+"vary: {orders.linger: [1, 2]}", Overrides{Vary: []Axis{{axis, []string{"7", "8"}}}})

		wantEqual(t, "axes with --vary "+axis, fmt.Sprint(e.Vary), want)
	}
}

func TestAFlagThatAnAxisBeatsGetsANote(t *testing.T) {
	for axis, want := range map[string]string{
		"linger":        "--linger has no effect on s, which varies it. To fix its value, use --vary linger=VALUE.",
		"orders.linger": "", // The flag still holds for the other workload.
		"batch-size":    "",
	} {
		scenario := mustParse(t, longMix+"vary: {"+axis+": [1, 2]}")

		notes, err := scenario.Override(Overrides{Settings: perf.Settings{"linger": "9ms"}})
		kafkatest.Must(t, err)

		wantEqual(t, "notes with the axis "+axis, strings.Join(notes, "\n"), want)
	}
}

func TestAMistakeInAnOverrideNamesItsFlag(t *testing.T) {
	values := []string{"1", "2"}

	for _, c := range []struct {
		name      string
		overrides Overrides
		want      string
	}{
		{"axis given twice", Overrides{Vary: []Axis{{"orders.linger", values}, {"orders.linger.ms", values}}},
			"--vary orders.linger: is given twice"},
		{"unknown workload", Overrides{Vary: []Axis{{"order.linger", values}}},
			`--vary: there is no workload "order"; did you mean "orders"?`},
		{"unknown setting", Overrides{Settings: perf.Settings{"lingr": "1"}},
			`--lingr: unknown setting "lingr"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := mustParse(t, longMix).Override(c.overrides)

			wantBadInput(t, err, c.want)
		})
	}
}

func TestASearchShortensTimesThatWereWrittenForOneRun(t *testing.T) {
	for _, c := range []struct{ name, text, flags, duration, warmup string }{
		{"long times", longMix, "", "5s", "1s"},
		{"short times", twoWorkloads + "settings: {duration: 2s, warmup: 500ms}", "", "2s", "500ms"},
		{"times of flags", longMix, "duration=1m warmup=10s", "1m", "10s"},
		{"file that is a search", longMix + "mode: limit", "", "30m", "1m"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := overridden(t, c.text, Overrides{Mode: perf.ModeLimit, Settings: kafkatest.Settings(c.flags)})

			wantEqual(t, "duration", e.Cells[0].Settings["duration"], c.duration)
			wantEqual(t, "warm-up", e.Cells[0].Settings["warmup"], c.warmup)
		})
	}
}

func TestASearchKeepsTheModeThatWorkloadsTookFromTheFile(t *testing.T) {
	e := overridden(t, twoWorkloads+"mode: produce", Overrides{Mode: perf.ModeLimit})

	wantEqual(t, "mode of the experiment", e.Mode, perf.ModeLimit)
	wantEqual(t, "mode of orders", e.Workloads[0].Mode, perf.ModeProduce)
}

func TestCheckOnce(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"one workload", "settings: {num-records: 10}", ""},
		{"mix", twoWorkloads, ""},
		{"mix with the settings of a search", twoWorkloads + "settings: {confirm: 10s}", ""},
		{"search", twoWorkloads + "mode: limit", ""},
		{"axis", twoWorkloads + "vary: {orders.linger: [0, 5]}", "s.yaml:4: the scenario varies orders.linger, so it is a sweep"},
		{"bad value", twoWorkloads + "settings: {acks: 2}", `s.yaml:4: acks: "2" is not one of`},
		{"too few brokers", twoWorkloads + "settings: {replication-factor: 4}", "s.yaml:4: replication 4 needs more"},
	} {

		t.Run(c.name, func(t *testing.T) {
			err := CheckOnce(mustParse(t, c.text))

			if c.want == "" {
				wantEqual(t, "error", err, nil)
			} else {
				wantBadInput(t, err, c.want)
			}
		})
	}
}
