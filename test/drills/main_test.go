//go:build drills

// Package drills_test runs failure drills on the embedded cluster, where the length of each outage is known beforehand.
// The cases mostly wait, so they all run at once.
package drills_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// sessionSeconds is how long these clusters take to give up a broker that has crashed.
const sessionSeconds = 4

// trickle is a load that a busy machine carries with ease. Its linger makes the usual latency far more than the machine's noise.
var trickle = fmt.Sprintf("throughput=200 record-size=100 linger=200ms warmup=2s heartbeat.interval.ms=200 "+
	"broker-config.broker.session.timeout.ms=%d ", 1000*sessionSeconds)

// signsOfAStop are those of broker 2. They come in any order, since a look can fall in the middle of the change.
var signsOfAStop = []string{"broker-down 2", "leaders-moved 2", "out-of-sync 2"}

func settingsOf(pairs string, faults ...string) perf.Settings {
	settings := kafkatest.Settings(pairs)
	if len(faults) > 0 {
		settings["fault"] = strings.Join(faults, "\n")
	}
	return settings
}

func run(t *testing.T, mode perf.Mode, settings perf.Settings, expect ...string) *perf.Result {
	t.Helper()

	runner := perf.Runner{AllowCommands: true}
	defer runner.Close()

	result, err := runner.Run(t.Context(), perf.Workload{Mode: mode, Settings: settings, Expect: expect})
	kafkatest.Must(t, err)
	return result
}

// only returns the one disruption of a run that did not fail.
func only(t *testing.T, r *perf.Result) perf.Disruption {
	t.Helper()
	if r.Failure != "" || len(r.Disruptions) != 1 {
		t.Fatalf("got failure %q and disruptions %+v, want no failure and one disruption; events: %s", r.Failure, r.Disruptions, story(r.Events))
	}
	return r.Disruptions[0]
}

// story lists the kind and the broker of each event.
func story(events []perf.Event) (lines []string) {
	for _, e := range events {
		line := string(e.Kind)
		if e.Broker != nil {
			line += fmt.Sprint(" ", *e.Broker)
		}
		lines = append(lines, line)
	}
	return lines
}

// wantStory checks that some events happened in order, whatever else did.
func wantStory(t *testing.T, events []perf.Event, want ...string) {
	t.Helper()

	rest := story(events)
	for _, line := range want {
		found := slices.Index(rest, line)
		if found < 0 {
			t.Errorf("got events %q, want %q among them in that order", story(events), want)
			return
		}
		rest = rest[found+1:]
	}
}

func wantBetween(t *testing.T, what string, got *float64, least, most float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s: got none, want %v to %v", what, least, most)
	} else if *got < least || *got > most {
		t.Errorf("%s: got %v, want %v to %v", what, *got, least, most)
	}
}

func wantFailure(t *testing.T, r *perf.Result, part string) {
	t.Helper()
	if !strings.Contains(r.Failure, part) {
		t.Errorf("got failure %q, want one with %q", r.Failure, part)
	}
}
