package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// tuning is the recommendations of one experiment: one for each load or cluster that it tried.
type tuning struct {
	experimentView
	prefix string // names the experiment, if there are several
	advice []advice
	pinned map[string]bool // by workload: the sweep turned idempotence off by itself
}

// advice puts a recommendation into words.
type advice struct {
	sweep.Recommendation
	e *tuning
}

// tunings has an element for each experiment, whether it recommends anything or not.
func (v sweepView) tunings() (all []*tuning) {
	recommendations := v.Recommend()
	for _, e := range v.experiments() {
		t := &tuning{experimentView: e, prefix: v.prefix(e)}
		for _, r := range recommendations {
			if r.Experiment == e.ExperimentResult {
				t.advice = append(t.advice, advice{r, t})
			}
		}

		if t.recommends() {
			t.pinned = e.pinnedIdempotence()
		}
		all = append(all, t)
	}
	return all
}

func (t *tuning) recommends() bool {
	return slices.ContainsFunc(t.advice, func(a advice) bool { return a.Cell != nil })
}

// addAdvice leads the answer with the recommendations. If they are many, they get a section.
func (t *tuning) addAdvice(d *document.Document) {
	const mostInAnswer = 8

	lines := t.paragraphs(shownValue, advice.weakening, advice.unvaried, advice.riskier)
	if len(lines) <= mostInAnswer {
		d.Answer = append(d.Answer, lines...)
		return
	}

	tooLong := len(lines) > mostRows
	d.Add(document.Section{Heading: t.prefix + "Recommendations", Lines: lines, Detail: tooLong})
	d.Answer = append(d.Answer, fmt.Sprintf("%sThe section Recommendations%s gives the values to use for each %s.",
		t.prefix, when(tooLong, ", in HTML and Markdown,"), t.givenAxes()))
}

// paragraphs gives each recommendation, and after it some remarks on it. What holds for all of them is said once.
func (t *tuning) paragraphs(given func(sweep.AxisValue) string, remarks ...func(advice) string) (lines []string) {
	if !t.recommends() {
		return nil
	}

	own := make([][]string, len(t.advice))
	var closing []string
	for part, word := range append([]func(advice) string{advice.text}, remarks...) {
		texts := make([]string, len(t.advice))
		for i, a := range t.advice {
			if a.Cell != nil || part == 0 {
				texts[i] = word(a)
			}
		}

		forAll := t.prefix + "For every " + t.givenAxes() + ": " + texts[0]
		switch same := len(texts) > 1 && texts[0] != "" && every(texts, func(text string) bool { return text == texts[0] }); {
		case same && part == 0:
			lines = append(lines, forAll)
		case same:
			closing = append(closing, forAll)
		default:
			for i, text := range texts {
				own[i] = append(own[i], when(text != "", t.advice[i].scope(given)+text))
			}
		}
	}
	return slices.Concat(lines, nonEmpty(slices.Concat(own...)...), closing)
}

func (t *tuning) givenAxes() string {
	var labels []string
	for _, v := range t.advice[0].Given {
		labels = append(labels, t.AxisLabel(v.Axis))
	}
	return strings.Join(labels, " and ")
}

// aboutBest keeps the cell with the best figure from being read as a recommendation, if it is none.
func (t *tuning) aboutBest() string {
	best := t.best()
	if best == nil {
		return ""
	}
	if len(t.advice) == 0 {
		return t.nothingToChoose()
	}

	for _, a := range t.advice {
		sameLoad := every(a.Given, func(v sweep.AxisValue) bool { return best.Settings[v.Axis] == v.Value })
		for _, v := range a.Use {
			if guarantee := settings.GuaranteeOf(v.Setting); sameLoad && guarantee.Weaker(best.Settings[v.Axis], v.Value) {
				return " That cell has weaker " + guarantee.Of + " than the recommended one."
			}
		}
	}
	return ""
}

func shownValue(v sweep.AxisValue) string   { return v.Value }
func defaultValue(v sweep.AxisValue) string { return v.Default }

// list names axes, each with one of its values.
func (a advice) list(values []sweep.AxisValue, pick func(sweep.AxisValue) string) string {
	var parts []string
	for _, v := range values {
		parts = append(parts, a.e.AxisLabel(v.Axis)+" "+pick(v))
	}
	return strings.Join(parts, ", ")
}

// scope says what the advice holds for, at the start of a paragraph. It is empty if the sweep has no other.
func (a advice) scope(pick func(sweep.AxisValue) string) string {
	return a.e.prefix + when(len(a.Given) > 0, "For "+a.list(a.Given, pick)+": ")
}

