// Package perf runs workloads against Apache Kafka and returns their results.
//
// A [Runner] starts a cluster if the settings name none, creates the topics, measures and cleans up. It runs one
// [Workload] alone, or a [Mix] of them on one cluster and one clock. A [Result] or [MixResult] is self-contained:
// package report renders it, and [Merge] joins several runs.
package perf

import (
	"context"
	"strings"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/settings"
)

// These tell, under [errors.Is], why something could not run.
var (
	// ErrBadInput matches a mistake in settings, expectations or a scenario. No record has been sent.
	ErrBadInput = problem.ErrBadInput
	// ErrUnreachable matches a failure to connect or to log in.
	ErrUnreachable = client.ErrUnreachable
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
// The setting "fault" lists all faults, one a line or separated by semicolons.
type Settings map[string]string

// Origins says where things were written, such as "shop.yaml:12", so that errors can name the place. Its keys are
// the names of settings, the texts of expectations and faults, and "name" for a workload as a whole.
// What it lacks is named by its flag.
type Origins map[string]string

// Workload is what to run.
type Workload struct {
	Mode     Mode     `json:"mode"` // e2e if empty in a mix
	Settings Settings `json:"settings"`
	Expect   []string `json:"expect,omitempty"` // conditions such as "p99<50ms"
	Name     string   `json:"name"`             // needed in a mix
	Origins  Origins  `json:"-"`
}

// Check returns every mistake that Run would refuse before it connects, or nil. It reads the files that settings name.
func (w Workload) Check() error {
	_, err := w.load()
	return err
}

func (w Workload) draft() settings.Draft {
	return settings.Draft{Name: w.Name, Mode: settings.Mode(w.Mode), Settings: w.Settings, Expect: w.Expect, Origins: w.Origins}
}

func (w Workload) load() (*settings.Config, error) {
	switch w.Mode {
	case ModeProduce, ModeConsume, ModeEndToEnd, ModeRebalance:
	default:
		return nil, problem.New("mode", "%q is not produce, consume, e2e or rebalance", w.Mode)
	}

	config, err := w.draft().Resolve()
	if err != nil {
		return nil, err
	}
	return config, config.Load()
}

// command returns the command line that repeats a checked workload, without its secrets.
func (w Workload) command() string {
	words := []string{"kperf", string(w.Mode)}
	if w.Mode == ModeRebalance { // It has no command of its own.
		words = strings.Fields("kperf sweep --mode rebalance --runs 1")
	}

	given, _ := settings.FromMap(w.Settings)
	words = append(words, settings.Arguments(settings.Redacted(given.Texts()))...)
	for _, text := range w.Expect {
		words = append(words, "--expect", text)
	}
	return settings.CommandLine(words...)
}

// Runner carries out runs, one at a time. It keeps a cluster that it started for the next run
// with the same cluster settings, so it must be closed. The zero value is ready to use.
type Runner struct {
	// Executable is the path of a kperf binary to hold the cluster. Without one, the embedded cluster
	// runs in this process, and its CPU counts as the generator's.
	Executable string
	// Notify, if set, is told in one line of each slow or surprising step, such as starting a cluster.
	Notify func(message string)
	// Progress, if set, is called about ten times a second, from one goroutine at a time.
	Progress func(Progress)
	// OnEvent, if set, is told of each fault and each change of the cluster as it is noticed, from one goroutine at a time.
	OnEvent func(Event)
	// AllowCommands lets a fault of the form "AT run COMMAND" run its command. Without it, such a run is refused.
	AllowCommands bool
	// Labels are saved with every result.
	Labels Labels

	keeper  cluster.Keeper
	created run.Created
}

// Run measures one workload. An error means that it could not run; a run in which records failed
// returns a result with [Result.Failure] set. If ctx ends while it measures, Run drains briefly,
// cleans up and returns the partial result.
func (r *Runner) Run(ctx context.Context, workload Workload) (*Result, error) {
	config, err := workload.load()
	if err != nil {
		return nil, err
	}
	if err := r.check(workload.draft()); err != nil {
		return nil, err
	}

	for _, e := range config.Expectations {
		if workload.Mode == ModeProduce && e.NeedsConsumers() && r.Notify != nil {
			r.Notify(e.Text + " will fail: only a run with consumers, such as `kperf e2e`, has that figure.")
		}
	}

	measured, err := run.Execute(ctx, run.Alone(config), r.env())
	if err != nil {
		return nil, err
	}

	result, err := judgeWorkload(measured, 0)
	if err != nil {
		return nil, err
	}

	result.Command = workload.command()
	result.Provenance = provenance.Labelled(result.Provenance, r.Labels)
	if config.Worker == 0 { // Another worker has only its share.
		result.check(config.Expectations)
	}
	return result, nil
}

// check refuses bad labels, and commands that are not allowed.
func (r *Runner) check(draft settings.Draft) error {
	if err := settings.CheckLabels(r.Labels); err != nil {
		return err
	}
	if r.AllowCommands {
		return nil
	}
	return draft.RefuseCommands()
}

// Close stops the cluster that the runner started, if any, and removes its data.
func (r *Runner) Close() { r.keeper.Close() }

func (r *Runner) env() run.Env {
	env := run.Env{Keeper: &r.keeper, Created: &r.created, Executable: r.Executable, Notify: r.Notify, Summarize: summarizeWorker}
	if report := r.Progress; report != nil {
		env.Progress = func(progress run.Progress) { report(describeProgress(progress)) }
	}
	if tell := r.OnEvent; tell != nil {
		env.OnEvent = func(happened run.Happened) { tell(describeEvent(happened)) }
	}
	return env
}
