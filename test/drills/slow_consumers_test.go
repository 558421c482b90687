//go:build drills

package drills_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/cli"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// sweepBundled runs a bundled scenario, and returns the first run of each experiment's first cell, by the experiment's name.
func sweepBundled(t *testing.T, line string) map[string]*perf.Result {
	t.Helper()

	var out, said bytes.Buffer
	arguments := append(strings.Fields("kperf sweep --format json "+line), "-o", t.TempDir()+"/result.json")
	if code := cli.Main(t.Context(), cli.Process{Arguments: arguments, In: strings.NewReader(""), Out: &out, Err: &said}); code != 0 {
		t.Fatalf("exit code: got %d, want 0; it said:\n%s", code, &said)
	}

	runs := map[string]*perf.Result{}
	for _, experiment := range kafkatest.Decode[sweep.Result](t, out.String()).Experiments {
		runs[experiment.Name] = experiment.Cells[0].Runs[0]
	}
	return runs
}

// At 100 ms a record, three members cannot pass 30 records/s. Twelve can reach 120, and mostly wait, so they need little CPU.
func TestOnlyAShareGroupGainsFromMoreMembersThanPartitions(t *testing.T) {
	t.Parallel()

	runs := sweepBundled(t, "slow-consumers --runs 1 --vary consumers=12 --processing-time 100ms --duration 6s")
	for name, want := range map[string]struct {
		working     int
		least, most float64 // records/s
	}{
		"consumer-group": {working: 3, least: 1, most: 33},
		"share-group":    {working: 12, least: 45, most: 132},
	} {
		read := runs[name].Consume
		wantBetween(t, name+": records/s", &read.RecordsPerSec, want.least, want.most)

		working := 0
		for _, member := range read.Members {
			if member.Records > 0 {
				working++
			}
		}
		if working != want.working {
			t.Errorf("%s: members that got records: got %d, want %d", name, working, want.working)
		}
		if got, idle := runs[name].Warned("idle-consumers"), want.working < 12; got != idle {
			t.Errorf("%s: warned of idle consumers: got %t, want %t", name, got, idle)
		}
	}
}