// text gives the values, their gain and what the choice rests on.
func (a advice) text() string {
	if a.Cell == nil {
		return "No cell passed in every run, so there is nothing to recommend."
	}

	weak := slices.ContainsFunc(a.Use, func(v sweep.AxisValue) bool { return settings.GuaranteeOf(v.Setting).Weaker(v.Value, v.Default) })
	caution := when(weak, "Every cell that ran and passed protects less than the defaults do. ")

	verb := "Use "
	switch {
	case a.TooFewRuns:
		verb = "The runs are too few to tell the cells apart, so evidence is lacking. The safest values are "
	case a.Cell == a.Defaults:
		verb = "Keep the defaults: "
	case weak:
		verb = "Only if you accept that, use "
	}

	figure := when(a.Cell != a.Defaults, " ("+a.figure(a.Cell)+")")
	return caution + verb + a.list(a.Use, shownValue) + figure + "." + a.gain() + a.doubts() + a.sideEffects()
}

// figure gives what the cells are ranked by.
func (a advice) figure(cell *sweep.Cell) string {
	score := cell.Summary.Score(a.e.goal)
	whose := when(a.e.isMix(), " in "+a.e.whose(a.e.Focus))

	switch a.e.goal {
	case sweep.BestP99:
		return "median " + when(cell.Summary.EndToEnd != nil, "e2e ") + "p99 " + units.Figure(score) + " ms" + whose
	case sweep.BestWireBytes:
		return units.Percent(score) + " of the bytes on the wire" + whose
	default:
		return mbps(score) + " MB/s" + whose
	}
}

// gain sets the recommended cell against the one with the defaults.
func (a advice) gain() string {
	defaults := a.list(a.Use, defaultValue)
	unknown := only(a.Use, func(v sweep.AxisValue) bool { return v.Default == "" })

	switch {
	case a.Cell == a.Defaults:
		return when(a.TooFewRuns, " They are the defaults.")
	case len(unknown) > 0:
		return " kperf does not know the default of " + a.e.AxisLabel(unknown[0].Axis) + ", so it gives no gain. " +
			"Put your present value on the axis, and compare the cells."
	case a.Defaults == nil:
		return " No cell ran with the defaults, so the gain is unknown. To measure it, include " + defaults + " in the sweep."
	case a.Defaults.Summary == nil || a.Defaults.Summary.Score(a.e.goal) <= 0:
		return " The cell with the defaults (" + defaults + ") has no good run, so the gain is unknown."
	}

	chance := map[sweep.Finding]string{
		sweep.NoDifference: ", but these runs cannot tell that from chance",
		sweep.TooFewRuns:   ", but the evidence is lacking to tell that from chance",
	}
	return fmt.Sprintf(" That is %s the defaults give (%s: %s)%s.%s",
		a.change(a.Cell, a.Defaults), defaults, a.figure(a.Defaults), chance[a.Gain], shortcoming(a.Defaults))
}

// change words one cell's figure against another's, as in "40% more throughput than".
func (a advice) change(cell, other *sweep.Cell) string {
	share := units.Ratio(cell.Summary.Score(a.e.goal), other.Summary.Score(a.e.goal)) - 1
	words := map[sweep.Goal]struct{ more, less, noun string }{
		sweep.BestThroughput: {"more", "less", "throughput"},
		sweep.BestP99:        {"higher", "lower", "p99"},
		sweep.BestWireBytes:  {"more", "fewer", "wire bytes"},
	}[a.e.goal]

	if math.Abs(share) < 0.005 {
		return "about the same " + words.noun + " as"
	}
	return units.Percent(math.Abs(share)) + " " + either(share > 0, words.more, words.less) + " " + words.noun + " than"
}

// shortcoming says why the cell with the defaults could not be recommended, if it could not.
func shortcoming(defaults *sweep.Cell) string {
	switch s := defaults.Summary; {
	case s.Runs < len(defaults.Runs):
		return " With the defaults, some runs failed."
	case s.Met < s.Runs:
		return " The defaults missed an expectation."
	case s.FollowersBehind > 0:
		return " With the defaults, the followers fell behind."
	case s.Unrecovered > 0:
		return " With the defaults, some runs did not recover."
	}
	return ""
}

