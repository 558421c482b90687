package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

const (
	defaultRuns = 6
	mostRuns    = 1000
	mostCells   = 10_000
)

// Prepare checks every cell of a scenario, and returns its result with no run in it yet. It connects to nothing.
func Prepare(scenario *Scenario) (*Result, error) {
	p := preparer{scenario: scenario, loaded: map[string]bool{}}
	result := &Result{Kind: "sweep", Version: 1, Name: scenario.Name, Goal: BestThroughput}
	cells := 0.0
	for _, e := range scenario.Experiments {
		product := 1.0
		for _, axis := range e.Vary {
			product *= float64(len(axis.Values))
		}
		if cells += product; cells > mostCells {
			return nil, problem.New(e.where(e.lastAxis(), ""), "the sweep has over %s cells", units.Whole(mostCells))
		}
	}
	for i, e := range scenario.Experiments {
		if slices.ContainsFunc(scenario.Experiments[:i], func(other Experiment) bool { return other.Name == e.Name }) {
			p.problems.Add(scenario.Name, "two experiments are named %q", e.Name)
		}
		result.Experiments = append(result.Experiments, p.prepare(e))
	}
	if len(p.problems) == 0 && result.Count().Total == 0 {
		p.problems.Merge("", cmp.Or(p.impossible, errors.New("the scenario has no experiment")))
	}
	return result, p.problems.Err()
}

type preparer struct {
	scenario   *Scenario
	problems   problem.List
	impossible error           // the first reason to skip a cell
	loaded     map[string]bool // sets of files that were checked
}

func (p *preparer) prepare(e Experiment) ExperimentResult {
	before := len(p.problems)
	e.Mode, e.Runs = cmp.Or(e.Mode, perf.ModeProduce), cmp.Or(e.Runs, defaultRuns)
	if _, err := units.Choice(string(e.Mode), settings.Modes...); err != nil {
		p.problems.Merge("--mode", err)
	}
	if e.Runs < 1 || e.Runs > mostRuns {
		p.problems.Add("--runs", "must be from 1 to %d", mostRuns)
	}
	expectations, err := expect.ParseAll("--expect", e.Expect)
	p.problems.Merge("", err)
	base := p.baseSettings(&e)
	e.Vary = slices.Clone(e.Vary)
	for i := range e.Vary {
		p.tidyAxis(&e, &e.Vary[i], base)
	}
	result := ExperimentResult{Experiment: e}
	if len(p.problems) > before {
		// The settings may have mistakes of their own, and the user should hear of all at once.
		_, err := settings.Resolve(settings.Mode(e.Mode), base)
		p.problems.Merge("", err)
		return result
	}
	for _, values := range combinations(e.Vary) {
		given := maps.Clone(base)
		for i, axis := range e.Vary {
			given[axis.Name] = settings.Value{Text: values[i], Where: e.where(axis.Name, "")}
		}
		result.Cells = append(result.Cells, Cell{Runs: []*perf.Result{}, given: given})
	}
	if shared := p.resolve(&result, expectations); len(shared) > 0 {
		for i := range result.Cells {
			for name, text := range shared {
				result.Cells[i].given[name] = settings.Value{Text: text, Where: settings.Flag(name)}
			}
		}
		p.resolve(&result, expectations)
	}
	result.Settings = settings.Redacted(base.Texts())
	return result
}

// baseSettings leaves out what does not apply to this experiment but does to another, as a shared flag may.
func (p *preparer) baseSettings(e *Experiment) settings.Given {
	given, err := settings.FromMap(e.Settings)
	p.problems.Merge("", err)
	for name, value := range given {
		usedElsewhere := slices.ContainsFunc(p.scenario.Experiments, func(other Experiment) bool {
			return settings.Applies(name, settings.Mode(cmp.Or(other.Mode, perf.ModeProduce)))
		})
		place, inFile := e.places[setting{name, value.Text}]
		if !settings.Applies(name, settings.Mode(e.Mode)) && usedElsewhere {
			delete(given, name)
		} else if inFile {
			given[name] = settings.Value{Text: value.Text, Where: place}
		}
	}
	if workers, ok := given["workers"]; ok {
		p.problems.Add(workers.Where, "a sweep runs from one process; workers are for produce, consume and e2e")
	}
	return given
}

