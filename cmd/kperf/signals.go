package main

import (
	"os"
	"syscall"
	"time"
)

// oneEvent is how long after a signal others count as its echoes. `timeout` signals both its child and the child's
// process group, and a wrapper such as `go run` or sudo passes on a Ctrl-C that the terminal has already sent.
const oneEvent = time.Second

// awaitInsistence returns when someone asks anew for the process to end. A hang-up or a CPU limit never does,
// because those signals repeat by themselves.
func awaitInsistence(signals <-chan os.Signal) {
	first := time.Now()
	for received := range signals {
		deliberate := received == os.Interrupt || received == syscall.SIGTERM || received == syscall.SIGQUIT
		if deliberate && time.Since(first) >= oneEvent {
			return
		}
	}
}
