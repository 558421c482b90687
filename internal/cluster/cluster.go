// Package cluster starts and stops the clusters that kperf makes for itself, in this process or under a child.
package cluster

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/kperf/kperf/internal/cluster/embedded"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/cluster/link"
)

// Kind is which software a cluster runs.
type Kind string

// The clusters that kperf can start.
const (
	Embedded Kind = "embedded"
	Kafka    Kind = "kafka"
)

// Spec describes a cluster to start.
type Spec struct {
	Kind          Kind
	Brokers       int
	Port          int
	Sink          bool
	MaxDisk       int64
	KafkaHome     string
	BrokerConfigs map[string]string
	Zones         int        // 0 for none
	Link          link.Shape // of each broker
	Relayed       bool       // have links even if Link limits nothing, so as to change them later
	Drilled       bool       // brokers will be stopped, so Kafka's controller needs a process of its own
}

// Linked reports whether the brokers stand behind links.
func (s Spec) Linked() bool { return s.Relayed || s.Link != link.Shape{} }

// racks deals the brokers to the zones in turn.
func (s Spec) racks() (racks []string) {
	if s.Zones == 0 {
		return nil
	}

	for position := range s.Brokers {
		racks = append(racks, fmt.Sprintf("zone-%d", position%s.Zones+1))
	}
	return racks
}

// Running is a cluster that serves until it is stopped.
type Running struct {
	Addresses []string
	Dir       string
	Links     *link.Network   `json:"-"` // nil without links, and for a cluster under a child
	Stop      func()          `json:"-"` // ends the cluster and removes its folder
	Exited    <-chan struct{} `json:"-"` // closed if a child that holds the cluster ends

	carryOut func(context.Context, Request) error // here, or in the child
	damage   damage
}

// Start runs a cluster from this process, in a new temporary folder.
func Start(ctx context.Context, spec Spec) (*Running, error) {
	dir, err := os.MkdirTemp("", "kperf-cluster-")
	if err != nil {
		return nil, err
	}

	running := &Running{Dir: dir}
	if spec.Linked() {
		running.Links = link.New(spec.Link)
	}
	cleanUp := func() {
		if running.Links != nil {
			running.Links.Close()
		}
		os.RemoveAll(dir)
	}

	var brokers interface {
		drillable
		Addresses() []string
		Close()
	}

	if spec.Kind == Kafka {
		brokers, err = kafka.Start(ctx, kafka.Config{
			Home: spec.KafkaHome, Brokers: spec.Brokers, Port: spec.Port, Dir: dir, BrokerConfigs: spec.BrokerConfigs,
			Racks: spec.racks(), Links: running.Links, Drilled: spec.Drilled,
		})
	} else {
		brokers, err = embedded.Start(embedded.Config{
			Brokers: spec.Brokers, Port: spec.Port, Dir: dir, MaxDisk: spec.MaxDisk, Sink: spec.Sink, BrokerConfigs: spec.BrokerConfigs,
			Racks: spec.racks(), Links: running.Links, Drilled: spec.Drilled,
		})
	}
	if err != nil {
		cleanUp()
		return nil, err
	}

	running.Addresses = brokers.Addresses()
	running.carryOut = controls{brokers: brokers, links: running.Links}.carryOut
	running.Stop = sync.OnceFunc(func() {
		brokers.Close()
		cleanUp()
	})
	return running, nil
}
