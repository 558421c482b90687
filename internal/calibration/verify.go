package calibration

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/planner"
)

// producerMBps is what one producer of the client engine sends with ease.
const producerMBps = 50

// The most that one workload of a run can have.
const (
	mostProducers = 10_000
	mostTopics    = 10_000
	mostGroups    = 1000
	mostConsumers = 1000
)

// Scenario returns the scenario that tests a plan on the real cluster. Apart from the names of workloads, it holds
// only the planner's canonical values.
func Scenario(plan *planner.Plan) string {
	var s scenarioText
	s.line("# Tests the plan for %s MB/s on %s. Run it on that cluster:",
		units.Short(plan.TargetMBps), units.Plural(plan.Brokers, "broker"))
	s.line("#   kperf run THIS-FILE --bootstrap-server HOST:PORT")
	s.line("name: verify")
	s.line("runs: 1")
	s.writeFailure(plan)

	if len(plan.Workloads) == 0 {
		s.writeAlone(plan)
	} else {
		s.writeMix(plan)
	}
	return s.String()
}

// plannedLoad is a plan's only load, or one of its workloads.
type plannedLoad struct {
	planinput.Values
	stated     map[string]string // the inputs that were not assumed, as text
	mbps       float64
	partitions int // of each topic
	consumers  int // of each group
}

// newPlannedLoad reads inputs, of which a later one replaces an earlier one of its name.
func newPlannedLoad(mbps float64, inputs []planner.Input) plannedLoad {
	byName := map[string]planner.Input{}
	for _, input := range inputs {
		byName[input.Name] = input
	}

	load := plannedLoad{Values: planinput.Defaults, stated: map[string]string{}, mbps: mbps}
	for name, input := range byName {
		_, _ = load.Set(name, input.Value) // The planner wrote it.
		if input.Source != planner.Assumed {
			load.stated[name] = input.Value
		}
	}
	return load
}

// statedLinger is a wait that the scenario adds to every latency.
func (l plannedLoad) statedLinger() time.Duration {
	if l.stated["linger"] == "" {
		return 0
	}
	return l.Linger
}

// leastConsumers is how many members a group needs to keep up, with a quarter to spare.
func (l plannedLoad) leastConsumers() int {
	return max(l.Consumers, int(math.Ceil(1.25*l.mbps/l.ConsumerMBps())))
}

type scenarioText struct {
	strings.Builder
	indent  string
	drilled bool // It has a fault.
}

func (s *scenarioText) line(format string, args ...any) {
	fmt.Fprintf(s, s.indent+format+"\n", args...)
}

// writeFailure adds the loss that the plan claims to survive. It lasts, because the claim is that the brokers that are
// left carry the peak. It is a clean stop, because the stall and backlog of a crash can fill the run's p99 on a cluster
// that is large enough. Broker 1 exists whether the ids count from 0 or from 1.
func (s *scenarioText) writeFailure(plan *planner.Plan) {
	lost := plan.Input("survive")
	if lost != string(planinput.SurviveBroker) && lost != string(planinput.SurviveZone) {
		return
	}
	s.drilled = true

	shape := fmt.Sprint("--cluster kafka --brokers ", plan.Brokers)
	if lost == string(planinput.SurviveZone) {
		shape += " --zones " + plan.Input("zones")
	}

	s.line("# The plan claims to survive the loss of a %s. kperf can cause that only on a cluster that it starts:", lost)
	s.line("#   kperf run THIS-FILE %s", shape)
	s.line("# Elsewhere it skips this fault, so put your own command in its place, and add --allow-commands:")
	s.line("#   - 10m run COMMAND-THAT-TAKES-A-%s-DOWN", strings.ToUpper(lost))
	s.line("# `kperf limit THIS-FILE` runs no command: take the %s down first. The plan holds if the scale is at least 1.", lost)
	s.line("# If that leaves fewer brokers than replicas, create the topics beforehand, and give each workload its `topic`.")
	s.line("# Write kill for a crash. That stalls writes until the broker's session expires, so allow for it in the p99 bounds.")
	s.line("faults:")
	s.line("  - 10m stop %s 1 if possible", lost)
}

func (s *scenarioText) writeAlone(plan *planner.Plan) {
	load := newPlannedLoad(plan.TargetMBps, plan.Inputs)
	load.partitions = plan.Partitions / load.Topics
	load.consumers = plan.PartitionsMinimum

	s.writeLoad(load)
	s.writeTimes()
	s.writeExpectations(load)
}

