package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

const (
	defaultRuns = 6
	mostRuns    = 1000
	mostCells   = 10_000 // A cell counts once for each of its workloads.
)

// Prepare checks every cell of a scenario, and returns its result with no run in it yet. It connects to no broker.
func Prepare(scenario *Scenario) (*Result, error) {
	if err := checkSize(scenario); err != nil {
		return nil, err
	}

	p := preparer{scenario: scenario, loaded: map[string]bool{}, allPaced: true}
	result := &Result{Kind: "sweep", Version: 1, Name: scenario.Name, Goal: BestThroughput}
	named := map[string]bool{}
	for _, e := range scenario.Experiments {
		if named[e.Name] {
			p.problems.Add(scenario.Name, "two experiments are named %q", e.Name)
		}
		named[e.Name] = true
		result.Experiments = append(result.Experiments, p.prepare(e))
	}

	if len(p.problems) == 0 && result.Count().Total == 0 {
		p.problems.Merge("", cmp.Or(p.impossible, errors.New("the scenario has no experiment")))
	}
	if p.allPaced {
		result.Goal = BestP99
	}
	return result, p.problems.Err()
}

func checkSize(scenario *Scenario) error {
	cells := 0.0
	for _, e := range scenario.Experiments {
		product := float64(max(1, len(e.Workloads)))
		for _, axis := range e.Vary {
			product *= float64(len(axis.Values))
		}

		cells += product
		if cells <= mostCells {
			continue
		}

		counting := ""
		if e.isMix() {
			counting = ", counting each once for every workload"
		}
		return problem.New(e.where(e.lastAxis(), ""), "the sweep has over %s cells%s", units.Whole(mostCells), counting)
	}
	return nil
}

type preparer struct {
	scenario   *Scenario
	problems   problem.List
	impossible error           // the first reason to skip a cell
	loaded     map[string]bool // sets of files that were checked
	allPaced   bool            // Every cell is a mix whose ranked workloads have set rates, so only latency can differ.
	cells      int             // of all experiments so far
	first      *settings.Config
}

func (p *preparer) prepare(e Experiment) ExperimentResult {
	before := len(p.problems)
	e.Mode = e.mode()
	e.Runs = cmp.Or(e.Runs, defaultRuns)
	p.checkModeAndRuns(&e)

	base := p.baseLoad(&e)
	e.Vary = slices.Clone(e.Vary)
	for i := range e.Vary {
		p.tidyAxis(&e, &e.Vary[i], base)
	}

	result := ExperimentResult{Experiment: e, Focus: e.focus()}
	if len(p.problems) > before {
		// The settings may have mistakes of their own, and the user should hear of all at once.
		_, err := base.resolve()
		p.problems.Merge("", err)
		return result
	}

	for _, values := range combinations(e.Vary) {
		cell := Cell{Runs: []*perf.Result{}, load: base.clone()}
		cell.load.runs = e.Runs
		cell.load.order.Load = p.cells
		p.cells++

		for i, axis := range e.Vary {
			cell.load.set(e.targetOf(axis), values[i], e.where(axis.Name, ""))
		}
		result.Cells = append(result.Cells, cell)
	}

	if pinned := p.resolve(&result).pin(&result); pinned {
		p.resolve(&result)
	}

	result.hideSecrets(base)
	return result
}

func (p *preparer) checkModeAndRuns(e *Experiment) {
	where := e.where("mode", string(e.Mode))
	_, err := units.Choice(string(e.Mode), settings.Modes...)
	p.problems.Merge(where, err)

	if e.isMix() && e.Mode == perf.ModeRebalance {
		p.problems.Add(where, "rebalance runs one workload, so it cannot go with workloads")
		e.Mode = perf.ModeEndToEnd
	}
	if e.Runs < 1 || e.Runs > mostRuns {
		p.problems.Add("--runs", "must be from 1 to %d", mostRuns)
	}
}

// baseLoad returns what all cells have in common. It leaves out a setting that does not apply to this experiment but
// does to another, as a shared flag may.
func (p *preparer) baseLoad(e *Experiment) load {
	base := load{mode: e.Mode, Mix: perf.Mix{
		Name:      e.Name,
		Settings:  canonical(e.Settings, &p.problems),
		Workloads: cloneWorkloads(e.Workloads, &p.problems),
		Expect:    e.Expect,
		Origins:   perf.Origins{"workloads": e.places[setting{"workloads", ""}]},
	}}
	for i, workload := range base.Workloads {
		base.Workloads[i].Mode = e.modeOf(workload)
	}
	for _, text := range e.Expect {
		base.Origins[text] = e.where("expect", text)
	}
	e.placeFaults(base.Settings[settings.Fault], base.Origins)

	for name, text := range base.Settings {
		base.Origins[name] = cmp.Or(e.places[setting{name, text}], settings.Flag(name))

		usedBy := func(other Experiment) bool { return other.uses(name) }
		if !e.uses(name) && slices.ContainsFunc(p.scenario.Experiments, usedBy) {
			delete(base.Settings, name)
		}
	}
	return base
}

