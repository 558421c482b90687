package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
)

// stuckChild answers requests over pipes. It reports each stop on the channel, and ends it only when it is cancelled.
// It refuses to kill, and does anything else at once.
func stuckChild(t *testing.T) (parent *caller, stopping <-chan struct{}, die func() error) {
	input, lifeline := io.Pipe()
	replies, output := io.Pipe()
	t.Cleanup(func() { _, _ = lifeline.Close(), output.Close() })

	began := make(chan struct{})
	calls := make(chan call)
	go readCalls(json.NewDecoder(input), calls)
	go answer(t.Context(), calls, output, func(ctx context.Context, request Request) error {
		switch request.Operation {
		case StopBroker:
			began <- struct{}{}
			<-ctx.Done()
			close(began)
			return ctx.Err()
		case KillBroker:
			return errors.New("there is no such broker")
		default:
			return nil
		}
	})

	parent = newCaller(lifeline)
	go parent.listen(json.NewDecoder(replies))
	return parent, began, output.Close
}

func TestRequestsToAChildOverlapAndEachGetsItsOwnEnd(t *testing.T) {
	parent, stopping, _ := stuckChild(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := make(chan error)
	go func() { stopped <- parent.do(ctx, Request{Operation: StopBroker}) }()
	<-stopping

	kafkatest.Must(t, parent.do(t.Context(), Request{Operation: PauseBroker, Broker: 1}))
	if err := parent.do(t.Context(), Request{Operation: KillBroker, Broker: 9}); err == nil || err.Error() != "there is no such broker" {
		t.Errorf("got %v, want the child's error", err)
	}

	cancel()
	if err := <-stopped; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	<-stopping // The child has given up too.
}

func TestRequestsEndWhenTheChildDies(t *testing.T) {
	parent, stopping, die := stuckChild(t)
	stopped := make(chan error)
	go func() { stopped <- parent.do(t.Context(), Request{Operation: StopBroker}) }()
	<-stopping

	kafkatest.Must(t, die())
	for _, err := range []error{<-stopped, parent.do(t.Context(), Request{Operation: PauseBroker})} {
		if !errors.Is(err, errChildEnded) {
			t.Errorf("got %v, want %v", err, errChildEnded)
		}
	}
}

func TestAChildActsOnItsCluster(t *testing.T) {
	t.Parallel()
	input, lifeline := io.Pipe()
	replies, output := io.Pipe()
	defer output.Close()
	ended := make(chan error, 1)
	go func() { ended <- Serve(t.Context(), input, output) }()

	lines := json.NewDecoder(replies)
	kafkatest.Must(t, json.NewEncoder(lifeline).Encode(Spec{Kind: Embedded, Brokers: 1, MaxDisk: 1e8, Relayed: true}))
	kafkatest.Must(t, lines.Decode(new(greeting)))
	parent := newCaller(lifeline)
	go parent.listen(lines)

	kafkatest.Must(t, parent.do(t.Context(), Request{Operation: SlowLink, BytesPerSec: 1e6}))
	if err := parent.do(t.Context(), Request{Operation: SlowLink, Broker: 7}); err == nil || !strings.Contains(err.Error(), "no broker 7") {
		t.Errorf("got %v, want word that there is no broker 7", err)
	}

	kafkatest.Must(t, lifeline.Close())
	kafkatest.Must(t, <-ended)
}
