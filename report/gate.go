package report

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// This file has what a comparison and a trend both say of --fail-on-regression.

const cannotRuleOut = "These results cannot rule out a regression; see the warnings."

// gatedFigure is one figure of one cell that was tested.
type gatedFigure struct {
	subject, name string
	regression    string // how it got worse, if it did
	doubt         string // how it looks worse, if that may be an outlier
}

// setGate gives a document its outcome, a goal for each figure that regressed, and one for each name among the rest.
func setGate(d *document.Document, tolerance float64, figures []gatedFigure, obstacles []string) {
	wanted := func(f gatedFigure) string {
		return f.name + " no worse" + when(tolerance > 0, " by more than "+units.Short(100*tolerance)+"%")
	}

	for _, f := range only(figures, func(f gatedFigure) bool { return f.regression != "" }) {
		d.Goals = append(d.Goals, document.Goal{Subject: f.subject, Wanted: wanted(f), Observed: f.regression})
	}
	if len(obstacles) > 0 {
		d.Goals = append(d.Goals, document.Goal{Wanted: "enough evidence to see a regression", Observed: units.Some(obstacles, 1)})
	}

	for _, f := range only(figures, func(f gatedFigure) bool { return f.regression == "" && f.doubt != "" }) {
		d.Goals = append(d.Goals, document.Goal{Subject: f.subject, Wanted: wanted(f), Observed: f.doubt, Met: true})
	}

	held := only(figures, func(f gatedFigure) bool { return f.regression == "" && f.doubt == "" })
	for _, alike := range groupBy(held, wanted) {
		subject := either(len(alike) == 1, alike[0].subject, units.Whole(len(alike))+" cells or workloads")
		d.Goals = append(d.Goals, document.Goal{Subject: subject, Wanted: wanted(alike[0]), Observed: "no regression found", Met: true})
	}

	d.Outcome = document.Pass
	if slices.ContainsFunc(d.Goals, func(goal document.Goal) bool { return !goal.Met }) {
		d.Outcome = document.Fail
	}
}

func obstacleWarnings(obstacles []string) (warnings []warning.Warning) {
	const most = 10

	for _, obstacle := range obstacles[:min(len(obstacles), most)] {
		warnings = append(warnings, warning.Warning{Code: warning.NotComparable, Message: obstacle + "."})
	}
	return warnings
}

func nextForObstacles(obstacles []string) []string {
	if len(obstacles) == 0 {
		return nil
	}
	return []string{"Measure what the warnings say is lacking, and compare again."}
}

func orNone(value string) string { return cmp.Or(value, "(none)") }
