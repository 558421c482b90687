// Command kperf load-tests Apache Kafka and plans its capacity.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/kperf/kperf/internal/cli"
)

func main() {
	// A reader that goes away, as `head` does, must not keep results from being saved or a cluster from being removed.
	signal.Ignore(syscall.SIGPIPE)

	signals := make(chan os.Signal, 8)
	signal.Notify(signals, endingSignals()...)

	ctx, interrupt := context.WithCancel(context.Background())
	go func() {
		<-signals
		interrupt()
		fmt.Fprintln(os.Stderr, "\nStopping. Interrupt again to quit at once.")

		awaitInsistence(signals)
		os.Exit(cli.ExitInterrupted) // A child that holds a cluster sees its input close, and cleans up.
	}()

	executable, _ := os.Executable() // Without it, clusters run in this process.
	process := cli.Process{Arguments: os.Args, Executable: executable, In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(cli.Main(ctx, process))
}
