package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/release"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/vitals"
	"github.com/kperf/kperf/internal/provenance"
)

// broker is a live broker. Its client knows only its address, so that no request depends on another broker.
// The client writes with acks=1, and franz-go keeps writes on a connection of their own.
type broker struct {
	brokerEvidence
	client *kgo.Client
}

// directly returns the way to send a request to a client's broker once, with no retry.
func directly(cl *kgo.Client) kmsg.Requestor { return cl.SeedBrokers()[0] }

// connect finds the brokers and greets them all at once.
func (p *probe) connect(ctx context.Context) error {
	metadata, err := p.config.Discover(ctx)
	if err != nil {
		return err
	}

	p.controller = metadata.ControllerID
	if metadata.ClusterID != nil {
		p.result.ClusterID = *metadata.ClusterID
	}

	for _, listed := range metadata.Brokers {
		b, err := p.newBroker(listed)
		if err != nil {
			return err
		}
		p.brokers = append(p.brokers, b)
	}
	return p.greet(ctx)
}

func (p *probe) newBroker(listed kmsg.MetadataResponseBroker) (*broker, error) {
	b := new(broker)
	b.id = listed.NodeID
	b.address = net.JoinHostPort(listed.Host, strconv.Itoa(int(listed.Port)))
	if listed.Rack != nil {
		b.rack = *listed.Rack
	}

	var err error
	b.client, err = p.config.New(
		kgo.SeedBrokers(b.address),
		kgo.RequiredAcks(kgo.LeaderAck()),
		kgo.DisableIdempotentWrite(),
		client.ProduceByName(),
	)
	return b, err
}

// greet finds the helpers. It fails if there are none.
func (p *probe) greet(ctx context.Context) error {
	ctx, cancel := p.step(ctx, greetTimeout, createdBy)
	defer cancel()

	var mu sync.Mutex
	var greeting sync.WaitGroup
	var versions []string
	failure := errors.New("the cluster lists no live broker")
	for _, b := range p.brokers {
		greeting.Go(func() {
			answer, err := b.ping(ctx)

			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				p.helpers = append(p.helpers, b)
				versions = append(versions, release.Of(p.result.ClusterID, answer))
				return
			}
			failure = fmt.Errorf("the cluster answers, but no broker does at the address that it advertises; "+
				"check advertised.listeners (broker %d at %s: %s)", b.id, b.address, failureText(err))
		})
	}
	greeting.Wait()

	if len(p.helpers) == 0 {
		return failure
	}

	p.result.Provenance = provenance.Here(versions...)
	return nil
}

func (p *probe) disconnect() {
	for _, b := range p.brokers {
		b.client.Close()
	}
	for _, t := range p.targets {
		t.client.Close()
	}
}

// ping fails if the answer is throttled, because that is no sample.
func (b *broker) ping(ctx context.Context) (*kmsg.ApiVersionsResponse, error) {
	response, err := vitals.Ping(ctx, directly(b.client))
	if err == nil && response.ThrottleMillis > 0 {
		return nil, errThrottled
	}
	return response, err
}

func (b *broker) roundTrip(ctx context.Context) error {
	_, err := b.ping(ctx)
	return err
}

// ask puts a question about the cluster to the quickest helper, and to the next whenever one does not answer in its
// turn. Where only the controller may be asked, it goes on to that.
func (p *probe) ask(ctx context.Context, turn time.Duration, question func(context.Context, kmsg.Requestor) error) error {
	// A broker that fell silent since the greeting comes last.
	helpers := slices.Clone(p.helpers)
	slices.SortStableFunc(helpers, func(a, b *broker) int {
		return cmp.Compare(a.roundTrips.failures(), b.roundTrips.failures())
	})

	var err error
	controllerOnly := false
	for _, b := range helpers {
		if controllerOnly && b.id != p.controller {
			continue
		}

		attempt, cancel := context.WithTimeout(ctx, turn)
		err = question(attempt, directly(b.client))
		cancel()

		if errors.Is(err, kerr.NotController) {
			controllerOnly = true
			turn = doneBy // Nobody comes after the controller.
		} else if err == nil || refused(err) || ctx.Err() != nil {
			break
		}
	}
	return err
}

// refused reports whether an error is the cluster's answer, and not the lack of one.
func refused(err error) bool {
	_, answered := errors.AsType[*kerr.Error](err)
	return answered && !errors.Is(err, kerr.RequestTimedOut)
}

// failureText puts an error in a few words.
func failureText(err error) string {
	code, hasCode := errors.AsType[*kerr.Error](err)
	explained, isRefusal := errors.AsType[*refusal.Error](err)
	system, fromSystem := errors.AsType[*os.SyscallError](err)

	switch {
	case client.Denied(err):
		return "this account lacks the permission"
	case errors.Is(err, kerr.NotController):
		return "the controller does not answer"
	case isRefusal && explained.Reason != "":
		return code.Message + ": " + explained.Reason
	case hasCode:
		return code.Message
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "timed out"
	case fromSystem:
		return system.Err.Error()
	}
	return err.Error()
}
