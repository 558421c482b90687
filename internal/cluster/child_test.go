package cluster

import (
	"context"
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/kperf/kperf/internal/kafkatest"
)

func TestASignalledChildServesUntilItsParentHasDrained(t *testing.T) {
	t.Parallel()
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	input, lifeline := io.Pipe()
	defer lifeline.Close()
	greetings, output := io.Pipe()

	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, input, output) }()

	var hello greeting
	kafkatest.Must(t, json.NewEncoder(lifeline).Encode(Spec{Kind: Embedded, Brokers: 1, MaxDisk: 1e8}))
	kafkatest.Must(t, json.NewDecoder(greetings).Decode(&hello))

	signalled := time.Now()
	signal()
	select {
	case err := <-ended:
		if waited := time.Since(signalled); waited < parentsGrace {
			t.Errorf("got an end after %v with %+v and error %v, want the child to serve on", waited, hello, err)
		}
	case <-time.After(100 * time.Millisecond):
		kafkatest.Must(t, lifeline.Close())
		kafkatest.Must(t, <-ended)
	}
}
