package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

const gateFlag = "fail-on-regression"

func (a *app) compare() *cobra.Command {
	command := &cobra.Command{
		Use:     "compare OLD.json NEW.json",
		Short:   "Show what changed between two results, and whether it is chance",
		Example: "kperf compare before.json after.json\nkperf compare before.json after.json --fail-on-regression 5%",
		Long: "Significance needs at least four runs of each cell on each side, so compare sweeps. With --fail-on-regression, " +
			"results that could hide a regression exit 2: too few runs, missing cells, or different engines.",
		Args: between(2, 2),
	}
	rowFlag(command, gateFlag, "Output", "SHARE", "",
		"exit 3 if throughput, p99 or recovery is significantly worse by more than this, such as 5%")

	return savedCommand(command, func(out output, paths []string, results []report.Result) error {
		return a.runCompare(command, out, paths, results)
	})
}

func (a *app) runCompare(command *cobra.Command, out output, paths []string, results []report.Result) error {
	var problems problem.List
	tolerance, gated := readTolerance(command, &problems)

	sides := make([]*sweep.Result, len(results))
	for i, result := range results {
		sides[i] = asSweep(result)
		if sides[i] == nil {
			problems.Add(paths[i], "a %s has no runs to compare", result.ResultKind())
		}
	}
	if len(problems) > 0 {
		return problems
	}

	comparison := sweep.Compare(sides[0], sides[1], tolerance)
	comparison.Command = repeatCommand(command, paths, nil, gateFlag)
	if !gated {
		return a.emit(out, comparison)
	}

	regressed, err := comparison.Gate()
	return cmp.Or(a.emit(out, comparison), err, outcome(false, false, regressed))
}

func readTolerance(command *cobra.Command, problems *problem.List) (tolerance float64, gated bool) {
	text, gated := changed(command, gateFlag)
	if !gated {
		return 0, false
	}

	tolerance, err := units.Fraction(text)
	lacksPercentSign := tolerance >= 1 && !strings.HasSuffix(text, "%")
	if err != nil || tolerance < 0 || lacksPercentSign {
		problems.Add("--"+gateFlag, "%q is not a share such as 5%%", text)
	}
	return tolerance, true
}

// asSweep sees a run, a mix or the answer of a search as a sweep of one cell. It returns nil for a result with no run.
func asSweep(result report.Result) *sweep.Result {
	switch r := result.(type) {
	case *sweep.Result:
		return r
	case *perf.Result:
		return oneCell(string(r.Mode), sweep.Cell{Settings: r.Settings, Runs: []*perf.Result{r}})
	case *perf.MixResult:
		return oneCell(r.Name, sweep.Cell{Settings: r.Settings, Runs: []*perf.Result{r.Total()}, Mixes: []*perf.MixResult{r}})
	case *sweep.Limit:
		switch answer := slices.Index(r.Steps, r.Answer()); {
		case answer < 0:
		case len(r.Mixes) > 0:
			return asSweep(r.Mixes[answer])
		default:
			return asSweep(r.Steps[answer])
		}
	}
	return nil
}

func oneCell(name string, cell sweep.Cell) *sweep.Result {
	experiment := sweep.ExperimentResult{Experiment: sweep.Experiment{Name: name}, Cells: []sweep.Cell{cell}}
	return &sweep.Result{Experiments: []sweep.ExperimentResult{experiment}}
}