func (s *scenarioText) writeMix(plan *planner.Plan) {
	s.line("settings:")
	s.writeTimes()
	s.line("workloads:")

	for _, w := range plan.Workloads {
		load := newPlannedLoad(w.TargetMBps, slices.Concat(plan.Inputs, w.Inputs))
		load.partitions = w.Partitions
		load.consumers = load.leastConsumers()

		s.indent = "  "
		s.line("- name: %s", quoted(w.Name))
		s.indent = "    "
		s.writeLoad(load)
		s.writeExpectations(load)
	}
}

// quoted returns text as one YAML string, whatever it holds.
func quoted(text string) string {
	encoded, _ := yaml.Marshal(&yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}) // A scalar cannot fail.
	return strings.TrimSpace(string(encoded))
}

func (s *scenarioText) writeTimes() {
	s.line("  warmup: 30s")
	s.line("  duration: 30m # long enough to use up burst credits")
}

func (s *scenarioText) writeLoad(load plannedLoad) {
	if load.Groups > 0 {
		s.line("mode: e2e")
	} else {
		s.line("mode: produce")
	}

	s.line("settings:")
	s.line("  throughput: %s", rateText(load.mbps))
	s.writeRecords(load)
	s.writeTopic(load)
	s.writeProducers(load)
	if load.Groups > 0 {
		s.writeConsumers(load)
	}
}

// rateText drops the noise of floating point, and never rounds a rate to 0, which a run takes for no limit.
func rateText(mbps float64) string { return units.Plain(units.Significant(mbps, 9)) + "MB/s" }

func (s *scenarioText) writeRecords(load plannedLoad) {
	const manyKeys, defaultRequest, overhead = 1_000_000, units.MiB, 1000

	if load.Keyed {
		keys := int64(manyKeys)
		if load.Keys > 0 {
			keys = int64(load.Keys)
		}

		keyBytes := len(strconv.FormatInt(keys-1, 10))
		s.line("  record-size: %.0f # the plan's size, less the key", max(1, load.RecordSize-float64(keyBytes)))
		s.line("  key-distribution: random")
		s.line("  record-key-range: %d", keys)
	} else {
		s.line("  record-size: %.0f", load.RecordSize)
	}

	if request := max(load.RecordSize, load.BatchSize) + overhead; request > defaultRequest {
		s.line("  command-property.max.request.size: %.0f", request)
		s.line("  topic-config.max.message.bytes: %.0f", request)
	}
}

func (s *scenarioText) writeTopic(load plannedLoad) {
	topics := min(load.Topics, mostTopics)
	if topics > 1 {
		s.line("  topics: %d", topics)
	}

	s.line("  partitions: %d", load.partitions*load.Topics/topics)
	s.line("  replication-factor: %d", load.Replication)
	s.line("  topic-config.min.insync.replicas: %d", load.MinInSync)
}

func (s *scenarioText) writeProducers(load plannedLoad) {
	s.line("  acks: all")

	needed := int(math.Ceil(load.mbps / producerMBps))
	s.line("  producers: %d", min(mostProducers, max(load.Producers, needed)))
	for _, name := range []string{"batch-size", "linger"} {
		if text := load.stated[name]; text != "" {
			s.line("  %s: %s", name, text)
		}
	}

	switch {
	case load.Codec != "" && (load.Codec != client.Uncompressed || load.Compression == 1):
		s.line("  compression: %s", load.Codec)
	case load.Compression > 1:
		s.line("  compression: lz4 # use your own codec")
	}
	if load.Compression > 1 {
		s.line("  payload: json # the plan counts on a ratio of %s; use payload-file with a sample of your records",
			units.Short(load.Compression))
	}
}

func (s *scenarioText) writeConsumers(load plannedLoad) {
	s.line("  consumer-groups: %d", min(load.Groups, mostGroups))
	s.line("  consumers: %d", min(load.consumers, mostConsumers))
	if load.Processing > 0 {
		s.line("  processing-time: %s", units.DurationText(load.Processing))
	}
}

func (s *scenarioText) writeExpectations(load plannedLoad) {
	s.line("expect: # the times are placeholders for your own objectives")
	s.line("  - throughput>=%s", rateText(0.98*load.mbps))
	s.line("  - failed==0")
	s.line("  - p99<%s", units.DurationText(500*time.Millisecond+load.statedLinger()))
	if load.Groups > 0 {
		s.line("  - lost==0")
		s.line("  - e2e.p99<%s", units.DurationText(2*time.Second+load.statedLinger()))
	}
	if s.drilled {
		s.line("  - recovery<1m # of the failover, which is too short a part of the run to show in a p99")
	}
}
