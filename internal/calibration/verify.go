package calibration

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

// producerMBps is what one producer of the client engine sends with ease.
const producerMBps = 50

// Scenario returns the scenario that tests a plan on the real cluster. It holds only the planner's canonical values.
func Scenario(plan *planner.Plan) string {
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(plan.Input(name), 64) // 0 if the plan has none
		return value
	}

	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	target := math.Round(plan.TargetMBps*1e6) / 1e6
	groups := number("consumer-groups")
	line("# Tests the plan for %s MB/s on %s. Run it on that cluster:", units.Short(target), units.Plural(plan.Brokers, "broker"))
	line("#   kperf sweep THIS-FILE --bootstrap-server HOST:PORT")
	line("# Then run it again while the failure that the plan allows for is under way.")
	line("name: verify")
	if groups > 0 {
		line("mode: e2e")
	}

	line("runs: 1\nsettings:")
	line("  throughput: %sMB/s", units.Plain(target))
	line("  record-size: %s", plan.Input("record-size"))
	line("  partitions: %d", plan.Partitions)
	line("  replication-factor: %s", plan.Input("replication-factor"))
	line("  topic-config.min.insync.replicas: %s", plan.Input("min-insync-replicas"))
	line("  acks: all")
	line("  producers: %.0f", math.Ceil(target/producerMBps))
	if ratio := number("compression-ratio"); ratio > 1 {
		line("  compression: lz4 # the plan counts on a ratio of %s; use your codec,", units.Short(ratio))
		line("  payload: json # and payload-file with a sample of your records")
	}

	if groups > 0 {
		line("  consumer-groups: %.0f", groups)
		line("  consumers: %d", min(plan.PartitionsMinimum, 1000))
	}
	if processing := plan.Input("processing-time"); processing != "" && groups > 0 {
		line("  processing-time: %s", processing)
	}

	line("  warmup: 30s\n  duration: 30m # long enough to use up burst credits")
	line("expect: # the latencies are placeholders for your own objectives")
	line("  - throughput>=%sMB/s", units.Plain(math.Floor(target*0.98*1e6)/1e6))
	line("  - failed==0\n  - p99<500ms")
	if groups > 0 {
		line("  - lost==0\n  - e2e.p99<2s")
	}
	return text.String()
}
