// Package cluster starts and stops the clusters that kperf makes for itself, in this process or under a child.
package cluster

import (
	"context"
	"os"
	"sync"

	"github.com/kperf/kperf/internal/cluster/embedded"
	"github.com/kperf/kperf/internal/cluster/kafka"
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
}

// Running is a cluster that serves until it is stopped.
type Running struct {
	Addresses []string
	Dir       string
	Stop      func()          `json:"-"` // ends the cluster and removes its folder
	Exited    <-chan struct{} `json:"-"` // closed if a child that holds the cluster ends
}

// Start runs a cluster from this process, in a new temporary folder.
func Start(ctx context.Context, spec Spec) (*Running, error) {
	dir, err := os.MkdirTemp("", "kperf-cluster-")
	if err != nil {
		return nil, err
	}

	var brokers interface {
		Addresses() []string
		Close()
	}

	if spec.Kind == Kafka {
		brokers, err = kafka.Start(ctx, kafka.Config{
			Home: spec.KafkaHome, Brokers: spec.Brokers, Port: spec.Port, Dir: dir, BrokerConfigs: spec.BrokerConfigs,
		})
	} else {
		brokers, err = embedded.Start(embedded.Config{
			Brokers: spec.Brokers, Port: spec.Port, Dir: dir, MaxDisk: spec.MaxDisk, Sink: spec.Sink, BrokerConfigs: spec.BrokerConfigs,
		})
	}
	if err != nil {
		os.RemoveAll(dir)
		return nil, err
	}

	return &Running{Addresses: brokers.Addresses(), Dir: dir, Stop: sync.OnceFunc(func() {
		brokers.Close()
		os.RemoveAll(dir)
	})}, nil
}
