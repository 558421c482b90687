package client

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ProducerOptions returns the options that both produce engines need.
func (c *Config) ProducerOptions() []kgo.Opt {
	p := &c.Producer
	acks := map[Acks]kgo.Acks{
		AcksNone:   kgo.NoAck(),
		AcksLeader: kgo.LeaderAck(),
		AcksAll:    kgo.AllISRAcks(),
	}

	options := []kgo.Opt{
		kgo.RequiredAcks(acks[p.Acks]),
		kgo.ProduceRequestTimeout(c.RequestTimeout),
	}
	if !p.Idempotent {
		options = append(options,
			kgo.DisableIdempotentWrite(),
			kgo.MaxProduceRequestsInflightPerBroker(p.MaxInFlight),
		)
	}
	if p.RackAware {
		options = append(options, kgo.Rack(c.Rack), kgo.RackAwarePartitioning())
	}
	return options
}

// FetchRequest returns a consumer's fetch with no partition in it yet.
func (c *Config) FetchRequest(wait time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis = int32(wait.Milliseconds())
	request.MinBytes = int32(c.Consumer.FetchMinBytes)
	request.MaxBytes = int32(c.Consumer.FetchMaxBytes)
	return request
}

// ConsumerOptions returns the options of a member of a group. The caller commits the offsets.
func (c *Config) ConsumerOptions(group string) []kgo.Opt {
	s := &c.Consumer
	balancers := map[Strategy]kgo.GroupBalancer{
		Range:             kgo.RangeBalancer(),
		RoundRobin:        kgo.RoundRobinBalancer(),
		Sticky:            kgo.StickyBalancer(),
		CooperativeSticky: kgo.CooperativeStickyBalancer(),
	}
	if s.Protocol != ServerSide { // There franz-go chooses the broker's assignor by the type of its own.
		balancers[Sticky] = &eagerSticky{GroupBalancer: balancers[Sticky]}
	}

	options := append(c.fetchOptions(),
		kgo.ConsumerGroup(group),
		kgo.Balancers(balancers[s.Strategy]),
		kgo.DisableAutoCommit(),
		kgo.FetchMaxPartitionBytes(int32(s.FetchSize)),
		kgo.SessionTimeout(s.SessionTimeout),
		kgo.HeartbeatInterval(s.Heartbeat),
		kgo.RebalanceTimeout(s.MaxPollInterval),
	)

	if s.Protocol == ServerSide {
		options = append(options, kgo.ServerSideBalancer())
	}
	if s.Isolation == ReadCommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	return options
}

// fetchOptions returns the options that every type of group has.
func (c *Config) fetchOptions() []kgo.Opt {
	s := &c.Consumer
	options := []kgo.Opt{
		kgo.Rack(c.Rack),
		kgo.FetchMaxWait(s.FetchMaxWait),
		kgo.FetchMinBytes(int32(s.FetchMinBytes)),
		kgo.FetchMaxBytes(int32(s.FetchMaxBytes)),
	}
	if !s.CheckCRCs {
		options = append(options, kgo.DisableFetchCRCValidation())
	}
	return options
}
