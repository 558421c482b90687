package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/expect"
	"github.com/kperf/kperf/internal/units"
)

// MostWorkloads is the largest mix. Each workload has clients and histograms of its own.
const MostWorkloads = 1000

// MixModes lists the modes that a workload of a mix may have, the default first.
var MixModes = []Mode{EndToEnd, Produce, Consume}

// Mix is checked workloads that run together, on one cluster and one clock.
type Mix struct {
	Workloads []*Config
	Duration  time.Duration // 0 if the run lasts until each workload has reached an end of its own
	// Effective holds the settings of the cluster and the run, and the defaults that were given. It holds no secret.
	Effective map[string]string
}

// member is a workload of a mix on its way to a Config.
type member struct {
	Draft
	place        Place
	given        Given
	expectations []expect.Expectation
}

// mixer resolves one mix, and gathers the mistakes of all its workloads.
type mixer struct {
	shared   Given
	members  []*member
	problems problem.List
}

// ResolveMix lays each workload over what they share, and checks them singly and together.
// Like Resolve, it reads only properties files, and connects to nothing.
func ResolveMix(shared Draft, workloads []Draft) (*Mix, error) {
	if err := CheckMixSize(shared.Origins["workloads"], len(workloads)); err != nil {
		return nil, err
	}

	var m mixer
	sharedExpectations := m.gather(shared, workloads)
	m.separate("group", "they would take each other's partitions")
	m.separate("transactional-id", "they would fence each other")
	m.shareExpectations(shared, sharedExpectations)

	return m.resolve()
}

// gather gives each workload its own settings, those that it inherits and those of its topic.
func (m *mixer) gather(shared Draft, workloads []Draft) (sharedExpectations []expect.Expectation) {
	m.shared, sharedExpectations = shared.read(&m.problems)
	for _, draft := range workloads {
		m.admit(draft)
	}

	m.checkNames()
	m.checkShared()
	m.inherit()
	m.shareTopics()
	return sharedExpectations
}

// CheckMixSize refuses a mix that is empty or too large.
func CheckMixSize(where string, workloads int) error {
	switch {
	case workloads == 0:
		return problem.New(where, "workloads is empty")
	case workloads > MostWorkloads:
		return problem.New(where, "there are %s, and a run takes at most %s; spread one over several topics with the setting topics",
			units.Plural(workloads, "workload"), units.Whole(MostWorkloads))
	}
	return nil
}

// admit reads a workload's own settings, and refuses those that belong to the whole run.
func (m *mixer) admit(draft Draft) {
	w := &member{Draft: draft, place: Place{Name: draft.Name, NamedAt: draft.where()}}
	w.given, w.expectations = draft.read(&m.problems)
	m.members = append(m.members, w)

	mode, err := units.Choice(string(cmp.Or(draft.Mode, MixModes[0])), MixModes...)
	m.problems.Merge(draft.where(), err)
	w.Mode = cmp.Or(mode, MixModes[0])

	for _, name := range slices.Sorted(maps.Keys(w.given)) {
		if err := CheckOfWorkload(name); err != nil {
			m.problems.Merge(w.given[name].Where, err)
			delete(w.given, name)
		}
	}

	for _, e := range w.expectations {
		if e.Text != "" && !w.Mode.Answers(e) {
			m.problems.Add(draft.whereExpected(e.Text), "%q: a workload of mode %s does not have that figure", e.Text, w.Mode)
		}
	}
}

// CheckOfWorkload refuses a setting that one workload of a mix cannot have for itself.
func CheckOfWorkload(name string) error {
	if name == Fault {
		return errors.New("faults strike the whole run, not one workload; list them under faults, at the top of the file")
	}

	switch ScopeOf(name) {
	case OfCluster:
		return fmt.Errorf("%s is a setting of the cluster, which all workloads share; move it to the top-level settings", name)
	case OfRun, OfSearch, OfWorkers:
		return fmt.Errorf("%s is a setting of the whole run, not of one workload; move it to the top-level settings", name)
	default:
		return checkOfMix(name)
	}
}

// checkOfMix refuses a setting that has no place anywhere in a mix.
func checkOfMix(name string) error {
	if name == "warmup-records" {
		return errors.New("workloads warm up together, for a time; use warmup in the top-level settings")
	}
	return nil
}

func (m *mixer) checkNames() {
	const longest = 250 // A topic's name fits.

	first := map[string]*member{}
	for _, w := range m.members {
		switch earlier := first[w.Name]; {
		case strings.TrimSpace(w.Name) == "":
			m.problems.Add(w.where(), "a workload needs a name")
		case len(w.Name) > longest:
			m.problems.Add(w.where(), "a workload's name has at most %d bytes", longest)
		case earlier != nil:
			m.problems.Add(w.where(), "two workloads are named %q; the other is at %s", w.Name, earlier.where())
		default:
			first[w.Name] = w
		}
	}
}

