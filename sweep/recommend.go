package sweep

import (
	"cmp"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// Recommendation says which values to use for one load on one cluster. Axes such as record-size or brokers are nothing
// to choose, so an experiment has a recommendation for each combination of those.
type Recommendation struct {
	Experiment *ExperimentResult
	Given      []AxisValue // of the axes that describe the load or the cluster

	// Cell is the safest of the cells that no other beat. One that protects less than the defaults does not compete, however
	// fast it is, with one that protects more. Cell is nil if none passed, and then the rest is empty too.
	Cell *Cell
	Use  []AxisValue // Cell's values of the other axes
	Tied int         // the other cells that passed and were not beaten
	// TooFewRuns is set if some cell could not be tested, so that Cell may be no more than the safest.
	TooFewRuns bool

	Defaults *Cell // nil if no cell has them
	// Gain is Mattered if Cell and Defaults differ, NoDifference if that may be chance, and TooFewRuns if they were not tested.
	Gain Finding
	// Safer is the cell to use in order to keep what Cell weakens. It is nil if Cell weakens nothing, or no cell keeps it.
	Safer *Cell
	// Riskier beat Cell, but is not recommended because it protects less. It is nil if no cell did.
	Riskier    *Cell
	RiskierUse []AxisValue // its values of the axes in Use
}

// AxisValue is what a cell ran with on one axis.
type AxisValue struct {
	Axis     string
	Workload string // empty for a setting of all workloads
	Setting  string
	Value    string
	Default  string // empty if unknown
	// Weakens is set if the default or another value of the axis gives more durability, or more of a like guarantee.
	Weakens bool
}

// Recommend returns nothing for an experiment with no setting to choose among its axes. It works from the runs and
// the summaries, so it serves a saved result too.
func (r *Result) Recommend() (all []Recommendation) {
	tunes := func(e ExperimentResult) bool { return len(e.choices(r.Goal)) > 0 }
	if r.Goal.figure() == nil || !slices.ContainsFunc(r.Experiments, tunes) {
		return nil
	}

	// The tests are made on copies, because a saved cell does not know its cluster, and r must stay as it is.
	copied := &Result{Goal: r.Goal}
	for _, e := range r.Experiments {
		e.Cells = slices.Clone(e.Cells)
		e.inferClusters()
		copied.Experiments = append(copied.Experiments, e)
	}

	for i, contests := range copied.testAll() {
		if tunes(r.Experiments[i]) {
			all = append(all, newAdviser(&r.Experiments[i], &copied.Experiments[i], contests[0]).recommend()...)
		}
	}
	return all
}

// choices returns the axes that have a setting to choose, and more than one value of it.
func (e *ExperimentResult) choices(goal Goal) []Axis {
	if !e.ranksBy(goal) {
		return nil
	}
	return e.axesOf(settings.Tunable)
}

// axesOf returns the axes with several values whose setting passes a test.
func (e *ExperimentResult) axesOf(wanted func(setting string) bool) []Axis {
	return where(e.Vary, func(axis Axis) bool { return len(axis.Values) > 1 && wanted(e.targetOf(axis).setting) })
}

func (e *ExperimentResult) inferClusters() {
	axes := e.axesOf(func(setting string) bool { return settings.ScopeOf(setting) == settings.OfCluster })
	for i := range e.Cells {
		e.Cells[i].cluster = e.Cells[i].key(axes)
	}
}

// adviser makes the recommendations of one experiment.
type adviser struct {
	experiment     *ExperimentResult
	goal           Goal
	choices, given []Axis
	tested         map[[2]*Cell]bool // by the better and the worse cell
	beatenBy       map[*Cell][]*Cell
}

// newAdviser takes the contest of a copy of the experiment.
func newAdviser(e, copied *ExperimentResult, c *contest) adviser {
	original := map[*Cell]*Cell{}
	for i := range e.Cells {
		original[&copied.Cells[i]] = &e.Cells[i]
	}

	a := adviser{experiment: e, goal: c.goal, choices: e.choices(c.goal), tested: map[[2]*Cell]bool{}, beatenBy: map[*Cell][]*Cell{}}
	a.given = e.axesOf(func(setting string) bool { return !settings.Tunable(setting) })
	for _, p := range c.pairs {
		better, worse := original[p.better], original[p.worse]
		a.tested[[2]*Cell{better, worse}] = true
		if p.differs() {
			a.beatenBy[worse] = append(a.beatenBy[worse], better)
		}
	}
	return a
}

func (a adviser) recommend() (all []Recommendation) {
	var cells []*Cell
	for i := range a.experiment.Cells {
		if cell := &a.experiment.Cells[i]; cell.Skipped == "" {
			cells = append(cells, cell)
		}
	}

	for _, group := range alikeIn(a.given, cells) {
		all = append(all, a.among(a.options(group)))
	}
	return all
}

// among recommends one of the options that have the same load and cluster.
func (a adviser) among(options []option) Recommendation {
	r := Recommendation{Experiment: a.experiment, Given: a.values(options[0].Cell, a.given, 0)}
	fit := a.fit(options)
	if len(fit) == 0 {
		return r
	}

	unbeaten := a.unbeaten(where(fit, func(o option) bool { return !o.needlesslyWeak(fit) }))
	chosen := slices.MinFunc(unbeaten, a.bySafety)
	r.Cell, r.Use, r.Tied = chosen.Cell, chosen.values, len(unbeaten)-1
	r.TooFewRuns = slices.ContainsFunc(options, func(o option) bool { return len(o.Runs) < leastRuns })

	if defaults := where(append([]option{chosen}, options...), option.isDefault); len(defaults) > 0 {
		r.Defaults = defaults[0].Cell
		r.Gain = a.finding(r.Cell, r.Defaults)
	}

	keeping := where(fit, func(o option) bool { return o.makesUpFor(chosen) })
	if chosen.weakens() && len(keeping) > 0 {
		r.Safer = slices.MinFunc(a.unbeaten(keeping), a.bySafety).Cell
	}

	if winners := where(fit, func(o option) bool { return slices.Contains(a.beatenBy[r.Cell], o.Cell) }); len(winners) > 0 {
		riskier := slices.MinFunc(a.unbeaten(winners), a.bySafety)
		r.Riskier, r.RiskierUse = riskier.Cell, riskier.values
	}
	return r
}

// fit returns the options whose every run was a fair sample and met the expectations. It leaves out those whose rate
// could not go on, unless that is all of them.
func (a adviser) fit(options []option) []option {
	passed := where(options, func(o option) bool {
		return o.Summary != nil && o.Summary.Score(a.goal) > 0 && o.eligible() && len(o.sound()) == len(o.Runs)
	})

	sustained := where(passed, func(o option) bool { return o.Summary.FollowersBehind == 0 && o.Summary.Unrecovered == 0 })
	if len(sustained) > 0 {
		return sustained
	}
	return passed
}

func (a adviser) unbeaten(options []option) []option {
	among := map[*Cell]bool{}
	for _, o := range options {
		among[o.Cell] = true
	}

	isRival := func(cell *Cell) bool { return among[cell] }
	return where(options, func(o option) bool { return !slices.ContainsFunc(a.beatenBy[o.Cell], isRival) })
}

func (a adviser) finding(x, y *Cell) Finding {
	switch {
	case slices.Contains(a.beatenBy[x], y) || slices.Contains(a.beatenBy[y], x):
		return Mattered
	case x == y || a.tested[[2]*Cell{x, y}] || a.tested[[2]*Cell{y, x}]:
		return NoDifference
	}
	return TooFewRuns
}

// bySafety puts first what is the most durable, then what is nearest the defaults, and then what has the best figure.
func (a adviser) bySafety(x, y option) int {
	return cmp.Or(
		cmp.Compare(x.belowDefault, y.belowDefault),
		cmp.Compare(x.belowOthers, y.belowOthers),
		cmp.Compare(x.changed, y.changed),
		cmp.Compare(x.distance, y.distance),
		a.goal.bestFirst(x.Cell, y.Cell),
	)
}

// values returns what a cell ran with. That may differ from the value on the axis, if kperf had to adjust it.
func (a adviser) values(cell *Cell, axes []Axis, brokers int) (values []AxisValue) {
	for _, axis := range axes {
		t := a.experiment.targetOf(axis)
		v := AxisValue{Axis: axis.Name, Workload: t.workload, Setting: t.setting, Value: cell.Settings[axis.Name]}

		if settings.Tunable(t.setting) {
			mode := a.experiment.Mode
			if run := a.experiment.runWith(cell, t); run != nil {
				v.Value, mode = run.Settings[t.setting], run.Mode
			}
			v.Default = settings.Stock(t.setting, settings.Mode(mode), brokers)
		}
		values = append(values, v)
	}
	return values
}

// runWith returns a run of the cell in which a setting was in effect, or nil.
func (e *ExperimentResult) runWith(c *Cell, t target) *perf.Result {
	runs := c.Runs
	if len(c.Mixes) > 0 {
		runs = nil
		for _, w := range c.Mixes[0].Workloads {
			if t.workload == w.Name || t.workload == "" && !e.varies(target{w.Name, t.setting}.String()) {
				runs = append(runs, w.Run)
			}
		}
	}

	if i := slices.IndexFunc(runs, func(run *perf.Result) bool { return run.Settings[t.setting] != "" }); i >= 0 {
		return runs[i]
	}
	return nil
}

// where returns the elements for which something holds.
func where[T any](all []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(element T) bool { return !holds(element) })
}
