package calibration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/warning"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/sweep"
)

func TestAPlanRestsOnlyOnAHealthyCluster(t *testing.T) {
	for why, change := range map[string]func(*perf.Result){
		"(leaders moved)": func(r *perf.Result) { r.Disruptions = []perf.Disruption{{Cause: "leaders moved"}} },
		"with a fault":    func(r *perf.Result) { r.Disruptions = []perf.Disruption{{Planned: true}} },
		"ran with a":      func(r *perf.Result) { r.Settings["fault"] = "before stop broker 2" },
	} {
		faster := run(perf.ModeProduce, "partitions=12", 900)
		change(faster)

		m, codes := measure(t, faster, run(perf.ModeProduce, "partitions=6", 90))
		if len(m.Runs) != 1 || m.Runs[0].WriteMBps != 30 || !slices.Equal(codes, []string{warning.MeasurementUnused}) {
			t.Errorf("%s: got %+v and the warnings %v, want only the run of 30 MB/s a broker, and measurement-unused", why, m.Runs, codes)
		}

		var alone Evidence
		alone.AddRun(faster)
		if _, err := alone.Measurement(nil); !strings.Contains(fmt.Sprint(err), why) {
			t.Errorf("got the error %v, want one with %q", err, why)
		}
	}
}

func TestTheScenarioHasTheFailureThatThePlanSurvives(t *testing.T) {
	for inputs, want := range map[string]string{
		"zones=1":              "10m stop broker 1 if possible",
		"zones=3":              "10m stop zone 1 if possible",
		"survive=none":         "",
		"replication-factor=1": "",
	} {
		plan, err := planner.New(planner.Inputs(kafkatest.Settings("target-mbps=5 "+inputs)), planner.Measurement{})
		kafkatest.Must(t, err)
		scenario, err := sweep.Parse("verify.yaml", []byte(Scenario(plan)))
		kafkatest.Must(t, err)

		e := scenario.Experiments[0]
		if got := e.Settings["fault"]; got != want || slices.Contains(e.Expect, "recovery<1m") != (want != "") {
			t.Errorf("%s: got the fault %q and %q, want %q, and a bound on recovery only with a fault", inputs, got, e.Expect, want)
		}
	}
}
