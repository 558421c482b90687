package cli

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

const gateFlag = "fail-on-regression"

func (a *app) compare() *cobra.Command {
	command := &cobra.Command{
		Use:   "compare OLD.json NEW.json [MORE.json...]",
		Short: "Show what changed between results, and whether it is chance",
		Example: `kperf compare before.json after.json
kperf compare before.json after.json --fail-on-regression 5%
kperf compare night-*.json --fail-on-regression 5% -o trend.html`,
		Long: "With two files, significance needs at least four runs of each cell on each side, so compare sweeps. More files are a " +
			"trend in the order of their start times, which names the first result in which a figure shifted, and needs ten. " +
			"With --fail-on-regression, results that could hide a regression exit 2: too few runs or results, missing cells, " +
			"or a latest result that failed.",
	}
	rowFlag(command, gateFlag, "Output", "SHARE", "",
		"exit 3 if throughput, p99 or recovery is significantly worse by more than this, such as 5%")
	addLabels(command)

	savedCommand(command, func(out output, paths []string, results []report.Result) error {
		return a.runCompare(command, out, paths, results)
	})

	readAndCompare := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		paths := expandPatterns(arguments)
		if len(paths) == 1 && paths[0] != arguments[0] {
			return problem.New(arguments[0], "matches only %s, and a comparison needs two files or more", paths[0])
		}
		if err := between(2, math.MaxInt)(command, paths); err != nil && !unmatched(paths) {
			return err
		}
		return readAndCompare(command, paths)
	}
	return command
}

// expandPatterns does what the shells of Windows leave to the program. The name of a file that exists is no pattern,
// and a pattern that matches nothing stays, to be reported as a missing file.
func expandPatterns(arguments []string) (paths []string) {
	for _, argument := range arguments {
		matches, _ := filepath.Glob(argument) // A malformed pattern matches nothing.
		if len(matches) == 0 || !isAbsent(argument) {
			matches = []string{argument}
		}
		paths = append(paths, matches...)
	}
	return paths
}

// unmatched reports whether there is only a name that no file has, which is a better error than a missing argument.
func unmatched(paths []string) bool { return len(paths) == 1 && isAbsent(paths[0]) }

func (a *app) runCompare(command *cobra.Command, out output, paths []string, results []report.Result) error {
	var problems problem.List
	tolerance := readTolerance(command, &problems)
	labels := readLabels(command, &problems)
	commandLine := repeatCommand(command, command.Flags().Args(), nil, gateFlag)

	see := asSweep
	if len(results) > 2 {
		see = asTrendSweep
	}

	sides := make([]*sweep.Result, len(results))
	for i, result := range results {
		sides[i] = see(result)
		if sides[i] == nil {
			problems.Add(paths[i], "a %s has no runs to compare", result.ResultKind())
		}
	}
	if len(problems) > 0 {
		return problems
	}

	if len(sides) == 2 {
		comparison := sweep.Compare(sides[0], sides[1], *cmp.Or(tolerance, new(float64)))
		comparison.Command = commandLine
		comparison.Labels = labels
		comparison.Gated = tolerance != nil
		return a.emitGated(out, comparison, tolerance != nil)
	}

	observations := make([]trend.Observation, len(sides))
	for i, side := range sides {
		observations[i] = trend.ObserveSweep(side)
		observations[i].File = paths[i]
		observations[i].Kind = results[i].ResultKind()
	}

	found, err := trend.Analyze(observations, tolerance)
	if err != nil {
		return err
	}

	found.Command = commandLine
	found.Labels = labels
	return a.emitGated(out, found, tolerance != nil)
}

// gate is a comparison or a trend.
type gate interface {
	report.Result
	Gate() (regressed bool, err error)
}

func (a *app) emitGated(out output, result gate, gated bool) error {
	if !gated {
		return a.emit(out, result)
	}

	regressed, err := result.Gate()
	return cmp.Or(a.emit(out, result), err, outcome(false, false, regressed))
}

// readTolerance returns nil if no gate was asked for.
func readTolerance(command *cobra.Command, problems *problem.List) *float64 {
	text, gated := changed(command, gateFlag)
	if !gated {
		return nil
	}

	tolerance, err := units.Fraction(text)
	lacksPercentSign := tolerance >= 1 && !strings.HasSuffix(text, "%")
	if err != nil || tolerance < 0 || lacksPercentSign {
		problems.Add("--"+gateFlag, "%q is not a share such as 5%%", text)
	}
	return &tolerance
}

// asSweep sees a run, a mix or the answer of a search as a sweep of one cell. It returns nil for a result with no run.
func asSweep(result report.Result) (seen *sweep.Result) {
	switch r := result.(type) {
	case *sweep.Result:
		return r
	case *perf.Result:
		seen = oneCell(string(r.Mode), sweep.Cell{Settings: r.Settings, Runs: []*perf.Result{r}})
	case *perf.MixResult:
		seen = oneCell(r.Name, sweep.Cell{Settings: r.Settings, Runs: []*perf.Result{r.Total()}, Mixes: []*perf.MixResult{r}})
	case *sweep.Limit:
		switch answer := slices.Index(r.Steps, r.Answer()); {
		case answer < 0:
		case len(r.Mixes) > 0:
			seen = asSweep(r.Mixes[answer])
		default:
			seen = asSweep(r.Steps[answer])
		}
	}

	if seen != nil {
		seen.Provenance = provenance.Of(result)
	}
	return seen
}

// asTrendSweep is asSweep, but keeps a search whole, because a trend also shows one that found no limit.
func asTrendSweep(result report.Result) *sweep.Result {
	limit, ok := result.(*sweep.Limit)
	if !ok {
		return asSweep(result)
	}

	seen := oneCell(cmp.Or(limit.Name, "limit"), sweep.Cell{Settings: limit.Settings, Runs: limit.Steps, Limits: []*sweep.Limit{limit}})
	seen.Provenance = limit.Provenance
	seen.Interrupted = limit.Interrupted
	return seen
}

func oneCell(name string, cell sweep.Cell) *sweep.Result {
	experiment := sweep.ExperimentResult{Experiment: sweep.Experiment{Name: name}, Cells: []sweep.Cell{cell}}
	return &sweep.Result{Experiments: []sweep.ExperimentResult{experiment}}
}