// tidyAxis gives an axis its canonical name and values, and refuses one that could show nothing.
func (p *preparer) tidyAxis(e *Experiment, axis *Axis, base settings.Given) {
	name, err := settings.Canonical(axis.Name)
	where := e.where(axis.Name, "")
	_, namedTopic := base["topic"]
	switch {
	case err != nil:
		p.problems.Merge(where, err)
	case !settings.Applies(name, settings.Mode(e.Mode)) || strings.HasPrefix(name, "worker"):
		p.problems.Add(where, "%s has no effect on %s, so varying it would show nothing", name, e.Mode)
	case settings.Secret(name):
		p.problems.Add(where, "%s may hold a secret, and the values of an axis are shown; vary command-config instead", name)
	case len(axis.Values) == 0:
		p.problems.Add(where, "%s has no value", name)
	case namedTopic && (name == "partitions" || name == "replication-factor" || strings.HasPrefix(name, settings.TopicConfig)):
		p.problems.Add(where, "varying %s needs a fresh topic for each run, so leave topic out", name)
	case name != axis.Name && e.varies(name):
		p.problems.Add(where, "%s is varied twice", name)
	}
	var values []string
	seen := map[string]bool{}
	for _, text := range axis.Values {
		value, err := settings.Tidy(name, text)
		if err != nil {
			p.problems.Add(e.where(axis.Name, text), "%s: %v", name, err)
		} else if seen[value] {
			p.problems.Add(e.where(axis.Name, text), "%s has the value %s twice", name, value)
		}
		values, seen[value] = append(values, value), true
	}
	*axis = Axis{name, values}
	delete(base, name)
}

// combinations lists the values of each cell. The last axis changes fastest.
func combinations(axes []Axis) [][]string {
	all := [][]string{nil}
	for _, axis := range axes {
		var longer [][]string
		for _, values := range all {
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clip(values), value))
			}
		}
		all = longer
	}
	return all
}

// resolve fills in the cells. It returns the defaults that came out differently from cell to cell, each with
// the one value that suits all: an axis must change one thing.
func (p *preparer) resolve(e *ExperimentResult, expectations []expect.Expectation) (shared map[string]string) {
	defaults := map[string][]string{}
	for i := 0; i < len(e.Cells) && len(p.problems) < 10; i++ {
		cell := &e.Cells[i]
		config, err := settings.Resolve(settings.Mode(e.Mode), cell.given)
		if impossible, ok := errors.AsType[settings.ImpossibleError](err); ok {
			cell.Skipped, p.impossible, err = impossible.List[0].Message, cmp.Or(p.impossible, err), nil
		}
		if err == nil && e.Mode == perf.ModeLimit {
			_, err = stepMode(config, expectations)
		}
		if err == nil && !p.loaded[config.Files()] {
			p.loaded[config.Files()] = true
			err = config.Load()
		}
		if p.problems.Merge("", err); err != nil {
			continue
		}
		cell.Settings, cell.cluster = config.Effective, fmt.Sprint(config.Cluster)
		cell.Estimate = estimate(config)
		for _, name := range []string{"engine", "replication-factor", settings.Idempotence} {
			leftToKperf := !config.Has(name) || strings.EqualFold(cell.given[name].Text, "auto")
			if value := config.Effective[name]; leftToKperf && !slices.Contains(defaults[name], value) {
				defaults[name] = append(defaults[name], value)
			}
		}
		for _, axis := range e.Vary {
			cell.Settings[axis.Name] = cell.given[axis.Name].Text // even if it was adjusted, since it names the cell
		}
	}
	return sharedDefaults(&e.Experiment, defaults)
}

func sharedDefaults(e *Experiment, defaults map[string][]string) map[string]string {
	shared := map[string]string{}
	engines := defaults["engine"]
	if !e.varies("engine") && (len(engines) > 1 || len(engines) == 1 && e.varies("linger") && e.Mode == perf.ModeProduce) {
		shared["engine"] = string(settings.ClientEngine)
	}
	if factors := defaults["replication-factor"]; len(factors) > 1 && !slices.Contains(factors, "") {
		shared["replication-factor"] = slices.Min(factors) // single digits
	}
	if len(defaults[settings.Idempotence]) > 1 {
		shared[settings.Idempotence] = strconv.FormatBool(false)
	}
	return shared
}
