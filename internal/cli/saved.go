package cli

import (
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

// savedCommand makes a command that works on saved results, and needs no cluster.
func savedCommand(command *cobra.Command, run func(out output, paths []string, results []report.Result) error) *cobra.Command {
	addOutput(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		var problems problem.List
		out, results := readOutput(command, &problems), make([]report.Result, len(paths))
		for i, path := range paths {
			var err error
			results[i], err = readResult(path)
			problems.Merge("", err)
		}
		if len(problems) > 0 {
			return problems
		}
		return run(out, paths, results)
	}
	return command
}

func (a *app) report() *cobra.Command {
	return savedCommand(&cobra.Command{
		Use: "report RESULT.json", Short: "Render a saved result", Args: between(1, 1),
		Example: "kperf report result.json -o report.html -o chart.png\nkperf report result.json --format csv",
	}, func(out output, _ []string, results []report.Result) error { return a.emit(out, results[0]) })
}

func (a *app) merge() *cobra.Command {
	return savedCommand(&cobra.Command{
		Use: "merge RUN.json RUN.json...", Short: "Join runs that loaded one cluster at the same time", Args: between(2, math.MaxInt),
		Example: "kperf merge host-a.json host-b.json -o both.json",
		Long: "Histograms are added, and rates are taken over the time from the first start to the last end, so the machines' " +
			"clocks must agree.",
	}, func(out output, paths []string, results []report.Result) error {
		runs := make([]*perf.Result, len(results))
		for i, result := range results {
			var ok bool
			if runs[i], ok = result.(*perf.Result); !ok {
				return problem.New(paths[i], "only runs can be merged, and this is a %s", result.ResultKind())
			}
		}
		merged, err := perf.Merge(runs...)
		if err != nil {
			return problem.New("", "%v", err)
		}
		if err := a.emit(out, merged); err != nil {
			return err
		}
		return outcome(false, merged.Failure != "", !merged.Met())
	})
}

func (a *app) compare() *cobra.Command {
	const gateFlag = "fail-on-regression"
	command := &cobra.Command{
		Use: "compare OLD.json NEW.json", Short: "Show what changed between two results, and whether it is chance", Args: between(2, 2),
		Example: "kperf compare before.json after.json\nkperf compare before.json after.json --fail-on-regression 5%",
		Long:    "Significance needs at least four runs of each cell on each side, so compare sweeps. A gate that could not fail exits 2.",
	}
	rowFlag(command, gateFlag, "Output", "SHARE", "", "exit 3 if throughput or p99 is significantly worse by more than this, such as 5%")
	return savedCommand(command, func(out output, paths []string, results []report.Result) error {
		var problems problem.List
		text, gate := changed(command, gateFlag)
		tolerance, err := units.Fraction(text)
		if gate && (err != nil || tolerance < 0 || tolerance >= 1 && !strings.HasSuffix(text, "%")) {
			problems.Add("--"+gateFlag, "%q is not a share such as 5%%", text)
		}
		sides := [2]*sweep.Result{asSweep(results[0]), asSweep(results[1])}
		for i, side := range sides {
			if side == nil {
				problems.Add(paths[i], "a %s has no runs to compare", results[i].ResultKind())
			}
		}
		if len(problems) > 0 {
			return problems
		}
		comparison := sweep.Compare(sides[0], sides[1], tolerance)
		comparison.Command = repeatCommand(command, paths, nil, gateFlag)
		if err := a.emit(out, comparison); err != nil || !gate {
			return err
		}
		for _, obstacle := range comparison.Obstacles {
			problems.Add("--"+gateFlag, "could not fail: %s", obstacle)
		}
		for _, change := range comparison.Changes {
			if change.Regression && len(problems) == 0 {
				return outcome(false, false, true)
			}
		}
		return problems.Err()
	})
}

// asSweep sees a run, or the answer of a search, as a sweep of one cell. It returns nil for any other result.
func asSweep(result report.Result) *sweep.Result {
	run, _ := result.(*perf.Result)
	if limit, ok := result.(*sweep.Limit); ok {
		run = limit.Answer()
	}
	if run == nil {
		whole, _ := result.(*sweep.Result)
		return whole
	}
	return &sweep.Result{Experiments: []sweep.ExperimentResult{{
		Experiment: sweep.Experiment{Name: string(run.Mode)}, Cells: []sweep.Cell{{Settings: run.Settings, Runs: []*perf.Result{run}}},
	}}}
}
