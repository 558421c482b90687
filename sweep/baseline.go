package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// errChanged matches the error of a run that could not have what the runs before it had.
var errChanged = errors.New("the cluster has changed")

// baseline is what a running cluster decided in a sweep's first runs. Every later run must have the same.
type baseline struct {
	brokers map[string]int     // by bootstrap address
	topics  map[*Cell][]string // the shape of each workload's topic
}

func newBaseline() baseline {
	return baseline{brokers: map[string]int{}, topics: map[*Cell][]string{}}
}

// address is empty for a cluster that kperf starts, whose brokers are a setting.
func (c *Cell) address() string { return c.Settings["bootstrap-server"] }

// pinned returns a cell's load with the replication factor that the first run got by default, wherever the load leaves
// it open. A topic that is named may exist already, and then has a factor of its own.
func (b baseline) pinned(cell *Cell) load { return cell.load.pinnedTo(b.brokers[cell.address()]) }

func (l load) pinnedTo(brokers int) load {
	l = l.clone()
	l.order.Brokers = brokers
	if brokers == 0 {
		return l
	}

	const name = "replication-factor"
	for _, c := range l.configs() {
		if !c.Has(name) && c.Topic == "" && c.TopicOf == "" && c.Include == nil {
			l.set(target{c.Name, name}, strconv.Itoa(settings.DefaultReplication(brokers)), settings.Flag(name))
		}
	}
	return l
}

// configs is empty if the load's settings no longer resolve, which its run will report.
func (l load) configs() []*settings.Config {
	resolved, err := l.resolve()
	if err != nil {
		return nil
	}
	return resolved.configs
}

// check takes what became of a run. It returns an error that matches errChanged if the run did not have what the
// first had, and otherwise the run's own.
func (b baseline) check(cell *Cell, once Once, err error) error {
	if err == nil {
		return b.admit(cell, once)
	}

	brokers := b.brokers[cell.address()]
	impossible, refused := errors.AsType[settings.ImpossibleError](err)
	neverFitted := func(c *settings.Config) bool { return c.Replication > brokers }
	if !refused || brokers == 0 || slices.ContainsFunc(cell.load.configs(), neverFitted) {
		return err
	}
	return fmt.Errorf("%w: the sweep began on %s, and now %s", errChanged, units.Plural(brokers, "broker"), impossible.List[0].Message)
}

// admit lets the first run set the baseline, and holds any other to it.
func (b baseline) admit(cell *Cell, once Once) error {
	parts := once.parts()
	if address := cell.address(); address != "" {
		for _, run := range parts {
			if err := b.admitBrokers(address, run.Cluster.Brokers); err != nil {
				return err
			}
		}
	}
	if once.failure() != "" { // It may not have come as far as its topics.
		return nil
	}

	workloads := max(1, len(cell.load.Workloads))
	for i, run := range parts[:min(workloads, len(parts))] {
		shape := shapeOf(run)
		if i == len(b.topics[cell]) {
			b.topics[cell] = append(b.topics[cell], shape)
		}
		if first := b.topics[cell][i]; shape != first {
			return fmt.Errorf("%w: the topic had %s in the cell's first run, and now has %s", errChanged, first, shape)
		}
	}
	return nil
}

func (b baseline) admitBrokers(address string, brokers int) error {
	switch first := b.brokers[address]; {
	case first == 0:
		b.brokers[address] = brokers
	case brokers != first && brokers > 0:
		return fmt.Errorf("%w: the sweep began on %s, and now there are %d", errChanged, units.Plural(first, "broker"), brokers)
	}
	return nil
}

func shapeOf(run *perf.Result) string {
	return fmt.Sprintf("%s partitions at replication %s", run.Settings["partitions"], run.Settings["replication-factor"])
}
