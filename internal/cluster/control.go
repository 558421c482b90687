package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/cluster/link"
	"github.com/kperf/kperf/internal/fault"
)

// Operation is what a drill does to one broker.
type Operation string

// The operations. Each returns once it has taken effect on the broker, and does not wait for the others to notice.
const (
	StopBroker   Operation = "stop"   // a clean shutdown, which ends when the broker has gone
	KillBroker   Operation = "kill"   // a crash
	StartBroker  Operation = "start"  // of one that was stopped or killed; it ends when the broker serves
	PauseBroker  Operation = "pause"  // it keeps its connections, and answers nothing
	ResumeBroker Operation = "resume" // undoes a pause
	SlowLink     Operation = "slow"   // needs links
	RestoreLink  Operation = "restore"

	electPreferred Operation = "elect" // of the whole cluster
)

// Request is an operation on one broker.
type Request struct {
	Operation   Operation
	Broker      int32
	BytesPerSec float64 // for SlowLink
}

// drillable is the brokers of either kind of cluster. Its methods take the ids that they have in Metadata.
type drillable interface {
	Stop(ctx context.Context, broker int32) error
	Crash(broker int32) error
	Revive(ctx context.Context, broker int32) error
	Pause(broker int32) error
	Resume(broker int32) error
	ElectPreferred(ctx context.Context) error
}

// IDs returns the brokers' ids. Kafka's count from 1, and the embedded cluster's from 0.
func (s Spec) IDs() (ids []int32) {
	first := 0
	if s.Kind == Kafka {
		first = 1
	}

	for position := range s.Brokers {
		ids = append(ids, int32(first+position))
	}
	return ids
}

// InZone returns the ids of the brokers in a zone, which counts from 1.
func (s Spec) InZone(zone int) (ids []int32) {
	for position, id := range s.IDs() {
		if s.Zones > 0 && position%s.Zones+1 == zone {
			ids = append(ids, id)
		}
	}
	return ids
}

// BrokersOf returns the ids of the brokers that a fault strikes. A target that the cluster lacks has none.
func (s Spec) BrokersOf(target fault.Target) []int32 {
	switch target.Kind {
	case fault.Broker:
		return slices.DeleteFunc(s.IDs(), func(id int32) bool { return int(id) != target.Number })
	case fault.Zone:
		return s.InZone(target.Number)
	case fault.EachBroker:
		return s.IDs()
	}
	return nil
}

// Do carries out a request. Requests for different brokers may be under way at the same time.
func (r *Running) Do(ctx context.Context, request Request) error {
	err := r.carryOut(ctx, request)
	r.damage.note(request, err == nil)
	return err
}

// controls are what a request acts on, in the process that holds the cluster.
type controls struct {
	brokers drillable
	links   *link.Network // nil for none
}

func (c controls) carryOut(ctx context.Context, request Request) error {
	onLink := request.Operation == SlowLink || request.Operation == RestoreLink
	if onLink && c.links == nil {
		return errors.New("this cluster has no links")
	}

	switch request.Operation {
	case StopBroker:
		return c.brokers.Stop(ctx, request.Broker)
	case KillBroker:
		return c.brokers.Crash(request.Broker)
	case StartBroker:
		return c.brokers.Revive(ctx, request.Broker)
	case PauseBroker:
		return c.brokers.Pause(request.Broker)
	case ResumeBroker:
		return c.brokers.Resume(request.Broker)
	case electPreferred:
		return c.brokers.ElectPreferred(ctx)
	case SlowLink:
		return c.links.Slow(request.Broker, request.BytesPerSec)
	case RestoreLink:
		return c.links.Restore(request.Broker)
	}
	return fmt.Errorf("unknown operation %q", request.Operation)
}
