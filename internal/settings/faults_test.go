package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
)

const remote = "bootstrap-server=localhost:1 "

func drillOf(pairs, faults string, expectations ...string) Draft {
	texts := kafkatest.Settings(pairs)
	texts[Fault] = faults
	return Draft{Mode: EndToEnd, Settings: texts, Expect: expectations}
}

func mustDrill(t *testing.T, pairs, faults string, expectations ...string) *Config {
	t.Helper()
	c, err := drillOf(pairs, faults, expectations...).Resolve()
	kafkatest.Must(t, err)
	return c
}

func notesOf(c *Config, code warning.Code) string {
	var messages []string
	for _, note := range c.Notes {
		if note.Code == code {
			messages = append(messages, note.Message)
		}
	}
	return strings.Join(messages, "\n")
}

func TestFaultsThatCannotHappenAreRefused(t *testing.T) {
	for _, test := range []struct{ pairs, faults, want string }{
		{"", "5s kill broker 1", "the run ends 5s after"},
		{"", "4s kill broker 1", ""},
		{"duration=1m", "50s kill broker 1 for 11s", "before this is over"},
		{"duration=1m", "50s kill broker 1 for 10s", ""},
		{"duration=1m", "40s restart each broker for 10s", "all 3 brokers"},
		{"duration=1m brokers=32", "1s restart each broker for 99years", "all 32 brokers"},
		{"num-records=1000 throughput=100", "10s kill broker 1", "the run ends 10s after"},
		{"num-records=1000 throughput=100 warmup-records=500", "5s kill broker 1", "the run ends 5s after"},
		{"num-records=1000 throughput=0.1MB/s duration=1h", "10s kill broker 1", "the run ends 10s after"},
		{"num-records=1000 throughput=100", "9s kill broker 1", ""},
		{"num-records=1000 throughput=100 max-throughput=10", "20s kill broker 1", ""},
		{"num-records=1000", "1h kill broker 1", ""},

		{"", "1s kill broker 3", "has brokers 0 to 2"},
		{"cluster=kafka", "1s kill broker 0", "has brokers 1 to 3"},
		{"cluster=kafka", "1s kill broker 3", ""},
		{"", "1s kill zone 1", "--zones"},
		{"zones=2", "1s kill zone 3", "has zones 1 and 2"},
		{remote + "duration=1m", "1s pause broker 1", "run kubectl"},
		{remote + "duration=1m", "1s run drill", ""},
		{"", "1s run drill …", "never runs it"},

		{"brokers=2", "before stop broker 0; before pause broker 1", "no broker to measure"},
		{"brokers=2", "before stop broker 0; before slow broker 1", ""},
		{"brokers=1", "1s kill broker 0 for 1s", ""},
		{"broker-network=2MB/s", "1s slow broker 1 to 3MB/s", "no slower than the link"},
		{"broker-network=2MB/s", "1s slow broker 1 to 1MB/s", ""},

		{"", "2s kill broker 1; 1s stop broker 1", "still under '1s stop broker 1'"},
		{"", "1s stop broker 1 for 2s; 2s pause broker 1", "still under"},
		{"", "1s stop broker 1 for 1s; 2s pause broker 1", ""},
		{"", "1s restart broker 1; 1s restart broker 1", "still under"},
		{"", "before stop broker 1; 1s restart each broker", "broker 1 is then still under"},
		{"brokers=4 zones=2", "1s kill zone 1; 2s kill broker 2", "broker 2 is then still under"},
		{"brokers=4 zones=2", "1s kill zone 1; 2s kill broker 1", ""},
		{"", "1s slow broker 1; 2s kill broker 1", ""},
		{"", "1s pause broker 1; 2s kill broker 1", ""},
		{"", "1s pause broker 1 for 3s; 2s kill broker 1", "still under"},
		{"", "1s kill broker 1; 2s slow broker 1", "still under"},
		{"", "1s kill broker 1 for 2s; 2s slow broker 1", ""},
		{"", "1s slow broker 1; 2s slow broker 1 to 1KB/s", ""},
		{"", "1s slow broker 1; 2s slow broker 1 for 1s", "still under"},

		{"", "", "or none"},
		{"", "none; 1s kill broker 1", "none cannot go with"},
		{"", strings.Repeat("1s run drill\n", fault.Most), ""},
		{"", strings.Repeat("1s run drill\n", fault.Most+1), "at most 100"},
	} {
		_, err := drillOf(test.pairs, test.faults).Resolve()
		if (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%q with %q: got error %v, want %q", test.faults, test.pairs, err, test.want)
		}
	}
}

func TestOnlyAMissingTargetSkipsACell(t *testing.T) {
	for faults, want := range map[string]bool{"1s kill broker 3": true, "1s kill broker 3; 9s kill broker 1": false} {
		_, err := drillOf("", faults).Resolve()
		_, impossible := errors.AsType[ImpossibleError](err)
		wantEqual(t, faults+" is impossible", impossible, want)
	}
}

