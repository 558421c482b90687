// Package perf runs one workload against Apache Kafka and returns one result.
//
// A [Runner] starts a cluster if the workload names none, creates the topic, measures and cleans up.
// Its [Result] is self-contained: package report renders it, and [Merge] joins several.
package perf

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
)

// Mode is a kind of run.
type Mode string

// The modes.
const (
	ModeProduce   Mode = "produce"
	ModeConsume   Mode = "consume"
	ModeEndToEnd  Mode = "e2e"       // producers and consumers together, checking every record
	ModeRebalance Mode = "rebalance" // e2e while a group grows and shrinks
	ModeLimit     Mode = "limit"     // a search over many runs; for package sweep, not for Runner.Run
)

// Settings maps the names of kperf's flags to text that those flags accept, as in "linger": "5ms".
// Kafka's own keys have a prefix: "topic-config.retention.ms", "command-property.max.request.size".
type Settings map[string]string

// Workload is what to run.
type Workload struct {
	Mode     Mode
	Settings Settings
	Expect   []string // conditions such as "p99<50ms"
}

// Runner runs workloads, one at a time. It keeps a cluster that it started for the next workload
// with the same cluster settings, so it must be closed. The zero value is ready to use.
type Runner struct {
	// Executable is the path of a kperf binary to hold the cluster. Without one, the embedded cluster
	// runs in this process, and its CPU counts as the generator's.
	Executable string
	// Notify, if set, is told in one line of each slow or surprising step, such as starting a cluster.
	Notify func(message string)
	// Progress, if set, is called about ten times a second, from one goroutine at a time.
	Progress func(Progress)

	cluster *ownCluster
}

// Stage is a part of a run.
type Stage string

// The stages of a run.
const (
	StageFill    Stage = "fill" // writing what will be read
	StageWarmup  Stage = "warmup"
	StageMeasure Stage = "measure"
)

// Progress is the state of a run under way. Its counts include the warm-up.
type Progress struct {
	Stage    Stage
	Elapsed  time.Duration // since the first stage began
	Fraction float64       // of the stage, from 0 to 1

	Acknowledged, Bytes     int64
	KeyBytes                int64 // the part of Bytes
	Failed                  int64 // with the unconfirmed
	Consumed, ConsumedBytes int64
	Join                    time.Duration // that the consumers took, before Elapsed began
	Lag                     int64         // records that the slowest group has yet to read

	LatencySeconds float64       // from send, summed over the acknowledged records
	Slowest        time.Duration // from send, since the last Progress
	P99            time.Duration // from schedule, in the last whole second
}

// Run measures one workload. An error means that it could not run; a run in which records failed
// returns a result with [Result.Failure] set. If ctx ends while it measures, Run drains briefly,
// cleans up and returns the partial result.
func (r *Runner) Run(ctx context.Context, workload Workload) (*Result, error) {
	if !slices.Contains([]Mode{ModeProduce, ModeConsume, ModeEndToEnd, ModeRebalance}, workload.Mode) {
		return nil, problem.New("mode", "%q is not produce, consume, e2e or rebalance", workload.Mode)
	}
	given, err := settings.FromMap(workload.Settings)
	if err != nil {
		return nil, err
	}
	config, err := settings.Resolve(settings.Mode(workload.Mode), given)
	if err != nil {
		return nil, err
	}
	expectations, expectErr := expect.ParseAll("--expect", workload.Expect)
	pool, err := config.Load()
	if err = cmp.Or(expectErr, err); err != nil {
		return nil, err
	}
	for _, e := range expectations {
		if workload.Mode == ModeProduce && e.NeedsConsumers() {
			r.notify("%s will fail: only a run with consumers, such as `kperf e2e`, has that figure.", e.Text)
		}
	}
	s := &session{runner: r, config: config, pool: pool}
	if !config.Remote() {
		if s.own, err = r.ensureCluster(ctx, config); err != nil {
			return nil, err
		}
	}
	result, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	words := []string{"kperf", string(workload.Mode)}
	if workload.Mode == ModeRebalance { // which has no command of its own
		words = strings.Fields("kperf sweep --mode rebalance --runs 1")
	}
	words = append(words, settings.Arguments(settings.Redacted(given.Texts()))...)
	for _, text := range workload.Expect {
		words = append(words, "--expect", text)
	}
	result.Command = settings.CommandLine(words...)
	if config.Worker == 0 { // another worker has only its share
		result.check(expectations)
	}
	return result, nil
}

// Close stops the cluster that the runner started, if any, and removes its data.
func (r *Runner) Close() {
	if r.cluster != nil {
		r.cluster.Stop()
		r.cluster = nil
	}
}

func (r *Runner) notify(format string, args ...any) {
	if r.Notify != nil {
		r.Notify(fmt.Sprintf(format, args...))
	}
}
