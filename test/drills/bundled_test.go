//go:build drills

package drills_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/cli"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func TestBundledDrillsLoseNothing(t *testing.T) {
	t.Parallel()

	for name, disruptions := range map[string]int{"broker-failure": 1, "rolling-restart": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			var out, said bytes.Buffer
			arguments := []string{"kperf", "run", name, "--duration", "50s", "--throughput", "200", "--format", "json"}
			cli.Main(t.Context(), cli.Process{Arguments: arguments, In: strings.NewReader(""), Out: &out, Err: &said})
			total := kafkatest.Decode[perf.MixResult](t, out.String()).Total()

			// Whether it also meets its bound on recovery depends on how busy the machine is.
			if total.Failure != "" || total.EndToEnd.Lost > 0 || len(total.Disruptions) != disruptions {
				t.Errorf("got failure %q and disruptions %+v, want none and %d; it said:\n%s", total.Failure, total.Disruptions, disruptions, &said)
			}
		})
	}
}
