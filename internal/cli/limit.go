package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

func (a *app) limit() *cobra.Command {
	command := &cobra.Command{
		Use: "limit", Short: "Find the highest rate that the cluster sustains", Args: between(0, 0),
		Example: `kperf limit --expect 'p99<50ms'
kperf limit --bootstrap-server localhost:9092 --expect 'e2e.p99<1s' \
    --consumers 3 --max-throughput 200MB/s --confirm 30m -o limit.json`,
		Long: "It starts with one unthrottled step, so cap a shared cluster with --max-throughput. A step passes if it reaches its rate " +
			"with no error, throttle or growing lag, and meets every --expect. Consumers run too if a flag or an expectation is " +
			"about them. " +
			"It exits 3 if no rate holds.",
		RunE: func(command *cobra.Command, _ []string) error {
			var problems problem.List
			given, out, conditions := givenSettings(command, &problems), readOutput(command, &problems), repeated(command, "expect")
			_, err := expect.ParseAll("--expect", conditions)
			problems.Merge("", err)
			_, err = settings.Resolve(settings.Limit, given)
			if problems.Merge("", err); len(problems) > 0 {
				return problems
			}
			runner := a.runner()
			defer runner.Close()
			runner.Progress = a.status.watchRun(10 * time.Second)
			limit, err := sweep.FindLimit(command.Context(), runner, perf.Workload{Settings: given.Texts(), Expect: conditions})
			if err != nil {
				return err
			}
			limit.Command = repeatCommand(command, nil, given, "expect")
			if err := a.emit(out, limit); err != nil {
				return err
			}
			return outcome(limit.Interrupted, limit.Failure != "", limit.Answer() == nil)
		},
	}
	addSettings(command, appliesTo(settings.Limit))
	addOutput(command)
	addExpect(command, "what each step must meet")
	return command
}
