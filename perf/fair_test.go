package perf

import (
	"testing"

	"github.com/kperf/kperf/internal/warning"
)

func TestOnlyAnUnplannedChangeIsADisturbance(t *testing.T) {
	kill := Event{At: 5, Kind: EventFault, Text: "kill broker 2"}
	down := Event{At: 6, Kind: EventBrokerDown, Text: "broker 2 is down"}
	early := Event{At: -3, Kind: EventLeadersMoved, Text: "leaders moved"}
	planned := Disruption{At: 5, Cause: kill.Text, Planned: true}
	left := Event{At: 7, Kind: EventOutOfSync}
	behind := []Warning{{Code: warning.FollowersBehind}, {Code: warning.ClusterChanged}}
	warnings := []Warning{{Code: warning.Outage}, {Code: warning.ClusterChanged}}

	for name, c := range map[string]struct {
		run  Result
		want string
	}{
		"calm":                       {Result{}, ""},
		"a drill":                    {Result{Events: []Event{kill, down}, Disruptions: []Disruption{planned}, Warnings: warnings}, ""},
		"a crash":                    {Result{Events: []Event{down}, Disruptions: []Disruption{{Cause: down.Text}}}, down.Text},
		"both":                       {Result{Events: []Event{kill, down}, Disruptions: []Disruption{planned, {Cause: "another"}}}, "another"},
		"in a warm-up":               {Result{Events: []Event{early, kill, down}, Disruptions: []Disruption{planned}}, early.Text},
		"after a fault":              {Result{Settings: Settings{"fault": "1s kill broker 2"}, Events: []Event{down}, Warnings: warnings}, ""},
		"standing":                   {Result{Settings: Settings{"fault": "before kill broker 2"}, Warnings: warnings}, "a broker was down or frozen"},
		"an old result":              {Result{Warnings: warnings[:1]}, "a broker was down or frozen"},
		"too fast for the followers": {Result{Events: []Event{left}, Disruptions: []Disruption{{Cause: "left"}}, Warnings: behind}, ""},
		"a follower drops out":       {Result{Events: []Event{left}, Disruptions: []Disruption{{Cause: "left"}}}, "left"},
		"only warned":                {Result{Warnings: warnings[1:]}, "a broker, a leader or an ISR changed"},
	} {
		if got := c.run.Disturbance(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}

		mix := MixResult{Settings: c.run.Settings, Warnings: c.run.Warnings}
		mix.Workloads = []WorkloadResult{{Run: new(Result)}, {Run: &c.run}}
		if got, total := mix.Disturbance(), mix.Total().Disturbance(); got != c.want || total != c.want {
			t.Errorf("%s: got %q of a mix and %q of its total, want %q", name, got, total, c.want)
		}
	}
}