// tidyAxis gives an axis its canonical name and values, and takes its setting out of the base.
func (p *preparer) tidyAxis(e *Experiment, axis *Axis, base load) {
	where := e.where(axis.Name, "")
	t, err := e.target(axis.Name)
	if err != nil {
		p.problems.Merge(where, err)
		return
	}

	switch err := e.checkTarget(t); {
	case err != nil:
		p.problems.Merge(where, err)
	case len(axis.Values) == 0:
		p.problems.Add(where, "%s has no value", t)
	case t.String() != axis.Name && e.varies(t.String()):
		p.problems.Add(where, "%s is varied twice", t)
	}

	var values []string
	seen := map[string]bool{}
	for _, text := range axis.Values {
		value, err := settings.Tidy(t.setting, text)
		switch {
		case err != nil:
			p.problems.Add(e.where(axis.Name, text), "%s: %v", t, err)
		case t.setting == settings.Fault && settings.HasCommand(text):
			p.problems.Add(e.where(axis.Name, text), "a command may hold a secret, and the values of an axis are shown; "+
				"give each command an experiment of its own")
		case settings.HoldsSecret(t.setting, text):
			p.problems.Add(e.where(axis.Name, text), "this %s may hold a secret, and the values of an axis are shown; "+
				"give each an experiment of its own", t.setting)
		case seen[value]:
			p.problems.Add(e.where(axis.Name, text), "%s has the value %s twice", t, value)
		}

		values = append(values, value)
		seen[value] = true
	}

	*axis = Axis{t.String(), values}
	if t.workload == "" {
		delete(base.Settings, t.setting)
		dropOwn(base.Workloads, t.setting)
	}
}

// resolve fills in the cells, and returns the defaults that kperf chose for them.
func (p *preparer) resolve(e *ExperimentResult) chosenDefaults {
	const enoughProblems = 10

	chosen := chosenDefaults{}
	for i := 0; i < len(e.Cells) && len(p.problems) < enoughProblems; i++ {
		cell := &e.Cells[i]
		r, err := cell.load.resolve()
		if impossible, ok := errors.AsType[settings.ImpossibleError](err); ok {
			cell.Skipped = impossible.List[0].Message
			p.impossible = cmp.Or(p.impossible, err)
		} else if err != nil {
			p.problems.Merge("", err)
			continue
		}

		for _, config := range r.configs {
			p.checkFiles(config)
			p.checkWorkers(&e.Experiment, config)
			p.checkFreshTopic(&e.Experiment, config)
			chosen.add(cell.load, config)
		}
		p.allPaced = p.allPaced && e.isPacedMix(r.configs)

		cell.Settings = withoutPlace(r.effective)
		cell.Estimate = r.estimate
		cell.cluster = fmt.Sprint(r.configs[0].Cluster)
		for _, axis := range e.Vary { // The value names the cell, even if it was adjusted.
			cell.Settings[axis.Name] = cell.load.text(e.targetOf(axis))
		}
	}
	return chosen
}

func (p *preparer) checkFiles(config *settings.Config) {
	if !p.loaded[config.Files()] {
		p.loaded[config.Files()] = true
		p.problems.Merge("", config.Load())
	}
}

// checkFreshTopic refuses to vary the shape of a named topic, which only the first run would create.
func (p *preparer) checkFreshTopic(e *Experiment, config *settings.Config) {
	if config.Topic == "" {
		return
	}

	for _, axis := range e.Vary {
		t := e.targetOf(axis)
		fixedOnceMade := settings.ShapesTopic(t.setting) && t.setting != "topics" && t.setting != "keep-topic"
		if fixedOnceMade && (t.workload == "" || t.workload == config.Name) && !e.varies("topic") {
			p.problems.Add(e.where(axis.Name, ""), "varying %s needs a fresh topic for each run, so leave topic out", axis.Name)
		}
	}
}

// isPacedMix reports whether the producers by whose figures the cells are ranked all have a set rate.
func (e *ExperimentResult) isPacedMix(configs []*settings.Config) bool {
	ranked := slices.DeleteFunc(slices.Clone(configs), func(c *settings.Config) bool {
		return !c.Mode.Writes() || e.Focus != "" && c.Name != e.Focus
	})
	unthrottled := func(c *settings.Config) bool { return c.Throughput.PerSecond == 0 }

	return e.isMix() && e.Mode != perf.ModeLimit && len(ranked) > 0 && !slices.ContainsFunc(ranked, unthrottled)
}

// hideSecrets gives the result settings that are safe to save.
func (e *ExperimentResult) hideSecrets(base load) {
	e.Settings = withoutPlace(settings.Redacted(base.Settings))
	e.Workloads = slices.Clone(base.Workloads)
	for i, w := range e.Workloads {
		e.Workloads[i].Settings = settings.Redacted(w.Settings)
		e.Workloads[i].Origins = nil
	}
}
