package disruption

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestEventsAreGroupedByTheirCause(t *testing.T) {
	lasting := Step{Text: "kill", Brokers: []int32{1}, At: at(10)}
	passing := Step{Text: "restart", Brokers: []int32{1}, At: at(10), Undoing: at(12), Ended: at(20)}
	command := Step{Text: "run", At: at(10), Ended: at(11)}

	goes := []Event{event(13, BrokerDown, 1), event(19, LeadersMoved, 1), event(19, OutOfSync, 1)}
	returns := append(slices.Clone(goes), event(20, BrokerUp, 1), event(200, InSync, 1))
	rebalanced := event(300, LeadersMoved, 2)
	rebalanced.ToPreferred = true

	for name, c := range map[string]struct {
		steps  []Step
		events []Event
		want   []string // the cause, whether it was planned, and the time to resync
	}{
		"nothing happens":        {nil, []Event{event(5, WorkloadStart, NoBroker)}, nil},
		"a crash":                {nil, goes, []string{"broker-down 1 false never"}},
		"a crash and a return":   {nil, returns, []string{"broker-down 1 false 3m7s"}},
		"a lasting fault":        {[]Step{lasting}, goes, []string{"kill true never"}},
		"a slow catch-up":        {[]Step{passing}, returns, []string{"restart true 3m10s"}},
		"a command":              {[]Step{command}, returns, []string{"run true 3m10s"}},
		"a fault with no effect": {[]Step{passing}, nil, []string{"restart true 0s"}},
		"another broker crashes": {
			[]Step{lasting}, append(slices.Clone(goes), event(25, BrokerDown, 2)),
			[]string{"kill true never", "broker-down 2 false never"},
		},
		"a crash long after a command": {[]Step{command}, []Event{event(99, BrokerDown, 2)}, []string{"run true 0s", "broker-down 2 false never"}},
		"leaders return after a drill": {
			[]Step{passing}, append(slices.Clone(returns), rebalanced), []string{"restart true 3m10s", "leaders-moved 2 true 0s"},
		},
		"leaders return by themselves": {nil, []Event{rebalanced}, []string{"leaders-moved 2 false 0s"}},
	} {
		var got []string
		for _, e := range Episodes(c.steps, c.events) {
			resync := "never"
			if took := e.resync(); took != nil {
				resync = took.String()
			}
			got = append(got, fmt.Sprint(e.Cause, " ", e.Planned, " ", resync))
		}

		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPingThatAFaultOvertookShowsNoUnplannedChange(t *testing.T) {
	kill := Step{Text: "kill", Brokers: []int32{1}, At: at(10)}
	for early, want := range map[time.Duration]int{time.Millisecond: 1, 3 * time.Second: 2} {
		events := WithSilences([]Event{event(10, Fault, 1)}, []Silence{{Broker: 1, From: kill.At.Add(-early)}})
		if got := len(Episodes([]Step{kill}, events)); got != want {
			t.Errorf("silent %v before the kill: got %d episodes, want %d", early, got, want)
		}
	}
}

func TestFaultsThatComeAndGoTogetherAreOneStep(t *testing.T) {
	var got []string
	for _, step := range Joined([]Step{
		{Text: "b", Brokers: []int32{2}, At: at(5), Undoing: at(9), Ended: at(10)},
		{Text: "a", Brokers: []int32{1}, At: at(5.01), Undoing: at(9.01), Ended: at(12)},
		{Text: "lasting", Brokers: []int32{3}, At: at(5.02)},
		{Text: "later", Brokers: []int32{4}, At: at(8)},
		{Text: "command", At: at(8)},
	}) {
		got = append(got, fmt.Sprint(step.Text, step.Brokers, step.Ended.Equal(at(12))))
	}

	want := []string{"a and b[2 1] true", "lasting[3] false", "later[4] false", "command[] false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
