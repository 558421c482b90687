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

	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/units"
)

// ChildFlag makes `kperf broker` call Serve.
const ChildFlag = "child"

// greeting is the one line that a child prints.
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
	err := json.NewEncoder(lifeline).Encode(spec)
	if err == nil {
		err = json.NewDecoder(out).Decode(&hello)
	}

	exited := make(chan struct{})
	go func() {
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
	return hello.Running, nil
}

// Serve is the child's side of StartChild.
func Serve(ctx context.Context, lifeline io.Reader, out io.Writer) error {
	var spec Spec
	if err := json.NewDecoder(lifeline).Decode(&spec); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // Any end of the input means that the parent is done.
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

	<-ctx.Done()
	return nil
}
