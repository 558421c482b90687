// Package production writes the load of an inspected cluster as a scenario, which both `run` and `plan` take.
//
// A busy topic is one that was written to in the inspection's window. Each that matters becomes a workload, and the
// others are folded into the long tail. One more workload stands for the idle topics, so that a plan counts what
// they store.
//
// No workload has a topic or a group, so a run makes temporary ones. All text in the file is this package's own,
// except for the names of workloads.
package production

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/settings/yamlfile"
	"github.com/kperf/kperf/internal/units"
)

const (
	// A topic gets a workload if it has this share of the cluster's bytes, records or storage.
	leastShare = 0.005
	mostOwn    = 50
)

// Options are what an inspection does not show.
type Options struct {
	Name string // of the scenario
	TLS  bool   // the inspection's own connections were encrypted
}

// Scenario is a file, and what to tell the user about it.
type Scenario struct {
	Text    string
	Summary string
	Gaps    []string // where evidence was lacking; the file says the same
}

// census is a cluster's topics, by what becomes of them.
type census struct {
	own, tail, idle     []*topic
	internal, temporary []*topic
}

// Describe needs an inspection that sampled its busy topics. It fails if there are none.
func Describe(cluster *inspect.Result, options Options) (Scenario, error) {
	c := takeCensus(cluster)
	if len(c.own)+len(c.tail) == 0 {
		return Scenario{}, c.whyIdle(cluster)
	}

	var workloads []*workload
	for _, t := range c.own {
		workloads = append(workloads, t.workload())
	}
	workloads = append(workloads, foldTail(c.tail, readsOf(slices.Concat(c.own, c.tail)))...)
	if len(c.idle) > 0 {
		workloads = append(workloads, foldIdle(c.idle))
	}

	s := Scenario{Summary: c.summary(), Gaps: c.gaps(cluster)}
	f := file{name: options.Name, remarks: slices.Concat(c.introduction(cluster), s.Gaps), workloads: workloads}
	f.plan = clusterPlan(cluster, options)
	s.Text = f.text()
	return s, nil
}

func takeCensus(cluster *inspect.Result) (c census) {
	var busy []*topic
	for _, t := range readTopics(cluster) {
		switch {
		case t.Internal:
			c.internal = append(c.internal, t)
		case topics.Temporary(t.Name):
			c.temporary = append(c.temporary, t)
		case t.RecordsPerSec > 0:
			busy = append(busy, t)
		default:
			c.idle = append(c.idle, t)
		}
	}

	var records, bytes, storage float64
	for _, t := range busy {
		records += t.RecordsPerSec
		bytes += t.plainPerSec()
		storage += t.keptInAll()
	}

	shares := map[*topic]float64{}
	for _, t := range busy {
		shares[t] = max(t.RecordsPerSec/records, t.plainPerSec()/bytes, units.Ratio(t.keptInAll(), storage))
	}
	slices.SortStableFunc(busy, func(a, b *topic) int { return cmp.Compare(shares[b], shares[a]) })

	own := 0
	for own < min(len(busy), mostOwn) && shares[busy[own]] >= leastShare {
		own++
	}
	if own == len(busy)-1 { // One topic is no tail.
		own++
	}

	c.own, c.tail = busy[:own], busy[own:]
	return c
}

func (c *census) whyIdle(cluster *inspect.Result) error {
	if slices.Contains(cluster.Lacks, inspect.OfOffsets) {
		return errors.New("no scenario was written: no topic showed a write, and some offsets could not be read")
	}

	var except string
	if slices.ContainsFunc(slices.Concat(c.internal, c.temporary), func(t *topic) bool { return t.RecordsPerSec > 0 }) {
		except = ", apart from Kafka's internal topics and kperf's temporary ones"
	}
	return fmt.Errorf("no scenario was written: the cluster was idle for the %s watched, as far as this account sees%s; "+
		"inspect it when it is busy, or with a longer --window", units.Seconds(cluster.Seconds), except)
}

func clusterPlan(cluster *inspect.Result, options Options) (plan yamlfile.Block) {
	racks := map[string]bool{}
	for _, broker := range cluster.Brokers {
		if broker.Rack != "" {
			racks[broker.Rack] = true
		}
	}

	const mostZones = 100
	if len(racks) > 0 {
		plan.Add("zones", whole(min(len(racks), mostZones)), "the brokers' racks")
	} else {
		plan.Add("zones", "1", "the brokers name no rack")
	}

	plan.Add("tls", strconv.FormatBool(options.TLS), "as on the listener inspected")
	return plan
}
