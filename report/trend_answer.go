package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/internal/units"
)

// answer tells of the first shift, the largest and the last, and then how the latest result stands.
func (v trendView) answer() (lines []string) {
	tested := len(only(v.Series, func(s trend.Series) bool { return s.Tested }))
	fair := len(only(v.Results, func(e trend.Entry) bool { return e.Unfair == "" }))
	if tested == 0 {
		return []string{fmt.Sprintf("Evidence is lacking: to tell a shift from chance, a figure needs %d fair results, and none has. "+
			"Of these %d, %d can be used.", trend.LeastResults, len(v.Results), fair)}
	}

	places := groupBy(v.findings(trend.Step, trend.Drift), func(f trendFinding) [2]int {
		return [2]int{f.Result, slices.Index([]trend.ShiftKind{trend.Step, trend.Drift}, f.Kind)}
	})
	if len(places) == 0 {
		lines = append(lines, fmt.Sprintf("No lasting shift in %s over %s.", units.Plural(tested, "figure"), units.Plural(fair, "result")))
	} else {
		lines = append(lines, v.tell("First shift", places[0]))
	}
	if len(places) > 2 {
		biggest := slices.MaxFunc(places, func(a, b []trendFinding) int { return bySize(largestOf(a), largestOf(b)) })
		if at := biggest[0].Result; at != places[0][0].Result && at != places[len(places)-1][0].Result {
			lines = append(lines, v.tell("Largest shift", biggest))
		}
	}
	if len(places) > 1 {
		lines = append(lines, v.tell(fmt.Sprintf("Last of %d shifts", len(places)), places[len(places)-1]))
	}

	if sudden := v.findings(trend.Unconfirmed); len(sudden) > 0 {
		lines = append(lines, v.tell("The latest result stands out", sudden)+" More results will show whether it lasts.")
	}
	if doubtful := only(v.findings(trend.Doubtful), func(f trendFinding) bool { return f.Worse }); len(doubtful) > 0 {
		moved := v.movement(largestOf(doubtful))
		lines = append(lines, "In the latest result, "+moved+", but earlier results strayed as far and came back.")
	}
	return append(lines, v.standing()...)
}

func bySize(a, b trendFinding) int { return cmp.Compare(math.Abs(a.Change), math.Abs(b.Change)) }

func largestOf(findings []trendFinding) trendFinding { return slices.MaxFunc(findings, bySize) }

// tell describes findings that share a place, by the largest of them.
func (v trendView) tell(opening string, findings []trendFinding) string {
	f := largestOf(findings)
	others := when(len(findings) > 1, " "+units.Plural(len(findings)-1, "other figure")+" moved too.")
	from, to := v.Results[f.From].File, v.Results[f.To].File

	if f.Kind == trend.Drift {
		return fmt.Sprintf("%s: %s, in a slow drift from %s to %s that no one result explains.%s %s",
			opening, v.movement(f), from, to, others, v.coinciding(f, "in that time"))
	}

	doubt := when(f.From != f.To, " The noise leaves its start open between "+from+" and "+to+".")
	return fmt.Sprintf("%s: %s, in %s (%s UTC).%s%s %s",
		opening, v.movement(f), v.Results[f.Result].File, v.started(f.Result), doubt, others, v.coinciding(f, "there"))
}

func (v trendView) movement(f trendFinding) string {
	return fmt.Sprintf("%s %s %s, from %s to %s %s", v.name(f.Series), either(f.Change > 0, "rose", "fell"),
		units.Percent(math.Abs(f.Change)), units.Figure(f.Old), units.Figure(f.New), f.Unit)
}

func (v trendView) coinciding(f trendFinding, where string) string {
	const mostChanges = 8

	var rare, routine []string
	for _, c := range f.Coinciding {
		text := c.Name + " from " + orNone(c.Old) + " to " + orNone(c.New)
		if c.Name == trend.NewWarning {
			text = "the new warning " + c.New
		}
		text += when(c.Result != f.Result, " in "+v.Results[c.Result].File)

		if c.Routine {
			routine = append(routine, text)
		} else {
			rare = append(rare, text)
		}
	}

	usual := when(len(routine) > 0, " As in most results, these changed too: "+units.Some(routine, mostChanges)+".")
	switch {
	case len(rare) > 0:
		return "What else changed " + where + ": " + units.Some(rare, mostChanges) + "." + usual
	case len(routine) > 0:
		return "All that changed " + where + " changes in most results: " + units.Some(routine, mostChanges) + "."
	}
	return "Nothing else that kperf records changed " + where + "."
}

// standing says whether the latest result has a regression, unless that is plain from there being no shift.
func (v trendView) standing() []string {
	var regressed []string
	for _, s := range v.Series {
		if s.Regressed() {
			regressed = append(regressed, v.name(&s))
		}
	}

	beyond := when(valueOr0(v.Tolerance) > 0, ", by more than "+units.Short(100*valueOr0(v.Tolerance))+"%")
	switch {
	case len(regressed) > 0:
		return []string{"Regression: " + units.Some(regressed, 2) + " " + either(len(regressed) == 1, "is", "are") +
			" now worse than before" + beyond + "."}
	case len(v.Obstacles) > 0:
		return []string{cannotRuleOut}
	case len(v.named()) > 0:
		return []string{"No figure is now worse than before" + beyond + "."}
	}
	return nil
}

const runAgain = "Run the load again, and add its result: a shift lasts, and an outlier does not."

func (v trendView) next() []string {
	regressions := only(v.named(), func(f trendFinding) bool { return f.Regression })
	if len(regressions) == 0 {
		doubtful := slices.ContainsFunc(v.findings(trend.Doubtful), func(f trendFinding) bool { return f.Worse })
		return append(nextForObstacles(v.Obstacles), nonEmpty(when(doubtful, runAgain))...)
	}

	f := regressions[0]
	file := v.Results[f.Result].File
	switch f.Kind {
	case trend.Unconfirmed:
		return []string{runAgain}
	case trend.Drift:
		return []string{"Look for what grows over time, such as the data on the brokers, their partitions or other clients' load."}
	default:
		return []string{
			"Undo what changed in " + file + ", and run the load again.",
			"To accept the new level, leave the results before " + file + " out of the trend.",
		}
	}
}

func (v trendView) gatedFigures() (figures []gatedFigure) {
	for _, s := range v.Series {
		if !s.Tested {
			continue
		}

		figure := gatedFigure{subject: v.subject(&s), name: s.Figure}
		for _, shift := range s.Findings() {
			moved := strings.TrimPrefix(v.movement(trendFinding{&s, shift}), v.name(&s)+" ")
			switch {
			case shift.Regression:
				figure.regression = moved + ", since " + v.Results[shift.Result].File
			case shift.Kind == trend.Doubtful && shift.Worse:
				figure.doubt = moved + ", but that may be an outlier"
			}
		}
		figures = append(figures, figure)
	}
	return figures
}
