//go:build refusals

// Package refusals_test answers every request that kperf sends with each error that the protocol lists for it.
// Whatever the error, kperf must not panic, hang or miscount, and must name the cause. The cases mostly wait, so many run at once.
package refusals_test

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cli"
	"github.com/kperf/kperf/internal/kafkatest"
)

// hangsAfter is far beyond the minute that a step of the set-up may take.
const hangsAfter = 4 * time.Minute

// ran is how a command ended.
type ran struct {
	code     int
	out, err string
}

func (r ran) String() string { return r.out + r.err }

// lockedBuffer takes the writes of a command's goroutines.
type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

// kperf runs a command line against a fake.
func kperf(t *testing.T, fake *kafkatest.Fake, line string) ran {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangsAfter)
	defer cancel()

	var out, err lockedBuffer
	arguments := strings.Fields("kperf " + line + " --bootstrap-server " + fake.Address)
	code := cli.Main(ctx, cli.Process{Arguments: arguments, In: strings.NewReader(""), Out: &out, Err: &err})

	r := ran{code: code, out: out.buffer.String(), err: err.buffer.String()}
	if ctx.Err() != nil {
		t.Errorf("%s: got no end within %v, want one: %s", line, hangsAfter, r)
	}
	return r
}

func (r ran) wantCode(t *testing.T, want int) {
	t.Helper()
	if r.code != want {
		t.Errorf("got exit code %d, want %d: %s", r.code, want, r)
	}
}

func (r ran) wantWords(t *testing.T, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(r.String(), word) {
			t.Errorf("got no %q, want it in: %s", word, r)
		}
	}
}

// The values of a fault's count.
const (
	once   = 1
	always = -1
)

// eachError runs a test for each error of a request, all at once.
func eachError(t *testing.T, request kmsg.Key, test func(t *testing.T, code *kerr.Error)) {
	t.Helper()
	if len(protocolErrors[request]) == 0 {
		t.Fatalf("got no errors listed for %s, want some", request.Name())
	}

	for _, code := range protocolErrors[request] {
		t.Run(request.Name()+"/"+code.Message, func(t *testing.T) {
			t.Parallel()
			test(t, code)
		})
	}
}

// refuse makes a fake answer a request with an error, and fails the test if the request never comes.
func refuse(t *testing.T, fake *kafkatest.Fake, request kmsg.Key, code *kerr.Error, count int) {
	t.Helper()
	fault := fake.Fault(kfake.Fault{Keys: []kmsg.Key{request}, Err: code, Count: count})

	t.Cleanup(func() {
		if fault.Hits() == 0 {
			t.Errorf("got no %s request, want one to refuse", request.Name())
		}
	})
}