func TestFaultsAreSortedAndShownWithoutArguments(t *testing.T) {
	draft := drillOf("", "3s run drill hunter2\n0s slow broker 1\nbefore stop broker 2")
	c, err := draft.Resolve()
	kafkatest.Must(t, err)

	const want = "before stop broker 2; 0s slow broker 1; 3s run drill …"
	wantEqual(t, "the effective faults", c.Effective[Fault], want)
	wantEqual(t, "the faults of a saved result", fault.Join(Saved(c.Effective).Faults), want)
	wantEqual(t, "the command", c.Faults[2].Command, "drill hunter2")
	wantEqual(t, "the flags", CommandLine(Arguments(Redacted(draft.Settings))...),
		"--fault 'before stop broker 2' --fault '0s slow broker 1' --fault '3s run drill …'")
	wantEqual(t, "a list with a mistake", Redacted(map[string]string{Fault: "3s rn drill hunter2"})[Fault], Hidden)
}

func TestFaultsShapeTheCluster(t *testing.T) {
	for faults, want := range map[string][2]bool{
		"none":                         {false, false},
		"1s run drill":                 {false, false},
		"1s kill broker 1":             {true, false},
		"1s slow broker 1":             {true, true},
		"1s slow broker 7 if possible": {false, false},
	} {
		spec := mustDrill(t, "", faults).Cluster
		wantEqual(t, faults+": drilled and relayed", [2]bool{spec.Drilled, spec.Relayed}, want)
	}
}

func TestAnOptionalFaultIsDropped(t *testing.T) {
	for _, test := range []struct {
		pairs, faults, left string
		checksRecovery      bool
	}{
		{remote + "duration=1m", "1s kill broker 1 if possible", "", false},
		{"", "1s kill zone 1 if possible", "", false},
		{"", "9s kill broker 1 if possible", "", false},
		{"", "1s kill broker 3 if possible; before stop broker 1", "before stop broker 1", false},
		{"", "1s kill broker 3 if possible; 2s stop broker 1", "2s stop broker 1", true},
		{"brokers=1", "before stop broker 0 if possible", "", true},
	} {
		c := mustDrill(t, test.pairs, test.faults, "recovery<30s", "lost==0")
		notes := notesOf(c, warning.FaultSkipped)

		wantEqual(t, test.faults+": what is left", c.Effective[Fault], test.left)
		wantEqual(t, test.faults+": says so", strings.Contains(notes, "is left out"), true)
		wantEqual(t, test.faults+": checks recovery", len(c.Expectations) == 2, test.checksRecovery)
		wantEqual(t, test.faults+": says that it does not", strings.Contains(notes, "recovery<30s is not checked"), !test.checksRecovery)
	}

	c := mustDrill(t, "", "1s kill broker 1 if possible", "recovery<30s")
	wantEqual(t, "the notes of a possible fault", notesOf(c, warning.FaultSkipped), "")
	wantEqual(t, "the bound of recovery, in ms", c.Expectations[0].Bound, 30_000)
}

func TestTheEmbeddedClusterAdmitsThatItLosesNothing(t *testing.T) {
	for _, test := range []struct {
		pairs, faults string
		want          bool
	}{
		{"acks=1", "1s kill broker 1", true},
		{"acks=0", "1s pause broker 1", true},
		{"acks=1", "1s stop broker 1", false},
		{"acks=all", "1s kill broker 1", false},
		{"acks=1 cluster=kafka", "1s kill broker 1", false},
	} {
		noted := notesOf(mustDrill(t, test.pairs, test.faults), warning.EmbeddedBrokers) != ""
		wantEqual(t, test.faults+" with "+test.pairs, noted, test.want)
	}
}

func TestFaultsOfAMixCountOnTheRunsClock(t *testing.T) {
	workloads := []Draft{
		{Name: "short", Settings: kafkatest.Settings("duration=2s")},
		{Name: "late", Settings: kafkatest.Settings("start-after=10s duration=10s"), Expect: []string{"recovery<1s"}},
	}

	mix, err := ResolveMix(drillOf("", "19s run drill hunter2; 1s kill zone 1 if possible"), workloads)
	kafkatest.Must(t, err)
	wantEqual(t, "the mix's faults", mix.Effective[Fault], "19s run drill …")
	wantEqual(t, "all workloads have the same", slices.Equal(mix.Workloads[0].Faults, mix.Workloads[1].Faults), true)

	mix, err = ResolveMix(drillOf("", "1s kill zone 1 if possible"), workloads)
	kafkatest.Must(t, err)
	wantEqual(t, "the expectations with no fault left", len(mix.Workloads[1].Expectations), 0)

	_, err = ResolveMix(drillOf("", "20s kill broker 1"), workloads)
	if want := "the run ends 20s after"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