// doubts says what the choice rests on beside its figure.
func (a advice) doubts() string {
	s := a.Cell.Summary
	return when(a.Tied > 0 && !a.TooFewRuns, fmt.Sprintf(" It is the safest of %d cells that cannot be told apart.", a.Tied+1)) +
		when(s.FollowersBehind > 0, " Its followers fell behind, so it cannot keep that up.") +
		when(s.Unrecovered > 0, " Some of its runs did not recover from a fault.") +
		when(s.Limiter == perf.ByGenerator && a.Cell != a.Defaults, " kperf itself limited it, so the figure is the client's.")
}

// sideEffects names the other workloads of a mix in which the recommended settings mattered.
func (a advice) sideEffects() string {
	var names []string
	for _, effect := range a.e.Effects {
		recommended := slices.ContainsFunc(a.Use, func(v sweep.AxisValue) bool { return v.Axis == effect.Axis })
		if recommended && effect.Finding == sweep.Mattered && effect.Workload != a.e.Focus && !slices.Contains(names, effect.Workload) {
			names = append(names, effect.Workload)
		}
	}

	if len(names) == 0 {
		return ""
	}
	return " The choice also changes the figures of " + units.Some(names, mostNames) + "."
}

func riskText(label, setting, value string) string {
	guarantee := settings.GuaranteeOf(setting)
	return fmt.Sprintf("%s %s means weaker %s: %s.", label, value, guarantee.Of, guarantee.Risk)
}

// risks says what some values give up.
func (a advice) risks(values []sweep.AxisValue) (risks []string) {
	for _, v := range values {
		if v.Weakens {
			risks = append(risks, riskText(a.e.AxisLabel(v.Axis), v.Setting, v.Value))
		}
	}
	return risks
}

// riskier says what a cell that protects less would gain, and at what risk.
func (a advice) riskier() string {
	if a.Riskier == nil {
		return ""
	}

	return fmt.Sprintf("Not recommended: %s (%s) gives %s the recommended cell (%s), but %s",
		a.list(a.RiskierUse, shownValue), a.figure(a.Riskier), a.change(a.Riskier, a.Cell), a.figure(a.Cell),
		strings.Join(a.risks(a.RiskierUse), " "))
}

// weakening says what the recommended values give up, and what to use in order to keep it.
func (a advice) weakening() string {
	risks := a.risks(a.Use)
	switch {
	case len(risks) == 0:
		return ""
	case a.Safer == nil:
		return strings.Join(risks, " ") + " No cell that keeps it ran and passed."
	}

	ofSafer := func(v sweep.AxisValue) string { return a.Safer.Settings[v.Axis] }
	return fmt.Sprintf("%s The best cell that keeps it is %s (%s).", strings.Join(risks, " "), a.list(a.Use, ofSafer), a.figure(a.Safer))
}

// unvaried names the client settings that were on no axis and not at their default, because the figures rest on them too.
func (a advice) unvaried() string {
	const mostListed = 10

	type owned struct {
		tunedSetting
		label string
	}

	var parts []string
	var weak []owned
	for _, c := range a.clients() {
		for _, s := range only(c.settings, func(s tunedSetting) bool { return s.source == fromScenario }) {
			label := when(c.workload != "", c.workload+".") + settings.ShortName(s.name)
			parts = append(parts, label+" "+s.value)
			if s.weak {
				weak = append(weak, owned{s, label})
			}
		}
	}
	if len(parts) == 0 {
		return ""
	}

	text := "The cells also ran with " + units.Some(parts, mostListed) +
		" in place of Java's default, so any gain is only that of the axes."
	for _, alike := range groupBy(weak, func(o owned) tunedSetting { return o.tunedSetting }) {
		label := either(len(alike) == 1, alike[0].label, settings.ShortName(alike[0].name))
		text += " " + riskText(label, alike[0].name, alike[0].value) + " No cell ran without it."
	}
	return text
}

// withoutIdempotence is what to know if a sweep turned idempotence off by itself.
const withoutIdempotence = "Every cell ran with enable.idempotence=false, so that each axis changed one thing. " +
	"That is no recommendation: Java turns it on wherever the other settings allow."

// nothingToChoose explains the lack of advice, in an experiment whose axes are no settings.
func (e experimentView) nothingToChoose() string {
	var axes []string
	for _, axis := range e.Vary {
		if len(axis.Values) > 1 {
			axes = append(axes, e.AxisLabel(axis.Name))
		}
	}

	if len(axes) == 0 || e.Mode == perf.ModeRebalance || e.recoveries() != "" {
		return ""
	}
	return " That is no recommendation, because only the load or the cluster varied (" + strings.Join(axes, ", ") + ")."
}
