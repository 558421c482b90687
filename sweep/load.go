package sweep

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

// load is what one cell runs: a mix or, with no workloads in it, one workload that has the mix's settings.
// The names of its settings are canonical.
type load struct {
	perf.Mix
	mode  perf.Mode
	runs  int   // how often its cell is to run
	order order // names it to other workers
}

// resolved is a load whose settings have been checked.
type resolved struct {
	configs   []*settings.Config // one for each workload
	effective perf.Settings
	estimate  Estimate
}

func (l load) isMix() bool { return len(l.Workloads) > 0 }

func (l load) clone() load {
	l.Settings = maps.Clone(l.Settings)
	l.Origins = maps.Clone(l.Origins)
	l.Workloads = slices.Clone(l.Workloads)
	for i, w := range l.Workloads {
		l.Workloads[i].Settings = maps.Clone(w.Settings)
		l.Workloads[i].Origins = maps.Clone(w.Origins)
	}
	return l
}

// set changes a setting of one workload, or of them all.
func (l load) set(t target, text, where string) {
	for _, w := range l.Workloads {
		if w.Name == t.workload {
			w.Settings[t.setting] = text
			w.Origins[t.setting] = where
			return
		}
	}

	l.Settings[t.setting] = text
	l.Origins[t.setting] = where
}

// text returns a setting as it was given, for one workload or for them all.
func (l load) text(t target) string {
	for _, w := range l.Workloads {
		if w.Name == t.workload {
			return cmp.Or(w.Settings[t.setting], l.Settings[t.setting])
		}
	}
	return l.Settings[t.setting]
}

func (l load) alone() perf.Workload {
	return perf.Workload{Mode: l.mode, Settings: l.Settings, Expect: l.Expect, Origins: l.Origins}
}

// resolve returns both a result and an error for a load that is valid, and cannot exist on its cluster.
func (l load) resolve() (*resolved, error) {
	switch {
	case l.isMix() && l.mode == perf.ModeLimit:
		s, err := newScaler(l)
		if s == nil {
			return nil, err
		}
		return &resolved{s.mix.Workloads, s.effective(), estimate(s.timing)}, err

	case l.isMix():
		mix, err := l.resolveMix()
		if mix == nil {
			return nil, err
		}
		return &resolved{mix.Workloads, mix.Effective, estimateMix(mix)}, err
	}

	if l.mode == perf.ModeLimit {
		l, _ = l.withStandingFaults()
	}

	config, err := draftOf(l.alone()).Resolve()
	if config == nil {
		return nil, err
	}

	if l.mode == perf.ModeLimit {
		mode, mistake := stepMode(config)
		if mistake != nil {
			return nil, mistake
		}
		err = cmp.Or(err, config.CheckPartitions(settings.Mode(mode)))
	}
	return &resolved{[]*settings.Config{config}, config.Effective, estimate(config)}, err
}

func (l load) resolveMix() (*settings.Mix, error) {
	var drafts []settings.Draft
	for _, w := range l.Workloads {
		drafts = append(drafts, draftOf(w))
	}
	return settings.ResolveMix(draftOf(l.alone()), drafts)
}

func draftOf(w perf.Workload) settings.Draft {
	return settings.Draft{Name: w.Name, Mode: settings.Mode(w.Mode), Settings: w.Settings, Expect: w.Expect, Origins: w.Origins}
}

// run makes one run or one search, together with any other workers.
func (l load) run(ctx context.Context, runner *perf.Runner) (Once, error) {
	if l.mode != perf.ModeLimit {
		if err := l.order.give(ctx); err != nil {
			return Once{}, err
		}
		return l.measure(ctx, runner)
	}

	s, err := l.search(ctx, runner)
	if err != nil {
		return Once{}, err
	}

	own := s.run
	s.run = func(level float64, length time.Duration) (step, error) {
		l.order.Level, l.order.Length = level, length
		if err := l.order.give(ctx); err != nil {
			return step{}, err
		}

		tried, err := own(level, length)
		if err != nil {
			return step{}, err
		}
		return tried, checkWhole(ctx, tried.whole)
	}

	limit, err := s.find(ctx)
	return Once{Limit: limit}, err
}

// measure runs a load that is not a search.
func (l load) measure(ctx context.Context, runner *perf.Runner) (once Once, err error) {
	if l.isMix() {
		once.Mix, err = runner.RunMix(ctx, l.withFreshGroups().Mix)
	} else {
		once.Run, err = runner.Run(ctx, l.withFreshGroups().alone())
	}
	return once, err
}

// search prepares the search that a load of the mode limit is.
func (l load) search(ctx context.Context, runner *perf.Runner) (*search, error) {
	if l.isMix() {
		return searchScale(ctx, l, runner.RunMix, runner.Notify)
	}
	return searchRate(ctx, l, runner)
}

// withFreshGroups makes each named group the prefix of a temporary one. Otherwise a run would start where the
// last one committed.
func (l load) withFreshGroups() load {
	freshen := func(given perf.Settings) {
		if group := given["group"]; group != "" {
			given["group"] = group + "-" + topics.Name("", false)
		}
	}

	l = l.clone()
	freshen(l.Settings)
	for _, w := range l.Workloads {
		freshen(w.Settings)
	}
	return l
}

// canonical returns a copy of settings under their canonical names.
func canonical(texts perf.Settings, problems *problem.List) perf.Settings {
	given, err := settings.FromMap(texts)
	problems.Merge("", err)
	return given.Texts()
}

// cloneWorkloads returns copies that can be changed, with their settings under canonical names.
func cloneWorkloads(workloads []perf.Workload, problems *problem.List) []perf.Workload {
	workloads = slices.Clone(workloads)
	for i, w := range workloads {
		given, err := settings.Placed(w.Settings, w.Origins)
		problems.Merge("", err)

		workloads[i].Settings = given.Texts()
		workloads[i].Origins = given.Origins()
		maps.Copy(workloads[i].Origins, w.Origins)
	}
	return workloads
}

// dropOwn lets a shared setting hold for every workload. A workload keeps its own duration, which lies within the run's.
func dropOwn(workloads []perf.Workload, name string) {
	if name == "duration" {
		return
	}

	for _, w := range workloads {
		delete(w.Settings, name)
	}
}
