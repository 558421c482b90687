package client

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// stepTimeout bounds each of the two steps of Connect, so that a failure is reported within 15 s.
const stepTimeout = 6500 * time.Millisecond

// Cluster is what a cluster says of itself.
type Cluster struct {
	ID      string
	Brokers int
}

// ConnectError is a cluster that could not be reached.
type ConnectError struct{ error }

// Connect proves that a bootstrap address and every broker it names answer. If not, it says which step failed.
func (c *Config) Connect(ctx context.Context) (Cluster, error) {
	metadata, err := c.askAnySeed(ctx)
	if err != nil {
		return Cluster{}, cmp.Or[error](ctx.Err(), ConnectError{err})
	}
	failures := make([]error, len(metadata.Brokers))
	var asked sync.WaitGroup
	for i, broker := range metadata.Brokers {
		asked.Go(func() {
			address := net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
			if _, err := c.ask(ctx, address); err != nil {
				failures[i] = ConnectError{fmt.Errorf("the cluster answers, but broker %d advertises an address that does not; "+
					"check its advertised.listeners (%w)", broker.NodeID, err)}
			}
		})
	}
	asked.Wait()
	cluster := Cluster{Brokers: len(metadata.Brokers)}
	if metadata.ClusterID != nil {
		cluster.ID = *metadata.ClusterID
	}
	return cluster, cmp.Or(ctx.Err(), cmp.Or(failures...))
}

func (c *Config) askAnySeed(ctx context.Context) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers, failures := make([]*kmsg.MetadataResponse, len(c.Bootstrap)), make([]error, len(c.Bootstrap))
	var asked sync.WaitGroup
	for i, address := range c.Bootstrap {
		asked.Go(func() {
			if answers[i], failures[i] = c.ask(ctx, address); failures[i] == nil {
				cancel()
			}
		})
	}
	asked.Wait()
	if answer := cmp.Or(answers...); answer != nil {
		return answer, nil
	}
	return nil, failures[0]
}

// ask connects to one address, once.
func (c *Config) ask(ctx context.Context, address string) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	cl, err := c.New(kgo.SeedBrokers(address), kgo.WithContext(ctx), kgo.RequestRetries(0))
	if err != nil {
		return nil, err
	}
	defer cl.Close()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{} // nil would ask for every topic
	response, err := request.RequestWith(ctx, cl.SeedBrokers()[0])
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %s", address, c.explain(ctx, address, err))
	}
	return response, nil
}