// checkShared passes over the settings of a search, so that one file serves `run` and `limit`.
func (m *mixer) checkShared() {
	for _, name := range slices.Sorted(maps.Keys(m.shared)) {
		value := m.shared[name]
		err := checkOfMix(name)
		if ScopeOf(name) == OfSearch {
			_, err = Tidy(name, value.Text)
		}

		m.problems.Merge(value.Where, err)
		if err != nil || ScopeOf(name) == OfSearch {
			delete(m.shared, name)
		}
	}
}

// inherit gives each workload the shared settings that it has a use for. One that none can use is given to all,
// which then refuse it.
func (m *mixer) inherit() {
	for name, value := range m.shared {
		usable := slices.ContainsFunc(m.members, func(w *member) bool { return Applies(name, w.Mode) })
		value.inherited = true

		for _, w := range m.members {
			_, own := w.given[name]
			if !own && (Applies(name, w.Mode) || !usable) {
				w.given[name] = value
			}
		}
	}

	for _, w := range m.members {
		if _, writesBacklog := w.given["backlog"]; writesBacklog { // Writing it takes the place of a warm-up.
			delete(w.given, "warmup")
		}
	}
}

// separate keeps two workloads from using one name where that would harm them.
// A shared name becomes a prefix, so that it can satisfy an ACL.
func (m *mixer) separate(name, harm string) {
	users := map[string]*member{}
	for i, w := range m.members {
		value, given := w.given[name]
		if !given {
			continue
		}

		if value.inherited && len(m.members) > 1 {
			value.Text = fmt.Sprintf("%s-%d", value.Text, i+1)
			w.given[name] = value
		}
		if other := users[value.Text]; other != nil {
			m.problems.Add(value.Where, "%s has the same %s as %s, so %s", w.Name, name, other.Name, harm)
		}
		users[value.Text] = w
	}
}

// shareExpectations holds each workload to the shared expectations whose figure it has.
func (m *mixer) shareExpectations(shared Draft, expectations []expect.Expectation) {
	for _, e := range expectations {
		answered := false
		for _, w := range m.members {
			if !w.Mode.Answers(e) {
				continue
			}

			answered = true
			if !slices.Contains(w.expectations, e) {
				w.expectations = append(w.expectations, e)
			}
		}

		if !answered && e.Text != "" {
			m.problems.Add(shared.whereExpected(e.Text), "%q: no workload has that figure", e.Text)
		}
	}
}

func (m *mixer) resolve() (*Mix, error) {
	mix := new(Mix)
	var impossible error
	for _, w := range m.members {
		config, err := resolveIn(w.Mode, w.given, w.place)
		if config == nil {
			m.problems.Merge("", err)
			continue
		}

		impossible = cmp.Or(impossible, err)
		config.Expectations = w.expectations
		mix.Workloads = append(mix.Workloads, config)
	}
	if len(m.problems) > 0 {
		return nil, m.problems
	}

	m.checkOneCluster(mix)
	m.fitToClock(mix)
	if len(m.problems) > 0 {
		return nil, m.problems
	}

	err := mix.checkFaults()
	if isMistake(err) {
		return nil, err
	}

	m.describe(mix)
	return mix, cmp.Or(impossible, err)
}

// checkOneCluster catches properties files that name different brokers.
func (m *mixer) checkOneCluster(mix *Mix) {
	first := mix.Workloads[0]
	for _, c := range mix.Workloads[1:] {
		if !slices.Equal(c.Client.Bootstrap, first.Client.Bootstrap) {
			where := c.Where("bootstrap-server")
			if !c.Remote() {
				where = first.Where("bootstrap-server")
			}
			m.problems.Add(where, "%s and %s name different clusters; give bootstrap-server once, in the top-level settings",
				first.Name, c.Name)
		}
	}
}

func (m *mixer) describe(mix *Mix) {
	mix.Effective = Redacted(m.shared.Texts())
	delete(mix.Effective, Fault) // Some may have been left out.
	for name, text := range mix.Workloads[0].Effective {
		if ScopeOf(name) == OfCluster || name == Fault {
			mix.Effective[name] = text
		}
	}

	if mix.Duration > 0 {
		mix.Effective["duration"] = units.DurationText(mix.Duration)
	}
	for _, c := range mix.Workloads {
		if c.Warmup > 0 {
			mix.Effective["warmup"] = units.DurationText(c.Warmup)
		}
	}
}

// Load is Config.Load for every workload. Only then are the sizes of records known, so it also shares out max-throughput.
func (m *Mix) Load() error {
	var problems problem.List
	shared := newSupplies()
	for _, c := range m.Workloads {
		err := c.load(shared)
		if err != nil && !problem.Is(err) {
			return err
		}
		problems.Merge("", err)
	}
	if len(problems) > 0 {
		return problems
	}

	for _, side := range m.sides() {
		side.shareCap()
	}
	return nil
}
