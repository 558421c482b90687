package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/lists"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
)

const (
	// mostLeadingGoals is how many goals the top of a page lists. If there are more, a section has them all.
	mostLeadingGoals = 8
	everyGoal        = "Every goal"

	// mostMissedLines and mostMetLines are how many goals get a line each on a terminal.
	mostMissedLines = 20
	mostMetLines    = 8
)

// Goal is an expectation beside the figure that was measured.
type Goal struct {
	Subject  string // Subject names the workload or the cell, if the result has several.
	Wanted   string
	Observed string
	Met      bool
}

func (g Goal) result() string {
	if g.Met {
		return "met"
	}
	return "missed"
}

func (g Goal) mark() string {
	if g.Met {
		return "✓ " + g.result()
	}
	return "✗ " + g.result()
}

func (g Goal) name() string {
	if g.Subject == "" {
		return g.Wanted
	}
	return g.Wanted + " in " + g.Subject
}

// meaning explains the goal's figure to someone who has not read the manual. It is empty unless the goal is an expectation.
func (g Goal) meaning() string {
	expectation, err := expect.Parse(g.Wanted)
	if err != nil {
		return ""
	}
	return expectation.Meaning()
}

func (d *Document) splitGoals() (missed, met []Goal) {
	for _, goal := range d.Goals {
		if goal.Met {
			met = append(met, goal)
		} else {
			missed = append(missed, goal)
		}
	}
	return missed, met
}

func (d *Document) missesFirst() []Goal { return slices.Concat(d.splitGoals()) }

// leadingGoals returns the goals for the top of a page, and a sentence about the rest, if there are more.
func (d *Document) leadingGoals() (goals []Goal, rest string) {
	missed, met := d.splitGoals()
	goals = slices.Concat(missed, met)
	if len(goals) <= mostLeadingGoals {
		return goals, ""
	}

	moreMissed := max(0, len(missed)-mostLeadingGoals)
	rest = fmt.Sprintf("%q below lists %s more, of which %s missed.",
		everyGoal, units.Whole(len(goals)-mostLeadingGoals), units.Whole(moreMissed))
	return goals[:mostLeadingGoals], rest
}

func (d *Document) subjectKind() string { return cmp.Or(d.SubjectKind, "case") }

func (d *Document) goalTable(goals []Goal) *Table {
	t := &Table{Columns: []Column{{Title: "result"}, {Title: d.subjectKind()}, {Title: "goal"}, {Title: "measured"}, {Title: "meaning"}}}
	for _, goal := range goals {
		t.Add(goal.mark(), goal.Subject, goal.Wanted, goal.Observed, goal.meaning())
	}
	return t
}

// goalLines shows every miss on a terminal, however many there are. Many that were met are only counted.
func (d *Document) goalLines() (missedLines, metLines []string) {
	missed, met := d.splitGoals()

	missedLines = oneLineEach(missed)
	if len(missed) > mostMissedLines {
		missedLines = d.packMissed(missed)
	}

	metLines = oneLineEach(met)
	if len(met) > mostMetLines {
		metLines = d.countMet(met)
	}
	return missedLines, metLines
}

func oneLineEach(goals []Goal) (lines []string) {
	for _, goal := range goals {
		lines = append(lines, fmt.Sprintf("%s %s: %s", goal.mark(), goal.name(), goal.Observed))
	}
	return lines
}

func byWanted(goals []Goal) [][]Goal {
	return lists.GroupBy(goals, func(goal Goal) string { return goal.Wanted })
}

// countLine says how many subjects had the same result for one goal.
func (d *Document) countLine(group []Goal) string {
	return fmt.Sprintf("%s %s in %s", group[0].mark(), group[0].Wanted, units.Plural(len(group), d.subjectKind()))
}

// packMissed gives each goal one paragraph, which holds all the subjects that missed it.
func (d *Document) packMissed(missed []Goal) (lines []string) {
	for _, group := range byWanted(missed) {
		var each []string
		for _, goal := range group {
			each = append(each, strings.TrimPrefix(goal.Subject+": "+goal.Observed, ": "))
		}
		lines = append(lines, d.countLine(group)+". "+strings.Join(each, "; "))
	}
	return lines
}

func (d *Document) countMet(met []Goal) (lines []string) {
	rest := len(met)
	for _, group := range byWanted(met) {
		if len(lines) == mostMetLines {
			return append(lines, group[0].mark()+" "+units.Plural(rest, "more goal"))
		}
		rest -= len(group)

		if len(group) == 1 {
			lines = append(lines, oneLineEach(group)...)
		} else {
			lines = append(lines, d.countLine(group))
		}
	}
	return lines
}
