package cli

import (
	"cmp"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
)

// savedCommand makes a command that works on saved results, and needs no cluster.
func savedCommand(command *cobra.Command, run func(out output, paths []string, results []report.Result) error) *cobra.Command {
	addOutput(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		var problems problem.List
		out := parseOutput(command, &problems)
		if len(paths) == 1 { // The JSON of a lone result is what its file already holds.
			itself := func(path string) bool { return isJSON(path) && files.Same(path, paths[0]) }
			out.paths = slices.DeleteFunc(out.paths, itself)
		}
		out.reserve()

		results := make([]report.Result, len(paths))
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
		Example: "kperf report result.json -o report.html -o chart.png\nkperf report result.json --format csv\n" +
			"kperf report sweep.json -o best.properties",
		Annotations: map[string]string{recommending: "yes"},
	}, func(out output, _ []string, results []report.Result) error {
		if err := out.checkProperties(results[0]); err != nil {
			return problem.New("--output", "%v", err)
		}
		return a.emit(out, results[0])
	})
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
			runs[i], ok = result.(*perf.Result)
			if !ok {
				return problem.New(paths[i], "only runs can be merged, and this is a %s", result.ResultKind())
			}
		}
		merged, err := perf.Merge(runs...)
		if err != nil {
			return problem.New("", "%v", err)
		}
		return cmp.Or(a.emit(out, merged), outcome(false, merged.Failure != "", !merged.Met()))
	})
}
