package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/units"
)

// ChildFlag makes `kperf broker` call Serve.
const ChildFlag = "child"

// parentsGrace is how long a child serves on after a signal. A service manager signals every process at once, and the
// parent still needs the cluster to drain its run.
const parentsGrace = 5 * time.Second

// greeting is the first line that a child prints. Replies follow it.
type greeting struct {
	Running *Running
	Error   string
}

// StartChild runs a cluster under a kperf executable, which keeps the cluster's CPU out of this process.
// The child cleans up when its standard input closes, which even kill -9 of this process does.
func StartChild(ctx context.Context, executable string, spec Spec) (*Running, error) {
	child := exec.CommandContext(context.WithoutCancel(ctx), executable, "broker", "--"+ChildFlag)
	child.Args[0] = "kperf" // Under the name of a link, kperf might act as one of Apache's tools.
	child.Stderr = os.Stderr
	host.Detach(child)
	lifeline, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}

	if err := child.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the cluster's process: %w", err)
	}
	defer context.AfterFunc(ctx, func() { lifeline.Close() })()

	var hello greeting
	lines := json.NewDecoder(out)
	err := json.NewEncoder(lifeline).Encode(spec)
	if err == nil {
		err = lines.Decode(&hello)
	}

	requests := newCaller(lifeline)
	exited := make(chan struct{})
	go func() {
		requests.listen(lines)
		_ = child.Wait() // The child reports its own errors.
		close(exited)
	}()

	stop := sync.OnceFunc(func() {
		lifeline.Close()
		<-exited
		if hello.Running != nil {
			os.RemoveAll(hello.Running.Dir) // A child that was killed has left its folder.
		}
	})
	if hello.Running == nil {
		stop()
		if err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("the cluster's process ended before it served: %w", err))
		}
		return nil, cmp.Or(ctx.Err(), errors.New(hello.Error))
	}

	hello.Running.Stop, hello.Running.Exited = stop, exited
	hello.Running.carryOut = requests.do
	return hello.Running, nil
}

// Serve is the child's side of StartChild.
func Serve(ctx context.Context, lifeline io.Reader, out io.Writer) error {
	var spec Spec
	lines := json.NewDecoder(lifeline)
	if err := lines.Decode(&spec); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	calls := make(chan call)
	go func() {
		readCalls(lines, calls)
		cancel()
	}()

	running, err := Start(ctx, spec)
	if err != nil {
		return json.NewEncoder(out).Encode(greeting{Error: err.Error()})
	}
	defer running.Stop()
	// kfake allocates every frame and keeps little. Untouched ballast makes collections rare at no cost in memory of its own.
	defer runtime.KeepAlive(make([]byte, 32*units.MiB))

	if err := json.NewEncoder(out).Encode(greeting{Running: running}); err != nil {
		return err
	}

	serving, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	context.AfterFunc(ctx, func() { time.AfterFunc(parentsGrace, end) })

	answer(serving, calls, out, running.carryOut)
	return nil
}
